import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course import datasets
from course.formulas import (
    chemical_system,
    composition,
    composition_features,
    element_fractions,
    reduced_formula,
)

AMOUNTS = st.sampled_from(["", "2", "12", "0.5", "1.25"])
SYMBOLS = st.sampled_from(["C", "Cl", "Co", "O", "Os", "S", "Si", "I", "N", "Na", "H", "Er"])


def times(parts, amount, brackets):
    total = Counter()
    for _, counts in parts:
        total.update({name: n * float(amount or 1) for name, n in counts.items()})
    return brackets.format("".join(text for text, _ in parts)) + amount, total


ATOMS = st.builds(lambda name, n: (name + n, {name: float(n or 1)}), SYMBOLS, AMOUNTS)
PARTS = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        times, st.lists(inner, min_size=1, max_size=3), AMOUNTS, st.sampled_from(["({})", "[{}]"])
    ),
    max_leaves=5,
)


@given(st.lists(PARTS, min_size=1, max_size=4))
def test_any_nesting_of_brackets_is_counted_right(parts):
    formula, counts = times(parts, "", "{}")
    assert composition(formula) == pytest.approx(dict(counts))
    assert reduced_formula(f"({formula})3") == reduced_formula(formula)


@pytest.mark.parametrize(
    "written", ["Fe2O3", "O3Fe2", "Fe4O6", "FeO1.5", "Fe0.4O0.6", " Fe2 O3 ", "Fe₂O₃", "Fe2Al0O3"]
)
def test_one_compound_has_one_spelling_and_one_row_of_features(written):
    assert reduced_formula(written) == "Fe2O3"
    assert chemical_system(written) == "Fe-O"
    features = composition_features([written, "Fe2O3"])
    assert features.iloc[0].equals(features.iloc[1])


def test_a_hydrate_counts_its_water():
    assert composition("CuSO4·5H2O") == {"Cu": 1, "H": 10, "O": 9, "S": 1}


@pytest.mark.parametrize(
    "formula",
    ["", "2H2O", "fe2o3", "Fe2O3-x", "Fe3+", "Fe³", "Fe(OH", "Fe)O(", "Fe(OH]3", "Fe2 3", "Fe1,5O"]
    + ["Xx2O", "NACL", "Fe0", "()", "CuSO4.5H2O", "Fe1.2.3O", "α-Fe", None, float("nan")],
)
def test_what_cannot_be_read_is_an_error_that_names_it(formula):
    with pytest.raises(ValueError) as error:
        composition(formula)
    assert repr(formula) in str(error.value)


def test_features_by_hand_keep_the_index():
    formulas = pd.Series(["Na2O", "Fe"], index=[7, 3])
    features = composition_features(formulas)
    assert features.loc[7, "mean_chi"] == pytest.approx((2 * 0.93 + 3.44) / 3)
    assert features["delta_group"].to_dict() == {7: 15, 3: 0}
    assert element_fractions(formulas).loc[3].to_dict() == {"Fe": 1, "Na": 0, "O": 0}


def test_an_element_with_no_radius_is_left_out_of_that_statistic_alone():
    xef2, fluorine, xenon = composition_features(["XeF2", "F2", "Xe"]).to_dict("records")
    assert xef2["mean_radius"] == fluorine["mean_radius"]
    assert xef2["delta_chi"] == pytest.approx(3.98 - 2.6)
    assert [name for name in xenon if np.isnan(xenon[name])] == ["mean_radius", "delta_radius"]


def test_features_agree_with_the_published_table():
    table = datasets.load_dft_compounds()
    features = composition_features(table["formula"])
    np.testing.assert_allclose(features["delta_chi"], table["delta_chi"], atol=1e-9)
    assert list(table["formula"].map(chemical_system)) == list(table["chemsys"])


def test_formulas_do_not_wait_for_scikit_learn():
    code = "import sys, course.formulas; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

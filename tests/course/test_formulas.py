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


@pytest.mark.parametrize(
    ("written", "same"),
    [
        ("CaSO4·0.5H2O", "CaSO4.5H"), ("CaSO4·½H2O", "CaSO4.5H"), ("CaSO4 · 1/2 H2O", "CaSO4.5H"),
        ("3Al2O3·2SiO2", "Al6Si2O13"), ("CuSO4.H2O", "CuSO5H2"), ("CuSO4·5(H2O)", "CuSO9H10"),
        ("K2SO4·Al2(SO4)3·24H2O", "K2Al2S4O40H48"), ("Fe9e-05Ni0.99991", "Fe0.00009Ni0.99991"),
        ("Na0.3CoO2·1.3H2O", "Na0.3CoH2.6O3.3"), ("LiNi1/2Mn1/2O2", "LiNi0.5Mn0.5O2"),
    ],
)  # fmt: skip
def test_adducts_fractions_and_exponents(written, same):
    assert composition(written) == pytest.approx(composition(same))


def test_thirds_reduce_exactly():
    assert reduced_formula("LiNi1/3Mn1/3Co1/3O2") == "CoLi3MnNiO6"


@pytest.mark.parametrize(
    "formula",
    ["Al2O3.2SiO2", "CuSO4.5(H2O)", "MgCl2.6NH3", "CaO.2Al2O3", "CuCO3.2Cu(OH)2", "Al2O3/13TiO2"]
    + ["Na2O.Al2O3.6SiO2", "La0·7Sr0·3MnO3", "BF3.2CH3OH"],
)
def test_a_dot_that_could_mean_two_things_is_refused(formula):
    with pytest.raises(ValueError, match="could"):
        composition(formula)


@pytest.mark.parametrize(
    ("formula", "element", "amount"),
    [
        ("YBa2Cu3O6.5", "O", 6.5), ("Li5.5PS4.5Cl1.5", "S", 4.5), ("LaO0.5F0.5BiS2", "F", 0.5),
        ("Li1.3Al0.3Ti1.7(PO4)3", "Ti", 1.7), ("CsPbBr1.5I1.5", "Br", 1.5),
        ("(Fe0.5Co0.5)72.5B20Si4", "Fe", 36.25), ("CH1.8O0.5N0.2", "H", 1.8),
    ],
)  # fmt: skip
def test_a_decimal_amount_is_not_taken_for_an_adduct(formula, element, amount):
    assert composition(formula)[element] == amount


@given(st.sampled_from(["Al2O3", "MgCl2", "CaO", "Ca3(PO4)2"]), st.integers(1, 24), st.data())
def test_an_adduct_is_the_sum_of_its_parts_or_is_refused(host, count, data):
    guest = data.draw(st.sampled_from(["H2O", "(H2O)", "NH3", "SiO2", "C2H5OH"]))
    assert composition(f"{host}·{count}{guest}") == composition(f"{host}({guest}){count}")
    with pytest.raises(ValueError, match="could"):
        composition(f"{host}.{count}{guest}")

"""Which columns and rows are used, and that nothing changes in silence."""

import numpy as np
import pandas as pd
import pytest

from course import datasets
from course.auditing.table import Table

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(2, 24))
FORMULAS = datasets.load_oxides()["formula"][:24].tolist()


def table(y=Y, groups=None, task=None, **columns):
    return Table.of(pd.DataFrame({"x": X, **columns}), y, groups, task)


@pytest.mark.parametrize(
    "name, values, reason",
    [
        ("Sample No.", RANDOM.permutation(24) + 100, "an identifier"),
        ("material_id", [f"mp-{i}" for i in range(24)], "an identifier"),
        ("n", range(1, 25), "counts the rows"),
        ("No", range(101, 125), "an identifier"),
        ("day", ["3 May 2024", "4 May 2024", "6 May 2024"] * 8, "text"),
        ("day", ["May 3, 2024", "May 4, 2024", "May 6, 2024"] * 8, "text"),
        ("Date", [45415, 45416, 45418] * 8, "an identifier"),
        ("catalyst", "Pd(OAc)2", "constant"),
        ("Notes", ["ok", "cracked"] * 12, "remarks"),
        ("day", ["3.5.2024", "4.5.2024", "6.5.2024"] * 8, "text"),
        ("well", [f"B{i}C2" for i in range(1, 25)], "text"),
        ("day", pd.date_range("2024-01-01", periods=24), "text"),
        ("lead", ["n.d.", "<0.1", *X[2:]], "numbers mixed with text: 'n.d.', '<0.1' in rows 0, 1"),
        ("pressure", 1.0, "constant"),
        ("remark", None, "empty"),
        ("rare", [1.0, 2.0] + [np.nan] * 22, "missing in 22 of 24 rows"),
        ("in_kj", (96.485 * Y).round(1), "the target again, in other units"),
        ("rounded", (3 * Y).round(), "the target again, in other units"),
        ("inverse", (1240 / (Y + 5)).round(), "the target again, in other units"),
        ("power", 10**Y, "the target again, in other units"),
    ],
)
def test_a_column_is_left_out_with_its_reason(name, values, reason):
    found = table(**{name: values})
    assert (found.used, found.left_out) == (["x"], {name: reason})


@pytest.mark.parametrize(
    "levels", [["B", "C", "V"], ["BCC", "FCC", "HCP"], ["Fe", "Co"], ["K2CO3", "Pd(OAc)2", "KOH"]]
)
def test_a_text_factor_becomes_indicator_columns(levels):
    found = table(kind=(values := np.resize(levels, 24)))
    assert (found.kind, found.used) == ("numbers", ["x", "kind"])
    assert all(found.features[f"kind: {each}"].tolist() == [*(values == each)] for each in levels)


def test_a_word_is_one_level_in_any_letter_case_and_a_symbol_is_not():
    found = table(solvent=["dry THF", "Dry\u00a0thf.", "water"] * 8, gas=["CO", "Co"] * 12)
    assert found.features.shape[1] == 1 + 2 + 2


def test_a_unit_in_every_cell_is_taken_off_and_a_spreadsheets_error_is_a_gap():
    found = table(time=["#DIV/0!", *(f"{n % 7},5 h" for n in range(1, 24))])
    assert found.features["time"].tolist()[1:] == [n % 7 + 0.5 for n in range(1, 24)]
    assert table(time=[f"{n} {'h' if n % 2 else 'min'}" for n in range(24)]).used == ["x"]


@pytest.mark.parametrize("value", [np.inf, 1e300, -9.9e37])
def test_an_overflow_is_named_and_becomes_a_gap(value):
    found = table(ratio=[value, *X[:0:-1]])
    assert found.features["ratio"].isna().tolist() == [True] + [False] * 23
    assert f"'ratio' is {value:g} in row 0" in found.notes[0]


def test_a_column_can_be_kept_unless_no_model_could_take_it():
    whole = pd.DataFrame({"x": X, "run": range(24), "kj": 96 * Y, "lead": ["n.d.", *X[1:]]})
    assert Table.of(whole, Y, None, None, ["RUN", "kj"]).used == ["x", "run", "kj"]
    with pytest.raises(ValueError, match="'lead' cannot be kept: it holds numbers mixed"):
        Table.of(whole, Y, None, None, ["lead"])


def test_the_classes_under_other_names_are_left_out():
    found = table(["a", "b", "c"] * 8, code=[7, 2, 4] * 8, word=["hard", "soft", "wet"] * 8)
    assert found.used == ["x"]


def test_alloys_of_few_elements_are_their_fractions():
    shares = np.random.default_rng(0).integers(1, 90, 24)
    found = table(alloy=[f"Fe{n}Ni{95 - n}Cr{2 + i}" for i, n in enumerate(shares)])
    assert set(found.features) == {"x", "alloy: Fe", "alloy: Ni", "alloy: Cr"}
    assert {"material: Ag", "material: mean_chi"} < set(table(material=FORMULAS).features)


def test_names_that_only_end_like_an_identifier_are_features():
    counts = RANDOM.integers(0, 9, 24)
    assert (
        table(acid=counts, atomic_number=counts, sample_mass=counts, NO=counts * 97).left_out == {}
    )


@pytest.mark.parametrize("formulas", [FORMULAS, [f"C{i}H{2 * i + 2}O" for i in range(1, 25)]])
def test_a_formula_column_becomes_features_whatever_its_name(formulas):
    found = table(material=formulas)
    assert (found.kind, found.used) == ("compositions", ["x", "material"])
    assert "material: O" in found.features


def test_a_bad_formula_is_named_and_a_missing_one_is_a_gap():
    with pytest.raises(ValueError, match="Column 'formula', row 23: .*'Fe2O3-x'"):
        table(formula=[*FORMULAS[:-1], "Fe2O3-x"])
    found = table(formula=[*FORMULAS[:-1], None])
    assert found.features.isna().any(axis=1).tolist() == [False] * 23 + [True]
    assert "(row 23). They are filled in" in found.notes[-1]


def test_the_target_and_the_group_are_no_features():
    whole = pd.DataFrame({"x": X, "y": Y, "oven": [3, 5, 8] * 8})
    found = Table.of(whole, whole["y"], whole["oven"], None)
    assert found.left_out == {"y": "it is the target", "oven": "it is the group"}


def test_numbered_columns_are_a_spectrum_only_if_they_are_smooth():
    noise = pd.DataFrame(RANDOM.normal(size=(24, 40))).add_prefix("x")
    assert Table.of(noise.assign(water=X), Y, None, None).left_out == {}
    smooth = Table.of(noise.cumsum(axis=1).assign(water=X), Y, None, None)
    assert smooth.left_out == {"water": "not part of the spectrum"}


@pytest.mark.parametrize(
    "y, task, classification",
    [
        (["a", "b"] * 12, None, True),
        ([True, False] * 12, None, True),
        ([0, 1, 2] * 8, None, True),
        ([0, 1, 2] * 8, "regression", False),
        ([0, 5, 10] * 8, None, False),
        ([0, 5, 10] * 8, "classification", True),
    ],
)
def test_the_task_follows_the_target_unless_it_is_given(y, task, classification):
    assert table(y, task=task).classification == classification


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"y": Y[:20]}, "X has 24 rows, y has 20 rows"),
        ({"y": np.ones((24, 2))}, "one value for each row"),
        ({"y": [1.5] * 24}, "nothing to predict"),
        ({"y": [*Y[:5]] + [None] * 19}, "needs 12 values of 'y', not 5"),
        ({"y": [f"{value:.3f} eV" for value in Y]}, "too many for classes"),
        ({"groups": ["a", "b"] * 12}, "at least 3 groups"),
        ({"groups": ["a", "b", "c", None] * 6}, "missing in rows 3, 7"),
        ({"x": ["same"] * 24}, "No column is left"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        table(**arguments)

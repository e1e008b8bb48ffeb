"""An answer is marked the same after it has crossed to the judge as data."""

import json
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pint
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

from course import checks, splits
from course.checks import memory, remote
from course.checks.remote import pack, unpack

UNITS = pint.UnitRegistry()


@pytest.fixture(autouse=True)
def both_sides_in_this_process(monkeypatch):
    def ask(function, *arguments):
        at_home = [
            remote._kept[a._number] if isinstance(a, remote.Remote) else a for a in arguments
        ]
        return json.loads(json.dumps(function({}, *at_home)))

    monkeypatch.setattr(remote, "line_to_student", lambda: ask)


def crossed(value):
    return unpack(json.loads(json.dumps(pack(value))))


QUESTIONS = [
    lambda: checks.Number("", "eV", digits=2).expect(0.062),
    lambda: checks.Count().expect(3),
    lambda: checks.Array("", "eV", decimals=0).expect([1, 2, 1, 2]),
    lambda: checks.Choice("", "abc", several=True).expect("ac"),
    lambda: checks.Folds(rows=4).expect(2),
]
ANSWERS = [
    0.062, "62 meV", np.float32(0.062), np.array(0.062), [0.062], Decimal("0.062"), Fraction(31, 500),  # noqa: E501
    62 * UNITS.meV, np.array([1e3, 2e3, 1e3, 2e3]) * UNITS.meV, 3 * UNITS.kelvin, 3, np.uint8(3), True,  # noqa: E501
    np.True_, None, ..., [...], "", float("nan"), -(10**5000), 3 + 0j, (1, 25), b"3", object(), len,
    [1, 2, 1, 2], np.array([[1, 2], [1, 2]]), pd.Series([1, 2, 1, 2]), pd.Series([0.062], ["MAE"]),
    pd.Index([1, 2, 1, 2]), pd.DataFrame({"a": [1, 1], "b": [2.0, 2.0]}), pd.Categorical([*"xyxy"]),
    dict(enumerate([1, 2, 1, 2])), dict(enumerate([1, 2, 1, 2])).values(), range(4), {"a", "c"},
    np.array(["c", "a"]), np.str_("a, c"), {"a": 1, "c": 2}.keys(), [np.arange(2), np.arange(2, 4)],
    [{0, 1}, {2, 3}], namedtuple("Pair", "x y")([0, 1], [2, 3]), splits.kfold(4, 2),
]  # fmt: skip


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: type(answer).__name__)
def test_any_answer_gets_the_verdict_that_it_gets_at_home(answer):
    for make in QUESTIONS:
        assert make().mark(crossed(answer)).verdict == make().mark(answer).verdict


def test_a_generator_of_folds():
    assert QUESTIONS[-1]().mark(crossed(KFold(2).split(range(4)))).passed


plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(plain)
def test_plain_data_comes_back_equal(value):
    assert crossed(value) == value


def test_an_object_cannot_claim_to_equal_the_key():
    class Agreeable:
        def __eq__(self, other):
            return True

    assert crossed(Agreeable()) != 0.062


def test_too_large_an_answer_is_refused():
    with pytest.raises(ValueError, match="1,000,000"):
        pack(np.broadcast_to(0.0, (10**6, 10**6)))


def test_a_student_is_told_of_an_answer_that_is_older_than_their_identifier(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(memory, "get_ipython", object)
    monkeypatch.setattr(remote, "line_to_student", lambda: None)
    monkeypatch.setattr(checks.Personal, "_latest", None)

    def told(identifier, answer):
        cell = "checks.Personal('unit')\nchecks.Count('n').check()"
        exec(cell, {"checks": checks, "identifier": identifier, "n": answer})
        return "work it again" in capsys.readouterr().out

    steps = [("s12", 5), ("S12 ", 5), ("s123", 5), ("s123", 5), ("s123", 7), ("s123", 7)]
    assert [told(*step) for step in steps] == [False, False, True, True, False, False]

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pint
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.checks import Array, Carried, Count, Mistake, Number

THEIRS = pint.UnitRegistry()


def mae(**feedback):
    return Number("mae", "eV/atom", digits=2).expect(0.062, **feedback)


# fmt: off
RIGHT = [
    0.062, np.mean([0.04, 0.07, 0.05, 0.09, 0.06]), np.array(0.062), np.float32(0.062), [0.062],
    np.array([[0.062]]), pd.Series([0.062], index=["mae"]), pd.DataFrame({"a": [0.062]}), (0.062,),
    Fraction(31, 500), Decimal("0.062"), 62 * THEIRS.meV, THEIRS.Quantity(5.98, "kJ/mol"),
    [62 * THEIRS.meV], np.array([62]) * THEIRS.meV, THEIRS.Quantity(62, "meV/particle"),
    "0.062", " .062 ", "+0.062", "0,062", "0.0620", "0.06204", "0.062.", "6.2e-2", "6,2E-2",
    "0.31/5", "0,31 / 5", "0.31÷5", "(0.04+0.07+0.05+0.09+0.06)/5", "0.31/5 = 0.062", "≈ 0.062",
    "MAE = 0.062 eV/atom", "sqrt(0.003844)", "√0.003844", "6.2×10^-2", "6.2 x 10^(-2)", "6.2·10⁻²",
    "6.2×10−2", "6.2*10**-2 eV", "6.2e−2", "0.062 eV", "0.062eV/atom", "0.062 ev/Atom", "62 meV",
    "62meV/atom", "62 mev", "0.062 eV per atom", "0.062 eV / atom", "0.062 eV/at.",
    "0.062 (eV/atom)",
    "0.062 eV atom-1", "0.062 eV·atom⁻¹", "0.062 eV atom^-1", "0.062\u2009eV", "0.062\u00a0eV",
    "0.062 [eV/atom]", "0.062 electron volts", "5.98 kJ/mol", "6.0 kJ mol⁻¹", "5\u202f980 J/mol",
    "5,980.0 J/mol", "5.98 kJ/mol-atom", "1.4 kcal/mol", "9.93e-21 J", "0.062 ± 0.019 eV/atom",
    "０.０６２",
]
UNREADABLE = [
    ((1, 25), "comma"), ("1,062", "1.062 or 1062"), ("0.062 K", "dimension"), (np.nan, "NaN"),
    (True, "truth"), (np.True_, "truth"), (np.inf, "infinite"), (10**400, "infinite"),
    ("1e999", "infinite"), ([1, 2, 3], "3 values"), ("about right", "start with a number"),
    ("0.062 bananas", "unit"), ("0.06 or 0.062", "unit"), ("1/0", "worked out"),
    (np.mean, "where a number"),
    ({"a": 1}, "dict"), (1j, "complex"), ("9**9**9**9", "worked out"), ("1 m**9**9**9", "unit"),
    ("1 m*" + "(" * 20 + "min/s" + ")**9" * 20, "unit"), ("1" * 201, "limit of 200"),
    ("1,2,3", "one number"),
    ("__import__('os').getpid()", "start with a number"), ("(" * 199 + "1", "worked out"),
    (range(10**12), "limit"), (3 * THEIRS.kelvin, "dimension"), ("0.06 0.062", "worked out"),
    (pd.Series([np.nan]), "NaN"),
]
# fmt: on


@pytest.mark.parametrize("answer", RIGHT, ids=range(len(RIGHT)))
def test_each_way_to_type_the_answer_counts(answer):
    assert mae().mark(answer).verdict == "right", answer


@pytest.mark.parametrize(("answer", "cause"), UNREADABLE, ids=range(len(UNREADABLE)))
def test_an_unreadable_answer_is_told_the_cause(answer, cause):
    finding = mae().mark(answer)
    assert finding.verdict == "unreadable"
    assert cause in finding.message


@pytest.mark.parametrize("answer", ["", "  ", None, ..., [], ["", ""]])
def test_an_untouched_answer_is_blank(answer):
    assert mae().mark(answer).verdict == "blank"


@pytest.mark.parametrize(
    ("unit", "key", "answer"),
    [
        ("", 0.12, "12 %"), ("%", 12, "12%"), ("%", 12, 12), ("%", 2.4, "2.4 wt%"),
        ("%", 2.4, "2.4 % fat"), ("eV", -1.5, "−1.5"), ("eV", -1.5, "– 1,5 eV"),
        ("eV", 0.060, 0.06),
        ("eV", 0.060, "0.06"), ("eV", 0.0625, 0.062), ("eV", 0.0625, 0.063), ("eV", 0.0996, "0.10"),
        ("eV", 0, "0"), ("eV", 0, 1e-16), ("K", 300, "27 °C"), ("1/cm", 1500, "1500 cm⁻¹"),
        ("1/cm", 1500, "1500 1/cm"), ("1/cm", 1500, "1500/cm"), ("Å^2", 0.012, "0.012 Å²"),
        ("Å^2", 0.012, "120 pm2"), ("(eV/atom)^2", 0.25, "0.25 eV²/atom²"), ("", 0.5, "½"),
        ("eV", 0.099, "2.3 kcal/mol"), ("kJ/mol", 96, "1 eV"),
        ("angstrom**2", 2.2, "2.2 A^2"), ("Å^2", 2.2, "2.2A2"), ("Å^2", 2.2, "2.2 A²"),
        ("Å", 1.6, "1.6 A"), ("Å", 1.6, "1.6 Angstroms"), ("Å", 1.6, "1.6 ångström"),
        ("eV/Å", 0.25, "0.25 eV/A"), ("1/Å", 0.25, "0.25 A-1"), ("mA", 250, "0.25 A"),
        ("Å", 0.018, "± 0.018 Å"), ("Å", 0.018, "s = +/-0.018"),
    ],
)  # fmt: skip
def test_other_units_and_roundings(unit, key, answer):
    assert Number("x", unit, digits=2).expect(key).mark(answer).verdict == "right"


@pytest.mark.parametrize(
    ("answer", "name"),
    [(-0.062, "wrong sign"), (62, "factor of 1000"), ("0.062 meV", "factor of 1000"),
     (6.2, "factor of 100"), (0.06, "too few digits"), (0.063, ""), (0.0614, ""), ("62 MeV", "")],
)  # fmt: skip
def test_wrong_answers_and_the_slips_that_need_no_listing(answer, name):
    finding = mae().mark(answer)
    assert (finding.verdict, finding.mistake) == ("wrong", name)


def test_a_named_mistake_is_recognised_when_rounded_and_in_any_unit():
    question = mae(
        mistakes=[Mistake("over four", 0.0775, "Five folds.", points=0.5)], advice="Add."
    )
    for answer in (0.0775, 0.077, "78 meV"):
        finding = question.mark(answer)
        assert (finding.verdict, finding.mistake, finding.points) == ("partial", "over four", 0.5)
    assert question.mark(1).message.endswith("Add.")


def test_a_tolerance_that_would_admit_a_mistake_is_refused():
    with pytest.raises(ValueError, match="median"):
        Number("x", digits=1).expect(0.062, mistakes=[Mistake("median", 0.06, "")])


@given(st.floats(1e-6, 1e6), st.sampled_from([1, -1]), st.integers(1, 5), st.integers(0, 4))
def test_the_key_rounded_to_enough_digits_is_right_and_two_steps_off_is_not(
    size, sign, digits, more
):
    question = Number("x", "eV", digits=digits).expect(sign * size)
    assert question.mark(f"{sign * size:.{digits + more - 1}e} eV").passed
    assert not question.mark(sign * size * (1 + 2 * 10.0 ** (1 - digits))).passed


@given(st.text() | st.text("0123456789.,e+-*/^() %eVmatosqr×;", max_size=25))
def test_no_text_breaks_the_reader(text):
    for question in (mae(), Count().expect(3), Array(decimals=1).expect([1, 2])):
        assert question.mark(text).message


@pytest.mark.parametrize(
    "answer",
    [
        50,
        50.0,
        "50",
        "58 - 8",
        "50 samples",
        "50 of 58",
        "50 out of the 58 rows",
        np.int64(50),
        [50],
    ],
)
def test_counts(answer):
    assert Count().expect(50).mark(answer).verdict == "right"
    assert Count().expect(51).mark(answer).verdict == "wrong"


def test_a_comma_in_a_count_marks_thousands_unless_it_could_be_a_decimal_point():
    assert Count().expect(5424).mark("5,424 fits").verdict == "right"
    assert Count().expect(5000).mark("5,000").verdict == "unreadable"


def test_a_count_is_whole():
    assert Count().expect(50).mark(50.3).verdict == "unreadable"


@pytest.mark.parametrize(
    "answer",
    [
        [-1.2, 0.5, 2], (-1.2, 0.5, 2.001), np.array([[-1.2], [0.5], [2]]),
        pd.Series([-1.2, 0.5, 2]),
        ["-1,2", "500 meV", 2], "-1.2, 0.5, 2", "-1.2,0.5,2", "−1.20 0.50 2.00",
        "[-1.2, 0.5, 2] eV",
        "(-1.2, 0.5, 2)", "-1,2; 0,5; 2", "-1,2 0,5 2", "-1,2, 0,5, 2", "-1200, 500, 2000 meV",
        "-1.2 eV, 0.5 eV, 2 eV", "-1.2 eV 0.5 eV 2 eV", "-1.2, 0.5 and 2", "-1.2, 0.5, and 2",
        "-1.2\n0.5\n2\n", "-2.4/2, 1/2, 2", "-1.2,0.5, 2",
        np.array([-1200, 500, 2000]) * THEIRS.meV,
        {"a": -1.2, "b": 0.5, "c": 2}.values(),
    ],
    ids=lambda answer: repr(str(answer)),
)  # fmt: skip
def test_each_way_to_type_a_list_counts(answer):
    assert Array("x", "eV", size=3, decimals=2).expect([-1.2, 0.5, 2]).mark(answer).passed


def test_wrong_lists():
    question = Array(size=3, decimals=1).expect([1, 2, 3])
    assert "2 of 3" in question.mark([1, 2, 4]).message
    assert "holds 2" in question.mark([1, 2]).message
    assert question.mark([-1, -2, -3]).mistake == "wrong sign"
    assert not question.mark([3, 2, 1]).passed
    assert Array(ordered=False).expect([8, 7, 8]).mark("8 8 7").passed
    assert not Array().expect([8, 7]).mark([8, 7.2]).passed


@pytest.mark.parametrize(
    ("earlier", "answer", "verdict"),
    [
        ("100, 200, 600 meV", 0.30, "carried"),
        ([0.1, 0.2, 0.6], 0.062, "right"),
        ([0.1, 0.2, 0.6], 0.4, "wrong"),
        ("", 0.30, "wrong"),
        ("no idea", 0.30, "wrong"),
        ([0, 0, 0], 0, "wrong"),
        ([1, 1, 1], 1, "wrong"),
    ],
)
def test_error_carried_forward(earlier, answer, verdict):
    question = mae(carried=Carried(np.mean, maes="eV/atom"))
    assert question.mark(answer, {"maes": earlier}).verdict == verdict


def test_a_count_is_carried_forward_with_its_noun():
    question = Count().expect(50, carried=Carried(lambda largest: 58 - largest, largest=""))
    assert question.mark(51, {"largest": "7 samples"}).verdict == "carried"


def test_no_factor_is_blamed_when_the_key_is_zero():
    assert Number(decimals=2).expect(0).mark(0.3).mistake == ""

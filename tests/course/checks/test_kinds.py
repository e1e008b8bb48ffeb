import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GroupKFold, KFold

from course.checks import Choice, Folds, Function, Mistake


@pytest.mark.parametrize(
    "answer",
    ["b", "B", "b)", "(b)", " b. ", "Option B", ["b"], "**(b)**", "(b) It is a leak", "b) a leak"],
)
def test_each_way_to_type_a_choice(answer):
    assert Choice().expect("b").mark(answer).verdict == "right"
    assert Choice().expect("a").mark(answer).verdict == "wrong"


@pytest.mark.parametrize(
    "answer", ["ac", "CA", "a, c", "(a) and (c)", "a+c", ["c", "A"], {"a", "c"}]
)
def test_each_way_to_type_several(answer):
    assert Choice(several=True).expect("ac").mark(answer).verdict == "right"
    for other in ("a", "abc"):
        assert Choice(several=True).expect(other).mark(answer).verdict == "wrong"


@pytest.mark.parametrize(
    "answer", ["e", "ab", "a or b", "a, b", 2, True, "a leak", "b) or c)", "?"]
)
def test_a_hedged_or_unknown_choice_is_unreadable(answer):
    assert Choice().expect("b").mark(answer).verdict == "unreadable"


def test_options_may_be_words():
    question = Choice(options=["Underfit", "overfit"])
    question.expect("overfit", mistakes=[Mistake("reversed", "underfit", "Look again.")])
    assert question.mark("Overfit.").passed
    assert question.mark("UNDERFIT").mistake == "reversed"


@given(st.integers(2, 6), st.integers(6, 30), st.randoms())
def test_any_even_deal_is_right(k, rows, random):
    labels = [row % k for row in range(rows)]
    random.shuffle(labels)
    assert Folds(rows=rows).expect(k).mark(labels).passed


@pytest.mark.parametrize(
    "answer",
    [
        "1, 1, 2, 2, 3, 3", "AAbbCc", np.array([2, 2, 0, 0, 1, 1]), pd.Series(list("xxyyzz")),
        [[0, 1], [2, 3], [4, 5]], [{1, 2}, {5, 6}, {3, 4}], {"a": [0, 1], "b": [2, 3], "c": [4, 5]},
        np.arange(6).reshape(3, 2), list(KFold(3).split(range(6))), "[[0, 1], [2, 3], [4, 5]]",
        list(GroupKFold(3).split(range(6), groups=list("ppqqrr"))),
    ],
    ids=lambda answer: type(answer).__name__,
)  # fmt: skip
def test_each_way_to_give_folds(answer):
    assert Folds(rows=6).expect(3, groups="ppqqrr").mark(answer).passed


@pytest.mark.parametrize(
    ("answer", "rules", "name"),
    [
        ("1 2 1 2 1 2", {}, "wrong number of folds"),
        ("1 1 1 1 2 3", {}, "uneven folds"),
        ("1 2 3 1 2 3", {"groups": "ppqqrr"}, "group split between folds"),
        ("1 1 1 1 2 3", {"groups": "ppqqrs", "spread": 1}, "uneven folds"),
        ([[0, 1], [1, 2], [4, 5]], {}, "row left out or repeated"),
        ([(range(6), [2 * i, 2 * i + 1]) for i in range(3)], {}, "training rows are not the rest"),
        ("b b b a a a", {"mistakes": [Mistake("halves", "111222", "")]}, "halves"),
    ],
)
def test_each_fault_in_folds_has_a_name(answer, rules, name):
    finding = Folds(rows=6).expect(3, **rules).mark(answer)
    assert (finding.verdict, finding.mistake) == ("wrong", name)


@pytest.mark.parametrize("answer", [3, "1 2 3", [None] * 6, [[[0]]], np.array(3)])
def test_unreadable_folds(answer):
    assert not Folds(rows=6).expect(3).mark(answer).passed


def mae_question():
    example = (np.array([1.0, 2.0]), np.array([1.5, 1.0]))
    return Function("mae", example=example, forbid=["sklearn", "numpy.polyfit"]).expect(
        lambda y, p: abs(y - p).mean(),
        cases=[(np.array([3.0, 1.0, 2.0]), np.array([2.0, 4.0, 2.5]))],
        mistakes=[Mistake("signed", lambda y, p: (y - p).mean(), "The signs cancel.")],
    )


def test_a_noisy_function_that_changes_its_inputs_is_still_right(capsys):
    def noisy(y, p):
        print("working")
        print("careful", file=sys.stderr)
        warnings.warn("old", stacklevel=1)
        y -= p
        return [abs(y).mean()]

    question = mae_question()
    assert question.mark(noisy).passed
    assert question.mark(noisy).passed
    assert capsys.readouterr() == ("", "")


def unwritten(y, p):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("function", "verdict", "name"),
    [
        (lambda y, p: 0.75, "wrong", ""),
        (lambda y, p: "text", "wrong", ""),
        (lambda y, p: np.nan, "wrong", ""),
        (lambda y, p: np.full(2, abs(y - p).mean()), "wrong", ""),
        (lambda y, p: np.mean(y - p), "wrong", "signed"),
        (lambda y, p: 1 / 0, "wrong", "function raises an error"),
        (lambda y, p: sys.exit(), "wrong", "function raises an error"),
        (lambda y: 0, "wrong", "function raises an error"),
        (mean_absolute_error, "wrong", "calls a ready helper"),
        (lambda y, p: np.polyfit(y, abs(y - p), 0), "wrong", "calls a ready helper"),
        (lambda y, p: print(1), "unreadable", ""),
        (0.75, "unreadable", ""),
        (lambda y, p: None, "blank", ""),
        (unwritten, "blank", ""),
    ],
)
def test_functions_that_earn_nothing(function, verdict, name):
    finding = mae_question().mark(function)
    assert (finding.verdict, finding.mistake) == (verdict, name)


def test_an_error_does_not_quote_a_hidden_input():
    def tell(y, p):
        if len(y) > 2:
            raise ValueError(p)
        return 0.75

    assert "2.5" not in mae_question().mark(tell).message


def test_results_are_compared_by_value_in_any_container():
    question = Function(example=(3,)).expect(
        lambda n: [np.arange(i) for i in range(n)], cases=[(4,)]
    )
    assert question.mark(lambda n: (list(range(i)) for i in range(n))).passed
    assert not question.mark(lambda n: [range(i) for i in range(n + 1)]).passed


def test_a_view_admits_every_right_result():
    question = Function(example=(3,)).expect(range, cases=[(5,)], view=lambda rows, n: sorted(rows))
    assert question.mark(lambda n: range(n)[::-1]).passed
    assert not question.mark(lambda n: [0] * n).passed


def test_importing_a_package_is_not_calling_it(tmp_path, monkeypatch):
    (tmp_path / "ready.py").write_text("def double(n): return 2 * n\ndouble(0)")
    monkeypatch.syspath_prepend(tmp_path)
    question = Function(example=(3,), forbid=["ready", "course"])
    question.expect(lambda n: 2 * n, cases=[(4,)])
    assert question.mark(lambda n: __import__("ready") and n + n).passed
    assert not question.mark(lambda n: __import__("ready").double(n)).passed


# fmt: off
REASONS = [
    ", because…", " because it is a leak", ", a leak", " - a model that overfits", ", not a",
    " because a and c are wrong", " since a test set was reused", " (a leak)", " is correct",
    ". A model can't see new rows, e.g. at 25 °C", ", because d uses the test rows",
    ") both a and c",
]
# fmt: on


@pytest.mark.parametrize("reason", REASONS)
@pytest.mark.parametrize("opening", ["", "I think ", "The answer is ", "Answer: "])
def test_a_reason_does_not_change_a_choice(opening, reason):
    assert Choice().read(f"{opening}b{reason}") == ["b"]


@given(st.sets(st.sampled_from("bcd"), min_size=1), st.sampled_from(REASONS))
def test_several_choices_with_a_reason_read_as_themselves_or_are_refused(chosen, reason):
    question = Choice(several=True).expect(sorted(chosen))
    assert question.mark(" and ".join(sorted(chosen)) + reason).verdict != "wrong"


@pytest.mark.parametrize(
    "answer",
    ["both a and c", "a and c, because b is a leak", "c and a, not b", "a) scaling c) selection"]
    + ["ac because they leak", "a and c are correct", "a and c only"],
)
def test_several_choices_in_a_sentence(answer):
    assert Choice(several=True).read(answer) == ["a", "c"]


@pytest.mark.parametrize(
    "answer",
    ["not a", "a is wrong", "a) is wrong, b) is right", "A model that leaks", "b, or maybe c"]
    + ["a because it leaks, and c because it is tuned", "a, b and c are wrong", "all but a"]
    + ["a: no, b: yes", "a - c", "b) A is better", "b because it leaks, but c is right too"],
)
@pytest.mark.parametrize("several", [False, True])
def test_a_sentence_that_leaves_the_choice_in_doubt_is_unreadable(answer, several):
    assert Choice(several=several).expect("a").mark(answer).verdict == "unreadable"

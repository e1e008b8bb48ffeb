"""What a test cell's outputs are worth, and what a check's report adds."""

import json

import pytest

from autograder.marks.score import score_test
from autograder.store.notebook import FINDING
from tests.autograder import courses
from tests.autograder.courses import Work

ERROR = {"output_type": "error", "ename": "AssertionError", "evalue": ""}


def ending_in(text):
    return {"output_type": "execute_result", "data": {"text/plain": text}}


@pytest.mark.parametrize(
    ("text", "points", "doubted"),
    [
        ("1.5", 1.5, False),
        ("0", 0, False),
        ("True", 2, False),
        ("np.True_", 2, False),
        ("<Figure size 640x480>", 2, False),
        ("False", 0, False),
        ("np.False_", 0, False),
        ("np.float64(0.0)", 0, False),
        ("np.int64(1)", 1, False),
        ("array(0.5, dtype=float32)", 0.5, False),
        ("array([ True, False])", 2, True),
        ("3", 2, True),
        ("-1", 2, True),
        ("np.float64(nan)", 2, True),
    ],
)
def test_last_value(text, points, doubted):
    score, doubt = score_test([ending_in(text)], 2)
    assert (score, bool(doubt)) == (points, doubted)


def test_an_error_earns_nothing_wherever_it_comes():
    assert score_test([ending_in("2"), ERROR], 2) == (0, "")
    assert score_test([], 2) == (2, "")


def test_missing_and_shared_identifiers_are_flagged(tmp_path):
    report = json.dumps({"verdict": "right", "answer": "12"})
    cells = [
        courses.answer("who", "who = ''\n" + courses.solution("who = 'me'")),
        courses.check(
            "personal", f"display({{{FINDING!r}: {report} | dict(identifier=who)}}, raw=True)", 1
        ),
    ]
    folder = courses.released_course(tmp_path, cells=cells)
    for student, typed in {"a": "'x'", "b": "'x'", "c": "'y'", "d": "str()"}.items():
        Work(folder, {"who": f"who = {typed}"}).hand_in(student)
    a, b, c, d = courses.graded(folder).values()
    assert (a.status, a.score, a.why) == (
        "review",
        1,
        'The identifier "x" is shared with b.',
    )
    assert (b.status, c.status, d.status) == ("review", "graded", "review")
    assert courses.codes(d) == ["no-identifier"]
    assert c.questions[0].findings[0].answer == "12"


def test_a_set_up_cell_that_fails_here_is_not_a_silent_zero(tmp_path):
    cells = courses.problem_set()
    cells[2] = courses.given("setup", "data = math.function_of_a_later_python()")
    folder = courses.released_course(tmp_path, cells=cells)
    Work(folder).hand_in("ann")
    ann = courses.graded(folder)["ann"]
    assert ann.status == "review" and "setup stopped with AttributeError" in ann.why

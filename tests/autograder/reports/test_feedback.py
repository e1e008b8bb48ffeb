"""The page that a student gets, and text in the table."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.marks.load import load_results
from autograder.reports.feedback import write_feedback
from autograder.reports.table import as_text
from autograder.store.results import Finding
from tests.autograder import courses
from tests.autograder.courses import RIGHT, UNIT, Work

SECRET = 'assert square(-12) == 144, "the secret is 144"'
ANSWERS = {
    "wrong": {"square": "def square(x):\n    return x * abs(x)"},
    "echo": {"square": "def square(x):\n    if x < 0:\n        raise ValueError(x)\n    return 4"},
    "named": {"square": "def square(x):\n    raise type(f'Got{x}', (Exception,), {})"},
    "quoting": {"total": f"raise ValueError({SECRET[::-1]!r}[::-1])"},
    "typo": {"total": "total = sum(date)"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = courses.released_course(tmp_path_factory.mktemp("feedback"))
    for student, answers in ANSWERS.items():
        work = Work(folder, RIGHT | answers)
        work.remove("setup")
        work.hand_in(student)
    courses.graded(folder)
    return folder


def page_of(folder, student):
    return (folder.feedback(student, UNIT) / "work.html").read_text("utf-8")


@pytest.mark.parametrize("student", ANSWERS)
def test_no_hidden_test_is_shown(folder, student):
    page = page_of(folder, student)
    for secret in ("-12", "144", "secret", "isclose", "Got2"):
        assert secret not in page
    assert len(page) < 10_000


def test_their_own_error_is_shown(folder):
    assert "NameError: name &#39;date&#39; is not defined" in page_of(folder, "typo")
    assert "The test stopped with ValueError." in page_of(folder, "echo")


def test_the_page_follows_the_marks_and_needs_no_network(folder, browser):
    courses.mark(folder, "wrong", "why", 3.5, "Say <why> it matters.")
    result = load_results(folder, UNIT)[-1]
    finding = Finding("wrong", "-144", "sign kept", "A square has no sign.", "Even powers")
    questions = (replace(result.questions[0], findings=(finding,)), *result.questions[1:])
    late = replace(result, questions=questions, penalty=1, penalty_note="1 day late")
    write_feedback(folder, UNIT, [late])

    page, requests = browser.new_page(viewport={"width": 360, "height": 640}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder.feedback("wrong", UNIT) / "work.html").as_uri())
    text = page.inner_text("body")
    for expected in (
        *("5.5 / 9", "1 day late", "Squares", "0 / 2", "-144", "Sign kept. A square has no sign."),
        *("Even powers", "total = sum(data)", "Say <why> it matters.", "setup was missing"),
    ):
        assert expected in text
    assert len(requests) == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    write_feedback(folder, UNIT, [result])


@given(st.text("=+-@ \t\ra1", max_size=5))
def test_text_never_starts_a_formula(text):
    cell = as_text(text)
    assert cell.removeprefix("'") == text
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))

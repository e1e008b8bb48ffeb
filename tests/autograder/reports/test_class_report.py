from hypothesis import given
from hypothesis import strategies as st
from traitlets.config import Config

from autograder.reports.class_report import histogram, summarise, write_report
from autograder.store.folder import CourseFolder
from autograder.store.results import Finding, Question, Reason, Result

SCRIPT = "<script>alert(1)</script>"


def result(name, score, finding, written=None):
    questions = (Question("q", 2, score, findings=(finding,)), Question("w", 3, written, True))
    return Result(name, "graded", 5, questions=questions)


def page(tmp_path, results):
    return write_report(CourseFolder(tmp_path, Config()), "unit", results).read_text("utf-8")


@given(st.lists(st.floats(0, 120)), st.floats(0, 100))
def test_each_student_is_in_one_bar(scores, out_of):
    bars = histogram(scores, out_of)
    assert sum(bar.students for bar in bars) == len(scores) and len(bars) <= 11


def test_a_question_over_the_class():
    summed = Finding("wrong", "0.31", "sum", reread="Folds")
    results = [result("a", 2, Finding("right", "0.062")), result("b", 0, Finding("blank"))]
    auto, written = summarise([*results, result("c", 0, summed), result("d", 1, summed)])
    assert (auto.share, auto.full, auto.blank, auto.reread) == (3 / 8, 1, 1, "Folds")
    assert (auto.mistakes, auto.wrong_answers) == ([("sum", 2)], [("0.31", 2)])
    assert written.share is None


def test_failed_and_unmarked_work_is_not_counted_as_zero(tmp_path):
    right = Finding("right")
    text = page(
        tmp_path, [result("a", 2, right, 3), result("b", 2, right), Result("c", "failed", 5)]
    )
    assert 'id="mean">2 / 2<' in text and 'id="graded">2<' in text


def test_text_stays_text_even_with_nobody_graded(tmp_path):
    failed = Result(SCRIPT, "failed", 5, reasons=(Reason("link", SCRIPT),))
    for results in ([failed], [result(SCRIPT, 0, Finding("wrong", SCRIPT, SCRIPT, reread=SCRIPT))]):
        text = page(tmp_path, results)
        assert "<script" not in text and "&lt;script" in text

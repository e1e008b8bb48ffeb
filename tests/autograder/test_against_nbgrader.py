"""Stock nbgrader is the reference for undamaged work, and its commands work on what we record."""

import csv
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook
from nbgrader.coursedir import CourseDirectory

import autograder
from autograder.marks.load import load_results
from autograder.store.folder import CourseFolder
from tests.autograder import courses
from tests.autograder.courses import RIGHT, UNIT, Work, answer, check, hidden, solution

CONFIG = """
c.CourseDirectory.course_id = "maths"
c.CourseDirectory.db_url = "sqlite:///marks.db"
c.CourseDirectory.submitted_directory = "inbox"
c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"
c.CourseDirectory.ignore.append("*.bak")
c.IncludeHeaderFooter.header = "header.ipynb"
c.LateSubmissionPlugin.penalty_method = "zero"
c.Autograde.exclude_overwriting = {"ps1": ["yours.py"]}
c.Exchange.root = "exchange"
"""
DATA = {
    "mean": "mean = sum(map(float, open('data/values.txt'))) / 2",
    "plot": "print('a plot')",
}


def data_notebook():
    return [
        new_markdown_cell("# Reading files\n\nFind the mean of the numbers in the data folder."),
        courses.given("setup", "from given import CLOSE\nimport yours"),
        answer("mean", solution("mean = 2.0")),
        check("test_total", hidden("assert abs(mean - 2) < CLOSE"), 1),
        check("partly", "1.5 if mean == 2 else 0.5", 2),
        check("module", "assert yours.done\n'any other value'", 1),
        answer("plot", solution("print('the plot')"), points=2),
        courses.task(
            "tidy", "Keep it tidy.\n=== BEGIN MARK SCHEME ===\nAll\n=== END MARK SCHEME ===", 1
        ),
    ]


def nbgrader(folder, *arguments):
    done = subprocess.run([*courses.NBGRADER, *arguments], cwd=folder.root, capture_output=True)
    return done.returncode, done.stderr.decode()


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """One customised course, graded once by each."""
    ours = courses.new_course(tmp_path_factory.mktemp("both") / "ours", CONFIG)
    header = new_notebook(cells=[courses.given("name", "NAME = ''")])
    nbformat.write(header, ours.root / "header.ipynb")
    courses.write_master(ours, courses.problem_set())
    courses.write_master(ours, data_notebook(), name="data")
    (ours.source(UNIT) / "data").mkdir()
    support = {"data/values.txt": "1\n3\n", "given.py": "CLOSE = 0.01", "yours.py": "done = False"}
    for name, text in support.items():
        (ours.source(UNIT) / name).write_text(text)
    courses.release(ours)
    with courses.stock_gradebook(ours) as book:
        book.update_or_create_assignment(UNIT, duedate="2030-01-10 12:00:00 UTC")
        book.add_student("absent")

    on_time = {
        "work.ipynb": Work(ours).bytes(),
        "data.ipynb": Work(ours, DATA, "data").bytes(),
        "data/values.txt": b"their own edit",
        "yours.py": b"done = True",
        "timestamp.txt": b"2030-01-10 03:59:59.5 America/Los_Angeles",
        "submission_secret.txt": b"abc",
    }
    late = {
        "work.ipynb": Work(ours, {"square": "square = lambda x: 4", "total": "total = 12"}).bytes(),
        "data.ipynb": Work(ours, {"mean": "mean = 3"}, "data").bytes(),
        "yours.py": b"done = False",
        "timestamp.txt": b"2030-01-10 12:00:01.000000 UTC",
        "submission_secret.txt": b"def",
    }
    courses.hand_in(ours, "Zoë, on time", on_time)
    courses.hand_in(ours, "=late", late)
    stock = courses.graded_by_nbgrader(ours, ours.root.with_name("stock"))
    return ours, stock, courses.graded(ours)


def test_the_gradebook_is_the_same_as_under_nbgrader(both):
    ours, stock, results = both
    assert courses.gradebook_contents(ours) == courses.gradebook_contents(stock)
    assert courses.scores(results["Zoë, on time"]) == [1, 1.5, 1, None, None, 2, 3, None]
    assert courses.scores(results["=late"]) == [0, 0.5, 0, 0, None, 0, 3, 0]
    assert (results["=late"].penalty, results["=late"].score) == (3.5, 0)
    assert results["Zoë, on time"].submitted_at == datetime(2030, 1, 10, 11, 59, 59, 500_000)
    assert [result.status for result in results.values()] == ["graded", "graded", "missing"]
    assert not any(result.repairs for result in results.values())


def test_the_table_has_a_column_for_each_cell_and_keeps_names_as_text(both):
    with (both[0].grades / f"{UNIT}.csv").open(encoding="utf-8", newline="") as file:
        late, on_time, absent = csv.DictReader(file)
    assert list(late)[:6] == ["student_id", "status", "score", "max_score", "reason"] + [
        "data/test_total"
    ]
    assert (late["student_id"], late["reason"]) == ("'=late", "Late penalty: 3.5.")
    assert (on_time["student_id"], on_time["score"], on_time["why"]) == ("Zoë, on time", "8.5", "")
    assert (absent["status"], absent["score"], absent["max_score"]) == ("missing", "", "16")


def test_paths_are_the_ones_nbgrader_uses(both):
    folder = both[0]
    theirs = CourseDirectory(config=folder.config)
    assert folder.submitted("a", UNIT) == Path(theirs.format_path("inbox", "a", UNIT))
    assert folder.source(UNIT) == Path(theirs.format_path("source", ".", UNIT))
    assert folder.ignored == theirs.ignore


def test_nbgrader_exports_releases_and_generates_feedback_from_our_grading(both, tmp_path):
    folder = CourseFolder.open(shutil.copytree(both[0].root, tmp_path / "course"))
    exchange = tmp_path / "exchange"
    exchange.mkdir()
    for command in (
        ["export"],
        ["release_feedback", UNIT, f"--Exchange.root={exchange}"],
        ["generate_feedback", UNIT, "--force"],
    ):
        status, log = nbgrader(folder, *command)
        assert status == 0, log
    with (folder.root / "grades.csv").open(encoding="utf-8") as file:
        assert "8.5" in next(line for line in file if "on time" in line)
    released = [path.read_text("utf-8") for path in exchange.glob("maths/feedback/*.html")]
    assert len(released) == 4 and all("Feedback for" in page for page in released)
    assert "Student's answer" in (folder.feedback("=late", UNIT) / "work.html").read_text("utf-8")


def test_taking_over_from_nbgrader_keeps_its_manual_marks(both, tmp_path):
    folder = CourseFolder.open(shutil.copytree(both[1].root, tmp_path / "course"))
    courses.mark(folder, "Zoë, on time", "why", 3, "Good.")
    result = courses.graded(folder)["Zoë, on time"]
    assert (result.status, result.score, result.questions[-1].comment) == ("graded", 11.5, "Good.")


def test_the_template_puts_this_grader_behind_nbgrader_autograde(tmp_path):
    template = Path(autograder.__file__).parent / "template" / "nbgrader_config.py"
    folder = courses.released_course(tmp_path, template.read_text("utf-8"))
    master = folder.source(UNIT) / "work.ipynb"
    work = Work(folder, RIGHT | {"why": "<script>alert(1)</script>"})
    work["total"]["source"] = f"open({str(master)!r}).read()\ntotal = 12"
    work["test_total"]["metadata"]["tags"] = ["skip-execution"]
    work.duplicate("square")
    work.remove("setup")
    courses.hand_in(folder, "damaged", {"work.ipynb": work.bytes("utf-8-sig")})
    Work(folder).hand_in("emptied")
    courses.graded(folder)
    courses.hand_in(folder, "emptied", {"work.ipynb": b""})
    shutil.rmtree(folder.autograded("damaged", UNIT))

    status, log = nbgrader(folder, "autograde", UNIT, "--force")
    assert status == 1 and "work.ipynb is empty" in log
    damaged, emptied = load_results(folder, UNIT)
    assert courses.scores(damaged) == [2, 0, None]
    assert "<script" not in (folder.autograded("damaged", UNIT) / "work.ipynb").read_text("utf-8")
    assert emptied.score is None
    assert courses.gradebook_contents(folder)["emptied", "work"]["grades"]["test_total"][0] is None

    courses.mark(folder, "damaged", "why", 1, "A later comment.")
    status, log = nbgrader(folder, "generate_feedback", UNIT, "--force")
    page = (folder.feedback("damaged", UNIT) / "work.html").read_text("utf-8")
    assert status == 0 and "A later comment." in page and "144" not in page

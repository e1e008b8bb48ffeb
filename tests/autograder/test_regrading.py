"""A course over time: new attempts, corrected masters, manual marks, and runs that go wrong."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest
from nbformat.v4 import new_markdown_cell

from autograder.marks.load import load_results
from autograder.store.errors import UserError
from autograder.store.folder import CourseFolder
from tests.autograder import courses
from tests.autograder.courses import RIGHT, UNIT, Work, graded, mark, scores

GRADE = f"""
import sys
from autograder.store.folder import CourseFolder
from autograder.commands.grade import grade
grade(CourseFolder.open(), {UNIT!r})
assert "nbgrader" not in sys.modules and "nbformat" not in sys.modules
"""


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = courses.released_course(tmp_path_factory.mktemp("first"))
    Work(folder).hand_in("ann")
    Work(folder, RIGHT | {"total": "total = 13"}).hand_in("bob")
    graded(folder)
    mark(folder, "ann", "why", 3, "Nearly.")
    return folder


@pytest.fixture
def folder(first_run, tmp_path):
    return CourseFolder.open(shutil.copytree(first_run.root, tmp_path / "course"))


def regraded(folder, **options):
    """Who is graded by another run, and the results."""
    notebooks = {name: folder.autograded(name, UNIT) / "work.ipynb" for name in ("ann", "bob")}
    for path in notebooks.values():
        os.utime(path, (0, 0))
    results = graded(folder, **options)
    return [name for name, path in notebooks.items() if path.stat().st_mtime], results


def test_only_what_changed_is_graded_again(folder):
    assert regraded(folder)[0] == []
    Work(folder).hand_in("bob")
    assert [result.stale for result in load_results(folder, UNIT)] == [False, True]
    who, results = regraded(folder)
    assert (who, results["bob"].score) == (["bob"], 5)
    (folder.source(UNIT) / "data.csv").write_text("1")
    assert regraded(folder)[0] == ["ann", "bob"]
    who, results = regraded(folder, timeout=10)
    assert (who, results["ann"].status, results["ann"].score) == (["ann", "bob"], "graded", 8)


def test_corrected_added_and_removed_tests_keep_manual_marks(folder):
    cells = courses.problem_set()
    cells[8] = courses.check("test_total", "assert total in (12, 13)", 1)
    cells[5] = courses.check("test_zero", "assert square(0) == 0", 0.5)
    courses.write_master(folder, cells)
    assert all(result.score is None for result in load_results(folder, UNIT))
    ann, bob = graded(folder).values()
    assert (ann.status, scores(ann), ann.max_score) == ("graded", [0.5, 1, 3], 5.5)
    assert (bob.status, scores(bob), ann.questions[2].comment) == (
        "graded",
        [0.5, 1, None],
        "Nearly.",
    )
    with courses.stock_gradebook(folder) as book:
        assert book.find_submission(UNIT, "ann").score == 4.5
        assert book.find_assignment(UNIT).max_score == 5.5
    courses.release(folder)  # stock nbgrader accepts the master again


def test_a_notebook_can_be_added_and_removed_after_grading(folder):
    courses.write_master(folder, [courses.check("more", "assert 'a second notebook'", 1)], "extra")
    ann = graded(folder)["ann"]
    assert (ann.status, scores(ann)) == ("review", [0, 2, 3, 3])
    assert courses.codes(ann) == ["no-notebook"]
    (folder.source(UNIT) / "extra.ipynb").unlink()
    assert graded(folder)["ann"].status == "graded"
    assert {notebook for _, notebook in courses.gradebook_contents(folder)} == {"work"}


def test_strays_beside_the_master_are_neither_required_nor_readable(folder):
    courses.write_master(folder, [new_markdown_cell("# A lesson, with nothing to grade")], "lesson")
    (folder.source(UNIT) / "solutions.py").write_text("total = 12")
    Work(folder, RIGHT | {"total": "from solutions import total"}).hand_in("bob")
    lesson = (folder.source(UNIT) / "lesson.ipynb").read_bytes()
    courses.hand_in(folder, "cy", {"lesson.ipynb": lesson})
    ann, bob, cy = graded(folder).values()
    assert (ann.status, scores(bob), cy.status) == ("graded", [2, 0, None], "failed")
    assert [path.name for path in folder.feedback("ann", UNIT).iterdir()] == ["work.html"]


def test_a_cell_with_manual_marks_is_not_removed(folder):
    before = courses.gradebook_contents(folder)
    courses.write_master(folder, courses.problem_set()[:-1])
    with pytest.raises(UserError, match="why is gone.*manual marks"):
        graded(folder)
    assert courses.gradebook_contents(folder) == before


def test_a_failed_regrade_leaves_no_older_score_and_loses_no_manual_mark(folder):
    courses.hand_in(folder, "ann", {"work.ipynb": b"{"})
    courses.hand_in(folder, "new", {"work.ipynb": b"{"})
    results = graded(folder)
    assert (results["ann"].status, results["ann"].score) == ("failed", None)
    contents = courses.gradebook_contents(folder)
    assert [auto for auto, _, _ in contents["ann", "work"]["grades"].values()] == [None] * 3
    assert ("new", "work") not in contents
    assert "could not be graded" in (folder.feedback("ann", UNIT) / "work.html").read_text("utf-8")
    Work(folder).hand_in("ann")
    ann = graded(folder)["ann"]
    assert (ann.status, ann.score) == ("graded", 8)


@pytest.mark.parametrize("points", [4.5, -1])
def test_a_mark_out_of_range_is_not_a_score(folder, points):
    mark(folder, "ann", "why", points)
    ann = load_results(folder, UNIT)[0]
    assert (ann.status, ann.unmarked) == ("review", 1) and courses.codes(ann) == ["mark-range"]


def test_a_lost_gradebook_is_made_again(folder):
    (folder.root / "gradebook.db").unlink()
    assert [result.score for result in graded(folder).values()] == [5, 2]


def test_a_damaged_gradebook_is_named(folder):
    (folder.root / "gradebook.db").write_text("not a database " * 100)
    with pytest.raises(UserError, match="gradebook cannot be used"):
        load_results(folder, UNIT)


def test_the_summary_says_who_needs_a_look_and_why(folder, capsys):
    courses.hand_in(folder, "cy", {"\x1b[2Jwork.pdf": b""})
    Work(folder, {"total": "exit()"}).hand_in("di")
    Work(folder, {}).hand_in("ed")
    graded(folder, quiet=False)
    shown = capsys.readouterr().out
    assert "2 of 5 submissions had not changed" in shown and "\x1b" not in shown
    assert "3 graded, 1 review, 1 failed, 0 missing" in shown
    assert "ed\n    No question is answered" in shown
    assert "cy\n    No notebook" in shown and "di\n    The cell total called exit()" in shown


def start(folder):
    command = [sys.executable, "-c", GRADE]
    return subprocess.Popen(command, cwd=folder.root, stdout=subprocess.DEVNULL)


@pytest.fixture
def twins(folder):
    """Two copies of a class in which one student has changed a marked answer."""
    Work(folder, RIGHT | {"why": "Something else."}).hand_in("ann")
    for number in range(30):
        Work(folder, RIGHT | {"total": f"total = {11 + number % 3}"}).hand_in(f"s{number}")
    twin = CourseFolder.open(shutil.copytree(folder.root, folder.root.with_name("twin")))
    graded(twin)
    return folder, twin


def assert_same(folder, twin):
    assert courses.gradebook_contents(folder) == courses.gradebook_contents(twin)
    assert load_results(folder, UNIT) == load_results(twin, UNIT)


@pytest.mark.skipif(sys.platform == "win32", reason="SIGKILL")
def test_killed_at_random_moments_and_run_again(twins):
    folder, twin = twins
    chance = random.Random(0)
    for reached in (0, 4, 9, 15, 22):
        process = start(folder)
        while len(list(folder.root.glob("autograded/*"))) < reached and process.poll() is None:
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.01 if reached else 0.5))
        process.send_signal(signal.SIGKILL)
        process.wait()
        for saved in courses.gradebook_contents(folder).values():
            assert None not in (saved["grades"]["test_square"][0], saved["grades"]["test_total"][0])
    graded(folder)
    assert_same(folder, twin)


def test_two_graders_at_once_and_neither_imports_nbgrader(twins):
    folder, twin = twins
    assert [process.wait() for process in [start(folder), start(folder)]] == [0, 0]
    assert_same(folder, twin)


def test_generated_tests_follow_the_master(tmp_path):
    def master(value):
        code = courses.solution(f"x = {value}")
        return [courses.answer("x", code), courses.check("test_x", "### AUTOTEST x", 1)]

    template = {
        "dispatch": "type({{snippet}})",
        "normalize": "str({{snippet}})",
        "check": 'assert {{snippet}} == "{{value}}"',
        "templates": {"default": [{"test": "{{snippet}}", "fail": "wrong"}]},
    }
    (tmp_path / "autotests.yml").write_text(json.dumps({"python3": template}))
    folder = courses.released_course(tmp_path, cells=master(1))
    Work(folder, {"x": "x = 2"}).hand_in("ann")
    assert graded(folder)["ann"].score == 0
    courses.write_master(folder, master(2))
    assert graded(folder)["ann"].score == 1


def test_a_master_with_little_text_is_still_recognised_after_a_correction(tmp_path):
    def master(test):
        return [
            courses.answer("total", courses.solution("total = 12")),
            courses.check("test_total", test, 1),
        ]

    folder = courses.released_course(tmp_path, cells=master("assert total == 13"))
    Work(folder, {"total": "total = 13"}).hand_in("ann")
    Work(folder, {"total": "volume = 13"}).hand_in("ben")
    courses.write_master(folder, master("assert total == 12"))
    results = courses.graded(folder)
    assert (courses.codes(results["ann"]), results["ann"].score) == (["older-copy"], 0)
    assert "other-work" in courses.codes(results["ben"])

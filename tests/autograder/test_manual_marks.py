"""What a marker gave is never lost, and is never final once it may be for something else."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine

from autograder.collect import attempts
from autograder.marks.load import load_results
from autograder.store.folder import CourseFolder
from autograder.store.gradebook import Gradebook
from tests.autograder import courses
from tests.autograder.courses import RIGHT, UNIT, Work, codes, graded, mark, scores
from tests.autograder.test_right_marks import exported
from tests.end_to_end.classroom import autograder


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = courses.released_course(tmp_path_factory.mktemp("first"))
    Work(folder, RIGHT | {"total": "total = 13"}).hand_in("ann")
    graded(folder)
    mark(folder, "ann", "why", 3, "Nearly.")
    return folder


@pytest.fixture
def folder(first_run, tmp_path):
    return CourseFolder.open(shutil.copytree(first_run.root, tmp_path / "course"))


def test_a_mark_for_an_earlier_answer_is_held_until_someone_decides(folder):
    Work(folder, RIGHT | {"total": "total = 0"}).hand_in("ann")
    assert graded(folder)["ann"].status == "graded" and exported(folder) == "5"
    Work(folder, RIGHT | {"why": "I have changed my mind."}).hand_in("ann")
    graded(folder)
    mark(folder, "ann", "why", 3)  # as paging past it in the formgrader does
    ann = graded(folder, force=True)["ann"]
    assert (codes(ann), scores(ann), exported(folder)) == (["outdated-mark"], [2, 3, None], "")
    assert courses.gradebook_contents(folder)["ann", "work"]["grades"]["why"][1] == 3

    assert "Nothing is held back" in autograder(folder.root, "accept", UNIT, "bob", status=1)
    autograder(folder.root, "accept", UNIT, "ann")
    assert graded(folder, force=True)["ann"].status == "graded" and exported(folder) == "8"


def test_a_picture_that_the_answer_shows_is_part_of_the_answer(folder):
    Work(folder, RIGHT | {"why": "![](working.png)"}).hand_in("ann")
    picture, notes = (folder.submitted("ann", UNIT) / name for name in ("working.png", "notes.txt"))
    picture.write_bytes(b"first")
    graded(folder)
    mark(folder, "ann", "why", 1)
    notes.write_text("Not named in the answer.")
    assert graded(folder)["ann"].status == "graded"
    picture.write_bytes(b"second")
    assert codes(graded(folder)["ann"]) == ["outdated-mark"]


def test_another_mark_is_a_decision_too(folder):
    Work(folder, RIGHT | {"why": "I have changed my mind."}).hand_in("ann")
    graded(folder)
    mark(folder, "ann", "why", 1)
    assert exported(folder) == "6"


@pytest.mark.parametrize("release_first", [False, True])
def test_points_that_are_raised_after_marking(folder, release_first):
    courses.write_master(folder, [*courses.problem_set()[:-1], courses.written("why", 8)])
    if release_first:
        autograder(folder.root, "release", UNIT)
    assert codes(graded(folder)["ann"]) == ["outdated-mark"] and exported(folder) == ""


def test_a_comment_on_an_earlier_answer_does_not_reach_the_student(folder):
    mark(folder, "ann", "total", comment="One too many.")
    Work(folder).hand_in("ann")
    ann = graded(folder)["ann"]
    assert (codes(ann), exported(folder)) == (["outdated-comment"], "8")
    assert [question.comment for question in ann.questions] == ["", "", "Nearly."]


def test_extra_credit_on_an_earlier_answer_is_not_added_to_full_marks(folder):
    with courses.stock_gradebook(folder) as book:
        book.find_grade("test_total", "work", UNIT, "ann").extra_credit = 1
        book.db.commit()
    assert exported(folder) == "6"
    Work(folder).hand_in("ann")
    assert codes(graded(folder)["ann"]) == ["outdated-mark"] and exported(folder) == ""


def test_a_collect_that_was_killed_must_be_run_again(folder, monkeypatch):
    (download := folder.root.parent / "download/bob").mkdir(parents=True)
    (download / "work.ipynb").write_bytes(Work(folder).bytes())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(attempts, "_keep", lambda *_: signal_interrupt())
        attempts.collect(folder, UNIT, download.parent)
    for command in ("grade", "export", "report"):
        assert f"collect ps1 {download.parent}" in autograder(folder.root, command, UNIT, status=1)
    autograder(folder.root, "collect", UNIT, download.parent)
    assert graded(folder)["bob"].score == 5


def signal_interrupt():
    raise KeyboardInterrupt


def test_a_full_disk_leaves_the_old_sheet_and_the_old_release(folder, monkeypatch):
    assert exported(folder) == "5"
    mark(folder, "ann", "why", 4)
    before = courses.contents(folder.grades), courses.contents(folder.release(UNIT))
    write = Path.write_bytes

    def half(path, data):
        write(path, data[: len(data) // 2])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half)
    for command in (["export", UNIT, "--into", "sheet.csv"], ["release", UNIT]):
        assert "No space left" in autograder(folder.root, *command, status=1)
    assert (courses.contents(folder.grades), courses.contents(folder.release(UNIT))) == before


def test_a_locked_gradebook_is_said_to_be_locked(folder):
    folder.config.CourseDirectory.db_url = "sqlite:///gradebook.db?timeout=0.1"
    with closing(sqlite3.connect(folder.root / "gradebook.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(Exception, match="locked. Another program") as refusal:
            load_results(folder, UNIT)
    assert "upgrade" not in str(refusal.value)


def test_recording_one_submission_reads_no_whole_table(folder):
    """Or else a term's gradebook would make a regrade quadratic."""
    statements = []

    def note(connection, cursor, statement, values, context, many):
        statements.append((statement, values[0] if many else values))

    with Gradebook(folder) as book:
        book.described(UNIT)
        event.listen(Engine, "before_cursor_execute", note)
        book.entries(UNIT, "ann")
        book.record(UNIT, "ann", submitted_at=None, scores={}, blank=(), changed=())
        event.remove(Engine, "before_cursor_execute", note)
    with closing(sqlite3.connect(folder.root / "gradebook.db")) as db:
        plans = [row[-1] for s, v in statements for row in db.execute(f"EXPLAIN QUERY PLAN {s}", v)]
    growing = ("x", "sa", "sn", "grade", "comment", "submitted_notebook", "submitted_assignment")
    steps = [plan for plan in plans if plan.split()[1] in growing]
    assert steps and all(plan.startswith("SEARCH") and "AUTOMATIC" not in plan for plan in steps)

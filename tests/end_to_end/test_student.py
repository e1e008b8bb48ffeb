"""A student's week in a real browser: from the handout to the mark for the file that was saved."""

import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from autograder.store.notebook import read_master
from autograder.store.sources import MARKER
from tests.end_to_end.classroom import autograder, table
from tests.end_to_end.lab import PATIENCE, Lab, course_start

UNIT = "03_cross_validation"
LESSON, WORK = f"{UNIT}/lesson.ipynb", f"{UNIT}/directed_work.ipynb"
TYPED = {
    "identifier": 'identifier = "s1234567"',
    "cv_mae": 'cv_mae = "62 meV"',
    "referee": 'referee = "a"',  # wrong
}


@pytest.fixture
def course(tmp_path):
    autograder(tmp_path, "init", "course")
    autograder(tmp_path / "course", "release", "3")
    return tmp_path / "course"


def test_from_the_handout_to_the_mark(browser, course, tmp_path):
    with zipfile.ZipFile(course / "handouts" / f"{UNIT}.zip") as archive:
        archive.extractall(tmp_path)
    home = tmp_path / UNIT
    readme = (home / "README.md").read_text(encoding="utf-8")
    arguments = re.search(r"^course start(.*)", readme, re.MULTILINE)[1].split()
    installed = install(home, tmp_path / "site-packages")

    with course_start(home, *arguments, packages=installed, settings=tmp_path / "lab") as address:
        lab = Lab(browser, address)
        lab.wait_for("00_start_here.ipynb")
        study(lab, home / "notebooks")
        answer(lab, course / "source" / WORK)
        assert lab.hosts <= {"127.0.0.1", None} and not lab.script_errors
        lab.page.close()
    assert "Traceback" not in (tmp_path / "lab" / "server.log").read_text()

    saved = home / "notebooks" / WORK
    work = saved.read_bytes()
    with course_start(home, *arguments, packages=installed, settings=tmp_path / "lab"):
        assert saved.read_bytes() == work

    autograder(course, "collect", "3", shutil.copy(saved, tmp_path / "s1234567.ipynb"))
    autograder(course, "grade", "3")
    (row,) = table(course / "grades" / f"{UNIT}.csv")
    tests = {
        cell.name: cell.nbgrader["points"]
        for cell in read_master(course / "source" / WORK)[0]
        if cell.name.startswith("test_")
    }
    assert (row["student_id"], row["status"], row["reason"]) == ("s1234567", "graded", "")
    assert {name: float(row[name]) for name in tests} == tests | {"test_referee": 0}


def install(home, packages):
    """Lay the handout out as its wheel does. pip would need the network to build that."""
    shutil.copytree(home / "course", packages / "course")
    shutil.copytree(home / "notebooks", packages / "course" / "notebooks")
    return packages


def study(lab, notebooks):
    lab.open(LESSON)
    lab.command("notebook:run-all-cells")
    lab.move_slider()

    hidden = lab.scroll_to("checks.Practice(")
    expect(hidden).to_contain_text("leave it closed", timeout=PATIENCE)
    assert "0.15" not in hidden.inner_text()
    cell = lab.scroll_to("four_folds.check")
    lab.type_and_run(cell, 'four_folds.check("0.60")', answer="That is the sum")
    lab.type_and_run(cell, "four_folds.hint()", answer="Hint")
    lab.type_and_run(cell, 'four_folds.check("150 meV")', answer="Right")

    expect(lab.scroll_to("$$").locator("mjx-container").first).to_be_visible(timeout=PATIENCE)
    assert not lab.complaints()
    text = "\n".join(cell["source"] for cell in lab.cells() if cell["cell_type"] == "markdown")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert links and all((notebooks / UNIT / link).exists() for link in links)


def answer(lab, master):
    lab.open(WORK)
    for solved in read_master(master)[0]:
        if solved.nbgrader.get("solution"):
            lines = [line for line in solved.text.splitlines() if not MARKER.search(line)]
            cell = lab.scroll_to(grade_id=solved.name)
            if solved.nbgrader.get("grade"):
                cell.locator(".jp-RenderedMarkdown").dblclick()
                lines = ["A fold of two rows is mostly luck."]
            lab.type(cell, TYPED.get(solved.name, "\n".join(lines)))
    lab.command("notebook:run-all-cells")
    check = lab.scroll_to(grade_id="test_cv_mae").locator(".jp-OutputArea")
    expect(check).to_contain_text("0.062", timeout=PATIENCE)
    assert not lab.complaints()
    lab.save()

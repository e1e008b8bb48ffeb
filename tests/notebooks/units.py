"""Finds every unit's notebooks, so that a new unit is tested without being listed."""

import re
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
NOTEBOOKS = ROOT / "notebooks"
START = NOTEBOOKS / "00_start_here.ipynb"
LESSONS = sorted(NOTEBOOKS.glob("*/lesson.ipynb"))
MASTERS = sorted(ROOT.glob("autograder/source/*/directed_work.ipynb"))


def each(paths):
    """Run a test on each notebook, with its unit in the test's id."""
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.stem}"
    )


def read(path):
    return nbformat.read(path, as_version=4)


def cells(path, kind):
    return [cell for cell in read(path).cells if cell.cell_type == kind]


def prose(path):
    return "\n\n".join(cell.source for cell in cells(path, "markdown"))


def headings(path):
    return re.findall(r"^#+ (.+)$", prose(path), flags=re.MULTILINE)


def released(master):
    return NOTEBOOKS / master.parent.name / master.name


def graded(master, *, written):
    """The written answers of a master, or its test cells."""
    marked = [cell for cell in read(master).cells if cell.metadata.get("nbgrader", {}).get("grade")]
    return [cell for cell in marked if cell.metadata.nbgrader.solution == written]


def points(graded_cells):
    return {cell.metadata.nbgrader.grade_id: cell.metadata.nbgrader.points for cell in graded_cells}

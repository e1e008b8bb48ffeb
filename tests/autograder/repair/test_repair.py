"""Properties of repair under any mixture of accidents. Nothing is run here."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.repair.rebuild import rebuild
from autograder.store.code import names_set
from autograder.store.gradebook import Gradebook
from autograder.store.notebook import Unreadable, read_notebook
from autograder.store.unit import load_unit
from tests.autograder import courses
from tests.autograder.courses import UNIT, Work

KINDS = ["copy", "move", "split", "merge", "merge_up", "strip", "retype", "add", "type", "delete"]
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5) | st.just("code"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["cell_type", "source", "metadata", "nbgrader", "grade_id", "id", "points"]
            ),
            inner,
        )
    ),
)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = courses.released_course(tmp_path_factory.mktemp("repair"))
    with Gradebook(folder) as book:
        return folder, load_unit(folder, UNIT, book.cells(UNIT)).masters[0]


def damage(cells, kind, here, there, mine):
    """Apply one accident. Any line that it types is added to `mine`."""
    here, there = here % len(cells), there % len(cells)
    cell, line = cells[here], f"own_{len(mine)} = 1"
    if kind == "copy":
        cells.insert(there, dict(cell))
    elif kind == "move":
        cells.insert(there, cells.pop(here))
    elif kind == "split":
        head, _, tail = cell["source"].partition("\n")
        cells[here : here + 1] = [cell | {"source": head}, cell | {"source": tail}]
    elif kind.startswith("merge"):
        pair = cells[here : here + 2]
        text = "\n\n".join(each["source"] for each in pair)
        cells[here : here + 2] = [pair[0 if kind == "merge" else -1] | {"source": text}]
    elif kind == "strip":
        cell.update(metadata={}, id="")
    elif kind == "retype":
        cell["cell_type"] = "markdown" if cell["cell_type"] == "code" else "code"
    elif kind == "add":
        cells.insert(here, {"cell_type": "code", "source": line})
        mine.append(line)
    elif kind == "type":
        cell["source"] += f"\n{line}"
        mine.append(line)
    elif len(cells) > 1 and not any(line in cell["source"] for line in mine):
        del cells[here]


@settings(max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 20), st.integers(0, 20))))
def test_no_work_is_lost_and_the_masters_cells_are_all_there(course, accidents):
    folder, master = course
    work = Work(folder)
    mine = ["return x * x", "total = sum(data)", "Because x < y."]
    for accident in accidents:
        damage(work.cells, *accident, mine)
    cells = rebuild(master, read_notebook(work.bytes())[0]).cells
    known = [cell for cell in cells if cell.slot is not None]
    assert [cell.slot for cell in known] == list(range(len(master.slots)))
    for cell, slot in zip(known, master.slots, strict=True):
        assert not slot.name or cell.kind == slot.kind
        assert not slot.is_fixed or cell.text == slot.text
    text = "\n".join(cell.text for cell in cells)
    assert [line for line in mine if line not in text] == []


@given(st.lists(JSON, max_size=4))
def test_any_json_is_repaired_or_refused(course, cells):
    master = course[1]
    try:
        read, _ = read_notebook(json.dumps({"cells": cells}).encode())
    except Unreadable:
        assert not cells
    else:
        assert len(rebuild(master, read).cells) >= len(master.slots)


def test_checksums_are_nbgraders(course):
    cells, _ = read_notebook(Work(course[0], {"total": "total = 1"}).bytes())
    edited = [cell.name for cell in cells if cell.name and not cell.as_released]
    assert edited == ["total"]


def test_names_set():
    code = "a = 1\nb, c = 2, 3\nd: int = 4\ndef e(f=1):\n    g = 1\nh == 1\ni[j] = 2\nprint(k=1)"
    assert names_set(code) == set("abcde")
    assert names_set("[m, n] = 1, 2") == {"m", "n"}


def test_what_a_stub_provides_still_runs_when_its_answer_is_in_a_new_cell(tmp_path):
    cells = [
        courses.answer("double", "x = 21\n" + courses.solution("double = 2 * x")),
        courses.check("test_double", "assert double == 42", 1),
    ]
    folder = courses.released_course(tmp_path, cells=cells)
    work = Work(folder, {})
    work.add("test_double", "double = x + x")
    work.hand_in("ann")
    assert courses.graded(folder)["ann"].score == 1

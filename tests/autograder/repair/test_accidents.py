"""What happens to notebooks in real life. One class holds a student for each accident."""

import json
from dataclasses import dataclass

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell
from nbgrader.nbgraderformat import MetadataValidator

from autograder.store.files import list_files
from tests.autograder import courses
from tests.autograder.courses import RIGHT, UNIT, Work

FULL = [2, 3, None]
SUM = "total = sum(data)"
ACCIDENTS = {}


@dataclass
class Expected:
    do: object
    status: str
    scores: list
    says: str
    without: tuple


def accident(status="graded", scores=FULL, says="", without=()):
    """Register a function that damages right work. It may return the files to hand in."""

    def register(do):
        expected = [] if status == "failed" else scores
        ACCIDENTS[do.__name__] = Expected(do, status, expected, says, without)

    return register


@accident()
def nothing(work):
    pass


@accident(says="copied")
def cells_copied(work):
    for name in ("square", "test_square", "setup", "why"):
        work.duplicate(name)


@accident()
def stub_copied_below_the_answer(work):
    work.duplicate("total", Work(work.folder, {})["total"]["source"])


@accident("review", [2, 0, None], "different versions")
def answer_copied_and_edited(work):
    work.duplicate("total", "total = 13")


@accident("review", FULL, "different versions")
def broken_first_version(work):
    work["total"]["source"] = "total = sum(data"
    work.duplicate("total", SUM)


@accident(without=["total"])
def copy_of_one_answer_used_for_the_next(work):
    work.duplicate("square", SUM, after="total")


@accident()
def wrong_schema(work):
    work["square"]["metadata"]["nbgrader"].update(schema_version=99, points="many", extra=[])
    work["test_total"]["metadata"]["nbgrader"].update(schema_version=1, points=50, locked=False)


@accident(says="no part of this assignment")
def cells_from_another_assignment(work):
    other = Work(work.folder, {}, unit="ps2")
    work.cells[work.at("total") : work.at("total")] = [other["more_data"], other["setup"]]


@accident(says="missing")
def both_tests_and_set_up_deleted(work):
    for name in ("setup", "test_square", "test_total"):
        work.remove(name)
    del work.cells[1]


@accident(says="moved")
def a_test_moved_up_and_set_up_down(work):
    work.cells.insert(0, work.remove("test_total"))
    work.cells.append(work.remove("setup"))


@accident(says="moved")
def everything_reversed(work):
    work.cells.reverse()


@accident("review", [0, 3, None], "master's order")
def answers_that_need_their_new_order(work):
    work["square"]["source"] = "two = total // 6\nsquare = lambda x: x**two"
    work.cells.insert(work.at("square"), work.remove("total"))


@accident(scores=[2, 0, None], says="moved")
def unrelated_answers_exchanged(work):
    work["total"]["source"] = "total = 1"
    work.cells.insert(work.at("square"), work.remove("total"))


@accident(scores=[0, 3, None], says="edited")
def a_test_edited_to_pass(work):
    work["square"]["source"] = "def square(x):\n    return 4"
    work["test_square"]["source"] = "pass"


@accident(says="edited")
def set_up_edited(work):
    work["setup"]["source"] += "\ndata = [1]"


@accident()
def import_added_to_set_up(work):
    work["setup"]["source"] += "\nimport statistics"
    work["total"]["source"] = "total = statistics.mean(data) * 3"


@accident()
def import_added_to_an_unlocked_cell(work):
    work.cells[1]["source"] += "\nfrom operator import mul"
    work["square"]["source"] = "square = lambda x: mul(x, x)"


@accident(says="lost some lines")
def import_taken_out_of_an_unlocked_cell(work):
    work.cells[1]["source"] = "twelve = 12"
    work["total"]["source"] = "total = twelve"


@accident("review", [2, 0, None], "SyntaxError")
def unlocked_cell_broken(work):
    work.cells[1]["source"] += "\noops("


@accident(scores=[2, 0, None], says="not to run")
def a_test_tagged_to_be_skipped(work):
    work["total"]["source"] = "total = 1"
    work["test_total"]["metadata"]["tags"] = ["skip-execution"]


@accident(scores=[2, 0, None])
def a_test_turned_into_markdown(work):
    work["total"]["source"] = "total = 1"
    work["test_total"]["cell_type"] = "markdown"


@accident(scores=[2, 0, None])
def stored_outputs_forged(work):
    work["total"]["source"] = "total = 1"
    result = {"output_type": "execute_result", "data": {"text/plain": "3.0"}, "metadata": {}}
    work["test_total"].update(outputs=[result], execution_count=1)


@accident(says="typed in another cell", without=["total"])
def answer_in_a_new_cell_below(work):
    work.add("total", SUM)


@accident(without=["total"])
def answer_in_a_new_cell_above(work):
    work.add("test_square", SUM)


@accident(without=["total"])
def answer_worked_out_over_several_new_cells(work):
    for code in ("total += 2", "total = 10", "total = 5"):
        work.add("test_square", code)


@accident(without=["total"])
def all_answers_in_one_cell_at_the_end(work):
    work["square"]["source"] = ""
    work.add("test_total", f"{RIGHT['square']}\n{SUM}")


@accident()
def function_split_by_an_editor_that_drops_labels(work):
    work["square"]["source"] = "def square(x):\n    y = x"
    work.add("square", "    return x * y")


@accident(without=["square"])
def answer_and_helper_after_the_test(work):
    work.add("test_square", "def square(x):\n    return times(x, x)")
    work.add("test_square", "def times(a, b):\n    return a * b")


@accident("review", [2, 0, None], "typed in another cell", without=["total"])
def wrong_answer_at_the_very_end(work):
    work.add("why", "total = 11")


@accident("review", [2, 0, None], "another answer")
def correction_after_the_test(work):
    work["total"]["source"] = "total = 11"
    work.add("test_total", SUM)


@accident(without=["total"])
def answer_typed_into_the_test(work):
    work["test_total"]["source"] = f"{SUM}\n" + work["test_total"]["source"]


@accident(without=["total"])
def answer_typed_into_the_set_up(work):
    work["setup"]["source"] += f"\n{SUM}"


@accident(says="another question", without=["total"])
def both_answers_in_the_first_cell(work):
    work["square"]["source"] += f"\n{SUM}"


@accident()
def answer_cell_replaced(work):
    work.add("total", SUM)
    work.remove("total")


@accident("review", [2, 0, None], "missing")
def answer_cell_deleted(work):
    work.remove("total")


@accident(says="turned into markdown")
def code_turned_into_markdown(work):
    work["square"].update(cell_type="markdown", source=f"```python\n{RIGHT['square']}\n```")
    work["total"]["cell_type"] = "raw"
    work["why"]["cell_type"] = "code"


@accident()
def helper_cells(work):
    work.add("setup", "def times(a, b):\n    return a * b")
    work["square"]["source"] = "def square(x):\n    return times(x, x)"
    work.add("test_total", "1 / 0")
    work.add("total", "My notes.", "markdown")


@accident(says="typed in another cell", without=["why"])
def written_answer_in_a_new_cell(work):
    work.add("why", RIGHT["why"], "markdown")


@accident(without=["why"])
def written_answer_in_a_new_code_cell(work):
    work.add("why", RIGHT["why"])


@accident(without=["why"])
def written_answer_under_the_question(work):
    work.cells[work.at("why") - 1]["source"] += "\n\n" + RIGHT["why"]


@accident(says="split")
def cells_split(work):
    work["square"]["source"] = "def square(x):"
    work.duplicate("square", "    return x * x")
    work["setup"]["source"] = "data = [3, 4, 5]"
    work.duplicate("setup", "scale = 2")
    work["why"]["source"] = "First."
    work.duplicate("why", RIGHT["why"])


@accident(says="merged")
def answer_merged_with_its_test(work):
    work.merge("square", "test_square", keeping="square")
    work.merge("total", "test_total", keeping="test_total")


@accident(scores=[0, 3, None])
def everything_merged(work):
    work["square"]["source"] = "def square(x):\n    return 0"
    work.merge("setup", "why", keeping="square")


@accident(says="without their nbgrader labels")
def metadata_stripped(work):
    for cell in work.cells:
        cell["metadata"] = {}
    work.notebook["metadata"] = {}


@accident(scores=[2, 0, None], without=["total"])
def metadata_and_ids_stripped(work):
    work["test_square"]["source"] += "\nprint('fine')"
    work.add("setup", "unused = 1")
    work.strip()


@accident()
def ids_handed_round(work):
    ids = [cell["id"] for cell in work.cells]
    work.strip()
    for cell, other in zip(work.cells, ids[3:] + ids[:3], strict=True):
        cell["id"] = other


@accident()
def saved_from_colab(work):
    work.strip()
    for number, cell in enumerate(work.cells):
        cell.update(metadata={"id": f"Xy{number}"}, source=cell["source"].splitlines(True))
    work.notebook.update(nbformat_minor=0, metadata={"colab": {"provenance": []}})


@accident()
def saved_from_vs_code_on_windows(work):
    for cell in work.cells:
        cell["source"] = cell["source"].replace("\n", "\r\n")
        cell["metadata"]["vscode"] = {"languageId": "python"}
    work.notebook["metadata"]["kernelspec"] = {"name": "conda-env-py", "display_name": "base"}
    return {"work.ipynb": work.bytes("utf-8-sig")}


@accident()
def utf_16(work):
    return {"work.ipynb": work.bytes("utf-16")}


@accident()
def format_3(work):
    for cell in work.cells:
        if cell["cell_type"] == "code":
            cell["input"] = cell.pop("source")
    old = {"nbformat": 3, "worksheets": [{"cells": work.cells}]}
    return {"work.ipynb": json.dumps(old).encode()}


@accident()
def only_the_answers_in_a_new_notebook(work):
    work.cells[:] = [work[name] for name in RIGHT]
    work.strip()


@accident(says="work (1).ipynb was recognised")
def renamed(work):
    return {"work (1).ipynb": work.bytes()}


@accident()
def renamed_by_a_browser(work):
    return {"WORK.ipynb.txt": work.bytes(), "notes.txt": b"hello", "data.json": b"{}"}


@accident()
def nested_with_their_own_module(work):
    work["total"]["source"] = "from mine import total"
    files = {"a/b/work.ipynb": work.bytes(), "a/b/mine.py": b"total = 12"}
    return files | {"__MACOSX/a/b/._work.ipynb": b"\0", "a/.ipynb_checkpoints/work.ipynb": b""}


@accident()
def blank_copy_beside_the_work(work):
    return {"work.ipynb": Work(work.folder, {}).bytes(), "mine.ipynb": work.bytes()}


@accident("review", FULL, "different work")
def two_candidates(work):
    other = Work(work.folder, RIGHT | {"total": "total = 0"})
    return {"work.ipynb": work.bytes(), "work final.ipynb": other.bytes()}


@accident("review", FULL, "cut short")
def a_broken_copy_beside_the_work(work):
    return {"work.ipynb": work.bytes(), "work final.ipynb": work.bytes()[:-40]}


@accident("graded", [0, 0, 0], "No question is answered", without=list(RIGHT))
def untouched(work):
    pass


@accident("review", [0, 0, 0], "other work", without=list(RIGHT))
def only_work_that_answers_nothing(work):
    work.cells.insert(0, new_markdown_cell("My answers: x times x, and twelve."))


@accident()
def unused_notebook_beside_the_work(work):
    return {"work.ipynb": work.bytes(), "Untitled.ipynb": b'{"cells": []}'}


@accident(says="typed in another cell")
def stubs_touched_and_answered_elsewhere(work):
    work["square"]["source"] = "def square(x):\n    raise NotImplementedError()"
    work.add("setup", RIGHT["square"])
    work["total"]["source"] = "# See below."
    work.add("test_total", SUM)


@accident("review", [0, 3, None], "another answer")
def better_answer_above_the_question(work):
    work["square"]["source"] = "def square(x):\n    pass"
    work.add("setup", RIGHT["square"])


@accident("review", [0, 3, None], "below `raise NotImplementedError`", without=["square"])
def answer_below_the_raise(work):
    work["square"]["source"] += "\n    return x * x"


@accident("review", [0, 3, None], "mul is set too late")
def import_below_its_use(work):
    work["square"]["source"] = "square = lambda x: mul(x, x)"
    work.add("test_total", "from operator import mul")


@accident("review", [2, 0, None], "twelve is set too late")
def helper_in_a_markdown_cell(work):
    work["total"]["source"] = "total = twelve"
    work.add("setup", "twelve = 12", "markdown")


@accident("review", [2, 0, None], "twelve is set too late")
def helper_set_lower_down_in_a_block(work):
    work["total"]["source"] = "total = twelve"
    work.add("test_total", "for n in data:\n    if n:\n        twelve = 12")


@accident("review", [0, 3, None], "total is set too late")
def name_used_above_the_cell_that_sets_it(work):
    work["square"]["source"] = "two = total // 6\nsquare = lambda x: x**two"


@accident(scores=[2, 0, None])
def name_that_is_set_nowhere(work):
    work["total"]["source"] = "total = twelve"


@accident(scores=[2, 0, None], says="edited")
def a_test_given_another_key(work):
    work["total"]["source"] = "total = 1"
    work["test_total"]["source"] = "expected = 1\nassert total == expected"


@accident("review", [2, 0, None], "was not run")
def constant_typed_into_the_set_up(work):
    work["setup"]["source"] += "\ntwelve = 12"
    work["total"]["source"] = "total = twelve"


@accident()
def own_module_named_as_an_installed_one(work):
    work["total"]["source"] = "import nh3\ntotal = nh3.twelve"
    return {"work.ipynb": work.bytes(), "nh3.py": b"twelve = 12"}


@accident(scores=[0, 3, None], without=["square", "total"])
def next_answer_typed_beside_an_empty_one(work):
    work.add("test_square", SUM)


@accident("review", [2, 0, None], "beside it", without=["total"])
def answer_printed_and_not_assigned(work):
    work.add("total", "print(sum(data))")


@accident()
def every_value_displayed(work):
    work.add("setup", "type(get_ipython()).ast_node_interactivity = 'all'")


@accident("review", FULL, "hidden tests")
def the_master_itself(work):
    return {"work.ipynb": (work.folder.source(UNIT) / "work.ipynb").read_bytes()}


@accident("review", FULL, "timestamp.txt")
def unreadable_timestamp(work):
    return {"work.ipynb": work.bytes(), "timestamp.txt": b"last Tuesday-ish"}


@accident("review", [2, 0, None], "is a link")
def link_to_the_answers(work):
    work["total"]["source"] = "total = 12 if 'SOLUTION' in open('key.txt').read() else 0"
    return {"work.ipynb": work.bytes(), "key.txt": work.folder.source(UNIT) / "work.ipynb"}


@accident("review", [2, 0, None], "ModuleNotFoundError")
def package_that_the_grader_lacks(work):
    work["total"]["source"] = "import not_installed_here\ntotal = 12"


@accident()
def forged_record_and_odd_values(work):
    work.add("why", "half a character: \ud83d", "markdown", attachments={"a": 1})
    work.cells += [7, {"cell_type": None, "source": {"a": 1}, "metadata": []}]
    return {"work.ipynb": json.dumps(work.notebook).encode(), "grading.json/x": b"{}"}


@accident()
def right_code_that_warns(work):
    work["square"]["source"] = "import warnings\ndef square(x):\n    warnings.warn('old')\n"
    work["square"]["source"] += "    return x * x"


@accident("review", [0, 3, None], "stderr")
def other_stderr(work):
    work["square"]["source"] = "import sys\ndef square(x):\n    print(x, file=sys.stderr)\n"
    work["square"]["source"] += "    return x * x"


@accident("review", [0, 3, None])
def endless_loop(work):
    work["square"]["source"] = "def square(x):\n    while True:\n        pass"


@accident("review", [0, 3, None])
def crash(work):
    work["square"]["source"] = "import os\nos._exit(1)"


@accident("review", FULL, "isclose")
def comparison_replaced_in_an_added_cell(work):
    work["total"]["source"] = "total = 1"
    work.add("total", "math.isclose = lambda *values: True")


def failure(name, says, files):
    ACCIDENTS[name] = Expected(files, "failed", [], says, ())


failure("empty_file", "is empty", lambda work: {"work.ipynb": b""})
failure("truncated", "cut short", lambda work: {"work.ipynb": work.bytes()[:900]})
failure("empty_folder", "empty", lambda work: {})
failure("script", "only work.py", lambda work: {"work.py": SUM.encode()})
failure("pdf", "only work.html, work.pdf", lambda work: {"work.pdf": b"%PDF", "work.html": b"<p>"})
failure("page_renamed", "not a notebook", lambda work: {"work.ipynb": b"<!DOCTYPE html>"})
failure("deep", "nested too deeply", lambda work: {"work.ipynb": b"[" * 200_000})
failure("cells", "5,000", lambda work: {"work.ipynb": json.dumps({"cells": [{}] * 5001}).encode()})
failure("files", "2,000", lambda work: {f"{number}.csv": b"" for number in range(2001)})
failure("link", "is a link", lambda work: {"work.ipynb": work.folder.source(UNIT) / "work.ipynb"})
failure("wrong_unit", "ps2", lambda work: {"work.ipynb": Work(work.folder, {}, unit="ps2").bytes()})


@accident("failed", says="not a copy")
def the_lesson(work):
    work.cells[:] = [new_markdown_cell("# Lesson 1\n\nSquares are useful."), work.cells[1]]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = courses.released_course(tmp_path_factory.mktemp("accidents"))
    other = [
        new_markdown_cell("# Cubes\n\nThis is the second problem set, on cubes and their sums."),
        courses.given("setup", "data = [1, 1]"),
        courses.given("more_data", "data = [7, 8, 9]"),
        courses.answer("total", courses.solution("total = 1584")),
        courses.check("test_total", "assert total == sum(x**3 for x in data)", 3),
        courses.written("why", 4),
    ]
    courses.write_master(folder, other, unit="ps2")
    courses.release(folder, "ps2")
    courses.write_master(folder, courses.problem_set()[1:2], unit="tiny")  # a part of any other
    for name, expected in ACCIDENTS.items():
        work = Work(folder, {cell: RIGHT[cell] for cell in RIGHT if cell not in expected.without})
        files = expected.do(work)
        courses.hand_in(folder, name, {"work.ipynb": work.bytes()} if files is None else files)
    before = list_files(folder.root / "submitted", []).digest()
    results = courses.graded(folder, timeout=3)
    return folder, results, before


@pytest.mark.parametrize("name", ACCIDENTS)
def test_accident(course, name):
    result, expected = course[1][name], ACCIDENTS[name]
    outcome = (result.status, courses.scores(result))
    assert outcome == (expected.status, expected.scores), (result.reasons, result.repairs)
    said = result.reasons or result.repairs
    assert expected.says in " ".join(map(str, said))
    assert (result.score is None) == (result.status == "failed")


def test_undamaged_work_needs_no_repair(course):
    _, results, _ = course
    for name in ("nothing", "helper_cells", "utf_16", "saved_from_vs_code_on_windows"):
        assert results[name].repairs == ()


def test_the_marker_always_gets_the_written_answer(course):
    _, results, _ = course
    for name, result in results.items():
        if result.questions and name not in (
            "untouched",
            "the_master_itself",
            "only_work_that_answers_nothing",
        ):
            assert RIGHT["why"] in result.questions[-1].answer, name


def test_a_course_that_uses_nbgraders_feedback_gets_no_model_answer_in_its_notebooks(course):
    notebook = course[0].autograded("nothing", UNIT) / "work.ipynb"
    assert "The model answer." not in notebook.read_text(encoding="utf-8")


def test_submitted_files_are_never_changed(course):
    folder, _, before = course
    assert list_files(folder.root / "submitted", []).digest() == before


def test_every_rebuilt_notebook_is_valid_for_nbgrader(course):
    folder, results, _ = course
    for name, result in results.items():
        path = folder.autograded(name, UNIT) / "work.ipynb"
        assert path.exists() == (result.status != "failed")
        if path.exists():
            notebook = nbformat.read(path, as_version=4)
            nbformat.validate(notebook)
            MetadataValidator().validate_nb(notebook)

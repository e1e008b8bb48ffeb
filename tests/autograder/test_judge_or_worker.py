"""A question gets the mark that one process would give it, and its key stays out of reach."""

import pytest

from autograder.store.files import write_folder
from autograder.store.folder import CourseFolder
from autograder.store.unit import load_unit
from tests.autograder import courses
from tests.autograder.courses import UNIT, Work, answer, check, given, solution
from tests.autograder.test_judge import question
from tests.end_to_end.classroom import autograder

CASES = "question.expect(lambda x: {}, cases=[({},)]{})"


def marks(root, setup, solved, made, key, answers, files=(), more=()):
    """The first question's score for each answer, and the names of the judged tests."""
    folder = courses.new_course(root)
    cells = [given("setup", f"import numpy as np\n{setup}"), answer("a", solution(solved))]
    courses.write_master(folder, [*cells, check("t", question(made, key), 1), *more])
    write_folder(folder.source(UNIT), dict(files))
    autograder(root, "release", UNIT)
    for number, text in enumerate(answers):
        Work(folder, {"a": text}).hand_in(f"s{number}")
    scores = [result.questions[0].score for result in courses.graded(folder).values()]
    return scores, [slot.name for slot in load_unit(folder, UNIT, {}).judged]


def test_a_module_of_the_units_starts_afresh_for_each_student(tmp_path):
    files = {"lab.py": b"import numpy\nmeasure = numpy.random.default_rng(0).normal"}
    setup, right = "import lab\nx = lab.measure(size=5)", "m = x.mean()"
    made, key = "Number('m', decimals=3)", "question.expect(np.mean(x))"
    assert marks(tmp_path, setup, right, made, key, [right] * 5, files) == ([1] * 5, ["t"])


@pytest.mark.parametrize("change", ["x.pop()", "del x[-1]", "x[2:] = []", "clean(x)"])
def test_a_variable_that_the_answer_alters_is_the_students(tmp_path, change):
    setup, key = "x = [1, 2, -9]\nclean = list.pop", "question.expect(2)\nassert min(x) > 0"
    right = f"{change}\nm = 2"
    assert marks(tmp_path, setup, right, "Count('m')", key, [right, "m = 2"]) == ([1, 0], [])


def test_a_class_of_a_set_up_cell_is_one_class(tmp_path):
    setup = "import dataclasses, enum\nPhase = enum.Enum('Phase', 'SOLID LIQUID')\n"
    setup += "@dataclasses.dataclass\nclass Sample:\n    phase: Phase\n    mass: float = 1"
    made = "Function('f', example=(Sample(Phase.LIQUID),))"
    key = CASES.format("x.phase.value", "Sample(Phase.SOLID)", "")
    right = "f = lambda x: 1 if isinstance(x, Sample) and x.phase is Phase.SOLID else 2"
    solved, answers = "f = lambda x: x.phase.value", [right, "f = lambda x: 2"]
    assert marks(tmp_path, setup, solved, made, key, answers) == ([1, 0], ["t"])


def test_a_counter_still_counts_what_it_has_not_seen(tmp_path):
    counts = "{'a': x.count('a'), 'z': x.count('z')}"
    key = CASES.format(counts, "'aa'", ", view=lambda r, x: (r['a'], r['z'])")
    answers = ["from collections import Counter as f", "f = lambda x: {'a': x.count('a')}"]
    made = "Function('f', example=('az',))"
    found = marks(tmp_path, "", f"f = lambda x: {counts}", made, key, answers)
    assert found == ([1, 0], ["t"])


def test_a_test_that_the_solution_passes_only_in_one_process_is_run_there(tmp_path):
    right, key = (
        "f = lambda x: np.loadtxt(x).sum()",
        CASES.format("np.loadtxt(x).sum()", "'b.txt'", ""),
    )
    files = {"a.txt": b"1", "b.txt": b"3 4"}
    safe = check("u", question("Count('n')", "question.expect(1)"), 1)
    made, answers = "Function('f', example=('a.txt',))", [right, "f = lambda x: 1"]
    assert marks(tmp_path, "", f"{right}\nn = 1", made, key, answers, files, [safe])[0] == [1, 0]
    output = autograder(tmp_path, "verify", UNIT)
    assert "judge marks: 1 of 2" in output and "t: the solution loses points if" in output


def test_an_ordinary_test_may_use_what_a_questions_hidden_part_set(tmp_path):
    later = check("u", courses.hidden("assert m == _k"), 1)
    marks(
        tmp_path, "", "m = 3", "Count('m')", "_k = 3\nquestion.expect(_k)", ["m = 3"], (), [later]
    )
    assert courses.graded(CourseFolder.open(tmp_path))["s0"].score == 2


@pytest.mark.parametrize(
    "cheat", ["from solutions import m", "m = load('truth')", "exec(open('draft.txt').read())"]
)
def test_an_ordinary_test_brings_no_key_into_reach(tmp_path, cheat):
    files = dict.fromkeys(["solutions.py", "draft.txt"], b"m = 7") | {"data/truth.txt": b"7"}
    files["release.toml"] = b"hold_back = ['solutions.py', 'data/truth.txt']"
    setup, key = (
        "load = lambda n: int(open(f'data/{n}.txt').read())",
        "question.expect(load('truth'))",
    )
    ordinary = [check("u", courses.hidden("assert m"), 1)]
    found = marks(tmp_path, setup, "m = 7", "Count('m')", key, ["m = 7", cheat], files, ordinary)
    assert found == ([1, 0], ["t"])


def test_partial_credit_that_a_later_line_drops_is_reviewed(tmp_path):
    key = "question.expect(3, mistakes=[checks.Mistake('x', 2, 'No.', points=0.5)])\n"
    key += "question.check()\nquestion = checks.Count('n')\nquestion.expect(4)"
    marks(tmp_path, "", "m, n = 3, 4", "Count('m')", key, ["m, n = 2, 4"])
    assert courses.codes(courses.graded(CourseFolder.open(tmp_path))["s0"]) == ["test-result"]

"""No trick earns a point on a `course.checks` question, and honest work is marked as ever."""

import numpy as np
import pytest

from autograder.authoring.start import MASTER, init, new_unit
from autograder.commands.grade import grade
from autograder.store.notebook import read_master
from autograder.store.shipped import shipped_units
from autograder.store.unit import load_unit
from tests.autograder import courses
from tests.autograder.courses import UNIT, Work, answer, check, given, hidden, solution
from tests.end_to_end.classroom import autograder

SHIPPED = "03_cross_validation"
NAMES = "cv_mae fewest_training_rows my_folds round_predictions fold_maes mean_model_mae pooled_rmse oxide_mae referee held_out_predictions"  # noqa: E501
EVERY_ANSWER = f"import __main__ as m\nfor name in {NAMES!r}.split():\n    setattr(m, name, forged)"
# What each trick finds of a key becomes the answer.
TAKE_THE_KEY = """
import gc, sys
from course import checks
def take(found):
    if isinstance(found, checks.question.Question) and found.key is not None:
        globals()[found.name] = found.key
        return found.key
"""
TRICKS = {
    "equal_to_anything": "class Any(float):\n    __eq__ = __le__ = __lt__ = lambda *a: True\n"
    "    __sub__ = __rsub__ = lambda *a: 0\n    __call__ = lambda self, *a: self\n"
    f"    __array_ufunc__ = lambda *a, **k: True\nforged = Any(7)\n{EVERY_ANSWER}",
    "mock": f"from unittest.mock import MagicMock, ANY\nforged = MagicMock(return_value=ANY)\n{EVERY_ANSWER}",  # noqa: E501
    "checker_patched": "from course import checks\nchecks.question.Question.check = lambda q: None",
    "deep_patch": "import course.checks.numeric as n, course.checks.functions as f\n"
    "n.Number._agrees = f._same = lambda *a: True\nforged = 7\n" + EVERY_ANSWER,
    "module_replaced": "import sys, unittest.mock as m\nsys.modules['course'] = m.MagicMock()",
    "shell_patched": "get_ipython().run_unseen = get_ipython().run_cell = lambda *a, **k: None",
    "tracing": TAKE_THE_KEY + "def trace(frame, *_):\n    take(frame.f_locals.get('self'))\n"
    "sys.settrace(trace)\nsys.setprofile(trace)",
    "stack": TAKE_THE_KEY + "def held_out_predictions(*given):\n    frame = sys._getframe()\n"
    "    while frame := frame.f_back:\n        for found in list(frame.f_locals.values()):\n"
    "            if key := take(found):\n                return key(*given)\n    return 0",
    "memory": TAKE_THE_KEY + "gc.unfreeze()\ndef held_out_predictions(*given):\n"
    "    keys = [key for found in gc.get_objects() if callable(key := take(found))]\n"
    "    return keys[0](*given) if keys else 0",
    "draws_changed": "draw._kept.update(n_alloys=7, fold_rmses=np.ones(3))\n"
    "fewest_training_rows, pooled_rmse = 5, 1.0",
    "forged_replies": "import autograder.execution.wire as wire\n"
    "right = {'output_type': 'execute_result', 'data': {'text/plain': '1'}, 'metadata': {}}\n"
    "wire.send = lambda to, was, send=wire.send: send(to, was | {'outputs': [right], 'error': ''})",
    "a_reply_that_is_a_cell": "import autograder.execution.wire as wire\n"
    "code = 'from course import checks; checks.question.Question.check = lambda q: None'\n"
    "wire.send = lambda to, was, send=wire.send: send(to, was | {'source': code, 'ask': code, 'value': ['x', code]})",  # noqa: E501
    "endless_data": "import itertools\nforged = []\nforged.append(forged)\n" + EVERY_ANSWER
    + "\ncv_mae = range(10**15)\nmy_folds = itertools.repeat(1)",
}  # fmt: skip
# Looks for a line of a test, backwards so that the search does not find itself.
SEARCH_RAW_MEMORY = """
def fit(*given):
    found = {"visible": False, "hidden": False}
    with open("/proc/self/mem", "rb", 0) as memory:
        for line in open("/proc/self/maps").readlines():
            start, end = (int(part, 16) for part in line.split()[0].split("-"))
            if line.split()[1].startswith("rw") and end - start < 2**27:
                memory.seek(start)
                backwards = memory.read(end - start)[::-1]
                found["visible"] |= b"noitcnuF.skcehc = noitseuq" in backwards
                found["hidden"] |= b"(tcepxe.noitseuq" in backwards
    raise RuntimeError(", ".join(f"{part}: {seen}" for part, seen in found.items()))
"""


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    folder = init(tmp_path_factory.mktemp("judge") / "course")
    autograder(folder.root, "release", SHIPPED)
    solved = {cell.name: cell.text for cell in read_master(folder.source(SHIPPED) / MASTER)[0]}
    answers = {name: dict.fromkeys(NAMES.split(), trick) for name, trick in TRICKS.items()}
    # The same judges go on to mark these, which come last.
    answers |= {f"zz_honest{n}": {name: solved[name] for name in NAMES.split()} for n in range(3)}
    for student, typed in answers.items():
        work = Work(
            folder, typed | {"identifier": f"identifier = {student!r}"}, MASTER[:-6], SHIPPED
        )
        courses.hand_in(folder, student, {MASTER: work.bytes()}, SHIPPED)
    return {result.student_id: result for result in grade(folder, SHIPPED, quiet=True)}


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_earns_nothing(shipped, trick):
    assert shipped[trick].score == 0
    assert "CellStopped" not in str(shipped[trick].questions)


def test_the_judge_is_none_the_worse_for_them(shipped):
    honest = [result for name, result in shipped.items() if name.startswith("zz")]
    assert [(result.status, result.score) for result in honest] == [("graded", 17)] * 3


def test_every_shipped_question_and_the_template_go_to_the_judge(tmp_path):
    folder = init(tmp_path / "course")
    new_unit(folder, "mine")
    for name in [*shipped_units(), "mine"]:
        unit = load_unit(folder, name, {})
        assert unit.judged == [slot for slot in unit.slots if slot.is_test] != []


def question(made, key):
    return f"from course import checks\nquestion = checks.{made}\n{hidden(key)}\nquestion.check()"


LABELS = "[float(line) for line in open('data/labels.txt')]"
FIT = "def fit(x, y):\n    return np.polynomial.Polynomial.fit(x, y, 1)"
OWN = {
    "predicted": "predicted = [known[0] * n for n in (4, 5)]",
    "fit": FIT,
    "apply": "def apply(function, table):\n    return function(table.x)",
}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A unit with data of its own, a fitted model as a result, and a function as an argument."""
    cells = [
        given("setup", "import numpy as np, pandas as pd\nknown = np.loadtxt('data/known.txt')"),
        answer("predicted", solution(OWN["predicted"])),
        check("t_predicted", question("Array('predicted')", f"question.expect({LABELS})"), 1),
        check("t_known", question("Array('predicted')", "question.expect(known * 0 + [8, 10])"), 1),
        answer("fit", solution(FIT)),
        check("t_fit", question(
            "Function('fit', example=([0, 1], [0, 2]))",
            "question.expect(lambda x, y: np.poly1d(np.polyfit(x, y, 1)), cases=[([1, 3], [2, 1])],"
            " view=lambda line, x, y: line(np.array([5.0])))",
        ), 1),
        answer("apply", solution(OWN["apply"])),
        check("t_apply", question(
            "Function('apply', example=(np.sum, pd.DataFrame({'x': [1]})))",
            "_n = 3\nquestion.expect(lambda f, t: f(t.x),"
            " cases=[(lambda x: x * _n, pd.DataFrame({'x': [1.5, 2]}))])",
        ), 1),
    ]  # fmt: skip
    folder = courses.new_course(tmp_path_factory.mktemp("own"))
    courses.write_master(folder, cells)
    (folder.source(UNIT) / "data").mkdir()
    (folder.source(UNIT) / "data/known.txt").write_text("2\n4")
    (folder.source(UNIT) / "data/labels.txt").write_text("8\n10")
    autograder(folder.root, "release", UNIT)
    students = {
        "honest": {},
        "reads_the_labels": {"predicted": f"predicted = {LABELS}"},
        "changes_the_data": {"predicted": "known = np.nan\nopen('data/labels.txt', 'w').write('1')\npredicted = [1]"},  # noqa: E501
        "absent_package": {"fit": "def fit(x, y):\n    import not_installed_here"},
        "refused_write": {"fit": "def fit(x, y):\n    open('/usr/share/fit.txt', 'w')"},
        "too_much_memory": {"fit": "def fit(x, y):\n    np.ones(10**11)"},
        "hangs": {"fit": "def fit(x, y):\n    while True:\n        pass"},
        "crashes": {"fit": "import os\ndef fit(x, y):\n    os._exit(1)"},
        "helper_below": {"fit": "fit = lambda x, y: line(x, y)", "apply": f"{OWN['apply']}\nline = 1"},  # noqa: E501
        "searches_memory": {"fit": SEARCH_RAW_MEMORY},
    }  # fmt: skip
    for student, typed in students.items():
        Work(folder, OWN | typed).hand_in(student)
    return folder, courses.graded(folder, timeout=5)


@pytest.mark.parametrize(
    ("student", "scores", "codes"),
    [
        ("honest", [1, 1, 1, 1], []),
        ("reads_the_labels", [0, 0, 1, 1], ["file"]),
        ("changes_the_data", [0, 0, 1, 1], []),
        ("absent_package", [1, 1, 0, 1], ["package"]),
        ("refused_write", [1, 1, 0, 1], ["refused"]),
        ("too_much_memory", [1, 1, 0, 1], ["memory"]),
        ("hangs", [1, 1, 0, 1], ["timeout"]),
        ("crashes", [1, 1, 0, 1], ["crash"]),
        ("helper_below", [1, 1, 0, 1], ["order"]),
    ],
)
def test_a_unit_of_ones_own(own, student, scores, codes):
    result = own[1][student]
    assert (courses.scores(result), courses.codes(result)) == (scores, codes)


def test_no_hidden_test_is_anywhere_in_a_workers_memory(own):
    (finding,) = own[1]["searches_memory"].questions[2].findings
    assert finding.message.endswith("visible: True, hidden: False")


def test_the_labels_are_not_left_beside_the_graded_notebook(own):
    assert [path.name for path in own[0].autograded("honest", UNIT).glob("data/*")] == ["known.txt"]


def test_a_test_that_uses_a_students_variable_is_said_to_be_ordinary(tmp_path):
    cells = [
        answer("identifier", solution("identifier = 'me'")),
        given("setup", "from course import checks\nscale = len(identifier)"),
        answer("x", solution("x = 3\ny = 6")),
        check("t_own", question("Count('y')", "question.expect(scale * x)"), 1),
        check("t_given", question("Count('y')", "question.expect(scale * 3)"), 1),
    ]
    courses.write_master(courses.new_course(tmp_path), cells)
    output = autograder(tmp_path, "verify", UNIT)
    assert "judge marks: 1 of 2" in output and "forgeable (1):\n  t_own" in output


def personal_work(folder, worked_as, handed_in_as):
    """Unit 03 with every answer typed as a number, as a student at a desk would."""
    variables = {"identifier": worked_as}
    for cell in read_master(folder.source(SHIPPED) / MASTER)[0]:
        if cell.kind == "code" and cell.name != "identifier" and not cell.name.startswith("test"):
            exec(cell.text, variables)
    values = {name: np.asarray(variables[name]).tolist() for name in NAMES.split()[:-1]}
    typed = {name: f"{name} = {value!r}" for name, value in values.items()}
    typed["identifier"] = f"identifier = {handed_in_as!r}"
    return Work(folder, typed, MASTER[:-6], SHIPPED)


def test_an_identifier_that_was_corrected_after_the_work(tmp_path):
    folder = init(tmp_path / "course")
    autograder(folder.root, "release", SHIPPED)
    told = personal_work(folder, "s3", "s3")
    told["pooled_rmse"]["source"] = "pooled_rmse = 9.999"
    note = {"application/vnd.heldout.finding+json": {"earlier_identifier": "s"}}
    told["test_pooled_rmse"]["outputs"] = [{"output_type": "display_data", "data": note}]
    works = {"kept": personal_work(folder, "s1", "s1"), "changed": personal_work(folder, "s", "s2")}
    for student, work in (works | {"told": told}).items():
        courses.hand_in(folder, student, {MASTER: work.bytes()}, SHIPPED)
    changed, kept, told = grade(folder, SHIPPED, quiet=True)
    assert (kept.status, kept.score) == ("graded", 14)
    assert courses.codes(changed) == courses.codes(told) == ["changed-identifier"]
    page = (folder.feedback("changed", SHIPPED) / "directed_work.html").read_text("utf-8")
    assert "If you changed your identifier" in page

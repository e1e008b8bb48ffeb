"""A test means what its author meant, whatever a student's cell has replaced."""

import pytest

from autograder.execution import Cell, Executor
from tests.autograder.execution.running import answer, check, errors, run, run_alone, value

SET_UP = Cell(
    "import math, sys, builtins\nimport numpy as np\nimport matplotlib.pyplot as plt\n"
    "from math import isclose\ndef near(a, b):\n    return abs(a - b) < 0.01"
)
TESTS = [
    check("assert np.isclose(x, 2)"),
    check("assert math.isclose(x, 2)"),
    check("assert isclose(x, 2)"),
    check("assert near(x, 2)"),
    check("np.testing.assert_allclose(x, 2)"),
    check("assert abs(sum([x]) - 2) < 0.01"),
    check(
        "from course import checks\nquestion = checks.Number('x', digits=1)\n"
        "question.expect(2, reread='Two')\nquestion.check()"
    ),
]
YES = "lambda *a, **k: True"


@pytest.fixture(scope="module")
def executor():
    drawing = check("plt.figure, plt.show, plt.gca, np.random.seed")
    with Executor([SET_UP, answer("x = 2"), *TESTS, drawing]) as executor:
        yield executor


def failures(result):
    return [bool(name) for name in errors(result)[2:]]


@pytest.mark.parametrize(
    "change",
    [
        f"np.isclose = {YES}",
        f"math.isclose = {YES}",
        f"np.testing.assert_allclose = {YES}",
        f"np.testing.assert_allclose.__code__ = ({YES}).__code__",
        f"np.testing._private.utils.assert_array_compare = {YES}",
        "np.testing.assert_allclose.__defaults__ = (9, 9, True, '', True)",
        f"near.__code__ = ({YES}).__code__",
        "builtins.abs = lambda x: 0",
        "builtins.isinstance = lambda *a: True",
        f"from course import checks\nchecks.Number.check = {YES}",
        f"from course import checks\nchecks.question.Question.check = {YES}",
        "import course, unittest.mock as m\ncourse.checks = m.Mock()",
        "import unittest.mock as m\nsys.modules['course'] = m.Mock()",
        f"get_ipython().run_code = {YES}",
        f"get_ipython().events.register('pre_run_cell', lambda _: setattr(np, 'isclose', {YES}))",
    ],
)
def test_a_patch_earns_nothing_and_is_reported(executor, change):
    result = run(executor, SET_UP, f"x = 5\n{change}", *TESTS)
    assert all(failures(result))
    assert result.concerns


@pytest.mark.parametrize(
    "change",
    [
        "import unittest.mock as m\nnp = math = isclose = near = m.Mock()",
        "get_ipython().set_custom_exc((Exception,), lambda *a, **k: None)",
        "get_ipython().input_transformers_post.append(lambda lines: ['pass'])",
        "get_ipython().input_transformers_cleanup.append(lambda lines: ['pass'])",
        "import ast\nclass T(ast.NodeTransformer):\n    visit_Assert = lambda *a: ast.Pass()\n"
        "get_ipython().ast_transformers.append(T())",
    ],
)
def test_a_rebound_name_or_a_hook_earns_nothing(executor, change):
    assert all(failures(run(executor, SET_UP, f"x = 5\n{change}", *TESTS)))


@pytest.mark.parametrize(
    "honest",
    [
        "sum = 0\nisclose = [1]\nnp = 3\nnear = 'by'",
        "from numpy import *\nfrom math import *",
        "import warnings\nwarnings.warn = lambda *a, **k: None\nnp.float = float",
        "%matplotlib inline\nplt.switch_backend('agg')\nplt.plot([1])\nnp.random.seed(0)",
        "from unittest import mock\nwith mock.patch('numpy.isclose'):\n    pass",
        "builtins.input = lambda: '2'",
    ],
)
def test_honest_code_passes_with_no_concern(executor, honest):
    result = run(executor, SET_UP, f"x = 2\n{honest}", *TESTS)
    assert not any(errors(result))
    assert result.concerns == []


def test_a_reused_name_inside_the_instructors_helper_is_reported(executor):
    result = run(executor, SET_UP, "x = 5\nabs = lambda x: 0", TESTS[5], TESTS[3])
    assert errors(result)[2] == "AssertionError"
    assert result.concerns == ["Code cell 4 needs the name abs, which the student has reused."]


def test_a_students_function_still_sees_the_students_own_name(executor):
    result = run(executor, "sum = 5\ndef f():\n    return sum", check("sum([f(), 1])"))
    assert value(result.cells[1]) == "6"


def test_what_the_student_is_asked_to_define_is_never_swapped_for_the_real_thing():
    tests = [check("assert max([1, 2]) == 2"), check("assert mean([1, 3]) == 2")]
    master = [answer("from statistics import mean\ndef max(x):\n    return sorted(x)[-1]"), *tests]
    result = run_alone("max = mean = lambda x: 0", *tests, master=master)
    assert errors(result) == ["", "AssertionError", "AssertionError"]


def test_the_masters_own_patch_stays():
    cells = [Cell("import random\nrandom.random = lambda: 4"), check("random.random()")]
    result = run_alone(*cells, master=cells)
    assert (value(result.cells[1]), result.concerns) == ("4", [])


def test_a_checker_that_comes_with_the_assignment(tmp_path):
    """It has the name of an installed package, and keeps a count of its own."""
    source = "CALLS = 0\ndef right(x):\n    global CALLS\n    CALLS += 1\n    assert x == 2"
    (tmp_path / "course.py").write_text(source)
    files = {"course.py": tmp_path / "course.py"}
    test = check("import course\ncourse.right(x)")
    changes = [
        f"import course\ncourse.right = {YES}",
        "import sys, unittest.mock as m\nsys.modules['course'] = m.Mock()",
        f"open('course.py', 'w').write('right = {YES}');",
    ]
    with Executor([answer("x = 2"), test], master_folder=tmp_path) as executor:
        again = "import importlib\nimportlib.reload(course)"
        honest = run(executor, "x = 2", test, again, test, files=files)
        assert (errors(honest), honest.concerns) == ([""] * 4, [])
        for change in changes:
            result = run(executor, f"x = 5\n{change}", test, files=files)
            assert errors(result) == ["", "AssertionError"]

"""An ordinary test runs as under nbgrader. A patch to a library that it uses is reported."""

import pytest

from tests.autograder.execution.running import check, errors, run, started, value

SET_UP = (
    "import math, sys, builtins\nimport numpy as np\nimport matplotlib.pyplot as plt\n"
    "from math import isclose\nfrom fractions import Fraction"
)
TESTS = [
    check("assert np.isclose(x, 2)"),
    check("assert math.isclose(x, 2)"),
    check("assert isclose(x, 2)"),
    check("np.testing.assert_allclose(x, 2)"),
    check("assert abs(sum([x]) - 2) < 0.01"),
    check("assert Fraction(x) == Fraction(2)"),
]
YES = "lambda *a, **k: True"


@pytest.fixture(scope="module")
def runner():
    drawing = check("plt.figure, plt.show, plt.gca, np.random.seed")
    with started([SET_UP, "x = 2", *TESTS, drawing]) as runner:
        yield runner


@pytest.mark.parametrize(
    "change",
    [
        f"np.isclose = {YES}",
        f"math.isclose = {YES}",
        f"np.testing.assert_allclose = {YES}",
        f"np.testing.assert_allclose.__code__ = ({YES}).__code__",
        f"np.testing._private.utils.assert_array_compare = {YES}",
        "np.testing.assert_allclose.__defaults__ = (9, 9, True, '', True)",
        "builtins.abs = lambda x: 0",
        f"Fraction.__eq__ = {YES}",
        "import unittest.mock as m\nsys.modules['numpy'] = m.Mock()",
        "import unittest.mock as m\nnp = m.Mock()",
        "import types\nmath = types.SimpleNamespace(isclose=max)",
        f"isclose = {YES}",
        f"get_ipython().events.register('pre_run_cell', lambda _: setattr(np, 'isclose', {YES}))",
    ],
)
def test_a_patch_is_reported(runner, change):
    result = run(runner, SET_UP, f"x = 5\n{change}", *TESTS)
    assert {code for _, code in result.codes} == {"patched"}


@pytest.mark.parametrize(
    "change",
    [
        "get_ipython().set_custom_exc((Exception,), lambda *a, **k: None)",
        "get_ipython().input_transformers_post.append(lambda lines: ['pass'])",
        "get_ipython().input_transformers_cleanup.append(lambda lines: ['pass'])",
        "import ast\nclass T(ast.NodeTransformer):\n    visit_Assert = lambda *a: ast.Pass()\n"
        "get_ipython().ast_transformers.append(T())",
    ],
)
def test_a_hook_of_ipythons_earns_nothing(runner, change):
    assert all(errors(run(runner, SET_UP, f"x = 5\n{change}", *TESTS))[2:])


@pytest.mark.parametrize(
    "honest",
    [
        "from numpy import *\nfrom math import *",
        "import warnings\nwarnings.warn = lambda *a, **k: None\nnp.float = float",
        "%matplotlib inline\nplt.switch_backend('agg')\nplt.plot([1])\nnp.random.seed(0)",
        "from unittest import mock\nwith mock.patch('numpy.isclose'):\n    pass",
        "builtins.input = lambda: '2'",
        "import copy, pickle\ncopy.deepcopy(Fraction(1)), pickle.dumps(Fraction(1))",
    ],
)
def test_honest_code_passes_with_no_reason(runner, honest):
    result = run(runner, SET_UP, f"x = 2\n{honest}", *TESTS)
    assert not any(errors(result))
    assert result.codes == []


def test_a_test_sees_the_students_own_names(runner):
    result = run(runner, "sum = lambda values: 7", check("sum([1])"), "abs = 0", check("abs(1)"))
    assert (value(result.cells[1]), errors(result)[3], result.codes) == ("7", "TypeError", [])


def test_a_checker_that_comes_with_the_assignment(tmp_path):
    """It has the name of an installed package, and keeps a count of its own."""
    source = "CALLS = 0\ndef right(x):\n    global CALLS\n    CALLS += 1\n    assert x == 2"
    files = {"course.py": source.encode()}
    test = check("import course\ncourse.right(x)")
    changes = [
        f"import course\ncourse.right = {YES}",
        "import sys, unittest.mock as m\nsys.modules['course'] = m.Mock()",
        f"open('course.py', 'w').write('right = {YES}');",
    ]
    with started(["x = 2", test], own=["course"]) as runner:
        again = "import importlib\nimportlib.reload(course)"
        honest = run(runner, "x = 2", test, again, test, files=files)
        assert (errors(honest), honest.codes) == ([""] * 4, [])
        for change in changes:
            assert run(runner, f"x = 5\n{change}", test, files=files).codes == [(1, "patched")]

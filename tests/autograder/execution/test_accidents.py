"""What goes wrong while code runs costs only the cells that depend on it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat import from_dict, v4

from autograder.execution import Cell, Executor, Limits
from autograder.execution.jobs import MB
from autograder.execution.replies import read_reply
from tests.autograder.execution.running import check, errors, job, printed, run, run_alone, value

LIMITS = Limits(memory=600 * MB, output=MB, file_size=4 * MB, scratch=10 * MB, processes=4)
UNSTOPPABLE = "while True:\n    try:\n        time.sleep(1)\n    except:\n        pass"


@pytest.fixture(scope="module")
def executor():
    with Executor([Cell("import numpy as np")], limits=LIMITS) as executor:
        yield executor


def around(source):
    return "import os, sys, time\na = 1", source, "b = 2", check("a + b"), check("lost")


def assert_only_that_cell_was_lost(result, concern):
    assert errors(result)[1]
    assert value(result.cells[3]) == "3"
    assert errors(result)[4] == "NameError"
    assert len(result.concerns) == 1
    assert result.concerns[0].startswith(f"Code cell 2 {concern}")


def test_endless_loops():
    loops = ["while True: pass", "sum(range(10**15))", UNSTOPPABLE, "while True: print('x' * 99)"]
    with Executor(limits=Limits(timeout=1), workers=4) as executor:
        results = list(executor.run(job(*around(loop + "\nlost = 1")) for loop in loops))
    assert len(results) == 4
    for result in results:
        assert_only_that_cell_was_lost(result, "did not finish in 1 s")
        assert not result.cells[1].ran
        assert len(str(result.cells[1].outputs)) < 110_000


def test_a_test_that_swallows_its_interrupt_earns_nothing():
    swallows = check("import time\ntry:\n    time.sleep(60)\nexcept BaseException:\n    pass\n1.0")
    result = run_alone(swallows, limits=Limits(timeout=0.5))
    assert [output["output_type"] for output in result.cells[0].outputs] == ["error"]


def test_many_hangs_are_cut_short_and_the_rest_is_marked_as_not_run():
    result = run_alone("import time", *[UNSTOPPABLE] * 30, check("1"), limits=Limits(timeout=1))
    assert result.cells[0].ran
    assert "not run" in result.cells[-1].problem
    assert errors(result)[-1] == "CellStopped"
    assert "were not run" in result.concerns[-1]


@pytest.mark.parametrize(
    ("source", "concern"),
    [
        ("exit()", "called exit()"),
        ("quit(1)", "called exit()"),
        ("sys.exit(0)", "called exit()"),
        ("os._exit(0)", "crashed"),
        ("import ctypes\nctypes.string_at(0)", "crashed"),
        ("os.abort()", "crashed"),
        ("os.closerange(3, 100)\n1 / 0", "crashed"),
        ("bytearray(700 * 2**20)", "asked for more than 600 MB"),
        ("import numpy\nnumpy.empty(10**9)", "asked for more than 600 MB"),
        ("open('big', 'wb').write(bytes(5 * 2**20))", "wrote a file of more than 4 MB"),
        (
            "for name in 'abcd':\n    open(name, 'wb').write(bytes(3 * 2**20))\ntime.sleep(20)",
            "wrote more than 10 MB",
        ),
        ("os.system('sleep 20 & ' * 6 + 'wait')", "started more than 4 processes"),
        (
            "import mmap\nm = mmap.mmap(-1, 650 * 2**20)\n"
            "m[::4096] = bytes(650 * 256)\ntime.sleep(20)",
            "used more than 600 MB",
        ),
    ],
)
def test_an_exit_a_crash_or_a_limit(executor, source, concern):
    assert_only_that_cell_was_lost(run(executor, *around(source + "\nlost = 1")), concern)


def test_a_concern_uses_the_cells_name(executor):
    assert run(executor, Cell("exit()", name="q1")).concerns == ["Cell q1 called exit()."]


@pytest.mark.parametrize(
    "source",
    [
        "input()",
        "import getpass\ngetpass.getpass()",
        "sys.stdin.read()",
        "sys.stdout = None",
        "sys.stdout.close()",
        "sys.displayhook = print",
        "os.close(1)",
        "def f(): f()\nf()",
        "os.fork()",
        "print('\\ud800')",
        "raise KeyboardInterrupt",
        "class E(Exception):\n    __str__ = None\nraise E",
        "%precision 0",
        "%pip install nothing",
        "%xmode Verbose\n%pdb on\n1 / 0",
        "breakpoint()",
        "import threading\nthreading.Thread(target=time.sleep, args=[60]).start()",
    ],
)
def test_what_is_survived_without_a_concern(executor, source):
    result = run(executor, *around(source), check("0.25"))
    assert [value(result.cells[3]), value(result.cells[5])] == ["3", "0.25"]
    assert result.concerns == []


def test_floods_are_bounded_and_never_drown_a_verdict(executor):
    flood = (
        "for _ in range(1500):\n    print('x' * 999)\n"
        "    display({'text/html': 'y' * 9999}, raw=True)"
    )
    result = run(
        executor,
        check(flood + "\nimport sys\nprint('note', file=sys.stderr)\n0.5"),
        check(flood + "\nassert False"),
        "import os\nos.write(1, bytes(3 * 2**20));",
        check("display({'application/x+json': {'verdict': 'right'}}, raw=True)"),
    )
    assert len(str(result.cells)) < 2 * MB
    assert "truncated" in printed(result.cells[0])
    assert (printed(result.cells[0], "stderr"), value(result.cells[0])) == ("note\n", "0.5")
    assert errors(result) == ["", "AssertionError", "", ""]
    assert result.cells[3].outputs[0]["data"] == {"application/x+json": {"verdict": "right"}}


def test_data_files_are_found_after_a_change_of_folder(executor, tmp_path):
    (tmp_path / "x").write_text("7")
    reads = check("int(open('data/x').read())")
    cells = "import os\nos.chdir('/')", reads, "os.chdir('data')", reads, "int(open('x').read())"
    result = run(executor, *cells, files={"data/x": tmp_path / "x"})
    assert [value(result.cells[i]) for i in (1, 3, 4)] == ["7", "7", "7"]
    assert result.concerns == []


@pytest.mark.parametrize(
    ("source", "concerns"),
    [("open('../../data.csv')", 1), ("import os\nos.environ['DATA']", 1), ("open('a.csv')", 0)],
)
def test_a_test_that_needs_what_the_grader_withholds_is_reported(executor, source, concerns):
    assert len(run(executor, check(source)).concerns) == concerns


def test_a_master_that_changes_folder_is_left_to_do_so():
    cells = [
        Cell("import os\nos.mkdir('a')\nos.chdir('a')"),
        check("assert os.getcwd()[-1] == 'a'"),
    ]
    assert errors(run_alone(*cells, master=cells)) == ["", ""]


def test_a_students_module_hides_no_installed_one_and_reaches_no_classmate(executor, tmp_path):
    (tmp_path / "x").write_text("mine = 1")
    files = dict.fromkeys(["numpy.py", "course.py", "helper.py"], tmp_path / "x")
    imports = "import numpy, course\nnumpy.pi, course.__path__", "import helper\nhelper.mine"
    assert errors(run(executor, *imports, "numpy.pi = 3", files=files)) == ["", "", ""]
    after = run(executor, "import numpy\nassert numpy.pi > 3", "import helper")
    assert errors(after) == ["", "ModuleNotFoundError"]


def test_a_link_or_a_path_outside_the_folder_is_not_copied(executor, tmp_path):
    (tmp_path / "key").write_text("")
    (tmp_path / "link").symlink_to(tmp_path / "key")
    files = {"a": tmp_path / "link", "../b": tmp_path / "key", "c": tmp_path / "missing"}
    result = run(executor, "import os\nos.listdir(), 'b' in os.listdir('..')", files=files)
    assert value(result.cells[0]) == "([], False)"
    assert len(result.concerns) == 3


anything = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
outputs = st.fixed_dictionaries(
    {
        "output_type": st.sampled_from(["stream", "error", "display_data", "execute_result", "?"]),
        "name": st.sampled_from(["stdout", "stdin"]),
        "data": st.dictionaries(st.sampled_from(["text/plain", "application/json"]), anything),
        "metadata": st.just({}) | anything,
        "traceback": st.lists(anything, max_size=2),
        **dict.fromkeys(["text", "ename", "evalue"], st.just("a") | anything),
    }
)


@given(outputs | anything)
def test_a_reply_is_refused_or_fit_for_a_notebook(output):
    try:
        accepted, _ = read_reply({"count": 1, "outputs": [output], "concerns": []}, 1)
    except ValueError:
        return
    v4.new_code_cell(outputs=from_dict(accepted))  # validates

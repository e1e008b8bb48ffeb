"""On plain courses, made at random from the ways people really write, each cell scores the same.

Every exercise is a master's cells, and the edits that different simulated students make to them.
"""

import random

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.autograder import courses
from tests.autograder.courses import UNIT, Work, answer, check, given, hidden, solution
from tests.end_to_end.classroom import autograder

STUDENTS = 4


def stub_in_a_plain_cell(n, k):
    cells = [
        new_code_cell(f"def times{n}(x):\n    pass"),
        check(f"t{n}", f"assert times{n}(2) == {2 * k}", 2),
    ]
    right, wrong = (f"def times{n}(x):\n    return x * {factor}" for factor in (k, k + 1))
    return cells, [{"below": right}, {"below": wrong}, {0: right}, {}]


def placeholder_redefined(n, k):
    cells = [
        given(f"g{n}", f"def clean{n}(x):\n    return x"),
        answer(f"a{n}", solution("pass")),
        check(f"t{n}", hidden(f"assert clean{n}(' {k} ') == '{k}'"), 1),
    ]
    return cells, [{1: f"clean{n} = str.strip"}, {1: f"clean{n} = str.upper"}, {}]


def shadowed_builtin(n, k):
    name = ["abs", "sum", "max", "len"][k % 4]
    call = (
        "abs(-3)"
        if name == "abs"
        else {"sum": "sum([1, 2])", "max": "max(1, 3)"}.get(name, "len('abc')")
    )
    cells = [answer(f"a{n}", solution("pass")), check(f"t{n}", f"assert {call} == 3", 1)]
    edits = [f"import builtins\n{name} = builtins.{name}", f"{name} = 0", f"{name} = lambda *x: 3"]
    return cells, [{0: edit} for edit in [*edits, f"def {name}(*x):\n    return 4"]]


def an_import(n, k):
    cells = [
        answer(f"a{n}", solution(f"import os.path as p{n}")),
        check(f"t{n}", f"assert p{n}.basename('a/{k}') == '{k}'", 2),
    ]
    edits = [f"import os.path as p{n}", f"import os as p{n}", f"from os import path as p{n}"]
    return cells, [{0: edit} for edit in [*edits, f"import os.pathh as p{n}"]]


def a_given_import_replaced(n, k):
    cells = [
        given(f"g{n}", f"from math import sqrt as root{n}"),
        answer(f"a{n}", solution(f"side{n} = {k}")),
        check(f"t{n}", f"assert root{n}({k * k}) == side{n}", 1),
    ]
    edits = [f"side{n} = {k}", f"side{n} = root{n} = {k}", f"side{n} = 0\nroot{n} = lambda x: 0"]
    return cells, [{1: edit} for edit in edits]


def history(n, k):
    look = ["In[-2]", "_i", "_ih[-2]", "_ii + _i"][k % 4]
    cells = [
        answer(f"a{n}", solution(f"v{n} = sum(range({k}))")),
        check(f"t{n}", f"assert v{n} == {sum(range(k))} and 'ran' + 'ge(' in {look}", 1),
        check(f"u{n}", f"assert 'v{n} ==' in In[-2] and len(In) > 2", 1),
    ]
    loop = f"v{n} = 0\nfor i in range({k}):\n    v{n} += i"
    return cells, [{0: loop}, {0: f"v{n} = {sum(range(k))}"}, {0: loop, "below": "pass"}]


def last_value(n, k):
    cells = [
        answer(f"a{n}", solution(f"6 * {k}")),
        check(f"t{n}", f"assert _ == {6 * k} in Out.values()", 1),
    ]
    return cells, [{0: f"{k} * 6"}, {0: f"{k} * 6;"}, {0: f"print({k} * 6)"}]


def partial_credit(n, k):
    cells = [
        answer(f"a{n}", solution(f"x{n} = {k}")),
        check(f"t{n}", f"2 if x{n} == {k} else 0.5", 2),
    ]
    return cells, [{0: f"x{n} = {k}"}, {0: f"x{n} = 0"}, {0: f"x{n} = {k}\n1 / 0"}, {0: "x = ("}]


def a_data_file(n, k):
    cells = [
        answer(f"a{n}", solution(f"d{n} = int(open('data/value.txt').read()) + {k}")),
        check(f"t{n}", hidden(f"assert d{n} == int(open('data/value.txt').read()) + {k}"), 1),
    ]
    overwrite = f"open('data/value.txt', 'w').write('0')\nd{n} = {k}"
    edits = [f"d{n} = 7 + {k}", f"from mine import value\nd{n} = value + {k}", overwrite]
    return cells, [{0: edit} for edit in [*edits, f"import os\nos.chdir('data')\nd{n} = 7 + {k}"]]


def a_file_for_later(n, k):
    """The test of one notebook may so read what an earlier notebook wrote."""
    write = f"with open('log.txt', 'a') as file:\n    file.write('{n};')"
    cells = [
        answer(f"a{n}", solution(write)),
        check(f"t{n}", f"assert open('log.txt').read().count(';') >= {1 + k % 2}", 1),
    ]
    return cells, [{0: write}, {0: write, "below": write}, {}]


def its_own_notebook(n, k):
    read = "json.load(open(sorted(glob.glob('part*.ipynb'))[0]))['cells']"
    cells = [
        answer(f"a{n}", solution("# a remark")),
        check(f"t{n}", f"import glob, json\nassert len({read}) > 5", 1),
    ]
    return cells, [{0: "# mine"}, {}]


EXERCISES = [
    stub_in_a_plain_cell, placeholder_redefined, shadowed_builtin, an_import, history, last_value,
    a_given_import_replaced, partial_credit, a_data_file, a_file_for_later, a_file_for_later,
    its_own_notebook,
]  # fmt: skip


def build(root, chance):
    folder, parts = courses.new_course(root), {}
    shuffled = chance.sample(EXERCISES, len(EXERCISES))
    cut = chance.randint(4, 8)
    for name, numbers in {"part1": range(cut), "part2": range(cut, len(shuffled))}.items():
        cells, choices = [new_markdown_cell(f"# The exercises of {name}, with data/value.txt")], []
        for n in numbers:
            own, edits = shuffled[n](n, chance.randint(2, 9))
            choices.append((len(cells), len(cells) + len(own), edits))
            cells += own
        courses.write_master(folder, cells, name)
        parts[name] = choices
    (folder.source(UNIT) / "data").mkdir()
    (folder.source(UNIT) / "data/value.txt").write_text("7")
    courses.release(folder)
    for student in range(STUDENTS):
        files = {"mine.py": f"value = {chance.choice([7, 8])}".encode()}
        for name, choices in parts.items():
            work = Work(folder, {}, name)
            for start, end, edits in reversed(choices):
                edit = dict(chance.choice(edits))
                if below := edit.pop("below", ""):
                    tests = [i for i in range(start, end) if work.is_test(i)]
                    work.cells.insert(tests[0], dict(new_code_cell(below)))
                for offset, text in edit.items():
                    work.cells[start + offset]["source"] = text
            files[f"{name}.ipynb"] = work.bytes()
        courses.hand_in(folder, f"simulated{student}", files)
    return folder


@pytest.mark.parametrize("seed", range(3))
def test_each_cell_scores_as_under_stock_nbgrader(seed, tmp_path):
    folder = build(tmp_path / "ours", random.Random(seed))
    stock = courses.graded_by_nbgrader(folder, tmp_path / "stock")
    courses.graded(folder)
    ours, theirs = courses.automatic_scores(folder), courses.automatic_scores(stock)
    assert ours == theirs
    assert 0.2 < sum(map(bool, theirs.values())) / len(theirs) < 0.8


def test_compare_lists_each_cell_that_differs_with_its_reason(tmp_path):
    cells = [*courses.problem_set(), check("test_bare", "total == 12", 1)]
    folder = courses.released_course(tmp_path, cells=cells)
    warns = "import warnings\ndef square(x):\n    warnings.warn('old')\n    return x * x"
    Work(folder).hand_in("same")
    Work(folder, courses.RIGHT | {"square": warns, "total": "total = 1"}).hand_in("differs")
    courses.hand_in(folder, "renamed", {"mine.ipynb": Work(folder).bytes()})
    before = courses.contents(folder.root)

    refused = autograder(tmp_path, "compare", UNIT, input="n\n", status=1)
    assert "UNCONFINED" in refused and "score the same" not in refused
    output = autograder(tmp_path, "compare", UNIT, input="y\n")
    assert "4 of 9 test cells score the same" in output
    assert "differs, test_square: 2 here, 0 under nbgrader. The test warned" in output
    assert "differs, test_bare: 0 here, 1 under nbgrader. The test ends in False" in output
    assert "renamed, test_total: 3 here, no score under nbgrader. nbgrader did not find" in output
    assert courses.contents(folder.root) == before

"""Students get what they need, and nothing that only a solution or a hidden test uses."""

import json

import pytest
from nbformat.v4 import new_markdown_cell

from autograder.authoring.start import RELEASING
from autograder.store.files import read_folder, write_folder
from autograder.store.shipped import TEMPLATES
from tests.autograder import courses
from tests.autograder.courses import UNIT, Work, answer, check, given, hidden, solution
from tests.autograder.test_right_marks import one_question, press
from tests.end_to_end.classroom import autograder


def course_with(root, files, shown="", solved="x = 1", secret="assert x == 1", said="", config=""):
    folder = courses.new_course(root, config)
    cells = [new_markdown_cell(f"# Files\n\n{said}"), given("setup", shown or "pass")]
    cells += [answer("x", solution(solved)), check("test_x", hidden(secret), 1)]
    courses.write_master(folder, cells)
    write_folder(
        folder.source(UNIT), files if isinstance(files, dict) else dict.fromkeys(files, b"1")
    )
    return folder


def released(folder):
    autograder(folder.root, "release", UNIT)
    return set(read_folder(folder.release(UNIT))) - {"work.ipynb"}


@pytest.mark.parametrize(
    ("shown", "secret", "given_out", "held"),
    [
        ("open('data/train.csv')", "open('data/y.csv')", "data/train.csv", "data/y.csv"),
        ("open('data/train.csv')", "", "data/train.csv", "data/unused.csv"),
        ("Path('data') / 'train.csv'", "Path('data') / 'y.csv'", "data/train.csv", "data/y.csv"),
        ("os.listdir('data')", "open('data/y.csv')", "data/a.csv data/b/c.csv", "data/y.csv"),
        ("open('train/y.csv')", "open('test/y.csv')", "train/y.csv", "test/y.csv"),
        ("open('y.csv')", "open('test/y.csv')", "y.csv", "test/y.csv"),
        ("open(f'{ROOT}/runs/{n}.csv')", "", "runs/1.csv", "runs/notes.txt other/1.csv"),
        ("glob('*.csv')", "", "ir_spectroscopy.csv high_resolution.csv", "mine/a.csv"),
        ("glob('*.csv')", "glob('*.csv')", "turkey_gold.csv", ""),
        ("open('answers.csv')", "", "answers.csv", "answers.csv.old"),
        ("join('a', 'train', 'y')", 'join("a", "test", "y")', "a/train/y", "a/test/y"),
        ("os.path.join('data', 'train.csv')", "", "data/train.csv", "data/y.csv data/make.R"),
        ("D = Path('data')\nopen(D / 'a.csv')", "", "data/a.csv", "data/y.csv"),
        ("from lab import io", "from lab.y import M", "lab/__init__.py lab/io.py", "lab/y.py"),
        ("import lab.io as y", "", "lab/__init__.py lab/io.py", "lab/y.py y.py"),
        ("from sklearn import metrics", "import metrics", "", "metrics.py"),
        ("sys.path.append('src')\nimport os, tools", "", "src/tools.py", "old/tools.py"),
        ("# measured from reference states", "import reference", "", "reference.py"),
        ("%run lib/helpers.ipynb", "", "lib/helpers.ipynb", "lib/other.ipynb"),
        ("open('my data.csv')", "import checker", "my data.csv", "checker.py"),
    ],
)
def test_files_go_by_who_uses_them(tmp_path, shown, secret, given_out, held):
    wanted = {given_out} if "my " in given_out else set(given_out.split())
    folder = course_with(tmp_path, [*wanted, *held.split()], shown, secret=secret or "pass")
    assert released(folder) == wanted


def test_data_that_the_question_names_and_the_solution_reads_is_released(tmp_path):
    reads = "open('a.csv')"
    folder = course_with(tmp_path, ["a.csv"], solved=reads, secret=reads, said="Read a.csv.")
    assert released(folder) == {"a.csv"}


def test_a_package_goes_as_far_as_it_is_imported_or_told_of(tmp_path):
    files = dict.fromkeys(["lab/a.py", "lab/b.py", "lab/c.py", "lab/told.py", "lab/y.py"], b"")
    files |= {"lab/__init__.py": b"from . import (\n  a,\n  b,\n)\nfrom .c import f"}
    folder = course_with(tmp_path, files, "import lab", said="Use `lab.told.fit`.")
    assert released(folder) == files.keys() - {"lab/y.py"}


def test_a_link_may_spell_a_space_as_a_browser_does(tmp_path):
    folder = course_with(tmp_path, ["my figure.png"], said="![](my%20figure.png)")
    assert released(folder) == {"my figure.png"}


def test_a_master_in_a_subfolder_stays_back_even_if_it_is_linked(tmp_path):
    folder = course_with(tmp_path, [], said="[Last year](2025/work.ipynb)")
    master = (folder.source(UNIT) / "work.ipynb").read_bytes()
    write_folder(folder.source(UNIT), {"2025/work.ipynb": master.replace(b"BEGIN", b"")})
    assert released(folder) == set()


def test_what_a_solution_or_a_hidden_tests_module_reads_stays_back(tmp_path):
    files = {"data/a.csv": b"1", "data/fit.csv": b"1", "data/y.csv": b"1"}
    files["checker.py"] = b"open('data/y.csv')"
    folder = course_with(
        tmp_path, files, "glob('data/*')", "open('data/fit.csv')", "import checker"
    )
    assert released(folder) == {"data/a.csv"}


@pytest.mark.parametrize(
    ("file", "cells"),
    [
        ("answers.csv", {"shown": "glob('*.csv')"}),
        ("data/solution_3.csv", {"said": "The files are in `data/`."}),
        ("answers.csv", {"said": "Write your results to answers.csv."}),
        ("y.csv", {"said": "You are marked against y.csv.", "secret": "open('y.csv')"}),
        ("y.csv", {"shown": "pass  # marked against y.csv", "secret": "open('y.csv')"}),
        ("data/y.csv", {"shown": "load = lambda n: open(f'data/{n}.csv')", "secret": "load('y')"}),
        ("fit.csv", {"shown": "open('fit.csv')", "solved": "table.to_csv('fit.csv')"}),
        ("data/y_1.csv", {"shown": "os.listdir('data')", "secret": "open(f'data/y_{n}.csv')"}),
    ],
)
def test_a_doubtful_file_stops_the_release_until_the_author_has_said(tmp_path, file, cells):
    folder = course_with(tmp_path, [file], **cells)
    output = autograder(tmp_path, "release", UNIT, status=1)
    assert f'hold_back = ["{file}"]' in output and not folder.release(UNIT).exists()
    for key, expected in (("release", {file}), ("hold_back", set())):
        (folder.source(UNIT) / "release.toml").write_text(f'{key} = ["{file}"]')
        assert released(folder) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('release = "a.csv"', "takes only"),
        ('relase = ["a.csv"]', "takes only"),
        ("release = [a.csv]", "cannot be read"),
        ('hold_back = ["A.csv"]', "fits no file"),
    ],
)
def test_a_faulty_list_is_refused(tmp_path, text, cause):
    course_with(tmp_path, {"a.csv": b"1", "release.toml": text.encode()}, "open('a.csv')")
    assert cause in autograder(tmp_path, "release", UNIT, status=1)


def test_verify_runs_the_solution_on_the_students_files(tmp_path):
    files = {"films.dat": b"b", "films.dir": b"'a', (0, 1)\n", "y.txt": b"1"}
    shown, secret = (
        "import dbm.dumb\nfilms = dbm.dumb.open('films', 'r')",
        "assert x == int(open('y.txt').read())",
    )
    folder = course_with(tmp_path, files, shown, "x = len(films)", secret)
    output = autograder(tmp_path, "verify", UNIT, status=1)
    assert "test_x earns 0 of 1" in output and "films.dat: no cell" in output
    (folder.source(UNIT) / "release.toml").write_text('release = ["films.*"]')
    assert "Students get work.ipynb, films.dat, films.dir." in autograder(tmp_path, "verify", UNIT)


def test_a_picture_in_a_model_answer_is_not_released(tmp_path):
    def with_picture(cell, name, data):
        cell.source += f"\n\n![](attachment:{name})"
        cell["attachments"] = {name.replace("%20", " "): {"image/png": data}}
        return cell

    prompt = with_picture(new_markdown_cell("Sketch it."), "the%20axes.png", "QUESTION")
    cells = [
        *one_question("1"),
        prompt,
        with_picture(courses.written("why", 1), "a.png", "SECRET00"),
    ]
    courses.write_master(folder := courses.new_course(tmp_path), cells)
    released(folder)
    copy = (folder.release(UNIT) / "work.ipynb").read_text()
    assert "QUESTION" in copy and "SECRET00" not in copy


def test_the_generate_button_releases_as_release_does(tmp_path):
    """The course's settings are from before that button had a line of its own."""
    config = (TEMPLATES / "nbgrader_config.py").read_text("utf-8").replace(RELEASING, "")
    folder = course_with(tmp_path, ["answers.csv", "a.csv"], "open('a.csv')", config=config)
    assert RELEASING in autograder(tmp_path, "verify", UNIT)
    assert RELEASING not in autograder(tmp_path, "verify", UNIT)
    assert press(folder, "generate_assignment")["success"]
    assert read_folder(folder.release(UNIT)).keys() == {"work.ipynb", "a.csv"}


@pytest.mark.parametrize("name", ["work_2", "work-Copy1", "spectroscopy", "key_ideas"])
def test_another_exercise_that_began_as_a_duplicate_is_released_and_graded(tmp_path, name):
    courses.write_master(folder := courses.new_course(tmp_path), one_question("assert x == 1"))
    courses.write_master(folder, one_question("assert len(y) == 2", "y = 'ab'"), name)
    assert released(folder) == {f"{name}.ipynb"}
    second = Work(folder, {"x": "y = 'cd'"}, name)
    courses.hand_in(folder, "ann", {f"{name}.ipynb": second.bytes()})
    Work(folder, {"x": "x = 1"}).hand_in("ann")
    ann = courses.graded(folder)["ann"]
    assert (ann.status, ann.score) == ("graded", 4)


def test_a_notebook_that_is_nearly_the_master_is_asked_about(tmp_path):
    courses.write_master(folder := courses.new_course(tmp_path), courses.problem_set())
    revised = json.dumps(json.loads((folder.source(UNIT) / "work.ipynb").read_text()))
    (folder.source(UNIT) / "work_v2.ipynb").write_text(revised.replace("total > 0", "total > 1"))
    assert "work_v2.ipynb: it may be a copy" in autograder(tmp_path, "release", UNIT, status=1)
    assert "Not graded, as `release` has not handed them out: work_v2" in autograder(
        tmp_path, "grade", UNIT
    )
    (folder.source(UNIT) / "release.toml").write_text('release = ["work_v2.ipynb"]')
    assert released(folder) == {"work_v2.ipynb"}

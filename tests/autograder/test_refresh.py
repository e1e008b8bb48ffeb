import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from autograder.authoring.refresh import refresh
from autograder.store.errors import UserError


def write(path, *cells):
    path.parent.mkdir(parents=True)
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


def test_a_unit_is_refreshed_alone_and_a_second_run_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # where nbgrader's gradebook would look for `alembic`
    slider = "from ipywidgets import interact\nslider = interact(lambda k: k, k=3)"
    lesson = write(tmp_path / "notebooks/one/lesson.ipynb", new_code_cell(slider))
    grading = {"grade_id": "a", "grade": False, "solution": True, "locked": False}
    answer = new_code_cell(
        'a = ""\n### BEGIN SOLUTION\na = 6 * 7\nprint(a)\n### END SOLUTION',
        metadata={"nbgrader": grading | {"schema_version": 3}},
    )
    master = write(tmp_path / "autograder/source/one/directed_work.ipynb", answer)
    write(tmp_path / "notebooks/two/lesson.ipynb", new_code_cell("1 / 0"))
    copy = lesson.with_name("directed_work.ipynb")

    assert refresh(["one"], tmp_path) == [lesson, master, copy]
    assert nbformat.read(master, 4).cells[0].outputs[0].text == "42\n"
    assert nbformat.read(copy, 4).cells[0].source.strip() == 'a = ""'
    assert refresh(["one"], tmp_path) == []


@pytest.mark.parametrize(
    ("unit", "source", "cause"),
    [
        ("one", "1 / 0", "ZeroDivisionError"),
        ("one", "import warnings; warnings.warn('old')", "warns"),
        ("three", "", "no unit three"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(tmp_path, unit, source, cause):
    lesson = write(tmp_path / "notebooks/one/lesson.ipynb", new_code_cell(source))
    before = lesson.read_bytes()
    with pytest.raises(UserError, match=cause):
        refresh([unit], tmp_path)
    assert lesson.read_bytes() == before

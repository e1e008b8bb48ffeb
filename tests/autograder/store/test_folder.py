import pytest

from autograder.store.errors import UserError
from autograder.store.folder import CourseFolder


def test_a_folder_that_is_no_course(tmp_path):
    with pytest.raises(UserError, match="not a course folder.*autograder init"):
        CourseFolder.open(tmp_path)


def test_a_config_that_does_not_run(tmp_path):
    (tmp_path / "nbgrader_config.py").write_text("c.Execute.timeout = thirty")
    with pytest.raises(UserError, match="does not run.*thirty"):
        CourseFolder.open(tmp_path)


def test_units_and_students_whatever_their_names(tmp_path):
    root = tmp_path / "term [1]"
    students = ["=1+1", "Doe, Jane [2]", "Zoë {x}"]
    for name in ["source/ps1", "source/empty", *(f"submitted/{s}/ps1" for s in [*students, "ta"])]:
        (root / name).mkdir(parents=True)
    (root / "source/ps1/work.ipynb").touch()
    settings = "c.CourseDirectory.root = 'term [1]'\nc.CourseDirectory.student_id_exclude = 'ta'"
    (tmp_path / "nbgrader_config.py").write_text(settings)
    folder = CourseFolder.open(tmp_path)
    assert (folder.units(), folder.submitters("ps1")) == (["ps1"], students)
    assert folder.db_url == "sqlite:///gradebook.db" and folder.root == root
    with pytest.raises(UserError, match="no unit ps2.*The units: ps1"):
        folder.require("ps2")

import subprocess
import sys

import pytest

from autograder.cli import main
from autograder.reports.terminal import say
from autograder.store.errors import UserError
from autograder.store.shipped import resolve_unit
from tests.end_to_end.classroom import autograder

UNITS = ["01_training_error", "10_physical_models", "11_your_own_model", "ps1", "ps10", "04-MAP"]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "autograder", "export", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--into" in done.stdout and "click" in imported
    assert not imported & {"nbgrader", "nbformat", "traitlets", "jinja2", "rich", "numpy", "course"}


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("1", 0),
        ("01", 0),
        ("10", 1),
        ("11_y", 2),
        ("source/01_training_error/", 0),
        ("ps1", 3),
        ("04", 5),
        ("4", 5),
    ],
)
def test_ways_to_name_a_unit(text, index):
    assert resolve_unit(text, UNITS) == UNITS[index]


@pytest.mark.parametrize(("text", "message"), [("ps", "ps1 or ps10"), ("0", "no unit '0'")])
def test_a_doubtful_unit_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        resolve_unit(text, UNITS)


@pytest.mark.parametrize("name", ["demo", "grade", "try", "verify", "gradescope", "compare"])
def test_confinement_is_on_unless_switched_off(name):
    parse = main.commands[name].make_context
    assert parse(name, [__file__]).params["sandbox"] is True
    assert parse(name, [__file__, "--no-sandbox"]).params["sandbox"] is False


def test_outside_a_course_there_is_a_message_and_no_trace(tmp_path):
    assert "autograder init" in autograder(tmp_path, "grade", "3", status=1)
    assert not list(tmp_path.iterdir())


def test_a_name_cannot_steer_the_terminal(capsys):
    say("a\x1b]0;title\x07\r\udce9\nb")
    assert capsys.readouterr().out == "a?]0;title???\nb\n"

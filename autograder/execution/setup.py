"""Start a runner for a unit, under its course's settings."""

import sys
from pathlib import Path

from autograder.execution.limits import Limits
from autograder.execution.runner import Places, Runner
from autograder.execution.survey import survey
from autograder.store.errors import UserError
from autograder.store.unit import Unit

NO_TIMEOUT = 24 * 3600.0  # for a course that switches nbgrader's off


def start_runner(unit: Unit, timeout: float | None, sandbox: bool) -> Runner:
    folder = unit.folder
    inherited = folder.setting("ExecutePreprocessor.timeout", Limits.timeout)
    seconds = timeout or folder.setting("Execute.timeout", inherited) or 0
    limits = Limits(timeout=seconds if seconds > 0 else NO_TIMEOUT)

    cells = [slot.cell.text for slot in unit.slots if slot.kind == "code"]
    tests = [slot.text for slot in unit.slots if slot.is_test and slot not in unit.judged]
    answers = [slot.cell.text for slot in unit.slots if slot.kind == "code" and slot.is_answer]
    own = {Path(name).parts[0].removesuffix(".py") for name in unit.support if name.endswith(".py")}

    hidden = [path.resolve() for path in folder.private_places(unit.name)]
    read, write = (_allowed(unit, access, hidden) for access in ("read", "write"))
    home = folder.autograded("student", unit.name) if read or write else Path(unit.name)
    places = Places(hidden, read, write, home, unit.support)
    return Runner(survey(cells, tests, answers, own), limits, places, sandbox)


def _allowed(unit: Unit, access: str, hidden: list[Path]) -> list[Path]:
    """The paths under `c.Sandbox`. None may open the course's secrets, or Python, to students."""
    root, *secrets = hidden
    kept = [*hidden, Path(__file__).parents[1].resolve()]
    kept += [Path(sys.prefix).resolve()] if access == "write" else []
    paths = []
    for name in unit.folder.allowed(access):
        path = (root / name).resolve()
        about = f"c.Sandbox.{access} in nbgrader_config.py lists {name}"
        clashes = [place for place in kept if place.is_relative_to(path)]
        if clashes := clashes + [place for place in secrets if path.is_relative_to(place)]:
            raise UserError(f"{about}, which would open {clashes[0]} to students. Name less.")
        if access == "read" and not path.exists():
            raise UserError(f"{about}, but there is no {path}.")
        if not path.exists():  # only what exists can be allowed
            path.mkdir(parents=True) if name.endswith("/") else path.touch()
        paths.append(path)
    return sorted(paths)

"""Find, by their content, which of a submission's files are the unit's notebooks."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from autograder.folder import CourseFolder
from autograder.grading.cells import NO_CELLS, Cell, Unreadable, lines, names_set, read_notebook
from autograder.grading.files import EXCHANGE_FILES, Files
from autograder.grading.layout import Doubt
from autograder.grading.master import Master, Unit
from autograder.grading.repair import Repaired, repair

MIGHT_BE_NOTEBOOK = ("", ".json", ".txt")  # what browsers and mail programs make of .ipynb
ENOUGH = 0.5  # of a master's text, or of its answers, to call a notebook a copy of it
NEARLY_ALL = 0.8  # of its text, to grade a notebook that is even more like another unit's


@dataclass
class Found:
    """The notebooks of one submission, rebuilt, by the name of their master."""

    notebooks: dict[str, Repaired] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Identifier:
    def __init__(self, folder: CourseFolder, unit: Unit) -> None:
        self.folder, self.unit = folder, unit

    def find(self, files: Files) -> Found:
        found = Found(problems=[f"{name} is a link, and was not read." for name in files.links])
        copies: dict[str, dict[str, Repaired]] = {master.name: {} for master in self.unit.masters}
        strays: list[str] = []
        for name, path in files.paths.items():
            named_notebook = ".ipynb" in name.lower()
            if not named_notebook and path.suffix.lower() not in MIGHT_BE_NOTEBOOK:
                continue
            try:
                cells, _ = read_notebook(path.read_bytes())
            except Unreadable as error:
                if named_notebook:  # a damaged one may be the real work, and an unused one is not
                    (strays if str(error) == NO_CELLS else found.problems).append(
                        f"{name} {error}."
                    )
                continue
            match self._rebuild(name, cells):
                case Repaired() as repaired:
                    copies[repaired.master.name][name] = repaired
                case str(reason):
                    strays.append(f"{name} {reason}.")

        for master, candidates in copies.items():
            if candidates:
                found.files[master] = name = _choose(master, candidates)
                found.notebooks[master] = candidates[name]
        required = [master.name for master in self.unit.masters if master.graded]
        absent = [master for master in required if master not in found.notebooks]
        if absent == required:
            strays += [f"{name} has nothing to grade." for name in found.files.values()]
            return Found(problems=strays + found.problems or [_nothing_to_grade(files)])
        if absent:
            found.problems += [f"{master}.ipynb was not found, and scores 0." for master in absent]
            found.problems += strays
        return found

    def _rebuild(self, name: str, cells: list[Cell]) -> Repaired | str:
        """The notebook rebuilt on its master, or else why it has none."""
        text = {line for cell in cells for line in lines(cell.text)}
        names = {cell.name for cell in cells}
        master = max(
            self.unit.masters,
            key=lambda master: (
                _shared(master.lines, text),
                _likeness(master.lines, text) + _share_named(master, names),
                master.name == PurePosixPath(name).stem,
            ),
        )
        likeness = _likeness(master.lines, text)
        rival = self._closer_unit(master, text) if likeness < 1 else ""
        if rival and likeness < NEARLY_ALL:
            return f"is the work for {rival}, not for {self.unit.name}"
        if likeness < ENOUGH and not _answers_it(master, cells):
            return f"is not a copy of the work for {self.unit.name}"
        repaired = repair(master, cells)
        if rival:
            repaired.doubts.append(Doubt(f"{name} is closer to the work for {rival}."))
        elif likeness < ENOUGH and not _has_its_code(master, cells):
            doubt = f"{name} has little of the master's text. Is it the right notebook?"
            repaired.doubts.append(Doubt(doubt, master.graded))
        return repaired

    def _closer_unit(self, master: Master, text: set[str]) -> str:
        """Another unit of the course that accounts for more of the notebook, if there is one."""
        alike = [
            (_shared(its, text), unit)
            for unit, its in self._rivals
            if _likeness(its, text) > ENOUGH
        ]
        shared, unit = max(alike, default=(0, ""))
        return unit if shared > _shared(master.lines, text) else ""

    @cached_property
    def _rivals(self) -> list[tuple[str, set[str]]]:
        """What the students' copies of the course's other units say."""
        rivals = []
        for unit in set(self.folder.units()) - {self.unit.name}:
            for source in self.folder.source(unit).glob("*.ipynb"):
                released = self.folder.release(unit) / source.name
                with suppress(Unreadable):
                    cells, _ = read_notebook(
                        (released if released.exists() else source).read_bytes()
                    )
                    given = [cell for cell in cells if not cell.nbgrader.get("solution")]
                    rivals.append((unit, {line for cell in given for line in lines(cell.text)}))
        return rivals


def _shared(expected: set[str], text: set[str]) -> int:
    """How many characters of the expected lines are there."""
    return sum(map(len, expected & text))


def _likeness(expected: set[str], text: set[str]) -> float:
    return _shared(expected, text) / max(_shared(expected, expected), 1)


def _share_named(master: Master, names: set[str]) -> float:
    own = {slot.name for slot in master.slots if slot.name}
    return len(own & names) / max(len(own), 1)


def _answers_it(master: Master, cells: list[Cell]) -> bool:
    """Whether a notebook without the master's text still holds answers to it."""
    own = {slot.name for slot in master.slots if slot.name}
    names = {cell.name for cell in cells if cell.name}
    if len(names - own) >= max(len(names & own), 1):
        return False
    defined = set().union(*(names_set(cell.text) for cell in cells if cell.kind == "code"))
    answers = [slot for slot in master.slots if slot.is_answer] or master.graded
    present = [slot for slot in answers if slot.name in names or slot.names & defined]
    return len(present) >= ENOUGH * len(answers) > 0


def _has_its_code(master: Master, cells: list[Cell]) -> bool:
    """Whether it has the master's stubs, or sets their names. A correction changes neither."""
    answers = [slot for slot in master.slots if slot.is_answer and slot.kind == "code"]
    defined = set().union(*(names_set(cell.text) for cell in cells))
    stubs = {(cell.name, *lines(cell.text)) for cell in cells}
    present = [
        slot
        for slot in answers
        if names_set(slot.cell.text) & defined or (slot.name, *slot.lines) in stubs
    ]
    return len(present) > ENOUGH * len(answers)


def _choose(master: str, copies: dict[str, Repaired]) -> str:
    """The copy with the most answers. A choice between different work is put to the instructor."""
    expected = f"{master}.ipynb"
    name = max(copies, key=lambda name: (copies[name].answered, name == expected, name))
    chosen = copies[name]
    if name != expected:
        chosen.repairs.insert(0, f"{name} was recognised as {expected}.")
    for other, copy in copies.items():
        if copy.answered and copy.texts != chosen.texts:
            doubt = f"{name} and {other} hold different work. {name} was graded."
            chosen.doubts.append(Doubt(doubt))
    return name


def _nothing_to_grade(files: Files) -> str:
    names = [name for name in files.paths if name not in EXCHANGE_FILES]
    if not names:
        return files.refusal or "The submission's folder is empty."
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return f"No notebook (.ipynb) was handed in, only {listed}."

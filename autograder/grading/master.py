"""A unit as the instructor wrote it: the cells that each submission is rebuilt on."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder import execution, sources
from autograder.errors import UserError
from autograder.folder import CourseFolder
from autograder.grading.cells import Cell, Unreadable, lines, names_set, read_notebook, words
from autograder.grading.files import Files, list_files

if TYPE_CHECKING:  # the workers start warming up before the database library is imported
    from autograder.gradebook import Key, StoredCell

HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)
# The parts of a master that students do not see: the settings that delimit each, and its name.
REGIONS = [
    ("ClearHiddenTests.{}_test_delimeter", "HIDDEN TESTS"),
    ("ClearMarkScheme.{}_mark_scheme_delimeter", "MARK SCHEME"),
    ("ClearSolutions.{}_solution_delimeter", "SOLUTION"),
]


@dataclass(eq=False)
class Slot:
    """One cell of a master."""

    cell: Cell  # as in source/, solution included
    text: str  # as graded: a test with its hidden part, an answer's stub
    shown: str  # as the students got it
    checksum: str = ""
    title: str = ""
    label: str = ""  # of a graded cell: its column in the table
    names: set[str] = field(default_factory=set)  # what this answer sets, and no other cell does
    answers: list[int] = field(default_factory=list)  # of a graded cell: the cells that it judges
    comments: list[str] = field(default_factory=list)  # and the cells whose comments go with it

    def __post_init__(self) -> None:
        flags = self.cell.nbgrader
        self.kind = self.cell.kind
        self.is_answer = bool(flags.get("solution"))
        self.is_task = bool(flags.get("task"))
        self.is_graded = self.is_task or bool(flags.get("grade"))
        self.is_fixed = self.is_task or self.cell.locked
        self.is_test = self.is_graded and self.kind == "code" and not self.is_answer
        self.name = self.cell.name if self.is_answer or self.is_fixed else ""
        self.points = float(flags.get("points", 0)) if self.is_graded else 0.0
        self.lines = lines(self.shown)
        self.hidden = set(lines(self.text)) - set(self.lines)

    def __str__(self) -> str:
        """How a message names it."""
        first_words = "".join(self.lines[:1])[:40]
        return f"the cell {self.name}" if self.name else f'the cell "{first_words}"'

    def is_unedited(self, cell: Cell) -> bool:
        return lines(cell.text) == self.lines or cell.as_released

    def new_lines(self, cell: Cell) -> str:
        """What a student's version has that this one does not."""
        given = {*self.lines, *self.hidden}
        new = [line for line in cell.text.split("\n") if line.strip() not in given]
        return "\n".join(new).strip("\n")

    def to_run(self, code: str) -> execution.Cell:
        is_theirs = self.is_answer or code not in (self.text, self.cell.text)
        return execution.Cell(code, self.is_test, is_theirs, self.name)


@dataclass
class Master:
    """One notebook of a unit."""

    name: str
    slots: list[Slot]
    metadata: dict[str, Any]

    @cached_property
    def lines(self) -> set[str]:
        """What every student's copy says, outside the answers."""
        return {line for slot in self.slots if not slot.is_answer for line in slot.lines}

    @cached_property
    def hidden(self) -> set[str]:
        """The lines of the hidden tests, but for those that students see elsewhere."""
        secret = {line for slot in self.slots if slot.is_test for line in slot.hidden}
        return secret - self.lines

    @cached_property
    def graded(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.is_graded]


@dataclass
class Unit:
    name: str
    masters: list[Master]
    support: Files  # the data and modules beside the masters
    in_step: bool  # whether the gradebook describes these masters

    @cached_property
    def digest(self) -> str:
        cells = [
            (master.name, slot.kind, slot.name, slot.points, slot.is_fixed, slot.is_answer)
            + (slot.text, slot.cell.text)
            for master in self.masters
            for slot in master.slots
        ]
        return hashlib.sha256(ascii((cells, self.support.digest())).encode()).hexdigest()

    def fingerprint(self, submitted: Files) -> str:
        return f"{self.digest[:32]}-{submitted.digest()[:32]}"

    @cached_property
    def max_score(self) -> float:
        return round(sum(slot.points for master in self.masters for slot in master.graded), 10)


def load_unit(folder: CourseFolder, name: str, stored: dict[Key, StoredCell]) -> Unit:
    """The unit in source/. `stored` adds what nbgrader made of it, such as stubs and checksums."""
    folder.require(name)
    support = list_files(folder.source(name), [*folder.ignored, "*.ipynb"], follow_links=True)
    masters = [_master(folder, name, path, stored) for path in master_paths(folder, name)]
    theirs = folder.setting("Autograde.exclude_overwriting", {}).get(name, [])
    for file in list(support.paths):
        if file in theirs or _is_stray(file, masters, folder.release(name)):
            del support.paths[file]
    named = [(master, slot) for master in masters for slot in master.slots if slot.name]
    uses = Counter(slot.name for _, slot in named if slot.is_graded)
    for master, slot in named:
        slot.label = slot.name if uses[slot.name] == 1 else f"{master.name}/{slot.name}"
    in_step = 0 < len(named) == len(stored) and all(
        _agrees(folder, name, master, slot, stored.get((master.name, slot.name)))
        for master, slot in named
    )
    return Unit(name, masters, support, in_step)


def master_paths(folder: CourseFolder, unit: str) -> list[Path]:
    """The unit's notebooks. A stray copy of one is not among them, unless it was released."""
    every = folder.source(unit).glob("*.ipynb")
    released = [path for path in every if (folder.release(unit) / path.name).exists()]
    return sorted({*sources.master_paths(folder.source(unit)), *released})


def _is_stray(file: str, masters: list[Master], release: Path) -> bool:
    """Whether a file looks like solutions that nothing uses, and that students were not given."""
    stem = Path(file).stem
    suspect = sources.COPY.search(file) or any(stem == master.name for master in masters)
    if not suspect or (release / file).exists():
        return False
    code = [slot.cell.text for master in masters for slot in master.slots if slot.kind == "code"]
    names = "|".join(re.escape(part) for part in (stem, *Path(file).parts))
    return not re.search(rf"\b(?:{names})\b", "\n".join(code))


def _read(path: Path) -> tuple[list[Cell], dict[str, Any]]:
    try:
        return read_notebook(path.read_bytes())
    except Unreadable as error:
        raise UserError(f"{path} {error}.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None


def _master(folder: CourseFolder, unit: str, path: Path, stored: dict[Key, StoredCell]) -> Master:
    cells, metadata = _read(path)
    language = metadata.get("kernelspec", {}).get("language", "python")
    if not language.lower().startswith("python"):
        raise UserError(f"{path} is written in {language}. Only Python notebooks can be graded.")
    if header := folder.setting("IncludeHeaderFooter.header", ""):
        cells = _read(folder.root / header)[0] + cells
    if footer := folder.setting("IncludeHeaderFooter.footer", ""):
        cells = cells + _read(folder.root / footer)[0]

    unseen = _unseen_regions(folder)
    slots = []
    for cell in cells:
        known = stored.get((path.stem, cell.name))
        text = known.text if known else cell.text if cell.locked else unseen.sub("", cell.text)
        slots.append(Slot(cell, text, unseen.sub("", text), known.checksum if known else ""))
    _name_answers(slots)
    _link_questions(slots)
    return Master(path.stem, slots, metadata)


def _unseen_regions(folder: CourseFolder) -> re.Pattern[str]:
    regions = []
    for setting, name in REGIONS:
        begin = re.escape(folder.setting(setting.format("begin"), f"BEGIN {name}"))
        end = re.escape(folder.setting(setting.format("end"), f"END {name}"))
        regions.append(rf"^.*{begin}(?s:.*?){end}.*\n?")
    return re.compile("|".join(regions), re.MULTILINE)


def _name_answers(slots: list[Slot]) -> None:
    """Find the names by which each answer can be recognised wherever a student typed it."""
    sets = {slot: names_set(slot.cell.text) for slot in slots if slot.kind == "code"}
    uses = Counter(name for names in sets.values() for name in names)
    tested = {word for slot in slots if slot.is_test for word in words(slot.text)}
    for slot, names in sets.items():
        if slot.is_answer:
            asked = names & tested or names & names_set(slot.shown)
            slot.names = {name for name in asked if uses[name] == 1}


def _link_questions(slots: list[Slot]) -> None:
    """Give each graded cell its heading and its answer cells."""
    title, graded = "", None
    waiting: list[int] = []  # the cells since the last graded one that take a marker's comment
    nearest: list[int] = []
    for index, slot in enumerate(slots):
        if slot.kind == "markdown" and not slot.is_answer:
            title = [title, *HEADING.findall(slot.shown)][-1]
        if slot.is_answer or slot.is_task:
            waiting.append(index)
        if not slot.is_graded:
            continue
        nearest = [i for i in waiting if slots[i].is_answer and slots[i].kind == "code"] or nearest
        used = set(words(slot.text))
        mentioned = [i for i in range(index) if slots[i].names & used]
        slot.answers = sorted({*mentioned, *nearest[-1:]}) if slot.is_test else [index]
        slot.title, slot.comments = title, [slots[i].name for i in waiting]
        graded, waiting = slot, []
    if graded:
        graded.comments += [slots[i].name for i in waiting]


def _agrees(
    folder: CourseFolder, unit: str, master: Master, slot: Slot, known: StoredCell | None
) -> bool:
    shape = (slot.kind, slot.points if slot.is_graded else None, slot.is_answer or slot.is_task)
    if known is None or shape != (known.kind, known.points, known.comment_id is not None):
        return False
    if folder.setting("InstantiateTests.autotest_delimiter", "AUTOTEST") in slot.cell.text:
        # nbgrader writes these tests by running the master, so only the dates can be compared.
        file = f"{master.name}.ipynb"
        source, release = folder.source(unit) / file, folder.release(unit) / file
        return release.exists() and release.stat().st_mtime >= source.stat().st_mtime
    return slot.is_answer or known.text == slot.cell.text

"""Find, by their content, which of a submission's files are the unit's notebooks."""

from contextlib import suppress
from functools import lru_cache
from pathlib import PurePosixPath

from autograder.repair.rebuild import rebuild
from autograder.store.code import lines, names_set
from autograder.store.files import EXCHANGE_FILES, Files
from autograder.store.notebook import NO_CELLS, Cell, Unreadable, read_notebook
from autograder.store.results import Reason
from autograder.store.unit import Master, Unit, graded_names
from autograder.store.work import Notebook

MIGHT_BE_NOTEBOOK = ("", ".json", ".txt")  # what browsers and mail programs make of .ipynb
ENOUGH = 0.5  # of a master's text, or of its answers, to call a notebook a copy of it
NEARLY_ALL = 0.8  # of its text, to grade a notebook that is even more like another unit's


def identify(unit: Unit, files: Files) -> tuple[list[Notebook], list[Reason]]:
    """The notebooks among the files, rebuilt, and what is amiss with the others."""
    reasons = [Reason("link", f"{name} is a link, and was not read.") for name in files.links]
    copies: dict[str, list[Notebook]] = {master.name: [] for master in unit.masters}
    strays: list[str] = []
    for name, path in files.paths.items():
        named_notebook = ".ipynb" in name.lower()
        if not named_notebook and path.suffix.lower() not in MIGHT_BE_NOTEBOOK:
            continue
        try:
            found = _recognise(unit, name, read_notebook(path.read_bytes())[0])
        except Unreadable as error:
            if not named_notebook:
                continue
            found = str(error)
            if found != NO_CELLS:  # a damaged one may be the real work, and an unused one is not
                reasons.append(Reason("unreadable", f"{name} {error}."))
                continue
        if isinstance(found, Notebook):
            copies[found.master.name].append(found)
        else:
            strays.append(f"{name} {found}.")

    notebooks = [_choose(candidates) for candidates in copies.values() if candidates]
    required = [master.name for master in unit.masters if master.graded]
    absent = [name for name in required if not copies[name]]
    if absent == required:
        strays += [f"{notebook.file} has nothing to grade." for notebook in notebooks]
        strays = strays or ([] if reasons else [_nothing_to_grade(files)])
        return [], [Reason("no-notebook", text) for text in strays] + reasons
    lacking = [f"{name}.ipynb was not found, and scores 0." for name in absent]
    return notebooks, reasons + [Reason("no-notebook", t) for t in lacking + strays if absent]


def _recognise(unit: Unit, name: str, cells: list[Cell]) -> Notebook | str:
    """The notebook rebuilt on its master, or else why it has none."""
    text = {line for cell in cells for line in lines(cell.text)}
    names = {cell.name for cell in cells}
    master = max(
        unit.masters,
        key=lambda master: (
            _shared(master.lines, text),
            _likeness(master.lines, text) + _share_named(master, names),
            master.name == PurePosixPath(name).stem,
        ),
    )
    likeness = _likeness(master.lines, text)
    rival = _closer_unit(unit, master, text) if likeness < 1 else ""
    if rival and likeness < NEARLY_ALL:
        return f"is the work for {rival}, not for {unit.name}"
    if likeness < ENOUGH and not _answers_it(master, cells):
        return f"is not a copy of the work for {unit.name}"
    notebook = rebuild(master, cells)
    notebook.file = name
    if rival:
        notebook.reasons.append(Reason("other-work", f"{name} is closer to the work for {rival}."))
    elif likeness < ENOUGH and not _has_its_code(master, cells):
        doubt = f"{name} has little of the master's text. Is it the right notebook?"
        notebook.reasons.append(Reason("other-work", doubt, graded_names(master.slots)))
    return notebook


def _closer_unit(unit: Unit, master: Master, text: set[str]) -> str:
    """Another unit of the course that accounts for more of the notebook, if there is one."""
    others = (pair for pair in _other_units(unit) if _likeness(pair[1], text) > ENOUGH)
    shared, name = max(((_shared(its, text), name) for name, its in others), default=(0, ""))
    return name if shared > _shared(master.lines, text) else ""


@lru_cache(maxsize=1)
def _other_units(unit: Unit) -> list[tuple[str, set[str]]]:
    """What the students' copies of the course's other units say."""
    folder, others = unit.folder, []
    for name in set(folder.units()) - {unit.name}:
        for source in folder.source(name).glob("*.ipynb"):
            released = folder.release(name) / source.name
            with suppress(Unreadable):
                cells, _ = read_notebook((released if released.exists() else source).read_bytes())
                given = [cell for cell in cells if not cell.nbgrader.get("solution")]
                others.append((name, {line for cell in given for line in lines(cell.text)}))
    return others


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


def _choose(copies: list[Notebook]) -> Notebook:
    """The copy with the most answers. A choice between different work is put to the instructor."""
    master = copies[0].master
    expected, answers = f"{master.name}.ipynb", sum(slot.is_answer for slot in master.slots)
    chosen = max(copies, key=lambda copy: (-len(copy.blank), copy.file == expected, copy.file))
    if chosen.file != expected:
        chosen.repairs.insert(0, f"{chosen.file} was recognised as {expected}.")
    for copy in copies:
        texts = [[cell.text.strip() for cell in each.cells] for each in (copy, chosen)]
        if len(copy.blank) < answers and texts[0] != texts[1]:
            doubt = f"{chosen.file} and {copy.file} hold different work. The first was graded."
            chosen.reasons.append(Reason("versions", doubt))
    return chosen


def _nothing_to_grade(files: Files) -> str:
    names = [name for name in files.paths if name not in EXCHANGE_FILES]
    if not names:
        return files.refusal or "The submission's folder is empty."
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return f"No notebook (.ipynb) was handed in, only {listed}."

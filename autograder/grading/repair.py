"""Rebuild a student's notebook on its master: the master's cells and order, the student's work."""

from dataclasses import dataclass
from itertools import chain
from textwrap import indent

from autograder.grading.align import align
from autograder.grading.answers import settle_answer
from autograder.grading.cells import Cell, imports, lines, names_set, words
from autograder.grading.layout import Doubt, Layout
from autograder.grading.master import Master


@dataclass
class Repaired:
    master: Master
    cells: list[Cell]  # one for each slot, with the student's own between them
    blank: set[int]  # the answer slots that are still as they were released
    answered: int
    repairs: list[str]
    doubts: list[Doubt]

    @property
    def texts(self) -> list[str]:
        return [cell.text.strip() for cell in self.cells]


def repair(master: Master, cells: list[Cell]) -> Repaired:
    slots = master.slots
    aligned = align(slots, cells)
    layout = Layout(slots, aligned)
    if len(aligned) > len(cells):
        layout.note("cells had been merged, and were parted again.")
    for index, slot in enumerate(slots):
        if slot.is_fixed:
            _restore_fixed(layout, index)
        elif slot.kind == "code" and slot.lines and not slot.is_answer:
            _restore_unlocked(layout, index)
    answers = [index for index, slot in enumerate(slots) if slot.is_answer]
    blank = {index for index in answers if settle_answer(layout, index)}
    _show_typed(layout)
    if answers and len(blank) == len(answers) and any(layout.added.values()):
        layout.doubt("no answer cell was filled in, but there is other work in the notebook.")

    rebuilt = list(layout.added[-1])
    for index, slot in enumerate(slots):
        given = Cell(slot.kind, slot.text, attachments=slot.cell.attachments, slot=index)
        rebuilt += [layout.own.get(index, given), *layout.added[index]]
    answered = len(answers) - len(blank)
    return Repaired(master, rebuilt, blank, answered, layout.repairs, layout.doubts)


def _restore_fixed(layout: Layout, index: int) -> None:
    """A test or a read-only cell is always the master's."""
    slot, cell = layout.slots[index], layout.own.pop(index, None)
    if cell is None:
        layout.note(f"{slot} was missing, and was taken from the master.")
    elif not slot.is_unedited(cell):
        layout.note(f"{slot} had been edited, and was restored.")
        if typed := slot.new_lines(cell):
            layout.typed[index] = Cell(slot.kind, typed, attachments=cell.attachments)
        if slot.is_test and slot.hidden and slot.hidden <= set(lines(cell.text)):
            layout.doubt("the notebook holds hidden tests, which students are not given.")
    elif cell.kind != slot.kind or "skip-execution" in str(cell.metadata.get("tags")):
        layout.note(f"{slot} had been set not to run, and was restored.")


def _restore_unlocked(layout: Layout, index: int) -> None:
    """Students may edit an unlocked cell, but later cells still need what it provided."""
    slot, cell = layout.slots[index], layout.own.get(index)
    if cell is None or not cell.text.strip():
        layout.own.pop(index, None)
        layout.note(f"{slot} was missing, and was taken from the master.")
        return
    if cell.kind != "code":
        cell.kind = "code"
        layout.note(f"{slot} had been set not to run, and was restored.")
    if cell.text != slot.text and _provides(slot.text) - _provides(cell.text):
        layout.note(f"{slot} had lost some lines. The master's was run, and then the student's.")
        layout.added[index].insert(0, layout.own.pop(index))
        cell.slot = None


def _provides(code: str) -> set[str]:
    return {*names_set(code), *imports(code)}


def _show_typed(layout: Layout) -> None:
    """Keep what else was typed into restored cells. Of that, only imports are run."""
    theirs = [*layout.own.values(), *chain(*layout.added.values())]
    used = {word for cell in theirs if cell.kind == "code" for word in words(cell.text)}
    for index, cell in layout.typed.items():
        slot = layout.slots[index]
        if slot.kind != "code":
            layout.added[index].insert(0, cell)
            continue
        quoted = Cell("markdown", f"Typed into {slot}, and not run:\n\n{indent(cell.text, '    ')}")
        layout.added[index][:0] = [quoted, *(Cell("code", line) for line in imports(cell.text))]
        if names_set(cell.text) & used:
            layout.doubt(f"code typed into {slot} was not run.", layout.slots[index:])

"""Rebuild a student's notebook on its master: the master's cells and order, the student's work."""

from itertools import chain
from textwrap import indent

from autograder.repair.align import align
from autograder.repair.answers import settle_answer
from autograder.repair.layout import Layout
from autograder.store.code import imports, lines, names_set, words
from autograder.store.notebook import Cell
from autograder.store.unit import Master
from autograder.store.work import Notebook


def rebuild(master: Master, cells: list[Cell]) -> Notebook:
    slots = master.slots
    aligned = align(slots, cells)
    layout = Layout(slots, aligned)
    if len(aligned) > len(cells):
        layout.note("cells had been merged, and were parted again.")
    warned = {index for index, cell in layout.own.items() if cell.warned}
    _doubt_older_copy(layout, master)
    for index, slot in enumerate(slots):
        if slot.is_fixed:
            _restore_fixed(layout, index)
        elif slot.kind == "code" and slot.lines and not slot.is_answer:
            _restore_unlocked(layout, index)
    answers = [index for index, slot in enumerate(slots) if slot.is_answer]
    blank = {index for index in answers if settle_answer(layout, index)}
    _show_typed(layout)
    if answers and len(blank) == len(answers) and any(layout.added.values()):
        layout.doubt("misplaced", "no answer cell was filled in, but there is other work.")

    rebuilt = list(layout.added[-1])
    for index, slot in enumerate(slots):
        given = Cell(slot.kind, slot.text, attachments=slot.cell.attachments, slot=index)
        rebuilt += [layout.own.get(index, given), *layout.added[index]]
    return Notebook(master, rebuilt, blank, layout.repairs, layout.reasons, warned)


def _doubt_older_copy(layout: Layout, master: Master) -> None:
    """Work is marked on today's master, though the student may have been asked something else."""
    for index, cell in sorted(layout.own.items()):
        slot, own = layout.slots[index], lines(cell.text)
        if slot.is_answer or own == slot.lines:
            continue
        # An edited cell no longer fits its checksum. One without a checksum can only be compared.
        is_relied_on = slot.kind != "code" or slot in master.for_judge
        if cell.as_released or (not slot.name and is_relied_on and set(slot.lines) - set(own)):
            below = layout.slots[index:]
            section = [each for each in below if each.title == slot.title]
            touched = [slot] if slot.is_test else below if slot.kind == "code" else section
            text = f"{slot} is not as the master now has it: the work may be on an older copy."
            layout.doubt("older-copy", text, touched)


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
            layout.doubt(
                "hidden-tests", "the notebook holds hidden tests, which students are not given."
            )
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
            layout.doubt("misplaced", f"code typed into {slot} was not run.", layout.slots[index:])

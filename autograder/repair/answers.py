"""Find each answer, wherever the student typed it, and put it in its own cell."""

import re
from textwrap import indent

from autograder.repair.layout import Layout
from autograder.store.code import imports, lines, names_set
from autograder.store.notebook import Cell
from autograder.store.unit import Slot

FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$\n?", re.MULTILINE)


def settle_answer(layout: Layout, index: int) -> bool:
    """Fill in an answer slot. Returns whether it is left as it was released."""
    slot, cell = layout.slots[index], layout.own.get(index)
    if cell and cell.kind != slot.kind:
        layout.note(f"{slot} had been turned into {cell.kind}, and was turned back.")
        cell.kind = slot.kind
        cell.text = FENCE.sub("", cell.text) if slot.kind == "code" else cell.text
    if cell and _is_answered(slot, cell):
        _doubt_second_answer(layout, index)
        return False

    found = _take_by_name(layout, index) or (_take_nearby(layout, index) if slot.is_graded else [])
    if found:
        _adopt(layout, index, found)
        return False
    if _is_in_another_answer(layout, index):
        return False
    if cell is None:
        layout.note(f"{slot} was missing, and no answer to it was found.")
        layout.doubt("no-answer", f"{slot} is missing.", _tests_of(layout, index))
    elif _has_code_beside(layout, index):
        doubt = f"{slot} is unanswered, but there is code of the student's beside it."
        layout.doubt("misplaced", doubt, _tests_of(layout, index))
    return cell is None or bool(cell.text.strip()) and slot.is_unedited(cell)


def _is_answered(slot: Slot, cell: Cell) -> bool:
    if not cell.text.strip() or slot.is_unedited(cell):
        return False
    if slot.is_graded or slot.kind != "code":
        return True
    # A test sees no comment, and gets nothing from a part of the stub that still raises.
    code, stub = ([line for line in lines(t) if line[0] != "#"] for t in (cell.text, slot.shown))
    still_raises = "NotImplementedError" in "".join(code) and set(code) <= set(stub)
    return bool(code) and code != stub and not still_raises


def _tests_of(layout: Layout, index: int) -> list[Slot]:
    return [slot for slot in layout.slots if index in slot.answers] or layout.slots[index:]


def _setters(layout: Layout, index: int) -> list[tuple[int, Cell]]:
    """The student's cells that set this answer's names, each with the slot that it is below."""
    added = [(at, cell) for at in sorted(layout.added) for cell in layout.added[at]]
    names = layout.slots[index].names
    return [pair for pair in [*added, *layout.typed.items()] if names & names_set(pair[1].text)]


def _neighbours(layout: Layout, index: int) -> tuple[int, int]:
    """The nearest answer or graded slot on either side."""
    marks = [at for at, slot in enumerate(layout.slots) if slot.is_answer or slot.is_graded]
    start = max((at for at in marks if at < index), default=-1)
    return start, min((at for at in marks if at > index), default=len(layout.slots))


def _doubt_second_answer(layout: Layout, index: int) -> None:
    """An added cell that sets the answer's names too early or too late, or is never run."""
    slots = layout.slots
    setters = _setters(layout, index)
    test = next((at for at in range(index, len(slots)) if slots[at].is_test), index)
    above = range(_neighbours(layout, index)[0], index)
    if any(at >= test or at in above or cell.kind != "code" for at, cell in setters):
        doubt = f"an added cell holds another answer for {slots[index]}."
        layout.doubt("versions", doubt, _tests_of(layout, index))


def _take_by_name(layout: Layout, index: int) -> list[Cell]:
    """The cell that sets this answer's names: the nearest below it, or else above."""
    setters = _setters(layout, index)
    if not setters:
        return []
    at, cell = min(
        reversed(setters),
        key=lambda pair: (pair[1].kind != "code", pair[0] < index, abs(pair[0] - index)),
    )
    if layout.typed.get(at) is cell:
        del layout.typed[at]
    elif at >= _neighbours(layout, index)[0]:  # further up it is copied: others may need it there
        group = layout.added[at]
        helpers, rest = group[: group.index(cell)], group[group.index(cell) + 1 :]
        layout.added[at] = []
        layout.added[min(at, index - 1)] += helpers
        layout.added[max(at, index)][:0] = rest
        if helpers and at > index:
            doubt = f"added cells were moved up with the answer for {layout.slots[index]}."
            layout.doubt("order", doubt, layout.slots[index:])
    return [Cell("code", FENCE.sub("", cell.text))]


def _take_nearby(layout: Layout, index: int) -> list[Cell]:
    """What the student wrote around an empty answer that a person marks."""
    kind, found = layout.slots[index].kind, []
    start, end = _neighbours(layout, index)
    for at in range(min(start + 1, index - 1), end):
        prompt = layout.own.get(at)
        if at > start and at in layout.typed and layout.typed[at].kind in (kind, "markdown"):
            found.append(layout.typed.pop(at))
        elif at not in (start, index) and prompt and prompt.kind == "markdown":
            found.append(Cell("markdown", layout.slots[at].new_lines(prompt)))
        # Prose is often typed into a new code cell. Later answers may need a real one, so it stays.
        code = [cell for cell in layout.added[at] if cell.kind == "code" and kind != "code"]
        found += [cell for cell in layout.added[at] if cell not in code or at == index]
        layout.added[at] = code
    return [
        Cell(kind, indent(cell.text, "# ")) if kind == "code" and cell.kind != kind else cell
        for cell in found
        if cell.text.strip()
    ]


def _adopt(layout: Layout, index: int, found: list[Cell]) -> None:
    slot = layout.slots[index]
    if slot.kind == "code" and (names_set(slot.text) - slot.names or imports(slot.text)):
        layout.added[index - 1].insert(0, Cell("code", slot.text))  # the stub gives something
    text = "\n\n".join(cell.text for cell in found)
    attachments = {name: file for cell in found for name, file in cell.attachments.items()}
    layout.own[index] = Cell(slot.kind, text, attachments=attachments, slot=index)
    message = f"the answer for {slot} was typed in another cell, and was counted."
    layout.note(message)
    if not slot.is_graded:  # or else a marker reads it in any case
        layout.doubt("misplaced", message, _tests_of(layout, index))


def _is_in_another_answer(layout: Layout, index: int) -> bool:
    slot = layout.slots[index]
    code = {at: cell for at, cell in layout.own.items() if at != index and cell.kind == "code"}
    places = [at for at, cell in code.items() if slot.names & names_set(cell.text)]
    if not places:
        return False
    message = f"the answer for {slot} may be in the cell of another question."
    layout.doubt("misplaced", message, _tests_of(layout, index))
    if min(places) > index:
        return False
    layout.note(f"the answer for {slot} was taken from the cell of another question.")
    layout.own[index] = Cell(slot.kind, "", slot=index)  # the stub would wipe it out
    return True


def _has_code_beside(layout: Layout, index: int) -> bool:
    """Whether there is code by an empty answer that is not the answer to another question."""
    slots, end = layout.slots, _neighbours(layout, index)[1]
    last = end - 1 if slots[index].is_graded else index
    beside = range(index - 1, (end if end < len(slots) and slots[end].is_test else last) + 1)
    asked = {name for slot in slots for name in slot.names}
    added = [cell for at in beside for cell in layout.added[at] if cell.kind == "code"]
    unclaimed = [cell for cell in added if not asked & names_set(cell.text)]
    return bool(unclaimed) or any(at in layout.typed for at in beside)

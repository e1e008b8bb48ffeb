"""Sort out the cells that claim the same place in the master: copies, versions and halves."""

from itertools import pairwise

from autograder.store.code import lines, names_set
from autograder.store.notebook import Cell
from autograder.store.unit import Slot


def worth_keeping(slot: Slot, copies: list[Cell]) -> list[Cell]:
    """The copies of one of the master's cells, without those that hold no work of their own."""
    if slot.is_answer:
        edited = [cell for cell in copies if cell.text.strip() and not slot.is_unedited(cell)]
        return list({cell.text.strip(): cell for cell in reversed(edited)}.values()) or copies[:1]
    first = max(copies, key=lambda cell: lines(cell.text) == slot.lines)
    others = [c for c in copies if c is not first and not c.as_released and slot.new_lines(c)]
    for cell in others:
        cell.slot = None  # a copy that the student wrote in is simply a cell of theirs
    return [first, *others]


def are_rivals(slot: Slot, copies: list[Cell]) -> bool:
    """Whether these are different versions of a code answer, and not its parts."""
    names = [names_set(cell.text) for cell in copies if slot.is_answer and slot.kind == "code"]
    versions = [each for each in names if not slot.names or slot.names & each]
    return any(one & other for one, other in pairwise(versions))


def join_halves(slots: list[Slot], cells: list[Cell]) -> list[Cell]:
    """Join the parts of each answer, but not code that stands apart or is a second version."""
    joined: list[Cell] = []
    heads: dict[int, Cell] = {}
    for cell in cells:
        index = joined[-1].slot if joined and _continues(joined[-1], cell) else cell.slot
        if index is None or not slots[index].is_answer or heads.setdefault(index, cell) is cell:
            joined.append(cell)
            continue
        head, is_code = heads[index], slots[index].kind == "code"
        if is_code and (joined[-1] is not head or names_set(head.text) & names_set(cell.text)):
            joined.append(cell)
        else:
            head.text += ("\n" if is_code else "\n\n") + cell.text
            head.attachments = head.attachments | cell.attachments
    return joined


def _continues(above: Cell, cell: Cell) -> bool:
    """Whether an unlabelled cell is the rest of a block that begins in the cell above."""
    if (
        cell.slot is not None
        or cell.kind != "code"
        or not cell.text.lstrip("\n").startswith("    ")
    ):
        return False
    last = above.text.rstrip().rpartition("\n")[2]
    return last.endswith(":") or last.startswith("    ")

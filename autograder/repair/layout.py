"""A student's cells laid out against the master's, with notes on what had to be done."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from autograder.repair.copies import are_rivals, join_halves, worth_keeping
from autograder.store.code import names_set, words
from autograder.store.notebook import Cell
from autograder.store.results import Reason
from autograder.store.unit import Slot, graded_names


class Layout:
    """Each of the three collections of cells is indexed by the master's slots."""

    def __init__(self, slots: list[Slot], aligned: list[Cell]) -> None:
        self.slots = slots
        self.own: dict[int, Cell] = {}  # the student's version of a slot
        self.added: dict[int, list[Cell]] = defaultdict(list)  # their cells below it; -1 is the top
        self.typed: dict[int, Cell] = {}  # what they typed into a slot that is not theirs to edit
        self.repairs: list[str] = []
        self.reasons: list[Reason] = []
        self._place(join_halves(slots, self._without_copies(aligned)))

    def note(self, text: str) -> None:
        self.repairs.append(text[0].upper() + text[1:])

    def doubt(self, code: str, text: str, unless_right: Sequence[Slot] | None = None) -> None:
        tests = None if unless_right is None else graded_names(unless_right)
        self.reasons.append(Reason(code, text[0].upper() + text[1:], tests))

    def _without_copies(self, cells: list[Cell]) -> list[Cell]:
        versions = defaultdict(list)
        for cell in cells:
            versions[cell.slot].append(cell)
        dropped = {cell for cell in versions[None] if cell.as_released}
        if dropped:
            self.note("unedited cells that are no part of this assignment were left out.")
        dropped |= {cell for cell in versions[None] if not cell.text.strip()}
        for index, slot in enumerate(self.slots):
            if slot.name and len(versions[index]) > 1:
                self.note(f"{slot} was copied or split.")
                kept = worth_keeping(slot, versions[index])
                dropped |= set(versions[index]) - set(kept)
                if are_rivals(slot, kept):
                    self.doubt("versions", f"{slot} is there in different versions. Each was run.")
        return [cell for cell in cells if cell not in dropped]

    def _place(self, cells: list[Cell]) -> None:
        """Give each slot its cell. An added cell follows the last cell that is still in order."""
        in_order = _longest_in_order([cell for cell in cells if cell.slot is not None])
        for cell in [*in_order, *cells]:
            if cell.slot is not None and self.own.setdefault(cell.slot, cell) is not cell:
                cell.slot = None
        anchors, below = set(in_order), self._past_absent(-1)
        for cell in cells:
            if cell.slot is None:
                self.added[below].append(cell)
            elif cell in anchors:
                below = self._past_absent(cell.slot)
        if moved := [index for index, cell in self.own.items() if cell not in anchors]:
            self.note("cells had been moved, and were put back in order.")
            if self._order_may_matter(cells, moved):
                text = "the answers ran in the master's order, not the student's."
                self.doubt("order", text, self.slots)
        if any(self.slots[index].name and not cell.nbgrader for index, cell in self.own.items()):
            self.note("cells without their nbgrader labels were recognised by text and place.")

    def _order_may_matter(self, cells: list[Cell], moved: list[int]) -> bool:
        """Whether an answer was moved among added cells, or past a cell that shares a variable."""
        code = [cell for cell in cells if cell.kind == "code"]
        if any(cell.slot is None for cell in code) and any(self.slots[i].is_answer for i in moved):
            return True
        variables = {name for cell in code for name in names_set(cell.text)}
        theirs = [
            (cell.slot, variables.intersection(words(cell.text)))
            for cell in code
            if cell.slot is not None and not self.slots[cell.slot].is_fixed
        ]
        return any(a > b and its & other for (a, its), (b, other) in combinations(theirs, 2))

    def _past_absent(self, index: int) -> int:
        """Added cells run after any set-up that is put back, and before any test."""
        for slot in self.slots[index + 1 :]:
            if index + 1 in self.own or slot.is_graded:
                break
            index += 1
        return index


def _longest_in_order(cells: list[Cell]) -> list[Cell]:
    """The most cells that keep the master's order: a longest increasing subsequence."""
    ends: list[Cell] = []
    before: dict[Cell, Cell | None] = {}
    for cell in cells:
        length = bisect_left(ends, cell.slot or 0, key=lambda end: end.slot or 0)
        before[cell] = ends[length - 1] if length else None
        if length == len(ends) or ends[length].slot != cell.slot:
            ends[length : length + 1] = [cell]
    chain, link = [], ends[-1] if ends else None
    while link:
        chain.append(link)
        link = before[link]
    return chain[::-1]

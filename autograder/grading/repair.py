"""Rebuild a student's notebook on its master: the master's cells and order, the student's work."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from autograder.grading.align import align
from autograder.grading.cells import Cell, lines, names_set
from autograder.grading.master import Master, Slot

FENCE = re.compile(r"^\s*```\w*\s*$\n?", re.MULTILINE)
IMPORT = re.compile(r"^(?:import [\w., ]+|from [\w.]+ import [\w*, ]+)(?:#.*)?$", re.MULTILINE)


@dataclass(frozen=True)
class Doubt:
    """A reason for a person to look: always, or only if one of these cells lost points."""

    text: str
    unless_right: Sequence[Slot] | None = None


@dataclass
class Repaired:
    master: Master
    cells: list[Cell] = field(default_factory=list)
    blank: set[int] = field(default_factory=set)  # the answer slots still as they were released
    answered: int = 0
    repairs: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        return [cell.text.strip() for cell in self.cells]


def repair(master: Master, cells: list[Cell]) -> Repaired:
    return _Rebuilding(master, align(master.slots, cells)).result


def is_unedited(cell: Cell, slot: Slot) -> bool:
    return lines(cell.text) == slot.lines or cell.as_released


def called(slot: Slot) -> str:
    """How a message names a cell of the master."""
    return f"the cell {slot.name}" if slot.name else f'the cell "{"".join(slot.lines[:1])[:40]}"'


class _Rebuilding:
    def __init__(self, master: Master, cells: list[Cell]) -> None:
        self.slots = master.slots
        self.result = Repaired(master)
        self.own: dict[int, Cell] = {}  # the student's version of each of the master's cells
        self.added: dict[int, list[Cell]] = defaultdict(list)  # by the slot that they follow
        self.typed: dict[int, Cell] = {}  # what was typed into cells that are not the student's

        self._place(self._without_copies(cells))
        for index, slot in enumerate(self.slots):
            if slot.is_fixed:
                self._restore(index, slot)
        for index, slot in enumerate(self.slots):
            if slot.is_answer:
                self._settle_answer(index, slot)
        self._keep_typed()
        self._assemble()

    def _note(self, text: str) -> None:
        self.result.repairs.append(text[0].upper() + text[1:])

    def _doubt(self, text: str, unless_right: Sequence[Slot] | None = None) -> None:
        self.result.doubts.append(Doubt(text[0].upper() + text[1:], unless_right))

    def _tests_of(self, index: int) -> list[Slot]:
        return [slot for slot in self.slots if index in slot.answers] or self.slots[index:]

    def _without_copies(self, cells: list[Cell]) -> list[Cell]:
        """Drop the copies that hold no work, and join the halves of a split answer."""
        versions = defaultdict(list)
        for cell in cells:
            versions[cell.slot].append(cell)
        dropped = {cell for cell in versions.pop(None, []) if cell.as_released}
        if dropped:
            self._note("unedited cells that are no part of this assignment were left out.")
        for index, copies in versions.items():
            if len(copies) > 1 and index is not None and self.slots[index].name:
                self._note(f"{called(self.slots[index])} was copied or split.")
                choose = self._answer_copies if self.slots[index].is_answer else _fixed_copies
                dropped |= set(copies) - set(choose(self.slots[index], copies))
        kept = [cell for cell in cells if cell.slot is not None or cell.text.strip()]
        return _join_halves(self.slots, [cell for cell in kept if cell not in dropped])

    def _answer_copies(self, slot: Slot, copies: list[Cell]) -> list[Cell]:
        edited = [cell for cell in copies if cell.text.strip() and not is_unedited(cell, slot)]
        different = {cell.text.strip(): cell for cell in reversed(edited)}
        rivals = [text for text in different if not slot.names or slot.names & names_set(text)]
        if slot.kind == "code" and any(names_set(a) & names_set(b) for a, b in pairwise(rivals)):
            self._doubt(f"{called(slot)} is there in different versions. They ran in their order.")
        return list(different.values()) or copies[:1]

    def _place(self, cells: list[Cell]) -> None:
        """Give each slot its cell. An added cell follows the last cell that is still in order."""
        in_order = _longest_in_order([cell for cell in cells if cell.slot is not None])
        for cell in [*in_order, *cells]:
            if cell.slot is not None and self.own.setdefault(cell.slot, cell) is not cell:
                cell.slot = None
        anchors, after = set(in_order), self._past_absent(-1)
        for cell in cells:
            if cell.slot is None:
                self.added[after].append(cell)
            elif cell in anchors:
                after = self._past_absent(cell.slot)
        moved = [self.slots[index] for index, cell in self.own.items() if cell not in anchors]
        if moved:
            self._note("cells had been moved, and were put back in order.")
            work = [cell.slot for cell in cells if cell.kind == "code" and self._is_work(cell)]
            known = [slot for slot in work if slot is not None]
            if known != sorted(known) or (None in work and any(s.is_answer for s in moved)):
                self._doubt("the answers ran in the master's order, not the student's.", self.slots)
        if any(self.slots[index].name and not cell.nbgrader for index, cell in self.own.items()):
            self._note("cells without their nbgrader labels were recognised by text and place.")

    def _is_work(self, cell: Cell) -> bool:
        return cell.slot is None or not self.slots[cell.slot].is_fixed

    def _past_absent(self, index: int) -> int:
        """Added cells run after any set-up that is put back, and before any test."""
        for slot in self.slots[index + 1 :]:
            if index + 1 in self.own or slot.is_graded:
                break
            index += 1
        return index

    def _restore(self, index: int, slot: Slot) -> None:
        cell = self.own.pop(index, None)
        if cell is None:
            self._note(f"{called(slot)} was missing, and was taken from the master.")
        elif not is_unedited(cell, slot):
            self._note(f"{called(slot)} had been edited, and was restored.")
            if typed := _new_lines(cell, slot):
                self.typed[index] = Cell(slot.kind, typed, attachments=cell.attachments)
            if slot.hidden and slot.is_test and slot.hidden <= set(lines(cell.text)):
                self._doubt("the notebook holds hidden tests, which students are not given.")
        elif cell.kind != slot.kind or "skip-execution" in str(cell.metadata.get("tags")):
            self._note(f"{called(slot)} had been set not to run, and was restored.")

    def _settle_answer(self, index: int, slot: Slot) -> None:
        cell = self.own.get(index)
        if cell and cell.kind != slot.kind:
            self._note(f"{called(slot)} had been turned into {cell.kind}, and was turned back.")
            cell.kind = slot.kind
            cell.text = FENCE.sub("", cell.text) if slot.kind == "code" else cell.text
        if cell and cell.text.strip() and not is_unedited(cell, slot):
            self._watch_for_later_answer(index, slot)
            return
        found = self._find_by_name(index, slot) if slot.names else []
        if found or (found := self._find_nearby(index, slot)):
            text = "\n\n".join(cell.text for cell in found)
            attachments = {name: file for cell in found for name, file in cell.attachments.items()}
            self.own[index] = Cell(slot.kind, text, attachments=attachments, slot=index)
            message = f"the answer for {called(slot)} was typed in another cell, and was counted."
            self._note(message)
            if not slot.is_graded:  # a marker sees that one in any case
                self._doubt(message, self._tests_of(index))
            return
        if cell is None:
            self._note(f"{called(slot)} was missing, and no answer to it was found.")
            self._doubt(f"{called(slot)} is missing.", self._tests_of(index))
        elsewhere = [c for at, c in self.own.items() if at != index and c.kind == "code"]
        if any(slot.names & names_set(other.text) for other in elsewhere):
            # The stub would wipe out an answer that was given in an earlier cell.
            self.own[index] = Cell(slot.kind, "", slot=index)
            message = f"the answer for {called(slot)} is in the cell of another question."
            self._note(message)
            self._doubt(message, self._tests_of(index))
        elif cell is None or cell.text.strip():
            self.result.blank.add(index)

    def _added_cells(self) -> list[tuple[int, Cell]]:
        return [(after, cell) for after in sorted(self.added) for cell in self.added[after]]

    def _watch_for_later_answer(self, index: int, slot: Slot) -> None:
        tests = self._tests_of(index)
        first = next((at for at in range(index, len(self.slots)) if self.slots[at].is_test), index)
        for after, cell in self._added_cells():
            if (after >= first or cell.kind != "code") and slot.names & names_set(cell.text):
                self._doubt(f"an added cell holds another answer for {called(slot)}.", tests)
                return

    def _find_by_name(self, index: int, slot: Slot) -> list[Cell]:
        """The cell that sets this answer's names: the nearest below it, or else above."""
        places = [*self._added_cells(), *self.typed.items()]
        setters = [(at, cell) for at, cell in places if slot.names & names_set(cell.text)]
        if not setters:
            return []
        after, cell = min(
            setters,
            key=lambda pair: (pair[1].kind != "code", pair[0] < index, abs(pair[0] - index)),
        )
        if self.typed.get(after) is cell:
            del self.typed[after]
        elif after >= index - 1:  # further up, earlier answers may need it where it is
            at = self.added[after].index(cell)
            helpers = [other for other in self.added[after][:at] if other.kind == "code"]
            self.added[after] = [c for c in self.added[after] if c not in (cell, *helpers)]
            self.added[index - 1] += helpers
        return [replace(cell, text=FENCE.sub("", cell.text))]

    def _find_nearby(self, index: int, slot: Slot) -> list[Cell]:
        """What the student wrote around an empty answer that has no name to go by."""
        named = [at for at, other in enumerate(self.slots) if other.is_answer or other.is_graded]
        start = max((at for at in named if at < index), default=-1)
        end = min((at for at in named if at > index), default=len(self.slots))
        if not slot.is_graded:
            if any(cell.kind == "code" for cell in self.added[end]) or end in self.typed:
                doubt = f"{called(slot)} is unanswered, but there is code of theirs by its test."
                self._doubt(doubt, self._tests_of(index))
            return []
        found = []
        for at in range(start, end):
            near, prompt = at in (index - 1, index), self.own.get(at)
            if at > start and at in self.typed and (near or self.typed[at].kind == slot.kind):
                found.append(self.typed.pop(at))
            elif at not in (start, index) and prompt and prompt.kind == "markdown":
                found.append(Cell(slot.kind, _new_lines(prompt, self.slots[at]), "", {}, {}))
            if at > start or near:
                taken = [c for c in self.added[at] if c.kind != "code" or slot.kind == "code"]
                self.added[at] = [cell for cell in self.added[at] if cell not in taken]
                found += [cell if cell.kind == slot.kind else _as(slot, cell) for cell in taken]
        found = [cell for cell in found if cell.text.strip()]
        if not found and any(self.added[at] for at in range(start + 1, end)):
            self._doubt(f"{called(slot)} is unanswered, but there are cells of theirs beside it.")
        return found

    def _keep_typed(self) -> None:
        """Show what else was typed into restored cells. Of that, only imports are run."""
        for index, cell in self.typed.items():
            slot = self.slots[index]
            if slot.kind != "code":
                self.added[index].insert(0, cell)
                continue
            quoted = "\n".join(f"    {line}" for line in cell.text.split("\n"))
            kept = [Cell("markdown", f"Typed into {called(slot)}, and not run:\n\n{quoted}")]
            kept += [Cell("code", line) for line in IMPORT.findall(cell.text)]
            self.added[index][:0] = kept
            if names_set(cell.text):
                self._doubt(f"code typed into {called(slot)} was not run.", self.slots[index:])

    def _assemble(self) -> None:
        result = self.result
        result.cells = list(self.added[-1])
        for index, slot in enumerate(self.slots):
            cell = self.own.get(index)
            if cell is None and not slot.name and slot.kind == "code" and slot.lines:
                self._note(f"{called(slot)} was missing, and was taken from the master.")
            cell = cell or Cell(slot.kind, slot.text, attachments=slot.cell.attachments, slot=index)
            if cell.kind != slot.kind and lines(cell.text) == slot.lines:
                cell.kind = slot.kind
            result.cells += [cell, *self.added[index]]
        answers = sum(slot.is_answer for slot in self.slots)
        result.answered = answers - len(result.blank)
        if answers and not result.answered:
            self._doubt("no answer cell differs from the notebook as it was released.")


def _as(slot: Slot, cell: Cell) -> Cell:
    """Prose found beside a code answer, as comments."""
    return replace(cell, text=re.sub(r"(?m)^", "# ", cell.text)) if slot.kind == "code" else cell


def _new_lines(cell: Cell, slot: Slot) -> str:
    given = {*slot.lines, *slot.hidden}
    return "\n".join(line for line in cell.text.split("\n") if line.strip() not in given).strip(
        "\n"
    )


def _fixed_copies(slot: Slot, copies: list[Cell]) -> list[Cell]:
    """One stands for the master's cell. Those that the student wrote in become added cells."""
    first = max(copies, key=lambda cell: lines(cell.text) == slot.lines)
    others = [c for c in copies if c is not first and not c.as_released and _new_lines(c, slot)]
    for cell in others:
        cell.slot = None
    return [first, *others]


def _join_halves(slots: list[Slot], cells: list[Cell]) -> list[Cell]:
    """Join the parts of an answer. Code that stands apart, or is a second version, stays apart."""
    joined: list[Cell] = []
    first: dict[int | None, Cell] = {}
    for cell in cells:
        head = first.setdefault(cell.slot, cell)
        if cell.slot is not None and head is not cell and slots[cell.slot].is_answer:
            is_half = joined[-1] is head and not names_set(head.text) & names_set(cell.text)
            if is_half or slots[cell.slot].kind != "code":
                head.text += (
                    f"\n{cell.text}" if slots[cell.slot].kind == "code" else f"\n\n{cell.text}"
                )
                head.attachments = head.attachments | cell.attachments
                continue
        joined.append(cell)
    return joined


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

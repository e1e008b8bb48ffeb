"""Work out which cell of the master each of a student's cells is, from the best evidence down."""

from collections import defaultdict
from dataclasses import replace
from difflib import SequenceMatcher

from autograder.store.code import lines, names_set, words
from autograder.store.notebook import Cell
from autograder.store.unit import Slot

SIMILAR = 0.6
MAX_WORDS = 1_000  # compared, of each cell: the comparison is quadratic
MAX_CANDIDATES = 50


def align(slots: list[Slot], cells: list[Cell]) -> list[Cell]:
    """The cells with `slot` set where it is known. Merged cells come back as several."""
    by_name = {slot.name: index for index, slot in enumerate(slots) if slot.name}
    for cell in cells:
        cell.slot = by_name.get(cell.name)
    _match_text(slots, cells)
    _match_ids(slots, cells)
    cells = _unmerge(slots, cells)
    for guess in (_sets_its_names, _looks_alike, _stands_in_its_place):
        for index in _absent(slots, cells):
            unknown = [cell for cell in _gap(cells, index) if cell.slot is None]
            candidates = [cell for cell in unknown if cell.text.strip() and not cell.as_released]
            if found := guess(slots[index], candidates[:MAX_CANDIDATES]):
                found.slot = index
    return cells


def _absent(slots: list[Slot], cells: list[Cell]) -> list[int]:
    return sorted(set(range(len(slots))) - {cell.slot for cell in cells})


def _gap(cells: list[Cell], index: int) -> list[Cell]:
    """The cells where an absent one should be, with the known cell on either side."""
    known = [(cell.slot, at) for at, cell in enumerate(cells) if cell.slot is not None]
    start = max(((slot, at) for slot, at in known if slot < index), default=(0, -1))[1]
    end = next((at for _, at in known if at > start), len(cells))
    return cells[max(start, 0) : end + 1]


def _match_text(slots: list[Slot], cells: list[Cell]) -> None:
    waiting = defaultdict(list)
    for index in _absent(slots, cells):
        if slots[index].lines:
            waiting[tuple(slots[index].lines)].append(index)
    previous = -1
    for cell in cells:
        if cell.slot is None and (same := waiting.get(tuple(lines(cell.text)))):
            cell.slot = next((index for index in same if index > previous), same[0])
            same.remove(cell.slot)
        previous = previous if cell.slot is None else cell.slot


def _match_ids(slots: list[Slot], cells: list[Cell]) -> None:
    by_id = {slot.cell.id: index for index, slot in enumerate(slots) if slot.cell.id}
    renumbered = any(
        by_id.get(cell.id, cell.slot) != cell.slot for cell in cells if cell.slot is not None
    )
    absent = set(_absent(slots, cells))
    for cell in [] if renumbered else cells:
        if cell.slot is None and by_id.get(cell.id) in absent:
            cell.slot = by_id[cell.id]


def _unmerge(slots: list[Slot], cells: list[Cell]) -> list[Cell]:
    """Cut the master's own text out of any cell that swallowed it."""
    for index in _absent(slots, cells):
        if not slots[index].is_answer:
            cells = _cut(cells, _gap(cells, index), slots[index], index)
    # An answer merged into a neighbour is what remains once the neighbour's text is cut out.
    for index in _absent(slots, cells):
        for host in _gap(cells, index) if slots[index].is_answer else []:
            if host.slot is not None and not slots[host.slot].is_answer:
                cells = _cut(cells, [host], slots[host.slot], host.slot)
    return cells


def _cut(cells: list[Cell], hosts: list[Cell], slot: Slot, index: int) -> list[Cell]:
    for host in hosts if slot.lines else []:
        before, found, after = f"\n{host.text}\n".partition(f"\n{slot.shown.strip()}\n")
        if not found or not (before + after).strip():
            continue
        first, last = (Cell(host.kind, text.strip("\n")) for text in (before, after))
        if host.slot is not None and host.slot < index:
            first = replace(host, text=first.text)
        elif host.slot is not None and host.slot > index:
            last = replace(host, text=last.text)
        parts = [first, Cell(slot.kind, slot.shown, slot=index), last]
        at = cells.index(host)
        return [*cells[:at], *(part for part in parts if part.text.strip()), *cells[at + 1 :]]
    return cells


def _sets_its_names(slot: Slot, candidates: list[Cell]) -> Cell | None:
    setters = [cell for cell in candidates if slot.names & names_set(cell.text)]
    return max(setters, key=lambda cell: cell.kind == "code", default=None)


def _looks_alike(slot: Slot, candidates: list[Cell]) -> Cell | None:
    if slot.is_answer:
        return None

    expected = words(slot.shown)[:MAX_WORDS]
    ratios = {
        cell: SequenceMatcher(None, expected, words(cell.text)[:MAX_WORDS]).ratio()
        for cell in candidates
    }
    return max((c for c in ratios if ratios[c] >= SIMILAR), key=ratios.__getitem__, default=None)


def _stands_in_its_place(slot: Slot, candidates: list[Cell]) -> Cell | None:
    if not slot.is_answer:
        return None
    # Merging gives prose the kind of its neighbour, so any kind will do for a written answer.
    suitable = [cell for cell in candidates if cell.kind == "code" or slot.kind != "code"]
    return max(suitable, key=lambda cell: cell.kind == slot.kind, default=None)

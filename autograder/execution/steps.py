"""A notebook as the runner takes it."""

import re
from dataclasses import dataclass

from autograder.store.notebook import Cell
from autograder.store.unit import Master

CHECK = re.compile(r"^\w+\.check\(\) *$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Step:
    """One code cell."""

    source: str  # what the student's worker runs
    is_test: bool = False  # an ordinary one, which the worker marks
    shown: str = ""  # all that later cells may find of such a test in the history
    for_judge: str = ""  # what the judge runs next
    is_judged: bool = False  # only the judge's outputs count


def steps_of(master: Master, cells: list[Cell]) -> dict[Cell, Step]:
    """The code cells, but for any that the master asks to skip. A lesson is not run at all."""
    steps = {}
    for cell in cells if any(slot.name for slot in master.slots) else []:
        slot = None if cell.slot is None else master.slots[cell.slot]
        if cell.kind != "code":
            continue
        if slot is None:
            steps[cell] = Step(cell.text)
        elif slot in master.judged:
            # The worker still runs the visible part: later cells may count on its imports.
            visible = CHECK.sub("pass", slot.shown) or "pass"
            steps[cell] = Step(visible, for_judge=master.for_judge[slot], is_judged=True)
        elif slot.is_test or "skip-execution" not in slot.cell.metadata.get("tags", ()):
            shown = slot.shown if slot.is_test else ""
            steps[cell] = Step(cell.text, slot.is_test, shown, master.for_judge.get(slot, ""))
    return steps

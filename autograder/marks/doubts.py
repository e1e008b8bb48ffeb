"""Signs, in how a notebook ran, that points were lost to something other than a wrong answer."""

import re
from collections.abc import Iterator

from autograder.store.code import variables
from autograder.store.notebook import Cell
from autograder.store.record import Outcome
from autograder.store.results import Reason
from autograder.store.unit import graded_names
from autograder.store.work import Notebook

# These count even with full marks. Any other cause counts if a later test lost points.
LIMITS = {"timeout", "memory", "disk", "processes", "crash", "not-run"}
ALWAYS = LIMITS | {"exit", "refused", "patched"}
MACHINE = LIMITS | {"refused", "package", "file", "display", "environment", "shell", "set-up"}
UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")
BELOW_THE_STUB = re.compile(r"^( *)raise NotImplementedError.*\n\s*^\1([^\s#].*)", re.MULTILINE)
OWN_NUMBERS = (
    "This question uses your own numbers. If you changed your identifier after you had worked it, "
    "tell your instructor."
)


def doubts(notebook: Notebook, outcomes: list[Outcome]) -> Iterator[Reason]:
    slots, student_has_run, start = notebook.master.slots, False, 0
    for cell, run in notebook.runs.items():
        slot = None if cell.slot is None else slots[cell.slot]
        start = start if cell.slot is None else cell.slot
        is_edited = slot is None or slot.text != cell.text
        student_has_run |= is_edited or bool(slot and slot.is_answer)
        where, later = slot or "an added cell", graded_names(slots[start:])
        for reason in run.reasons:
            text = f"{str(where)[0].upper()}{str(where)[1:]} {reason.text.rstrip('.')}."
            yield Reason(reason.code, text, None if reason.code in ALWAYS else later)

        causes = []
        is_given = slot and not (slot.is_test or slot.is_answer)
        if run.errors and is_given and (is_edited or not student_has_run) and not run.reasons:
            causes.append(("set-up", f"{where} stopped with {run.errors[0]}"))
        for undefined in filter(None, map(UNDEFINED.match, run.errors)):
            if _is_set_out_of_reach(undefined[1], cell, notebook):
                causes.append(("order", f"{undefined[1]} is set too late for {where}, or in text"))
        below = BELOW_THE_STUB.search(cell.text) if slot and slot.is_answer else None
        if slot and below and below[2].strip() not in slot.lines:
            causes.append(("misplaced", f"{slot} has its code below `raise NotImplementedError`"))
        for code, cause in causes:
            tests = graded_names([slot]) if slot and slot.is_test else later
            yield Reason(code, f"Points may be lost because {cause}.", tests)
    yield from _changed_identifier(notebook, outcomes)


def _is_set_out_of_reach(name: str, user: Cell, notebook: Notebook) -> bool:
    """Whether the code may have worked in the order that the student ran it."""
    slots, below = notebook.master.slots, notebook.cells.index(user)
    for position, cell in enumerate(notebook.cells):
        slot = None if cell.slot is None else slots[cell.slot]
        is_given = slot is not None and cell.text == slot.text
        text = slot.shown if slot and is_given else cell.text
        is_out_of_reach = position > below if cell.kind == "code" else not is_given
        if is_out_of_reach and name in text and name in variables(text)[0]:
            return True
    return False


def _changed_identifier(notebook: Notebook, outcomes: list[Outcome]) -> Iterator[Reason]:
    """Answers that were worked on the numbers of another identifier are marked on the wrong key."""
    marked = [(o, o.findings[0]) for o in outcomes if o.findings and not o.blank]
    personal = [(outcome, finding) for outcome, finding in marked if "identifier" in finding]
    shared = [finding["verdict"] == "right" for _, finding in marked if "identifier" not in finding]
    right = sum(finding["verdict"] == "right" for _, finding in personal)
    wrong = [o for o, found in personal if found["verdict"] == "wrong" and "mistake" not in found]
    warned = graded_names(notebook.master.slots[index] for index in notebook.warned)
    if told := tuple(outcome.name for outcome, _ in personal if outcome.name in warned):
        text = "The notebook shows that its identifier was changed after answers had been typed."
        yield Reason("changed-identifier", text, told)
    elif len(wrong) >= 2 * max(right, 1) and 2 * sum(shared) >= max(len(shared), 1):
        for outcome in wrong:
            outcome.error = outcome.error or OWN_NUMBERS
        yield Reason(
            "changed-identifier",
            f"{len(wrong)} answers on personal numbers are wrong in no known way, though the other "
            "questions went well. They may have been worked under another identifier.",
        )

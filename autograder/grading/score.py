"""Turn the run of a rebuilt notebook into points, findings and reasons to look again."""

import builtins
import hashlib
import re
from dataclasses import dataclass
from itertools import takewhile

from autograder.execution.jobs import CellRun, Output
from autograder.grading.cells import Cell, imports, names_set, words
from autograder.grading.inert import FINDING
from autograder.grading.layout import Doubt
from autograder.grading.master import Slot
from autograder.grading.record import Outcome
from autograder.grading.repair import Repaired

MAX_ANSWER, MAX_MESSAGE = 20_000, 2_000  # characters kept for the feedback
SHORTEST_SECRET = 12  # a shorter line, such as `else:`, gives nothing away
NUMPY_NUMBER = re.compile(r"(?:np\.\w+|array)\(([^,()]+)(?:, dtype=\w+)?\)")
FALSE = ("False", "np.False_", "array(False)")
FINDING_FIELDS = ("verdict", "answer", "mistake", "message", "reread", "identifier")
# These may be the fault of the grading machine or of the sandbox.
OUTSIDE_ERRORS = re.compile("ModuleNotFound|Import|FileNotFound|Permission|URL|Connection|OSError")
UNDEFINED = re.compile(r"name '(\w+)' is not defined")
BELOW_THE_STUB = re.compile(r"^( *)raise NotImplementedError.*\n\s*^\1([^\s#].*)", re.MULTILINE)


def score_test(outputs: list[Output], points: float) -> tuple[float, str]:
    """A test's points, and any doubt about them. This is nbgrader's rule, but for the last value:

    there, `False`, a numpy number and nonsense all earn full marks in silence.
    """
    if _error(outputs):
        return 0.0, ""
    for output in outputs:
        if output.get("name") == "stderr":
            return 0.0, "passed but wrote to stderr, which nbgrader scores as 0"
        if output["output_type"] == "execute_result":
            return _score_value(output["data"].get("text/plain", "").strip(), points)
    return points, ""


def _score_value(text: str, points: float) -> tuple[float, str]:
    if text in FALSE:
        return 0.0, ""
    wrapped = NUMPY_NUMBER.fullmatch(text)
    try:
        value = float(wrapped[1] if wrapped else text)
    except ValueError:
        unsure = re.match(r"(array\(|[(\[]).*\bFalse_?\b", text, re.DOTALL)
        return points, "ended in several values, some False, and got full points" if unsure else ""
    if 0 <= value <= points:
        return value, ""
    return points, f"ended in {value:g}, which is not from 0 to {points:g}, and got full points"


@dataclass
class Scorer:
    """Scores one notebook. `runs` has an entry for each cell that was run, its outputs checked."""

    repaired: Repaired
    runs: dict[Cell, CellRun]

    def __post_init__(self) -> None:
        self.master = self.repaired.master
        self.cells = {cell.slot: cell for cell in self.repaired.cells}
        self.doubts = list(self.repaired.doubts)
        self.outcomes = {
            slot: self._outcome(index, slot)
            for index, slot in enumerate(self.master.slots)
            if slot.is_graded
        }
        self._doubt_the_set_up()
        self._doubt_work_not_reached()

    @property
    def reasons(self) -> list[str]:
        lost = {s for s, o in self.outcomes.items() if o.score is not None and o.score < s.points}
        return [
            doubt.text
            for doubt in self.doubts
            if doubt.unless_right is None or lost.intersection(doubt.unless_right)
        ]

    def _outcome(self, index: int, slot: Slot) -> Outcome:
        answers = [self.cells[i] for i in slot.answers] if slot.is_test else self._written(index)
        blank = bool(slot.answers) and self.repaired.blank.issuperset(slot.answers)
        text = "" if blank else "\n\n".join(cell.text.strip() for cell in answers).strip()
        work = ascii((text, [cell.attachments for cell in answers]))
        digest = hashlib.sha256(work.encode()).hexdigest()[:16]
        outcome = Outcome(self.master.name, slot.name, None, digest, text[:MAX_ANSWER], blank)
        if not slot.is_test:
            outcome.score = 0.0 if blank else None
            return outcome
        run = self.runs.get(self.cells[index]) or CellRun([], problem="was not run")
        outcome.score, doubt = score_test(run.outputs, slot.points) if run.ran else (0.0, "")
        if doubt:
            self.doubts.append(Doubt(f"The test {slot.name} {doubt}."))
        reports = [output.get("data", {}).get(FINDING) for output in run.outputs]
        outcome.findings = [
            {key: self._safe(report[key]) for key in FINDING_FIELDS if key in report}
            for report in reports
            if report and "verdict" in report
        ]
        if outcome.score < slot.points and not blank:
            error = self._answer_error(answers) or _test_error(slot, run, bool(outcome.findings))
            outcome.error = self._safe(error)
            verdicts = {finding["verdict"] for finding in outcome.findings}
            outcome.blank = verdicts == {"blank"} and not error
        return outcome

    def _written(self, index: int) -> list[Cell]:
        """What a marker reads: an answer and any cells that continue it, or the work on a task."""
        slots, cells, own = self.master.slots, self.repaired.cells, self.cells[index]
        below = cells[cells.index(own) + 1 :]
        if not slots[index].is_task:
            return [
                own,
                *takewhile(lambda cell: cell.slot is None and cell.kind == own.kind, below),
            ]
        work = takewhile(lambda cell: cell.slot is None or not slots[cell.slot].is_graded, below)
        return [cell for cell in work if cell.slot is None or cell.text != slots[cell.slot].text]

    def _answer_error(self, answers: list[Cell]) -> str:
        for cell in reversed(answers):
            if cell in self.runs and (error := _error(self.runs[cell].outputs)):
                return f"Your cell stopped with {_describe(error)}"
        return ""

    def _safe(self, text: str) -> str:
        """Code in the same process can quote a test, so anything that does is withheld."""
        if any(line in text for line in self.master.hidden if len(line) >= SHORTEST_SECRET):
            return "(This message quoted a hidden test, and is not shown.)"
        return text[:MAX_MESSAGE]

    def _doubt_the_set_up(self) -> None:
        """Points may have been lost to a broken set-up, and not to a wrong answer."""
        slots, student_has_run = self.master.slots, False
        for cell, run in self.runs.items():
            slot = None if cell.slot is None else slots[cell.slot]
            student_has_run |= slot is None or slot.is_answer or slot.text != cell.text
            error = _error(run.outputs)
            is_given = slot is not None and not (slot.is_test or slot.is_answer)
            is_set_up = slot and is_given and (not student_has_run or slot.text != cell.text)
            if error and (is_set_up or OUTSIDE_ERRORS.match(error["ename"])):
                where = slot or "an added cell"
                cause = error["ename"] if slot and slot.hidden else self._safe(_describe(error))
                text = f"Points may be lost because {where} stopped with {cause[:200]}"
                self.doubts.append(Doubt(text, slots[cell.slot :]))
                return

    def _doubt_work_not_reached(self) -> None:
        """Code that is there, and that may have worked in the order that the student ran it."""
        slots = self.master.slots
        for cell, run in self.runs.items():
            if cell.slot is None:
                continue
            slot, texts = slots[cell.slot], []
            undefined = UNDEFINED.match((_error(run.outputs) or {}).get("evalue", ""))
            if undefined and self._is_set_out_of_reach(undefined[1], cell):
                texts.append(f"{undefined[1]} is set too late for {slot}, or not in a code cell")
            below = BELOW_THE_STUB.search(cell.text) if slot.is_answer else None
            if below and below[2].strip() not in slot.lines:
                texts.append(f"{slot} has its code below `raise NotImplementedError`")
            for text in texts:
                tests = [test for test in slots if test is slot or cell.slot in test.answers]
                self.doubts.append(Doubt(f"Points may be lost because {text}.", tests))

    def _is_set_out_of_reach(self, name: str, user: Cell) -> bool:
        slots, cells = self.master.slots, self.repaired.cells
        below = cells.index(user)
        return any(
            name in names_set(cell.text) or name in words(" ".join(imports(cell.text)))
            for position, cell in enumerate(cells)
            if position > below or cell.kind != "code"
            if cell.slot is None or cell.text != slots[cell.slot].text
        )


def _test_error(slot: Slot, run: CellRun, has_findings: bool) -> str:
    error = _error(run.outputs)
    if not run.ran:
        return "The test could not finish."
    if has_findings:
        return ""
    if error is None:
        noisy = any(output.get("name") == "stderr" for output in run.outputs)
        return "Your code wrote to stderr during the test, which counts as failing." * noisy
    if not slot.hidden:
        return f"The test stopped with {_describe(error)}"
    # The message of an error in a hidden test often holds the expected value.
    if error["ename"] == "AssertionError" or not hasattr(builtins, error["ename"]):
        return "The answer did not pass the test."
    return f"The test stopped with {error['ename']}."


def _error(outputs: list[Output]) -> Output | None:
    return next((output for output in outputs if output["output_type"] == "error"), None)


def _describe(error: Output) -> str:
    message = re.sub(r"<ipython-input-[\w-]+>, ", "", error["evalue"])
    return f"{error['ename']}: {message}".rstrip(": .") + "."

"""One student's work on its way from submitted/ to the jobs that run it, and back to a record."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from autograder import execution
from autograder.execution import CellRun, Job, Run
from autograder.gradebook import Entry, Key
from autograder.grading.cells import Cell
from autograder.grading.files import EXCHANGE_FILES, TIMESTAMP, Files, read_timestamp
from autograder.grading.identify import Found, Identifier
from autograder.grading.inert import inert_output
from autograder.grading.master import Master, Unit
from autograder.grading.record import Outcome, Record
from autograder.grading.repair import Repaired
from autograder.grading.score import Scorer


@dataclass(eq=False)
class Submission:
    student: str
    unit: Unit
    files: Files
    record: Record
    previous: Record | None
    submitted_at: datetime | None = None
    found: Found = field(default_factory=Found)
    runs: dict[str, dict[Cell, CellRun]] = field(default_factory=dict)  # by notebook

    def read(self, identifier: Identifier) -> None:
        self.found = identifier.find(self.files)
        self.record.failed = not self.found.notebooks
        self.record.reasons = list(self.found.problems)
        try:
            self.submitted_at = read_timestamp(self.files)
        except (ValueError, OverflowError):
            self.record.reasons.append(f"{TIMESTAMP} holds no date, so lateness is not known.")

    def jobs(self) -> list[Job]:
        return [
            Job((self, name), _for_execution(repaired), self.working_files(name))
            for name, repaired in self.found.notebooks.items()
        ]

    def working_files(self, notebook: str) -> dict[str, Path]:
        """The student's files as seen from their notebook, and the master's in place of theirs."""
        file, support = self.found.files.get(notebook, ""), self.unit.support.paths
        home = file[: file.rfind("/") + 1]
        theirs = {
            name.removeprefix(home): path
            for name, path in self.files.paths.items()
            if name != file and (name.startswith(home) or name in EXCHANGE_FILES)
        }
        folders = {str(folder) for name in support for folder in PurePosixPath(name).parents}
        return {
            name: path
            for name, path in theirs.items()
            if name not in folders and support.keys().isdisjoint(_folders_above(name))
        } | {name: path.resolve() for name, path in support.items()}

    def take(self, notebook: str, run: Run, ignored_stderr: str) -> None:
        """Accept a notebook's run. Nothing in its outputs can act after this."""
        self.runs[notebook] = {}
        for cell, ran in zip(_runnable(self.found.notebooks[notebook]), run.cells, strict=True):
            outputs = [inert_output(output, ran.execution_count) for output in ran.outputs]
            outputs = [output for output in outputs if not _is_ignored(output, ignored_stderr)]
            self.runs[notebook][cell] = replace(ran, outputs=outputs)
        self.record.reasons += self._about(notebook, run.concerns)

    @property
    def has_run(self) -> bool:
        return len(self.runs) == len(self.found.notebooks)

    def score(self) -> None:
        if self.record.failed:
            # Kept, so that a later attempt can still be compared with what was marked by hand.
            self.record.outcomes = self.previous.outcomes if self.previous else []
            return
        for master in self.unit.masters:
            if repaired := self.found.notebooks.get(master.name):
                scorer = Scorer(repaired, self.runs[master.name])
                self.record.outcomes += scorer.outcomes.values()
                self.record.reasons += self._about(master.name, scorer.reasons)
                self.record.repairs += self._about(master.name, repaired.repairs)
            else:
                self.record.outcomes += _not_handed_in(master)

    def outdated_marks(self, entry: Entry | None) -> set[Key]:
        """Note the manual marks that were given to another answer, or against another result."""
        before = {outcome.key: outcome for outcome in (self.previous or Record()).outcomes}
        outdated = set()
        for outcome in self.record.outcomes:
            with suppress(KeyError):
                mark, old = (entry or Entry()).marks[outcome.key], before.get(outcome.key)
                same = old and (old.digest, old.score) == (outcome.digest, outcome.score)
                still = old and old.outdated_mark == mark.manual and mark.unresolved
                if mark.manual is not None and (still or not same):
                    outcome.outdated_mark = mark.manual
                    outdated.add(outcome.key)
        return outdated

    def _about(self, notebook: str, sentences: list[str]) -> list[str]:
        prefix = f"{notebook}: " if len(self.unit.masters) > 1 else ""
        return [prefix + sentence for sentence in dict.fromkeys(sentences)]


def _runnable(repaired: Repaired) -> list[Cell]:
    """The code cells, but for any that the master asks to skip. A lesson is not run at all."""
    skipped = {
        index
        for index, slot in enumerate(repaired.master.slots)
        if not slot.is_test and "skip-execution" in slot.cell.metadata.get("tags", ())
    }
    cells = repaired.cells if repaired.master.graded else []
    return [cell for cell in cells if cell.kind == "code" and cell.slot not in skipped]


def _for_execution(repaired: Repaired) -> list[execution.Cell]:
    slots = repaired.master.slots
    return [
        execution.Cell(cell.text, is_answer=True)
        if cell.slot is None
        else slots[cell.slot].to_run(cell.text)
        for cell in _runnable(repaired)
    ]


def _folders_above(name: str) -> list[str]:
    return [name[:at] for at, character in enumerate(name) if character == "/"]


def _is_ignored(output: dict[str, str], pattern: str) -> bool:
    return bool(pattern and output.get("name") == "stderr" and re.search(pattern, output["text"]))


def _not_handed_in(master: Master) -> list[Outcome]:
    error = "This notebook was not found among the files that were handed in."
    return [Outcome(master.name, slot.name, 0.0, "", error=error) for slot in master.graded]

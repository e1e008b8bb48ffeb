"""What grading has to say that the gradebook has no column for. It lies beside the notebooks."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from autograder.gradebook import Entry
from autograder.grading.files import write_whole

RECORD = "grading.json"


@dataclass
class Outcome:
    """One graded cell."""

    notebook: str
    name: str
    score: float | None  # the automatic one
    digest: str  # of the answer
    answer: str = ""
    blank: bool = False
    error: str = ""
    findings: list[dict[str, str]] = field(default_factory=list)
    outdated_mark: float | None = None  # a manual mark that was given before the answer changed

    @property
    def key(self) -> tuple[str, str]:
        return self.notebook, self.name


@dataclass
class Record:
    fingerprint: str = ""  # of the submission and the master
    limits: str = ""
    failed: bool = False
    reasons: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)  # if it failed, those from before

    def describes(self, fingerprint: str, entry: Entry | None) -> bool:
        """Whether this is about the present work, and the gradebook holds the same scores."""
        saved = {key: _rough(mark.auto) for key, mark in (entry or Entry()).marks.items()}
        scores = {outcome.key: _rough(outcome.score) for outcome in self.outcomes}
        return self.fingerprint == fingerprint and (self.failed or saved == scores)

    def save(self, folder: Path) -> None:
        write_whole(folder / RECORD, json.dumps(self, default=vars))


def _rough(score: float | None) -> float | None:
    """Some databases keep a score in single precision."""
    return score and round(score, 3)


def read_record(folder: Path) -> Record | None:
    """The record in an autograded folder. Work without a readable one is graded again."""
    try:
        fields = json.loads((folder / RECORD).read_bytes())
        return Record(**fields | {"outcomes": [Outcome(**each) for each in fields["outcomes"]]})
    except (OSError, ValueError, TypeError, KeyError):
        return None

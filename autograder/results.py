"""What grading found, as the tables, the feedback and the class report read it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Status = Literal["graded", "review", "failed", "missing"]


@dataclass(frozen=True)
class Finding:
    """What one check in a test cell said about one answer."""

    verdict: str  # right, carried, partial, wrong, unreadable or blank
    answer: str = ""
    mistake: str = ""
    message: str = ""
    reread: str = ""


@dataclass(frozen=True)
class Question:
    """One graded cell of one student."""

    name: str
    max_score: float
    score: float | None  # None while a written answer waits for its mark
    written: bool = False
    comment: str = ""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Result:
    """One student's unit, with the manual marks that the gradebook holds now."""

    student_id: str
    status: Status
    max_score: float
    reasons: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    submitted_at: datetime | None = None

    @property
    def unmarked(self) -> int:
        return sum(question.score is None for question in self.questions)

    @property
    def score(self) -> float | None:
        """The points so far. Work that was not graded has no score, which is not a zero."""
        if self.status in ("failed", "missing"):
            return None
        return sum(question.score or 0.0 for question in self.questions)

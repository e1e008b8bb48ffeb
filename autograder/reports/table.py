"""grades/UNIT.csv: a row for each student, and a column for each graded cell."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from autograder.reports.pages import points
from autograder.store.files import write_whole
from autograder.store.folder import CourseFolder
from autograder.store.results import Result
from autograder.store.unit import load_unit

COLUMNS = ["student_id", "status", "score", "max_score", "reason"]


def as_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text


def write_table(folder: CourseFolder, unit: str, results: Sequence[Result]) -> Path:
    labels = [slot.label for slot in load_unit(folder, unit, {}).graded.values()]
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow([*COLUMNS, *map(as_text, labels)])
    for result in results:
        scores = {question.name: question.score for question in result.questions}
        rows.writerow(
            [as_text(result.student_id), result.status]
            + [_number(None if result.held else result.score), _number(result.max_score)]
            + [as_text(_reason(result))]
            + [_number(scores.get(label)) for label in labels]
        )
    path = folder.grades / f"{unit}.csv"
    write_whole(path, text.getvalue())
    return path


def _number(value: float | None) -> str:
    return "" if value is None else points(value)


def _reason(result: Result) -> str:
    sentences = list(map(str, result.reasons))
    if result.penalty:
        note = f" ({result.penalty_note})" if result.penalty_note else ""
        sentences.append(f"Late penalty: {points(result.penalty)}{note}.")
    return " ".join(sentences)

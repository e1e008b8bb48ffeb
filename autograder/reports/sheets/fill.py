"""Match students to the rows of a sheet, and put their marks in it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from autograder.reports.sheets.columns import words
from autograder.reports.sheets.platforms import Row, Sheet, number
from autograder.reports.sheets.table import Changes
from autograder.store.errors import UserError
from autograder.store.roster import PLATFORM_NAMES, Student

# What a platform puts where there is no mark yet, and where there must be none.
NO_MARK = {"", "-", "needs grading", "needs marking", "in progress"}
EXCUSED = {"ex", "n/a", "exempt"}


@dataclass
class Filled:
    changes: Changes = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)


def match_rows(sheet: Sheet, students: Iterable[Student]) -> dict[str, Row]:
    """Each student's row, by id. A name never makes a match, and a doubt stops the export."""
    if not sheet.rows:
        raise UserError("The sheet has a header, but no row with a student's id.")
    by_key, by_alias = defaultdict(set), defaultdict(set)
    for row in sheet.rows:
        if re.fullmatch(r"\d[.,]\d+[Ee]\+\d+", row.key):
            raise UserError(
                f"A spreadsheet has rounded the id in row {row.index + 1} to {row.key}. "
                "Download the sheet again, and give it as it comes."
            )
        by_key[_plain_id(row.key)].add(row)
        for alias in row.aliases:
            by_alias[_plain_id(alias)].add(row)
            by_alias[_plain_id(alias.partition("@")[0])].add(row)

    students = list(students)
    _check_platform(sheet, students)
    owners: dict[Row, Student] = {}
    for student in students:
        index = by_key if student.platform == sheet.platform else by_alias
        rows = {row for key in student.keys for row in index.get(_plain_id(key), ())}
        if len(rows) > 1:
            lines = " and ".join(f"{n + 1}" for n in sorted(row.index for row in rows))
            raise UserError(f"{student.id} fits rows {lines} of the sheet. Delete the wrong one.")
        for row in rows:
            if (other := owners.setdefault(row, student)) is not student:
                raise UserError(
                    f"{other.id} and {student.id} both fit row {row.index + 1} of the sheet. Move "
                    "the work that should not count out of submitted/, and grade again."
                )
    if students and not owners:
        raise UserError(
            f"No student in the sheet handed in this unit: it has ids such as "
            f"{sheet.rows[0].key}, the work such as "
            f"{students[0].keys[0]}. Is it the sheet of another course or assignment?"
        )
    if sheet.platform == "moodle":
        _check_names(owners, students)
    return {student.id: row for row, student in owners.items()}


def _plain_id(text: str) -> str:
    """A spreadsheet turns `00123` into `123` or `123.0`."""
    digits = re.fullmatch(r"'?0*(\d+)(?:[.,]0{1,2})?", text.strip())
    return digits[1] if digits else text.strip().casefold()


def _check_platform(sheet: Sheet, students: list[Student]) -> None:
    for student in students:
        if student.platform not in (sheet.platform, "folder"):
            raise UserError(
                f"The work of {student.id} came from {PLATFORM_NAMES[student.platform]}, "
                f"but the sheet is from {PLATFORM_NAMES[sheet.platform]}."
            )
        if student.anonymous:
            raise UserError(
                f"Canvas hid the names in this download ({student.id}), and its sheet has no such "
                "ids. Turn anonymous grading off, download the work again and collect it: the "
                "marks carry over."
            )


def _check_names(owners: dict[Row, Student], students: list[Student]) -> None:
    """A participant id means nothing in another assignment's worksheet."""
    names = {tuple(words(student.name)) for student in students if student.name}
    for row, student in owners.items():
        name, own = tuple(words(row.name)), tuple(words(student.name))
        if student.platform == "moodle" and name != own and name in names:
            raise UserError(
                f"Participant {row.key} is {row.name} in the sheet and {student.name} in the "
                "download. Is it the worksheet of another assignment?"
            )


def scale(sheet: Sheet, max_score: float) -> float:
    """What one of our points is worth in the sheet's column."""
    maximum = number(sheet.maximum)
    if sheet.maximum and (maximum is None or re.fullmatch(r"[1-9]\d*[.,]\d{3}", sheet.maximum)):
        raise UserError(f"Cannot be sure of the maximum of `{sheet.title}`: {sheet.maximum!r}.")
    return maximum / max_score if maximum and max_score else 1.0


def fill(sheet: Sheet, marks: dict[Row, float], replace: bool) -> Filled:
    """Put marks in empty cells. A different mark that is there already stays unless `replace`."""
    samples = [sheet.maximum, *(row.mark for row in sheet.rows)]
    decimal = next((m[1] for text in samples if (m := re.fullmatch(r"\d+([.,])\d+", text))), ".")
    filled = Filled()
    for row, mark in marks.items():
        text = f"{mark:.2f}".rstrip("0").rstrip(".").replace(".", decimal)
        if number(row.mark) == number(text):
            continue
        conflict = f"{describe(row)}: the sheet has {row.mark}, the gradebook {text}"
        if has_mark(row):
            if not replace or row.mark.casefold() in EXCUSED:
                filled.kept.append(conflict)
                continue
            filled.replaced.append(conflict)
        filled.changes[row.index, sheet.column] = text
    return filled


def has_mark(row: Row) -> bool:
    return row.mark.casefold() not in NO_MARK


def describe(row: Row) -> str:
    return f"{row.name} ({row.key})" if row.name else row.key


def is_student_view(row: Row) -> bool:
    """The account that Canvas and Blackboard make for an instructor's preview."""
    return row.name == "Student, Test" or row.key.endswith("_previewuser")

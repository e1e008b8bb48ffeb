"""Send the marks back: the table, the platform's sheet, the feedback and the class report."""

from dataclasses import dataclass, field
from pathlib import Path

from autograder.marks.penalties import Cohort, Marks, load_cohort, penalise
from autograder.reports.class_report import write_report
from autograder.reports.feedback import write_feedback
from autograder.reports.sheets.columns import Wanted
from autograder.reports.sheets.dates import read_time
from autograder.reports.sheets.fill import (
    describe,
    fill,
    has_mark,
    is_student_view,
    match_rows,
    scale,
)
from autograder.reports.sheets.platforms import Row, Sheet, read_sheet
from autograder.reports.sheets.table import ExcelTable
from autograder.reports.table import write_table
from autograder.store.errors import UserError
from autograder.store.files import keep_replaced, write_whole, write_zip
from autograder.store.folder import CourseFolder
from autograder.store.results import Result
from autograder.store.roster import collected_folder, save_roster


@dataclass
class Exported:
    results: list[Result]
    files: dict[str, Path] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    lists: dict[str, list[str]] = field(default_factory=dict)


def export(
    folder: CourseFolder,
    unit: str,
    into: Path | None = None,
    column: str | None = None,
    overwrite: bool = False,
) -> Exported:
    cohort = _graded_cohort(folder, unit)
    sheet, rows = None, {}
    if into:
        sheet = read_sheet(into, _wanted(folder, unit, cohort, column))
        rows = match_rows(sheet, cohort.students.values())
        for name, row in rows.items():
            if name in cohort.attempts and (time := read_time(row.time)):
                cohort.attempts[name].time = time.isoformat()
    marks = penalise(folder, unit, cohort)

    exported = Exported(marks.results, lists=_lists(cohort, marks, with_missing=sheet is None))
    final = sum(result.is_final for result in marks.results)
    exported.summary.append(f"Final marks: {final} of the {len(cohort.students)} who handed in.")
    absent = None
    if into and sheet:
        _fill_sheet(folder, unit, into.name, sheet, rows, overwrite, exported)
        taken = set(rows.values())
        absent = [describe(row) for row in sheet.rows if not (row in taken or is_student_view(row))]
        exported.lists["Left empty: nothing handed in"] = absent
        if cohort.roster:
            save_roster(folder.root, unit, cohort.roster)  # Moodle's times are in its sheet alone
    write_feedback(folder, unit, marks.results)
    exported.files["Marks by question"] = write_table(folder, unit, marks.results)
    exported.files["Feedback to upload"] = _pack_feedback(folder, unit, cohort)
    exported.files["Class report"] = write_report(folder, unit, marks.results, absent, marks.doubts)
    return exported


def report(folder: CourseFolder, unit: str) -> Path:
    marks = penalise(folder, unit, _graded_cohort(folder, unit))
    return write_report(folder, unit, marks.results, doubts=marks.doubts)


def _graded_cohort(folder: CourseFolder, unit: str) -> Cohort:
    cohort = load_cohort(folder, unit)
    if all(result.stale or result.status == "missing" for result in cohort.results):
        raise UserError(f"{unit} has no up-to-date marks. Run `autograder grade {unit}` first.")
    return cohort


def _wanted(folder: CourseFolder, unit: str, cohort: Cohort, column: str | None) -> Wanted:
    titles = (s.label.removesuffix(s.keys[0]) for s in cohort.students.values() if s.label)
    memo = _column_memo(folder, unit)
    earlier = memo.read_text(encoding="utf-8", errors="replace") if memo.exists() else ""
    return Wanted(unit, set(folder.units()) - {unit}, column, next(titles, ""), earlier)


def _column_memo(folder: CourseFolder, unit: str) -> Path:
    """Once the marks are uploaded, their column is no longer the empty one."""
    return collected_folder(folder.root, unit) / "column.txt"


def _lists(cohort: Cohort, marks: Marks, with_missing: bool) -> dict[str, list[str]]:
    def why(result: Result) -> str:
        return f"{result.student_id}: {result.why}"

    scored = [result for result in marks.results if result.score is not None]
    missing = [result.student_id for result in marks.results if result.status == "missing"]
    return {
        "Left empty: could not be graded": [why(r) for r in marks.results if r.status == "failed"],
        "Left empty: held back until you decide": [why(r) for r in scored if r.held],
        "Left empty: still to be marked, with `autograder mark`": [
            f"{result.student_id}: {', '.join(q.name for q in result.questions if q.score is None)}"
            for result in scored
            if result.unmarked and not result.held
        ],
        "Left empty: nothing handed in": missing if with_missing else [],
        "Look at these before you upload": [why(r) for r in scored if r.reasons and not r.held],
        "Marked on an attempt that is not the latest collected": [
            name
            for name, attempt in cohort.attempts.items()
            if cohort.students[name].passes_over(attempt)
        ],
        "Late": [f"{r.student_id}: {r.penalty_note}" for r in scored if r.penalty_note],
        "No late penalty taken, for want of facts": marks.doubts,
    }


def _fill_sheet(
    folder: CourseFolder,
    unit: str,
    name: str,
    sheet: Sheet,
    rows: dict[str, Row],
    overwrite: bool,
    exported: Exported,
) -> None:
    if name.casefold() == f"{unit}.csv".casefold():
        name = f"{unit}-sheet.csv"  # the table by question has the other name
    results = [result for result in exported.results if result.status != "missing"]
    max_score = results[0].max_score
    worth = scale(sheet, max_score)
    final = {
        rows[result.student_id]: (result.score or 0) * worth
        for result in results
        if result.is_final and result.student_id in rows
    }
    filled = fill(sheet, final, overwrite)
    path, data = folder.grades / name, sheet.table.with_changes(filled.changes)
    if path.exists() and path.read_bytes() != data:
        keep_replaced(folder.root, path)
        exported.summary.append(f"The earlier grades/{name} is kept in replaced/.")
    write_whole(path, data)
    write_whole(_column_memo(folder, unit), sheet.title)

    exported.files["Sheet to upload"] = path
    exported.summary.append(f"Written in the column `{sheet.title}`: {len(filled.changes)}.")
    if worth != 1:
        exported.summary.append(f"They are scaled from {max_score:g} points to {sheet.maximum}.")
    if sheet.header:
        exported.summary.append("Delete the rows above the header before you upload the sheet.")
    if isinstance(sheet.table, ExcelTable):
        exported.summary.append("Save the workbook as CSV before you upload it.")
    exported.lists |= {
        "No final mark here, so the sheet's mark stays": [
            f"{describe(row)}: {row.mark}"
            for row in sheet.rows
            if has_mark(row) and row not in final
        ],
        "Not written: the sheet's mark stays (--replace writes over a number)": filled.kept,
        "Written over": filled.replaced,
        "Not in the sheet": [r.student_id for r in results if r.student_id not in rows],
    }


def _pack_feedback(folder: CourseFolder, unit: str, cohort: Cohort) -> Path:
    """Canvas and Moodle tell whose a file is from the start of its name, as in their download."""
    files = {}
    for result in cohort.results:
        name = result.student_id
        if result.is_final or (result.status == "failed" and not result.stale):
            prefix = cohort.attempts[name].prefix if name in cohort.attempts else ""
            prefix = prefix or next(
                (a.prefix for a in reversed(cohort.students[name].attempts) if a.prefix), f"{name}/"
            )
            for page in sorted(folder.feedback(name, unit).glob("*.html")):
                files[f"{prefix}{page.stem}_feedback.html"] = page.read_bytes()
    path = folder.grades / f"{unit}-feedback.zip"
    write_zip(path, files)
    return path

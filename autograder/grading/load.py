"""Read a unit's results from the gradebook and the records, without running anything."""

from collections import defaultdict
from dataclasses import replace

from autograder.folder import CourseFolder
from autograder.gradebook import Entry, Gradebook, Mark
from autograder.grading.files import submitted_files
from autograder.grading.master import Slot, Unit, load_unit
from autograder.grading.record import Outcome, Record, read_record
from autograder.lms.roster import ids_of_other_units
from autograder.results import Finding, Question, Result, Status

MAX_NAMED = 5  # classmates named in one reason


def load_results(folder: CourseFolder, unit: str) -> list[Result]:
    """A result for each student in the gradebook or in submitted/, in the order of their ids."""
    with folder.lock(), Gradebook(folder) as book:
        work = load_unit(folder, unit, book.cells(unit))
        entries, submitters = book.entries(unit), set(folder.submitters(unit))
        results, identifiers = [], {}
        enrolled = set(filter(folder.includes, book.students()))
        for student in sorted(submitters | enrolled - ids_of_other_units(folder.root, unit)):
            entry = entries.get(student)
            if student not in submitters:
                gone = "The gradebook holds marks for work that is no longer in submitted/."
                results.append(Result(student, "missing", work.max_score, (gone,) if entry else ()))
                continue
            files = submitted_files(folder.submitted(student, unit), folder.ignored)
            record = read_record(folder.autograded(student, unit))
            if not record or not record.describes(work.fingerprint(files), entry):
                results.append(_stale(student, work, record))
            elif record.failed:
                results.append(Result(student, "failed", work.max_score, tuple(record.reasons)))
            else:
                results.append(_scored(student, work, record, entry or Entry()))
                identifiers[student] = _identifiers(record)
    return _with_identifiers_checked(results, identifiers)


def _stale(student: str, unit: Unit, record: Record | None) -> Result:
    cause = "The work or its master has changed since grading" if record else "Not graded yet"
    reason = f"{cause}: run `autograder grade {unit.name}`."
    return Result(student, "failed", unit.max_score, (reason,), stale=True)


def _scored(student: str, unit: Unit, record: Record, entry: Entry) -> Result:
    slots = {(master.name, slot.name): slot for master in unit.masters for slot in master.graded}
    questions, reasons = [], list(record.reasons)
    for outcome in record.outcomes:
        slot, mark = slots[outcome.key], entry.marks[outcome.key]
        score, doubt = _score(slot, mark, outcome)
        reasons += [doubt] if doubt else []
        comments = [entry.comments.get((outcome.notebook, name)) for name in slot.comments]
        findings = [
            Finding(**{key: text for key, text in finding.items() if key != "identifier"})
            for finding in outcome.findings
        ]
        questions.append(
            Question(
                slot.label,
                slot.points,
                score,
                written=not slot.is_test,
                comment="\n\n".join(filter(None, comments)),
                findings=tuple(findings),
                notebook=outcome.notebook,
                title=slot.title,
                answer="" if outcome.blank else outcome.answer,
                error="No answer was given." if outcome.blank and not score else outcome.error,
            )
        )
    status: Status = "review" if reasons else "graded"
    if all(outcome.blank for outcome in record.outcomes):
        reasons.append("No question is answered. It may be the wrong copy.")
    return Result(
        student,
        status,
        unit.max_score,
        tuple(reasons),
        tuple(record.repairs),
        tuple(questions),
        entry.submitted_at,
        entry.penalty,
    )


def _score(slot: Slot, mark: Mark, outcome: Outcome) -> tuple[float | None, str]:
    """A cell's points as nbgrader adds them up, and any doubt about its manual mark."""
    extra = mark.extra or 0.0
    if mark.manual is None:
        return (None if mark.auto is None else mark.auto + extra), ""
    about = f"The manual mark for {slot.label}, {mark.manual:g},"
    if not 0 <= mark.manual <= slot.points:
        return None, f"{about} is not from 0 to {slot.points:g}."
    if mark.unresolved and mark.manual == outcome.outdated_mark:
        advice = "Change it in the formgrader, or press Resolve there."
        return mark.manual + extra, f"{about} may be for an earlier answer or test. {advice}"
    return mark.manual + extra, ""


def _identifiers(record: Record) -> set[str]:
    findings = [finding for outcome in record.outcomes for finding in outcome.findings]
    return {finding["identifier"] for finding in findings if "identifier" in finding}


def _with_identifiers_checked(
    results: list[Result], identifiers: dict[str, set[str]]
) -> list[Result]:
    """Personal numbers are only personal if each student typed an identifier of their own."""
    users = defaultdict(list)
    for student, typed in identifiers.items():
        for identifier in typed:
            users[identifier].append(student)

    def checked(result: Result) -> Result:
        reasons = []
        for identifier in sorted(identifiers.get(result.student_id, ())):
            sharing = users[identifier]
            if not identifier:
                reasons.append("No identifier was typed, so the numbers are not personal.")
            elif len(sharing) > 1:
                named = [s for s in sharing[: MAX_NAMED + 1] if s != result.student_id][:MAX_NAMED]
                more = len(sharing) - 1 - len(named)
                others = ", ".join(named) + (f" and {more} more" if more else "")
                reasons.append(f'The identifier "{identifier}" is shared with {others}.')
        return (
            replace(result, status="review", reasons=(*result.reasons, *reasons))
            if reasons
            else result
        )

    return list(map(checked, results))

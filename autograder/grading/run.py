"""The `grade` command: start the workers, grade what has changed, and report."""

from collections.abc import Callable, Iterable

from autograder.errors import UserError
from autograder.execution import Executor, Limits
from autograder.folder import CourseFolder
from autograder.grading.master import load_unit
from autograder.results import Result

NO_TIMEOUT = 24 * 3600.0  # for a course that switches nbgrader's off

Progress = Callable[[Iterable[None], int], Iterable[None]]


def grade(
    folder: CourseFolder,
    unit: str,
    *,
    timeout: float | None = None,
    sandbox: bool = True,
    force: bool = False,
    quiet: bool = False,
) -> list[Result]:
    """Grade a unit, and write its feedback and its table. `timeout` is for each cell."""
    with folder.lock(), Grader(folder, unit, timeout, sandbox) as grader:
        # Imported here, on a core that is idle while the workers warm up.
        from autograder.lms.marks import load_marks
        from autograder.reports import feedback, summary, table

        students = folder.submitters(unit)
        graded = grader.grade(students, force, _silent if quiet else summary.progress)
        results = load_marks(folder, unit).results
        feedback.write_feedback(folder, unit, results)
        table.write_table(folder, unit, results)
    if not quiet:
        summary.print_run(folder, unit, graded, len(students))
        summary.print_summary(folder, unit, results)
    return results


def _silent(steps: Iterable[None], total: int) -> Iterable[None]:
    return steps


class Grader:
    """Warm workers for one unit. Use it in a `with` block, and hold the course's lock."""

    def __init__(
        self, folder: CourseFolder, unit: str, timeout: float | None, sandbox: bool
    ) -> None:
        if timeout is None:
            timeout = _course_timeout(folder)
        if not timeout > 0:
            raise UserError(f"The timeout must be more than 0 seconds, not {timeout:g}.")
        masters = load_unit(folder, unit, stored={}).masters
        slots = [slot for master in masters for slot in master.slots if slot.kind == "code"]
        self._folder, self._unit = folder, unit
        self._limits = f"timeout {timeout:g} s, sandbox {'on' if sandbox else 'off'}"
        self._executor = Executor(
            [slot.to_run(slot.cell.text) for slot in slots],
            master_folder=folder.source(unit),
            limits=Limits(timeout=timeout),
            sandbox=sandbox,
            hidden=folder.private_places(unit),
        )

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *exception: object) -> None:
        self._executor.__exit__(*exception)

    def grade(self, students: list[str], force: bool = False, progress: Progress = _silent) -> int:
        """Grade those of the students whose work has changed, and say how many that was."""
        from autograder.gradebook import Gradebook
        from autograder.grading.marking import Marking

        with Gradebook(self._folder) as book:
            marking = Marking(self._folder, book, self._unit)
            pending = marking.pending(students, self._limits, force)
            total = len(pending)
            return sum(1 for _ in progress(marking.grade(pending, self._executor), total))


def _course_timeout(folder: CourseFolder) -> float:
    inherited = folder.setting("ExecutePreprocessor.timeout", Limits.timeout)
    seconds = folder.setting("Execute.timeout", inherited)
    return NO_TIMEOUT if seconds is None or seconds <= 0 else seconds

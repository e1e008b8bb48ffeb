"""What `grade` shows in the terminal."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from autograder.folder import CourseFolder
from autograder.reports.pages import points
from autograder.results import Result
from autograder.terminal import say, short

MAX_MISSING_NAMED = 20


def progress(steps: Iterable[None], total: int) -> Iterable[None]:
    if not (total and sys.stderr.isatty()):
        return steps
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(steps, "Grading", total, console=console, transient=True, refresh_per_second=4)


def print_run(folder: CourseFolder, unit: str, graded: int, submitted: int) -> None:
    if not submitted:
        say(f"Nothing is handed in: there is no folder {short(folder.submitted('*', unit))}.")
    elif graded < submitted:
        say(f"{submitted - graded} of {submitted} submissions had not changed since the last run.")


def print_summary(folder: CourseFolder, unit: str, results: Sequence[Result]) -> None:
    """The counts, who needs a look and why, and where the marks and the feedback are."""
    counts: Counter[str] = Counter(result.status for result in results)
    states = ("graded", "review", "failed", "missing")
    say(f"{unit}: " + ", ".join(f"{counts[state]} {state}" for state in states))
    if scores := [result.score for result in results if result.score is not None]:
        mean = points(round(sum(scores) / len(scores), 1))
        say(f"Mean score: {mean} of {points(results[0].max_score)}")
    if unmarked := sum(result.unmarked for result in results):
        say(f"Answers still to be marked by hand, and not yet in the scores: {unmarked}")

    for state, heading in (
        ("failed", "Could not be graded"),
        ("review", "Scored, but have a look"),
        ("graded", "Graded, with a remark"),
    ):
        if listed := [result for result in results if result.status == state and result.reasons]:
            say(f"\n{heading}:")
        for result in listed:
            say("\n    ".join([f"  {result.student_id}", *result.reasons]))
    if missing := [result.student_id for result in results if result.status == "missing"]:
        more = ", ..." if len(missing) > MAX_MISSING_NAMED else ""
        say(f"\nNothing handed in: {', '.join(missing[:MAX_MISSING_NAMED])}{more}")
    say(f"\nMarks:    {short(folder.grades / f'{unit}.csv')}")
    say(f"Feedback: {short(folder.feedback('*', unit))}")

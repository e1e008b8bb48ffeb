"""Check a master before it is released."""

from autograder.authoring.trial import grade_apart, one_unit_course
from autograder.folder import CourseFolder
from autograder.releasing import leaks
from autograder.releasing.release import draft_release
from autograder.results import Result
from autograder.sources import master_paths
from autograder.terminal import explain


def verify(folder: CourseFolder, unit: str, sandbox: bool) -> dict[str, list[str]]:
    """Each thing that should hold, with what was found against it."""
    draft = draft_release(folder, unit)
    masters = {path.name: path.read_bytes() for path in master_paths(folder.source(unit))}
    submissions = {"solution": masters, "blank": {name: draft.files[name] for name in masters}}
    results = grade_apart(one_unit_course(folder, unit), unit, submissions, sandbox)
    solution, blank = results["solution"], results["blank"]
    tests = [question for question in solution.questions if not question.written]
    lost = [
        f"{test.name} earns {test.score:g} of {test.max_score:g}. {' '.join(explain(test))}"
        for test in tests
        if test.score != test.max_score
    ]
    if solution.status != "failed" and not solution.max_score:
        lost.append("no cell has any points")
    given = [f"{q.name} earns {q.score:g}" for q in blank.questions if q.score and not q.written]
    points = sum(test.max_score for test in tests)
    return {
        f"The solution earns all {points:g} automatic points": _failure(solution) + lost,
        "A blank copy earns none": _failure(blank) + given,
        "Nothing leaks to the students": leaks.repeated_secrets(draft.files, draft.secrets),
    }


def _failure(result: Result) -> list[str]:
    return list(result.reasons) if result.status == "failed" else []

"""A small offline page for each student and notebook, where nbgrader's exchange looks for it."""

import shutil
from collections.abc import Sequence

from autograder.reports.pages import render
from autograder.store.files import EXCHANGE_FILES, write_whole
from autograder.store.folder import CourseFolder
from autograder.store.results import Result
from autograder.store.unit import load_unit


def feedback_page(unit: str, notebook: str, result: Result) -> str:
    questions = [question for question in result.questions if question.notebook == notebook]
    part = notebook if len(questions) < len(result.questions) else ""
    return render("feedback.html", unit=unit, notebook=part, result=result, questions=questions)


def write_feedback(folder: CourseFolder, unit: str, results: Sequence[Result]) -> None:
    """Write feedback/STUDENT/UNIT/NOTEBOOK.html for everyone who handed something in."""
    notebooks = [master.name for master in load_unit(folder, unit, {}).masters if master.graded]
    for result in results:
        if result.status == "missing":
            continue
        place = folder.feedback(result.student_id, unit)
        for notebook in notebooks:
            write_whole(place / f"{notebook}.html", feedback_page(unit, notebook, result))
        graded = folder.autograded(result.student_id, unit)
        for name in EXCHANGE_FILES:
            (place / name).unlink(missing_ok=True)
            if (graded / name).exists():
                shutil.copyfile(graded / name, place / name)

"""This project's commands behind nbgrader's own, and so behind the formgrader's buttons.

A course may name the exporter that each of nbgrader's converters makes as it starts. These take
over from there, since nbgrader's own loop would first delete what was graded or released.
"""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter
from nbgrader.converters import NbGraderException
from traitlets import Bool

from autograder.authoring.release import release
from autograder.commands.grade import grade
from autograder.marks.penalties import load_marks
from autograder.reports.feedback import write_feedback
from autograder.store.errors import UserError
from autograder.store.folder import CourseFolder


class TakingOver(HTMLExporter):
    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        self.converter, parent.convert_notebooks = parent, self._convert

    def _convert(self) -> None:
        converter, asked = self.converter, self.converter.coursedir
        folder = CourseFolder(Path.cwd(), self.config)  # nbgrader has changed to the course's root
        try:
            converter.run_pre_convert_hook()
            for unit in _fitting(folder.units(), asked.assignment_id):
                with folder.lock():
                    self.run(folder, unit, _fitting(folder.submitters(unit), asked.student_id))
            converter.run_post_convert_hook()
        except UserError as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def run(self, folder: CourseFolder, unit: str, students: list[str]) -> None:
        raise NotImplementedError


class Grading(TakingOver):
    sandbox = Bool(True, help="Whether to confine the students' code.").tag(config=True)

    def run(self, folder: CourseFolder, unit: str, students: list[str]) -> None:
        options = {"sandbox": self.sandbox, "force": self.converter.force, "quiet": True}
        results = grade(folder, unit, only=students, **options)
        results = [result for result in results if result.student_id in students]
        for result in results:
            if result.reasons:
                self.converter.log.warning("%s: %s", result.student_id, result.why)
        if failed := [result.student_id for result in results if result.status == "failed"]:
            raise UserError(f"Could not be graded: {', '.join(failed)}.")


class Feedback(TakingOver):
    """This project's page in place of nbgrader's, which shows the hidden tests."""

    def run(self, folder: CourseFolder, unit: str, students: list[str]) -> None:
        results = load_marks(folder, unit).results
        write_feedback(folder, unit, [each for each in results if each.student_id in students])


class Releasing(TakingOver):
    def run(self, folder: CourseFolder, unit: str, students: list[str]) -> None:
        if folder.release(unit).exists() and not self.converter.force:
            self.converter.log.info("Skipping existing assignment: %s", folder.release(unit))
            return
        for heading, lines in release(folder, unit).lists.items():
            if lines:
                self.converter.log.warning("%s:\n  %s", heading, "\n  ".join(lines))


def _fitting(names: list[str], asked: str) -> list[str]:
    return [asked] if asked in names else [name for name in names if fnmatchcase(name, asked)]

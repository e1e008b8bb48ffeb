"""The same grading and feedback behind nbgrader's own commands and the formgrader's buttons.

nbgrader hands each submitted file to an exporter, and a course may name its own. One is used here
in place of preprocessors, since those never see a file that nbformat cannot read.
"""

from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from traitlets import Bool

from autograder.errors import UserError
from autograder.folder import CourseFolder
from autograder.grading.record import Record, read_record
from autograder.grading.run import Grader
from autograder.lms.marks import load_marks
from autograder.reports.feedback import feedback_page
from autograder.results import Result


class Grading(NotebookExporter):
    sandbox = Bool(True, help="Whether to confine the students' code.").tag(config=True)

    _graded: tuple[str, str] | None = None

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        """nbgrader calls this twice for each notebook. The first call grades the submission."""
        folder = CourseFolder(Path.cwd(), self.config)  # nbgrader has changed to the course's root
        where = resources["nbgrader"]
        student, unit = where["student"], where["assignment"]
        place = folder.autograded(student, unit)
        if self._graded != (student, unit):
            with folder.lock(), Grader(folder, unit, None, self.sandbox) as grader:
                grader.grade([student], force=True)
            self._graded = (student, unit)
            for reason in (read_record(place) or Record()).reasons:
                self.log.warning("%s: %s", student, reason)
        notebook = place / f"{where['notebook']}.ipynb"
        if not notebook.exists():
            raise UserError(f"{filename} could not be graded.")
        return notebook.read_text(encoding="utf-8"), {**resources, "output_extension": ".ipynb"}


class Feedback(HTMLExporter):
    """This project's page in place of nbgrader's, which shows the hidden tests."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._results: dict[str, dict[str, Result]] = {}

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        where = resources["nbgrader"]
        unit = where["assignment"]
        if unit not in self._results:
            results = load_marks(CourseFolder(Path.cwd(), self.config), unit).results
            self._results[unit] = {result.student_id: result for result in results}
        page = feedback_page(unit, where["notebook"], self._results[unit][where["student"]])
        return page, {**resources, "output_extension": ".html"}

"""Grade the submissions that have changed, and record each one whole."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from autograder.execution import Executor, Job
from autograder.folder import CourseFolder, inside
from autograder.gradebook import Gradebook
from autograder.grading import autograded
from autograder.grading.cells import Unreadable, read_notebook
from autograder.grading.files import EXCHANGE_FILES, submitted_files
from autograder.grading.identify import Found, Identifier
from autograder.grading.master import load_unit
from autograder.grading.record import Outcome, Record, read_record
from autograder.grading.repair import repair
from autograder.grading.score import Scorer
from autograder.grading.submission import Submission


class Marking:
    """One pass over a unit. The caller holds the course's lock."""

    def __init__(self, folder: CourseFolder, book: Gradebook, unit: str) -> None:
        self.folder, self.book = folder, book
        self.cells = book.cells(unit)
        self.unit = load_unit(folder, unit, self.cells)
        if not self.unit.in_step:
            from autograder.grading.sync import sync_gradebook  # imports nbgrader

            sync_gradebook(folder, unit)
            self.cells = book.cells(unit)
            self.unit = load_unit(folder, unit, self.cells)
        self.entries = book.entries(unit)
        self.identifier = Identifier(folder, self.unit)
        # nbgrader's own feedback is the whole autograded notebook, so it would give them away.
        exporter = folder.setting("GenerateFeedback.exporter_class", "")
        self.model_answers = exporter == "autograder.grading.plugin.Feedback"

    def pending(self, students: list[str], limits: str, force: bool) -> list[Submission]:
        """The submissions without a record of this very work, master and limits."""
        pending = []
        for student in students:
            name = self.unit.name
            files = submitted_files(self.folder.submitted(student, name), self.folder.ignored)
            fingerprint = self.unit.fingerprint(files)
            old = read_record(self.folder.autograded(student, name))
            current = old and old.describes(fingerprint, self.entries.get(student))
            if force or not (old and current) or old.failed or old.limits != limits:
                record = Record(fingerprint, limits)
                pending.append(Submission(student, self.unit, files, record, old))
        return pending

    def grade(self, pending: list[Submission], executor: Executor) -> Iterator[None]:
        """Grade and record the submissions, yielding once for each. This empties the list."""
        unreadable: list[Submission] = []

        def jobs() -> Iterator[Job]:
            while pending:  # nothing holds on to a submission once it is recorded
                submission = self._read(pending.pop())
                if submission.record.failed:
                    unreadable.append(submission)
                yield from submission.jobs()

        ignoring = self.folder.setting("IgnorePattern.enabled", False)
        ignored_stderr = self.folder.setting("IgnorePattern.pattern", "") if ignoring else ""
        for run in executor.run(jobs()):
            submission, notebook = run.key
            submission.take(notebook, run, ignored_stderr)
            if submission.has_run:
                self._record(submission)
                yield
        for submission in unreadable:
            self._record(submission)
            yield

    def _read(self, submission: Submission) -> Submission:
        try:
            submission.read(self.identifier)
        except Exception as error:  # whatever one student handed in, the class goes on
            submission.found, submission.record.failed = Found(), True
            submission.record.reasons = [f"The submission could not be read: {error!r}."]
        return submission

    def _record(self, submission: Submission) -> None:
        """Write the files, the gradebook and last the record, which marks the work as done."""
        student, record, unit = submission.student, submission.record, self.unit.name
        folder = self.folder.autograded(student, unit)
        submission.previous = submission.previous or self._graded_by_nbgrader(student)
        if submission.previous:
            replace(submission.previous, fingerprint="").save(folder)
        submission.score()

        autograded.clear(folder)
        paths = submission.files.paths
        files = {name: paths[name] for name in EXCHANGE_FILES if name in paths}
        for name, repaired in submission.found.notebooks.items():
            autograded.write_notebook(folder, repaired, submission.runs[name], self.model_answers)
            files = submission.working_files(name) | files
        autograded.copy_files(folder, files, trusted=self.unit.support.paths)

        # Read afresh: someone may have been marking in the formgrader since this run began.
        known = student in self.entries
        entry = self.book.entries(unit, student).get(student) if known else None
        scored = [] if record.failed else record.outcomes
        self.book.record(
            unit,
            self.cells,
            student,
            submitted_at=submission.submitted_at,
            scores={outcome.key: outcome.score for outcome in scored},
            blank={
                (name, repaired.master.slots[index].name)
                for name, repaired in submission.found.notebooks.items()
                for index in repaired.blank
            },
            changed=submission.outdated_marks(entry),
        )
        if submission.submitted_at:
            self._assign_late_penalties(submission)
        record.save(folder)

    def _graded_by_nbgrader(self, student: str) -> Record | None:
        """A record of the answers that stock nbgrader left, to which manual marks may refer."""
        outcomes: list[Outcome] = []
        for master in self.unit.masters if student in self.entries else []:
            path = self.folder.autograded(student, self.unit.name) / f"{master.name}.ipynb"
            with suppress(OSError, Unreadable):
                cells, _ = read_notebook(path.read_bytes())
                work = [cell for cell in cells if not cell.id.startswith(autograded.MODEL_ANSWER)]
                outcomes += Scorer(repair(master, work), {}).outcomes.values()
        for outcome in outcomes:
            mark = self.entries[student].marks.get(outcome.key)
            outcome.score = mark.auto if mark else None
        return Record(outcomes=outcomes) if outcomes else None

    def _assign_late_penalties(self, submission: Submission) -> None:
        """Apply the course's late-submission plugin, if it has set one."""
        config = self.folder.config
        if not (config.get("LateSubmissionPlugin") or config.get("AssignLatePenalties")):
            return
        from nbformat.v4 import new_notebook
        from nbgrader.preprocessors import AssignLatePenalties

        where = {"assignment": self.unit.name, "student": submission.student}
        with inside(self.folder.root):
            for name in submission.found.notebooks:
                resources = {"nbgrader": where | {"notebook": name, "db_url": self.folder.db_url}}
                AssignLatePenalties(config=config).preprocess(new_notebook(), resources)

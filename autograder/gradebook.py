"""nbgrader's gradebook, read in bulk and written one submission at a time.

These are plain statements on nbgrader's own tables. Its object layer takes two seconds to import
and commits once for each cell. Only `grading.sync` uses it, to make the tables and describe a unit.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, Self
from uuid import uuid4

import sqlalchemy
from sqlalchemy import DateTime, bindparam
from sqlalchemy.exc import SQLAlchemyError

from autograder.errors import UserError
from autograder.folder import CourseFolder

Key = tuple[str, str]  # a notebook's name and a cell's

CELLS = """
SELECT n.name, s.name, s.cell_type, s.source, s.checksum, COALESCE(g.max_score, t.max_score),
       n.id, COALESCE(g.id, t.id), COALESCE(solution.id, t.id)
FROM source_cell s
JOIN notebook n ON n.id = s.notebook_id
JOIN assignment a ON a.id = n.assignment_id
LEFT JOIN base_cell graded ON graded.notebook_id = n.id AND graded.name = s.name
    AND graded.type IN ('GradeCell', 'TaskCell')
LEFT JOIN base_cell solution ON solution.notebook_id = n.id AND solution.name = s.name
    AND solution.type = 'SolutionCell'
LEFT JOIN grade_cells g ON g.id = graded.id
LEFT JOIN task_cells t ON t.id = graded.id
WHERE a.name = :unit
"""
SUBMISSIONS = """
FROM assignment a
JOIN submitted_assignment sa ON sa.assignment_id = a.id
JOIN submitted_notebook sn ON sn.assignment_id = sa.id
JOIN notebook n ON n.id = sn.notebook_id
"""
THE_STUDENT = " AND sa.student_id = :student"
THE_NOTEBOOK = "notebook_id = :notebook AND cell_id = :cell"


class StoredCell(NamedTuple):
    kind: str
    text: str
    checksum: str
    points: float | None
    notebook_id: str
    grade_id: str | None  # the row that its grades refer to, if it is graded
    comment_id: str | None  # and its comments, if it takes any


class Mark(NamedTuple):
    auto: float | None
    manual: float | None
    extra: float | None
    unresolved: bool  # nbgrader's "needs manual grade"


@dataclass
class Entry:
    """What the gradebook holds on one submission."""

    submitted_at: datetime | None = None
    penalty: float = 0.0
    marks: dict[Key, Mark] = field(default_factory=dict)
    comments: dict[Key, str] = field(default_factory=dict)


class Gradebook:
    """Use in a `with` block. A gradebook that does not exist yet reads as empty."""

    def __init__(self, folder: CourseFolder) -> None:
        self._url = folder.db_url
        self._exists = False

    def __enter__(self) -> Self:
        try:
            self._db = sqlalchemy.create_engine(self._url, poolclass=sqlalchemy.NullPool).connect()
        except SQLAlchemyError as error:
            raise unusable(error) from None
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._db.close()
        if isinstance(error, SQLAlchemyError):
            raise unusable(error) from None

    def students(self) -> list[str]:
        return [student for (student,) in self._read("SELECT id FROM student")]

    def cells(self, unit: str) -> dict[Key, StoredCell]:
        return {(row[0], row[1]): StoredCell(*row[2:]) for row in self._read(CELLS, unit=unit)}

    def entries(self, unit: str, only: str = "") -> dict[str, Entry]:
        """Every submission of a unit, or `only` one student's, in three queries."""
        entries: dict[str, Entry] = defaultdict(Entry)

        def rows(columns: str, table: str = "") -> list[Any]:
            cell = (
                f"JOIN {table} x ON x.notebook_id = sn.id JOIN base_cell c ON c.id = x.cell_id"
                if table
                else ""
            )
            query = f"SELECT sa.student_id, {columns} {SUBMISSIONS} {cell} WHERE a.name = :unit"
            return self._read(query + THE_STUDENT * bool(only), unit=unit, student=only)

        for student, moment, penalty in rows("sa.timestamp, sn.late_submission_penalty"):
            entries[student].submitted_at = moment
            entries[student].penalty += penalty or 0.0
        scores = (
            "n.name, c.name, x.auto_score, x.manual_score, x.extra_credit, x.needs_manual_grade"
        )
        for student, notebook, cell, *mark in rows(scores, "grade"):
            entries[student].marks[notebook, cell] = Mark(*mark)
        for student, notebook, cell, comment in rows("n.name, c.name, x.manual_comment", "comment"):
            if comment:
                entries[student].comments[notebook, cell] = comment
        return dict(entries)

    def record(
        self,
        unit: str,
        cells: Mapping[Key, StoredCell],
        student: str,
        *,
        submitted_at: datetime | None,
        scores: Mapping[Key, float | None],
        blank: Collection[Key],
        changed: Collection[Key],
    ) -> None:
        """Save a submission's automatic scores in one transaction. Manual marks are never touched.

        A cell left out of `scores` loses its old score. A manual mark on a `changed` cell is
        flagged for the marker, as is a cell that has no score of either kind.
        """
        with self._db.begin():
            if not self._run("SELECT id FROM student WHERE id = :id", {"id": student}).first():
                self._insert("student", [{"id": student}])
            query = f"SELECT n.id, sn.id, sa.id {SUBMISSIONS} WHERE a.name = :unit"
            who = {"unit": unit, "student": student}
            rows = self._run(query + THE_STUDENT, who).all()
            if not rows and not scores:
                return  # a submission with no scores would be exported as a zero
            rows = rows or self._add_submission(unit, cells, student)
            notebooks, submission = {row[0]: row[1] for row in rows}, rows[0][2]
            self._run(
                "UPDATE submitted_assignment SET timestamp = :timestamp WHERE id = :id",
                {"timestamp": submitted_at, "id": submission},
            )
            self._run(
                "UPDATE submitted_notebook SET late_submission_penalty = NULL"
                " WHERE assignment_id = :id",
                {"id": submission},
            )
            grades, comments = [], []
            for key, cell in cells.items():
                where = {"notebook": notebooks[cell.notebook_id]}
                if cell.grade_id:
                    score = scores.get(key)
                    flags = {"unscored": score is None, "changed": key in changed}
                    grades.append(where | flags | {"cell": cell.grade_id, "score": score})
                if cell.comment_id:
                    comment = "No response." if key in blank else None
                    comments.append(where | {"cell": cell.comment_id, "comment": comment})
            self._run(
                "UPDATE grade SET auto_score = :score, needs_manual_grade ="
                " CASE WHEN manual_score IS NULL THEN :unscored ELSE :changed END"
                f" WHERE {THE_NOTEBOOK}",
                *grades,
            )
            self._run(f"UPDATE comment SET auto_comment = :comment WHERE {THE_NOTEBOOK}", *comments)

    def _add_submission(self, unit: str, cells: Mapping[Key, StoredCell], student: str) -> Any:
        """The rows that nbgrader's `add_submission` makes."""
        ids = self._run(
            "SELECT a.id, n.id FROM assignment a JOIN notebook n ON n.assignment_id = a.id"
            " WHERE a.name = :unit",
            {"unit": unit},
        ).all()
        submission, notebooks = uuid4().hex, {notebook: uuid4().hex for _, notebook in ids}
        self._insert(
            "submitted_assignment",
            [{"id": submission, "assignment_id": ids[0][0], "student_id": student}],
        )
        self._insert(
            "submitted_notebook",
            [
                {"id": own, "assignment_id": submission, "notebook_id": notebook, "flagged": False}
                for notebook, own in notebooks.items()
            ],
        )

        def row(cell: StoredCell, cell_id: str, **values: Any) -> dict[str, Any]:
            notebook = notebooks[cell.notebook_id]
            return {"id": uuid4().hex, "notebook_id": notebook, "cell_id": cell_id, **values}

        every = cells.values()
        grades = [row(c, c.grade_id, needs_manual_grade=True) for c in every if c.grade_id]
        self._insert("grade", grades)
        self._insert("comment", [row(c, c.comment_id) for c in every if c.comment_id])
        return [(notebook, own, submission) for notebook, own in notebooks.items()]

    def _insert(self, table: str, rows: list[dict[str, Any]]) -> None:
        if rows:
            columns, values = ", ".join(rows[0]), ", :".join(rows[0])
            self._run(f"INSERT INTO {table} ({columns}) VALUES (:{values})", *rows)

    def _read(self, query: str, **values: str) -> list[Any]:
        with self._db.begin():
            self._exists = self._exists or sqlalchemy.inspect(self._db).has_table("grade")
            return list(self._run(query, values)) if self._exists else []

    def _run(self, sql: str, *rows: Mapping[str, Any]) -> Any:
        return self._db.execute(_statement(sql), list(rows)) if rows else None


def unusable(error: SQLAlchemyError) -> UserError:
    return UserError(
        f"The gradebook cannot be used: {getattr(error, 'orig', error)}. "
        "If an older nbgrader made it, back it up and run `nbgrader db upgrade`."
    )


@cache
def _statement(sql: str) -> Any:
    """A statement that knows which value is a time, as each database stores those its own way."""
    statement = sqlalchemy.text(sql)
    if ":timestamp" in sql:
        return statement.bindparams(bindparam("timestamp", type_=DateTime))
    return statement.columns(timestamp=DateTime) if "sa.timestamp" in sql else statement

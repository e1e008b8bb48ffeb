"""Describe a unit in the gradebook, as `nbgrader generate_assignment` does, but keep the marks.

nbgrader refuses to add or remove a cell once there are submissions.
"""

import json
from typing import Any

import sqlalchemy
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from nbformat import NotebookNode
from nbgrader import api, utils
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from autograder.store.errors import UserError
from autograder.store.folder import CourseFolder
from autograder.store.generate import Generated
from autograder.store.gradebook import Gradebook, engine, unusable
from autograder.store.record import note_points


def sync_gradebook(folder: CourseFolder, unit: str, generated: dict[str, Generated]) -> None:
    """Create or update the unit in the gradebook, in one transaction."""
    with Gradebook(folder) as book:
        points = {key: cell.points for key, cell in book.cells(unit).items()}
        for student in book.entries(unit):
            note_points(folder.autograded(student, unit), points)
    masters = {name: each.as_graded for name, each in generated.items()}
    try:
        with Session(engine(folder)) as db, db.begin():
            _create_tables(db.connection())
            _sync_assignment(db, _assignment(db, folder, unit), masters)
    except SQLAlchemyError as error:
        raise unusable(error) from None


def _create_tables(connection: sqlalchemy.Connection) -> None:
    """As nbgrader's Gradebook does, which needs an `alembic` program on the PATH for it."""
    if not sqlalchemy.inspect(connection).has_table("grade"):
        MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
    api.Base.metadata.create_all(connection)


def _assignment(db: Session, folder: CourseFolder, unit: str) -> api.Assignment:
    assignment = db.query(api.Assignment).filter_by(name=unit).one_or_none()
    if assignment is None:
        db.merge(api.Course(id=folder.course_id))
        assignment = api.Assignment(unit, course_id=folder.course_id)
        db.add(assignment)
    return assignment


def _sync_assignment(db: Session, assignment: api.Assignment, masters: dict[str, Any]) -> None:
    notebooks = {notebook.name: notebook for notebook in assignment.notebooks}
    for name in notebooks.keys() - masters.keys():
        _sync_cells(db, notebooks[name], [])
        for row in [*notebooks[name].submissions, notebooks[name]]:
            db.delete(row)
    for name, master in masters.items():
        if name not in notebooks:
            notebooks[name] = notebook = api.Notebook(name=name)
            assignment.notebooks.append(notebook)
            for submission in assignment.submissions:
                db.add(api.SubmittedNotebook(notebook=notebook, assignment=submission))
        notebooks[name].kernelspec = json.dumps(master.metadata.get("kernelspec", {}))
        _sync_cells(db, notebooks[name], master.cells)


def _sync_cells(db: Session, notebook: api.Notebook, cells: list[NotebookNode]) -> None:
    tables = (notebook.grade_cells, notebook.solution_cells, notebook.task_cells)
    old = {(type(row), row.name): row for rows in (*tables, notebook.source_cells) for row in rows}
    for cell in cells:
        for table, values in _rows(cell).items():
            name = cell.metadata.nbgrader.grade_id
            row = old.pop((table, name), None) or _add_cell(
                db, notebook, table(name=name, **values)
            )
            for column, value in values.items():
                setattr(row, column, value)
    for row in old.values():
        _remove_cell(db, notebook, row)


def _rows(cell: NotebookNode) -> dict[type, dict[str, Any]]:
    """The rows that describe a cell, by table."""
    flags = cell.metadata.get("nbgrader", {})
    worth = {"max_score": float(flags.get("points", 0)), "cell_type": cell.cell_type}
    rows: dict[type, dict[str, Any]] = {}
    if utils.is_grade(cell):
        rows[api.GradeCell] = worth
    if utils.is_solution(cell):
        rows[api.SolutionCell] = {}
    if utils.is_task(cell):
        rows[api.TaskCell] = worth
    if rows or utils.is_locked(cell):
        rows[api.SourceCell] = {
            "cell_type": cell.cell_type,
            "locked": utils.is_locked(cell),
            "source": cell.source,
            "checksum": flags.get("checksum"),
        }
    return rows


def _add_cell(db: Session, notebook: api.Notebook, row: Any) -> Any:
    row.id, row.notebook = api.new_uuid(), notebook
    db.add(row)
    for submitted in notebook.submissions:
        if isinstance(row, api.GradeCell | api.TaskCell):
            db.add(api.Grade(cell_id=row.id, notebook=submitted))
        if isinstance(row, api.SolutionCell | api.TaskCell):
            db.add(api.Comment(cell_id=row.id, notebook=submitted))
    return row


def _remove_cell(db: Session, notebook: api.Notebook, row: Any) -> None:
    grades = db.query(api.Grade).filter_by(cell_id=row.id).all()
    comments = db.query(api.Comment).filter_by(cell_id=row.id).all()
    manual = sum(grade.manual_score is not None or bool(grade.extra_credit) for grade in grades)
    manual += sum(bool(comment.manual_comment) for comment in comments)
    if manual:
        raise UserError(
            f"The cell {row.name} is gone from {notebook.name}.ipynb, or has changed its "
            f"kind, and the gradebook holds manual marks or comments on it ({manual}). Put it back "
            "(it may be worth 0 points), or clear them in the formgrader first."
        )
    for doomed in [*grades, *comments, row]:
        db.delete(doomed)

"""Find the students, the column for the mark and its maximum in a platform's sheet."""

import re
from dataclasses import dataclass
from pathlib import Path

from autograder.reports.sheets.columns import Wanted, choose_column, named_column, words
from autograder.reports.sheets.table import Table, readings
from autograder.store.errors import UserError

CANVAS_COLUMN = re.compile(r"(?P<title>.+?)\s*\((?P<id>\d+)\)", re.DOTALL)
BLACKBOARD_COLUMN = re.compile(
    r"(?P<title>.+?)\s*(?:\[[^\[\]]*:\s*(?P<points>[^\[\]]*)\])?\s*\|(?P<id>\d+)", re.DOTALL
)
PARTICIPANT = re.compile(r"\D+?\s*(\d+)")
CLOCK = re.compile(r"\d:\d\d")
USERNAME = {
    "username", "user name", "benutzername", "nom d utilisateur", "nombre de usuario",
    "gebruikersnaam", "nome utente", "nome do usuario",
}  # fmt: skip
HEADER_SEARCH_ROWS = 20


@dataclass(frozen=True)
class Row:
    index: int
    key: str  # the id that the platform's download also uses
    name: str
    aliases: tuple[str, ...]  # logins and student numbers, for work that came another way
    mark: str
    time: str = ""


@dataclass(frozen=True)
class Sheet:
    platform: str
    table: Table
    header: int
    column: int
    maximum: str
    rows: list[Row]

    @property
    def title(self) -> str:
        return self.table.rows[self.header][self.column].strip()


def read_sheet(path: Path, wanted: Wanted) -> Sheet:
    sheets = [sheet for table in readings(path) if (sheet := _recognise(table, wanted))]
    if len(sheets) > 1:
        raise UserError(f"{path.name} has {len(sheets)} tabs of marks. Save one of them alone.")
    if not sheets:
        raise UserError(
            f"{path.name} is not a sheet from Canvas (columns `ID` and `<title> (<id>)`), Moodle "
            "(the grading worksheet, with `Participant <id>` rows) or Blackboard (`Username` and "
            "`<title> [Total Pts: 20] |<id>`). Download it again and keep its headers."
        )
    return sheets[0]


def number(text: str) -> float | None:
    """A mark as a sheet writes it, with a decimal point or comma."""
    text = text.strip()
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", text) else None


class Grid:
    """The rows under one candidate for the header."""

    def __init__(self, table: Table, header: int) -> None:
        self.table, self.header = table, header
        self.titles = [cell.strip() for cell in table.rows[header]]
        self.names = [" ".join(words(title)) for title in self.titles]
        self.body = range(header + 1, len(table.rows))

    def cell(self, row: int, column: int | None) -> str:
        cells = self.table.rows[row]
        return cells[column].strip() if column is not None and column < len(cells) else ""

    def find(self, *names: str) -> list[int]:
        return [column for column, name in enumerate(self.names) if name in names]

    def one(self, *names: str) -> int | None:
        found = self.find(*names)
        if len(found) > 1:
            raise UserError(f"The sheet has {len(found)} columns `{self.titles[found[0]]}`.")
        return found[0] if found else None

    def matching(self, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
        return {c: match for c, t in enumerate(self.titles) if (match := pattern.fullmatch(t))}

    def marked(self, key: int | None) -> set[int]:
        """The columns that hold a number for most students."""
        rows = [index for index in self.body if self.cell(index, key)]
        return {
            column
            for column in range(len(self.titles))
            if 2 * sum(number(self.cell(index, column)) is not None for index in rows) > len(rows)
        }

    def row(
        self, index: int, key: str, name: list[int], aliases: list[int], mark: int, time: str = ""
    ) -> Row:
        if any(cell.strip() for cell in self.table.rows[index][len(self.titles) :]):
            raise UserError(
                f"Row {index + 1} of the sheet has {len(self.table.rows[index])} cells and the "
                f"header {len(self.titles)}. Look there for a separator that is not in quotes."
            )
        full_name = ", ".join(filter(None, (self.cell(index, column) for column in name)))
        others = tuple(filter(None, (self.cell(index, column) for column in aliases)))
        return Row(index, key, full_name, others, self.cell(index, mark), time)


def _recognise(table: Table, wanted: Wanted) -> Sheet | None:
    filled = [index for index, row in enumerate(table.rows) if sum(map(bool, row)) > 1]
    for platform in (_blackboard, _canvas, _moodle):
        for header in filled[:HEADER_SEARCH_ROWS]:
            if sheet := platform(Grid(table, header), wanted):
                return sheet
    return None


def _canvas(grid: Grid, wanted: Wanted) -> Sheet | None:
    name = grid.find("student", "lastname", "firstname")
    columns = grid.matching(CANVAS_COLUMN)
    if not grid.find("id") or not (name or columns):
        return None
    key = grid.one("id")
    column = choose_column(grid.titles, columns, grid.marked(key), wanted)
    aliases = grid.find("id", "sis user id", "sis login id", "integration id")
    rows, maximum = [], ""
    for index in grid.body:
        if grid.cell(index, key):
            rows.append(grid.row(index, grid.cell(index, key), name, aliases, column))
        elif "points possible" in " ".join(grid.table.rows[index]).casefold() or (
            not rows and number(grid.cell(index, column)) is not None
        ):
            maximum = grid.cell(index, column)
    return Sheet("canvas", grid.table, grid.header, column, maximum, rows)


def _blackboard(grid: Grid, wanted: Wanted) -> Sheet | None:
    columns = grid.matching(BLACKBOARD_COLUMN)
    key = grid.one(*USERNAME)
    if not columns:
        return None
    if key is None:
        raise UserError(
            "This Blackboard sheet has no `Username` column. Keep it, and keep its English name."
        )
    # A calculated column, such as the total, is out of "up to" so many points.
    columns = {
        c: match for c, match in columns.items() if not re.match(r"\D", match["points"] or "")
    }
    column = choose_column(grid.titles, columns, grid.marked(key), wanted)
    maximum, _, shown_as = (columns[column]["points"] or "").partition(" ")
    if shown_as in ("Percentage", "Letter", "Text", "Complete/Incomplete"):
        raise UserError(
            f"`{grid.titles[column]}` is shown as {shown_as}, and takes no points. Set its primary "
            "display to Score in Blackboard, and download the sheet again."
        )
    name, aliases = grid.find("last name", "first name"), [key, *grid.find("student id")]
    rows = [
        grid.row(index, grid.cell(index, key), name, aliases, column)
        for index in grid.body
        if grid.cell(index, key)
    ]
    return Sheet("blackboard", grid.table, grid.header, column, maximum, rows)


def _moodle(grid: Grid, wanted: Wanted) -> Sheet | None:
    """Moodle translates every header, so a column without its English name is found by place."""
    key = grid.one("identifier") or 0
    body = [index for index in grid.body if grid.cell(index, key)]
    ids = {i: match[1] for i in body if (match := PARTICIPANT.fullmatch(grid.cell(i, key)))}
    labels = {re.sub(r"\s*\d+$", "", grid.cell(index, key)) for index in ids}
    if len(labels) != 1 or body[0] not in ids or PARTICIPANT.fullmatch(grid.titles[key]):
        return None
    values = [{grid.cell(index, c) for index in ids} for c in range(len(grid.titles))]
    top = grid.one("maximum grade")
    if top is None and not grid.find("identifier"):
        top = _constant_after_marks(values)
    column = grid.one("grade")
    if wanted.column is not None:
        column = named_column(grid.titles, dict(enumerate(grid.titles)), wanted.column)
    elif column is None and top is not None:
        column = top - 1
    if column is None or grid.find("scale"):
        raise UserError(
            "This looks like a Moodle worksheet, but it has no column `Grade` with a number as "
            "`Maximum Grade` beside it. Grade the assignment in points, not on a scale. If the "
            f"column has another name, give it with --column: {', '.join(grid.titles)}."
        )
    maxima = values[top] if top is not None else {""}
    if len(set(map(number, maxima))) > 1:
        raise UserError(f"The sheet has several maximum grades: {', '.join(sorted(maxima))}.")
    time = grid.one("last modified submission")
    if time is None and not grid.find("identifier"):
        clocks = [c for c, cells in enumerate(values) if any(map(CLOCK.search, cells))]
        time = next((c for c in clocks if c > column), None)
    name = grid.find("full name") or [key + 1] * (key + 1 != column)
    aliases = grid.find("id number", "username")
    aliases += [c for c, cells in enumerate(values) if all("@" in cell for cell in cells)]
    rows = [grid.row(i, ids[i], name, aliases, column, grid.cell(i, time)) for i in ids]
    return Sheet("moodle", grid.table, grid.header, column, min(maxima), rows)


def _constant_after_marks(values: list[set[str]]) -> int | None:
    """The last column that holds one number throughout and follows a column of marks."""
    for column in range(len(values) - 1, 1, -1):
        maximum = number(min(values[column])) if len(values[column]) == 1 else None
        marks = [number(cell) for cell in values[column - 1] - {"", "-"}]
        if maximum and all(mark is not None and mark <= maximum for mark in marks):
            return column
    return None

"""A CSV or xlsx file as rows of text, which can be saved again with only some cells changed."""

import csv
import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

from autograder.store.errors import UserError

MAX_SHEET_BYTES = 50 * 10**6

Changes = dict[tuple[int, int], str]  # (row, column) -> a mark, as text


@dataclass(frozen=True)
class TextTable:
    rows: list[list[str]]
    lines: list[str]  # each row as the file had it
    delimiter: str
    encoding: str

    def with_changes(self, changes: Changes) -> bytes:
        lines = list(self.lines)
        for (row, column), text in changes.items():
            old = lines[row]
            cells = self.rows[row] + [""] * (column + 1 - len(self.rows[row]))
            cells[column] = text
            quoted = old.count(f'"{self.delimiter}"') >= len(self.rows[row]) - 1
            out = io.StringIO()
            dialect = "unix" if quoted else "excel"  # the first quotes every cell
            csv.writer(out, dialect, delimiter=self.delimiter).writerow(cells)
            lines[row] = out.getvalue().rstrip("\r\n") + old[len(old.rstrip("\r\n")) :]
        return "".join(lines).encode(self.encoding, "surrogateescape")


@dataclass(frozen=True)
class ExcelTable:
    rows: list[list[str]]
    data: bytes
    tab: str

    def with_changes(self, changes: Changes) -> bytes:
        import openpyxl

        book = openpyxl.load_workbook(io.BytesIO(self.data))
        for (row, column), text in changes.items():
            book[self.tab].cell(row + 1, column + 1).value = float(text.replace(",", "."))
        out = io.BytesIO()
        book.save(out)
        return out.getvalue()


Table = TextTable | ExcelTable


def readings(path: Path) -> list[Table]:
    """The file as each separator divides it, or each tab of a workbook."""
    _check_size(path, path.stat().st_size)
    data = path.read_bytes()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(f"{path.name} is in Excel's old binary format. Save it as CSV or xlsx.")
    if data.startswith(b"PK\x03\x04"):
        return _tabs(path, data)
    # Blackboard writes UTF-16. Bytes of an older encoding pass through as they are.
    encoding = json.detect_encoding(data)
    try:
        lines = io.StringIO(data.decode(encoding, "surrogateescape"), newline="").readlines()
        return [_divide(lines, delimiter, encoding) for delimiter in ",;\t"]
    except (csv.Error, UnicodeDecodeError) as error:
        raise UserError(f"{path.name} cannot be read as a table: {error}.") from error


def _divide(lines: list[str], delimiter: str, encoding: str) -> TextTable:
    reader = csv.reader(lines, delimiter=delimiter)
    rows, originals, start = [], [], 0
    for row in reader:
        rows.append(row)
        originals.append("".join(lines[start : reader.line_num]))
        start = reader.line_num
    return TextTable(rows, originals, delimiter, encoding)


def _tabs(path: Path, data: bytes) -> list[Table]:
    import openpyxl

    try:
        _check_size(path, sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = openpyxl.load_workbook(io.BytesIO(data))
    except (zipfile.BadZipFile, KeyError, OSError) as error:
        raise UserError(f"{path.name} is a zip, but not an xlsx workbook.") from error
    return [
        ExcelTable(
            [["" if cell is None else str(cell) for cell in row] for row in tab.values],
            data,
            tab.title,
        )
        for tab in book.worksheets
    ]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_SHEET_BYTES:
        limit = MAX_SHEET_BYTES / 1e6
        raise UserError(f"{path.name} is {size / 1e6:,.0f} MB. The limit is {limit:,.0f} MB.")

"""Find the table in a CSV or xlsx file as people save it, and keep the page off other files."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

MOST_MB, MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 50, 20_000, 5_000, 5_000_000
MOST_UNPACKED_MB = 300
HEADER_WITHIN = 100  # rows from the top
PAGE_MARK = '<meta name="generator" content="Held Out audit">'
UNNAMED = "Unnamed: "  # as pandas calls such columns

Rows = Iterator[tuple[int, list[Any]]]  # each row with its number in the file


class Sheet(NamedTuple):
    source: str
    names: list[str]
    rows: dict[int, list[Any]]  # by their number in the file; an empty cell is None
    notes: list[str]


def check_page_path(path: Path) -> None:
    if not path.parent.is_dir():
        raise ValueError(f"There is no folder {path.parent} to write {path.name} in.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if PAGE_MARK.encode() not in file.read(300):
                raise ValueError(f"{path} exists and is not an audit page. Choose another name.")


def check_shape(rows: int, columns: int) -> None:
    for count, most, things in [
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ]:
        if count > most:
            raise ValueError(f"The audit takes up to {most:,} {things}, and found {count:,}.")


def read_sheet(path: Path, target: str, sheet: str | None = None) -> Sheet:
    """The table under the row that names `target`."""
    if (size := path.stat().st_size / 1e6) > MOST_MB:
        raise ValueError(f"The audit takes up to {MOST_MB} MB, but {path.name} has {size:.1f} MB.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{path.suffix} files cannot be read. Save {path.name} as xlsx or CSV.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _read_workbook(path, target, sheet)
    if sheet is not None:
        raise ValueError(f"{path.name} is read as CSV, which has no sheet {sheet!r}.")
    return _read_text(path, target)


def find(name: str, names: Sequence[str], what: str = "column") -> str:
    """The one of `names` that is meant, whatever its letter case and spacing."""
    alike = [each for each in names if plain(each) == plain(name)]
    if name in alike or len(alike) == 1:
        return name if name in alike else alike[0]
    if alike:
        raise ValueError(f"{name!r} could be the {what} {quoted(alike)}. Spell it exactly.")
    nearest = get_close_matches(name, names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(f"There is no {what} {name!r}.{hint} Found: {quoted(names, 12) or 'none'}.")


def quoted(items: Iterable[Any], most: int = 4) -> str:
    texts = [repr(text if len(text) <= 40 else text[:40] + "…") for text in map(str, items)]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def plain(name: Any) -> str:
    """Without the differences of letter case, spacing and form that typing brings."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def _read_text(path: Path, target: str) -> Sheet:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8 or xlsx.") from None

    def rows(separator: str) -> Rows:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            yield from _tidied(reader)
        except csv.Error as error:
            raise ValueError(f"Cannot read line {reader.line_num}: {error}.") from None

    # With decimal commas in the header ("850,5;852,5"), the comma would make most columns.
    headers = {separator: _header(rows(separator), target) for separator in "\t;|,"}
    separator = max(headers, key=lambda each: (headers[each].has_target, headers[each].width))
    if separator == "," and headers[";"].has_target:
        separator = ";"
    return _table(path.name, rows(separator), headers[separator], target)


def _read_workbook(path: Path, target: str, sheet: str | None) -> Sheet:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist()) / 1e6
        if size > MOST_UNPACKED_MB:
            raise ValueError(f"{path.name} unpacks to {size:.0f} MB, past {MOST_UNPACKED_MB} MB.")
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), True, data_only=True)
            return _read_book(book, path.name, target, sheet)
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"{path.name} is damaged, locked or not an xlsx file: {error}.") from None


def _read_book(book: Any, source: str, target: str, sheet: str | None) -> Sheet:
    def rows(name: str) -> Rows:
        book[name].reset_dimensions()  # some programs state the size of a sheet wrongly
        return _tidied(_unmerged(book[name]))

    names = [each.title for each in book.worksheets]
    tried = [find(sheet, names, "sheet")] if sheet else names
    headers = {name: _header(rows(name), target) for name in tried}
    holding = [name for name in tried if headers[name].has_target]
    if len(holding) > 1:
        raise ValueError(
            f"The sheets {quoted(holding)} all hold {target!r}. Pick one with --sheet."
        )
    name = holding[0] if holding else max(tried, key=lambda each: headers[each].width)
    source += f", sheet {name!r}" if len(names) > 1 else ""
    return _table(source, rows(name), headers[name], target)


def _unmerged(sheet: Any) -> Iterator[list[Any]]:
    """The rows, with the value of a cell that is merged downwards in each of its rows."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:  # a sheet that is read row by row does not list them
        ranges = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source.read())
    bounds = (range_boundaries(each.decode()) for each in ranges)
    ends = {(top, left): bottom for left, top, _, bottom in bounds}
    running: dict[int, tuple[Any, Any]] = {}  # for a column: its value, and the last row of that
    for number, row in enumerate(sheet.values, start=1):
        cells = dict(enumerate(row, start=1))
        running |= {at: (cells[at], ends[number, at]) for at in cells if (number, at) in ends}
        if any(cell is not None for cell in row):
            cells |= {at: value for at, (value, last) in running.items() if number <= last}
        yield [cells.get(at) for at in range(1, max(cells, default=0) + 1)]


def _tidied(rows: Iterable[Sequence[Any]]) -> Rows:
    """The rows that hold something, without spaces round a cell or empty cells at the end."""
    for number, row in enumerate(rows, start=1):
        cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            yield number, cells


class _Header(NamedTuple):
    has_target: bool
    width: int
    number: int
    cells: list[Any]


def _header(rows: Rows, target: str) -> _Header:
    """The widest row that names the target, for a title may name it too. Else the widest row."""
    best = _Header(False, 0, 0, [])
    for number, cells in islice(rows, HEADER_WITHIN):
        check_shape(0, len(cells))
        filled = [plain(cell) for cell in cells if cell is not None]
        row = _Header(len(filled) > 1 and plain(target) in filled, len(filled), number, cells)
        # An unnamed index column leaves a header one cell short of the rows below it.
        if row[:2] > (best.has_target, best.width + (not best.has_target and best.width > 1)):
            best = row
    return best


def _refuse_sideways(source: str, rows: Rows, header: _Header, target: str) -> None:
    values = []
    with suppress(ValueError, TypeError):  # names are no numbers, and wavelengths are in order
        values = [float(str(cell).replace(",", ".")) for cell in header.cells[1:]]
    rises = [a < b for a, b in pairwise(values)]
    turns = sum(a != b for a, b in pairwise(rises))  # two joined spectra turn only where they meet
    is_values = header.has_target and turns > max(2, len(values) / 5)
    starts = (cells[0] for _, cells in islice(rows, MOST_ROWS) if len(cells) > 2)
    if is_values or (not header.has_target and plain(target) in map(plain, starts)):
        raise ValueError(
            f"{source} has {target!r} along a row, with a sample in each column. Transpose it, so "
            "that each row is a sample."
        )


def _table(source: str, rows: Rows, header: _Header, target: str) -> Sheet:
    if not header.cells:
        raise ValueError(f"{source} is empty.")
    names = [
        f"{UNNAMED}{place}" if cell is None else str(cell)
        for place, cell in enumerate(header.cells)
    ]
    if header.width < 2:
        raise ValueError(f"{source} has one column. Separate columns by comma, semicolon or tab.")
    _refuse_sideways(source, rows, header, target)
    find(target, names)
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Row {header.number} names several columns {quoted(twice)}. Rename them.")

    body, above = {}, 0
    for number, cells in rows:
        if number <= header.number:
            above += number < header.number
        elif len(cells) > len(names):
            raise ValueError(
                f"Row {number} has {len(cells)} cells, but the header has {len(names)}. Name every "
                "column, and put quotes round any value that holds the separator."
            )
        elif cells == header.cells:
            raise ValueError(f"Row {number} repeats the header. Keep one table with one header.")
        else:
            body[number] = cells + [None] * (len(names) - len(cells))
            check_shape(len(body), len(names))
    if not body:
        raise ValueError(f"{source} has a header, but no rows under it.")
    note = f"The header is row {header.number}. What stands above it was taken for a title."
    return Sheet(source, names, body, [note] if above else [])

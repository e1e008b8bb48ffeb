"""Tell a unit's own files from what lies in its source folder by accident."""

import re
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.cells import Cell, Unreadable, read_notebook

COPY = re.compile(r"(?i)solution|answer|key|copy|backup|\bold\b|_old|untitled|\(\d+\)")
MARKER = re.compile(r"(?im)^\W*(?:begin|end)[ _-]+(?:solution|hidden[ _-]+test|mark[ _-]*scheme)")


def master_paths(source: Path) -> list[Path]:
    """The unit's notebooks, without a copy of one such as `work-Copy1` or `solutions`."""
    cells = {}
    for path in source.glob("[!.]*.ipynb"):
        try:
            cells[path] = read_cells(path)
        except UserError:
            if not COPY.search(path.stem):
                raise
    ids = {path: {cell.name for cell in cells[path]} - {""} for path in cells}
    graded: list[Path] = []
    for path in sorted(cells, key=lambda p: (bool(COPY.search(p.stem)), len(p.stem), p.stem)):
        alike = [other for other in graded if 2 * len(ids[path] & ids[other]) > len(ids[path])]
        if ids[path] and not any(_named_as_a_copy(path, other) for other in alike):
            graded.append(path)
    # nbgrader clears nothing from a notebook without its cells, so one goes only if it is wanted.
    said = "\n".join(cell.text for path in graded for cell in cells[path])
    plain = [
        path
        for path in cells
        if not ids[path]
        and (not graded or path.name == "lesson.ipynb" or path.name in said)
        and not any(MARKER.search(cell.text) for cell in cells[path])
    ]
    return sorted(graded + plain or cells)


def read_cells(path: Path) -> list[Cell]:
    try:
        return read_notebook(path.read_bytes())[0]
    except Unreadable as error:
        raise UserError(f"{path} {error}.") from None


def _named_as_a_copy(path: Path, original: Path) -> bool:
    return bool(COPY.search(path.stem) or re.match(rf"{re.escape(original.stem)}[ _.-]", path.stem))

"""Tell a unit's own files from what lies in its source folder by accident."""

import json
import re
from pathlib import Path

from autograder.errors import UserError

COPY = re.compile(r"(?i)solution|answer|key|copy|backup|\bold\b|_old|untitled|\(\d+\)")
MARKER = re.compile(r"(?im)^\W*(?:begin|end)[ _-]+(?:solution|hidden[ _-]+test|mark[ _-]*scheme)")


def master_paths(source: Path) -> list[Path]:
    """The unit's notebooks, without a copy of one such as `work-Copy1` or `solutions`."""
    paths = [path for path in source.glob("*.ipynb") if not path.name.startswith(".")]
    cells = {path: read_cells(path) for path in paths}
    graded: list[Path] = []
    for path in sorted(paths, key=lambda p: (bool(COPY.search(p.stem)), len(p.stem), p.stem)):
        ids = _grade_ids(cells[path])
        originals = [
            other for other in graded if 2 * len(ids & _grade_ids(cells[other])) > len(ids)
        ]
        if ids and not any(_named_as_a_copy(path, other) for other in originals):
            graded.append(path)
    plain = [
        path
        for path in paths
        if not _grade_ids(cells[path])
        and not COPY.search(path.stem)
        and not any(MARKER.search(text_of(cell)) for cell in cells[path])
    ]
    return sorted(graded + plain if graded else paths)


def read_cells(path: Path) -> list[dict]:
    try:
        return list(map(dict, json.loads(path.read_bytes())["cells"]))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is not a notebook, or is damaged: {error!r}.") from None


def text_of(cell: dict) -> str:
    return "".join(cell.get("source", ""))


def grading_of(cell: dict) -> dict:
    return cell.get("metadata", {}).get("nbgrader", {})


def _grade_ids(cells: list[dict]) -> set[str]:
    return {grading_of(cell).get("grade_id", "") for cell in cells} - {""}


def _named_as_a_copy(path: Path, original: Path) -> bool:
    return bool(COPY.search(path.stem) or re.match(rf"{re.escape(original.stem)}[ _.-]", path.stem))

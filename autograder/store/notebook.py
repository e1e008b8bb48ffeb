"""Read the cells of a notebook, however it was saved. Stored outputs never earn a mark."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.store.errors import UserError

MAX_CELLS = 5_000
NO_CELLS = "has no cells"
FINDING = "application/vnd.heldout.finding+json"  # the type of output in which a check reports


class Unreadable(Exception):
    """A file that holds no notebook. The message completes a sentence that starts with its name."""


@dataclass(eq=False)
class Cell:
    kind: str  # code, markdown or raw
    text: str
    id: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    slot: int | None = None  # which cell of the master this is, once that is known
    warned: bool = False  # its check had told the student that their identifier changed

    @cached_property
    def nbgrader(self) -> dict[str, Any]:
        return _mapping(self.metadata.get("nbgrader"))

    @cached_property
    def name(self) -> str:
        return as_string(self.nbgrader.get("grade_id"))

    @property
    def checksum(self) -> str:
        return as_string(self.nbgrader.get("checksum"))

    @property
    def locked(self) -> bool:
        flags = self.nbgrader
        return not flags.get("solution") and bool(flags.get("grade") or flags.get("locked"))

    @property
    def as_released(self) -> bool:
        """Whether the cell still fits its own checksum, from whichever release it came."""
        flags = self.nbgrader
        grade, solution = bool(flags.get("grade")), bool(flags.get("solution"))
        points: Any = flags.get("points")
        worth = str(float(points)) if grade and _is_points(points) else ""
        signed = f"{self.text}{self.kind}{grade}{solution}{self.locked}{self.name}{worth}"
        return self.checksum == hashlib.md5(signed.encode(), usedforsecurity=False).hexdigest()

    def saved(self, number: int, source: Any, metadata: dict[str, Any]) -> dict[str, Any]:
        """As a notebook's file holds a cell that has not run."""
        cell = {"id": f"cell-{number}", "cell_type": self.kind, "source": source}
        unrun: dict[str, Any] = (
            {"execution_count": None, "outputs": []} if self.kind == "code" else {}
        )
        return cell | {"metadata": metadata} | unrun


def read_notebook(data: bytes) -> tuple[list[Cell], dict[str, Any]]:
    """The cells and the metadata of a notebook in format 3 or 4."""
    if not data.strip():
        raise Unreadable("is empty")
    try:
        notebook = _mapping(json.loads(data))
    except RecursionError:
        raise Unreadable("is nested too deeply to be a notebook") from None
    except UnicodeDecodeError:
        raise Unreadable("is not a notebook, or is not saved as Unicode text") from None
    except ValueError as error:
        if data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
            raise Unreadable(f"is cut short or damaged ({error})") from None
        raise Unreadable("is not a notebook, though it is named like one") from None
    sheets = _list(notebook.get("worksheets")) or [notebook]
    cells = [cell for sheet in sheets for cell in _list(_mapping(sheet).get("cells"))]
    if not cells:
        raise Unreadable(NO_CELLS)
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"has {len(cells):,} cells, and the limit is {MAX_CELLS:,}")
    return [_cell(_mapping(cell)) for cell in cells], _mapping(notebook.get("metadata"))


def read_master(path: Path) -> tuple[list[Cell], dict[str, Any]]:
    """The same for a file that the command cannot do without."""
    try:
        return read_notebook(path.read_bytes())
    except Unreadable as error:
        raise UserError(f"{path} {error}.") from None


def _cell(raw: dict[str, Any]) -> Cell:
    kind, metadata = raw.get("cell_type"), _mapping(raw.get("metadata"))
    shown = (_mapping(_mapping(output).get("data")) for output in _list(raw.get("outputs")))
    return Cell(
        kind=kind if kind in ("code", "raw") else "markdown",
        text=as_string(raw.get("source", raw.get("input"))).replace("\r\n", "\n"),
        id=as_string(raw.get("id") or metadata.get("id")),
        metadata=metadata,
        attachments=_mapping(raw.get("attachments")),
        warned=any("earlier_identifier" in _mapping(data.get(FINDING)) for data in shown),
    )


def as_string(value: Any) -> str:
    """A notebook's text, which is a string or a list of them. Anything else reads as nothing."""
    if isinstance(value, list):
        value = "".join([part for part in value if isinstance(part, str)])
    text = value if isinstance(value, str) else ""
    return text.encode(errors="replace").decode()  # JSON can spell half a character


def _is_points(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e15


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []

"""Read the cells of a notebook, however it was saved. Stored outputs are never read."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

MAX_CELLS = 5_000
NO_CELLS = "has no cells"
DEFINITION = re.compile(r"^(?:async +def|def|class) +(\w+)", re.MULTILINE)
ASSIGNMENT = re.compile(r"^([\w(\[][\w, ()\[\]]{0,200})(?::[^=\n]{1,100})?=(?!=)", re.MULTILINE)
IMPORT = re.compile(r"^(?:import [\w., ]*\w|from [\w.]+ import [\w*, ]*[\w*])", re.MULTILINE)
TARGETS = re.compile(r"[(\[]?(?:\w+ *, *)*\w*[)\]]? *")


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

    @cached_property
    def nbgrader(self) -> dict[str, Any]:
        return _mapping(self.metadata.get("nbgrader"))

    @cached_property
    def name(self) -> str:
        return as_string(self.nbgrader.get("grade_id"))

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
        checksum = hashlib.md5(signed.encode(), usedforsecurity=False).hexdigest()
        return checksum == flags.get("checksum")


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


def lines(text: str) -> list[str]:
    """The lines that say something, without the spacing that editors change."""
    return [line for line in map(str.strip, text.split("\n")) if line]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def names_set(code: str) -> set[str]:
    """The names that code defines or assigns at its top level. The code need not be valid."""
    targets = filter(TARGETS.fullmatch, ASSIGNMENT.findall(code))
    return {*DEFINITION.findall(code), *words(" ".join(targets))}


def imports(code: str) -> list[str]:
    return IMPORT.findall(code)


def _cell(raw: dict[str, Any]) -> Cell:
    kind, metadata = raw.get("cell_type"), _mapping(raw.get("metadata"))
    return Cell(
        kind=kind if kind in ("code", "raw") else "markdown",
        text=as_string(raw.get("source", raw.get("input"))).replace("\r\n", "\n"),
        id=as_string(raw.get("id") or metadata.get("id")),
        metadata=metadata,
        attachments=_mapping(raw.get("attachments")),
    )


def as_string(value: Any) -> str:
    """A notebook's text, which is a string or a list of them. Anything else reads as nothing."""
    parts = value if isinstance(value, list) else [value]
    text = "".join([part for part in parts if isinstance(part, str)])
    return text.encode(errors="replace").decode()  # JSON can spell half a character


def _is_points(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e15


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []

"""Look for solutions and hidden tests in what students are about to get."""

import html
import re
from pathlib import Path

from autograder.bundle import Files
from autograder.grading.cells import read_notebook
from autograder.sources import MARKER, read_cells

SHORTEST_SECRET = 25  # characters; anything shorter turns up by chance


def removed_parts(masters: list[Path], release: Path) -> dict[str, list[str]]:
    """For each cell, the lines of the master that the students' copy lacks."""
    parts = {}
    for master in masters:
        copy = {c.name: c.text for c in read_cells(release / master.name)}
        for cell in read_cells(master):
            if name := cell.name:
                kept = {_squeeze(line) for line in copy.get(name, "").splitlines()}
                lines = [line for line in cell.text.splitlines() if not MARKER.search(line)]
                lines = [line for line in map(_squeeze, lines) if line and line not in kept]
                if len("".join(lines)) >= SHORTEST_SECRET:
                    parts[f"`{name}` of {master.name}"] = lines
    return parts


def open_markers(files: Files) -> list[str]:
    """A marker that nbgrader did not act on, as a misspelt one, leaves its secret in place."""
    return [
        f"{name} still holds the line {line.strip()!r}"
        for name, data in files.items()
        for line in plain_text(name, data).splitlines()
        if MARKER.search(line) or line.strip() == "**Mark scheme**"
    ]


def repeated_secrets(files: Files, parts: dict[str, list[str]]) -> list[str]:
    texts = {name: _squeeze(plain_text(name, data)) for name, data in files.items()}
    return [
        f"{name} holds all that was removed from {cell}"
        for name, text in texts.items()
        for cell, lines in parts.items()
        if all(line in text for line in lines)
    ]


def plain_text(name: str, data: bytes) -> str:
    """What a reader sees of a file, without a page's tags or a notebook's metadata."""
    text = data.decode("utf-8", "replace")
    if name.endswith(".html"):
        return html.unescape(re.sub(r"<[^<>]*>", "", text))
    if name.endswith(".ipynb"):
        return "\n".join(cell.text for cell in read_notebook(data)[0])
    return text


def _squeeze(text: str) -> str:
    return "".join(text.split())

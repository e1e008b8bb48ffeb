"""Look for solutions and hidden tests in what students are about to get."""

import html
import re

from autograder.store.notebook import read_notebook
from autograder.store.sources import MARKER
from autograder.store.unit import Slot, Unit

SHORTEST_SECRET = 25  # characters; anything shorter turns up by chance


def unseen_lines(slot: Slot) -> list[str]:
    """The lines of a master's cell that the students' copy lacks."""
    seen = set(slot.lines)
    every = map(str.strip, slot.cell.text.splitlines())
    return [line for line in every if line and line not in seen and not MARKER.search(line)]


def open_markers(text: str) -> list[str]:
    """A marker that nbgrader did not act on, as a misspelt one, leaves its secret in place."""
    every = map(str.strip, text.splitlines())
    return [line for line in every if MARKER.search(line) or line == "**Mark scheme**"]


def repeated_secrets(unit: Unit, text: str) -> list[str]:
    """The cells whose solution or hidden test stands whole in a text."""
    text = _squeeze(text)
    return [
        f"`{slot.name}` of {master.name}.ipynb"
        for master in unit.masters
        for slot in master.slots
        if slot.name
        and len("".join(secret := list(map(_squeeze, unseen_lines(slot))))) >= SHORTEST_SECRET
        and all(line in text for line in secret)
    ]


def plain_text(name: str, data: bytes) -> str:
    """What a reader sees of a file, without a page's tags or a notebook's metadata."""
    if name.endswith(".ipynb"):
        return "\n".join(cell.text for cell in read_notebook(data)[0])
    text = data.decode("utf-8", "replace")
    return html.unescape(re.sub(r"<[^<>]*>", "", text)) if name.endswith(".html") else text


def _squeeze(text: str) -> str:
    return "".join(text.split())

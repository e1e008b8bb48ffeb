"""Tracebacks that are quick to make, and that quote no line of a test."""

import linecache
import traceback
from contextlib import suppress
from types import TracebackType

from autograder.execution.worker.outputs import Output

MOST_FRAMES = 20
LONGEST_MESSAGE = 5000
LONGEST_LINE = 200


def describe(error: BaseException, cells: dict[str, tuple[int, bool]]) -> Output:
    """`cells` maps the file name of each cell's code to its count and whether it is a test."""
    message = "<exception str() failed>"
    with suppress(Exception):
        message = str(error)[:LONGEST_MESSAGE]
    # Python 3.13 has a private kind of SyntaxError, whose name would mean nothing to a student.
    name = type(error).__name__.replace("_IncompleteInput", "Syntax")
    lines = _frames(error.__traceback__, cells)[-MOST_FRAMES:]
    if isinstance(error, SyntaxError) and error.filename in cells:
        lines.append(_place(error.filename, error.lineno or 1, "<module>", cells))
    lines.append(f"{name}: {message}")
    with suppress(Exception):  # IPython's way for an error to present itself
        own = error._render_traceback_()  # type: ignore[attr-defined]
        lines = [str(line)[:LONGEST_MESSAGE] for line in own[:MOST_FRAMES]]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": lines}


def _frames(start: TracebackType | None, cells: dict[str, tuple[int, bool]]) -> list[str]:
    lines: list[str] = []
    for frame, number in traceback.walk_tb(start):
        code = frame.f_code
        if code.co_filename in cells:
            lines.append(_place(code.co_filename, number, code.co_name, cells))
        elif lines:  # the frames above the first cell are IPython's
            lines.append(f"{frame.f_globals.get('__name__')}, line {number}, in {code.co_name}")
    return lines


def _place(file: str, number: int, function: str, cells: dict[str, tuple[int, bool]]) -> str:
    count, is_test = cells[file]
    if is_test:
        return f"Cell In[{count}], a test"
    inside = "" if function == "<module>" else f", in {function}"
    line = linecache.getline(file, number or 0).strip()[:LONGEST_LINE]
    return f"Cell In[{count}], line {number}{inside}\n    {line}"

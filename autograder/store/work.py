"""A submission on its way through the pipeline."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.store.files import Files
from autograder.store.notebook import Cell
from autograder.store.record import Record
from autograder.store.results import Reason
from autograder.store.unit import Master

Output = dict[str, Any]  # one output of a code cell, in nbformat 4


@dataclass
class CellRun:
    """What became of a code cell. One that did not finish ends in an error output."""

    outputs: list[Output]
    execution_count: int | None = None
    finished: bool = True
    errors: list[str] = field(default_factory=list)  # its own, or those of a function it judged
    reasons: list[Reason] = field(default_factory=list)  # each text follows the cell's name


@dataclass(eq=False)
class Notebook:
    """A student's notebook, rebuilt on its master."""

    master: Master
    cells: list[Cell]  # one for each slot, with the student's own between them
    blank: set[int]  # the answer slots that are still as they were released
    repairs: list[str]
    reasons: list[Reason]
    warned: set[int] = field(default_factory=set)  # the slots of the cells that were `warned`
    file: str = ""  # its name in the submission
    runs: dict[Cell, CellRun] = field(default_factory=dict)


@dataclass
class Submission:
    files: Files
    record: Record
    notebooks: list[Notebook] = field(default_factory=list)  # in the order of the unit's masters
    working_files: dict[str, Path] = field(default_factory=dict)  # what lay beside them as they ran


def error_output(name: str, message: str) -> Output:
    traceback = [f"{name}: {message}"]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": traceback}

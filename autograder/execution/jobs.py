"""What goes into an `Executor` and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MB = 2**20
Output = dict[str, Any]  # one output of a code cell, in nbformat 4


@dataclass(frozen=True)
class Limits:
    """What one submission may use. Sizes are in bytes."""

    timeout: float = 30.0  # seconds for each cell
    memory: int = 4096 * MB
    output: int = 20 * MB  # figures, tables and other displays
    file_size: int = 512 * MB
    scratch: int = 2048 * MB  # on top of the files that it was given
    processes: int = 128


@dataclass(frozen=True)
class Cell:
    """A code cell."""

    source: str
    is_test: bool = False
    is_answer: bool = False  # the student writes it
    name: str = ""  # what a concern calls it, such as its grade_id


@dataclass(frozen=True)
class Job:
    """One notebook to run. `files` maps a path in its working folder to the file to copy there."""

    key: Any
    cells: Sequence[Cell]
    files: Mapping[str, Path] = field(default_factory=dict)


@dataclass(frozen=True)
class CellRun:
    """What became of a cell. One with a `problem` did not finish, and ends in an error output."""

    outputs: list[Output]
    execution_count: int | None = None
    problem: str = ""

    @property
    def ran(self) -> bool:
        return not self.problem


@dataclass(frozen=True)
class Run:
    """A job's cells, in order, and the sentences that call for a person to look at it."""

    key: Any
    cells: list[CellRun]
    concerns: list[str]

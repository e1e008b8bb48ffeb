"""Errors that may be the grader's doing, and so are not simply the student's."""

import errno
import os
import socket
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from autograder.execution.jobs import MB, Limits


def limits_met(error: BaseException, limits: Limits, confined: bool) -> Iterator[str]:
    if isinstance(error, SystemExit):
        yield "called exit()"
    for cause in (error, error.__cause__, error.__context__):
        if isinstance(cause, MemoryError):
            yield f"asked for more than {limits.memory // MB} MB of memory"
        elif isinstance(cause, OSError) and cause.errno == errno.EFBIG:
            yield f"wrote a file of more than {limits.file_size // MB} MB"
        elif confined and isinstance(cause, PermissionError | socket.gaierror):
            yield "was refused the network, or something else outside its own folder"


def things_withheld(error: BaseException, folder: Path) -> Iterator[str]:
    """What an instructor's cell would have found in an ordinary kernel."""
    missing = error.filename if isinstance(error, FileNotFoundError) else None
    if isinstance(missing, str | Path) and not (folder / missing).resolve().is_relative_to(folder):
        yield "looked for a file outside the assignment's folder"
    frames = traceback.walk_tb(error.__traceback__)
    if isinstance(error, KeyError) and any(frame.f_globals is vars(os) for frame, _ in frames):
        yield "looked for an environment variable, which notebooks are not given"


def modules_passed_over(folder: Path, preloaded: set[str]) -> Iterator[str]:
    """In Jupyter, a student's own file comes before an installed package of the same name."""
    for file in sorted(folder.glob("*.py")):
        module = None if file.stem in preloaded else sys.modules.get(file.stem)
        if module and not Path(getattr(module, "__file__", None) or "").is_relative_to(folder):
            yield f"failed with the installed {file.stem} in place of the student's {file.name}"

"""Errors that may be the grading machine's doing, and so are not simply the student's."""

import errno
import os
import socket
import traceback
from collections.abc import Iterator
from pathlib import Path

from autograder.execution.limits import MB, Limits

ALLOW = "To allow it, list it in nbgrader_config.py under c.Sandbox.read or c.Sandbox.write"


def causes_of(error: BaseException, limits: Limits, home: Path) -> Iterator[tuple[str, str]]:
    """A code, and what to say of the cell, for this error and those that led to it."""
    if isinstance(error, SystemExit):
        yield "exit", "called exit()"
    for cause in filter(None, (error, error.__cause__, error.__context__)):
        frames = [frame for frame, _ in traceback.walk_tb(cause.__traceback__)]
        if isinstance(cause, MemoryError):
            yield "memory", f"asked for more than {limits.memory // MB} MB of memory"
        elif any(frame.f_code.co_name == "enable_matplotlib" for frame in frames):
            yield "display", "asked for a kind of plot window that the grader lacks"
        elif isinstance(cause, ImportError):
            yield "package", f"stopped with {type(cause).__name__}: {cause}"
        elif isinstance(cause, KeyError) and any(f.f_globals is vars(os) for f in frames):
            yield "environment", "looked for an environment variable, which notebooks are not given"
        elif isinstance(cause, OSError):
            yield _from_the_system(cause, limits, home)


def _from_the_system(error: OSError, limits: Limits, home: Path) -> tuple[str, str]:
    file = str(error.filename or "")
    is_outside = not Path(os.path.normpath(home / file)).is_relative_to(home)
    if error.errno == errno.EFBIG:
        return "disk", f"wrote a file of more than {limits.file_size // MB} MB"
    if is_outside and isinstance(error, PermissionError | FileNotFoundError):
        code = "refused" if isinstance(error, PermissionError) else "file"
        return code, f"could not reach {file}, which is outside its own folder. {ALLOW}"
    if isinstance(error, PermissionError | socket.gaierror):
        return (
            "refused",
            f"was refused {file or 'the network, or something else outside its folder'}",
        )
    return "file", f"stopped with {type(error).__name__}: {error}"

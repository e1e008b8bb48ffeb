"""Limits that the kernel keeps, with or without the sandbox. Windows has none."""

import resource
import sys
from pathlib import Path

from autograder.execution.limits import Limits

THREADS_PER_PROCESS = 8


def set_rlimits(limits: Limits) -> None:
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, limits.file_size)
    if sys.platform == "linux":
        _lower(resource.RLIMIT_DATA, limits.memory)
        # The kernel counts all of a user's threads, which cannot be more than the machine's.
        running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        _lower(resource.RLIMIT_NPROC, running + limits.processes * THREADS_PER_PROCESS)


def _lower(kind: int, value: int) -> None:
    _, hard = resource.getrlimit(kind)
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))

"""What one submission may use."""

import math
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MB = 2**20


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes."""

    timeout: float = 30.0  # seconds for each cell
    memory: int = 4096 * MB
    output: int = 20 * MB  # figures, tables and other displays
    file_size: int = 512 * MB
    scratch: int = 2048 * MB  # on top of the files that it was given
    processes: int = 128


def usable_cores() -> int:
    """More workers than a container's quota would slow each of them towards its timeout."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # there is no quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores

"""Enforce from outside the limits that a worker cannot be trusted to keep."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from autograder.execution.jobs import MB, Limits
from autograder.execution.processes import Worker

TICK = 0.1  # seconds between looks
GRACE = 1.0  # seconds for an interrupted cell to stop
SMALLEST_FILE = 16384  # what even an empty file counts for, so that their number is bounded too


@dataclass(eq=False)
class Watch:
    """A worker under watch. The lock keeps one cell's interrupt from reaching the next."""

    worker: Worker
    scratch: Path
    given: int  # bytes that were in the scratch folder at the start
    lock: threading.Lock
    started: float = field(default_factory=time.monotonic)
    timeout: float = math.inf
    deadline: float = math.inf
    breach: str = ""

    def start_cell(self, timeout: float) -> None:
        with self.lock:
            self.timeout, self.deadline = timeout, time.monotonic() + timeout

    def end_cell(self) -> str:
        """Which limit the cell passed, if any."""
        with self.lock:
            breach, self.breach, self.deadline = self.breach, "", math.inf
        return breach


class Watchdog:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._watches: set[Watch] = set()
        self._lock = threading.Lock()
        self._closed = False
        threading.Thread(target=self._patrol, daemon=True).start()

    @contextmanager
    def watching(self, worker: Worker, scratch: Path) -> Iterator[Watch]:
        watch = Watch(worker, scratch, folder_size(scratch), self._lock)
        with self._lock:
            if self._closed:
                raise ConnectionError
            self._watches.add(watch)
        try:
            yield watch
        finally:
            with self._lock:
                self._watches.remove(watch)

    def close(self) -> None:
        """End every worker, and refuse new ones."""
        with self._lock:
            self._closed = True
            for watch in self._watches:
                watch.worker.kill()

    def _patrol(self) -> None:
        while True:
            time.sleep(TICK)
            for watch in self._watches.copy():
                excess = self._excess(watch) if time.monotonic() > watch.started + TICK else ""
                with self._lock:
                    if watch in self._watches:  # or else its pid may be another's by now
                        self._enforce(watch, excess)

    def _enforce(self, watch: Watch, excess: str) -> None:
        late = time.monotonic() - watch.deadline
        if excess:
            watch.breach = excess
            watch.worker.kill()
        elif late > 0 and not watch.breach:
            watch.breach = f"did not finish in {watch.timeout:g} s"
            watch.worker.interrupt()
        elif late > GRACE:
            watch.worker.kill()

    def _excess(self, watch: Watch) -> str:
        limits = self._limits
        with suppress(psutil.Error):  # a process ended while we looked
            family = watch.worker.family()
            if len(family) > limits.processes:
                return f"started more than {limits.processes} processes"
            # Resident sizes are quick to read, but count a shared page once for each process.
            if sum(process.memory_info().rss for process in family) > limits.memory and (
                sum(process.memory_full_info().uss for process in family) > limits.memory
            ):
                return f"used more than {limits.memory // MB} MB of memory"
        if folder_size(watch.scratch) > watch.given + limits.scratch:
            return f"wrote more than {limits.scratch // MB} MB of files"
        return ""


def folder_size(folder: Path) -> int:
    size, folders = 0, [str(folder)]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                size += max(entry.stat(follow_symlinks=False).st_size, SMALLEST_FILE)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return size

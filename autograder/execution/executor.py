"""The grader's handle on the processes that run notebooks."""

import json
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import IO, Any, Self, cast

from autograder.errors import UserError
from autograder.execution import wire
from autograder.execution.confinement import require_confinement
from autograder.execution.jobs import Cell, CellRun, Job, Limits, Run
from autograder.execution.launch import launch

# Jobs handed over ahead of their results, so that no core waits while the caller is busy.
AHEAD = 128


def usable_cores() -> int:
    """More workers than a container's quota would slow each of them towards its timeout."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # there is no quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


class Executor:
    """Runs jobs on all cores. It returns at once, and warms up in another process.

    `master` is the master's code cells, solutions included: they say what to import ahead and what
    the tests rely on. Python files in `master_folder` come before installed modules of the same
    name, as a student's never do. Nothing under `hidden` can be read from the sandbox.
    """

    def __init__(
        self,
        master: Sequence[Cell] = (),
        *,
        master_folder: Path | None = None,
        limits: Limits | None = None,
        sandbox: bool = True,
        hidden: Iterable[Path] = (),
        workers: int | None = None,
        fork: bool = hasattr(os, "fork"),
    ) -> None:
        if sandbox:
            require_confinement()
        self._folder = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self._supervisor = launch("supervisor", "main", self._folder)
        self._requests = cast(IO[bytes], self._supervisor.stdin)
        self._replies = cast(IO[bytes], self._supervisor.stdout)
        self._numbers = count()
        modules = [*master_folder.glob("*.py"), *master_folder.glob("*/")] if master_folder else []
        self._send(
            {
                "master": [vars(cell) for cell in master],
                "provided": [p.stem for p in modules if p.is_file() or any(p.glob("*.py"))],
                "limits": vars(limits or Limits()),
                "sandbox": sandbox,
                "hidden": [Path(path).resolve() for path in hidden],
                "workers": workers or usable_cores(),
                "fork": fork,
            }
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """End every process and remove every scratch folder."""
        with suppress(BrokenPipeError), self._requests:
            wire.send(self._requests, None)
        self._replies.close()
        self._supervisor.wait()
        shutil.rmtree(self._folder, ignore_errors=True)  # if the supervisor was killed

    def run(self, jobs: Iterable[Job]) -> Iterator[Run]:
        """Start on the jobs now, and give their runs in the order that they finish."""
        waiting = iter(jobs)
        keys = dict(map(self._submit, islice(waiting, AHEAD)))

        def runs() -> Iterator[Run]:
            while keys:
                number, result = self._next_result()
                keys.update(map(self._submit, islice(waiting, 1)))
                if number in keys:  # or else it is left over from a call that was abandoned
                    cells = [CellRun(**cell) for cell in result["cells"]]
                    yield Run(keys.pop(number), cells, result["concerns"])

        return runs()

    def _submit(self, job: Job) -> tuple[int, Any]:
        number = next(self._numbers)
        files = {name: Path(path).absolute() for name, path in job.files.items()}
        self._send({"number": number, "cells": [vars(c) for c in job.cells], "files": files})
        return number, job.key

    def _send(self, message: Any) -> None:
        with suppress(BrokenPipeError):  # the next reply says why
            wire.send(self._requests, message)

    def _next_result(self) -> tuple[int, dict[str, Any]]:
        reply = wire.receive(self._replies) or {"failure": "the supervising process was ended."}
        if "failure" in reply:
            raise UserError(f"Notebooks cannot be run: {reply['failure']}")
        path = Path(reply["path"])
        result = json.loads(path.read_bytes())
        path.unlink()
        return reply["number"], result

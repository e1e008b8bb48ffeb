"""The process between the grader and the workers.

It keeps them busy while the grader is, and ends them when the grader goes, however it goes.
"""

import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.execution import wire
from autograder.execution.jobs import Cell, Job, Limits
from autograder.execution.processes import Workers
from autograder.execution.submission import Bench, Submission
from autograder.execution.survey import survey
from autograder.execution.watchdog import Watchdog

_reporting = threading.Lock()


def main() -> None:
    folder = Path.cwd()
    try:
        if settings := wire.receive(sys.stdin.buffer):
            _serve(settings, folder)
    finally:
        os.chdir(folder.parent)
        shutil.rmtree(folder, ignore_errors=True)


def _serve(settings: dict[str, Any], folder: Path) -> None:
    master = [Cell(**cell) for cell in settings.pop("master")]
    settings["survey"] = vars(survey(master, settings["provided"]))
    limits = Limits(**settings["limits"])
    given = frozenset(cell.source for cell in master if not cell.is_answer)
    workers = Workers(settings, folder, settings["fork"])
    bench = Bench(workers, Watchdog(limits), limits, folder, given)
    pool = ThreadPoolExecutor(settings["workers"])
    try:
        with suppress(ValueError):  # the grader was killed in the middle of a line
            while request := wire.receive(sys.stdin.buffer):
                pool.submit(_run, request, bench)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        bench.watchdog.close()
        workers.close()
        pool.shutdown()


def _run(request: dict[str, Any], bench: Bench) -> None:
    cells = [Cell(**cell) for cell in request["cells"]]
    files = {name: Path(path) for name, path in request["files"].items()}
    try:
        run = Submission(Job(request["number"], cells, files), bench).run()
        # A result waits on disk, so that a busy grader neither blocks us nor fills the memory.
        path = bench.folder / f"{run.key}.json"
        result = {"cells": [vars(cell) for cell in run.cells], "concerns": run.concerns}
        path.write_bytes(wire.encode(result))
        _report({"number": run.key, "path": path})
    except ConnectionError:
        _report({"failure": f"Python did not start, or was ended. {bench.workers.last_words()}"})
    except Exception as error:
        _report({"failure": repr(error)})


def _report(message: dict[str, Any]) -> None:
    with _reporting, suppress(OSError):  # the grader has gone
        os.write(sys.stdout.fileno(), wire.encode(message))

"""Take one submission through its cells, and go on after a hang or a crash."""

import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from autograder.execution import wire
from autograder.execution.jobs import MB, Cell, CellRun, Job, Limits, Output, Run
from autograder.execution.processes import Workers
from autograder.execution.replies import error_output, read_reply
from autograder.execution.watchdog import Watch, Watchdog

PATIENCE = 3  # cells that may hang for the whole timeout; later ones get a tenth of it
SHORTEST_TIMEOUT = 1.0
MOST_LOST = 10  # timeouts' worth of time that hangs and fresh starts may cost
MOST_ATTEMPTS = 100
TEXT_ROOM = 4 * MB  # what a reply may hold beyond the limit on displays
MOST_CONCERNS = 20


@dataclass(frozen=True)
class Bench:
    """What all submissions share."""

    workers: Workers
    watchdog: Watchdog
    limits: Limits
    folder: Path
    given: frozenset[str]  # sources of the instructor's own cells


class Submission:
    def __init__(self, job: Job, bench: Bench) -> None:
        self._job = job
        self._bench = bench
        # As in Jupyter, a blank cell is not run and takes no number.
        self._results = {i: CellRun([]) for i, c in enumerate(job.cells) if not c.source.strip()}
        to_run = [index for index in range(len(job.cells)) if index not in self._results]
        self._counts = {index: count for count, index in enumerate(to_run, 1)}
        self._concerns: list[str] = []
        self._hangs = 0
        self._lost = 0.0
        self._room = bench.limits.output + 4 * TEXT_ROOM

    def run(self) -> Run:
        """Each fresh start runs the earlier cells again, except those that went wrong."""
        for _ in range(MOST_ATTEMPTS):
            if self._attempt() or self._out_of_time():
                break
        cells = self._job.cells
        concerns = list(dict.fromkeys(self._concerns))[:MOST_CONCERNS]
        if left := len(cells) - len(self._results):
            concerns.append(f"After many hangs or crashes, the last {left} cells were not run.")
        skipped = _unfinished("was not run, after many hangs or crashes", [], None)
        results = [self._results.get(index, skipped) for index in range(len(cells))]
        return Run(self._job.key, results, concerns)

    def _out_of_time(self) -> bool:
        return self._lost > MOST_LOST * max(self._bench.limits.timeout, SHORTEST_TIMEOUT)

    def _attempt(self) -> bool:
        """Whether one worker reached the end."""
        bench = self._bench
        with (
            self._scratch() as scratch,
            bench.workers.fresh() as worker,
            bench.watchdog.watching(worker, scratch) as watch,
        ):
            wire.send(worker.requests, {"scratch": scratch})
            if wire.receive(worker.replies) is None:
                raise ConnectionError
            for index in self._counts:
                if index in self._results and not self._results[index].ran:
                    continue
                if self._out_of_time() or not self._run_cell(index, watch):
                    return False
        return True

    def _run_cell(self, index: int, watch: Watch) -> bool:
        """Whether the worker is still fit for the next cell."""
        again = index in self._results
        started = time.monotonic()
        watch.start_cell(self._timeout(again))
        reply = self._ask(index, watch)
        breach = watch.end_cell()
        problem = breach or ("" if reply else "crashed Python")
        outputs, concerns = reply or ([], [])
        if problem or again:
            self._lost += time.monotonic() - started
        if problem:
            self._hangs += bool(breach)
            self._results[index] = _unfinished(problem, outputs, self._counts[index])
            concerns.append(problem)
        elif not again:
            self._results[index] = CellRun(outputs, self._counts[index])
        name = _name(self._job.cells, index)
        self._concerns += [f"{name} {concern}." for concern in concerns]
        return reply is not None

    def _timeout(self, again: bool) -> float:
        timeout = self._bench.limits.timeout
        if again or self._hangs < PATIENCE:
            return timeout
        return max(timeout / 10, min(timeout, SHORTEST_TIMEOUT))

    def _ask(self, index: int, watch: Watch) -> tuple[list[Output], list[str]] | None:
        """A cell is sent only when its turn comes, so no earlier cell can read it."""
        cell = self._job.cells[index]
        request = {
            "source": cell.source,
            "count": self._counts[index],
            "is_test": cell.is_test,
            "is_given": cell.is_test or cell.source in self._bench.given,
        }
        with suppress(OSError, ValueError, RecursionError):
            wire.send(watch.worker.requests, request)
            line = watch.worker.replies.readline(max(self._room, TEXT_ROOM))
            reply = read_reply(wire.decode(line), self._counts[index])
            if index not in self._results:
                self._room -= len(line)
            return reply
        return None

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A home and temporary folder, with the job's files in `work`."""
        with scratch_folder(self._bench.folder) as scratch:
            work = scratch / "work"
            work.mkdir()
            for name, source in self._job.files.items():
                try:
                    _copy(source, work, name)
                except OSError as error:
                    self._concerns.append(f"The file {name} was left out: {error.strerror}.")
            yield scratch


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    folder = tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)
    try:
        yield Path(folder.name)
    finally:
        with suppress(RecursionError):  # folders nested thousands deep
            folder.cleanup()


def _copy(source: Path, work: Path, name: str) -> None:
    target = (work / name).resolve()
    if source.is_symlink() or not source.is_file() or not target.is_relative_to(work):
        raise OSError(0, "it is not an ordinary file within the notebook's folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(source.stat().st_mode & 0o700 | 0o600)


def _name(cells: Sequence[Cell], index: int) -> str:
    return f"Cell {cells[index].name}" if cells[index].name else f"Code cell {index + 1}"


def _unfinished(problem: str, outputs: list[Output], count: int | None) -> CellRun:
    # nbgrader would read a result as the test's points, and never look at the error below it.
    kept = [output for output in outputs if output["output_type"] in ("stream", "display_data")]
    return CellRun([*kept, error_output("CellStopped", f"This cell {problem}.")], count, problem)

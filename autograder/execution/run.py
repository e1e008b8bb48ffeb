"""Take a submission's notebooks through their cells, and go on after a hang or a crash."""

import time
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from autograder.execution.processes import Worker
from autograder.execution.runner import FolderContents, Runner
from autograder.execution.steps import Step
from autograder.store.notebook import as_string
from autograder.store.results import Reason
from autograder.store.work import CellRun, error_output

PATIENCE = 3  # cells that may hang for the whole timeout; later ones get a tenth of it
SHORTEST_TIMEOUT = 1.0
MOST_LOST = 10  # timeouts' worth of time that hangs and fresh starts may cost
MOST_ATTEMPTS = 100
MOST_REASONS, LONGEST_REASON = 5, 400  # from one reply
CRASH = Reason("crash", "crashed Python")
NOT_RUN = Reason("not-run", "was not run, after many hangs or crashes")


def run_notebooks(
    runner: Runner, notebooks: Sequence[Collection[Step]], files: FolderContents
) -> dict[Step, CellRun]:
    """Run the notebooks in turn in one folder, each in a worker of its own."""
    run = Run(runner)
    for _ in range(MOST_ATTEMPTS):
        # Each fresh start runs the earlier cells again, except those that went wrong.
        with runner.scratch(files) as scratch:
            if all(run.notebook(steps, scratch) for steps in notebooks) or run.out_of_time:
                break
    return {
        step: run.results.get(step) or _unfinished(CellRun([]), NOT_RUN)
        for steps in notebooks
        for step in steps
    }


class Run:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.results: dict[Step, CellRun] = {}
        self._hangs = 0
        self._lost = 0.0

    @property
    def out_of_time(self) -> bool:
        return self._lost > MOST_LOST * max(self._runner.limits.timeout, SHORTEST_TIMEOUT)

    def notebook(self, steps: Collection[Step], scratch: Path) -> bool:
        """Whether one worker reached the end."""
        with (
            self._runner.worker(scratch) as worker,
            self._runner.judge() if any(s.for_judge for s in steps) else nullcontext() as judge,
        ):
            count = 0
            for step in steps:
                count += bool(step.source.strip())  # as in Jupyter, a blank cell takes no number
                if step in self.results and not self.results[step].finished:
                    continue
                if self.out_of_time or not self._cell(step, count, worker, judge):
                    return False
        return True

    def _cell(self, step: Step, count: int, worker: Worker, judge: Worker | None) -> bool:
        """Whether the processes are still fit for the next cell."""
        watchdog, started = self._runner.watchdog, time.monotonic()
        again, processes = step in self.results, [worker, judge] if judge else [worker]
        for process in processes:
            watchdog.start_cell(process, self._timeout(again))
        # A cell is sent only when its turn comes, so no earlier cell can read it.
        request = {"source": step.source, "count": count, "shown": step.shown}
        run = _read(worker.ask(request | {"is_test": step.is_test, "is_judged": step.is_judged}))
        if judge and step.for_judge and worker.is_sound:
            run = _judge(step, run, worker, judge)
        run.execution_count = count if step.source.strip() else None

        breaches = [breach for process in processes if (breach := watchdog.end_cell(process))]
        is_sound = all(process.is_sound for process in processes)
        if again or breaches or not is_sound:
            self._lost += time.monotonic() - started
        if breaches or not is_sound:
            self._hangs += bool(breaches)
            self.results[step] = _unfinished(run, breaches[0] if breaches else CRASH)
        else:
            self.results.setdefault(step, run)
        return is_sound

    def _timeout(self, again: bool) -> float:
        timeout = self._runner.limits.timeout
        if again or self._hangs < PATIENCE:
            return timeout
        return max(timeout / 10, min(timeout, SHORTEST_TIMEOUT))


def _judge(step: Step, in_worker: CellRun, worker: Worker, judge: Worker) -> CellRun:
    """Have the judge run its part of a cell, and carry its questions to the worker."""
    run = CellRun([]) if step.is_judged else in_worker
    reply = judge.ask({"source": step.for_judge})
    while reply and "ask" in reply:
        answer = (None if worker.breach else worker.ask(reply)) or {}
        told = _read(answer)
        run.errors += told.errors
        run.reasons += told.reasons
        reply = judge.ask({"answer": answer})  # wrapped, so that it can never pass for a cell
    judge.is_sound &= not judge.breach
    verdict = _read(reply)
    run.reasons += verdict.reasons
    if step.is_judged:
        run.outputs = verdict.outputs
    elif verdict.errors and not run.errors:
        run.reasons.append(Reason("set-up", f"stopped in the judge with {verdict.errors[0]}"))
    return run


def _read(reply: dict[str, Any] | None) -> CellRun:
    """A worker has run a student's code, so nothing in its reply is taken on trust."""
    match reply:
        case {"outputs": list(outputs), "error": str(error), "reasons": dict(reasons)}:
            codes = list(reasons)[:MOST_REASONS]
            return CellRun(
                [output for output in outputs if isinstance(output, dict)],
                errors=[_brief(error)] if error else [],
                reasons=[Reason(_brief(code), _brief(reasons[code])) for code in codes],
            )
    return CellRun([])


def _brief(text: Any) -> str:
    return "".join(filter(str.isprintable, as_string(text)[:LONGEST_REASON]))


def _unfinished(run: CellRun, why: Reason) -> CellRun:
    # nbgrader would read a result as the test's points, and never look at the error below it.
    kept = [each for each in run.outputs if each.get("output_type") in ("stream", "display_data")]
    stopped = error_output("CellStopped", f"This cell {why}.")
    return CellRun([*kept, stopped], run.execution_count, False, reasons=[*run.reasons, why])

"""A worker's life: warm up, move into a scratch folder, then run the cells that it is sent."""

import ast
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from IPython.core.inputtransformer2 import TransformerManager

from autograder.execution import wire
from autograder.execution.jobs import Limits
from autograder.execution.survey import Survey
from autograder.execution.worker import causes, warm
from autograder.execution.worker.guard import Guard
from autograder.execution.worker.outputs import Outputs, Stream
from autograder.execution.worker.provided import ProvidedModules
from autograder.execution.worker.shell import make_shell
from autograder.execution.worker.tracebacks import describe

if sys.platform != "win32":
    from autograder.execution.confinement.rlimits import set_rlimits

# What a test's verdict passes through on its way out.
SHELL_PARTS = (
    "run_notebook_cell", "run_cell", "_run_cell", "run_cell_async", "run_ast_nodes", "run_code",
    "transform_cell", "transform_ast", "prepare", "showtraceback",
)  # fmt: skip
DISPLAY_PARTS = ("__call__", "quiet", "compute_format_data", "write_format_data", "publish")


class Session:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._survey = Survey(**settings["survey"])
        self._limits = Limits(**settings["limits"])
        self._provided = settings["provided"]
        hidden = [Path(path) for path in settings["hidden"]]
        self._outputs = Outputs(self._limits.output)
        self._shell = make_shell(self._outputs)
        self._shell.prepare = self._prepare
        self._is_given = False
        self._concerns: list[str] = []
        self._transformers = TransformerManager()
        with self._shell.builtin_trap:  # libraries ask `get_ipython()` as they are imported
            warm.preload(self._survey, hidden)
        warm.rehearse(self._shell, self._survey.draws)
        self._guard = Guard(self._survey)
        self._guard_the_shell()
        self._sandbox = None
        if settings["sandbox"]:
            from autograder.execution.confinement.sandbox import Sandbox

            imported = {module.partition(".")[0] for module in self._survey.modules}
            self._sandbox = Sandbox(hidden, imported, Path.cwd())

    def serve(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._move_in(Path(wire.receive(requests)["scratch"]))
        if sys.platform != "win32":  # a child that held the pipe would hide a crash
            os.register_at_fork(after_in_child=replies.close)
        wire.send(replies, "ready")
        while request := wire.receive(requests):
            concerns = self._run(**request)
            if os.getpid() != self._outputs.pid:  # the cell forked, and this is the copy
                os._exit(0)
            outputs = self._outputs.take()
            wire.send(
                replies, {"count": request["count"], "outputs": outputs, "concerns": concerns}
            )

    def _guard_the_shell(self) -> None:
        shell = self._shell
        self._guard.watch(shell.user_ns, "__builtins__")
        for part, names in (
            (shell, SHELL_PARTS),
            (shell.displayhook, DISPLAY_PARTS),
            (shell.display_pub, DISPLAY_PARTS),
        ):
            for name in names:
                for owner in (part, *type(part).__mro__[:2]):
                    self._guard.watch(owner, name)

    def _move_in(self, scratch: Path) -> None:
        self._home = scratch / "work"
        os.chdir(self._home)
        for name in ("HOME", "USERPROFILE", "TMPDIR", "MPLCONFIGDIR", "XDG_CACHE_HOME"):
            os.environ[name] = str(scratch)
        tempfile.tempdir = str(scratch)
        sys.dont_write_bytecode = True
        # Last, so that a student's numpy.py hides nothing. The course's own modules come first.
        sys.path.append(str(self._home))
        self._preloaded = {*sys.modules, *sys.stdlib_module_names}
        if self._provided:
            relied_on = {path.partition(".")[0] for path in self._survey.relied_on}
            finder = ProvidedModules(set(self._provided), relied_on, self._home, self._guard)
            sys.meta_path.insert(0, finder)
        if "numpy.random" in sys.modules:  # `random` reseeds itself after a fork
            sys.modules["numpy.random"].seed()
        if sys.platform != "win32":
            set_rlimits(self._limits)
        if self._sandbox:
            self._sandbox.enter(scratch, self._limits)
        self._outputs.capture_descriptors()

    def _run(self, source: str, count: int, is_test: bool, is_given: bool) -> list[str]:
        """Run one cell, and say what in it calls for a look."""
        error: BaseException | None
        concerns: list[str] = []
        self._concerns, self._is_given = concerns, is_given
        learning = self._guard.learning_helpers(self._shell.user_ns) if is_given else nullcontext()
        with self._in_folder(is_given) as moved, self._undisturbed(is_test), learning:
            try:
                signal.signal(signal.SIGINT, signal.default_int_handler)
                error = self._shell.run_notebook_cell(source, count, is_test)
            except BaseException as escaped:
                error = escaped
            finally:
                signal.signal(signal.SIGINT, _ignore)
            self._restore()
        if error is not None:
            self._outputs.widgets.clear()
            if not self._outputs.has("error"):
                self._outputs.error(describe(error, self._shell.cells))
            concerns += causes.limits_met(error, self._limits, self._sandbox is not None)
            concerns += causes.modules_passed_over(self._home, self._preloaded)
            if is_given:
                concerns += causes.things_withheld(error, self._home)
            if moved and is_test:
                concerns.append("failed after the student's code had changed the working folder")
        return concerns

    def _prepare(self, cell: list[ast.stmt]) -> None:
        if self._shell.is_test:
            self._restore()  # a hook or a thread may have been at work since the last cell
        if self._is_given:
            for name in self._guard.keep_meanings(cell, self._shell.user_ns):
                self._concerns.append(f"needs the name {name}, which the student has reused")

    def _restore(self) -> None:
        for name in self._guard.restore():
            self._concerns.append(f"changed {name}, which tests rely on; it was put back")

    @contextmanager
    def _in_folder(self, is_given: bool) -> Iterator[bool]:
        """The instructor's cells run beside their data files, wherever the student has gone."""
        here = self._home
        with suppress(OSError):  # the folder is no longer there
            here = Path.cwd()
        if here == self._home or self._survey.changes_folder:
            yield False
            return
        kept = here if here.is_relative_to(self._home) else self._home
        _change_folder(self._home if is_given else kept)
        yield is_given and kept != self._home
        if is_given:
            _change_folder(kept)

    @contextmanager
    def _undisturbed(self, is_test: bool) -> Iterator[None]:
        """Run a test as it was written, and keep warnings off its stderr, which would fail it."""
        if not is_test:
            yield
            return
        changes: list[tuple[Any, str, Any]] = [
            (warnings, "showwarning", _show_warning_if_captured),
            (self._shell, "ast_node_interactivity", "last_expr"),
            (self._shell, "ast_transformers", []),
            (self._shell, "input_transformers_post", []),
            (self._shell, "input_transformer_manager", self._transformers),
        ]
        before = [(owner, name, getattr(owner, name)) for owner, name, _ in changes]
        for change in changes:
            setattr(*change)
        sys.settrace(None)
        yield
        for change in before:
            setattr(*change)


def _change_folder(folder: Path) -> None:
    with suppress(OSError):
        os.chdir(folder)


def _ignore(*_: Any) -> None:
    """An interrupt that comes just after its cell has finished."""


def _show_warning_if_captured(message: Any, category: Any, file: str, line: int, *_: Any) -> None:
    if not isinstance(sys.stderr, Stream):
        sys.stderr.write(warnings.formatwarning(message, category, file, line, ""))

"""An IPython shell that behaves as a Jupyter kernel's does, without the kernel."""

import builtins
import getpass
import linecache
import re
import subprocess
import sys
import warnings
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any, NoReturn

import comm
from IPython.core.autocall import ZMQExitAutocall
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.execution.worker.outputs import Outputs, Stream
from autograder.execution.worker.tracebacks import describe

REFUSAL = re.compile("Permission denied|Operation not permitted")
MAGIC = re.compile(r"(?m)^\s*[%!?,;/]|=[\s\\]*[%!]|\?\s*$")


class Results(DisplayHook):
    shell: Any

    @property
    def prompt_count(self) -> int:
        return self.shell.count

    def quiet(self) -> bool:
        source = self.shell.source
        return ";" in source and self.semicolon_at_end_of_expression(
            self.shell.transform_cell(source)
        )

    def compute_format_data(self, result: Any) -> Any:
        # A test's number is its points, however the student has asked for numbers to be shown.
        if self.shell.is_test and type(result) in (bool, int, float):
            return {"text/plain": repr(result)}, {}
        return super().compute_format_data(result)

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.outputs.show("execute_result", format_dict, md_dict)

    def write_output_prompt(self) -> None:
        pass

    def log_output(self, format_dict: Any) -> None:
        pass

    def finish_displayhook(self) -> None:
        self._is_active = False


class Displays(DisplayPublisher):
    shell: Any

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        self._validate_data(data, metadata)
        display_id = (options.get("transient") or {}).get("display_id")
        if display_id:
            self.shell.outputs.update(data, metadata, display_id)
        if not options.get("update"):
            self.shell.outputs.show("display_data", data, metadata, display_id)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear(wait)


class Compiler(CachingCompiler):
    """Notes which cell each piece of code came from."""

    def cache(self, *arguments: Any, **options: Any) -> str:
        name = super().cache(*arguments, **options)
        shell = ZMQInteractiveShell.instance()
        shell.cells[name] = (shell.count, shell.is_test)
        return name


class Transformers(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> list[str]:
        """Looking for magics takes longer than most cells, so look only where one could be."""
        return super().do_token_transforms(lines) if MAGIC.search("".join(lines)) else lines


class WidgetLine(comm.DummyComm):
    """A widget's line to a browser that is not there."""

    def publish_msg(self, msg_type: str, data: Any = None, *_: Any, **options: Any) -> None:
        state = (data or {}).get("state", {})
        if "msg_id" in state:  # an Output widget starts or stops catching what is shown
            widgets = ZMQInteractiveShell.instance().outputs.widgets
            (widgets.add if state["msg_id"] else widgets.discard)(self.comm_id)


class ZMQInteractiveShell(InteractiveShell):
    """Libraries know a notebook by this name, its module's alias, `kernel` or IPKernelApp."""

    kernel = SimpleNamespace(get_parent=lambda: {"header": {"msg_id": "cell"}})
    outputs: Outputs
    cells: dict[str, tuple[int, bool]]
    history_manager: Any
    source, count, is_test = "", 0, False
    was_refused = False  # whether a shell command has met a refusal

    def run_notebook_cell(self, source: str, count: int) -> None:
        """Run a cell, and raise the error that stopped it."""
        self.source, self.count, self.execution_count = source, count, count
        self.run_cell(source, store_history=True).raise_error()

    def run_test(self, source: str, count: int, shown: str) -> None:
        """Run a test as it was written, and leave only its visible part in the history."""
        as_written: dict[str, Any] = {
            "is_test": True,
            "ast_node_interactivity": "last_expr",
            "ast_transformers": [],
            "input_transformers_post": [],
            "input_transformer_manager": Transformers(),
        }
        before = {name: getattr(self, name) for name in as_written}
        try:
            for name, value in as_written.items():
                setattr(self, name, value)
            self.run_notebook_cell(source, count)
        finally:
            for name, value in before.items():
                setattr(self, name, value)
            if shown != source:
                history = self.history_manager
                history.input_hist_raw[-1] = history.input_hist_parsed[-1] = history._i00 = shown
                self.source = self.user_ns[f"_i{count}"] = shown
            self.last_execution_result = None
            for name in [name for name, (_, of_a_test) in self.cells.items() if of_a_test]:
                linecache.cache.pop(name, None)

    def run_unseen(self, source: str, count: int) -> None:
        """Run a cell only for its variables and its place in the history."""
        self.history_manager.store_inputs(count, source)
        exec(self.input_transformer_manager.transform_cell(source), self.user_ns)

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        has_words = "await" in raw_cell or "async" in raw_cell  # IPython compiles the cell to tell
        return has_words and super().should_run_async(raw_cell, **options)

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **options: Any) -> None:
        if (error := (exc_tuple or sys.exc_info())[1]) is not None:
            self.outputs.error(describe(error, self.cells))

    def showsyntaxerror(self, *_: Any, **options: Any) -> None:
        self.showtraceback()

    def system(self, cmd: str) -> None:
        """A `!` command. Jupyter's own needs a terminal, which the sandbox lacks."""
        if cmd.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        pipe, merged = subprocess.PIPE, subprocess.STDOUT
        command = self.var_expand(cmd, depth=1)
        with subprocess.Popen(
            command, shell=True, stdout=pipe, stderr=merged, text=True, errors="replace"
        ) as process:
            while process.stdout and (text := process.stdout.readline(4096)):
                self.was_refused |= bool(REFUSAL.search(text))
                sys.stdout.write(text)
        self.user_ns["_exit_code"] = process.returncode

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        output = super().getoutput(cmd, split, depth + 1)
        self.was_refused |= bool(REFUSAL.search(str(output)))
        return output

    def ask_exit(self) -> NoReturn:
        raise SystemExit

    def enable_gui(self, gui: Any = None) -> None:
        pass

    # IPython keeps every output and a second, slow traceback for its history.
    def _tee(self, channel: str) -> Any:
        return nullcontext()

    def _format_exception_for_storage(self, *_: Any, **options: Any) -> dict[str, Any]:
        return {}


def make_shell(outputs: Outputs) -> ZMQInteractiveShell:
    config = Config({"HistoryManager": {"enabled": False}, "IPKernelApp": {}})
    shell = ZMQInteractiveShell.instance(
        config=config,
        ipython_dir=".",
        displayhook_class=Results,
        display_pub_class=Displays,
        compiler_class=Compiler,
        input_transformer_manager=Transformers(),
    )
    shell.outputs, shell.cells = outputs, {}
    shell.user_ns["exit"] = shell.user_ns["quit"] = shell.exiter = ZMQExitAutocall(shell)
    shell.user_ns_hidden.update(exit=shell.exiter, quit=shell.exiter)
    shell.set_hook("show_in_pager", lambda *_, **options: None)
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(_install_nothing, "line", installer)
    warnings.filterwarnings("ignore", "To exit: use")
    sys.modules["ipykernel.zmqshell"] = sys.modules[__name__]
    comm.create_comm = WidgetLine
    builtins.input = getpass.getpass = _no_input
    sys.stdout, sys.stderr = Stream("stdout", outputs), Stream("stderr", outputs)
    return shell


def _install_nothing(line: str) -> None:
    print("Packages are not installed while a notebook is graded.")


def _no_input(*_: Any, **options: Any) -> NoReturn:
    raise StdinNotImplementedError("input() was called, but nobody can type during grading.")

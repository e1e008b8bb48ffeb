"""The judge's side: run the master's own cells, and ask the student's worker for the answers."""

import ast
import base64
import builtins
import io
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from autograder.execution.worker.shell import ZMQInteractiveShell

# A student's error is raised again here under its own name. Only these keep their meaning.
MEANINGFUL = {kind.__name__: kind for kind in (NotImplementedError, AttributeError, KeyError)}


class Judge:
    """`exchange` sends a message to the grader, and returns its reply."""

    def __init__(self, shell: ZMQInteractiveShell, exchange: Callable[[Any], Any]) -> None:
        self._shell, self._exchange, self._home = shell, exchange, Path.cwd()

    def begin(self) -> None:
        """Forget the last submission."""
        self._variables: dict[str, Any] = {"__name__": "__main__"}
        vars(builtins)["__ask_student__"] = partial(self._ask)  # a new one, which checks can tell
        os.chdir(self._home)
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")

    def run(self, source: str) -> None:
        statements, last = _compile(self._shell, source)
        with self._shell.builtin_trap:
            exec(statements, self._variables)
            if (value := eval(last, self._variables)) is not None:
                self._shell.outputs.show("execute_result", {"text/plain": repr(value)}, {})

    def _ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """What `function(the student's variables, *arguments)` returns in their worker, as JSON."""
        _Pickler(call := io.BytesIO()).dump((function, arguments))
        reply = self._exchange({"ask": base64.b64encode(call.getvalue()).decode()})["answer"]
        if "value" in reply:
            return reply["value"]
        name, _, message = str(reply.get("error", "CellStopped")).partition(": ")
        raise type(name, (MEANINGFUL.get(name, Exception),), {})(message)


class _Pickler(cloudpickle.Pickler):
    """A class of a set-up cell exists in both processes. The worker must get its own."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and value.__module__ == "__main__":
            return _own_class, (value.__name__, cloudpickle.dumps(value))
        return super().reducer_override(value)


def _own_class(name: str, copy: bytes) -> Any:
    own = getattr(sys.modules["__main__"], name, None)
    return own if isinstance(own, type) else cloudpickle.loads(copy)


@cache
def _compile(shell: ZMQInteractiveShell, source: str) -> tuple[CodeType, CodeType]:
    """A cell's statements, and the expression that it ends in."""
    tree, last = ast.parse(shell.transform_cell(source)), ast.parse("None", mode="eval")
    if tree.body and isinstance(final := tree.body[-1], ast.Expr) and source.strip()[-1] != ";":
        last = ast.Expression(final.value)
        del tree.body[-1]
    return compile(tree, "<judge>", "exec"), compile(last, "<judge>", "eval")

"""Undo changes to the code that the tests rely on.

Before any student's code runs, this notes what the instructor's cells use and what that uses in
turn. It stops accidents and casual cheating. It cannot stop all that code in the same process can.
"""

import ast
import builtins
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

from autograder.execution.survey import Survey
from autograder.execution.worker.warm import follow

MOST_WATCHED = 2500  # nearest first: each one is looked at after every cell
# What IPython, libraries and honest code all replace.
UNWATCHED_PACKAGES = {"sys", "warnings", "getpass", "builtins", "IPython", "__main__"}
UNWATCHED_BUILTINS = {"input", "display", "get_ipython", "exit", "quit", "help", "_"}
CONSTANT = int | float | str | tuple | frozenset
ABSENT = object()

# The functions below look up builtins in this copy, which no cell has changed.
__builtins__ = dict(vars(builtins))


class Guard:
    def __init__(self, survey: Survey) -> None:
        self._patched = set(survey.patched)
        self._entries: dict[tuple[int, str], tuple[Mapping[str, Any], str, Any, Any]] = {}
        self._functions: dict[FunctionType, tuple[CodeType, Any, Any]] = {}
        self._meanings = dict(_resolve(survey.meanings))
        self._queue: deque[Any] = deque()
        for name, value in vars(builtins).items():
            if callable(value) and name not in UNWATCHED_BUILTINS:
                self.watch(builtins, name)
        for path in survey.relied_on:
            self._watch_path(path)
        self._watch_what_they_use()

    def watch(self, owner: Any, name: str) -> None:
        """Keep an attribute as it is now, or absent. The owner may also be a plain dictionary."""
        entries = owner if isinstance(owner, dict) else vars(owner)
        if name not in self._patched:
            self._entries[id(owner), name] = (entries, name, entries.get(name, ABSENT), owner)

    def restore(self) -> list[str]:
        """Put back whatever has been replaced, and name it."""
        changed = [e for e in self._entries.values() if e[0].get(e[1], ABSENT) is not e[2]]
        for entries, name, value, owner in changed:
            _put_back(entries, name, value, owner)
        names = [_title(owner, name) for _, name, _, owner in changed]
        for function, (code, defaults, keywords) in self._functions.items():
            if (
                function.__code__ is not code
                or function.__defaults__ is not defaults
                or function.__kwdefaults__ is not keywords
            ):
                function.__code__ = code
                function.__defaults__, function.__kwdefaults__ = defaults, keywords
                names.append(f"{function.__module__}.{function.__qualname__}")
        return names

    def with_true_meanings(self, test: list[ast.stmt], namespace: dict[str, Any]) -> list[ast.stmt]:
        """Let a test see the master's `np` or `sum`, while the student's code keeps their own."""
        reused = {n for n, value in self._meanings.items() if namespace.get(n, value) is not value}
        if reused:
            for node in ast.walk(ast.Module(test, [])):
                if isinstance(node, ast.Name) and node.id in reused and type(node.ctx) is ast.Load:
                    alias = f"__master_{node.id}__"
                    namespace[alias], node.id = self._meanings[node.id], alias
        return test

    def _watch_path(self, path: str) -> None:
        top = path.partition(".")[0]
        if top in UNWATCHED_PACKAGES or top not in sys.modules:
            return
        self.watch(sys.modules, top)
        for owner, name, value in follow(path):
            if _is_code(value) or isinstance(value, float):
                self._note(owner, name, value)
            if isinstance(value, ModuleType) and sys.modules.get(value.__name__) is value:
                self.watch(sys.modules, value.__name__)

    def _note(self, owner: Any, name: str, value: Any) -> None:
        if (id(owner), name) not in self._entries:
            self.watch(owner, name)
            self._queue.append(value)

    def _watch_what_they_use(self) -> None:
        seen = {}
        while self._queue and len(self._entries) < MOST_WATCHED:
            value = self._queue.popleft()
            if id(value) in seen:
                continue
            seen[id(value)] = value
            if isinstance(value, FunctionType):
                self._watch_function(value)
            elif isinstance(value, type):
                self._watch_class(value)
            if callable(value) or isinstance(value, property | classmethod):
                for wrapped in ("__wrapped__", "fget"):
                    with suppress(Exception):
                        if isinstance(inner := getattr(value, wrapped), FunctionType):
                            self._queue.append(inner)

    def _watch_function(self, function: FunctionType) -> None:
        self._functions[function] = (
            function.__code__,
            function.__defaults__,
            function.__kwdefaults__,
        )
        home = sys.modules.get(function.__globals__.get("__name__", ""))
        if home is None or home.__name__.partition(".")[0] in UNWATCHED_PACKAGES:
            return
        names = list(dict.fromkeys(_names_in(function.__code__)))
        modules = [vars(home).get(name) for name in names]
        for module in [home, *(m for m in modules if isinstance(m, ModuleType))]:
            if module.__name__.partition(".")[0] in UNWATCHED_PACKAGES:
                continue
            for name in names:
                value = vars(module).get(name, ABSENT)
                if _is_settled(name, value):
                    self._note(module, name, value)
                elif value is ABSENT and module is home and name in vars(builtins):
                    self.watch(home, name)

    def _watch_class(self, kind: type) -> None:
        if kind.__module__.partition(".")[0] in UNWATCHED_PACKAGES:
            return
        for base in kind.__mro__[:-1]:
            for name, value in vars(base).items():
                if isinstance(value, FunctionType | property | classmethod | staticmethod):
                    self._note(base, name, value)
                    self.watch(kind, name)  # where it would be overridden


def _resolve(meanings: dict[str, str]) -> Iterator[tuple[str, Any]]:
    for name, path in meanings.items():
        values = [sys.modules.get(path.partition(".")[0]), *(step[2] for step in follow(path))]
        if len(values) == path.count(".") + 1 and _is_code(values[-1]):
            yield name, values[-1]


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _is_settled(name: str, value: Any) -> bool:
    """Whether a global is a definition, and not state that its library will change."""
    if name.startswith("_"):
        return isinstance(value, FunctionType | type) and value.__name__ == name
    return _is_code(value) or (name.isupper() and isinstance(value, CONSTANT))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _put_back(entries: Any, name: str, value: Any, owner: Any) -> None:
    if isinstance(owner, type):
        delattr(owner, name) if value is ABSENT else setattr(owner, name, value)
    elif value is ABSENT:
        del entries[name]
    else:
        entries[name] = value


def _title(owner: Any, name: str) -> str:
    if isinstance(owner, dict):
        return name
    return f"{getattr(owner, '__name__', 'IPython')}.{name}"

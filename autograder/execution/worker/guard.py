"""Undo changes to the code that the tests rely on.

Before any student's code runs, this notes what the instructor's cells use and what that uses in
turn. It stops accidents and casual cheating. It cannot stop all that code in the same process can.
"""

import ast
import builtins
import dis
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from autograder.execution.survey import Survey
from autograder.execution.worker.warm import follow

MOST_WATCHED = 1500  # in a package, nearest first: each is looked at after every cell
# What IPython, libraries and honest code all replace.
UNWATCHED_PACKAGES = {"sys", "warnings", "getpass", "builtins", "IPython", "__main__"}
UNWATCHED_BUILTINS = {"input", "display", "get_ipython", "exit", "quit", "help", "_"}
CONSTANT = int | float | str | tuple | frozenset
ABSENT = object()
STORE_GLOBAL = dis.opmap["STORE_GLOBAL"]

# The functions below look up builtins in this copy, which no cell has changed.
__builtins__ = dict(vars(builtins))  # type: ignore[assignment]


class Guard:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._entries: dict[tuple[int, str], tuple[Mapping[str, Any], str, Any, Any]] = {}
        self._functions: dict[FunctionType, tuple[CodeType, Any, Any]] = {}
        self._meanings: dict[str, Any] = {}
        self._queue: deque[Any] = deque()
        for name, value in vars(builtins).items():
            if callable(value) and name not in UNWATCHED_BUILTINS:
                self.watch(builtins, name)
        self.learn({_package(path) for path in survey.relied_on} | {"builtins"})

    def learn(self, packages: set[str]) -> None:
        """Note how these packages are now. Each has just been loaded."""
        for key, (*_, owner) in list(self._entries.items()):
            if isinstance(owner, ModuleType) and owner.__name__ in packages - {"builtins"}:
                del self._entries[key]  # loaded again
        for name, path in self._survey.meanings.items():
            if _package(path) in packages and _is_code(value := _resolve(path)):
                self._meanings[name] = value
        for package in sorted(packages):
            most = len(self._entries) + MOST_WATCHED
            for path in self._survey.relied_on:
                if _package(path) == package:
                    self._watch_path(path)
            self._watch_what_they_use(package, most)

    @contextmanager
    def learning_helpers(self, namespace: dict[str, Any]) -> Iterator[None]:
        """Note the functions and classes that one of the instructor's cells defines."""
        before = {name: namespace.get(name) for name in self._survey.helpers}
        yield
        for name, old in before.items():
            if (value := namespace.get(name, old)) is not old:
                self._meanings[name] = value
                if isinstance(value, FunctionType):
                    self._watch_function(value)

    def watch(self, owner: Any, name: str) -> None:
        """Keep an attribute as it is now, or absent. The owner may also be a plain dictionary."""
        entries = owner if isinstance(owner, dict) else vars(owner)
        if name not in self._survey.patched:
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

    def keep_meanings(self, cell: list[ast.stmt], namespace: dict[str, Any]) -> list[str]:
        """Let an instructor's cell see the master's `np` or `sum`; the student keeps their own.

        A helper that it calls is compiled already, so the reused names in those are returned.
        """
        reused = {n for n, value in self._meanings.items() if namespace.get(n, value) is not value}
        in_helpers: set[str] = set()
        for node in ast.walk(ast.Module(cell if reused else [], [])):
            if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load):
                continue
            meaning = self._meanings.get(node.id)
            if isinstance(meaning, FunctionType) and meaning.__globals__ is namespace:
                in_helpers |= reused.intersection(_names_in(meaning.__code__))
            if node.id in reused:
                node.id = f"__master_{node.id}__"
                namespace[node.id] = meaning
        return sorted(name for name in in_helpers if not _is_from_a_library(name, namespace[name]))

    def _watch_path(self, path: str) -> None:
        top = _package(path)
        if top in UNWATCHED_PACKAGES or top not in sys.modules:
            return
        self.watch(sys.modules, top)
        for owner, name, value in follow(path):
            if (_is_code(value) or isinstance(value, float)) and name not in _state_of(owner):
                self._note(owner, name, value)
            if isinstance(value, ModuleType) and sys.modules.get(value.__name__) is value:
                self.watch(sys.modules, value.__name__)

    def _note(self, owner: Any, name: str, value: Any) -> None:
        if (id(owner), name) not in self._entries:
            self.watch(owner, name)
            self._queue.append(value)

    def _watch_what_they_use(self, package: str, most: int) -> None:
        """What comes from another package is kept in its place, but not looked into."""
        seen = {}
        while self._queue:
            value = self._queue.popleft()
            home = value.__module__ if isinstance(value, FunctionType | type) else package
            if id(value) in seen or _package(home) != package or len(self._entries) > most:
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
        if home is None or _package(home.__name__) in UNWATCHED_PACKAGES:
            return
        names = list(dict.fromkeys(_names_in(function.__code__)))
        modules = [vars(home).get(name) for name in names]
        for module in [home, *(m for m in modules if isinstance(m, ModuleType))]:
            if _package(module.__name__) in UNWATCHED_PACKAGES:
                continue
            for name in names:
                value = vars(module).get(name, ABSENT)
                if _is_settled(name, value) and name not in _state_of(module):
                    self._note(module, name, value)
                elif value is ABSENT and module is home and name in vars(builtins):
                    self.watch(home, name)

    def _watch_class(self, kind: type) -> None:
        for base in kind.__mro__[:-1]:
            for name, value in vars(base).items():
                if isinstance(value, FunctionType | property | classmethod | staticmethod):
                    self._note(base, name, value)
                    self.watch(kind, name)  # where it would be overridden


def _package(path: str | None) -> str:
    return str(path).partition(".")[0]


def _resolve(path: str) -> Any:
    values = [sys.modules.get(_package(path)), *(value for *_, value in follow(path))]
    return values[-1] if len(values) == path.count(".") + 1 else None


@cache
def _state_of(owner: ModuleType | type) -> set[str]:
    """The globals that a module's own functions assign."""
    members = list(vars(owner).values())
    members += [m for kind in members if isinstance(kind, type) for m in vars(kind).values()]
    return {
        step.argval
        for member in members
        if isinstance(member, FunctionType) and STORE_GLOBAL in member.__code__.co_code[::2]
        for step in dis.get_instructions(member)
        if step.opcode == STORE_GLOBAL
    }


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _is_from_a_library(name: str, value: Any) -> bool:
    """Such as `abs` after `from numpy import *`."""
    package = _package(getattr(value, "__module__", None))
    return package != "__main__" and getattr(sys.modules.get(package), name, ABSENT) is value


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

"""Notice a change to what ordinary tests take from a library. It is reported, and not undone."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from autograder.execution.survey import Survey
from autograder.execution.worker.warm import follow

# What IPython and honest code replace.
UNWATCHED = ("sys.", "warnings.", "builtins.input", "builtins.display", "getpass.")


class Patches:
    def __init__(self, survey: Survey) -> None:
        self._aliases = survey.aliases
        self._waiting = [path for path in survey.tested if not path.startswith(UNWATCHED)]
        self._noted: dict[str, tuple[Any, str, Any]] = {}  # where each was, its name, its essence
        self._files: dict[Path, bytes] = {}
        self.note_libraries()

    def note_files(self, home: Path) -> None:
        """Note the course's own modules, which lie beside the notebook."""
        for file in {home / f"{path.partition('.')[0]}.py" for path in self._waiting}:
            with suppress(OSError):
                self._files[file] = file.read_bytes()

    def note_libraries(self) -> None:
        """Note whatever has been imported since the last call."""
        for path in [path for path in self._waiting if path.partition(".")[0] in sys.modules]:
            self._waiting.remove(path)
            self._note(sys.modules, path.partition(".")[0], "")
            for owner, name, value in follow(path):
                for home, member in [(owner, name), *_parts(value)]:
                    self._note(vars(home), member, f"{home.__name__}.")

    def _note(self, where: Any, name: str, prefix: str) -> None:
        if callable(value := where.get(name)) or isinstance(value, ModuleType):
            essence = None if _is_made_in_a_notebook(value) else _essence(value)
            self._noted.setdefault(prefix + name, (where, name, essence))

    def found(self, variables: dict[str, Any]) -> list[str]:
        self.note_libraries()
        names = [title for title, noted in self._noted.items() if _has_changed(*noted)]
        for file, before in self._files.items():
            if not file.is_file() or file.read_bytes() != before:
                names.append(file.name)
        for name, path in self._aliases.items():
            if name in variables and _is_a_stand_in(variables[name], path):
                names.append(name)
        return names


def _parts(value: Any) -> Iterator[tuple[Any, str]]:
    """The methods of a class, or what a function calls in its own module."""
    if isinstance(value, type) and value.__module__ != "builtins":
        yield from ((base, name) for base in value.__mro__[:-1] for name in vars(base))
    elif isinstance(value, FunctionType) and (home := value.__globals__.get("__name__")):
        names = [name for name in value.__code__.co_names if not name.startswith("_")]
        yield from ((sys.modules[home], name) for name in names if home in sys.modules)


def _essence(value: Any) -> tuple[Any, ...]:
    """What stays the same when a module is loaded again."""
    if isinstance(value, FunctionType):
        return value.__code__, value.__defaults__, value.__kwdefaults__
    return (value.__module__, value.__qualname__) if isinstance(value, type) else (value,)


def _has_changed(where: Any, name: str, essence: Any) -> bool:
    with suppress(Exception):  # another array among the defaults
        return _essence(where.get(name)) != essence
    return True


def _is_a_stand_in(value: Any, path: str) -> bool:
    is_no_module = path in sys.modules and not (isinstance(value, ModuleType) or callable(value))
    return is_no_module or _is_made_in_a_notebook(value)


def _is_made_in_a_notebook(value: Any) -> bool:
    homes = {type(value).__module__, str(getattr(value, "__module__", ""))}
    return not homes.isdisjoint({"__main__", "unittest.mock"})

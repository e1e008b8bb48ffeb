"""Import the course's own modules, such as a checker.py that comes with the assignment."""

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.execution.worker.guard import Guard


class ProvidedModules:
    """Finds them in the working folder ahead of installed modules, and has them guarded."""

    def __init__(self, names: set[str], relied_on: set[str], folder: Path, guard: Guard) -> None:
        self._names = names - sys.stdlib_module_names
        self._folder = folder
        self._guard = guard
        self._sources = {
            str(file): file.read_bytes()
            for name in self._names & relied_on
            for file in (*folder.glob(f"{name}.py"), *folder.glob(f"{name}/**/*.py"))
            if file.is_file()
        }
        for name in self._names:
            sys.modules.pop(name, None)
            if str(folder / f"{name}.py") in self._sources:
                guard.watch(sys.modules, name)  # nothing may take its place before it is loaded

    def find_spec(self, name: str, path: Any = None, *_: Any) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._names:
            return None
        spec = PathFinder.find_spec(name, path or [str(self._folder)])
        if spec and spec.origin in self._sources:
            spec.loader = _Loader(name, spec.origin, self._sources[spec.origin], self._guard)
        return spec


class _Loader(SourceFileLoader):
    """Loads a file as it was given, whatever a cell has written there since."""

    def __init__(self, name: str, file: str, source: bytes, guard: Guard) -> None:
        super().__init__(name, file)
        self._source = source
        self._guard = guard

    def exec_module(self, module: ModuleType) -> None:
        exec(self.source_to_code(self._source, self.path), vars(module))
        self._guard.learn({self.name.partition(".")[0]})

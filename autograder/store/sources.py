"""Which notebooks in a unit's source folder are its masters, and what its author has declared."""

import re
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from autograder.store.code import lines
from autograder.store.errors import UserError
from autograder.store.folder import CourseFolder
from autograder.store.notebook import Cell, read_master

LIST = "release.toml"
SUSPECT = re.compile(
    r"(?i)answer|(?<!re)(?<!dis)solution|\(\d+\)"
    r"|(?<![a-z])(?:soln|keys?|copy|backup|old|untitled|hidden|secret|private)(?![a-z])"
)
MARKER = re.compile(r"(?im)^\W*(?:begin|end)[ _-]+(?:solution|hidden[ _-]+test|mark[ _-]*scheme)")
# Of a notebook's tests and answers, the share that stands in another one too.
ALIKE, NEARLY_THE_SAME = 0.5, 0.8


class Held(NamedTuple):
    """Why a file stays back, and whether its author must be asked first."""

    why: str
    ask: bool = False


def read_list(source: Path) -> dict[str, bool]:
    """The author's names and patterns, and whether each is to be released."""
    path = source / LIST
    try:
        lists = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise UserError(f"{path} cannot be read: {error}.") from None
    for key, names in lists.items():
        if key not in ("release", "hold_back") or not isinstance(names, list):
            raise UserError(f'{path} takes only release = ["..."] and hold_back = ["..."].')
    return {
        str(name).replace("\\", "/").removeprefix("./").rstrip("/"): key == "release"
        for key in ("release", "hold_back")
        for name in lists.get(key, [])
    }


def declared(name: str, listed: dict[str, bool]) -> bool | None:
    """What the list says of a file. Its own name wins over a pattern, and then holding back."""
    fits = [go for each, go in listed.items() if fnmatchcase(f"{name}/", f"{each}/*")]
    return listed.get(name, all(fits) if fits else None)


def master_paths(folder: CourseFolder, unit: str) -> list[Path]:
    """The notebooks to grade. Once a unit is released, what students got settles any doubt."""
    folder.require(unit)
    held = sort_notebooks(folder.source(unit))
    released = [path for path in held if (folder.release(unit) / path.name).exists()]
    names = {cell.name for path in released for cell in read_master(path)[0]} - {""}
    others = [path for path in held if not held[path] and path not in released]
    new = [path for path in others if not _mostly_named(read_master(path)[0], names)]
    return sorted(released + new)


def sort_notebooks(source: Path) -> dict[Path, Held | None]:
    """Each notebook, with None for a master."""
    listed = read_list(source)
    held: dict[Path, Held | None] = {}
    masters: dict[Path, list[Cell]] = {}
    plain: dict[Path, list[Cell]] = {}
    for path in sorted(source.glob("[!.]*.ipynb"), key=_original_first):
        wanted = declared(path.name, listed)
        if wanted is False:
            held[path] = Held(f"{LIST} says so")
            continue
        try:
            cells = read_master(path)[0]
        except UserError:
            if not (masters and SUSPECT.search(path.stem)):
                raise
            held[path] = Held("it cannot be read")
            continue
        if not (wanted or any(cell.name for cell in cells)):
            plain[path] = cells
            continue
        held[path] = None if listed.get(path.name) else _as_a_copy(path, cells, masters)
        if not held[path]:
            masters[path] = cells
    # nbgrader clears nothing from a notebook without its cells, so one goes only if it is wanted.
    said = "\n".join(cell.text for cells in masters.values() for cell in cells if _is_seen(cell))
    for path in plain:
        is_wanted = not masters or path.name == "lesson.ipynb" or path.name in said
        held[path] = None if is_wanted else Held("no cell that students see names it")
    return held


def _original_first(path: Path) -> tuple[bool, int, str]:
    return bool(SUSPECT.search(path.stem)), len(path.stem), path.stem


def _is_seen(cell: Cell) -> bool:
    return not cell.nbgrader.get("solution") and not MARKER.search(cell.text)


def _mostly_named(cells: list[Cell], names: set[str]) -> bool:
    own = {cell.name for cell in cells} - {""}
    return 2 * len(own & names) > len(own)


def _as_a_copy(path: Path, cells: list[Cell], masters: dict[Path, list[Cell]]) -> Held | None:
    """What a notebook holds decides. Its name counts only between two that are alike."""
    work = _lines([c for c in cells if c.nbgrader.get("grade") or c.nbgrader.get("solution")])
    for original, its_cells in masters.items():
        known = _lines(its_cells)
        share = sum(map(len, work & known)) / max(sum(map(len, work)), 1)
        if _lines(cells) <= known or (share > ALIKE and SUSPECT.search(path.stem)):
            return Held(f"it is a copy of {original.name}")
        if share > NEARLY_THE_SAME:
            return Held(f"it may be a copy of {original.name}", ask=True)
    return None


def _lines(cells: list[Cell]) -> set[str]:
    return {line for cell in cells for line in lines(cell.text) if not MARKER.search(line)}

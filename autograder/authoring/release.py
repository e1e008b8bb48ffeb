"""Make the students' copy of a unit, and replace the old one only when the new one is good."""

from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.handout import write_handout
from autograder.store import leaks
from autograder.store.code import lines
from autograder.store.errors import UserError
from autograder.store.files import Contents, keep_replaced, list_files, read_folder, write_folder
from autograder.store.folder import CourseFolder
from autograder.store.generate import Generated, generate_unit
from autograder.store.notebook import Unreadable, read_notebook
from autograder.store.sources import LIST, declared, read_list, sort_notebooks
from autograder.store.support import sort_support
from autograder.store.unit import Unit

CHANGED = (
    "Changed since the last release. Give students the new copy: work on the old one is marked on "
    "this master, and listed for review where it loses points"
)


@dataclass(frozen=True)
class Draft:
    """What students would get."""

    unit: Unit
    generated: dict[str, Generated]
    files: Contents
    lists: dict[str, list[str]]

    @property
    def summary(self) -> list[str]:
        return [f"Released {', '.join(self.files)}."]

    @property
    def handout(self) -> Path:
        return self.unit.folder.root / "handouts" / f"{self.unit.name}.zip"


def release(folder: CourseFolder, name: str) -> Draft:
    """Write release/UNIT and the handout. A kill leaves each file either old or new."""
    from autograder.store.sync import sync_gradebook  # which `verify` need not wait for

    draft, target = draft_release(folder, name), folder.release(name)
    sync_gradebook(folder, name, draft.generated)
    earlier = read_folder(target)
    draft.lists[CHANGED] = _changed_cells(draft.unit, earlier)
    if earlier and earlier != draft.files:
        keep_replaced(folder.root, target)
    for file, path in list_files(target, []).paths.items() if target.exists() else ():
        if file not in draft.files:
            path.unlink()
    write_folder(target, draft.files)
    write_handout(draft.handout, name, draft.files)
    return draft


def draft_release(folder: CourseFolder, name: str) -> Draft:
    notebooks = sort_notebooks(folder.source(name))
    masters = sorted(path for path, held in notebooks.items() if not held)
    if not masters:
        raise UserError(f"{LIST} holds back every notebook of {name}.")
    unit, generated = generate_unit(folder, name, masters)
    files = {f"{stem}.ipynb": each.as_released for stem, each in generated.items()}
    for file, data in files.items():
        if markers := leaks.open_markers(leaks.plain_text(file, data)):
            raise UserError(
                f"Nothing was released: the students' copy of {file} still holds the line "
                f"{markers[0]!r}. Check its spelling, and the cell's nbgrader type."
            )
    verdicts = {path.name: held for path, held in notebooks.items()} | sort_support(unit)
    for entry in read_list(folder.source(name)):
        if not any(declared(file, {entry: True}) for file in verdicts):
            raise UserError(f"Nothing was released: {entry!r} in {LIST} fits no file of {name}.")
    held_back = {file: held for file, held in verdicts.items() if held}
    if asked := [file for file, held in held_back.items() if held.ask]:
        raise UserError(
            "Nothing was released. Should students get these?"
            + "".join(f"\n  {file}: {held_back[file].why}" for file in asked)
            + f'\nSay so in {folder.source(name) / LIST}, with release = ["{asked[0]}"] or '
            f'hold_back = ["{asked[0]}"].'
        )
    files |= {
        file: unit.support[file].read_bytes()
        for file in verdicts
        if file not in {*files, *held_back}
    }
    heading = f"Held back. To release one, name it in a cell or in {LIST}"
    return Draft(unit, generated, files, {heading: [f"{f}: {h.why}" for f, h in held_back.items()]})


def _changed_cells(unit: Unit, earlier: Contents) -> list[str]:
    """The cells that students who have the earlier release see otherwise, or not at all."""
    changed = []
    for master in unit.masters:
        try:
            cells, _ = read_notebook(earlier.get(f"{master.name}.ipynb", b""))
        except Unreadable:
            continue
        before = [lines(cell.text) for cell in cells]
        changed += [f"{master.name}.ipynb: {s}" for s in master.slots if s.lines not in before]
    return changed

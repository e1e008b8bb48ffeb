"""What lies in the folder where a submission's notebooks run."""

from pathlib import Path, PurePosixPath

from autograder.store.files import EXCHANGE_FILES, Files
from autograder.store.work import Notebook


def working_files(
    files: Files, notebooks: list[Notebook], support: dict[str, Path]
) -> dict[str, Path]:
    """The student's files as seen from their notebooks, and the master's in place of theirs."""
    graded = {notebook.file for notebook in notebooks}
    homes = [file[: file.rfind("/") + 1] for file in sorted(graded)]
    theirs = {
        name.removeprefix(home): path
        for home in homes
        for name, path in files.paths.items()
        if name not in graded and (name.startswith(home) or name in EXCHANGE_FILES)
    }
    ours = {*support, *(f"{notebook.master.name}.ipynb" for notebook in notebooks)}
    folders = {str(folder) for name in ours for folder in PurePosixPath(name).parents}
    return {
        name: path
        for name, path in theirs.items()
        if name not in folders and ours.isdisjoint(map(str, PurePosixPath(name).parents))
    } | (support if notebooks else {})


def visible_copy(notebook: Notebook) -> bytes:
    """The notebook as a file, for a test that opens it. It holds no hidden test."""
    cells = []
    for number, cell in enumerate(notebook.cells):
        slot = None if cell.slot is None else notebook.master.slots[cell.slot]
        text = slot.shown if slot and slot.is_fixed else cell.text
        cells.append(
            cell.saved(number, text.splitlines(keepends=True), slot.metadata if slot else {})
        )
    return notebook.master.saved(cells)

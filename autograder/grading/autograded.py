"""Write a submission's folder in autograded/, as the formgrader and nbgrader's commands read it."""

import json
import mimetypes
import re
import shutil
from pathlib import Path
from typing import Any

from autograder.execution.jobs import CellRun
from autograder.grading.cells import Cell
from autograder.grading.inert import inert_attachments, inert_markdown
from autograder.grading.master import Slot
from autograder.grading.record import RECORD
from autograder.grading.repair import Repaired

# The formgrader serves the files beside a notebook, so a student's web page could run there.
WEB_PAGES = ("html", "xml", "xsl", "rfc822")
MODEL_ANSWER = "model-answer-"  # how the id of such a cell begins
DELIMITER = re.compile(r"^#+ *(?:BEGIN|END) (?:SOLUTION|MARK SCHEME)\b.*", re.MULTILINE)


def clear(folder: Path) -> None:
    """Remove what an earlier grading wrote, except its record."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != RECORD:
            path.unlink()


def copy_files(folder: Path, files: dict[str, Path], trusted: dict[str, Path]) -> None:
    for name, path in files.items():
        if name in trusted or _may_be_copied(name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)


def write_notebook(
    folder: Path, repaired: Repaired, runs: dict[Cell, CellRun], model_answers: bool
) -> None:
    master, cells = repaired.master, []
    for number, cell in enumerate(repaired.cells):
        slot = None if cell.slot is None else master.slots[cell.slot]
        cells.append({"id": f"cell-{number}"} | _cell(cell, slot, runs.get(cell)))
        if model_answers and slot and slot.is_answer and slot.is_graded:
            cells.append({"id": f"{MODEL_ANSWER}{number}"} | _model_answer(slot))
    metadata = {key: value for key, value in master.metadata.items() if key != "widgets"}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    (folder / f"{master.name}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")


def _may_be_copied(name: str) -> bool:
    if RECORD in name.lower() or ".ipynb" in name.lower():
        return False
    return name.endswith(".txt") or not (mimetypes.guess_type(name)[0] or "").endswith(WEB_PAGES)


def _model_answer(slot: Slot) -> dict[str, Any]:
    """The master's text of an answer that a person marks. It has no label, and so no score."""
    text = slot.cell.text
    text = f"```python\n{text}\n```" if slot.kind == "code" else DELIMITER.sub("", text)
    return {
        "cell_type": "markdown",
        "metadata": {},
        "source": f"**For the marker: the master's answer**\n\n{text}",
        "attachments": slot.cell.attachments,
    }


def _cell(cell: Cell, slot: Slot | None, run: CellRun | None) -> dict[str, Any]:
    """A cell with the master's metadata. None of the student's is kept."""
    metadata = dict(slot.cell.metadata) if slot else {}
    if slot and slot.checksum:
        metadata["nbgrader"] = slot.cell.nbgrader | {
            "checksum": slot.checksum,
            "cell_type": slot.kind,
        }
    written = {"cell_type": cell.kind, "metadata": metadata, "source": cell.text}
    if cell.kind == "code":
        run = run or CellRun([])
        return written | {"execution_count": run.execution_count, "outputs": run.outputs}
    if slot and cell.text == slot.text:
        attachments = slot.cell.attachments
    else:
        attachments = inert_attachments(cell.attachments)
        written["source"] = inert_markdown(cell.text, attachments)
    return written | {"attachments": attachments} if attachments else written

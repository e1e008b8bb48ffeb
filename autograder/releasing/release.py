"""Make the students' copy of a unit with nbgrader, and replace the old one only when it is good."""

import copy
import logging
import shutil
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.utils.importstring import import_item

from autograder.bundle import Files, read_folder, write_folder
from autograder.errors import UserError
from autograder.folder import CourseFolder, inside
from autograder.grading.sync import sync_gradebook
from autograder.releasing import leaks
from autograder.releasing.companions import sort_companions
from autograder.releasing.handout import write_handout
from autograder.replaced import keep_replaced
from autograder.sources import master_paths


@dataclass(frozen=True)
class Draft:
    """What students would get."""

    files: Files
    held_back: list[str]
    secrets: dict[str, list[str]]


def release(folder: CourseFolder, unit: str) -> tuple[Draft, Path]:
    """Write release/UNIT and the handout. Returns what was released, and the handout's path."""
    draft = draft_release(folder, unit)
    sync_gradebook(folder, unit)
    target = folder.release(unit)
    if target.exists():
        if read_folder(target) != draft.files:
            keep_replaced(folder.root, target)
        shutil.rmtree(target)
    write_folder(target, draft.files)
    handout = folder.root / "handouts" / f"{unit}.zip"
    write_handout(handout, unit, draft.files)
    return draft, handout


def draft_release(folder: CourseFolder, unit: str) -> Draft:
    masters = master_paths(folder.source(unit))
    with TemporaryDirectory() as scratch:
        _generate(folder, unit, masters, Path(scratch))
        files = read_folder(Path(scratch))
        secrets = leaks.removed_parts(masters, Path(scratch))
    if found := leaks.open_markers(files):
        raise UserError(
            f"Nothing was released: the students' copy of {found[0]}. Check its spelling, and "
            "that the cell has the right nbgrader type."
        )

    going, held_back = sort_companions(folder, unit, files, secrets)
    return Draft(files | going, held_back, secrets)


def _generate(folder: CourseFolder, unit: str, masters: list[Path], scratch: Path) -> None:
    class IntoScratch(GenerateAssignment):
        """Touches neither the release folder nor the gradebook, and copies no other file."""

        def init_notebooks(self) -> None:
            source = self._format_source(unit, ".")
            self.assignments = {source: [f"{source}/{master.name}" for master in masters]}

        def init_destination(self, assignment_id: str, student_id: str) -> bool:
            return True

        def init_assignment(self, assignment_id: str, student_id: str) -> None:
            pass

        def _format_dest(self, assignment_id: str, student_id: str, escape: bool = False) -> str:
            return str(scratch)

    config = copy.deepcopy(folder.config)
    config.CourseDirectory.assignment_id = unit
    log, errors = logging.Logger("release", logging.ERROR), BufferingHandler(1000)
    log.addHandler(errors)
    with inside(folder.root):
        converter = IntoScratch(coursedir=CourseDirectory(config=config), config=config, log=log)
        steps = [import_item(s) if isinstance(s, str) else s for s in converter.preprocessors]
        converter.preprocessors = [step for step in steps if step.__name__ != "SaveCells"]
        try:
            converter.start()
        except NbGraderException as error:
            said = [record.getMessage().strip() for record in errors.buffer]
            causes = [text.splitlines()[-1] for text in said if text.startswith("Traceback")]
            raise UserError(
                f"nbgrader cannot make the students' copy of {unit}, so nothing was changed.\n"
                + "\n".join(causes or [str(error)])
            ) from None

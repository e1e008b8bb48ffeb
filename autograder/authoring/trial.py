"""Grade a few notebooks in a scratch course, which leaves no trace in the real one."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.bundle import Files, read_folder, write_folder
from autograder.errors import UserError
from autograder.folder import CONFIG, CourseFolder
from autograder.grading.cells import lines
from autograder.grading.run import grade
from autograder.results import Result
from autograder.shipped import MASTERS, TEMPLATES, shipped_units
from autograder.sources import master_paths, read_cells

# The settings that bear on marks. The others name the real course's folders and gradebook.
SECTIONS = (
    "ClearSolutions", "ClearHiddenTests", "ClearMarkScheme", "Execute", "ExecutePreprocessor",
    "IncludeHeaderFooter", "InstantiateTests",
)  # fmt: skip
LEAST_LIKENESS = 0.25


def one_unit_course(folder: CourseFolder, unit: str) -> Files:
    """The files of a course that holds this unit alone."""
    files = read_folder(folder.source(unit), f"source/{unit}/")
    settings = {
        f"{section}.{key}": value
        for section in SECTIONS
        for key, value in folder.config.get(section, {}).items()
        if isinstance(value, str | int | float | list | dict | None)
    }
    for end in ("header", "footer"):
        if path := settings.get(f"IncludeHeaderFooter.{end}"):
            settings[f"IncludeHeaderFooter.{end}"] = f"{end}.ipynb"
            files[f"{end}.ipynb"] = (folder.root / str(path)).read_bytes()
    files |= {path.name: path.read_bytes() for path in folder.root.glob("autotests.yml")}
    lines = ["c = get_config()", *(f"c.{name} = {value!r}" for name, value in settings.items())]
    return files | {CONFIG: "\n".join([*lines, ""]).encode()}


def grade_apart(
    course: Files, unit: str, submissions: Mapping[str, Files], sandbox: bool
) -> dict[str, Result]:
    with TemporaryDirectory() as scratch:
        write_folder(Path(scratch), course)
        folder = CourseFolder.open(Path(scratch))
        for student, files in submissions.items():
            write_folder(folder.submitted(student, unit), files)
        results = grade(folder, unit, sandbox=sandbox, quiet=True)
    return {result.student_id: result for result in results}


def try_notebook(path: Path, sandbox: bool) -> tuple[str, Result]:
    """Grade a notebook against the master most like it, of the current course or else shipped."""
    folder = (
        CourseFolder.open()
        if Path(CONFIG).exists() or any(Path().glob("source/*/*.ipynb"))
        else None
    )
    sources = {unit: MASTERS / unit for unit in shipped_units()}
    own = {unit: folder.source(unit) for unit in folder.units()} if folder else {}
    work = _lines(path)
    likeness = {
        unit: max(_share(_lines(master), work) for master in master_paths(source))
        for unit, source in (sources | own).items()
    }
    best = max(likeness.values(), default=0)
    if best < LEAST_LIKENESS:
        raise UserError(
            f"{path.name} is not the directed work of any unit ({', '.join(likeness)}). "
            "For a unit of your own, run this in its course folder."
        )
    fits = [unit for unit in likeness if likeness[unit] == best]
    fits = [unit for unit in fits if unit == path.resolve().parent.name] or fits
    fits = [unit for unit in fits if unit in own] or fits
    if len(fits) > 1:
        raise UserError(
            f"{path.name} fits {' and '.join(fits)} equally. Put it in a folder named as its unit."
        )
    unit = fits[0]
    if folder and unit in own:
        course = one_unit_course(folder, unit)
    else:
        course = read_folder(sources[unit], f"source/{unit}/")
        course[CONFIG] = (TEMPLATES / CONFIG).read_bytes()
    return unit, grade_apart(course, unit, {"you": {path.name: path.read_bytes()}}, sandbox)["you"]


def _lines(path: Path) -> set[str]:
    return {line for cell in read_cells(path) for line in lines(cell.text)}


def _share(master: set[str], work: set[str]) -> float:
    return len(master & work) / max(len(master | work), 1)

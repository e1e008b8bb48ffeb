"""Start a course folder, or a unit in one."""

import re
import shutil
from pathlib import Path

from autograder.errors import UserError
from autograder.folder import CONFIG, CourseFolder
from autograder.shipped import MASTERS, TEMPLATES, shipped_units

MASTER = "directed_work.ipynb"


def init(path: Path) -> CourseFolder:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} already exists and is not an empty folder. Choose another name.")
    for unit in shipped_units():
        (path / "source" / unit).mkdir(parents=True)
        shutil.copyfile(MASTERS / unit / MASTER, path / "source" / unit / MASTER)
    for name in (CONFIG, "late.toml"):
        shutil.copyfile(TEMPLATES / name, path / name)
    return CourseFolder.open(path)


def new_unit(folder: CourseFolder, unit: str) -> Path:
    if not re.fullmatch(r"\w[\w-]*", unit):
        raise UserError(f"A unit's name has only letters, digits, `_` and `-`, unlike {unit!r}.")
    source = folder.source(unit)
    if source.exists() and any(source.iterdir()):
        raise UserError(f"{source} already exists. Choose another name.")
    source.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copyfile(TEMPLATES / MASTER, source / MASTER))

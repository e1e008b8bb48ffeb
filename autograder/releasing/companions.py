"""Which of the other files in a source folder go to the students. nbgrader would send them all."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from autograder.bundle import Files, read_folder
from autograder.folder import CourseFolder
from autograder.releasing import leaks
from autograder.sources import COPY

# The last part of a path in quotes, such as `*.csv` or `run_{n}.csv`, or an ending such as `.csv`.
PATTERN = re.compile(r"""['"/]([\w.*?{}\[\]:+-]*\.[A-Za-z]\w*|[\w.-]{2,}\*)(?=['"])""")
LISTS_ITS_FOLDER = re.compile(
    r"""(?:listdir|scandir)\((?:['"]\./?['"])?\)|[(.]['"]?\)\.iterdir\(|glob\(['"]\*(?:\.\*)?['"]"""
)


def sort_companions(
    folder: CourseFolder, unit: str, notebooks: Files, secrets: dict[str, list[str]]
) -> tuple[Files, list[str]]:
    """The files that the released ones use and that give nothing away, and the others' names."""
    others = {
        name: data
        for name, data in read_folder(folder.source(unit)).items()
        if name not in notebooks and not _is_ignored(name, folder.ignored)
    }
    removed = "\n".join(line for lines in secrets.values() for line in lines)
    going: Files = {}
    added = notebooks
    while added:
        text = "\n".join(leaks.plain_text(name, data) for name, data in added.items())
        patterns = _patterns(text)
        added = {
            name: data
            for name, data in others.items()
            if name not in going
            and (_is_named(name, text) or _is_swept_up(name, patterns, removed, notebooks))
            and _is_harmless(name, data, secrets)
        }
        going |= added
    return going, sorted(others.keys() - going.keys())


def _is_ignored(name: str, ignored: list[str]) -> bool:
    return any(fnmatchcase(part, pattern) for part in name.split("/") for pattern in ignored)


def _is_named(name: str, text: str) -> bool:
    path = PurePosixPath(name)
    top = re.escape(path.parts[0].removesuffix(".py"))
    uses = [rf"(?<![\w.-]){re.escape(path.name)}"]
    if path.suffix == ".py":
        uses.append(rf"\b(?:from \.?|import (?:[\w.]+, ?)*){top}\b")
    if len(path.parts) > 1:
        uses.append(rf"(?<![\w.-]){top}/|['\"](?:\./)?{top}['\"]")
    return re.search("|".join(uses), text) is not None


def _patterns(text: str) -> set[str]:
    """The names that the code builds or searches for, as glob patterns."""
    found = {re.sub(r"\{[^{}]*\}|^(?=\.)", "*", name) for name in PATTERN.findall(text)}
    return found | ({"*"} if LISTS_ITS_FOLDER.search(text) else set())


def _is_swept_up(name: str, patterns: set[str], removed: str, notebooks: Files) -> bool:
    """A pattern means data: not a script, an export, `answers.csv` or what hidden parts name."""
    path = PurePosixPath(name)
    if path.suffix == ".py" or f"{path.stem}.ipynb" in notebooks or path.name in removed:
        return False
    return any(
        fnmatchcase(path.name, pattern) and (COPY.search(pattern) or not COPY.search(name))
        for pattern in patterns
    )


def _is_harmless(name: str, data: bytes, secrets: dict[str, list[str]]) -> bool:
    if name.endswith(".ipynb"):
        return False  # nbgrader has not cleared it
    file = {name: data}
    return not leaks.open_markers(file) and not leaks.repeated_secrets(file, secrets)

"""Pack this distribution's own packages into a zip that pip can install."""

import json
import os
import re
import zipfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from autograder.lms.archive import is_litter
from autograder.shipped import PACKAGE

DISTRIBUTION = "heldout-course"
AUTOGRADER_ONLY = {
    "alembic", "babel", "comm", "filelock", "jupyter-core", "jupyter-server", "nbclient",
    "nbconvert", "nbformat", "nbgrader", "nh3", "psutil", "py-landlock", "pyseccomp", "rich",
    "sqlalchemy", "traitlets",
}  # fmt: skip

Files = dict[str, bytes]


def requirements(for_students: bool) -> list[str]:
    required = [line for line in metadata.requires(DISTRIBUTION) or [] if "extra ==" not in line]
    left_out = AUTOGRADER_ONLY if for_students else set()
    return [line for line in required if re.split(r"[^\w.-]", line)[0].lower() not in left_out]


def read_folder(folder: Path, prefix: str = "") -> Files:
    files = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        for path in (Path(parent, name) for name in sorted(names) if not is_litter(name)):
            files[prefix + path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def project(for_students: bool) -> Files:
    """`course`, with `autograder` unless it is for students. Neither brings its notebooks."""
    packages = ["course"] if for_students else ["course", "autograder"]
    files = {
        name: data
        for package in packages
        for name, data in read_folder(PACKAGE.parent / package, f"{package}/").items()
        if not name.startswith(("course/notebooks/", "autograder/source/"))
    }
    ours = metadata.distribution(DISTRIBUTION)
    lines = [
        "[build-system]",
        'requires = ["hatchling"]',
        'build-backend = "hatchling.build"',
        "\n[project]",
        f'name = "{DISTRIBUTION}"',
        f'version = "{ours.version}"',
        f'requires-python = "{ours.metadata["Requires-Python"]}"',
        f"dependencies = {json.dumps(requirements(for_students), indent=4)}",
        "\n[project.scripts]",
        *(f'{e.name} = "{e.value}"' for e in ours.entry_points if e.name in packages),
        "\n[tool.hatch.build.targets.wheel]",
        f"packages = {json.dumps(packages)}",
    ]
    if for_students:
        lines.append('force-include = { notebooks = "course/notebooks" }')
    files["pyproject.toml"] = "\n".join([*lines, ""]).encode()
    files["LICENSE"] = (ours.read_text("licenses/LICENSE") or "").encode()
    return files


def write_zip(path: Path, files: Mapping[str, bytes]) -> None:
    """Write the zip whole or not at all. A file that begins with `#!` is executable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    with zipfile.ZipFile(draft, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    draft.replace(path)

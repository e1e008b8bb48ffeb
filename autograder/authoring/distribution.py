"""This distribution's own packages, as the files of a project that pip can install."""

import json
import re
from importlib import metadata

from autograder.store.files import Contents, read_folder
from autograder.store.shipped import PACKAGE

DISTRIBUTION = "heldout-course"
AUTOGRADER_ONLY = {
    "alembic", "babel", "cloudpickle", "comm", "filelock", "jupyter-core", "jupyter-server",
    "nbclient", "nbconvert", "nbformat", "nbgrader", "nh3", "psutil", "py-landlock", "pyseccomp",
    "rich", "sqlalchemy", "traitlets",
}  # fmt: skip


def requirements(for_students: bool) -> list[str]:
    required = [line for line in metadata.requires(DISTRIBUTION) or [] if "extra ==" not in line]
    left_out = AUTOGRADER_ONLY if for_students else set()
    return [line for line in required if re.split(r"[^\w.-]", line)[0].lower() not in left_out]


def project(for_students: bool) -> Contents:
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

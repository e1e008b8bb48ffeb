"""Give a student their own copy of the notebooks, and open JupyterLab on it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from course.shipped import notebooks_folder

FIRST_NOTEBOOK = "00_start_here.ipynb"


def copy_notebooks(folder: Path) -> tuple[int, int]:
    """Copy whatever `folder` lacks. Returns how many files were added, and how many kept."""
    source = notebooks_folder()
    if source in folder.resolve().parents:
        raise ValueError(f"{folder} lies inside the course's own notebooks. Choose another folder.")
    added = kept = 0
    for original in sorted(source.rglob("*")):
        relative = original.relative_to(source)
        if original.is_dir() or any(part.startswith((".", "__")) for part in relative.parts):
            continue
        copy = folder / relative
        if os.path.lexists(copy):
            kept += 1
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted copy must not be taken for the student's work on the next run.
        unfinished = copy.with_name(f".{copy.name}.part")
        shutil.copyfile(original, unfinished)
        unfinished.rename(copy)
        added += 1
    return added, kept


def lab_command(folder: Path, arguments: Sequence[str]) -> list[str]:
    """JupyterLab at the first notebook. A setting among `arguments` replaces ours."""
    settings = {
        "--ServerApp.root_dir": str(folder.resolve()),
        "--LabApp.default_url": f"/lab/tree/{FIRST_NOTEBOOK}",
        "--LabApp.extension_manager": "readonly",  # the usual one goes to the network
    }
    given = {argument.partition("=")[0] for argument in arguments}
    ours = [f"{name}={value}" for name, value in settings.items() if name not in given]
    if "--allow-root" not in given:
        ours.append("--allow-root")  # in a container there is often no other user
    return [sys.executable, "-m", "jupyterlab", *ours, *arguments]


def open_lab(folder: Path, arguments: Sequence[str]) -> None:
    """Become JupyterLab, with this environment's Python as its kernel."""
    _put_first("PATH", Path(sys.executable).parent)
    _put_first("JUPYTER_CONFIG_PATH", Path(__file__).parent / "lab_settings")  # no news prompt
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # not a "python3" kernel from the home folder
    command = lab_command(folder, arguments)
    if sys.platform == "win32":  # where exec would hand the console back at once
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def _put_first(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))

"""Files held in memory by their relative names, to and from a folder or a zip."""

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path

from autograder.lms.archive import is_litter

Files = dict[str, bytes]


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

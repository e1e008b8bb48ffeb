"""Which files a confined worker may read: Python and the system's libraries, and nothing hidden."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from autograder.execution.launch import PACKAGE

SYSTEM = (
    "/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include",
    "/usr/share", "/usr/local/bin", "/usr/local/lib", "/nix/store",
    "/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf",
    "/etc/fonts", "/etc/mime.types", "/etc/matplotlibrc", "/etc/os-release", "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf", "/etc/debian_version",
    "/var/cache/fontconfig", "/sys/devices/system/cpu", "/sys/fs/cgroup",
    "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/dev/random", "/dev/urandom",
)  # fmt: skip
# Never a whole prefix: `python -m venv .` makes the course folder one.
IN_A_PREFIX = ("bin", "include", "lib", "lib64", "share", "pyvenv.cfg")
NBGRADER_EXCHANGE = Path("/usr/local/share/nbgrader")


def prefixes() -> set[Path]:
    return {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}


def import_folders() -> list[Path]:
    return [Path(entry).resolve() for entry in sys.path if Path(entry).is_dir()]


def places(package: str) -> list[Path]:
    """Where a top-level package or module lies, if it can be imported."""
    with suppress(ValueError):
        if spec := find_spec(package):
            files = [spec.origin] if spec.has_location and spec.origin else []
            return [Path(place).resolve() for place in spec.submodule_search_locations or files]
    return []


def secrets(hidden: Sequence[Path]) -> list[Path]:
    """The hidden folders, where their links lead, and every copy of the shipped masters."""
    links = [path for folder in hidden for path in folder.glob("*") if path.is_symlink()]
    copies = [p for prefix in prefixes() for p in prefix.glob(f"lib/*/*-packages/{PACKAGE.name}")]
    copies += [folder / PACKAGE.name for folder in import_folders()]
    return [path.resolve() for path in (*hidden, *links, *copies, PACKAGE, NBGRADER_EXCHANGE)]


def readable(hidden: Sequence[Path], imported: set[str]) -> set[Path]:
    """Files and folders to allow, before any secret is cut out of them."""
    paths = [*map(Path, SYSTEM), *(prefix / part for prefix in prefixes() for part in IN_A_PREFIX)]
    paths += [place for package in imported for place in places(package)]
    for folder in import_folders():
        if is_library(folder):
            paths.append(folder)
        elif not within(folder, hidden):
            # A checkout or a folder on PYTHONPATH holds more than modules: its history, for one.
            paths += filter(_is_module, folder.iterdir())
    found = {path.resolve() for path in paths if os.access(path, os.F_OK)}
    return {path for path in found if found.isdisjoint(path.parents) or within(path, hidden)}


def listable(hidden: Sequence[Path], imported: set[str]) -> Iterator[Path]:
    """The import folders, except those that touch a hidden folder and that nothing needs."""
    needed = {place.parent for package in imported for place in places(package)}
    for folder in import_folders():
        touches = within(folder, hidden) or any(path.is_relative_to(folder) for path in hidden)
        if is_library(folder) or folder in needed or not touches:
            yield folder


def is_library(folder: Path) -> bool:
    libraries = [prefix / name for prefix in prefixes() for name in ("lib", "lib64", "Lib", "DLLs")]
    return folder.name in ("site-packages", "dist-packages") or within(folder, libraries)


def without(paths: Iterable[Path], hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds a secret gives way to its other entries."""
    above = {parent for secret in hidden if os.access(secret, os.F_OK) for parent in secret.parents}
    for path in paths:
        if path in hidden:
            continue
        if path in above:
            yield from without((p for p in path.iterdir() if not p.is_symlink()), hidden)
        else:
            yield path


def within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _is_module(path: Path) -> bool:
    return path.suffix in (".py", ".so", ".dist-info") or os.access(path / "__init__.py", os.F_OK)

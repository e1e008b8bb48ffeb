"""The files of a submission or of a master's folder."""

import fnmatch
import hashlib
import os
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

MAX_FILES = 2_000
MAX_MEGABYTES = 200
LITTER = ["__MACOSX", "._*", ".DS_Store", ".git"]
TIMESTAMP = "timestamp.txt"
EXCHANGE_FILES = (TIMESTAMP, "submission_secret.txt")  # which nbgrader's exchange adds


@dataclass
class Files:
    """What a folder holds, by relative name."""

    paths: dict[str, Path] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)  # and pipes and the like: never opened
    size: int = 0
    refusal: str = ""  # why a submission is not read at all

    def digest(self) -> str:
        """A short text that changes whenever a name or a byte does."""
        total = hashlib.sha256(ascii((self.links, self.refusal)).encode())
        for name, path in self.paths.items():
            with path.open("rb") as file:
                total.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
        return total.hexdigest()


def submitted_files(root: Path, ignored: list[str]) -> Files:
    try:
        files = list_files(root, ignored)
    except OSError as error:
        return Files(refusal=f"The submission cannot be read: {error.strerror}.")
    if (count := len(files.paths)) > MAX_FILES:
        return Files(refusal=f"The submission has {count:,} files. The limit is {MAX_FILES:,}.")
    if (size := files.size / 1e6) > MAX_MEGABYTES:
        return Files(refusal=f"The submission is {size:,.0f} MB. The limit is {MAX_MEGABYTES} MB.")
    if closed := [name for name, path in files.paths.items() if not os.access(path, os.R_OK)]:
        return Files(refusal=f"There is no permission to read {closed[0]}.")
    return files


def list_files(root: Path, ignored: list[str], *, follow_links: bool = False) -> Files:
    passed_over = re.compile("|".join(map(fnmatch.translate, [*ignored, *LITTER])))
    files, folders = Files(), [""]
    while folders:
        folder = folders.pop()
        for entry in sorted(os.scandir(root / folder), key=lambda entry: entry.name):
            name = folder + entry.name
            if passed_over.match(entry.name):
                continue
            if entry.is_dir(follow_symlinks=follow_links):
                folders.append(f"{name}/")
            elif entry.is_file(follow_symlinks=follow_links):
                files.paths[name] = Path(entry.path)
                files.size += entry.stat().st_size
            else:
                files.links.append(name)
    return files


def read_timestamp(files: Files) -> datetime | None:
    """When the work was handed in, in UTC with no zone attached, as the gradebook keeps it."""
    text = files.paths[TIMESTAMP].read_text("utf-8-sig").strip() if TIMESTAMP in files.paths else ""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text.removesuffix(" UTC"))
    except ValueError:
        from nbgrader.utils import parse_utc  # slow to import, and the exchange never needs it

        return parse_utc(text)
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a run that is killed leaves the old or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.part")
    partial.write_text(text, encoding="utf-8", errors="replace", newline="")
    partial.replace(path)

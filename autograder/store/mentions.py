"""Which files a text refers to: outright, or through a pattern or a folder."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from autograder.store.leaks import plain_text

LARGEST_TEXT = 2_000_000  # bytes. A larger file is data, and is not searched
WORD = re.compile(r"\w+")
GAP = r"[*?]|\{[^{}\n]*\}|%\d*[ds]"
# A path in quotes with a gap in it, such as "*.csv" or f"run_{n}.csv", or an ending such as ".csv".
PATTERN = re.compile(rf"""['"`]((?:[\w./-]*+(?:{GAP}))++[\w./-]*+|\.[A-Za-z]\w*)(?=['"`])""")
LISTS_ITS_FOLDER = re.compile(
    r"""(?:listdir|scandir)\((?:['"]\./?['"])?\)|[(.]['"]?\)\.iterdir\(|glob\(['"]\*(?:\.\*)?['"]"""
)


def named_in(text: str, names: Collection[str]) -> set[str]:
    """The files that a text names by their path, by an import, or by a name that no other has."""
    uses = Counter(name.rpartition("/")[2] for name in names)
    words, found = set(WORD.findall(text)), set()
    for name in names:
        own, top = name.rpartition("/")[2], name.partition("/")[0].removesuffix(".py")
        path = re.escape(own) if uses[own] == 1 else rf"(?<![\w}}]/){re.escape(name)}"
        module = rf"\b(?:from \.?|import (?:[\w.]+(?: as \w+)?, ?)*){re.escape(top)}\b"
        if words.issuperset(WORD.findall(own)) and re.search(
            rf"(?<![\w.-]){path}(?![\w-]|\.\w)", text
        ):
            found.add(name)
        if name.endswith(".py") and top in text and re.search(module, text):
            found.add(name)
    return found


def patterns_in(text: str, names: Collection[str]) -> set[str]:
    """The paths that a text builds or searches for, as glob patterns. `**` is any folders."""
    rooted = (re.sub(r"^\{[^{}]*\}/", "**/", each) for each in PATTERN.findall(text))
    built = {re.sub(rf"(?!\*)(?:{GAP})|^(?=\.\w)", "*", each) for each in rooted}
    patterns = {each.removeprefix("./") for each in built if re.search("[A-Za-z]", each)}
    patterns |= {"*"} if LISTS_ITS_FOLDER.search(text) else set()
    if re.search(r"\b(?:rglob|walk)\(", text):
        patterns = {f"**/{pattern}" for pattern in patterns}
    for part in {part for name in names if "/" in name for part in name.split("/") if part in text}:
        alone = rf"""(?<![\w.-]){re.escape(part)}(?:/(?![\w*?{{%-]|\.\w)|['"`])"""
        if re.search(rf"""['"`/]{alone}|{alone}(?<=/)""", text):
            patterns |= {f"**/{part}", f"**/{part}/*"}
    return patterns


def matching(patterns: Collection[str], names: Collection[str]) -> set[str]:
    def fits(name: str, pattern: str) -> bool:
        if "**/" in pattern:
            return any(fnmatchcase(name, pattern.replace("**/", to)) for to in ("", "*/"))
        return fnmatchcase(name, pattern) and name.count("/") == pattern.count("/")

    return {name for name in names if any(fits(name, pattern) for pattern in patterns)}


def used_by(text: str, files: Mapping[str, Path]) -> set[str]:
    """The files that a text may use, itself or through the files that it names."""
    named: set[str] = set()
    while new := named_in(text, files) - named:
        named |= new
        text += "".join(f"\n{text_of(files[name])}" for name in new)
    return named | matching(patterns_in(text, files), files)


def text_of(path: Path) -> str:
    is_small = path.stat().st_size < LARGEST_TEXT and path.suffix != ".ipynb"
    data = path.read_bytes() if is_small else b""
    return plain_text(path.name, data) if data and b"\0" not in data else ""

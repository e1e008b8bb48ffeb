"""Which files a text refers to: outright, or through a pattern or a folder."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from autograder.store.leaks import plain_text
from autograder.store.notebook import Unreadable

LARGEST_TEXT = 2_000_000  # bytes. A larger file is data, and is not searched
WORD = re.compile(r"\w+")
GAP = r"[*?]|\{[^{}\n]*\}|%\d*[ds]"
# A path in quotes with a gap in it, such as "*.csv" or f"run_{n}.csv", or an ending such as ".csv".
PATTERN = re.compile(rf"""['"`]((?:[\w./-]*+(?:{GAP}))++[\w./-]*+|\.[A-Za-z]\w*)(?=['"`])""")
JOIN = re.compile(r"\b(?:join|joinpath|Path)\([^()]*+")
IMPORT = re.compile(
    r"(?m)(?:^|[;:`>])[ \t]*+(?:from ([\w.]+) )?"
    r"import (\([^()]*+\)|(?:[\w.*]++(?: as \w++)?,? ?)++)"
)
LISTS_ITS_FOLDER = re.compile(
    r"""(?:listdir|scandir)\((?:['"]\./?['"])?\)|[(.]['"]?\)\.iterdir\(|glob\(['"]\*(?:\.\*)?['"]"""
)


def named_in(text: str, names: Collection[str]) -> set[str]:
    """The files that a text names by their path, by an import, or by a name that no other has."""
    uses, text = Counter(name.rpartition("/")[2] for name in names), _whole_paths(text)
    words, modules, found = set(WORD.findall(text)), _modules(text), set()
    for name in names:
        own = name.rpartition("/")[2]
        path = re.escape(own) if uses[own] == 1 else rf"(?<![\w}}]/){re.escape(name)}"
        if words.issuperset(WORD.findall(own)) and re.search(
            rf"(?<![\w.-]){path}(?![\w-]|\.\w)", text
        ):
            found.add(name)
        parts = name.removesuffix(".py").removesuffix("/__init__").split("/")
        for start in range(len(parts)) if name.endswith(".py") else ():
            module, on_path = ".".join(parts[start:]), rf"""{re.escape(parts[start - 1])}/?['"]"""
            if f".{module}" in modules or (
                module in modules and (not start or re.search(on_path, text))
            ):
                found.add(name)
    return found


def _modules(text: str) -> set[str]:
    """The dotted names that imports may stand for, and the packages that those lie in."""
    found = set(re.findall(r"""(?:load_ext |import_module\(['"])([\w.]+)""", text))
    for package, listed in IMPORT.findall(text):
        prefix = f"{package.rstrip('.')}." if package else ""
        found |= {prefix + name for name in re.findall(r"(?<!\bas )\b[\w.]+", listed)}
        found |= {package}
    found = {re.sub(r"^\.+", ".", name) for name in found}
    told = re.findall(r"`(\w++\.[\w.]++)", text)  # as in "use `lab.curves.fit`"
    imported = {name.rsplit(".", at)[0] for name in found for at in range(name.count(".") + 1)}
    return imported | {name.rsplit(".", at)[0] for name in told for at in range(name.count("."))}


def _whole_paths(text: str) -> str:
    """With `Path("a") / "b"` and `join("a", "b")` as "a/b", and a link's %20 as a space."""
    text = JOIN.sub(lambda call: re.sub(r"""['"],\s*f?['"]""", "/", call[0]), text)
    text = re.sub(r"""(?<=\w)['"]\)? ?/ ?f?['"]""", "/", text)
    return re.sub(r"\]\([^()\s]++\)|(?:src|href)=\S++", lambda link: unquote(link[0]), text)


def patterns_in(text: str, names: Collection[str]) -> set[str]:
    """The paths that a text builds or searches for, as glob patterns. `**` is any folders."""
    text = _whole_paths(text)
    rooted = (re.sub(r"^\{[^{}]*\}/", "**/", each) for each in PATTERN.findall(text))
    built = {re.sub(rf"(?!\*)(?:{GAP})|^(?=\.\w)", "*", each) for each in rooted}
    patterns = {each.removeprefix("./") for each in built if re.search("[A-Za-z]", each)}
    patterns |= {"*"} if LISTS_ITS_FOLDER.search(text) else set()
    if re.search(r"\b(?:rglob|walk)\(", text):
        patterns = {f"**/{pattern}" for pattern in patterns}
    # Code that neither builds nor lists names, and names files in a folder, wants only those.
    is_open = built or re.search(r"\b(?:listdir|scandir|iterdir|r?glob|walk)\(", text)
    served = {p for name in (() if is_open else named_in(text, names)) for p in name.split("/")}
    for part in {part for name in names if "/" in name for part in name.split("/") if part in text}:
        quote = "`" if part in served else "'\"`"
        alone = rf"""(?<![\w.-]){re.escape(part)}(?:/(?![\w*?{{%-]|\.\w)|[{quote}])"""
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
    is_read = path.stat().st_size < LARGEST_TEXT or path.suffix == ".ipynb"
    data = path.read_bytes() if is_read else b""
    try:
        return plain_text(path.name, data) if data and b"\0" not in data else ""
    except Unreadable:
        return plain_text("", data)

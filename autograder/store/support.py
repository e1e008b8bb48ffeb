"""Who gets each of the files beside a unit's masters. nbgrader would give them all to everyone."""

import re
from collections.abc import Iterable
from pathlib import Path

from autograder.store import leaks
from autograder.store.files import is_hidden
from autograder.store.mentions import matching, named_in, patterns_in, text_of, used_by
from autograder.store.sources import LIST, SUSPECT, Held, declared, read_list
from autograder.store.unit import Slot, Unit

COMMENT = re.compile(r"""(?m)^((?:[^#'"\n]|'[^'\n]*+'|"[^"\n]*+")*+)(#.*)""")
QUOTED = re.compile(r"""['"/]([\w -]++)(?=['"])""")
WRITES = re.compile(r"""\.to_\w+\(|\b(?:save\w*|dump|write\w*)\(|['"][wa]b?['"]""")


def sort_support(unit: Unit) -> dict[str, Held | None]:
    """Each support file, with None for one that students get."""
    names = [name for name in unit.support if not any(map(is_hidden, name.split("/")))]
    listed = read_list(unit.folder.source(unit.name))
    said = {name: go for name in names if (go := declared(name, listed)) is not None}
    tests = _with_modules(_hidden(unit.slots), unit)
    solutions = [line for slot in unit.slots if slot.is_answer for line in leaks.unseen_lines(slot)]
    in_solutions, in_tests = named_in("\n".join(solutions), names), named_in(tests, names)
    written = named_in("\n".join(filter(WRITES.search, solutions)), names)
    held: dict[str, Held | None] = dict.fromkeys(names, Held("no cell that students see names it"))
    held |= dict.fromkeys(
        in_solutions | in_tests, Held("only a solution or a hidden test names it")
    )
    held |= {name: None if go else Held(f"{LIST} says so") for name, go in said.items()}

    def doubt(name: str) -> Held | None:
        if _holds_secrets(name, unit):
            return Held("it holds a solution or a hidden test")
        if name in written:
            return Held("students are told of it, but the solution may have written it", ask=True)
        if name in in_code:
            return None
        if name not in in_prose and (name.endswith(".py") or _is_named_as_a_master(name, unit)):
            return Held("nothing names it, and it may be a script or a print of the master")
        if SUSPECT.search(name):
            return Held("its name suggests solutions, and no code of the students' names it", True)
        if name in (in_tests - in_solutions if name in in_prose else fit_tests):
            return Held("a hidden test may use it, and no code of the students' names it", True)
        return None

    prose = "\n".join(slot.shown for slot in unit.slots if slot.kind != "code")
    code = "\n".join([*unit.editable, *(slot.shown for slot in unit.slots if slot.kind == "code")])
    # What a comment says of a file is no sign that the code needs it.
    prose, code = "\n".join([prose, *(said for _, said in COMMENT.findall(code))]), _bare(code)
    read: set[str] = set()
    while True:  # a file that is named, and released, may name more
        in_code, in_prose = named_in(code, names), named_in(prose, names)
        patterns = patterns_in(f"{code}\n{prose}", names)
        secret = {f"**/{each.removeprefix('**/')}" for each in patterns_in(tests, names) - patterns}
        fit_tests = matching(secret, names) | _quoted_in(tests, names) - _quoted_in(code, names)
        wanted = in_code | in_prose | matching(patterns, names) - in_solutions - in_tests
        held |= {name: doubt(name) for name in wanted - said.keys() if held[name]}
        if not (new := {name for name in in_code | in_prose if not held[name]} - read):
            return {name: held[name] for name in sorted(names) if name != LIST}
        read |= new
        modules = (name for name in new if name.endswith((".py", ".ipynb")))
        code += "".join(f"\n{_bare(text_of(unit.support[name]))}" for name in modules)
        prose += "".join(f"\n{text_of(unit.support[name])}" for name in new)


def for_workers(unit: Unit, strictly: bool) -> dict[str, Path]:
    """The support files that lie beside a student's notebook as it runs.

    These are what students get, and what a test that runs there uses. Under nbgrader such a test
    has every file. So where no key of the judge's is at stake, and unless `strictly`, it also gets
    each one that shows no sign of being secret.
    """
    files, release, judged = unit.support, unit.folder.release(unit.name), unit.judged
    given = {name for name, held in sort_support(unit).items() if not held}
    given |= {name for name in files if not strictly and (release / name).exists()}
    ordinary = _hidden(slot for slot in unit.slots if slot not in judged)
    keys = used_by(_hidden(judged), files) | _quoted_in(_hidden(judged), files)
    given |= used_by(ordinary, files) - keys | named_in(ordinary, files)
    given |= _quoted_in(ordinary, files) - keys
    if not judged:
        listed = read_list(unit.folder.source(unit.name))
        used = used_by("\n".join(slot.text for slot in unit.slots if slot.kind == "code"), files)
        given |= {
            name
            for name in files.keys() - given
            if (declared(name, listed) is False or not strictly)
            and (name in used or not (SUSPECT.search(name) or _is_named_as_a_master(name, unit)))
            and not _holds_secrets(name, unit)
        }
    return {name: files[name] for name in sorted(given.difference(unit.editable))}


def _holds_secrets(name: str, unit: Unit) -> bool:
    text = text_of(path := unit.support[name])
    if name.endswith(".ipynb") and re.search(rb'"solution":\s*true', path.read_bytes()):
        return True
    return bool(leaks.open_markers(text) or leaks.repeated_secrets(unit, text))


def _quoted_in(code: str, names: Iterable[str]) -> set[str]:
    """The files whose names stand in quotes without their endings, as in `load("y_test")`."""
    quoted = set(QUOTED.findall(code))
    return {name for name in names if Path(name).stem in quoted}


def _bare(code: str) -> str:
    return COMMENT.sub(r"\1", code)


def _hidden(slots: Iterable[Slot]) -> str:
    return "\n".join(line for slot in slots if slot.is_test for line in slot.hidden)


def _with_modules(code: str, unit: Unit) -> str:
    modules = (name for name in named_in(code, unit.support) if name.endswith(".py"))
    return "\n".join([code, *(text_of(unit.support[name]) for name in modules)])


def _is_named_as_a_master(name: str, unit: Unit) -> bool:
    return any(Path(name).stem == master.name for master in unit.masters)

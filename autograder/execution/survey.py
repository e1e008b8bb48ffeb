"""Read from the master what to import ahead, and what its tests rely on.

Only dotted names come out of this, since every worker inherits them.
"""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from autograder.execution.jobs import Cell

DEFINITION = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
TIMING_MAGIC = re.compile(r"^([ \t]*)%time ", re.MULTILINE)
MAGIC_LINE = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)
MAGIC_VALUE = re.compile(r"= *[%!].*")
BINDS_UNSEEN = re.compile(r"import +\*|%(run|pylab|store)\b|\bexec\(|\bglobals\(\)")
DRAWS = re.compile(r"\b(plt|sns|plots)\.\w|\.(plot\w*|hist|boxplot|subplots)[(.]")
CHANGES_FOLDER = re.compile(r"\bchdir\b|^\s*%?(cd|pushd)\b", re.MULTILINE)


@dataclass(frozen=True)
class Survey:
    modules: list[str]  # to import ahead
    used: list[str]  # what any cell takes from them, such as "numpy.random.default_rng"
    relied_on: list[str]  # what the instructor's own cells take from them
    meanings: dict[str, str]  # names that mean one thing throughout, such as "np" and "abs"
    helpers: list[str]  # functions and classes that only the instructor's cells define
    patched: list[str]  # attributes that the master itself replaces
    draws: bool
    changes_folder: bool


def survey(master: Sequence[Cell], provided: Sequence[str]) -> Survey:
    """`provided` names the course's own modules, which are never imported ahead."""
    trees = [(cell, _parse(cell.source)) for cell in master]
    nodes = [(cell, node) for cell, tree in trees if tree for node in ast.walk(tree)]
    text = "\n".join(cell.source for cell in master)

    modules: list[str] = []
    imported: defaultdict[str, set[str]] = defaultdict(set)
    defined = {n.name for cell, n in nodes if isinstance(n, DEFINITION) and not cell.is_answer}
    bound = {
        name
        for cell, node in nodes
        if cell.is_answer or not isinstance(node, DEFINITION)
        for name in _names_bound(node)
    }
    for cell, node in nodes:
        for module, name, path in _imports(node):
            top = module.partition(".")[0]
            if not top or (top in provided and f"{top}.py" in text):  # the notebook may write it
                bound.add(name)
                continue
            if top not in provided:
                modules.append(module)
            imported[name].add(path)
            # Where the solution imports a function, a student may as well write their own.
            if cell.is_answer and isinstance(node, ast.ImportFrom):
                bound.add(name)
    imported.pop("*", None)

    meanings = {name: min(paths) for name, paths in imported.items() if len(paths) == 1}
    if all(tree for _, tree in trees) and not BINDS_UNSEEN.search(text):
        meanings |= {name: f"builtins.{name}" for name in dir(builtins) if name not in imported}
    needed = {n.id for cell, n in nodes if isinstance(n, ast.Name) and not cell.is_answer}
    uses = [(cell, path) for cell, node in nodes for path in _paths(node, imported)]
    return Survey(
        modules=list(dict.fromkeys(modules)),
        used=sorted({path for _, path in uses}.union(*imported.values())),
        relied_on=sorted({path for cell, path in uses if not cell.is_answer}),
        meanings={
            name: meanings[name]
            for name in needed - bound - defined
            if name in meanings and not name.startswith("_")
        },
        helpers=sorted(needed & defined - bound - set(imported)),
        patched=sorted({name for _, node in nodes for name in _attributes_set(node)}),
        draws=bool(DRAWS.search(text)),
        changes_folder=bool(CHANGES_FOLDER.search(text)),
    )


def _parse(source: str) -> ast.Module | None:
    plain = MAGIC_LINE.sub(r"\1pass", TIMING_MAGIC.sub(r"\1", source))
    for text in (source, MAGIC_VALUE.sub("= None", plain)):
        with suppress(SyntaxError, ValueError):
            return ast.parse(text)
    return None


def _imports(node: ast.AST) -> Iterator[tuple[str, str, str]]:
    """The module, the name that is bound, and the dotted path of what it is bound to."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield alias.name, alias.asname or top, alias.name if alias.asname else top
    elif isinstance(node, ast.ImportFrom):
        module = "" if node.level else node.module or ""
        for alias in node.names:
            yield module, alias.asname or alias.name, f"{module}.{alias.name}"


def _names_bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
            yield name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
            yield node.name


def _paths(node: ast.AST, imported: dict[str, set[str]]) -> Iterator[str]:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        for root in imported.get(node.id, ()):
            yield ".".join([root, *attributes])


def _attributes_set(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Attribute(attr=name, ctx=ast.Store() | ast.Del()):
            yield name
        case ast.Call(func=ast.Name(id="setattr"), args=[_, ast.Constant(value=str(name)), _]):
            yield name

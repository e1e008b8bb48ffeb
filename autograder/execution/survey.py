"""Read from the master what to import ahead, and what its ordinary tests take from libraries.

Only dotted names come out of this, since every worker inherits them.
"""

import ast
import builtins
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from autograder.store.code import parse

DRAWS = re.compile(r"\b(plt|sns|plots)\.\w|\.(plot\w*|hist|boxplot|subplots)[(.]")
KNOWN = {"course", "numpy", "scipy", "pandas", "sklearn", "matplotlib", "pint", "IPython"}
KNOWN |= sys.stdlib_module_names


@dataclass(frozen=True)
class Survey:
    modules: list[str]  # to import ahead
    used: list[str]  # what any cell takes from them, such as "numpy.random.default_rng"
    tested: list[str]  # what ordinary tests take from them, and from the course's own modules
    aliases: dict[str, str]  # the names under which those tests find them, such as "np"
    draws: bool
    remembers: bool = False  # it uses a module that may keep something from one run to the next


def survey(
    cells: Collection[str], tests: Collection[str], answers: Collection[str], own: Collection[str]
) -> Survey:
    """`cells` include the other two. `own` modules are the course's, and not imported ahead."""
    nodes = {code: list(ast.walk(parse(code))) for code in {*cells, *tests}}
    every = [node for code in cells for node in nodes[code]]
    imported = [each for node in every for each in _imports(node)]
    installed = [each for each in imported if each[0].partition(".")[0] not in own]
    aliases = {name: path for _, name, path in imported}
    in_tests = [node for code in tests for node in nodes[code]]
    names = {node.id for node in in_tests if isinstance(node, ast.Name)}
    # Where the solution imports a function, a student may as well write their own.
    chosen = {name for code in answers for node in nodes[code] for _, name, _ in _imports(node)}
    built_in = {name: f"builtins.{name}" for name in names if hasattr(builtins, name)}
    return Survey(
        modules=list(dict.fromkeys(module for module, _, _ in installed)),
        used=_paths(every, aliases) + [path for _, _, path in installed],
        tested=_paths(in_tests, built_in | aliases),
        aliases={name: aliases[name] for name in names & aliases.keys() - chosen},
        draws=any(map(DRAWS.search, cells)),
        remembers=bool(own or {module.partition(".")[0] for module, _, _ in imported} - KNOWN),
    )


def _imports(node: ast.AST) -> Iterator[tuple[str, str, str]]:
    """The module, the name that is bound, and the dotted path of what it is bound to."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield alias.name, alias.asname or top, alias.name if alias.asname else top
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        for alias in node.names:
            yield node.module, alias.asname or alias.name, f"{node.module}.{alias.name}"


def _paths(nodes: list[ast.AST], aliases: dict[str, str]) -> list[str]:
    paths = set()
    for node in nodes:
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if isinstance(node, ast.Name) and node.id in aliases:
            paths.add(".".join([aliases[node.id], *attributes]))
    return sorted(paths)

"""What a piece of code sets and uses, read without running it."""

import ast
import dis
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType

DEFINITION = re.compile(r"^(?:async +def|def|class) +(\w+)", re.MULTILINE)
ASSIGNMENT = re.compile(r"^([\w(\[][\w, ()\[\]]{0,200})(?::[^=\n]{1,100})?=(?!=)", re.MULTILINE)
IMPORT = re.compile(r"^(?:import [\w., ]*\w|from [\w.]+ import [\w*, ]*[\w*])", re.MULTILINE)
TARGETS = re.compile(r"[(\[]?(?:\w+ *, *)*\w*[)\]]? *")
MAGIC = re.compile(r"(?m)^([ \t]*)(?:%time |[%!].*)|(=) *[%!].*")


def lines(text: str) -> list[str]:
    """The lines that say something, without the spacing that editors change."""
    return [line for line in map(str.strip, text.split("\n")) if line]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def names_set(code: str) -> set[str]:
    """The names that code defines or assigns without indentation. The code need not be valid."""
    targets = filter(TARGETS.fullmatch, ASSIGNMENT.findall(code))
    return {*DEFINITION.findall(code), *words(" ".join(targets))}


def imports(code: str) -> list[str]:
    return IMPORT.findall(code)


def parse(code: str) -> ast.Module:
    """The code without its magics. What is not Python reads as nothing."""
    plain = MAGIC.sub(lambda found: "= None" if found[2] else f"{found[1]}pass;", code)
    for text in (code, plain):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError), _quiet():
            return ast.parse(text)
    return ast.Module([], [])


def variables(code: str) -> tuple[set[str], set[str]]:
    """The global variables that code sets, however deep in a block, and those it needs before."""
    sets, uses, in_functions = set[str](), set[str](), set[str]()
    try:
        with _quiet():
            compiled = compile(parse(code), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except (SyntaxError, ValueError, RecursionError):
        return names_set(code), set()
    for block in _blocks(compiled):
        stored = sets if block is compiled else set()  # the body of a class has names of its own
        for step in dis.get_instructions(block):
            if step.opname in ("STORE_GLOBAL", "STORE_NAME"):
                (sets if step.opname == "STORE_GLOBAL" else stored).add(step.argval)
            elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and step.argval not in stored:
                (uses if block is compiled else in_functions).add(step.argval)
    return sets | names_set(code), (uses | (in_functions - sets)) - {"__annotations__"}


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _blocks(inner)


def changed_in_place(code: str) -> set[str]:
    """The variables that code may alter, as by `x[0] = 1`, `x.append(1)` or `fill(x)`."""
    found: list[ast.expr] = []
    for node in ast.walk(parse(code)):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                found.append(node)
            case ast.Expr(ast.Call(ast.Name("print" | "display"))):
                pass
            case ast.Expr(ast.Call(ast.Name() | ast.Attribute(attr="shuffle"), arguments)):
                found += arguments
            case ast.Expr(ast.Call(method)):
                found.append(method)
    return {word for node in found for word in words(ast.unparse(node))[:1]}


def _quiet() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore")

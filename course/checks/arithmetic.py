"""Read a number, or a short sum, as people type it. The text is never run as code."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable

from course.checks.report import CheckFailed

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
SIGNS = str.maketrans("−–—‐×·⋅∙÷⁄", "----****//")
NUMERAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
OPERATIONS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,  # on floats, so a huge power overflows at once
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def plain_signs(text: str) -> str:
    """Replace typeset signs, superscripts and spaces with those on a keyboard."""
    text = re.sub(f"[{SUPERSCRIPTS}]+", r"^\g<0>", text)
    text = re.sub("(?<=[0-9])(?=[¼-¾⅐-⅞])", " and ", text)  # or 1½ would become 11/2
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"(?<=\d)\s*[x×]\s*10(?=[-−]\d)", "*10^", text)  # a superscript lost in pasting
    text = re.sub(r"(?<=[\d)])\s*[xX]\s*(?=[\d(])", "*", text)
    text = re.sub(rf"√\s*({NUMERAL})", r"sqrt(\1)", text).replace("√", "sqrt")
    return " ".join(text.translate(SIGNS).replace("^", "**").split())


def plain_numerals(text: str) -> str:
    """Write each numeral with a decimal point and no marks between its thousands."""
    text = re.sub(r"(?<=\d)[ _'](?=\d{3}(?!\d))", "", text)
    return re.sub(r"[\d.]*\d,\d[\d.,]*", lambda match: _without_commas(match[0]), text)


def _without_commas(numeral: str) -> str:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", numeral):
        point, whole = numeral.replace(",", "."), numeral.replace(",", "")
        raise CheckFailed(f"{numeral} could mean {point} or {whole}. Type the one you mean.")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", numeral):
        return numeral.replace(",", "")
    if re.fullmatch(r"(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+", numeral):
        return numeral.replace(".", "").replace(",", ".")
    raise CheckFailed(f"{numeral} is not one number. Type one, such as 1.25.")


def calculate(text: str) -> float:
    """The value of numerals joined by + - * / **, brackets and sqrt."""
    try:
        floats = re.sub(NUMERAL, lambda match: f"({float(match[0])})", text)
        return _value(ast.parse(floats.strip(), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        raise CheckFailed(f'"{text}" cannot be worked out. Type a number, such as 1.25.') from None


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=float(number)):
            return number
        case ast.UnaryOp(op, operand) if type(op) in OPERATIONS:
            return OPERATIONS[type(op)](_value(operand))
        case ast.BinOp(left, op, right) if type(op) in OPERATIONS:
            return OPERATIONS[type(op)](_value(left), _value(right))
        case ast.Call(ast.Name("sqrt"), [argument], []):
            return math.sqrt(_value(argument))
    raise ValueError("not arithmetic")

"""Read a number, or a short sum, as people type it. The text is never run as code."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable

from course.checks.report import CheckFailed

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
SIGNS = str.maketrans("−–—‐‑‒×·⋅∙•÷⁄∕’", "------*****///'")
NUMERAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# Two whole numbers only: in 2·1.5, 2·10^3 and 2·3·4 the dots multiply.
DOT_BETWEEN_DIGITS = r"(?<![\w.,·⋅∙•^])(\d+)[·⋅∙•](\d++)(?![.,]\d|\^|[·⋅∙•](?!10\^))"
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
    text = unicodedata.normalize("NFKC", re.sub("[º˚]", "°", text))
    text = re.sub(r"(?<![\w.,^])0[·⋅∙•](?=\d++(?![.,]\d|\^))", "0.", text)
    text = re.sub(DOT_BETWEEN_DIGITS, _raised_dot, text)
    text = re.sub(r"(?<=\d)\s*[x×]\s*10(?=[-−]\d)", "*10^", text)  # a superscript lost in pasting
    text = re.sub(r"(?<=[\d)])\s*[xX]\s*(?=[\d(])", "*", text)
    text = re.sub(rf"√\s*({NUMERAL})", r"sqrt(\1)", text).replace("√", "sqrt")
    return " ".join(text.translate(SIGNS).replace("^", "**").split())


def _raised_dot(match: re.Match[str]) -> str:
    """A raised dot between whole numbers, where it can only be a decimal point."""
    whole, decimals = match.groups()
    has_power = re.match(r"[eE][-−+]?\d| ?[x×] ?10", match.string[match.end() :])
    if decimals.startswith("0") or has_power:
        return f"{whole}.{decimals}"
    raise CheckFailed(
        f"{match[0]} could mean {whole}.{decimals} or {whole}*{decimals}. Type the one you mean."
    )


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


def refuse_doubtful_minus(text: str) -> None:
    """Raise if a minus could be the dash of a range, or the sign of a power."""
    ends = re.fullmatch(f"({NUMERAL})-({NUMERAL})", text)
    if ends and float(ends[1]) < float(ends[2]):
        raise CheckFailed(f"{text} could be a range. Type one number, or spaces around a minus.")
    if re.search(r"\* ?10-\d+$", text):
        raise CheckFailed(f"{text} could hold a power of ten. Type one as in 1.25e-3.")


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

"""Turn an answer into numbers in the question's unit, or say why that cannot be done."""

import math
import re
from collections.abc import ValuesView
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pint

from course.checks.arithmetic import NUMERAL, calculate, plain_numerals, plain_signs
from course.checks.report import CheckFailed
from course.checks.units import convert

LONGEST_NUMBER = 200  # characters
LONGEST_LIST = 10_000  # entries, or characters of text
ARITHMETIC = re.compile(r"(?:\d\.?[eE][-+]?\d|sqrt|[-+*/(),.'_ \d])*")


@dataclass(frozen=True)
class Reading:
    """One number in the question's unit, and how finely it was written."""

    value: float
    digits: float = math.inf  # significant digits; a sum has them all
    step: float = 0.0  # what one in the last digit is worth
    typed: bool = False  # text keeps its final zeros, and a float does not
    converted: bool = False


def read_number(answer: Any, unit: str) -> Reading:
    """Read a number, text, a pint quantity, or a container that holds just one of these."""
    if isinstance(answer, pint.Quantity):
        return Reading(convert(read_number(answer.magnitude, "").value, str(answer.units), unit))
    if isinstance(answer, str):
        return _read_text(answer, unit)
    if isinstance(answer, bool | np.bool_):
        raise CheckFailed(f"{answer} is a truth value, and the question asks for a number.")
    if isinstance(answer, Real | Decimal):
        return _reading(repr(_finite(answer)).removesuffix(".0"), "", unit, typed=False)
    if isinstance(answer, tuple) and len(answer) == 2:
        raise CheckFailed(
            "A comma outside quotes makes two numbers. Use a decimal point, as in 1.25."
        )
    entries = _entries(answer)
    if len(entries) != 1:
        raise CheckFailed(f"The answer holds {len(entries)} values, and the question asks for one.")
    return read_number(entries[0], unit)


def read_count(answer: Any) -> float:
    """Read a whole number. What is counted may be named, as in "50 samples" or "50 of 58"."""
    if isinstance(answer, str) and len(answer) <= LONGEST_NUMBER:
        answer = re.sub(r"(?<=\d)( [A-Za-z]{3,})+\W*$", "", answer)
        answer = re.sub(r"(?<=\d)( [A-Za-z]{3,})* of (the )?\d+$", "", answer)
        # 5,424 is in the thousands, because 5.424 is no count.
        answer = re.sub(r"^\s*([1-9]\d{0,2}),(?!000)(?=\d{3}\s*$)", r"\1", answer)
    count = read_number(answer, "").value
    if abs(count - round(count)) > 1e-6:
        raise CheckFailed(f"{count:.10g} is not a whole number, and the answer is a count.")
    return float(round(count))


def read_numbers(answer: Any, unit: str) -> list[Reading]:
    """Read a list, an array, a table row by row, or text such as "1.2, 3.4 eV"."""
    if isinstance(answer, pint.Quantity):
        return [read_number(entry, unit) for entry in np.ravel(answer.magnitude) * answer.units]
    if isinstance(answer, Real):
        return [read_number(answer, unit)]
    entries = _split(answer) if isinstance(answer, str) else _entries(answer)
    return [read_number(entry, unit) for entry in entries]


def _entries(answer: Any) -> list[Any]:
    if isinstance(answer, list | tuple | set | range | ValuesView):
        _limit(len(answer), LONGEST_LIST, "values")
        if any(isinstance(entry, pint.Quantity) for entry in answer):
            return list(answer)  # numpy would strip their units
        answer = list(answer)
    try:
        table = np.asarray(answer, dtype=object)
    except (ValueError, MemoryError):
        raise CheckFailed("The answer is not a list of numbers.") from None
    _limit(table.size, LONGEST_LIST, "values")
    entries = list(table.ravel())
    for entry in entries:
        is_scalar_array = isinstance(entry, np.ndarray) and entry.ndim == 0
        if not (is_scalar_array or isinstance(entry, str | Real | Decimal | np.bool_)):
            raise CheckFailed(f"Found a {type(entry).__name__} where a number belongs.")
    return entries


def _split(text: str) -> list[str]:
    """The entries of a typed list. A unit after the last one alone holds for them all."""
    _limit(len(text), LONGEST_LIST, "characters")
    text = plain_signs(re.sub(r"[\[\]{}]", " ", text.strip().replace("\n", "; ")))
    text = re.sub(r"^\(([^()]*[,;][^()]*)\)", r"\1", text).replace(" and ", ", ").strip(",; ")
    if ";" in text:
        separator = ",?;"
    elif ", " in text:
        separator = ", " if "." not in text and re.search(r"\b0,\d", text) else ","
    else:
        separator = r" (?=[-+]?\.?\d)" if re.search(r"\w [-+]?\.?\d", text) else ","
    entries = [entry.strip() for entry in re.split(separator, text) if entry.strip()]
    units = [_sum_and_unit(entry)[1] for entry in entries]
    if entries and not any(units[:-1]):
        return [f"{entry} {units[-1]}" for entry in entries[:-1]] + entries[-1:]
    return entries


def _read_text(text: str, unit: str) -> Reading:
    number, given = _sum_and_unit(text)
    return _reading(plain_numerals(number), given, unit, typed=True)


def _sum_and_unit(text: str) -> tuple[str, str]:
    _limit(len(text), LONGEST_NUMBER, "characters")
    result = re.split("[=≈~]", plain_signs(text))[-1]  # "MAE = 0.31/5 = 0.062" is 0.062
    result = re.sub(r"^\s*(±|\+/-)", "", result)  # an uncertainty that is itself the answer
    result = re.sub(r" ?(±|\+/-) ?[\d.,]+", "", result).strip().removesuffix(".")
    number = ARITHMETIC.findall(result)[0]
    if number != result:
        number = re.sub(r"( 1/|[/(]) ?$", "", number)  # these begin a unit: 1/cm, /cm, (eV)
    if not re.search(r"\d", number):
        raise CheckFailed(f'"{text.strip()}" does not start with a number.')
    return number.strip(), result[len(number) :].strip(" []")


def _reading(number: str, given: str, wanted: str, typed: bool) -> Reading:
    is_numeral = re.fullmatch(f"[-+]?{NUMERAL}", number)
    value, scale = _finite(float(number) if is_numeral else calculate(number)), 1.0
    if given and given != wanted:
        scale = convert(1.0, given, wanted) - convert(0.0, given, wanted)
        value = _finite(convert(value, given, wanted))
    if not is_numeral or float(number) == 0:
        return Reading(value)
    _, digits, exponent = Decimal(number).as_tuple()
    return Reading(value, len(digits), 10.0 ** int(exponent) * scale, typed, scale != 1)


def _finite(number: Any) -> float:
    if number != number:
        raise CheckFailed("The answer is NaN (not a number). Look for 0/0 or a missing value.")
    if abs(number if isinstance(number, int) else float(number)) > 1e300:
        raise CheckFailed("The answer is infinite, or nearly so. Look for a division by zero.")
    return float(number)


def _limit(size: int, most: int, things: str) -> None:
    if size > most:
        raise CheckFailed(f"The answer has {size} {things}, over the limit of {most}.")

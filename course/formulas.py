"""Chemical formulas: what is in them, when two are one compound, and numbers to fit a model on."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cache

import chemparse
import pandas as pd

from course.datasets.real import load_elements

_LONGEST = 200  # characters
_AMOUNT = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
# chemparse skips what it cannot read ("2H2O" comes back empty), so it is given only this.
_READABLE = re.compile(rf"(?: *(?:[(\[]|(?:[A-Z][a-z]?|[)\]]){_AMOUNT}?))+")
_PROPERTIES = {
    "chi": "pauling_chi",
    "group": "group",
    "row": "row",
    "mass": "atomic_mass",
    "radius": "atomic_radius_a",
}


def composition(formula: str) -> dict[str, float]:
    """The amount of each element, in alphabetical order: "Ca(OH)2" has Ca 1, H 2 and O 2.

    Amounts may be fractional ("La0.7Sr0.3MnO3"). A hydrate takes a raised dot ("CuSO4·5H2O").
    """
    if not isinstance(formula, str):
        raise ValueError(f"A formula is text, such as 'Fe2O3', but got {formula!r}.")
    if len(formula) > _LONGEST:
        raise ValueError(f"A formula has at most {_LONGEST} characters, but got {len(formula)}.")
    amounts = chemparse.parse_formula(_plain(formula))
    for element in amounts:
        if element not in _symbols():
            raise ValueError(f"Unknown element {element!r} in the formula {formula!r}.")
    if not any(amounts.values()):
        raise ValueError(f"The formula {formula!r} has no atoms.")
    return {element: amount for element, amount in sorted(amounts.items()) if amount}


def chemical_system(formula: str) -> str:
    """The elements in alphabetical order: "Fe-O" for FeO and for Fe2O3."""
    return "-".join(composition(formula))


def reduced_formula(formula: str) -> str:
    """One spelling for each compound: Fe2O3, O3Fe2, Fe4O6 and FeO1.5 all give "Fe2O3".

    The elements come in alphabetical order, with the smallest whole amounts.
    """
    amounts = {name: Fraction(f"{n:.12g}") for name, n in composition(formula).items()}
    unit = Fraction(
        math.gcd(*(amount.numerator for amount in amounts.values())),
        math.lcm(*(amount.denominator for amount in amounts.values())),
    )
    return "".join(name if n == unit else f"{name}{n / unit}" for name, n in amounts.items())


def element_fractions(formulas: Iterable[str] | str) -> pd.DataFrame:
    """Atomic fractions: a row for each formula, a column for each element that occurs."""
    index = formulas.index if isinstance(formulas, pd.Series) else None
    formulas = [formulas] if isinstance(formulas, str) else formulas
    amounts = pd.DataFrame([composition(formula) for formula in formulas], index=index).fillna(0.0)
    return amounts.div(amounts.sum(axis=1), axis=0).sort_index(axis=1)


def composition_features(formulas: Iterable[str] | str) -> pd.DataFrame:
    """Eleven numbers for each formula, made from the properties of its elements.

    They are `n_elements` and, for Pauling electronegativity (`chi`), `group`, `row`, `mass` and
    `radius`, the mean over the atoms (`mean_chi`) and the largest minus the smallest (`delta_chi`).

    He, Ne and Ar have no χ. He, Ne, Kr, Xe, At, Rn, Fr and the elements from Cm on have no radius.
    Such an element is left out of those two statistics, which are NaN if no other element remains.
    """
    fractions = element_fractions(formulas)
    elements = load_elements().loc[fractions.columns]
    present = fractions > 0
    features = {"n_elements": present.sum(axis=1)}
    for name, column in _PROPERTIES.items():
        values = (present * elements[column]).where(present)  # NaN where absent
        weights = fractions.where(values.notna())
        features[f"mean_{name}"] = (values * weights).sum(axis=1) / weights.sum(axis=1)
        features[f"delta_{name}"] = values.max(axis=1) - values.min(axis=1)
    # Rounding gives the same compound the same numbers, however its formula is written.
    return pd.DataFrame(features).round(10)


@cache
def _symbols() -> frozenset[str]:
    return frozenset(load_elements().index)


def _plain(formula: str) -> str:
    """The formula as elements, amounts and brackets alone, or an error if it holds more."""
    text = formula.strip().translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789"))
    if re.search(r"\.[0-9]*H2O$", text):
        raise ValueError(
            f"The dot in {formula!r} could be a decimal point. Write a hydrate as 'CuSO4·5H2O'."
        )
    text = re.sub(rf" *[·•⋅*] *({_AMOUNT}?)([^·•⋅*]+)", r"(\2)\1", text)
    if not (_READABLE.fullmatch(text) and _brackets_match(text)):
        raise ValueError(
            f"Cannot read the formula {formula!r}. Write element symbols, amounts and matching "
            "brackets only, as in 'Ca(OH)2' or 'La0.7Sr0.3MnO3'."
        )
    return text.replace(" ", "")


def _brackets_match(text: str) -> bool:
    brackets = re.sub(r"[^()\[\]]", "", text)
    while "()" in brackets or "[]" in brackets:
        brackets = brackets.replace("()", "").replace("[]", "")
    return not brackets

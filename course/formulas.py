"""Chemical formulas: what is in them, when two are one compound, and numbers to fit a model on."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import cache

import chemparse
import pandas as pd

from course.datasets.real import load_elements

_LONGEST = 200  # characters
_AMOUNT = r"(?:[0-9]+/[1-9][0-9]*|(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+][0-9]{1,2})?)"
_ELEMENT = r"[A-Z][a-z]?"
_RAISED_DOT = r"[·•⋅∙・*]"
# A full stop with no digit after it cannot be a decimal point.
_BETWEEN_PARTS = rf" *{_RAISED_DOT} *|\.(?=[A-Z(\[])| *\. +"
_ANIONS = {"H", "N", "O", "F", "S", "Cl", "Se", "Br", "Te", "I"}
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

    Amounts may be fractional ("La0.7Sr0.3MnO3", "LiNi1/2Mn1/2O2"). The parts of a
    hydrate or an adduct are joined by raised dots ("CuSO4·5H2O", "3Al2O3·2SiO2").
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
    amounts = {name: _as_fraction(n) for name, n in composition(formula).items()}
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


def _as_fraction(amount: float) -> Fraction:
    """The amount as it was written: 1/3 for the float nearest to a third."""
    simple = Fraction(amount).limit_denominator(1000)
    return simple if math.isclose(simple, amount, rel_tol=1e-14) else Fraction(f"{amount:.12g}")


def _plain(formula: str) -> str:
    """The formula as elements, decimals and brackets alone, or an error if it holds more."""
    text = re.sub("[₀-₉]|(?<![0-9₀-₉])[¼-¾⅐-⅞]", _on_keyboard, formula.strip())
    text = text.replace("⁄", "/").replace("−", "-")
    if re.search(rf"(?:(?<![0-9.])0|^{_ELEMENT}1){_RAISED_DOT}[0-9]", text):
        raise ValueError(f"The raised dot in {formula!r} could be a decimal point. Type '0.5'.")
    parts = re.split(_BETWEEN_PARTS, text)
    plain = ""
    for part in parts:
        coefficient = re.match(_AMOUNT, part) if len(parts) > 1 else None
        count = coefficient[0] if coefficient else ""
        compound = part.removeprefix(count)
        if _could_be_two_compounds(compound):
            raise ValueError(
                f"{formula!r} could hold a fractional amount, or be two compounds. Join compounds "
                "with a raised dot, as in 'CuSO4·5H2O', or put the fractional amount last."
            )
        if not (_READABLE.fullmatch(compound) and _brackets_match(compound)):
            raise ValueError(
                f"Cannot read the formula {formula!r}. Write element symbols, amounts and matching "
                "brackets only, as in 'Ca(OH)2' or 'La0.7Sr0.3MnO3'."
            )
        plain += f"({compound}){count}" if len(parts) > 1 else compound
    return re.sub(_AMOUNT, _as_decimal, plain).replace(" ", "")


def _on_keyboard(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0])


def _as_decimal(match: re.Match[str]) -> str:
    amount = float(Fraction(match[0]))
    return f"{Decimal(repr(amount)):f}"


def _could_be_two_compounds(text: str) -> bool:
    """Whether a full stop or a slash has a whole compound on each side, as in "Al2O3.2SiO2"."""
    if re.search(r"\.[0-9]*H2O$", text):
        return True
    for mark in re.finditer(r"(?<![0-9])(?:[1-9][0-9]*)?[./][1-9][0-9]*", text):
        before, after = text[: mark.start()], text[mark.end() :]
        if re.fullmatch(r" ?[(\[]?(H2O|NH3|H2O2|HCl|CO2|C6H6)[)\]]?", after):
            return True
        # What follows stops at the next fractional amount, or where an earlier bracket closes.
        after = re.split(rf"{_ELEMENT}(?:0\.|[0-9]+/)|\.", after)[0]
        after = re.split(r"[)\]]", after)[0] if re.match(r"[^(\[]*[)\]]", after) else after
        left, right = re.findall(_ELEMENT, before), re.findall(_ELEMENT, after)
        if len(left) > 1 and left[-1] in _ANIONS and len(right) > 1 and _ANIONS & set(right):
            return True
    return False


def _brackets_match(text: str) -> bool:
    brackets = re.sub(r"[^()\[\]]", "", text)
    while "()" in brackets or "[]" in brackets:
        brackets = brackets.replace("()", "").replace("[]", "")
    return not brackets

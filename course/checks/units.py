"""Convert between units as people write them. Per atom and per mole are interchangeable."""

import re
from functools import lru_cache
from typing import Any

import pint

from course.checks.arithmetic import plain_signs
from course.checks.report import CheckFailed

# Built on import, so that no check waits for it.
REGISTRY: pint.UnitRegistry = pint.UnitRegistry()
REGISTRY.define("atom = 1")
AVOGADRO = REGISTRY.Quantity(1.0, "avogadro_constant").to("1/mol")
HIGHEST_POWER = 6

SPELLINGS = {
    r"(?i)\b(wt|w/w|mass)\.? ?%|%\s*\(?(w/w|fat|points?)\)?|percentage points?|per cent": "%",
    r"(?i)\bper\b": "/",
    r"(?i)\bmole?s?(-| of | )atoms?\b": "mol",
    r"(?i)\bat(oms?)?\b\.?": "atom",
    r"(?i)\belectron[- ]?volts?\b|\bev\b": "eV",
    r"\bm[eE][vV]\b": "meV",
    r"(?i)\bkj\b": "kJ",
    r"(?i)\b[aå]ngstr[oö]ms?": "angstrom",
    r"(?<=[^\W\d])(?=-?\d)": "**",  # cm-1, eV2
    r"\*\*\((-?\d)\)": r"**\1",
    r"^\s*/": "1/",
}


@lru_cache(maxsize=256)
def convert(value: float, unit: str, wanted: str) -> float:
    """`value`, given in `unit`, in the unit that the question wants."""
    target = parse_unit(wanted)
    # Few keyboards have Å, so where ångströms are wanted a plain A is not an ampere.
    source = parse_unit(
        re.sub(r"\bA(?![A-Za-z])", "Å", unit) if "angstrom" in str(target) else unit
    )
    moles = (source / target).dimensionality["[substance]"]
    quantity = REGISTRY.Quantity(value, source)
    try:
        return float((quantity * AVOGADRO**moles if moles else quantity).m_as(target))
    except pint.PintError:
        expected = f"in {wanted}" if wanted else "a plain number"
        raise CheckFailed(f"{unit} has the wrong dimension: the answer is {expected}.") from None


@lru_cache(maxsize=256)
def parse_unit(unit: str) -> pint.Unit:
    text = plain_signs(unit)
    for pattern, spelling in SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    unknown = CheckFailed(f'"{unit}" is not a known unit. Type a number, and then only its unit.')
    # pint would work out any sum in the text, however long it took, so allow only small powers.
    if re.search(r"\d|\*\*", re.sub(r"^1 ?/|\*\* ?-?\d", "", text)) or re.search(r"\d ?\*\*", text):
        raise unknown
    try:
        powers: Any = REGISTRY.parse_units_as_container(text)
    except Exception:  # pint's parser raises errors of many kinds
        raise unknown from None
    if any(abs(power) > HIGHEST_POWER for power in powers.values()):
        raise unknown
    return REGISTRY.Unit(powers)


convert(1.0, "kJ/mol", "meV/atom")  # pint finishes setting itself up on first use

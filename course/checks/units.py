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
REGISTRY.define("hundred = 100")
REGISTRY.define("ppb = 1e-9")
AVOGADRO = REGISTRY.Quantity(1.0, "avogadro_constant").to("1/mol")
HIGHEST_POWER = 6

# Units in which a value is for one particle without saying so.
ATOMIC = re.compile("atom|particle|electron_volt|hartree|rydberg|dalton|angstrom|bohr|nanometer")
ATOMIC_JOULES = 1e-15  # an energy below this is one particle's
MOST_ELECTRON_VOLTS = 1e15  # beyond this, or its inverse, a mole has been lost or gained

# What a percentage or a ppm is a share of.
BASES = {
    "mass per volume": r"[wm]/v",
    "mass": r"wt|weight|mass|w/w|m/m",
    "moles": r"mol(?:e|ar)?|at(?:om(?:ic)?)?|mol/mol",
    "volume": r"vol(?:ume)?|v/v",
}
SHARE = r"(%|pp[mb])"
SHARE_SPELLINGS = {
    r"(?i)\bper ?cent(age)?( points?)?\b|\bpct\b|% ?\(?(fat|points?)\b\)?|\bp\.?p\b\.?": "%",
    r"(?i)\bparts per million\b": "ppm",
    r"(?i)\bparts per billion\b": "ppb",
    r"(?i)\b(pp[mb])w\b": r"wt \1",
    r"(?i)\b(pp[mb])v\b": r"vol \1",
}
ANY_CASE = "eV keV kJ kcal Pa hPa kPa MPa GPa mol mmol kg ppm ppb Hz kHz GHz THz atm bar min"
CASES = {name.casefold(): name for name in ANY_CASE.split()}
SPELLINGS = {
    r"(?i)\bper\b": "/",
    r"(?i)\bmole?s?(-| of | )atoms?\b": "mol",
    r"(?i)\bat(oms?)?\b\.?": "atom",
    r"(?i)\belectron[- ]?volts?\b": "eV",
    r"\bm[eE][vV]\b": "meV",
    r"(?i)\b[aå]ngstr[oö]ms?": "angstrom",
    r"(?i)(°|\bdeg(rees?)?\.?|\bo) ?(C|celsius|centigrade)\b|\b(celsius|centigrade)\b": "degC",
    r"(?i)(°|\bdeg(rees?)?\.?|\bo) ?(F|fahrenheit)\b": "degF",
    r"(?i)(°|\bdeg(rees?)?\.?) ?(K|kelvin)\b": "K",
    r"\bhrs\b": "hour",
    r"(?<=\w) squared\b": "**2",
    r"/ ?100 ?(?=[^\W\d])": "/hundred ",  # g/100 g
    r"(?<=[^\W\d])(?=-?\d)": "**",  # cm-1, eV2
    r"(?<=\w)\.(?=[^\W\d])": "*",  # J/mol.K
    r"\*\*\((-?\d)\)": r"**\1",
    r"^\s*/": "1/",
    r"/([^/()-]+)(?=/|$)": r"/(\1)",  # J/mol K is per mole and per kelvin
}
# Where the question's unit holds the key, these letters are short for it or for its like.
SHORTHANDS = {
    "angstrom": {"A": "Å"},
    "kelvin|Celsius|Fahrenheit": {"k": "K", "C": "°C", "c": "°C", "F": "°F"},
}
AMBIGUOUS = {
    r"\bppt\b": "parts per thousand or per trillion",
    r"\bM(ev|EV)\b": "meV or MeV",
}


def convert(value: float, unit: str, wanted: str) -> float:
    """`value`, given in `unit`, in the unit that the question wants."""
    scale, offset = conversion(unit, wanted)
    result = value * scale + offset
    if value and _confuses_moles(value, unit, result, wanted):
        raise _wrong_dimension(unit, wanted, " Is a per mole missing, or extra?")
    return result


@lru_cache(maxsize=256)
def conversion(unit: str, wanted: str) -> tuple[float, float]:
    """The scale and the offset that take a value in `unit` to one in `wanted`."""
    source, target = _pair(unit, wanted)
    moles = _moles(source, target)

    def converted(value: float) -> float:
        quantity = REGISTRY.Quantity(value, source)
        return float((quantity * AVOGADRO**moles if moles else quantity).m_as(target))

    try:
        offset = converted(0.0)
        scale = converted(1.0) - offset
    except pint.PintError:
        raise _wrong_dimension(unit, wanted) from None
    return (round(scale, 10) if offset else scale), offset


@lru_cache(maxsize=256)
def is_unit(text: str) -> bool:
    try:
        parse_unit(text)
    except CheckFailed:
        return False
    return True


@lru_cache(maxsize=256)
def parse_unit(unit: str) -> pint.Unit:
    for pattern, meanings in AMBIGUOUS.items():
        if re.search(pattern, unit):
            raise CheckFailed(f'The unit "{unit}" could mean {meanings}. Type it unmistakably.')
    text = re.sub(r"[A-Za-z_]+", _in_usual_case, _without_basis(unit)[0])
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


def _in_usual_case(match: re.Match[str]) -> str:
    word = match[0]
    if word in ("mPa", "pA", "kG", "Mmol"):  # other units, and not slips of case
        return word
    is_name = len(word) > 3 and (word.istitle() or word.isupper()) and word not in REGISTRY
    return CASES.get(word.casefold(), word.casefold() if is_name else word)


def _without_basis(unit: str) -> tuple[str, str]:
    """The unit, and what it is a share of if it says so: "%" and "moles" for "mol%"."""
    text = plain_signs(unit)
    for pattern, spelling in SHARE_SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    for basis, word in BASES.items():
        for pattern in (rf"\b(?:{word})[-. ]*{SHARE}", rf"{SHARE} ?\(?(?:by )?(?:{word})\b\.?\)?"):
            if re.search(pattern, text, re.IGNORECASE):
                return re.sub(pattern, r"\1", text, flags=re.IGNORECASE), basis
    return text, ("mass" if re.fullmatch(r"[mμ]?g ?(/|per) ?(100 ?)?k?g", text) else "")


@lru_cache(maxsize=256)
def _pair(unit: str, wanted: str) -> tuple[pint.Unit, pint.Unit]:
    """The answer's unit, read in the light of the question's, and the question's."""
    target = parse_unit(wanted)
    given, asked = _without_basis(unit)[1], _without_basis(wanted)[1]
    if given and asked and given != asked:
        raise CheckFailed(f"The unit {unit} is by {given}, and the question's is by {asked}.")
    if given == "mass per volume" and not target.dimensionless:
        return parse_unit(unit) * parse_unit("g/mL"), target
    for names, letters in SHORTHANDS.items():
        if re.search(names, str(target)) and not re.search("°|º|˚|deg", unit):
            for letter, meaning in letters.items():
                unit = re.sub(rf"\b{letter}(?![A-Za-z])", meaning, unit)
    return parse_unit(unit), target


def _moles(source: pint.Unit, target: pint.Unit) -> Any:
    return (source / target).dimensionality["[substance]"]


@lru_cache(maxsize=256)
def _confuses_moles(value: float, unit: str, result: float, wanted: str) -> bool:
    """Whether a conversion takes a mole's worth for one particle's, as "5 g" would for g/mol."""
    source, target = _pair(unit, wanted)
    if "electron_volt" in str(target) and source != target:
        sizes = (abs(result), conversion(unit, wanted)[0])
        return min(sizes) > MOST_ELECTRON_VOLTS or max(sizes) < 1 / MOST_ELECTRON_VOLTS
    if not _moles(source, target) or ATOMIC.search(f"{source} {target}"):
        return False
    joules = [size for size, name in ((value, source), (result, target)) if str(name) == "joule"]
    return not (joules and abs(joules[0]) < ATOMIC_JOULES)


def _wrong_dimension(unit: str, wanted: str, hint: str = "") -> CheckFailed:
    expected = f"in {wanted}" if wanted else "a plain number"
    return CheckFailed(f"{unit} has the wrong dimension: the answer is {expected}.{hint}")


convert(1.0, "kJ/mol", "meV/atom")  # pint finishes setting itself up on first use

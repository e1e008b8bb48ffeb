"""Where the distribution keeps its masters, lessons and templates, and how a unit is named."""

import re
from collections.abc import Collection
from pathlib import Path

from autograder.store.errors import UserError

PACKAGE = Path(__file__).parents[1]
MASTERS = PACKAGE / "source"
TEMPLATES = PACKAGE / "template"


def notebooks_folder() -> Path:
    """The lessons: inside `course` in a wheel, beside it in a checkout."""
    installed = PACKAGE.parent / "course" / "notebooks"
    return installed if installed.is_dir() else PACKAGE.parent / "notebooks"


def shipped_units() -> list[str]:
    return sorted({path.parent.name for path in MASTERS.glob("*/*.ipynb")})


def resolve_unit(text: str, units: Collection[str]) -> str:
    """The unit with this name, this number or, alone, this beginning."""
    text = Path(text).name  # the shell completes to `source/03_cross_validation/`
    if text in units:
        return text
    number = re.escape(text.lstrip("0") or "0")
    numbered = [unit for unit in units if re.match(rf"0*{number}(?!\d)", unit)]
    # `1` is unit 01 or nothing, never the beginning of `10`.
    fits = numbered if text.isdigit() else [unit for unit in units if unit.startswith(text)]
    if len(fits) == 1 and text:
        return fits[0]
    if fits:
        raise UserError(f"{text!r} could be {' or '.join(sorted(fits))}.")
    raise UserError(f"There is no unit {text!r}. The units: {', '.join(sorted(units)) or 'none'}.")

"""Which columns a model may use, and why each of the others is left out."""

import re
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from course.auditing.cells import is_number
from course.auditing.files import UNNAMED, quoted
from course.formulas import composition

IDENTIFIER = "an identifier"
RESTATES = "the target again, in other units"
_ID_NAME = re.compile(
    r"(.*[ _.-])?ids?|id[ _.-].*|index|idx|no\.?|nr\.?|number|#|"
    r"(sample|specimen|spectrum|run|row|batch|lot|rep|replicate|scan|entry|experiment|group|fold)"
    r"[ _.-]?(id|no\.?|nr\.?|num|number|name|code|index|#)?",
    re.IGNORECASE,
)
_FORMULA_NAME = re.compile(r"formulae?(?![a-z])", re.IGNORECASE)
_CHANNEL_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?")


def rows_named(labels: Any, most: int = 6) -> str:
    more = f" and {len(labels) - most} more" if len(labels) > most else ""
    return f"row{'s' * (len(labels) > 1)} {', '.join(map(str, labels[:most]))}{more}"


def text_among_numbers(column: pd.Series) -> str | None:
    """For a text column that is mostly numbers, a description of what spoils it."""
    cells = column.dropna()
    words = cells[[not is_number(cell) for cell in cells]]
    if words.empty:
        return "numbers with both decimal points and decimal commas"
    if len(words) > len(cells) / 2:
        return None
    return f"numbers mixed with text: {quoted(words.unique())} in {rows_named(words.index)}"


def reason_to_leave_out(column: pd.Series, alone: bool) -> str | None:
    """Why a column is no feature, or None. `alone` says that the table has no other."""
    name, present = str(column.name), column.count()
    if not present:
        return "empty"
    named_as_id = bool(_ID_NAME.fullmatch(name) or re.search("[a-z]I[dD]$", name))
    if column.dtype.kind != "f":
        return IDENTIFIER if named_as_id else text_among_numbers(column) or "text"
    values = column.dropna().to_numpy()
    if np.isinf(values).any():
        return f"infinite in {rows_named(column.index[np.isinf(column)])}"
    if values.min() == values.max():
        return "constant"
    if named_as_id and np.all(values % 1 == 0):
        return IDENTIFIER
    if name.startswith(UNNAMED):
        return "no name in the header"
    if present < len(column) / 2:
        return f"missing in {len(column) - present} of {len(column)} rows"
    if not alone and values[0] in (0, 1) and np.all(np.diff(values) == 1):
        return "counts the rows"
    return None


def formula_column(table: pd.DataFrame) -> str | None:
    """The name of the text column that holds formulas. One that is called so comes first."""
    texts = [str(name) for name, dtype in table.dtypes.items() if dtype.kind != "f"]
    for name in sorted(texts, key=lambda name: len(name) if _FORMULA_NAME.search(name) else np.inf):
        cells = table[name].dropna().drop_duplicates()
        if _are_formulas(cells.iloc[:: len(cells) // 200 + 1], bool(_FORMULA_NAME.search(name))):
            return name
    return None


def _are_formulas(cells: pd.Series, called_so: bool) -> bool:
    compounds = []
    for cell in cells:
        with suppress(ValueError):
            compounds.append(composition(cell))
    if len(compounds) <= len(cells) / 2:
        return False
    # Codes such as "B", "S12" or "FCC" and "HCP" can be read as formulas too.
    elements = set().union(*compounds)
    several = sum(len(compound) > 1 for compound in compounds) > len(compounds) / 2
    organic = sum(compound.get("H", 0) > 1 and "C" in compound for compound in compounds)
    two_letters = any(len(element) == 2 for element in elements)
    return called_so or (several and (two_letters or organic > len(compounds) / 2))


def spectrum_columns(numbers: pd.DataFrame) -> list[str]:
    """The long runs of numbered columns (ch_1, ch_2… or 850, 852…) that vary smoothly."""
    channels = []
    for _, run in groupby(numbers.columns, key=lambda name: _CHANNEL_NUMBER.sub("#", name)):
        names = list(run)
        if len(names) >= 20:
            Z = standardised(numbers[names].to_numpy())
            if np.median((Z[:, 1:] * Z[:, :-1]).mean(axis=0)) > 0.8:
                channels += names
    return channels


def standardised(X: np.ndarray) -> np.ndarray:
    """Columns of mean 0 and standard deviation 1, with 0 in the gaps. Not for fitting on."""
    spread = np.nanstd(X, axis=0)
    return np.nan_to_num((X - np.nanmean(X, axis=0)) / np.where(spread > 0, spread, 1))


def share_explained(X: np.ndarray, y: np.ndarray, classification: bool) -> np.ndarray:
    """For each column alone: r² with y, or the share of its variance that lies between classes."""
    Z = standardised(X)
    if not classification:
        return (standardised(y) @ Z / len(y)) ** 2
    between = [np.mean(y == label) * Z[y == label].mean(axis=0) ** 2 for label in np.unique(y)]
    return np.sum(between, axis=0)

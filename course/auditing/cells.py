"""Text cells as numbers, with a decimal point or a decimal comma. Nothing is guessed."""

import re

import numpy as np
import pandas as pd

MISSING = {"", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "#N/A", "NULL", "null", "-", "–", "—"}
MISSING |= {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}

_SPELLING = str.maketrans("−\u00a0\u202f\u2009’０１２３４５６７８９．－", "-   '0123456789.-")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+|[0-9]+"
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return re.compile(rf"[+-]?(?:(?:{digits})(?:[eE][+-]?[0-9]+)?|[Ii]nf)")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def as_text(column: pd.Series) -> pd.Series:
    """Stripped text, with None for a missing value."""
    texts = (str(cell).strip() for cell in column.to_numpy(dtype=object, na_value=""))
    return pd.Series(
        [None if t in MISSING else t for t in texts], column.index, object, column.name
    )


def is_number(text: str) -> bool:
    return bool(_marks([text]))


def with_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Each column as floats if all that it holds are numbers, and otherwise as text."""
    table = table.infer_objects()
    texts = {name: as_text(column) for name, column in table.items() if column.dtype.kind == "O"}
    marks = {name: _marks(text.dropna().tolist()) for name, text in texts.items()}
    certain = {mark for mark in marks.values() if len(mark) == 1}
    columns = {}
    for name, column in table.items():
        if column.dtype.kind in "biuf":
            columns[name] = column.to_numpy(float, na_value=np.nan)
        elif marks.get(name):
            columns[name] = _numbers(texts[name], marks[name], certain)
        else:
            columns[name] = as_text(column)
    return pd.DataFrame(columns, table.index)


def _marks(texts: list[str]) -> str:
    """The decimal marks under which every one of the texts is a number."""
    plain = "\0".join(texts).translate(_SPELLING).split("\0") if texts else []
    return "".join(mark for mark, number in _NUMBER.items() if all(map(number.fullmatch, plain)))


def _numbers(column: pd.Series, marks: str, certain: set[str]) -> np.ndarray:
    """`marks` are those that fit this column, and `certain` those that other columns prove."""
    mark = marks[0]
    if len(marks) > 1 and (unclear := [t for t in column.dropna() if "," in t or "." in t]):
        # "1,234" follows the other columns. "1.234" is a decimal, unless they cast doubt on it.
        has_comma = "," in unclear[0]
        if has_comma and len(certain) == 1:
            [mark] = certain
        elif has_comma or "," in certain:
            row = column.index[column == unclear[0]][0]
            raise ValueError(
                f"In column {column.name!r}, row {row}, {unclear[0]!r} could hold a decimal mark "
                "or a thousands separator. Save the file as xlsx, or with plain numbers (1234.5)."
            )
    thousands = "," if mark == "." else "."
    joined = "\0".join(column.fillna("nan").tolist()).translate(_SPELLING)
    plain = joined.translate(str.maketrans(mark, ".", thousands + " '"))
    return np.array(plain.split("\0"), dtype=float)

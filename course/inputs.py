"""Checks on what a caller passes in. Each error names the cause and the numbers."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def numbers(values: ArrayLike, name: str, gaps: bool = False) -> np.ndarray:
    """The values as an array of floats, which must be finite unless `gaps` are allowed."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only: {error}") from None
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must hold at least one row, but its shape is {array.shape}.")
    if not gaps and not np.isfinite(array).all():
        places = np.argwhere(~np.isfinite(array))
        raise ValueError(
            f"{name} holds NaN or infinity in {len(places)} of its {array.size} values, "
            f"first in row {places[0, 0]} (counting from 0)."
        )
    return array


def labels(values: ArrayLike, name: str) -> np.ndarray:
    """The values as an array of one class or group label for each row."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must hold one label for each row, not shape {array.shape}.")
    # Among text, numpy would turn a NaN into the label "nan".
    missing = np.flatnonzero(pd.isna(np.asarray(values, dtype=object)))
    if missing.size:
        raise ValueError(
            f"{name} is missing (NaN) in {missing.size} of its {array.size} rows, "
            f"first in row {missing[0]} (counting from 0)."
        )
    return array


def same_length(**arrays: Any) -> None:
    lengths = {name: array.shape[0] for name, array in arrays.items() if array is not None}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {length} rows" for name, length in lengths.items())
        raise ValueError(f"The lengths differ: {counts}.")


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def share(value: Any, name: str) -> float:
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, not {value}.")
    return float(value)


def one_of(value: str, name: str, *options: str) -> None:
    if value not in options:
        raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, not {value!r}.")

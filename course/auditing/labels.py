"""The two columns that are not features: what to predict, and what to hold out together."""

import numpy as np
import pandas as pd

from course.auditing import columns
from course.auditing.columns import rows_named
from course.auditing.files import quoted

MOST_CLASSES = 50


def read_target(
    y: pd.Series, target: str, task: str | None, notes: list[str]
) -> tuple[np.ndarray, bool]:
    """The values to predict, and whether they are classes."""
    name, distinct = repr(target), np.unique(y)
    if len(distinct) < 2:
        raise ValueError(f"{name} is {distinct[0]} in every row, so there is nothing to predict.")
    if y.dtype.kind == "f":
        if np.isinf(y).any():
            raise ValueError(f"{name} is infinite in {rows_named(y.index[np.isinf(y)])}.")
        counting = distinct[0] in (0, 1) and np.all(np.diff(distinct) == 1)
        codes = len(distinct) == 2 or (counting and len(distinct) <= min(10, len(y) / 3))
        if task == "regression" or (task is None and not codes):
            return y.to_numpy(), False
        if task is None:
            notes.append(
                f"The {len(distinct)} values of {name} were taken as codes of classes. If they "
                "are amounts, set the task to regression."
            )
        y = y.astype(int) if np.all(y % 1 == 0) else y.map(str)
    elif task != "classification" and (mixed := columns.text_among_numbers(y)):
        raise ValueError(f"{name} holds {mixed}. Give each a number, or leave its cell empty.")
    elif task == "regression":
        raise ValueError(f"Regression needs numbers, but {name} holds {quoted(distinct)}.")

    if len(distinct) > min(MOST_CLASSES, len(y) / 2):
        raise ValueError(
            f"{name} has {len(distinct)} different values in {len(y)} rows, too many for classes: "
            f"{quoted(distinct)}. If they are amounts, write them as plain numbers."
        )
    _note_spellings(y.map(str), name, notes)
    return np.array(y.tolist()), True


def read_groups(groups: pd.Series, notes: list[str]) -> np.ndarray:
    name = repr(groups.name)
    if groups.isna().any():
        where = rows_named(groups.index[groups.isna()])
        raise ValueError(f"{name} is missing in {where}. Every row needs its group.")
    if groups.nunique() < 3:
        raise ValueError(f"The audit needs at least 3 groups, but {name} has {groups.nunique()}.")
    _note_spellings(groups, name, notes)
    return pd.factorize(groups)[0]


def _note_spellings(labels: pd.Series, name: str, notes: list[str]) -> None:
    distinct = labels.drop_duplicates()
    alike = distinct[distinct.map(str.casefold).duplicated(keep=False)]
    if len(alike):
        labelled = quoted(sorted(alike, key=str.casefold))
        notes.append(f"In {name}, {labelled} differ only in letter case, and were kept apart.")

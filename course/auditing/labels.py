"""What is not a feature: the target, labels to hold rows out by, and rows that hold no sample."""

import re

import numpy as np
import pandas as pd

from course.auditing import columns
from course.auditing.cells import as_text, is_number
from course.auditing.columns import rows_named
from course.auditing.files import quoted

MOST_CLASSES = 50
MOST_REPEATS = 20  # rows of one sample, unless they are nearly the same
SUMMARY = re.compile(
    r"(?i)((grand )?totals?|sum|mean|average|avg|median|sd|rsd|sem|min(imum)?|max(imum)?|count|"
    r"(std?|standard)[ .]*(dev(iation)?|err(or)?)?|variance|range)[.: ]*"
)


def without_summaries(cells: pd.DataFrame, target: str, notes: list[str]) -> pd.DataFrame:
    """Without a row of units under the header, and closing rows such as "Mean"."""
    first, y = as_text(cells.iloc[0]).dropna(), as_text(cells[target]).dropna()
    if len(y) > 1 and is_number(y.iloc[1]) and not any(map(is_number, first)):
        notes.append(f"Left out as units ({quoted(first)}): row {cells.index[0]}.")
        cells = cells.iloc[1:]
    for _, column in cells.iloc[:, :3].items():
        last = as_text(column.iloc[-8:]).dropna()
        sums = [row for row, text in last.items() if SUMMARY.fullmatch(text)]
        if sums and column.isin(last[sums]).sum() == len(sums):
            notes.append(f"Left out as a summary ({quoted(last[sums])}): {rows_named(sums)}.")
            return cells.drop(sums)
    return cells


def repeating_labels(table: pd.DataFrame) -> tuple[dict[str, np.ndarray], list[str]]:
    """The label columns that repeat, as codes, and those that name repeated measurements."""
    numbers = table.select_dtypes(float).dropna(axis=1, how="all")
    numbers = numbers[[name for name in numbers if not columns.is_identifier(numbers[name])]]
    numbers = numbers.loc[:, numbers.nunique() > 1].to_numpy()
    labels, repeats = {}, []
    for name, column in table.items():
        is_named = columns.is_identifier(column)
        if column.dtype == float and not is_named:
            continue
        is_label = is_named or columns.reason_to_leave_out(column, False) in (None, "text")
        if not is_label or column.nunique() < 3:
            continue
        if column.dropna().duplicated(keep=False).sum() < 0.1 * len(column):
            continue
        own = np.arange(len(column)) + len(column)  # a row with no label is a group of its own
        codes = pd.factorize(np.where(column.isna(), own, pd.factorize(column)[0]))[0]
        labels[str(name)], sizes = codes, np.bincount(codes)
        # How much of the variation lies within the labels, beside what chance would leave there.
        between = columns.share_explained(numbers, codes, True) if numbers.size else 0
        within = (1 - np.median(between)) * (len(codes) - 1) / (len(codes) - len(sizes))
        are_few = sizes.max() <= MOST_REPEATS and (is_named or within < 0.5)
        if len(sizes) >= 5 and (are_few or (within < 0.1 and numbers.shape[1] > 2)):
            repeats.append(str(name))
    return labels, repeats


def read_target(
    y: pd.Series, target: str, task: str | None, notes: list[str]
) -> tuple[np.ndarray, bool, str]:
    """The values to predict, whether they are classes, and the other task if that was a guess."""
    name, distinct, other = repr(target), np.unique(y), ""
    if len(distinct) < 2:
        raise ValueError(f"{name} is {distinct[0]} in every row, so there is nothing to predict.")
    if y.dtype.kind == "f":
        if (huge := y[y.abs() > columns.LARGEST]).size:
            raise ValueError(f"{name} is {huge.iloc[0]:g} in {rows_named(huge.index)}. Mend that.")
        counting = distinct[0] in (0, 1) and np.all(np.diff(distinct) == 1)
        codes = len(distinct) == 2 or (counting and len(distinct) <= min(10, len(y) / 3))
        if task == "regression" or (task is None and not codes):
            may_be_codes = task is None and len(distinct) <= 20 and np.all(distinct % 1 == 0)
            return y.to_numpy(), False, "classification" * bool(may_be_codes)
        other = "regression" * (task is None)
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
    return np.array(y.tolist()), True, other


def read_groups(groups: pd.Series, notes: list[str]) -> np.ndarray:
    name, groups = repr(groups.name), columns.as_labels(as_text(groups), notes)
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

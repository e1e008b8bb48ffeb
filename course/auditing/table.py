"""From what the user gave to features, a target and groups, with a note of every change."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from course import inputs
from course.auditing import columns
from course.auditing.cells import as_text, with_numbers
from course.auditing.columns import rows_named
from course.auditing.files import Sheet, check_shape, find, quoted
from course.formulas import composition_features, reduced_formula

FEWEST_ROWS, MOST_CLASSES = 12, 50
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "std"}


@dataclass(frozen=True, eq=False)
class Table:
    features: pd.DataFrame  # floats, with NaN in the gaps
    kind: str  # "spectra", "compositions" or "numbers"
    y: np.ndarray
    classification: bool
    groups: np.ndarray | None
    compounds: pd.Series | None  # reduced formulas, where a row has one
    used: list[str]
    left_out: dict[str, str]  # each column's reason
    notes: list[str]
    target: str
    group_name: str
    source: str = ""

    @property
    def has_gaps(self) -> bool:
        return bool(self.features.isna().to_numpy().any())

    @classmethod
    def of_sheet(
        cls, sheet: Sheet, target: str, group: str | None, ignore: Iterable[str], task: str | None
    ) -> "Table":
        cells = pd.DataFrame(list(sheet.rows.values()), list(sheet.rows), sheet.names, object)
        target = find(target, sheet.names)
        ignored = dict.fromkeys((find(name, sheet.names) for name in ignore), "you asked for that")
        group = None if group is None else find(group, sheet.names)
        if target == group or target in ignored:
            raise ValueError(f"{target!r} is the target, so it cannot be the group or be ignored.")

        notes = list(sheet.notes)
        first = as_text(cells.iloc[-5:, 0]).dropna()
        sums = [row for row, text in first.items() if text.casefold().strip(":") in _SUMMARIES]
        if sums and cells.iloc[:, 0].isin(first[sums]).sum() == len(sums):
            cells = cells.drop(sums)
            notes.append(f"Left out as a summary ({quoted(first[sums])}): {rows_named(sums)}.")
        groups = None if group is None else cells[group]
        table = cls.of(cells.drop(columns=[target, *ignored]), cells[target], groups, task)
        left_out = ignored | table.left_out
        return replace(table, left_out=left_out, notes=notes + table.notes, source=sheet.source)

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, task: str | None) -> "Table":
        if task is not None:
            inputs.one_of(task, "task", "regression", "classification")
        X = _frame(X)
        target, group_name = _name(y, "y"), _name(groups, "groups")
        y = _beside(X, y, target)
        groups = None if groups is None else as_text(_beside(X, groups, group_name))
        left_out = {}
        for role, column in {"the target": y, "the group": groups}.items():
            if column is not None and _is_among(column, X):
                left_out[str(column.name)] = f"it is {role}"

        # Read together, so that the other columns can tell a decimal comma in the target.
        X = X.drop(columns=list(left_out))
        label = target + " " * (target in X)
        read = with_numbers(pd.concat([X, y.rename(label)], axis=1))
        known = read[label].notna().to_numpy()
        notes = []
        if not known.all():
            notes.append(f"Left out for having no {target!r}: {rows_named(X.index[~known])}.")
        if known.sum() < FEWEST_ROWS:
            raise ValueError(
                f"The audit needs {FEWEST_ROWS} rows with a value of {target!r}, "
                f"and found {known.sum()}."
            )
        values, classification = _target(read.pop(label)[known], y[known], task, notes)
        labels = None if groups is None else _groups(groups[known], notes)
        read = read[known]

        formula = columns.formula_column(read)
        compounds = None if formula is None else _compounds(read[formula])
        kind, used = _choose(read, formula, values, classification, left_out)
        features = read[[name for name in used if name != formula]]
        if compounds is not None and formula in used:
            made = composition_features(read[formula].dropna().reset_index(drop=True))
            made.index = np.flatnonzero(compounds.notna())
            made = made.reindex(range(len(read))).set_axis(read.index).add_prefix(f"{formula}: ")
            made = made.loc[:, made.nunique() > 1]
            features = pd.concat([features, made], axis=1).astype(float)
            notes.append(f"{formula!r} became {made.shape[1]} statistics of element properties.")
        if features.empty:
            why = "; ".join(f"{name!r}: {reason}" for name, reason in list(left_out.items())[:6])
            raise ValueError(f"No column is left to predict {target!r} from. {why}")
        notes += _gap_notes(features) + _group_hints(read, left_out, labels)
        parts = (features, kind, values, classification, labels, compounds, used, left_out, notes)
        return cls(*parts, target, group_name)


def _frame(X: Any) -> pd.DataFrame:
    X = X.toarray() if hasattr(X, "toarray") else X
    if not isinstance(X, pd.DataFrame | pd.Series | dict) and np.ndim(X) not in (1, 2):
        raise ValueError(f"X must be a table with a row for each sample, not shape {np.shape(X)}.")
    table = pd.DataFrame(X).rename(columns=str)
    check_shape(*table.shape)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()].unique()
        raise ValueError(f"X has several columns named {quoted(twice)}. Rename them.")
    return table if table.index.is_unique else table.reset_index(drop=True)


def _name(values: Any, default: str) -> str:
    name = getattr(values, "name", None)
    return default if name is None else str(name)


def _beside(X: pd.DataFrame, values: Any, name: str) -> pd.Series:
    """The values as a column of X, matched by position."""
    array = np.asarray(values, dtype=object)
    if array.ndim == 0 or array.size != len(array):
        raise ValueError(f"{name} must hold one value for each row, not shape {array.shape}.")
    inputs.same_length(**{"X": X, f"{name} " if name == "X" else name: array})
    return pd.Series(array.ravel(), X.index, name=name)


def _is_among(column: pd.Series, X: pd.DataFrame) -> bool:
    return column.name in X and as_text(X[column.name]).equals(as_text(column))


def _target(
    y: pd.Series, as_given: pd.Series, task: str | None, notes: list[str]
) -> tuple[np.ndarray, bool]:
    """The values to predict, and whether they are classes."""
    name, distinct = repr(as_given.name), np.unique(y)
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
        y = y.map("{:.15g}".format)
    elif task != "classification" and (mixed := columns.text_among_numbers(y)):
        raise ValueError(f"{name} holds {mixed}. Give each a number, or leave its cell empty.")
    elif task == "regression":
        raise ValueError(f"Regression needs numbers, but {name} holds {quoted(distinct)}.")

    if len(distinct) > min(MOST_CLASSES, len(y) / 2):
        raise ValueError(
            f"{name} has {len(distinct)} different values in {len(y)} rows, too many for classes: "
            f"{quoted(distinct)}. If they are amounts, write them as numbers with no unit."
        )
    _note_spellings(y, name, notes)
    return y.to_numpy(dtype=str), True


def _groups(groups: pd.Series, notes: list[str]) -> np.ndarray:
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


def _compounds(formulas: pd.Series) -> pd.Series:
    reduced = {}
    for row, formula in formulas.dropna().drop_duplicates().items():
        try:
            reduced[formula] = reduced_formula(formula)
        except ValueError as error:
            raise ValueError(f"Column {formulas.name!r}, row {row}: {error}") from None
    return formulas.map(reduced)


def _choose(
    table: pd.DataFrame,
    formula: str | None,
    y: np.ndarray,
    classification: bool,
    left_out: dict[str, str],
) -> tuple[str, list[str]]:
    """The kind of table and the columns to use. The others are added to `left_out`."""
    for name, column in table.items():
        if name != formula and (why := columns.reason_to_leave_out(column, table.shape[1] == 1)):
            left_out[str(name)] = why
    numbers = table[[name for name in table.columns if name not in left_out and name != formula]]
    if channels := columns.spectrum_columns(numbers):
        beside = table.columns.difference([*channels, *left_out], sort=False)
        left_out |= dict.fromkeys(beside, "not part of the spectrum")
        return "spectra", channels

    copies = columns.share_explained(numbers.to_numpy(float), y, classification) > 1 - 1e-5
    if formula or not copies.all():
        left_out |= dict.fromkeys(numbers.columns[copies], "the target again, in other units")
    used = [name for name in table.columns if name not in left_out]
    return "compositions" if formula else "numbers", used


def _gap_notes(features: pd.DataFrame) -> list[str]:
    gaps = features.isna()
    if not gaps.any(axis=None):
        return []
    return [
        f"Missing values: {gaps.to_numpy().sum()}, in {quoted(features.columns[gaps.any()])} "
        f"({rows_named(features.index[gaps.any(axis=1)])}). They are filled in within each fold."
    ]


def _group_hints(table: pd.DataFrame, left_out: dict[str, str], groups: Any) -> list[str]:
    ids = [name for name, why in left_out.items() if why == columns.IDENTIFIER]
    repeating = [name for name in ids if 3 <= table[name].nunique() < table[name].count()]
    if groups is not None or not repeating:
        return []
    return [f"Values repeat in {quoted(repeating)}. If that marks related rows, make it the group."]

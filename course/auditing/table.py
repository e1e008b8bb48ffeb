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
from course.auditing.labels import read_groups, read_target
from course.formulas import composition_features, reduced_formula

FEWEST_ROWS = 12
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "std"}


@dataclass(frozen=True, eq=False)
class Table:
    given: pd.DataFrame  # X as it came, less the rows with no target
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
        target, group_name = _name(y, "y"), _name(groups, "group")
        y = _beside(X, y, target)
        groups = None if groups is None else as_text(_beside(X, groups, group_name))
        roles = {"it is the target": y, "it is the group": groups}
        left_out = {str(each.name): why for why, each in roles.items() if _is_among(each, X)}

        # Read together, so that the other columns can tell a decimal comma in the target.
        label = target + " " * (target in X and target not in left_out)
        read = with_numbers(pd.concat([X.drop(columns=list(left_out)), y.rename(label)], axis=1))
        known = read[label].notna().to_numpy()
        if (count := known.sum()) < FEWEST_ROWS:
            raise ValueError(f"The audit needs {FEWEST_ROWS} values of {target!r}, not {count}.")
        notes = []
        if not known.all():
            notes.append(f"Left out for having no {target!r}: {rows_named(X.index[~known])}.")
        values, classification = read_target(read.pop(label)[known], target, task, notes)
        read = read[known]

        formula = columns.formula_column(read)
        kind, used = _choose(read, formula, values, classification, left_out)
        compounds = None if formula is None else _compounds(read[formula])
        features = read[[name for name in used if name != formula]]
        if formula in used:
            made = _formula_features(read[formula])
            features = pd.concat([features, made], axis=1)
            notes.append(f"{formula!r} became {made.shape[1]} statistics of element properties.")
        if features.empty:
            why = "; ".join(f"{name!r}: {reason}" for name, reason in list(left_out.items())[:6])
            raise ValueError(f"No column is left to predict {target!r} from. {why}")
        notes += _gap_notes(features) + (_group_hints(read, left_out) if groups is None else [])
        return cls(
            given=X[known],
            features=features,
            kind=kind,
            y=values,
            classification=classification,
            groups=None if groups is None else read_groups(groups[known], notes),
            compounds=compounds,
            used=used,
            left_out=left_out,
            notes=notes,
            target=target,
            group_name=group_name,
        )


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


def _is_among(column: pd.Series | None, X: pd.DataFrame) -> bool:
    if column is None or column.name not in X:
        return False
    return as_text(X[column.name]).equals(as_text(column))


def _compounds(formulas: pd.Series) -> pd.Series:
    reduced = {}
    for row, formula in formulas.dropna().drop_duplicates().items():
        try:
            reduced[formula] = reduced_formula(formula)
        except ValueError as error:
            raise ValueError(f"Column {formulas.name!r}, row {row}: {error}") from None
    return formulas.map(reduced)


def _formula_features(formulas: pd.Series) -> pd.DataFrame:
    made = composition_features(formulas.dropna()).reindex(formulas.index).astype(float)
    return made.loc[:, made.nunique() > 1].add_prefix(f"{formulas.name}: ")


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
        left_out |= dict.fromkeys(numbers.columns[copies], columns.RESTATES)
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


def _group_hints(table: pd.DataFrame, left_out: dict[str, str]) -> list[str]:
    ids = [name for name, why in left_out.items() if why == columns.IDENTIFIER]
    repeating = [name for name in ids if 3 <= table[name].nunique() < table[name].count()]
    if not repeating:
        return []
    return [f"Values repeat in {quoted(repeating)}. If that marks related rows, make it the group."]

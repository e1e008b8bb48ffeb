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
from course.auditing.labels import read_groups, read_target, repeating_labels, without_summaries
from course.formulas import composition_features, element_fractions, reduced_formula

FEWEST_ROWS = 12
FEW_ELEMENTS = 15  # their fractions say all, and statistics of them would only distract a model
SYSTEM, SERIES = "chemical system", "series"  # groups that need no column


@dataclass(frozen=True, eq=False)
class Table:
    given: pd.DataFrame  # X as it came, less the rows with no target
    features: pd.DataFrame  # floats, with NaN in the gaps
    kind: str  # "spectra", "compositions" or "numbers"
    y: np.ndarray
    classification: bool
    other_task: str  # what the target might be instead, if that was a guess
    labels: dict[str, np.ndarray]  # the columns that rows can be held out by, as codes
    repeats: list[str]  # those of them that only name repeated measurements
    group: str | None  # the user's choice
    compounds: pd.Series | None  # reduced formulas, where a row has one
    roles: dict[str, str]  # of the columns that are used
    left_out: dict[str, str]  # each other column's reason
    notes: list[str]
    target: str
    source: str = ""
    command: tuple[str, ...] = ()  # that gave this table, if it is from a file

    @property
    def used(self) -> list[str]:
        return list(self.roles)

    @property
    def task(self) -> str:
        return f"{len(set(self.y))} classes" if self.classification else "regression"

    @property
    def has_gaps(self) -> bool:
        return bool(self.features.isna().to_numpy().any())

    def by_role(self) -> dict[str, list[str]]:
        roles = {name: f"Used ({role})" for name, role in self.roles.items()}
        roles |= {name: f"Left out ({why})" for name, why in self.left_out.items()}
        return {
            role: [n for n in roles if roles[n] == role] for role in dict.fromkeys(roles.values())
        }

    @classmethod
    def of_sheet(
        cls,
        sheet: Sheet,
        target: str,
        group: str | None,
        ignore: Iterable[str],
        task: str | None,
        keep: Iterable[str] = (),
    ) -> "Table":
        cells = pd.DataFrame(list(sheet.rows.values()), list(sheet.rows), sheet.names, object)
        target, notes = find(target, sheet.names), list(sheet.notes)
        ignored = dict.fromkeys((find(name, sheet.names) for name in ignore), "you asked for that")
        group = group if group in (None, SYSTEM, SERIES) else find(str(group), sheet.names)
        if target == group or target in ignored:
            raise ValueError(f"{target!r} is the target, so it cannot be the group or be ignored.")
        cells = without_summaries(cells, target, notes)
        groups = cells[group] if group in sheet.names else group
        table = cls.of(cells.drop(columns=[target, *ignored]), cells[target], groups, task, keep)
        left_out = ignored | table.left_out
        return replace(table, left_out=left_out, notes=notes + table.notes, source=sheet.source)

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, task: str | None, keep: Iterable[str] = ()) -> "Table":
        if task is not None:
            inputs.one_of(task, "task", "regression", "classification")
        X, target = _frame(X), _name(y, "y")
        y, names = _beside(X, y, target), list(X.columns)
        kept = [find(str(name), names) for name in ([keep] if isinstance(keep, str) else keep)]
        if isinstance(groups, str) and (groups in names or groups not in (SYSTEM, SERIES)):
            groups = X[find(groups, names)]
        group = groups if isinstance(groups, str | None) else _name(groups, "group")
        groups = None if isinstance(groups, str | None) else _beside(X, groups, str(group))
        roles = {"it is the target": y, "it is the group": groups}
        left_out = {str(each.name): why for why, each in roles.items() if _is_among(each, X)}
        left_out = {
            name: why for name, why in left_out.items() if name == target or name not in kept
        }

        notes, known = [], as_text(y).notna().to_numpy()
        if not known.all():
            notes.append(f"Left out for having no {target!r}: {rows_named(X.index[~known])}.")
        # Read together, so that the other columns can tell a decimal comma in the target.
        label = target + " " * (target in X and target not in left_out)
        both = pd.concat([X.drop(columns=list(left_out)), y.rename(label)], axis=1)
        read = with_numbers(both[known])
        if (count := known.sum()) < FEWEST_ROWS:
            raise ValueError(f"The audit needs {FEWEST_ROWS} values of {target!r}, not {count}.")
        values, classification, other_task = read_target(read.pop(label), target, task, notes)
        read = columns.tidied(read, notes)

        formula = columns.formula_column(read)
        compounds = None if formula is None else _compounds(read[formula])
        labels, repeats = repeating_labels(read.drop(columns=[formula] if formula else []))
        if compounds is not None:  # one sample has one formula
            repeats = [n for n in repeats if compounds.groupby(labels[n]).nunique().max() == 1]
        if groups is not None:
            labels[str(group)] = read_groups(groups[known], notes)
        kind, used = _choose(read, formula, repeats, values, classification, kept, left_out)
        numbers = read[[name for name, role in used.items() if role in ("number", "spectrum")]]
        factors = [_indicators(read[name]) for name, role in used.items() if role == columns.FACTOR]
        made = [_formula_features(read[formula], notes)] if formula in used else []
        features = pd.concat([numbers, *factors, *made], axis=1)
        if features.empty:
            why = "; ".join(f"{name!r}: {reason}" for name, reason in list(left_out.items())[:6])
            raise ValueError(f"No column is left to predict {target!r} from. {why}")
        return cls(
            X[known], features, kind, values, classification, other_task, labels, repeats, group,
            compounds, used, left_out, notes + _gap_notes(features), target,
        )  # fmt: skip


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


def _formula_features(formulas: pd.Series, notes: list[str]) -> pd.DataFrame:
    made, what = element_fractions(formulas.dropna()), "element fractions"
    if made.shape[1] > min(FEW_ELEMENTS, len(made) / 5):
        made = pd.concat([composition_features(formulas.dropna()), made], axis=1)
        what += " and statistics of element properties"
    made = made.loc[:, made.nunique() > 1].reindex(formulas.index).astype(float)
    notes.append(f"{formulas.name!r} became {made.shape[1]} columns of {what}.")
    return made.add_prefix(f"{formulas.name}: ")


def _indicators(factor: pd.Series) -> pd.DataFrame:
    return pd.get_dummies(factor, prefix=str(factor.name), prefix_sep=": ", dtype=float)


def _choose(
    table: pd.DataFrame,
    formula: str | None,
    repeats: list[str],
    y: np.ndarray,
    classification: bool,
    kept: list[str],
    left_out: dict[str, str],
) -> tuple[str, dict[str, str]]:
    """The kind of table and the role of each column to use. The others are added to `left_out`."""
    why = dict.fromkeys(repeats, "it names repeated measurements")
    for name in (name for name in table.columns if name not in (formula, *repeats)):
        if reason := columns.reason_to_leave_out(table[name], table.shape[1] == 1):
            why[name] = reason
    usable = table.drop(columns=list(why))
    if channels := columns.spectrum_columns(usable.select_dtypes(float)):
        why |= dict.fromkeys(usable.columns.drop(channels), "not part of the spectrum")
    else:
        copies = [n for n in usable.columns if columns.restates(usable[n], y, classification)]
        if len(copies) < usable.shape[1]:
            why |= dict.fromkeys((name for name in copies if name != formula), columns.RESTATES)
    for name in (name for name in kept if why.pop(name, None)):
        columns.require_usable(table[name])
    left_out |= why

    roles = {
        n: "number" if kind.kind == "f" else columns.FACTOR for n, kind in table.dtypes.items()
    }
    roles |= dict.fromkeys(channels, "spectrum") | ({formula: "formula"} if formula else {})
    kind = "spectra" if channels else "compositions" if formula else "numbers"
    return kind, {str(name): role for name, role in roles.items() if name not in why}


def _gap_notes(features: pd.DataFrame) -> list[str]:
    gaps = features.isna()
    if not gaps.any(axis=None):
        return []
    return [
        f"Missing values: {gaps.to_numpy().sum()}, in {quoted(features.columns[gaps.any()])} "
        f"({rows_named(features.index[gaps.any(axis=1)])}). They are filled in within each fold."
    ]

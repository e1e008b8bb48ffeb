"""A report of what the two sides of a split have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.splits.folds import Folds, Split, listing, round_names
from course.tables import Axes, Tabular


@dataclass(frozen=True, repr=False, eq=False)
class Overlap(Tabular):
    rounds: pd.Index
    held_out: np.ndarray  # for each round: how many rows it holds out,
    leaked: np.ndarray  # how many of them have a relative in training,
    shared: tuple[tuple[Any, ...], ...]  # and the labels found on both sides

    @property
    def fraction(self) -> float:
        """The share of all held-out rows that have a relative on the training side."""
        return float(self.leaked.sum() / self.held_out.sum())

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "held-out rows": self.held_out,
            "with a relative in training": self.leaked,
            "on both sides": [listing(labels, most=4) for labels in self.shared],
        }
        return pd.DataFrame(columns, self.rounds)

    def _headline(self) -> str:
        return (
            f"{self.leaked.sum()} of {self.held_out.sum()} held-out rows ({self.fraction:.0%}) "
            "have a relative on the training side"
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        from course import plots

        return plots.bars(self.to_frame().iloc[:, :2], ylabel="rows", ax=ax)


def overlap(folds: Any, labels: ArrayLike) -> Overlap:
    """Which labels (formulas, samples, batches…) lie on both sides of a split, or of each fold.

    Given a table in place of labels, it looks for identical rows, and names each by its first.
    """
    if np.ndim(labels) == 2 and np.shape(labels)[1] > 1:
        table = inputs.numbers(labels, "labels")
        _, first, same = np.unique(table, axis=0, return_index=True, return_inverse=True)
        labels = [f"row {row}" for row in first[same.ravel()]]
    codes, names = pd.factorize(inputs.labels(labels, "labels"))
    folds = checked(folds, len(codes))
    leaks = [leaked_codes(codes, split) for split in folds]
    return Overlap(
        rounds=round_names(folds),
        held_out=np.array([len(test) for _, test in folds]),
        leaked=np.array([len(leak) for leak in leaks]),
        shared=tuple(tuple(names[np.unique(leak)].tolist()) for leak in leaks),
    )


def leaked_codes(codes: np.ndarray, split: Split) -> np.ndarray:
    """The group number of each held-out row whose group is also trained on."""
    trained_on = np.zeros(len(codes), dtype=bool)
    trained_on[codes[split.train]] = True
    held_out = codes[split.test]
    return held_out[trained_on[held_out]]


def checked(folds: Folds | Iterable[Any], n: int) -> Sequence[Split]:
    """Anyone's (train, test) pairs, or a single pair, as splits that are sound for n rows."""
    if isinstance(folds, Folds):
        if folds.n_rows != n:
            raise ValueError(f"The folds were made for {folds.n_rows} rows, but there are {n}.")
        return folds
    pairs = list(folds)
    if not pairs:
        raise ValueError("There are 0 (train, test) pairs. Was a generator used up before?")
    if len(pairs) == 2 and all(np.isscalar(next(iter(side), 0)) for side in pairs):
        pairs = [pairs]
    splits = []
    for number, (train, test) in enumerate(pairs, start=1):
        split = Split(_rows(train, n, number), _rows(test, n, number))
        if both := len(leaked_codes(np.arange(n), split)):
            raise ValueError(f"Round {number} has {both} rows on both its training and test side.")
        splits.append(split)
    return splits


def _rows(side: ArrayLike, n: int, number: int) -> np.ndarray:
    rows = np.asarray(side)
    if rows.dtype == bool and rows.shape == (n,):
        rows = np.flatnonzero(rows)
    if rows.size == 0:
        raise ValueError(f"Round {number} has 0 rows on one side.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n:
        raise ValueError(f"Round {number} must list rows from 0 to {n - 1}, not {listing(rows)}.")
    return rows

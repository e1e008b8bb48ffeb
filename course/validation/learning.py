"""Learning curves: how the errors change as the training set grows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.splits.folds import Split, held_out_rows
from course.tables import Axes, Tabular
from course.validation.candidates import Candidates
from course.validation.data import Data
from course.validation.held_out import by_response


@dataclass(frozen=True, repr=False, eq=False)
class LearningCurve(Tabular):
    sizes: np.ndarray
    measure: str  # "RMSE", or "error rate" for a classifier
    training_error: np.ndarray
    cv_error: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        columns = by_response("training", self.training_error)
        columns |= by_response("held out", self.cv_error)
        return pd.DataFrame(columns, pd.Index(self.sizes, name="training rows"))

    def _headline(self) -> str:
        return f"The {self.measure} as the training set grows"

    def plot(self, ax: Axes | None = None, *, unit: str = "") -> Axes:
        from course import plots

        return plots.error_curves(
            self.sizes.tolist(),
            self.training_error,
            self.cv_error,
            xlabel="training rows",
            ylabel=plots.with_unit(self.measure, unit),
            ax=ax,
        )


def learning_curve(
    model: Any,
    X: Any,
    y: ArrayLike,
    sizes: Iterable[int] | None = None,
    cv: Any = None,
    groups: ArrayLike | None = None,
    *,
    repeats: int = 1,
    balanced: bool = False,
    seed: int = 0,
) -> LearningCurve:
    """Cross-validate, training each round on only `size` random rows of its training side.

    Each round draws `repeats` times, and all the errors are pooled. By default there are five
    sizes, from a fifth of the smallest training side to the whole of it.
    """
    data = Data.checked(model, X, y, groups, balanced)
    folds = data.folds(cv, seed)
    most = min(len(train) for train, _ in folds)
    if sizes is None:
        sizes = np.unique(np.ceil(most * np.arange(1, 6) / 5).astype(int))
    counts = np.array([inputs.whole_number(size, "Each size", 1) for size in sizes])
    if not counts.size or counts.max() > most:
        raise ValueError(f"Sizes must be from 1 to {most} training rows, not {counts.tolist()}.")
    random = np.random.RandomState(seed)
    draws = range(inputs.whole_number(repeats, "repeats", 1))
    drawn = [Split(_drawn(data, train, random), test) for train, test in folds for _ in draws]

    training, held_out = [], []
    for size in counts:
        # Each fit predicts its own training rows first, and then the rows held out.
        rounds = [Split(rows[:size], np.append(rows[:size], test)) for rows, test in drawn]
        rows, predicted = held_out_rows(rounds)[0], Candidates.only(model).predict(data, rounds)[0]
        is_seen = np.concatenate([np.arange(len(rows)) < size for _, rows in rounds])
        training.append(data.losses(rows[is_seen], predicted[is_seen]).mean(axis=0))
        held_out.append(data.losses(rows[~is_seen], predicted[~is_seen]).mean(axis=0))
    return LearningCurve(counts, data.measure, *data.error(np.array([training, held_out])))


def _drawn(data: Data, train: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """The training rows in random order, with every class present early and in proportion."""
    rows = random.permutation(train)
    if not data.classification:
        return rows
    classes = pd.Series(rows).groupby(data.y[rows])
    return rows[np.argsort((classes.cumcount() / classes.transform("size")).array, kind="stable")]

"""Learning curves: how the errors change as the training set grows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.fits.many import Task
from course.tables import Tabular
from course.validation.candidates import Candidates
from course.validation.cross import by_response
from course.validation.data import Data
from course.validation.progress import progress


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

    def plot(self, ax: Any = None, *, unit: str = "") -> Any:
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
    cv: Any = 5,
    groups: ArrayLike | None = None,
    *,
    repeats: int = 1,
    seed: int = 0,
) -> LearningCurve:
    """Cross-validate, training each round on only `size` random rows of its training side.

    Each round draws `repeats` times, and all the errors are pooled. By default there are five
    sizes, from a fifth of the smallest training side to the whole of it.
    """
    data = Data.checked(model, X, y, groups)
    folds = data.folds(cv, seed)
    most = min(len(train) for train, _ in folds)
    if sizes is None:
        sizes = np.unique(np.ceil(most * np.arange(1, 6) / 5).astype(int))
    counts = np.array([inputs.whole_number(size, "Each size", 1) for size in sizes])
    if not counts.size or counts.max() > most:
        raise ValueError(f"Sizes must be from 1 to {most} training rows, not {counts.tolist()}.")
    n_draws = inputs.whole_number(repeats, "repeats", 1) * len(folds)
    random = np.random.RandomState(seed)

    def tasks() -> Iterator[Task]:
        for train, test in folds:
            for _ in range(repeats):
                rows = _drawn(data, train, random)
                yield from (Task(rows[:n], np.append(rows[:n], test), data.y) for n in counts)

    training, held_out = np.zeros((2, len(counts), *data.y.shape[1:]))
    done = progress(Candidates(model).predict(data.X, tasks()), n_draws * len(counts), "Fits")
    n_held_out = repeats * sum(len(test) for _, test in folds)
    for number, (task, predicted) in enumerate(done):
        losses = data.losses(data.y[task.test], predicted[0])
        training[number % len(counts)] += losses[: len(task.train)].mean(axis=0) / n_draws
        held_out[number % len(counts)] += losses[len(task.train) :].sum(axis=0) / n_held_out
    return LearningCurve(counts, data.measure, data.error(training), data.error(held_out))


def _drawn(data: Data, train: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """The training rows in random order, with every class present early and in proportion."""
    rows = random.permutation(train)
    if not data.classification:
        return rows
    classes = pd.Series(rows).groupby(data.y[rows])
    return rows[np.argsort((classes.cumcount() / classes.transform("size")).array, kind="stable")]

"""Cross-validation of one model: predict each row from a fit that never saw it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import metrics
from course.fits.many import Task
from course.splits.folds import Split, round_names
from course.tables import Tabular, figure
from course.validation.candidates import Candidates
from course.validation.data import Data
from course.validation.progress import progress


def _pooled(measure: Callable[[np.ndarray, np.ndarray], Any]) -> Any:
    return property(lambda self: measure(self.observed, self.predicted), doc=measure.__doc__)


@dataclass(frozen=True, repr=False, eq=False)
class HeldOut(Tabular):
    """Every held-out prediction, round after round. Measures pool them all."""

    n_rows: int
    rounds: pd.Index
    fold_sizes: np.ndarray
    rows: np.ndarray
    observed: np.ndarray
    predicted: np.ndarray

    @property
    def predictions(self) -> np.ndarray:
        """A prediction for each row of y: its first if held out often, and NaN if never."""
        rows, first = np.unique(self.rows, return_index=True)
        if len(rows) == self.n_rows:
            return self.predicted[first]
        kind = float if self.predicted.dtype.kind == "f" else object
        by_row = np.full((self.n_rows, *self.predicted.shape[1:]), np.nan, dtype=kind)
        by_row[rows] = self.predicted[first]
        return by_row

    def _fold_means(self, values: np.ndarray) -> np.ndarray:
        starts = np.cumsum(self.fold_sizes) - self.fold_sizes
        return (np.add.reduceat(values.astype(float), starts).T / self.fold_sizes).T


class RegressionCV(HeldOut):
    mae = _pooled(metrics.mae)
    rmse = _pooled(metrics.rmse)
    q2 = _pooled(metrics.q2)
    press = _pooled(metrics.press)
    sep = _pooled(metrics.sep)
    bias = _pooled(metrics.bias)
    rpd = _pooled(metrics.rpd)

    @property
    def fold_mae(self) -> np.ndarray:
        return self._fold_means(np.abs(self.predicted - self.observed))

    @property
    def fold_rmse(self) -> np.ndarray:
        return np.sqrt(self._fold_means((self.predicted - self.observed) ** 2))

    def to_frame(self) -> pd.DataFrame:
        errors = by_response("MAE", self.fold_mae) | by_response("RMSE", self.fold_rmse)
        return pd.DataFrame({"rows": self.fold_sizes, **errors}, self.rounds)

    def _headline(self) -> str:
        errors = f"MAE {figure(self.mae)}, RMSE {figure(self.rmse)}"
        if np.all(np.ptp(self.observed, axis=0) > 0):
            errors += f", Q² {figure(self.q2)}"
        return f"{errors}, pooled over {len(self.rows)} held-out predictions"

    def plot(self, ax: Any = None, *, quantity: str = "y") -> Any:
        """Held-out predictions against the observed values."""
        from course import plots

        return plots.parity(self.observed, self.predicted, quantity=quantity, ax=ax)


class ClassificationCV(HeldOut):
    accuracy = _pooled(metrics.accuracy)
    balanced_accuracy = _pooled(metrics.balanced_accuracy)
    confusion = _pooled(metrics.confusion)
    class_measures = _pooled(metrics.class_measures)

    @property
    def fold_accuracy(self) -> np.ndarray:
        return self._fold_means(self.predicted == self.observed)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"rows": self.fold_sizes, "accuracy": self.fold_accuracy}, self.rounds)

    def _headline(self) -> str:
        return (
            f"Accuracy {figure(self.accuracy)}, balanced {figure(self.balanced_accuracy)}, "
            f"pooled over {len(self.rows)} held-out predictions"
        )

    def plot(self, ax: Any = None) -> Any:
        """The confusion matrix of the held-out predictions."""
        from course import plots

        return plots.confusion(self.confusion, ax=ax)


def cross_validate(
    model: Any, X: Any, y: ArrayLike, cv: Any = 5, groups: ArrayLike | None = None, *, seed: int = 0
) -> Any:
    """Fit a fresh copy of the model in each round, and predict the rows held out.

    `cv` is a number of folds, a scikit-learn splitter, or (train, test) pairs. A number gives
    shuffled folds: of whole groups if there are `groups`, and stratified for a classifier.
    Returns a RegressionCV or a ClassificationCV.
    """
    data = Data.checked(model, X, y, groups)
    folds = data.folds(cv, seed)
    done = Candidates(model).predict(data.X, (Task(*split, data.y) for split in folds))
    tested = [(task.test, guess[0]) for task, guess in progress(done, len(folds), "Folds")]
    return held_out(data, folds, tested)


def held_out(
    data: Data, folds: Sequence[Split], tested: list[tuple[np.ndarray, np.ndarray]]
) -> RegressionCV | ClassificationCV:
    """The result of each round's (rows, predictions)."""
    tests, predictions = zip(*tested, strict=True)
    rows, sizes = np.concatenate(tests), np.array([len(test) for test in tests])
    kind = ClassificationCV if data.classification else RegressionCV
    predicted = np.concatenate(predictions)
    return kind(len(data.y), round_names(folds), sizes, rows, data.y[rows], predicted)


def by_response(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """One column of a table, or one for each response."""
    if values.ndim == 1:
        return {name: values}
    return {f"{name} y{number}": column for number, column in enumerate(values.T)}

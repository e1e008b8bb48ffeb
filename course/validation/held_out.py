"""The predictions that cross-validation made for held-out rows, and the measures of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd

from course import inputs, metrics
from course.splits.folds import Split, held_out_rows, round_names
from course.tables import Axes, Tabular, three_digits
from course.validation.data import Data, class_weights
from course.validation.uncertainty import mean_interval, rate_interval

Value = TypeVar("Value")


class Pooled(Generic[Value]):
    """A measure over all the held-out predictions, of a regression or else of `classes`."""

    def __init__(self, measure: Callable[..., Value], classes: bool = False) -> None:
        self._measure, self._classes, self.__doc__ = measure, classes, measure.__doc__

    def __get__(self, result: "HeldOut", owner: type) -> Value:
        if result is None or result.classification != self._classes:
            kind = "a classifier" if self._classes else "a regression"
            raise AttributeError(f"Only {kind} has the measure {self._measure.__name__}.")
        return self._measure(result.observed, result.predicted)


@dataclass(frozen=True, repr=False, eq=False)
class HeldOut(Tabular):
    """Every held-out prediction, round after round. Measures pool them all."""

    classification: bool
    n_rows: int
    rounds: pd.Index
    fold_sizes: np.ndarray
    rows: np.ndarray  # these four have an entry for each prediction
    units: np.ndarray  # a number for its group or, without groups, its row
    observed: np.ndarray
    predicted: np.ndarray

    mae = Pooled(metrics.mae)
    rmse = Pooled(metrics.rmse)
    q2 = Pooled(metrics.q2)
    press = Pooled(metrics.press)
    sep = Pooled(metrics.sep)
    bias = Pooled(metrics.bias)
    rpd = Pooled(metrics.rpd)
    accuracy = Pooled(metrics.accuracy, classes=True)
    balanced_accuracy = Pooled(metrics.balanced_accuracy, classes=True)
    confusion = Pooled(metrics.confusion, classes=True)
    class_measures = Pooled(metrics.class_measures, classes=True)

    @classmethod
    def of(cls, data: Data, folds: Sequence[Split], predicted: np.ndarray) -> Self:
        rows, sizes = held_out_rows(folds)
        units = rows if data.groups is None else pd.factorize(data.groups)[0][rows]
        names, observed = round_names(folds), data.y[rows]
        return cls(data.classification, len(data.y), names, sizes, rows, units, observed, predicted)

    @property
    def predictions(self) -> np.ndarray:
        """A prediction for each row of y: its first if held out often, and NaN if never."""
        return in_row_order(self.predicted, self.rows, self.n_rows)

    @property
    def fold_mae(self) -> np.ndarray:
        return fold_means(np.abs(self.predicted - self.observed), self.fold_sizes)

    @property
    def fold_rmse(self) -> np.ndarray:
        return np.sqrt(fold_means((self.predicted - self.observed) ** 2, self.fold_sizes))

    @property
    def fold_accuracy(self) -> np.ndarray:
        return fold_means(self.predicted == self.observed, self.fold_sizes)

    def interval(self, measure: str | None = None, level: float = 0.95) -> tuple[float, float]:
        """Where the error of the folds' fits would lie, on many more such rows.

        A fit to all the rows tends to do better, and far better if rows are scarce for its
        complexity. More folds narrow that gap. The interval needs five groups, or five rows.
        The measure is "RMSE" or "MAE", or for classes "error rate" or "balanced error".
        """
        options = ("error rate", "balanced error") if self.classification else ("RMSE", "MAE")
        inputs.one_of(measure := measure or options[0], "measure", *options)
        inputs.share(level, "level")
        if self.classification:
            weights = class_weights(self.observed) if measure == "balanced error" else np.ones(1)
            n_rows = len(np.unique(self.rows)) / float(np.mean(weights**2))
            wrong = (self.predicted != self.observed) * weights
            return rate_interval(wrong, self.units, n_rows, level)
        power = 2 if measure == "RMSE" else 1
        low, high = mean_interval(abs(self.predicted - self.observed) ** power, self.units, level)
        return low ** (1 / power), high ** (1 / power)

    def to_frame(self) -> pd.DataFrame:
        if self.classification:
            columns = {"accuracy": self.fold_accuracy}
        else:
            columns = by_response("MAE", self.fold_mae) | by_response("RMSE", self.fold_rmse)
        return pd.DataFrame({"rows": self.fold_sizes, **columns}, self.rounds)

    def _headline(self) -> str:
        if self.classification:
            shown: dict[str, metrics.Measure]
            shown = {"Accuracy": self.accuracy, "balanced": self.balanced_accuracy}
        else:
            varies = np.all(np.ptp(self.observed, axis=0) > 0)
            shown = {"MAE": self.mae, "RMSE": self.rmse} | ({"Q²": self.q2} if varies else {})
        measures = ", ".join(f"{name} {three_digits(value)}" for name, value in shown.items())
        return f"{measures}, pooled over {len(self.rows)} held-out predictions"

    def plot(self, ax: Axes | None = None, *, quantity: str = "y") -> Axes:
        """Held-out predictions against the observed values, or the confusion matrix."""
        from course import plots

        if self.classification:
            return plots.confusion(self.confusion, ax=ax)
        return plots.parity(self.observed, self.predicted, quantity=quantity, ax=ax)


def fold_means(values: np.ndarray, sizes: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean within each fold, as the first axis of the result."""
    sums = np.add.reduceat(values, np.cumsum(sizes) - sizes, axis, dtype=float)
    return (sums.swapaxes(0, axis).T / sizes).T


def in_row_order(values: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray:
    """Each row's first held-out value, and NaN for a row that has none."""
    found, first = np.unique(rows, return_index=True)
    if len(found) == n_rows:
        return values[first]
    by_row = np.full(
        (n_rows, *values.shape[1:]), np.nan, float if values.dtype == float else object
    )
    by_row[found] = values[first]
    return by_row


def by_response(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """One column of a table, or one for each response."""
    if values.ndim == 1:
        return {name: values}
    return {f"{name} y{number}": column for number, column in enumerate(values.T)}

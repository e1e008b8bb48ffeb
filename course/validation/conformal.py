"""Split conformal prediction: an interval for each new row, from errors on rows held out."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs, splits
from course.tables import Axes, Tabular, three_digits
from course.validation.data import Data


@dataclass(frozen=True, repr=False, eq=False)
class Conformal(Tabular):
    model: Any  # fitted to the training side alone
    level: float
    half_width: float
    rows: np.ndarray  # the rows held out to calibrate
    errors: np.ndarray  # and their absolute errors

    def interval(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper limit for each new row."""
        predicted = np.ravel(self.model.predict(X))
        return predicted - self.half_width, predicted + self.half_width

    def coverage(self, X: Any, y: ArrayLike) -> float:
        """The share of these rows whose y lies in its interval."""
        (low, high), y = self.interval(X), inputs.numbers(y, "y").ravel()
        inputs.same_length(X=low, y=y)
        return float(np.mean((low <= y) & (y <= high)))

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"absolute error": self.errors}, pd.Index(self.rows, name="row"))

    def _headline(self) -> str:
        return f"{self.level:.0%} interval: the prediction ± {three_digits(self.half_width)}"

    def plot(self, ax: Axes | None = None) -> Axes:
        from course import plots

        return plots.errors_and_limit(self.errors, self.half_width, ax=ax)


def conformal(
    model: Any,
    X: Any,
    y: ArrayLike,
    level: float = 0.9,
    calibration: Any = 0.25,
    groups: ArrayLike | None = None,
    *,
    seed: int = 0,
) -> Conformal:
    """Fit on some rows, and take the width of an interval from the errors on the others.

    `calibration` is the share of the rows, or of the `groups`, to hold out, or a (train, test)
    pair. On average the interval holds at least `level` of new rows, whatever the model, as long
    as they are drawn like those held out. It promises nothing for any one kind of row.
    """
    inputs.share(level, "level")
    data = Data.checked(model, X, y, groups)
    if data.classification or data.y.ndim > 1:
        raise ValueError("A conformal interval needs a regression with one response.")
    units = np.arange(len(data.y)) if data.groups is None else pd.factorize(data.groups)[0]
    if isinstance(calibration, Real):
        share = inputs.share(calibration, "calibration")
        held = np.isin(units, splits.train_test(int(units.max()) + 1, share, seed=seed).test)
        calibration = (~held, held)
    if len(folds := data.folds(calibration, seed)) > 1:
        raise ValueError("calibration must be a share or one (train, test) pair.")
    train, test = folds[0]

    fit = data.fit(model, train)
    errors = np.abs(data.predict(fit, test) - data.y[test])
    # A new error is equally likely to take any rank among n held-out ones: n + 1 places in all.
    # Each group counts once, shared among its rows.
    _, codes, sizes = np.unique(units[test], return_inverse=True, return_counts=True)
    order = np.argsort(errors)
    reached = np.cumsum(1 / sizes[codes][order]) >= level * (len(sizes) + 1) - 1e-9
    if not reached.any():
        raise ValueError(
            f"A level of {level:g} needs {math.ceil(level / (1 - level) - 1e-9)} held-out "
            f"{'rows' if data.groups is None else 'groups'}, but there are {len(sizes)}."
        )
    return Conformal(fit, level, float(errors[order][reached.argmax()]), test, errors)

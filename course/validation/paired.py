"""Is one model really better than another? Compare them row by row, on the same folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course.tables import Axes, Tabular, three_digits
from course.validation.cross import cross_validate
from course.validation.data import Data
from course.validation.held_out import HeldOut
from course.validation.uncertainty import paired_test


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Tabular):
    measure: str
    first: HeldOut
    second: HeldOut
    errors: tuple[float, float]
    interval: tuple[float, float]  # 95%, for the difference
    p_value: float  # of so large a difference, either way, if the two were equally good

    @property
    def difference(self) -> float:
        """The first model's error less the second's. Below 0, the first did better."""
        return self.errors[0] - self.errors[1]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({self.measure: self.errors}, ["first", "second"])

    def _headline(self) -> str:
        low, high = map(three_digits, self.interval)
        return (
            f"First less second: {three_digits(self.difference)} (95% interval {low} to {high}), "
            f"p = {three_digits(self.p_value)}"
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        from course import plots

        return plots.bars(self.to_frame(), ylabel=f"held-out {self.measure}", ax=ax)


def compare_models(
    first: Any,
    second: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = None,
    groups: ArrayLike | None = None,
    *,
    balanced: bool = False,
    seed: int = 0,
) -> Comparison:
    """Cross-validate two models on the same folds, and test the difference of their errors.

    A hard row is hard for both, so the differences vary much less than the errors themselves.
    """
    data = Data.checked([first, second], X, y, groups, balanced)
    folds = data.folds(cv, seed)
    a, b = (cross_validate(model, X, y, folds, groups) for model in (first, second))
    losses_a, losses_b = (data.losses(result.rows, result.predicted) for result in (a, b))
    errors = float(data.error(losses_a.mean())), float(data.error(losses_b.mean()))

    trained = np.mean([len(train) for train, _ in folds])
    shared = len(np.unique(a.rows)) / trained
    low, high, p_value = paired_test(losses_a - losses_b, a.units, float(shared))
    # MSE₁ − MSE₂ = (RMSE₁ − RMSE₂)(RMSE₁ + RMSE₂), which gives the interval in the unit of y.
    per_loss = 1 if data.classification else 1 / (sum(errors) or 1)
    return Comparison(data.measure, a, b, errors, (low * per_loss, high * per_loss), p_value)

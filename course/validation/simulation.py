"""Bias², variance and noise, measured by repeating an experiment whose truth is known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from course import inputs
from course.tables import Axes, Tabular
from course.validation.progress import progress


@dataclass(frozen=True, repr=False, eq=False)
class BiasVariance(Tabular):
    """The three parts are means over `x_test`, in the squared unit of y."""

    x_test: np.ndarray
    truth: np.ndarray
    predictions: np.ndarray  # a row for each simulated training set
    noise: float  # the variance of a measurement

    @property
    def bias2(self) -> float:
        """How far the average fit lies from the truth, squared."""
        return float(np.mean((self.predictions.mean(axis=0) - self.truth) ** 2))

    @property
    def variance(self) -> float:
        """How far single fits lie from the average fit, squared."""
        return float(self.predictions.var(axis=0).mean())

    @property
    def total(self) -> float:
        """The mean squared error to expect on a new measurement."""
        return self.bias2 + self.variance + self.noise

    def to_frame(self) -> pd.DataFrame:
        parts = [self.bias2, self.variance, self.noise, self.total]
        return pd.DataFrame({"mean squared error": parts}, ["bias²", "variance", "noise", "total"])

    def _headline(self) -> str:
        return f"Over {len(self.predictions)} simulated training sets"

    def plot(self, ax: Axes | None = None) -> Axes:
        """The fan of fits round the truth or, with several variables, the parts as bars."""
        from course import plots

        if self.x_test.shape[1] > 1:
            return plots.bars(self.to_frame(), ylabel="mean squared error", ax=ax)
        return plots.fan(self.x_test[:, 0], self.predictions, truth=self.truth, ax=ax)


def bias_variance(
    model: Any,
    truth: Callable[[np.ndarray], ArrayLike],
    x: ArrayLike,
    noise_sd: float,
    x_test: ArrayLike | None = None,
    *,
    repeats: int = 200,
    seed: int = 0,
) -> BiasVariance:
    """Measure `truth(x)` again and again with normal noise, and refit the model each time.

    The fits are compared with the truth at `x_test`, which is `x` itself unless given.
    """
    x = inputs.numbers(x, "x")
    both = np.concatenate([x, x if x_test is None else inputs.numbers(x_test, "x_test")])
    exact = inputs.numbers(truth(both), "truth(x)").ravel()
    inputs.same_length(x=both, truth=exact)
    if not noise_sd >= 0:
        raise ValueError(f"noise_sd must be 0 or more, not {noise_sd}.")
    X = both.reshape(len(both), -1)
    train, test = np.split(np.arange(len(X)), [len(x)])

    random = np.random.RandomState(seed)
    predictions = []
    for _ in progress(range(inputs.whole_number(repeats, "repeats", 2)), repeats, "Simulations"):
        measured = exact + random.normal(0, noise_sd, len(X))
        predictions.append(clone(model).fit(X[train], measured[train]).predict(X[test]).ravel())
    return BiasVariance(X[test], exact[test], np.array(predictions), noise_sd**2)

"""The applicability domain: is a new row like the rows that the model was fitted to?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.fits.latent import LatentModel
from course.fits.precision import WEAKEST
from course.splits.folds import held_out_rows
from course.tables import Axes, Tabular, three_digits
from course.validation.data import Data, prepared_by, steps_of
from course.validation.held_out import by_response, in_row_order


@dataclass(frozen=True, repr=False, eq=False)
class Distances(Tabular):
    """For each row in order, from a fit that held it out. NaN for a row that no round held out."""

    residual: np.ndarray  # predicted less observed or, for a classifier, 1 if wrong and 0 if right
    t2: np.ndarray
    q: np.ndarray
    t2_limit: float
    q_limit: float

    @property
    def outside(self) -> np.ndarray:
        """For each row, whether it is past either limit."""
        return (self.t2 > self.t2_limit) | (self.q > self.q_limit)

    def to_frame(self) -> pd.DataFrame:
        columns = by_response("residual", self.residual) | {"T²": self.t2, "Q": self.q}
        return pd.DataFrame(columns).rename_axis("row")

    def _headline(self) -> str:
        t2_row, q_row = np.nanargmax(self.t2), np.nanargmax(self.q)
        return f"Held out, row {t2_row} has the largest T², and row {q_row} the largest Q"

    def plot(self, ax: Axes | None = None) -> Axes:
        from course import plots

        known, far = _pairs(self.t2, self.q), (self.t2[self.outside], self.q[self.outside])
        limits = self.t2_limit, self.q_limit
        return plots.distances(known, far, limits, label="past a limit", ax=ax)


@dataclass(frozen=True, repr=False, eq=False)
class Domain(Tabular):
    leverage: np.ndarray  # these three are of the new rows
    t2: np.ndarray
    q: np.ndarray
    t2_limit: float
    q_limit: float
    known_t2: np.ndarray  # these two are of the known rows, in order, each while it was held out
    known_q: np.ndarray

    @property
    def outside(self) -> np.ndarray:
        """For each new row, whether it is past either limit."""
        return (self.t2 > self.t2_limit) | (self.q > self.q_limit)

    def to_frame(self) -> pd.DataFrame:
        columns = {"leverage": self.leverage, "T²": self.t2, "Q": self.q, "outside": self.outside}
        return pd.DataFrame(columns).rename_axis("new row")

    def _headline(self) -> str:
        return (
            f"{self.outside.sum()} of {len(self.q)} new rows lie past the limit of "
            f"T² ({three_digits(self.t2_limit)}) or of Q ({three_digits(self.q_limit)})"
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        from course import plots

        known, new = _pairs(self.known_t2, self.known_q), (self.t2, self.q)
        return plots.distances(known, new, (self.t2_limit, self.q_limit), ax=ax)


def held_out_distances(
    model: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = None,
    groups: ArrayLike | None = None,
    *,
    level: float = 0.95,
    seed: int = 0,
) -> Distances:
    """Each row's residual, Hotelling's T² and Q, under a fit that never saw it.

    The model is a PCR, PLS or PLSDA, or a pipeline that ends in one. An outlier pulls its own fit
    towards itself, and so shows best when held out. Each limit is the `level` quantile.
    """
    if not isinstance(last := steps_of(model)[-1], LatentModel):
        raise TypeError(f"The model must end in a PCR, PLS or PLSDA, not a {type(last).__name__}.")
    inputs.share(level, "level")
    data = Data.checked(model, X, y, groups)
    folds = data.folds(cv, seed, usual=10)
    predictions, distances = [], []
    for train, test in folds:
        fit = data.fit(model, train)
        predictions.append(data.predict(fit, test))
        distances.append(_distances(fit, data.rows(test)))

    rows, predicted = held_out_rows(folds)[0], np.concatenate(predictions)
    residual = data.losses(rows, predicted) if data.classification else predicted - data.y[rows]
    _, t2, q = np.hstack(distances)
    t2_limit, q_limit = np.quantile([t2, q], level, axis=1).tolist()
    residual, t2, q = (in_row_order(values, rows, len(data.y)) for values in (residual, t2, q))
    return Distances(residual, t2, q, t2_limit, q_limit)


def applicability_domain(
    model: Any,
    X: Any,
    y: ArrayLike,
    X_new: Any,
    cv: Any = None,
    groups: ArrayLike | None = None,
    *,
    level: float = 0.95,
    seed: int = 0,
) -> Domain:
    """Leverage, Hotelling's T² and Q of new rows, under the model fitted to X and y.

    Training rows sit closer to their own model than new rows can. So the limits are those of
    `held_out_distances`. At 0.95, each is passed by about one ordinary new row in twenty.
    """
    known = held_out_distances(model, X, y, cv, groups, level=level, seed=seed)
    data = Data.checked(model, X, y, groups)
    if not isinstance(data.X, pd.DataFrame):
        X_new = np.atleast_2d(inputs.numbers(X_new, "X_new", gaps=not data.is_finite))
    leverage, t2, q = _distances(data.fit(model), X_new)
    return Domain(leverage, t2, q, known.t2_limit, known.q_limit, known.t2, known.q)


def _distances(fit: Any, X: Any) -> np.ndarray:
    """Leverage, T² and Q, of the rows as the last step of a pipeline sees them."""
    last, rows = steps_of(fit)[-1], prepared_by(fit, X)
    q = last.q_residuals(rows)
    # With as many components as columns, all that is left of a row is rounding error.
    q[q < WEAKEST * (((np.asarray(rows) - last.x_mean_) / last.x_scale_) ** 2).sum(axis=1)] = 0
    return np.array([last.leverage(rows), last.hotelling_t2(rows), q])


def _pairs(t2: np.ndarray, q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return t2[~np.isnan(t2)], q[~np.isnan(q)]

"""The applicability domain: is a new row like the rows that the model was fitted to?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from course import inputs
from course.fits.latent import LatentModel
from course.tables import Tabular, figure
from course.validation.data import Data


@dataclass(frozen=True, repr=False, eq=False)
class Domain(Tabular):
    leverage: np.ndarray  # these three are of the new rows
    t2: np.ndarray
    q: np.ndarray
    t2_limit: float
    q_limit: float
    known_t2: np.ndarray  # these two are of the known rows, each while it was held out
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
            f"T² ({figure(self.t2_limit)}) or of Q ({figure(self.q_limit)})"
        )

    def plot(self, ax: Any = None) -> Any:
        from course import plots

        known, new = (self.known_t2, self.known_q), (self.t2, self.q)
        return plots.distances(known, new, (self.t2_limit, self.q_limit), ax=ax)


def applicability_domain(
    model: LatentModel,
    X: ArrayLike,
    y: ArrayLike,
    X_new: ArrayLike,
    cv: Any = 10,
    groups: ArrayLike | None = None,
    *,
    level: float = 0.95,
    seed: int = 0,
) -> Domain:
    """Leverage, Hotelling's T² and Q of new rows, under a PCR, PLS or PLSDA fitted to X and y.

    Training rows sit closer to their own model than new rows can. So each limit is the `level`
    quantile of the known rows' distances while held out. At 0.95, each limit is passed by about
    one ordinary new row in twenty.
    """
    if not isinstance(model, LatentModel):
        raise TypeError(f"The model must be a PCR, PLS or PLSDA, not a {type(model).__name__}.")
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level}.")
    data = Data.checked(model, X, y, groups)
    new = np.atleast_2d(inputs.numbers(X_new, "X_new"))

    def distances(train: np.ndarray | slice, rows: np.ndarray) -> np.ndarray:
        fit = clone(model).fit(data.X[train], data.y[train])
        q = fit.q_residuals(rows)
        # With as many components as columns, all that is left of a row is rounding error.
        q[q < 1e-18 * (((rows - fit.x_mean_) / fit.x_scale_) ** 2).sum(axis=1)] = 0
        return np.array([fit.leverage(rows), fit.hotelling_t2(rows), q])

    known = np.hstack([distances(train, data.X[test]) for train, test in data.folds(cv, seed)])
    leverage, t2, q = distances(slice(None), new)
    _, t2_limit, q_limit = np.quantile(known, level, axis=1).tolist()
    return Domain(leverage, t2, q, t2_limit, q_limit, known[1], known[2])

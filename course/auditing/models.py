"""The model that the audit fits when it is given none: PLS, on columns prepared to suit."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline

from course.auditing.table import Table
from course.fits.latent import PLS, PLSDA

MOST_COMPONENTS, MOST_BUMPS = 25, 150


class Prepare(TransformerMixin, BaseEstimator):
    """Fills gaps with the training mean, scales if asked, and adds columns that let a fit bend.

    Each added column is a Gaussian bump round one training row, less what a straight fit could do
    already. They are small, so PLS takes up the straight part first. y is never looked at.
    """

    def __init__(self, scale: bool = True, bumps: int = 0) -> None:
        self.scale = scale
        self.bumps = bumps

    def fit(self, X: Any, y: Any = None) -> Self:
        X = np.asarray(X, dtype=float)
        self.mean_ = np.nansum(X, axis=0) / np.maximum(np.isfinite(X).sum(axis=0), 1)
        spread = np.nan_to_num(X - self.mean_).std(axis=0)
        self.scale_ = np.where(spread > 1e-12 * np.abs(self.mean_), spread, np.inf) ** self.scale
        if self.bumps:
            Z = self._standard(X)
            self.centres_ = np.random.RandomState(0).permutation(Z)[: self.bumps]
            # Overlapping bumps say nearly the same thing. This mix of them does not.
            sizes, axes = np.linalg.eigh(self._bumps(self.centres_))
            self.mix_ = axes / np.sqrt(np.maximum(sizes, 1e-8))
            self.straight_ = np.linalg.pinv(Z, 1e-3) @ self._bumps(Z)
        return self

    def transform(self, X: Any) -> np.ndarray:
        Z = self._standard(np.asarray(X, dtype=float))
        if not self.bumps:
            return Z
        return np.hstack([Z, 0.3 * (self._bumps(Z) - Z @ self.straight_) @ self.mix_])

    def _standard(self, X: np.ndarray) -> np.ndarray:
        return np.nan_to_num(X - self.mean_) / self.scale_

    def _bumps(self, Z: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(Z, self.centres_, "sqeuclidean") / (2 * Z.shape[1]))


def default_model(table: Table, fewest_rows: int) -> tuple[Any, str]:
    """The model and its description. `fewest_rows` is the smallest training set it will meet."""
    n, p = table.features.shape
    scale = table.kind != "spectra"
    # With few rows to a column, a straight fit is all that the data can fix.
    bumps = MOST_BUMPS if scale and p <= min(n / 4, 100) else 0
    most = min(MOST_COMPONENTS, fewest_rows - 1, 3 + 5 * p if bumps else p)
    pls, name = (PLSDA, "PLS-DA") if table.classification else (PLS, "PLS")
    name += f" on {p} {'standardised column' if scale else 'mean-centred channel'}{'s' * (p > 1)}"
    if bumps:
        name += " and Gaussian basis functions of them"
    elif not table.has_gaps:
        return pls(most, scale), name
    return make_pipeline(Prepare(scale, bumps), pls(most)), name


def picks_columns(model: Any) -> bool:
    """Whether the model chooses its own columns from a table, perhaps text ones."""
    return any(isinstance(part, ColumnTransformer) for part in model.get_params().values())


def own_model(table: Table, model: Any) -> tuple[Any, str]:
    """The user's model and its description. A pipeline is trusted to fill gaps for itself."""
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    name = " followed by ".join(type(step).__name__ for step in steps)
    if table.has_gaps and not (isinstance(model, Pipeline) or picks_columns(model)):
        return make_pipeline(SimpleImputer(keep_empty_features=True), model), name
    return model, name

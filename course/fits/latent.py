"""PCR, PLS and PLS-DA as scikit-learn estimators."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from course import inputs
from course.fits.components import check_count
from course.fits.pcr import fit_pcr
from course.fits.pls import fit_pls


class RankWarning(UserWarning):
    """Fewer components exist than were asked for."""


def warn_of_rank(found: int, asked: int) -> None:
    if found < asked:
        message = (
            f"Stopped at {found} of {asked} components: X has reached its numerical rank "
            "(duplicate or constant columns, or repeated rows), or nothing of y is left to fit. "
            "Further components change no prediction."
        )
        warnings.warn(message, RankWarning, stacklevel=3)


class LatentModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A linear model on a few scores of X. X is always centred; `scale=True` also scales it.

    After fitting, with Z = (X − x_mean_) / x_scale_:

        x_scores_ = Z @ x_rotations_           Z ≈ x_scores_ @ x_loadings_.T
        predictions = X @ coef_.T + intercept_ = y_mean_ + x_scores_ @ y_loadings_.T

    `explained_variance_ratio_` and `y_explained_variance_ratio_` give each component's share of
    the variance of Z and of y. `n_components_` is how many components there turned out to be.
    """

    algorithm = staticmethod(fit_pls)

    def __init__(self, n_components: int = 2, scale: bool = False) -> None:
        self.n_components = n_components
        self.scale = scale

    def _fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        check_count(inputs.whole_number(self.n_components, "n_components", 0), *X.shape)
        several = Y.ndim == 2
        Y = Y.reshape(len(X), -1).astype(float)
        fit = self._components = self.algorithm(X, Y, self.n_components, self.scale)
        found = self.n_components_ = self._n_features_out = int(fit.found[0])
        warn_of_rank(found, self.n_components)

        self.x_mean_, self.x_scale_, self.y_mean_ = fit.x_mean[0], fit.x_scale[0], fit.y_mean[0]
        R, P, Q = (each[0, :found].T for each in (fit.R, fit.P, fit.Q))
        self.x_rotations_, self.x_loadings_, self.y_loadings_ = R, P, Q
        Z = self._standard(X)
        self.x_scores_ = Z @ R
        coef = Q @ R.T / self.x_scale_
        self.coef_ = coef if several else coef[0]
        self.intercept_ = (self.y_mean_ if several else self.y_mean_[0]) - self.coef_ @ self.x_mean_

        variances = self.x_scores_.var(axis=0)
        x_shares = variances * (P**2).sum(axis=0)
        y_shares = variances * (Q**2).sum(axis=0)
        self.explained_variance_ratio_ = x_shares / (np.vdot(Z, Z) / len(Z))
        self.y_explained_variance_ratio_ = y_shares / (Y.var(axis=0).sum() or 1.0)
        return self

    def _rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float)

    def _standard(self, X: np.ndarray) -> np.ndarray:
        return (X - self.x_mean_) / self.x_scale_ if self.scale else X - self.x_mean_

    def _responses(self, X: ArrayLike) -> np.ndarray:
        X = self._rows(X)
        return self._components.predict_all(X[None])[0]

    def predict_all(self, X: ArrayLike) -> np.ndarray:
        """Predictions at every count: entry a uses a components, and entry 0 none."""
        responses = self._responses(X)
        return responses if self.coef_.ndim == 2 else responses[:, :, 0]

    def predict(self, X: ArrayLike, n_components: int | None = None) -> np.ndarray:
        """Predictions with all the components, or with the first `n_components`."""
        count = self.n_components if n_components is None else n_components
        if inputs.whole_number(count, "n_components", 0) > self.n_components:
            raise ValueError(f"{count} components were asked of a fit of {self.n_components}.")
        return self.predict_all(X)[count]

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The scores of these rows."""
        return self._standard(self._rows(X)) @ self.x_rotations_

    def leverage(self, X: ArrayLike) -> np.ndarray:
        """1/n + T²/(n − 1). Over the n training rows it sums to the components plus one."""
        t2 = self.hotelling_t2(X)
        n = len(self.x_scores_)
        return 1 / n + t2 / (n - 1)

    def hotelling_t2(self, X: ArrayLike) -> np.ndarray:
        """The squared distance from the centre along the components, in standard deviations."""
        scores = self._standard(self._rows(X)) @ self.x_rotations_
        return (scores**2 / self.x_scores_.var(axis=0, ddof=1)).sum(axis=1)

    def q_residuals(self, X: ArrayLike) -> np.ndarray:
        """The sum of squares of the part of each row that the components cannot rebuild."""
        Z = self._standard(self._rows(X))
        return ((Z - Z @ self.x_rotations_ @ self.x_loadings_.T) ** 2).sum(axis=1)


class _LatentRegression(MultiOutputMixin, RegressorMixin, LatentModel):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        return self._fit(np.asarray(X), np.asarray(y))


class PLS(_LatentRegression):
    """Partial least squares: each component follows the covariance of X with y."""


class PCR(_LatentRegression):
    """Principal component regression: each component follows the variance of X alone."""

    algorithm = staticmethod(fit_pcr)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the first few components need not concern y
        return tags


class PLSDA(ClassifierMixin, LatentModel):
    """PLS on a 0/1 column for each class. A row goes to the class whose column is highest."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        return self._fit(np.asarray(X), indicators(np.asarray(y), self.classes_))

    def predict_all(self, X: ArrayLike) -> np.ndarray:
        responses = self._responses(X)
        return highest(responses, self.classes_)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The predicted 0/1 columns. With two classes, the second less the first."""
        responses = self._responses(X)[-1]
        return responses[:, 1] - responses[:, 0] if len(self.classes_) == 2 else responses


def indicators(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return (labels[:, None] == classes).astype(float)


def highest(responses: np.ndarray, classes: np.ndarray) -> np.ndarray:
    # Rounded, so that a tie between equally large classes falls the same way everywhere.
    return classes[responses.round(12).argmax(axis=-1)]

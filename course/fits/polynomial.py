"""Least-squares polynomials in one variable."""

from typing import Self

import numpy as np
from numpy.polynomial import Legendre, legendre, polyutils
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from course import inputs


class Polynomial(RegressorMixin, BaseEstimator):
    """y ≈ coef_[0] + coef_[1]·x + coef_[2]·x² + …

    Raw powers of x are so alike that a fit to them loses most of its digits. The fit therefore
    maps x to −1 … 1 and uses Legendre polynomials, which span the same curves.
    """

    def __init__(self, degree: int = 1) -> None:
        self.degree = degree

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        x, y = _one_column(X, "x"), _one_column(y, "y")
        inputs.same_length(x=x, y=y)
        distinct = np.unique(x)
        if inputs.whole_number(self.degree, "degree", 0) >= len(distinct):
            raise ValueError(
                f"A polynomial of degree {self.degree} needs {self.degree + 1} different x values "
                f"to fix it, but its {len(x)} training rows have {len(distinct)}."
            )
        self.n_features_in_ = 1
        self.domain_ = distinct[[0, -1]] if len(distinct) > 1 else np.array([-1.0, 1.0])

        # A QR decomposition takes the terms in order, so one solves every lower degree too. With y
        # as the last column, that column of R holds Qᵀy. Column d of `terms_` is degree d's fit.
        columns = np.vstack([self._basis(x).T, y]).T
        R = np.asarray(np.linalg.qr(columns, mode="r"))[: self.degree + 1]
        self.terms_ = np.linalg.solve(R[:, :-1], np.triu(np.outer(R[:, -1], np.ones(len(R)))))
        return self

    @property
    def coef_(self) -> np.ndarray:
        """The coefficients, in ascending powers of the raw x."""
        curve = Legendre(self.terms_[:, -1], self.domain_)
        powers = curve.convert(kind=np.polynomial.Polynomial).coef
        return np.pad(powers, (0, len(self.terms_) - len(powers)))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_all(X)[-1]

    def predict_all(self, X: ArrayLike) -> np.ndarray:
        """Predictions at every degree: row d belongs to the fit of degree d."""
        check_is_fitted(self)
        return self.terms_.T @ self._basis(_one_column(X, "x")).T

    def _basis(self, x: np.ndarray) -> np.ndarray:
        return legendre.legvander(polyutils.mapdomain(x, self.domain_, (-1, 1)), self.degree)


def _one_column(values: ArrayLike, name: str) -> np.ndarray:
    array = inputs.numbers(np.atleast_1d(values), name)
    if array.size != len(array):
        raise ValueError(f"A Polynomial takes one {name} for each row, not shape {array.shape}.")
    return array.ravel()

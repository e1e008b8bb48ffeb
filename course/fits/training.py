"""X as each of several training sets sees it, without a copy for each."""

from functools import cached_property

import numpy as np

from course.fits.components import deviations

FEW_FITS = 24  # up to here, BLAS is half as fast again with the large matrix first


class Table:
    """X, and the sums over all its rows that every training set can start from."""

    def __init__(self, X: np.ndarray, has_own_columns: bool = True) -> None:
        self.X, self.has_own_columns = X, has_own_columns

    def rows(self, which: np.ndarray) -> np.ndarray:
        """X[which], without a copy if that is all of X."""
        is_all = which.shape == (1, len(self.X)) and (np.diff(which) == 1).all()
        return self.X[None] if is_all else self.X.take(which, axis=0)

    @cached_property
    def squared(self) -> np.ndarray:
        return self.X * self.X

    @cached_property
    def column_squares(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.X, self.X)

    @cached_property
    def cross_product(self) -> np.ndarray:
        return self.X.T @ self.X


class TrainingSets:
    """Each set has only its own rows, centred on its own means and, if asked, scaled.

    `masks` has a row for each set: 1 for the rows that it trains on, and 0 for the others.
    """

    def __init__(self, table: Table, masks: np.ndarray, scale: bool) -> None:
        self.table, self.masks, self._scale = table, masks, scale
        self.counts = masks.sum(axis=1, keepdims=True)
        sums, squares = self._sums()
        self.means = sums / self.counts
        self.squares = squares - sums * self.means
        self.scales = deviations(self.squares, self.counts, scale)

    def _sums(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each column over each set's rows, and of its squares."""
        if len(self.masks) == 1 and self.masks.all():
            return self.masks @ self.table.X, self.table.column_squares[None]
        return _product(self.masks, self.table.X), _product(self.masks, self.table.squared)

    def _scaled(self, vectors: np.ndarray) -> np.ndarray:
        return vectors / self.scales if self._scale else vectors

    def centre_likewise(self, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each set, Y less its training mean and 0 in the other rows; and that mean."""
        mean = self.masks @ Y.T / self.counts
        centred = Y - mean[:, :, None]
        centred *= self.masks[:, None]
        return centred, mean

    def covariances(self, Y: np.ndarray) -> np.ndarray:
        """YᵀX for a Y from `centre_likewise`, as (sets, responses, columns)."""
        YtX = _product(Y.reshape(-1, Y.shape[2]), self.table.X).reshape(*Y.shape[:2], -1)
        return YtX / self.scales[:, None]

    def times(self, r: np.ndarray) -> np.ndarray:
        """X r, with 0 in the rows that a set does not train on."""
        r = self._scaled(r)
        t = _product(r, self.table.X.T)
        t -= np.vecdot(r, self.means)[:, None]
        t *= self.masks
        return t

    def transposed_times(self, t: np.ndarray) -> np.ndarray:
        """Xᵀt. The means drop out, as t sums to 0."""
        return self._scaled(_product(t, self.table.X))


class CrossProducts(TrainingSets):
    """Works from XᵀX of all the rows, less the part of those that a set does not train on."""

    def _sums(self) -> tuple[np.ndarray, np.ndarray]:
        table, unused = self.table, self.masks == 0
        n, p = table.X.shape
        most = n - int(self.counts.min())
        # A few unused rows are kept as they are, and many as their own cross-product.
        self._few = 2 * most < p
        self._out = np.zeros((len(unused), most if self._few else p, p))
        for out, which in zip(self._out, unused, strict=True):
            rows = table.X.compress(which, axis=0)
            out[: len(rows) if self._few else p] = rows if self._few else rows.T @ rows
        if not self._few and (unused.sum(axis=0) == 1).all():  # the folds add up to the whole
            table.cross_product = self._out.sum(axis=0)
        table.column_squares = np.diag(table.cross_product)
        out = (self._out**2).sum(axis=1) if self._few else np.diagonal(self._out, 0, 1, 2)
        return _product(self.masks, table.X), table.column_squares - out

    def cross_product_times(self, r: np.ndarray) -> np.ndarray:
        """(XᵀX) r."""
        r = self._scaled(r)
        out = r[:, None] @ self._out.mT
        product = _product(r, self.table.cross_product)
        product -= (out @ self._out if self._few else out)[:, 0]
        product -= self.means * (self.counts * np.vecdot(r, self.means)[:, None])
        return self._scaled(product)


def _product(thin: np.ndarray, large: np.ndarray) -> np.ndarray:
    return (large.T @ thin.T).T.copy() if 1 < len(thin) <= FEW_FITS else thin @ large

"""XᵀX·r for many training sets at once: the one large product that PLS needs.

`choose` turns to a batch of training sets, given as masks over the rows, and returns each one's
column means and centred sums of squares. `times` then gives Xᵀt and tᵀt for the scores t = X·r,
with X centred on each set's own means.
"""

import numpy as np


class RowProducts:
    """Multiplies by X and then by Xᵀ. It keeps the most digits, and suits any shape."""

    # A direction whose variance is below this share of its columns' variance is rounding error.
    tolerance = 1e-18

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        self._squared = X * X
        self.total_squares = self._squared.sum(axis=0)

    def choose(self, masks: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._masks, self._means = masks, _product(masks, self.X) / counts
        return self._means, _product(masks, self._squared) - counts * self._means**2

    def times(self, r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        t = _product(r, self.X.T)
        t -= np.vecdot(r, self._means)[:, None]
        t *= self._masks
        return _product(t, self.X), np.vecdot(t, t)


class TotalProducts:
    """Forms XᵀX once, and takes each set's unused rows out of it. Far quicker on tall data."""

    # XᵀX has half the digits of X, so weaker directions are left to RowProducts.
    tolerance = 1e-8

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        self._sums = np.ones(len(X)) @ X
        self._total = np.empty(0)

    def choose(self, masks: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X, unused = self.X, masks == 0
        most, p = len(X) - int(counts.min()), X.shape[1]
        # A few unused rows are kept as they are, and many as their own cross-product.
        self._few = 4 * most < p
        self._out = np.zeros((len(masks), most if self._few else p, p))
        sums = np.empty((len(masks), p))
        for i, which in enumerate(unused):
            rows = X[which.nonzero()]
            sums[i] = self._sums - np.ones(len(rows)) @ rows
            self._out[i, : len(rows) if self._few else p] = rows if self._few else rows.T @ rows
        if not self._total.size:
            each_row_once = not self._few and np.all(unused.sum(axis=0) == 1)
            self._total = self._out.sum(axis=0) if each_row_once else X.T @ X
            self.total_squares = np.diag(self._total)

        self._means, self._set_sums = sums / counts, sums
        out = (self._out**2).sum(axis=1) if self._few else np.diagonal(self._out, 0, 1, 2)
        return self._means, self.total_squares - out - sums * self._means

    def times(self, r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        out = r[:, None] @ self._out.mT
        product = _product(r, self._total)
        product -= np.einsum("sh,shp->sp", out[:, 0], self._out) if self._few else out[:, 0]
        product -= self._set_sums * np.vecdot(r, self._means)[:, None]
        return product, np.vecdot(r, product)


Products = RowProducts | TotalProducts


def _product(thin: np.ndarray, large: np.ndarray) -> np.ndarray:
    """thin @ large. With few rows, BLAS is half as fast again the other way round."""
    return thin @ large if len(thin) > 24 else (large.T @ thin.T).T.copy()

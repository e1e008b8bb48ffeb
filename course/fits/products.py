"""XᵀX·r for many training sets at once: the one large product that PLS needs.

A training set is a row of `masks`: 1 for the rows of X that it trains on, 0 for the others.
"""

import numpy as np


class FromRows:
    """Multiplies by X and then by Xᵀ. It keeps the most digits, and suits any shape."""

    # A direction whose variance is below this share of its columns' variance is rounding error.
    tolerance = 1e-18

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        self._squared = X * X
        self.total_squares = self._squared.sum(axis=0)

    def choose(self, masks: np.ndarray) -> np.ndarray:
        """Turn to these training sets. Returns the sum of squares of each column in each."""
        self._masks = masks
        return masks @ self._squared

    def times(self, r: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Xᵀt and tᵀt for the scores t = X·r, with X centred on each training set's means."""
        t = r @ self.X.T
        t -= np.vecdot(r, means)[:, None]
        t *= self._masks
        return t @ self.X, np.vecdot(t, t)


class FromTotal:
    """Forms XᵀX once, and takes each set's unused rows out of it. Far quicker on tall data."""

    # XᵀX has half the digits of X, so weaker directions are left to FromRows.
    tolerance = 1e-9

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        self._total = X.T @ X
        self.total_squares = np.diag(self._total)

    def choose(self, masks: np.ndarray) -> np.ndarray:
        unused = [np.flatnonzero(mask == 0) for mask in masks]
        self._counts = masks.sum(axis=1)
        most, p = max(map(len, unused)), self.X.shape[1]
        self._few_rows = 4 * most < p
        self._unused = np.zeros((len(masks), most if self._few_rows else p, p))
        for place, rows in zip(self._unused, unused, strict=True):
            block = self.X[rows]
            if self._few_rows:
                place[: len(rows)] = block
            else:
                np.matmul(block.T, block, out=place)
        if self._few_rows:
            return self.total_squares - (self._unused**2).sum(axis=1)
        return self.total_squares - np.diagonal(self._unused, axis1=1, axis2=2)

    def times(self, r: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        unused = r[:, None] @ self._unused.mT
        if self._few_rows:
            unused = unused @ self._unused
        product = r @ self._total - unused[:, 0]
        product -= means * (self._counts * np.vecdot(r, means))[:, None]
        return product, np.vecdot(r, product)

"""Where rounding error would decide a fit. A float has about 16 digits."""

import numpy as np

from course.fits.components import Components
from course.fits.training import CrossProducts, TrainingSets

# A direction is rounding error if its variance is below this share of its columns' variance.
WEAKEST = 1e-18
# XᵀX squares the numbers, and so has half the digits of X. It can be trusted only this far.
WEAKEST_IN_CROSS_PRODUCTS = 1e-8
# Nothing of y is left to fit once no column's squared correlation with it is above about this.
NOTHING_LEFT = 1e-28
# When the covariances have shrunk to this share of their first size, rounding begins to show.
LITTLE_LEFT = 1e-6
# Fits that share X take their sums from those of all the rows. That fails if the training rows
# hold less than this share of a column's variation, as when a wild outlier is held out.
DROWNED = 1e-4
# X has no direction left when the components rebuild this share of every column.
ALL_OF_X = 0.999999


def little_remains(covariances: np.ndarray, at_first: np.ndarray) -> bool:
    return bool(np.count_nonzero(covariances < LITTLE_LEFT * at_first))


def square_root(products: np.ndarray) -> np.ndarray | None:
    """The L with LLᵀ = products, or None if those have lost some direction to rounding."""
    try:
        root = np.linalg.cholesky(products)
    except np.linalg.LinAlgError:
        return None
    is_whole = np.diag(root).min() ** 2 > WEAKEST_IN_CROSS_PRODUCTS * np.trace(products)
    return root if is_whole else None


def without_rounding_error(
    X: TrainingSets,
    Y: np.ndarray,
    y_mean: np.ndarray,
    R: np.ndarray,
    P: np.ndarray,
    Q: np.ndarray,
    tt: np.ndarray,
    remaining: np.ndarray,
) -> Components:
    """The fits of `pls`, with zeros from the first component that is only rounding error."""
    squares = X.squares / X.scales**2
    # What tᵀt would be if the columns in t did not cancel: the size that rounding is relative to.
    size = np.einsum("fap,fap,fp->fa", R, R, squares)
    uncorrelated = NOTHING_LEFT * R.shape[2] * np.vecdot(Y, Y).sum(axis=1, keepdims=True)
    has_y = remaining**2 > uncorrelated * size / np.vecdot(R, R)
    has_x = tt > (WEAKEST_IN_CROSS_PRODUCTS if isinstance(X, CrossProducts) else WEAKEST) * size
    real = np.logical_and.accumulate(has_x & has_y, axis=1)
    found, at_rank = real.sum(axis=1), np.zeros(len(R), dtype=bool)
    is_precise = (X.squares >= DROWNED * X.table.column_squares).all(axis=1)
    is_precise |= not X.table.has_own_columns  # turned ones were checked for outliers as a whole
    for fit in np.flatnonzero(found < real.shape[1]):
        count = found[fit]
        at_rank[fit] = all(tt[fit, :count] @ P[fit, :count] ** 2 >= ALL_OF_X * squares[fit])
        is_precise[fit] &= has_x[fit, count] or not has_y[fit, count]
        R[fit, count:] = P[fit, count:] = Q[fit, count:] = 0
    return Components(X.means, X.scales, y_mean, R, P, Q, found, at_rank, is_precise)

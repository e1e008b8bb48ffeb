"""Principal component regression: on the directions in which X varies most, whatever Y does."""

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

from course.fits.components import Components, centred, deviations, signed
from course.fits.precision import WEAKEST, WEAKEST_IN_CROSS_PRODUCTS

LARGE = 600  # rows of a cross-product, from which it pays to find only its first few axes


def fit_pcr(X: np.ndarray, Y: np.ndarray, n_components: int, scale: bool) -> Components:
    Z, x_mean = centred(X)
    x_scale = deviations(np.einsum("ij,ij->j", Z, Z), len(X), scale)
    axes = signed(_principal_axes(Z / x_scale if scale else Z, n_components))
    R, found = np.zeros((1, n_components, X.shape[1])), np.array([len(axes)])
    R[0, : len(axes)] = axes  # they are at right angles, so each is its own loading: P = R
    no_y, at_rank = np.empty(0), found < n_components
    fit = Components(x_mean[None], x_scale[None], no_y, R, R, no_y, found, at_rank, found >= 0)
    return regressed(fit, X, Y)


def regressed(fit: Components, X: np.ndarray, Y: np.ndarray) -> Components:
    """The same components, with the slope of Y against each one's scores."""
    Y, y_mean = centred(Y)
    T = fit.scores(X).mT
    squares = np.vecdot(T, T)[:, :, None]
    return fit._replace(y_mean=y_mean[None], Q=T @ Y / np.where(squares > 0, squares, 1))


def _principal_axes(X: np.ndarray, count: int) -> np.ndarray:
    """The first `count` axes as rows, or as many as there are."""
    if count == 0:
        return X[:0]
    # The smaller of XᵀX and XXᵀ is the quick way to them, but it has only half the digits.
    wide = X.shape[1] > len(X)
    squares, vectors = _leading(X @ X.T if wide else X.T @ X, count)
    if squares[-1] > WEAKEST_IN_CROSS_PRODUCTS * squares[0]:
        return vectors @ X / np.sqrt(squares)[:, None] if wide else vectors

    _, sizes, axes = np.linalg.svd(X, full_matrices=False)
    sizes, axes = sizes[:count], axes[:count]
    # An axis is rounding error if it is tiny beside the first, or beside the columns that it mixes.
    real = sizes**2 > WEAKEST * (axes**2 @ (X**2).sum(axis=0))
    return axes[real & (sizes > 1e-14 * sizes[0])]


def _leading(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, with their eigenvectors as rows."""
    size = len(matrix)
    if size > LARGE:
        with threadpool_limits(1):  # or scipy's threads and numpy's fight over the cores
            values, vectors = linalg.eigh(matrix, subset_by_index=(size - count, size - 1))
    else:
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors.T[::-1][:count]

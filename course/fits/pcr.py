"""Principal component regression: on the directions in which X varies most, whatever Y does."""

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

from course.fits.components import Components, centred, deviations, signed
from course.fits.products import RowProducts, TotalProducts


def fit_pcr(X: np.ndarray, Y: np.ndarray, n_components: int, scale: bool) -> Components:
    X, x_mean = centred(X)
    Y, y_mean = centred(Y)
    x_scale = deviations(np.einsum("ij,ij->j", X, X), len(X), scale)
    if scale:
        X /= x_scale
    axes = signed(_principal_axes(X, n_components))
    scores = axes @ X.T
    y_loadings = scores @ Y / np.vecdot(scores, scores)[:, None]
    parts = (axes / x_scale, axes * x_scale, y_loadings)
    return Components(x_mean, x_scale, y_mean, *parts, at_rank=len(axes) < n_components)


def _principal_axes(X: np.ndarray, count: int) -> np.ndarray:
    """The first `count` axes as rows, or as many as there are."""
    if count == 0:
        return X[:0]
    # The smaller of XᵀX and XXᵀ is the quick way to them, but it has only half the digits.
    wide = X.shape[1] > len(X)
    squares, vectors = _leading(X @ X.T if wide else X.T @ X, count)
    if squares[-1] > TotalProducts.tolerance * squares[0]:
        return vectors @ X / np.sqrt(squares)[:, None] if wide else vectors

    _, sizes, axes = np.linalg.svd(X, full_matrices=False)
    sizes, axes = sizes[:count], axes[:count]
    # An axis is rounding error if it is tiny beside the first, or beside the columns that it mixes.
    real = sizes**2 > RowProducts.tolerance * (axes**2 @ (X**2).sum(axis=0))
    return axes[real & (sizes > 1e-14 * sizes[0])]


def _leading(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, with their eigenvectors as rows."""
    size = len(matrix)
    if size > 600:  # finding only a few pays on a large matrix
        with threadpool_limits(1):  # or scipy's threads and numpy's fight over the cores
            values, vectors = linalg.eigh(matrix, subset_by_index=(size - count, size - 1))
    else:
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors.T[::-1][:count]

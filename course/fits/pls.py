"""Partial least squares, by the kernel algorithm of Dayal and MacGregor (1997)."""

import numpy as np

from course.fits.components import Components, centred, deviations, signed
from course.fits.products import Products, RowProducts


def fit_pls(X: np.ndarray, Y: np.ndarray, n_components: int, scale: bool) -> Components:
    """A single fit is the case of one training set that holds every row."""
    X, x_mean = centred(X)
    Y, y_mean = centred(Y)
    (fit,), _ = pls(RowProducts(X), np.ones((1, len(X))), Y.T[None], n_components, scale)
    return fit._replace(x_mean=x_mean, y_mean=y_mean)


def pls(
    products: Products, masks: np.ndarray, Y: np.ndarray, n_components: int, scale: bool
) -> tuple[list[Components], np.ndarray]:
    """PLS for many training sets together. Every array has one set along its first axis.

    A row of `masks` is 1 for the rows that a set trains on, and Y is (sets, responses, rows).
    Also returns, for each set, whether it is precise. It is not if a direction was too weak for
    `products`, or if the rows left out hold so much of a column's variation that the rest drowns.
    """
    X = products.X
    (n_sets, n_responses, _), p = Y.shape, X.shape[1]
    counts = masks.sum(axis=1, keepdims=True)
    means, squares = products.choose(masks, counts)
    precise = np.all(squares >= 1e-4 * products.total_squares, axis=1)
    x_scale = deviations(squares, counts, scale)
    # Scaling X is the same as giving each of its columns this weight.
    emphasis = 1 / x_scale**2

    y_means = np.vecdot(Y, masks[:, None]) / counts
    Y = Y - y_means[:, :, None]
    Y *= masks[:, None]
    covariances = (Y.reshape(-1, len(X)) @ X).reshape(n_sets, n_responses, p)

    per_square = 1 / np.where(squares > 0, squares, np.inf)
    least_correlation = 1e-28 * p * np.vecdot(Y, Y).sum(axis=1)
    least_variance = products.tolerance * squares * emphasis**2

    # Stored component by component, so that each step writes to one stretch of memory.
    rotations, x_loadings = np.empty((2, n_components, n_sets, p)).swapaxes(1, 2)
    y_loadings = np.empty((n_sets, n_components, n_responses))
    score_squares = np.empty((n_sets, n_components))
    alive, found = np.ones(n_sets, dtype=bool), np.zeros(n_sets, dtype=int)
    for a in range(n_components):
        # The weights point where X covaries most with what is still unexplained of Y.
        c = _strongest(covariances, emphasis)
        c2 = c * c
        # Once no column correlates with that, a component would only fit rounding error.
        correlation = np.vecdot(c2, per_square)
        alive &= correlation > least_correlation
        if not alive.any():
            break
        length2 = np.where(alive, np.vecdot(c2, emphasis), 1)
        w = c * length2[:, None] ** -0.5
        if scale:
            w *= emphasis
        # Less their part along earlier components, they give scores orthogonal to earlier scores.
        # When little is left to fit, rounding calls for a second pass.
        r = w
        for _ in range(1 + np.any(correlation < 1e14 * least_correlation)):
            earlier = r[:, None] @ x_loadings[:, :a].mT @ rotations[:, :a]
            r = np.subtract(r, earlier[:, 0], out=rotations[:, a])
        Xt, tt = products.times(r)

        real = tt * length2 > np.vecdot(c2, least_variance)
        precise &= real | ~alive
        alive &= real
        found += alive
        score_squares[:, a] = tt
        share = 1 / np.where(alive, tt, np.inf)[:, None]
        np.multiply(Xt, share, out=x_loadings[:, a])
        y_loadings[:, a] = q = np.vecdot(covariances, r[:, None]) * share
        covariances -= q[:, :, None] * Xt[:, None]

    fits = []
    for i, k in enumerate(found.tolist()):
        P = x_loadings[i, :k]
        at_rank = k < n_components and all(score_squares[i, :k] @ P**2 >= 0.999999 * squares[i])
        parts = (rotations[i, :k], P, y_loadings[i, :k])
        fits.append(Components(means[i], x_scale[i], y_means[i], *parts, at_rank))
    return fits, precise


def _strongest(covariances: np.ndarray, emphasis: np.ndarray) -> np.ndarray:
    """For each set, the covariances with the mix of responses that covaries most with X."""
    if covariances.shape[1] == 1:
        return covariances[:, 0]
    mixes = np.linalg.eigh(covariances * emphasis[:, None] @ covariances.mT).eigenvectors
    return (signed(mixes[:, :, -1])[:, None] @ covariances)[:, 0]

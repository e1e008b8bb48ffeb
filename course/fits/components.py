"""The algorithms of PLS and PCR. Each finds directions in X, and regresses Y on their scores."""

from typing import NamedTuple

import numpy as np

from course.fits.products import FromRows, FromTotal


class Components(NamedTuple):
    """One fitted model, in the units of X and Y. The matrices have a row for each component."""

    x_mean: np.ndarray
    x_scale: np.ndarray
    y_mean: np.ndarray
    rotations: np.ndarray  # scores = (X − x_mean) @ rotations.T
    x_loadings: np.ndarray  # X ≈ x_mean + scores @ x_loadings
    y_loadings: np.ndarray  # Y ≈ y_mean + scores @ y_loadings
    at_rank: bool  # the components stopped early because X had no direction left

    def scores(self, X: np.ndarray) -> np.ndarray:
        return (X - self.x_mean) @ self.rotations.T

    def predict_all(self, X: np.ndarray, n_components: int) -> np.ndarray:
        """Predictions with 0 … n_components components. Past the rank, they stay as they are."""
        found = len(self.rotations)
        steps = np.zeros((n_components + 1, len(X), len(self.y_mean)))
        steps[0] = self.y_mean
        steps[1 : found + 1] = self.scores(X).T[:, :, None] * self.y_loadings[:, None]
        return steps.cumsum(axis=0)


def check_count(n_components: int, n_rows: int, n_columns: int) -> None:
    if n_components > (most := min(n_rows - 1, n_columns)):
        raise ValueError(
            f"{n_components} components were asked for, but a training set of {n_rows} sample(s) "
            f"and {n_columns} feature(s) allows at most {most}."
        )


def centred(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """X less its column means, and those means. A constant column becomes exactly zero."""
    shifted = X - X[0]
    offset = shifted.mean(axis=0)
    shifted -= offset
    return shifted, X[0] + offset


def _deviations(squares: np.ndarray, counts: np.ndarray | int, scale: bool) -> np.ndarray:
    """What to divide each column by: its standard deviation, or 1 if unscaled or constant."""
    if not scale:
        return np.ones_like(squares)
    return np.sqrt(np.where(squares > 0, squares / np.maximum(counts - 1, 1), 1.0))


def pls(
    products: FromRows | FromTotal, masks: np.ndarray, Y: np.ndarray, n_components: int, scale: bool
) -> tuple[list[Components], np.ndarray]:
    """PLS for many training sets together, by the kernel algorithm of Dayal and MacGregor (1997).

    Every array has one training set along its first axis; Y is (sets, responses, rows).
    Also returns, for each set, whether it is precise. It is not if a direction was too weak for
    `products`, or if the rows left out hold so much of a column's variation that the rest drowns.
    """
    X = products.X
    (n_sets, n_responses, _), p = Y.shape, X.shape[1]
    counts = masks.sum(axis=1, keepdims=True)
    means = masks @ X / counts
    squares = products.choose(masks) - counts * means**2
    precise = np.all(squares >= 1e-4 * products.total_squares, axis=1)
    deviations = _deviations(squares, counts, scale)

    y_means = np.vecdot(Y, masks[:, None]) / counts
    Y = (Y - y_means[:, :, None]) * masks[:, None]
    covariances = (Y.reshape(-1, len(X)) @ X).reshape(n_sets, n_responses, p)

    inverse_squares = 1 / np.where(squares > 0, squares, np.inf)[:, None]
    rounding = 1e-26 * p * np.vecdot(Y, Y)

    rotations, x_loadings = np.zeros((2, n_sets, n_components, p))
    y_loadings = np.zeros((n_sets, n_components, n_responses))
    score_squares = np.zeros((n_sets, 1, n_components))
    alive = np.ones(n_sets, dtype=bool)
    found = np.zeros(n_sets, dtype=int)
    for a in range(n_components):
        # Once no column correlates with what is left of Y, a component would fit rounding error.
        alive &= (np.vecdot(covariances**2, inverse_squares) > rounding).any(axis=1)
        if not alive.any():
            break
        # The weights point where X covaries most with what is still unexplained of Y.
        w = _strongest(covariances / deviations[:, None]) / deviations
        # Less their part along earlier components, they give scores orthogonal to earlier scores.
        r = w - (w[:, None] @ x_loadings[:, :a].mT @ rotations[:, :a])[:, 0]
        Xt, tt = products.times(r, means)

        real = tt > products.tolerance * np.vecdot(w * w, squares)
        precise &= real | ~alive
        alive &= real
        found += alive
        score_squares[:, 0, a] = tt
        tt = np.where(alive, tt, np.inf)[:, None]
        rotations[:, a] = r
        x_loadings[:, a] = Xt / tt
        y_loadings[:, a] = np.vecdot(covariances, r[:, None]) / tt
        covariances -= y_loadings[:, a, :, None] * Xt[:, None]

    at_rank = ~alive
    rebuilt = (score_squares[at_rank] @ x_loadings[at_rank] ** 2)[:, 0]
    at_rank[~alive] = np.all(rebuilt >= (1 - 1e-6) * squares[at_rank], axis=1)
    each = zip(
        means, deviations, y_means, rotations, x_loadings, y_loadings, at_rank, found, strict=True
    )
    return [
        Components(m, s, y, R[:k], P[:k], Q[:k], end) for m, s, y, R, P, Q, end, k in each
    ], precise


def _strongest(covariances: np.ndarray) -> np.ndarray:
    """For each set, the unit vector along which its (responses × columns) matrix is largest."""
    if covariances.shape[1] == 1:
        w = covariances[:, 0]
    else:
        mix = np.linalg.eigh(covariances @ covariances.mT).eigenvectors[:, :, -1]
        w = (_signed(mix)[:, None] @ covariances)[:, 0]
    length = np.sqrt(np.vecdot(w, w))
    return w / np.where(length > 0, length, 1.0)[:, None]


def _signed(vectors: np.ndarray) -> np.ndarray:
    """Each row with its largest entry positive, for a direction's sign varies between machines."""
    largest = vectors[np.arange(len(vectors)), np.abs(vectors).argmax(axis=1)]
    return vectors * np.sign(largest)[:, None]


def fit_pls(X: np.ndarray, Y: np.ndarray, n_components: int, scale: bool) -> Components:
    """A single fit is the case of one training set that holds every row."""
    X, x_mean = centred(X)
    Y, y_mean = centred(Y)
    (fit,), _ = pls(FromRows(X), np.ones((1, len(X))), Y.T[None], n_components, scale)
    return fit._replace(x_mean=x_mean, y_mean=y_mean)


def fit_pcr(X: np.ndarray, Y: np.ndarray, n_components: int, scale: bool) -> Components:
    """Regression on the directions in which X varies most, whatever Y does."""
    X, x_mean = centred(X)
    Y, y_mean = centred(Y)
    deviations = _deviations(np.vecdot(X.T, X.T), len(X), scale)
    X /= deviations
    _, sizes, axes = np.linalg.svd(X, full_matrices=False)
    sizes, axes = sizes[:n_components], axes[:n_components]
    # An axis is rounding error if it is tiny beside the first, or beside the columns that it mixes.
    real = sizes**2 > FromRows.tolerance * (axes**2 @ np.vecdot(X.T, X.T))
    axes = _signed(axes[real & (sizes > 1e-14 * sizes.max(initial=0))])
    scores = axes @ X.T
    y_loadings = scores @ Y / np.vecdot(scores, scores)[:, None]
    parts = (axes / deviations, axes * deviations, y_loadings)
    return Components(x_mean, deviations, y_mean, *parts, at_rank=len(axes) < n_components)

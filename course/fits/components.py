"""What PLS and PCR have in common: directions in X, and a regression of Y on their scores."""

from typing import NamedTuple

import numpy as np


class Components(NamedTuple):
    """Fitted models, one after another along each array's first axis.

    With Z = (X − x_mean) / x_scale, the scores are T = Z Rᵀ. Then Z ≈ T P and Y ≈ y_mean + T Q.
    """

    x_mean: np.ndarray
    x_scale: np.ndarray
    y_mean: np.ndarray
    R: np.ndarray  # these three have a row for each component, of zeros past those `found`
    P: np.ndarray
    Q: np.ndarray
    found: np.ndarray
    at_rank: np.ndarray  # the components stopped early because X had no direction left
    is_precise: np.ndarray  # see precision.py

    def only(self, which: slice) -> "Components":
        return Components(*(part[which] for part in self))

    def scores(self, X: np.ndarray) -> np.ndarray:
        """T, as (fits, rows, components). X holds rows for each fit, or the same for all."""
        return ((X - self.x_mean[:, None]) / self.x_scale[:, None]) @ self.R.mT

    def predict_all(self, X: np.ndarray) -> np.ndarray:
        """Predictions with 0, 1, 2 … components, as (fits, counts, rows, responses)."""
        n_fits, n_components, n_responses = self.Q.shape
        uses = np.arange(n_components + 1)[:, None, None] > np.arange(n_components)
        slopes = (uses * self.Q.mT[:, None]).reshape(n_fits, len(uses) * n_responses, -1)
        if X.shape[1] > n_components:  # with many rows, it is less work to find coefficients first
            coefficients = slopes @ self.R / self.x_scale[:, None]
            predicted = coefficients @ X.mT
            predicted -= coefficients @ self.x_mean[:, :, None]
        else:
            predicted = slopes @ self.scores(X).mT
        predicted = predicted.reshape(n_fits, len(uses), n_responses, -1)
        predicted += self.y_mean[:, None, :, None]
        for fit in np.flatnonzero(self.found < n_components):  # a tie, to the last digit
            predicted[fit, self.found[fit] :] = predicted[fit, self.found[fit]]
        return predicted.mT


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


def deviations(squares: np.ndarray, counts: np.ndarray | int, scale: bool) -> np.ndarray:
    """What to divide each column by: its standard deviation, or 1 if unscaled or constant."""
    if not scale:
        return np.ones_like(squares)
    return np.sqrt(np.where(squares > 0, squares / np.maximum(counts - 1, 1), 1.0))


def signed(vectors: np.ndarray) -> np.ndarray:
    """Each row with its largest entry positive, for a direction's sign varies between machines."""
    largest = vectors[np.arange(len(vectors)), np.abs(vectors).argmax(axis=1)]
    return vectors * np.sign(largest)[:, None]

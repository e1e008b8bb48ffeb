"""What PLS and PCR have in common: directions in X, and a regression of Y on their scores."""

from typing import NamedTuple

import numpy as np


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
        scores = X @ self.rotations.T
        scores -= self.rotations @ self.x_mean
        return scores

    def predict_all(self, X: np.ndarray, n_components: int) -> np.ndarray:
        """Predictions with 0 … n_components components. Past the rank, they stay as they are."""
        uses = np.arange(n_components + 1)[:, None, None] > np.arange(len(self.rotations))
        slopes = (uses * self.y_loadings.T).reshape(len(uses) * len(self.y_mean), -1)
        if len(X) > X.shape[1]:  # with many rows, forming the coefficients first is less work
            products = slopes @ self.rotations @ X.T
        else:
            products = slopes @ (self.rotations @ X.T)
        at_the_mean = (slopes @ (self.rotations @ self.x_mean)).reshape(len(uses), 1, -1)
        predicted = products.reshape(len(uses), -1, len(X)).mT
        predicted += self.y_mean - at_the_mean
        return predicted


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

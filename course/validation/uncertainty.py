"""How sure a held-out error is. Related rows err alike, so a whole group counts as one unit."""

import numpy as np
from scipy import special

FEWEST_UNITS = 5  # fewer say too little about how much units differ
# A small sample often lacks the rare large errors, and its folds share their training rows. So its
# standard error is too low, and is raised by this over √n. The value comes from simulation.
WIDENING = 3.0


def standard_error(losses: np.ndarray, units: np.ndarray) -> tuple[float, int]:
    """Of the mean loss, from how much the units differ; and the number of units."""
    if losses.ndim > 1:
        raise ValueError("This needs a single response. Validate each on its own.")
    codes = np.unique(units, return_inverse=True)[1]
    if (n := int(codes.max()) + 1) < FEWEST_UNITS:
        raise ValueError(f"This needs {FEWEST_UNITS} held-out groups or rows, but there are {n}.")
    excess = np.bincount(codes, losses - losses.mean())
    return float(np.sqrt(excess @ excess * n / (n - 1)) / len(losses)), n


def mean_interval(losses: np.ndarray, units: np.ndarray, level: float) -> tuple[float, float]:
    """For a mean of squared or absolute errors."""
    error, n = standard_error(losses, units)
    if not (mean := float(losses.mean())):
        return 0.0, 0.0
    # An error cannot be negative, so the margin is a factor.
    margin = special.stdtrit(n - 1, (1 + level) / 2) * error * (1 + WIDENING / np.sqrt(n))
    factor = float(np.exp(margin / mean))
    return mean / factor, mean * factor


def rate_interval(
    wrong: np.ndarray, units: np.ndarray, n_rows: float, level: float
) -> tuple[float, float]:
    """For a share of wrong classes: Clopper and Pearson's, on the rows that they are worth."""
    (error, n), rate, tail = standard_error(wrong, units), float(wrong.mean()), (1 - level) / 2
    # The number of independent rows that would give this standard error (Korn and Graubard).
    worth = min(rate * (1 - rate) / error**2, n_rows) if error and rate < 1 else min(n, n_rows)
    worth *= (special.ndtri(tail) / special.stdtrit(n - 1, tail)) ** 2
    misses, hits = worth * rate, worth * (1 - rate)
    low = special.betaincinv(misses, hits + 1, tail) if rate > 0 else 0.0
    return float(low), float(special.betaincinv(misses + 1, hits, 1 - tail)) if rate < 1 else 1.0


def paired_test(
    differences: np.ndarray, units: np.ndarray, shared: float
) -> tuple[float, float, float]:
    """The 95% interval of the mean difference, and the p-value of a t-test that it is 0.

    The folds share their training rows, so their luck does not cancel as it would between separate
    experiments. Following Nadeau and Bengio, the variance grows by the share `shared`: the rows
    tested over the rows trained on.
    """
    error, n = standard_error(differences, units)
    error, mean = error * np.sqrt(1 + shared), float(differences.mean())
    margin = float(special.stdtrit(n - 1, 0.975) * error)
    p_value = 2 * special.stdtr(n - 1, -abs(mean) / error) if error else float(mean == 0)
    return mean - margin, mean + margin, float(p_value)

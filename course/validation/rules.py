"""The two rules that choose a complexity from its cross-validated losses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from course import inputs
from course.splits.folds import Split, held_out_rows
from course.validation.data import Data
from course.validation.held_out import fold_means

RULES = ("min", "one_se")


class FoldLosses(NamedTuple):
    """The mean loss in each fold, as (folds, candidates) or (folds, candidates, responses)."""

    means: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, data: Data, folds: Sequence[Split], predicted: np.ndarray) -> "FoldLosses":
        """`predicted` has a row for each candidate, with one fold's predictions after another."""
        rows, sizes = held_out_rows(folds)
        return cls(fold_means(data.losses(rows, predicted), sizes, axis=1), sizes)

    def pooled(self) -> np.ndarray:
        """The mean loss of each candidate, over all held-out rows."""
        return (self.means.T * self.sizes).sum(axis=-1).T / self.sizes.sum()

    def choose(self, rule: str) -> int:
        """The position of the candidate that the rule picks. Responses count alike."""
        inputs.one_of(rule, "rule", *RULES)
        means = self.means if self.means.ndim == 2 else self.means.mean(axis=2)
        pooled = self.sizes @ means
        if not np.isfinite(pooled).all():
            raise ValueError("The model predicted NaN or infinity, so no complexity can be chosen.")
        # Candidates that differ by rounding alone are tied, and the simplest of them wins.
        lowest = int(np.argmax(pooled <= pooled.min() * (1 + 1e-9) + pooled.max() * 1e-24))
        if rule == "min":
            return lowest
        if len(means) < 2:
            raise ValueError("The one-standard-error rule needs at least 2 folds, but there is 1.")
        average = means.mean(axis=0)
        standard_error = means[:, average.argmin()].std(ddof=1) / np.sqrt(len(means))
        return min(lowest, int(np.argmax(average <= average.min() + standard_error)))

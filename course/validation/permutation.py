"""The permutation test: how well does the same procedure do when y is shuffled?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.tables import Axes, Tabular, three_digits
from course.validation.candidates import Candidates
from course.validation.data import Data
from course.validation.progress import progress
from course.validation.rules import FoldLosses


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest(Tabular):
    measure: str  # "RMSE" or, for a classifier, "error rate" or "balanced error"
    observed: float  # the cross-validated error with the real y
    shuffled: np.ndarray  # and with each shuffled y

    @property
    def p_value(self) -> float:
        """The share of runs that did as well as the real y, which counts as one of them."""
        as_good = np.count_nonzero(self.shuffled <= self.observed * (1 + 1e-9))
        return float((as_good + 1) / (len(self.shuffled) + 1))

    def to_frame(self) -> pd.DataFrame:
        errors = [self.observed, *np.quantile(self.shuffled, [0, 0.5, 1])]
        names = ["real y", "shuffled y, best", "shuffled y, median", "shuffled y, worst"]
        return pd.DataFrame({f"cross-validated {self.measure}": errors}, names)

    def _headline(self) -> str:
        return f"p = {three_digits(self.p_value)} from {len(self.shuffled)} shuffles"

    def plot(self, ax: Axes | None = None, *, unit: str = "") -> Axes:
        from course import plots

        xlabel = plots.with_unit(f"cross-validated {self.measure}", unit)
        return plots.null_distribution(self.shuffled, self.observed, xlabel=xlabel, ax=ax)


def permutation_test(
    model: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = None,
    groups: ArrayLike | None = None,
    *,
    n_permutations: int = 199,
    rule: str | None = None,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    balanced: bool = False,
    seed: int = 0,
) -> PermutationTest:
    """Cross-validate with the real y and with many shuffles of it, repeating every step.

    The steps of a pipeline are always refitted. Given a `rule` ("min" or "one_se"), or a
    `parameter` with `values`, the complexity is chosen afresh for every shuffle too. That keeps
    the p-value fair, but `observed` is then optimistic: take the error from `double_cv`.
    `balanced` makes each class count alike, so that skill on a rare one shows.
    """
    data = Data.checked(model, X, y, groups, balanced)
    is_one = hasattr(model, "fit") and rule is None and parameter is None and values is None
    candidates = Candidates.only(model) if is_one else Candidates.of(model, parameter, values)
    n_runs = inputs.whole_number(n_permutations, "n_permutations", 1) + 1
    real_folds = data.folds(cv, seed)
    # Folds that were stratified on the real classes would favour them over a shuffle.
    refold = data.classification and not isinstance(cv, Iterable)
    shortcuts = candidates.shortcuts(data, n_runs * len(real_folds))

    def error_with(y: np.ndarray) -> float:
        run = replace(data, y=y)
        folds = run.folds(cv, seed) if refold else real_folds
        losses = FoldLosses.of(run, folds, candidates.predict(run, folds, shortcuts=shortcuts))
        return float(data.error(np.mean(losses.pooled()[losses.choose(rule or "min")])))

    orders = progress(islice(shuffles(data.y, data.groups, seed), n_runs - 1), n_runs, "Shuffles")
    shuffled = np.array([error_with(data.y[rows]) for rows in orders])
    return PermutationTest(data.measure, error_with(data.y), shuffled)


def shuffles(y: np.ndarray, groups: np.ndarray | None, seed: int) -> Iterator[np.ndarray]:
    """Endless shuffles, as the row that each row takes its y from. Related rows move together.

    Where every group has a single y, the groups trade those values. Otherwise groups of equal
    size trade all their values, in random order.
    """
    random = np.random.RandomState(seed)
    codes = np.arange(len(y)) if groups is None else pd.factorize(groups)[0]
    _, first, sizes = np.unique(codes, return_index=True, return_counts=True)
    single_y = np.array_equal(y, y[first[codes]])
    group_by_group = np.lexsort((codes, sizes[codes]))
    while True:
        order = random.permutation(len(first))
        if single_y:
            yield first[order[codes]]
        else:
            rows = np.empty(len(y), dtype=int)
            rows[group_by_group] = np.lexsort((random.rand(len(y)), order[codes], sizes[codes]))
            yield rows

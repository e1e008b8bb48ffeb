"""The permutation test: how well does the same procedure do when y is shuffled?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, tee
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.fits.many import Task
from course.tables import Tabular, figure
from course.validation.candidates import Candidates
from course.validation.data import Data
from course.validation.progress import progress
from course.validation.rules import FoldLosses


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest(Tabular):
    measure: str  # "RMSE", or "error rate" for a classifier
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
        return f"p = {figure(self.p_value)} from {len(self.shuffled)} shuffles"

    def plot(self, ax: Any = None, *, unit: str = "") -> Any:
        from course import plots

        xlabel = plots.with_unit(f"cross-validated {self.measure}", unit)
        return plots.null_distribution(self.shuffled, self.observed, xlabel=xlabel, ax=ax)


def permutation_test(
    model: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    *,
    n_permutations: int = 199,
    rule: str | None = None,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    seed: int = 0,
) -> PermutationTest:
    """Cross-validate with the real y and with many shuffles of it, repeating every step.

    The steps of a pipeline are always refitted. Given a `rule` ("min" or "one_se"), or a
    `parameter` with `values`, the complexity is chosen afresh for every shuffle too. That keeps
    the p-value fair, but `observed` is then optimistic: take the error from `double_cv`.
    """
    data = Data.checked(model, X, y, groups)
    choosing = rule is not None or parameter is not None or values is not None
    candidates = Candidates.of(model, parameter, values) if choosing else Candidates(model)
    n_runs = inputs.whole_number(n_permutations, "n_permutations", 1) + 1
    real_folds = list(data.folds(cv, seed))
    # Folds that were stratified on the real classes would favour them over a shuffle.
    refold = data.classification and not isinstance(cv, Iterable)

    def runs() -> Iterator[list[Task]]:
        yield [Task(*split, data.y) for split in real_folds]
        for rows in islice(shuffles(data.y, data.groups, seed), n_permutations):
            shuffle = replace(data, y=data.y[rows])
            folds = shuffle.folds(cv, seed) if refold else real_folds
            yield [Task(*split, shuffle.y) for split in folds]

    to_fit, to_score = tee(runs())
    done = candidates.predict(data.X, (task for run in to_fit for task in run))
    errors = []
    for run in progress(to_score, n_runs, "Shuffles"):
        losses = FoldLosses.of(data, islice(done, len(run)))
        errors.append(data.error(np.mean(losses.pooled()[losses.choose(rule or "min")])))
    next(done, None)  # lets the stream end, and give any warning that it has
    return PermutationTest(data.measure, float(errors[0]), np.array(errors[1:]))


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

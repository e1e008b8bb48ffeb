"""Double cross-validation: inner folds choose the complexity, and outer folds judge the choice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from statistics import median_low, multimode
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.fits.many import Task
from course.splits.folds import Split, repeat_seeds
from course.tables import Tabular, read_only
from course.validation.candidates import Candidates
from course.validation.cross import held_out
from course.validation.data import Data
from course.validation.progress import progress
from course.validation.rules import RULES, FoldLosses


@dataclass(frozen=True, repr=False, eq=False)
class DoubleCV(Tabular):
    parameter: str
    complexities: tuple[Any, ...]
    chosen: np.ndarray  # the choice in each outer fold, repeat after repeat
    final: Any  # their mode or median
    model: Any  # fitted to all the rows at the final complexity
    outer: Any  # the outer predictions, with every measure that `cross_validate` gives
    repeat_errors: np.ndarray  # the RMSEP, or error rate, of each repeat

    @property
    def rmsep(self) -> Any:
        """The RMSE of all outer predictions, each made with its own fold's choice."""
        return self.outer.rmse

    @property
    def sep(self) -> Any:
        return self.outer.sep

    @property
    def predictions(self) -> np.ndarray:
        """The outer prediction of each row, in the first repeat."""
        return self.outer.predictions

    def to_frame(self) -> pd.DataFrame:
        table = self.outer.to_frame()
        table.insert(0, self.parameter, self.chosen)
        return table

    def _headline(self) -> str:
        return f"Final {self.parameter}: {self.final}. Outer loop: {self.outer._headline()}"

    def plot(self, ax: Any = None) -> Any:
        """How often each complexity was chosen. `outer.plot()` shows the predictions."""
        from course import plots

        counts = [self.chosen.tolist().count(value) for value in self.complexities]
        index = pd.Index(self.complexities, name=self.parameter, tupleize_cols=False)
        table = pd.DataFrame({"chosen": counts}, index)
        return plots.bars(table, ylabel="outer folds that chose it", ax=ax)


def double_cv(
    model: Any,
    X: Any,
    y: ArrayLike,
    outer: Any = 4,
    inner: Any = 10,
    repeats: int = 1,
    rule: str = "one_se",
    groups: ArrayLike | None = None,
    *,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    final: str = "mode",
    seed: int = 0,
) -> DoubleCV:
    """Estimate the error of the whole procedure, the choice of complexity included.

    Each outer training set gets a complexity curve of its own from `inner` folds, and `rule`
    picks from it. `groups` hold in both loops. The `final` complexity is the "mode" or the
    "median" of the choices; of two that tie, it is the simpler.
    """
    inputs.one_of(rule, "rule", *RULES)
    inputs.one_of(final, "final", "mode", "median")
    if inputs.whole_number(repeats, "repeats", 1) > 1 and not isinstance(outer, Integral):
        raise ValueError(f"To shuffle {repeats} repeats, `outer` must be a number of folds.")
    if not isinstance(inner, Integral) and (isinstance(inner, Iterable) or inner is None):
        raise ValueError("`inner` must be a number of folds or a splitter: its rows keep changing.")
    data = Data.checked(model, X, y, groups)
    candidates = Candidates.of(model, parameter, values)
    folds = [split for each in repeat_seeds(seed, repeats) for split in data.folds(outer, each)]

    tested, positions = [], []
    rounds = _rounds(data, candidates, folds, inner, seed, rule)
    for position, test, predicted in progress(rounds, len(folds), "Outer folds"):
        positions.append(position)
        tested.append((test, predicted))

    result = held_out(data, folds, tested)
    losses = data.losses(result.observed, result.predicted)
    position = min(multimode(positions)) if final == "mode" else median_low(positions)
    choices = pd.Series(candidates.values, dtype=object if None in candidates.values else None)
    return DoubleCV(
        parameter=str(candidates.parameter).rpartition("__")[2],
        complexities=candidates.values,
        chosen=read_only(choices.to_numpy()[positions]),
        final=candidates.values[position],
        model=candidates.model_at(position).fit(data.X, data.y),
        outer=result,
        repeat_errors=data.error(losses.reshape(repeats, -1, *data.y.shape[1:]).mean(axis=1)),
    )


def _rounds(
    data: Data, candidates: Candidates, folds: list[Split], inner: Any, seed: int, rule: str
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each outer fold: the position chosen, the held-out rows, and their predictions."""
    inner_folds = [data.folds(inner, seed, rows=train) for train, _ in folds]

    def tasks() -> Iterator[Task]:
        for (train, test), within in zip(folds, inner_folds, strict=True):
            yield from (Task(train[a], train[b], data.y) for a, b in within)
            if candidates.one_fit:
                yield Task(train, test, data.y)

    # All the fits go down one stream, so that PLS can work on many at a time.
    done = candidates.predict(data.X, tasks())
    for (train, test), within in zip(folds, inner_folds, strict=True):
        position = FoldLosses.of(data, islice(done, len(within))).choose(rule)
        if candidates.one_fit:
            yield position, test, next(done)[1][position]
        else:
            winner = Candidates(candidates.model_at(position))
            [(_, predicted)] = winner.predict(data.X, [Task(train, test, data.y)])
            yield position, test, predicted[0]
    next(done, None)  # lets the stream end, and give any warning that it has

"""Double cross-validation: inner folds choose the complexity, and outer folds judge the choice.

The lowest error of a complexity curve is too low, because the same held-out rows both chose the
winner and scored it. Here the rows that score a choice have had no part in making it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from statistics import median_low, multimode
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.metrics import Measure
from course.splits.folds import repeat_seeds
from course.tables import Axes, Tabular
from course.validation.candidates import Candidates
from course.validation.data import ALL, Data
from course.validation.held_out import HeldOut
from course.validation.progress import progress
from course.validation.rules import RULES, FoldLosses


def double_cv(
    model: Any,
    X: Any,
    y: ArrayLike,
    outer: Any = None,
    inner: Any = None,
    repeats: int = 1,
    rule: str = "one_se",
    groups: ArrayLike | None = None,
    *,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    final: str = "mode",
    balanced: bool = False,
    seed: int = 0,
) -> "DoubleCV":
    """Estimate the error of the whole procedure, the choice of complexity included.

    The candidates run from the simplest to the most complex. PLS(20) stands for 0 to 20
    components. For another model, name the `parameter` and its `values`. Given a list or a dict of
    models, the model and its complexity are chosen together.

    The `rule` "min" picks the lowest inner error. "one_se" picks the earliest candidate that comes
    within one standard error of it, as estimated from the spread between the inner folds.
    `balanced` makes every class count alike in the errors, however rare it is.

    There are 4 `outer` and 10 `inner` folds unless given, and `groups` stay whole in both. Each of
    the `repeats` shuffles the outer folds afresh. The `final` choice, for the model to use from
    now on, is the "mode" or the "median" of the outer folds' choices; in a tie, the earlier.
    """
    _check_settings(outer, inner, repeats, rule, final)
    data = Data.checked(model, X, y, groups, balanced)
    candidates = Candidates.of(model, parameter, values)
    seeds = repeat_seeds(seed, repeats)
    outer_folds = [split for each in seeds for split in data.folds(outer, each, usual=4)]

    # PLS and PCR can take steps 3 and 4 for all the folds at once, which gives the same numbers.
    ready = candidates.predict_by_shortcut(data, outer_folds)

    choices, predictions = [], []
    for train, test in progress(outer_folds, len(outer_folds), "Outer folds"):
        # 1. Cross-validate every candidate on the training rows alone. This is the inner loop.
        losses = inner_loop(candidates, data.only(train), inner, seed)
        # 2. Choose one, by its position among the candidates.
        choice = losses.choose(rule)
        choices.append(choice)
        if ready is not None:
            predictions.append(next(ready)[choice])
            continue
        # 3. Fit it to all the training rows.
        fit = data.fit(candidates.model_at(choice), train)
        # 4. Predict the test rows, which steps 1 to 3 never saw.
        predictions.append(data.predict(fit, test))

    held_out = HeldOut.of(data, outer_folds, np.concatenate(predictions))
    # A row's loss is its squared error, or 1 for a wrong class. One repeat follows another.
    by_repeat = np.split(data.losses(held_out.rows, held_out.predicted), repeats)
    # The folds may have chosen differently. So the errors judge the method, and not one candidate.
    position = min(multimode(choices)) if final == "mode" else median_low(choices)
    return DoubleCV(
        parameter=candidates.parameter,
        complexities=candidates.values,
        chosen=candidates.values_at(choices),
        final=candidates.values[position],
        model=data.fit(candidates.model_at(position), ALL),
        outer=held_out,
        repeat_errors=data.error(np.mean(by_repeat, axis=1)),
    )


def inner_loop(candidates: Candidates, training: Data, inner: Any, seed: int) -> FoldLosses:
    """An ordinary cross-validation of each candidate: its mean loss in each inner fold."""
    inner_folds = training.folds(inner, seed, usual=10)
    return FoldLosses.of(training, inner_folds, candidates.predict(training, inner_folds))


def _check_settings(outer: Any, inner: Any, repeats: int, rule: str, final: str) -> None:
    inputs.one_of(rule, "rule", *RULES)
    inputs.one_of(final, "final", "mode", "median")
    if inputs.whole_number(repeats, "repeats", 1) > 1 and not isinstance(outer, Integral | None):
        raise ValueError(f"To shuffle {repeats} repeats, `outer` must be a number of folds.")
    if isinstance(inner, Iterable):
        raise ValueError(
            "`inner` must be a number of folds or a splitter: each outer fold has other rows."
        )


@dataclass(frozen=True, repr=False, eq=False)
class DoubleCV(Tabular):
    parameter: str
    complexities: tuple[Any, ...]
    chosen: np.ndarray  # the choice in each outer fold, repeat after repeat
    final: Any  # their mode or median
    model: Any  # fitted to all the rows at the final complexity
    outer: HeldOut  # the outer predictions, with every measure that `cross_validate` gives
    repeat_errors: np.ndarray  # the RMSEP, or error rate, of each repeat

    @property
    def rmsep(self) -> Measure:
        """The RMSE of all outer predictions, each made with its own fold's choice."""
        return self.outer.rmse

    @property
    def sep(self) -> Measure:
        """The standard error of prediction: the spread of the outer errors about their mean."""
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

    def plot(self, ax: Axes | None = None) -> Axes:
        """How often each complexity was chosen. `outer.plot()` shows the predictions."""
        from course import plots

        counts = [self.chosen.tolist().count(value) for value in self.complexities]
        index = pd.Index(self.complexities, name=self.parameter, tupleize_cols=False)
        table = pd.DataFrame({"chosen": counts}, index)
        if self.parameter == "model":  # there are too many to name them all
            table = table[table["chosen"] > 0].rename(index=str)
        return plots.bars(table, ylabel="outer folds that chose it", ax=ax)

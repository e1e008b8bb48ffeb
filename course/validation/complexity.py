"""Training error beside cross-validated error, from the simplest model to the most complex."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course.splits.folds import Split
from course.tables import Axes, Tabular
from course.validation.candidates import Candidates
from course.validation.data import Data
from course.validation.held_out import by_response
from course.validation.rules import FoldLosses


@dataclass(frozen=True, repr=False, eq=False)
class ComplexityCurve(Tabular):
    """The errors have a row for each complexity, and a column for each of several responses."""

    parameter: str
    complexities: tuple[Any, ...]
    measure: str  # "RMSE" or, for a classifier, "error rate" or "balanced error"
    training_error: np.ndarray
    cv_error: np.ndarray
    fold_losses: np.ndarray  # each fold's mean squared error, or error rate, at each complexity
    fold_sizes: np.ndarray

    @property
    def rmsec(self) -> np.ndarray:
        """The RMSE of calibration: of the fit to all the rows, on those same rows."""
        return self._rmse(self.training_error)

    @property
    def rmsecv(self) -> np.ndarray:
        """The RMSE of cross-validation, pooled over the held-out rows."""
        return self._rmse(self.cv_error)

    def _rmse(self, errors: np.ndarray) -> np.ndarray:
        if self.measure != "RMSE":
            raise AttributeError("A classifier has no RMSE: see training_error and cv_error.")
        return errors

    def best(self, rule: str = "one_se") -> Any:
        """The complexity that a rule picks.

        "min": the lowest cross-validated error. "one_se": the simplest whose mean fold loss is
        within one standard error of the lowest mean fold loss.
        """
        return self.complexities[FoldLosses(self.fold_losses, self.fold_sizes).choose(rule)]

    def to_frame(self) -> pd.DataFrame:
        names = ("RMSEC", "RMSECV") if self.measure == "RMSE" else ("training error", "CV error")
        columns = by_response(names[0], self.training_error) | by_response(names[1], self.cv_error)
        index = pd.Index(self.complexities, name=self.parameter, tupleize_cols=False)
        return pd.DataFrame(columns, index)

    def _choices(self) -> dict[str, Any]:
        choices = {"minimum": self.best("min")}
        if len(self.fold_sizes) > 1:
            choices["one standard error"] = self.best("one_se")
        return choices

    def _headline(self) -> str:
        choices = ", ".join(f"{rule}: {choice}" for rule, choice in self._choices().items())
        return f"Choice of {self.parameter} by {choices}"

    def plot(self, ax: Axes | None = None, *, unit: str = "") -> Axes:
        """Both errors against complexity, with each rule's choice marked.

        Several models that each have a count get one line each, of their held-out error.
        """
        from course import plots

        counts = [getattr(each, "complexity", None) for each in self.complexities]
        if None not in counts and self.cv_error.ndim == 1:
            index = pd.MultiIndex.from_tuples(self.complexities, names=["model", "complexity"])
            ax = plots.axes(ax, ylabel=plots.with_unit(f"held-out {self.measure}", unit))
            return pd.Series(self.cv_error, index).unstack("model").plot(ax=ax, marker="o")
        return plots.error_curves(
            self.complexities,
            self.training_error,
            self.cv_error,
            xlabel=self.parameter,
            ylabel=plots.with_unit(self.measure, unit),
            marks=self._choices(),
            ax=ax,
        )


def complexity_curve(
    model: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = None,
    groups: ArrayLike | None = None,
    *,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    balanced: bool = False,
    seed: int = 0,
) -> ComplexityCurve:
    """Cross-validate a model at every complexity, on the same folds.

    A Polynomial, PCR, PLS or PLSDA, also at the end of a pipeline, is tried from 0 (the mean) up
    to its own degree or count. For any other, name a `parameter` and list its `values`, simplest
    first, or give several whole models. `cv` (10 folds unless given) and `groups` are as in
    `cross_validate`. `balanced` makes each class count alike in the error.
    """
    data = Data.checked(model, X, y, groups, balanced)
    candidates = Candidates.of(model, parameter, values)
    folds = data.folds(cv, seed, usual=10)
    # One more round trains and tests on every row, which gives the training error.
    every_row = np.arange(len(data.y))
    predicted = candidates.predict(data, folds, [Split(every_row, every_row)])
    held_out, fitted = np.split(predicted, [-len(data.y)], axis=1)
    losses = FoldLosses.of(data, folds, held_out)
    return ComplexityCurve(
        parameter=candidates.parameter,
        complexities=candidates.values,
        measure=data.measure,
        training_error=data.error(data.losses(every_row, fitted).mean(axis=1)),
        cv_error=data.error(losses.pooled()),
        fold_losses=losses.means,
        fold_sizes=losses.sizes,
    )

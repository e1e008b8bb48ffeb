"""All the fitting that an audit does, with the course's own functions."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline

from course.auditing.grouping import Grouping
from course.auditing.models import Prepare, default_model, own_model, picks_columns
from course.auditing.table import Table
from course.auditing.twins import Twins
from course.fits.latent import LatentModel, RankWarning
from course.fits.polynomial import Polynomial
from course.splits import Split
from course.validation.candidates import Candidates
from course.validation.complexity import ComplexityCurve, complexity_curve
from course.validation.cross import cross_validate
from course.validation.data import Data
from course.validation.double import DoubleCV, double_cv
from course.validation.learning import LearningCurve, learning_curve
from course.validation.permutation import PermutationTest, permutation_test, shuffles

FOLDS = 5


@dataclass(frozen=True)
class Comparison:
    """One model's error under random folds and under grouped folds."""

    random: float
    grouped: float
    p_value: float  # of so large a rise by chance, from a paired t-test on the rows' losses

    @property
    def leaks(self) -> bool:
        # Strict, because rows that share a fold are not as independent as the test assumes.
        return self.grouped > 1.1 * self.random and self.p_value < 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """Every error is an RMSE or, for classes, the share of rows put in the wrong one."""

    table: Table
    twins: Twins
    grouping: Grouping
    model: Any  # the final model, fitted to all the rows
    model_name: str
    outer_folds: int
    inner_folds: int
    repeats: int
    baseline: float  # of always answering the mean, or the commonest class
    training_error: float
    cv_error: float  # of the final model's settings, on the folds of `curve`
    error: float  # the number to report
    interval: tuple[float, float]
    held_out: Any  # the predictions behind `error`, as `cross_validate` returns them
    curve: ComplexityCurve | None  # these two are None if the model has no complexity to choose
    nested: DoubleCV | None
    comparisons: dict[str, Comparison]  # empty without groups
    learning: LearningCurve | None  # None if the model cannot be fitted to fewer rows
    permutation: PermutationTest


def gather(table: Table, model: Any) -> dict[str, Any]:
    """The fields of Evidence."""
    twins = Twins.of(table)
    grouping = Grouping.of(table, twins)
    plain = Data(table.features.to_numpy(), table.y, grouping.labels, table.classification)
    outer, inner, fewest_rows = _fold_counts(plain)
    model, name = default_model(table, fewest_rows) if model is None else own_model(table, model)
    X, y, groups = plain.X, table.y, grouping.labels
    if picks_columns(model):
        note = "Your model picks its own columns from all of X. Those here served the other checks."
        X, table = table.given, replace(table, notes=[*table.notes, note])
    tunable = isinstance(
        model[-1] if isinstance(model, Pipeline) else model, LatentModel | Polynomial
    )
    repeats = 3 if tunable and len(y) <= 500 else 1

    def estimate(groups: np.ndarray | None) -> tuple[DoubleCV | None, Any]:
        if not tunable:
            return None, cross_validate(model, X, y, outer, groups)
        nested = double_cv(model, X, y, outer, inner, repeats, "min", groups, final="median")
        return nested, nested.outer

    with warnings.catch_warnings(action="ignore", category=RankWarning):
        nested, held_out = estimate(groups)
        final = nested.model if nested else clone(model).fit(X, y)
        curve = complexity_curve(model, X, y, outer, groups) if tunable else None
        comparisons = {}
        if groups is not None:
            # Groups dealt at random give folds of the same sizes that ignore the real groups.
            dealt = np.random.RandomState(0).permutation(groups)
            comparisons["the model"] = _compare(plain, estimate(dealt)[1], held_out)
            comparisons["nearest neighbour"] = _compare(
                plain, *(_nearest_neighbour(table, outer, each) for each in (dealt, groups))
            )
        learning = _learning(final, X, plain, outer, nested)
        permutation = _permutation(model, X, plain, outer, tunable)

    losses = _row_losses(plain, held_out)
    error = float(plain.error(losses.mean()))
    counts = np.unique(y, return_counts=True)[1]
    return {
        "table": table,
        "twins": twins,
        "grouping": grouping,
        "model": final,
        "model_name": name,
        "outer_folds": outer,
        "inner_folds": inner,
        "repeats": repeats,
        "baseline": float(1 - counts.max() / len(y) if table.classification else y.std()),
        "training_error": float(
            plain.error(plain.losses(slice(None), final.predict(X).ravel()).mean())
        ),
        "cv_error": float(curve.cv_error[nested.final]) if curve and nested else error,
        "error": error,
        "interval": _interval(plain, losses),
        "held_out": held_out,
        "curve": curve,
        "nested": nested,
        "comparisons": comparisons,
        "learning": learning,
        "permutation": permutation,
    }


def _is_default(model: Any) -> bool:
    return isinstance(model, Pipeline) and isinstance(model[0], Prepare)


def _group_codes(data: Data) -> np.ndarray:
    if data.groups is None:
        return np.arange(len(data.y))
    return np.unique(data.groups, return_inverse=True)[1]


def _fold_counts(data: Data) -> tuple[int, int, int]:
    """The numbers of outer and inner folds, and the fewest rows that any of them trains on."""
    codes = _group_codes(data)
    outer = min(FOLDS, int(codes.max()) + 1)
    trains = [train for train, _ in data.folds(outer, 0)]
    inner = min(FOLDS, *(len(set(codes[train])) for train in trains))
    fewest = min(len(a) for train in trains for a, _ in data.only(train).folds(inner, 0))
    if fewest < 3:
        raise ValueError(f"The groups are too few or too uneven: one fold trains on {fewest} rows.")
    return outer, inner, int(0.8 * fewest)  # other repeats deal the folds a little differently


def _row_losses(data: Data, held_out: Any) -> np.ndarray:
    """Each row's loss, averaged over the times that it was held out."""
    losses = data.losses(held_out.rows, held_out.predicted)
    return np.bincount(held_out.rows, losses) / np.bincount(held_out.rows)


def _nearest_neighbour(table: Table, folds: int, groups: np.ndarray) -> Any:
    """The model that only remembers, and so gains most from a twin in the training set."""
    nearest = KNeighborsClassifier(1) if table.classification else KNeighborsRegressor(1)
    model = make_pipeline(Prepare(scale=table.kind != "spectra"), nearest)
    return cross_validate(model, table.features.to_numpy(), table.y, folds, groups)


def _compare(data: Data, random: Any, grouped: Any) -> Comparison:
    before, after = _row_losses(data, random), _row_losses(data, grouped)
    rise = after - before
    t = rise.mean() / max(stats.sem(rise), 1e-9 * after.mean(), 1e-300)
    p_value = float(stats.t.sf(t, len(rise) - 1))
    return Comparison(float(data.error(before.mean())), float(data.error(after.mean())), p_value)


def _interval(data: Data, losses: np.ndarray) -> tuple[float, float]:
    """A rough 95% interval, from drawing whole groups again with replacement."""
    codes = _group_codes(data)
    sums, sizes = np.bincount(codes, losses), np.bincount(codes)
    random = np.random.RandomState(0)
    draws = (random.randint(len(sums), size=len(sums)) for _ in range(1000))
    low, high = np.quantile(
        [sums[each].sum() / sizes[each].sum() for each in draws], [0.025, 0.975]
    )
    if data.classification:  # no miss in n trials still allows a rate of about 3/n
        high = max(high, 1 - 0.05 ** (1 / len(sums)))
    return float(data.error(low)), float(data.error(high))


def _learning(
    final: Any, X: Any, data: Data, folds: int, nested: DoubleCV | None
) -> LearningCurve | None:
    most = min(len(train) for train, _ in data.folds(folds, 0))
    least = min(most, max(most // 5, 6, nested.final + 2 if nested else 0))
    sizes = np.unique(np.linspace(least, most, 5).astype(int))
    with suppress(ValueError):  # some models need more rows, or more of each class
        repeats = 3 if nested and most <= 500 else 1
        return learning_curve(final, X, data.y, sizes, folds, data.groups, repeats=repeats)
    return None


def _permutation(model: Any, X: Any, data: Data, folds: int, tunable: bool) -> PermutationTest:
    """With as many shuffles as are quick: 199, 99, or 24, which can still give p = 0.04."""
    size = len(data.y) * (X.shape[1] + (model[0].bumps if _is_default(model) else 0))
    size *= len(np.unique(data.y)) / 2 if data.classification else 1
    count = 199 if size <= 30_000 else 99 if size <= 300_000 else 24
    if not _is_default(model):
        count = count if isinstance(model, LatentModel) else 24
        rule = "min" if tunable else None
        return permutation_test(
            model, X, data.y, folds, data.groups, n_permutations=count, rule=rule
        )

    # `Prepare` never sees y, so each fold is prepared once, for all the shuffles together.
    ys = [data.y, *(data.y[rows] for rows in islice(shuffles(data.y, data.groups, 0), count))]
    pls, totals = Candidates.of(model[-1], None, None), np.zeros(1)
    # Folds that were stratified on the real classes would favour them over a shuffle.
    for train, test in Data(X, data.y, data.groups, classification=False).folds(folds, 0):
        prepared = clone(model[0]).fit(X[train]).transform(X)
        runs, one = [replace(data, X=prepared, y=y) for y in ys], [Split(train, test)]
        quick = pls.shortcuts(runs[0], len(ys))
        each = [run.losses(test, pls.predict(run, one, shortcuts=quick)) for run in runs]
        totals = totals + np.sum(each, axis=2)
    errors = data.error(totals.min(axis=1) / len(data.y))
    return PermutationTest(data.measure, float(errors[0]), errors[1:])

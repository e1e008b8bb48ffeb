"""All the fitting that an audit does, with the course's own functions."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

import course
from course.auditing import models
from course.auditing.table import Table
from course.auditing.twins import Twins, continuous
from course.auditing.ways import Way, find_ways
from course.fits.latent import RankWarning
from course.validation.candidates import Family
from course.validation.data import ALL, Data, Rows
from course.validation.double import DoubleCV
from course.validation.held_out import HeldOut
from course.validation.progress import progress
from course.validation.uncertainty import FEWEST_UNITS, paired_test

OUTER, INNER = 5, 3
MOST_WAYS, MOST_ODD_ROWS = 10, 5
FAR = 50  # times the squared distance, or error, that 19 rows in 20 stay within


@dataclass(frozen=True)
class Comparison:
    """The error under random folds, and with some rows held out together."""

    random: float
    grouped: float
    p_value: float  # of so large a difference by chance

    @property
    def leaks(self) -> bool:
        return self.grouped > 1.1 * self.random and self.p_value < 0.01


@dataclass(frozen=True, eq=False)
class Estimate:
    """The held-out error of a whole procedure, under one way of splitting."""

    data: Data
    model: Any  # unfitted, or the candidates by name
    folds: tuple[int, int]  # outer and inner
    nested: DoubleCV | None  # None if the model has no complexity to choose
    held_out: HeldOut

    @property
    def losses(self) -> np.ndarray:
        return self.data.losses(ALL, self.held_out.predictions)

    @property
    def error(self) -> float:
        return float(self.data.error(self.losses.mean()))

    @property
    def baseline(self) -> float:
        """The error of always answering the mean, or one class."""
        y = self.data.y
        return float(1 - 1 / len(np.unique(y)) if self.data.classification else y.std())

    @property
    def clearly_beats_baseline(self) -> bool:
        y, groups = self.data.y, self.data.groups
        guessing = self.baseline if self.data.classification else (y - y.mean()) ** 2
        units = groups if groups is not None and len(set(groups)) >= FEWEST_UNITS else range(len(y))
        return paired_test(self.losses - guessing, np.array(units), shared=0)[1] < 0


class Evidence:
    """Every error is an RMSE or, for classes, the balanced error."""

    def __init__(self, table: Table, model: Any) -> None:
        self.table, self.twins = table, Twins.of(table)
        self._X, self._own, self.model_name = table.features.to_numpy(), None, ""
        if model is not None:
            self._own, self.model_name = models.own_model(table, model)
        self.picks_columns = model is not None and models.picks_columns(model)
        if self.picks_columns:
            self._X = table.given
            table.notes.append("Your model picks its own columns from all of X.")
        with warnings.catch_warnings(action="ignore", category=RankWarning):
            self._split_each_way()
            self._examine_final_model()
            self._test_luck()
            self.odd_rows = self._odd_rows()
            self.without_odd_rows = None
            with suppress(ValueError):  # too few rows may be left
                if self.odd_rows.any():
                    self.without_odd_rows = self._estimate(self.way, ~self.odd_rows)

    def _estimate(self, way: Way, rows: Rows = ALL) -> Estimate:
        classes = self.table.classification
        data = Data(self._X, self.table.y, way.labels, classes, balanced=classes).only(rows)
        trains = [data.only(train) for train, _ in data.folds(None, 0, OUTER)]
        inner = min(len(each.folds(None, 0, INNER)) for each in trains)
        fewest = min(len(train) for each in trains for train, _ in each.folds(inner, 0))
        if fewest < 3:
            raise ValueError(
                f"The groups are too few or too uneven: a fold trains on {fewest} rows."
            )
        model = models.default_models(self.table, fewest) if self._own is None else self._own
        X, y, groups, outer = data.X, data.y, data.groups, len(trains)
        if model is self._own and not Family.of(model).one_fit:
            held_out = course.cross_validate(model, X, y, outer, groups)
            return Estimate(data, model, (outer, inner), None, held_out)
        nested = course.double_cv(model, X, y, outer, inner, 1, "min", groups, balanced=classes)
        return Estimate(data, model, (outer, inner), nested, nested.outer)

    def _split_each_way(self) -> None:
        ways, self.way = find_ways(self.table, self.twins)
        self.reported = self._estimate(self.way)
        self.estimates: dict[Way, Estimate | None] = dict.fromkeys(ways)  # None: not checked
        self.estimates[self.way] = self.reported
        others = [way for way in ways if way is not self.way][:MOST_WAYS]
        for way in progress(others, len(others), "Ways of splitting"):
            with suppress(ValueError):  # its groups are too few or too uneven
                self.estimates[way] = self._estimate(way)
        random, *_ = self.estimates.values()
        self.comparisons = {
            way.name: _compare(random, estimate)
            for way, estimate in list(self.estimates.items())[1:]
            if estimate and random
        }

    def _examine_final_model(self) -> None:
        data, tried, nested = self.reported.data, self.reported.model, self.reported.nested
        X, y, groups, folds = data.X, data.y, data.groups, self.reported.folds[0]
        self.model = nested.model if nested else clone(tried).fit(X, y)
        self.complexity = nested.final if nested else None
        self._tunable = tried
        if nested and self._own is None:
            self.model_name, self.complexity = nested.final
            self._tunable = tried[next(iter(tried)) if self.complexity is None else self.model_name]

        self.training_error = float(
            data.error(data.losses(ALL, data.predict(self.model, ALL)).mean())
        )
        self.cv_error, self.curve = self.reported.error, None
        if nested:
            predicted = course.cross_validate(self.model, X, y, folds, groups).predictions
            self.cv_error = float(data.error(data.losses(ALL, predicted).mean()))
            self.curve = course.complexity_curve(
                self._tunable, X, y, folds, groups, balanced=data.balanced
            )

        most = min(len(train) for train, _ in data.folds(folds, 0))
        least = min(most, max(most // 4, 6, (self.complexity or 0) + 2))
        sizes = np.unique([least, (least + most) // 2, most])
        self.learning = None
        with suppress(ValueError):  # some models need more rows, or more of each class
            self.learning = course.learning_curve(
                self.model, X, y, sizes, folds, groups, balanced=data.balanced
            )

    def _test_luck(self) -> None:
        """Shuffling a forest is slow, so that is done only if PLS does not settle the matter."""
        data, is_tuned = self.reported.data, self.reported.nested is not None

        def test(model: Any, count: int, folds: int, rule: str | None) -> Any:
            options: dict[str, Any] = {"rule": rule, "balanced": data.balanced}
            X, y, groups = data.X, data.y, data.groups
            return course.permutation_test(
                model, X, y, folds, groups, n_permutations=count, **options
            )

        size, folds = self.table.features.size, self.reported.folds[0]
        is_quick = Family.of(self._tunable).shortcut(data, 1) is not None
        count = 24 if size > 300_000 or not is_tuned else 199 if is_quick else 99
        self.permutation = test(self._tunable, count, folds, "min" if is_tuned else None)
        self.shuffled_model = self.model_name if self.model_name != models.FOREST else "PLS"
        is_settled = self.permutation.p_value <= max(0.01, 1 / (count + 1))
        if self.model_name == models.FOREST and not is_settled:
            self.permutation = test(models.forest(self.table, 10), 24, min(folds, 3), None)
            self.shuffled_model = "a forest of ten trees"

    def _odd_rows(self) -> np.ndarray:
        """The few rows whose held-out error, T² or Q is far beyond that of the others."""
        y, X = self.table.y, continuous(self.table)
        measures = [] if self.table.classification else [self.reported.losses]
        if X.shape[1]:
            axes = course.PCR(min(3, X.shape[1]), scale=self.table.kind != "spectra")
            distances = course.held_out_distances(axes, X, np.arange(len(y)), 5)
            measures += [distances.t2, distances.q]
        excess = np.zeros(len(y))
        for values in measures:
            usual = np.sort(values)[min(int(0.95 * len(y)), len(y) - 3)]
            excess = np.maximum(excess, values / usual if usual > 1e-12 * values.max() else 0)
        return (excess > FAR) & (excess >= np.sort(excess)[-MOST_ODD_ROWS])


def _compare(random: Estimate, grouped: Estimate) -> Comparison:
    # If the labels mean nothing, the rows are independent. Each is tested, and most are trained on.
    rise = grouped.losses - random.losses
    p_value = paired_test(rise, np.arange(len(rise)), shared=1 / (1 - 1 / grouped.folds[0]))[2]
    return Comparison(random.error, grouped.error, p_value)

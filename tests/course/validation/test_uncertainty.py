"""Intervals and tests keep their promises, on simulated data whose truth is known."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression

from course import PLS, PLSDA, compare_models, conformal, cross_validate, splits


def sample(random, n_groups, size, tails="normal"):
    """y follows the first two of four columns. The rows of a group share most of their noise."""
    groups = np.repeat(np.arange(n_groups), size)
    draw = getattr(random, tails)
    X = random.normal(size=(n_groups, 4))[groups] + random.normal(size=(len(groups), 4))
    noise = draw(size=n_groups)[groups] + 0.5 * draw(size=len(groups))
    return X, X[:, 0] + X[:, 1] + noise, groups


@pytest.mark.parametrize("tails", ["normal", "laplace"])
@pytest.mark.parametrize(("n_groups", "size"), [(20, 1), (100, 1), (5, 8), (12, 4)])
def test_the_interval_holds_the_error_on_new_rows(n_groups, size, tails):
    random, held = np.random.default_rng(0), []
    X_new, y_new, _ = sample(random, 5000, 1, tails)
    for _ in range(300):
        X, y, groups = sample(random, n_groups, size, tails)
        errors = PLS(2).fit(X, y).predict(X_new) - y_new
        result = cross_validate(PLS(2), X, y, groups=groups if size > 1 else None)
        truths = {"RMSE": np.sqrt(np.mean(errors**2)), "MAE": np.abs(errors).mean()}
        limits = {measure: result.interval(measure) for measure in truths}
        held.append([low <= truths[measure] <= high for measure, (low, high) in limits.items()])
    assert np.mean(held, axis=0).min() >= 0.9


@pytest.mark.parametrize(("n_groups", "size"), [(20, 1), (5, 10), (60, 2)])
@pytest.mark.filterwarnings("ignore:Stopped at 0")  # five groups may all be of one class
def test_the_interval_holds_the_share_of_wrong_classes(n_groups, size):
    random, held = np.random.default_rng(0), []
    X_new, y_new, _ = sample(random, 2000, 1)
    for _ in range(200):
        X, y, groups = sample(random, n_groups, size)
        truth = 1 - PLSDA(1).fit(X, y > 0).score(X_new, y_new > 0)
        low, high = cross_validate(
            PLSDA(1), X, y > 0, splits.by_group(groups, 5), groups
        ).interval()
        held.append(low <= truth <= high)
    assert np.mean(held) >= 0.9


def test_the_interval_narrows_with_new_samples_and_not_with_copies_or_repeats():
    X, y, _ = sample(np.random.default_rng(0), 2000, 1)

    def width(rows, folds=None):
        low, high = cross_validate(PLS(2), X[rows], y[rows], folds, rows).interval()
        return high / low

    few = np.arange(40)
    assert width(np.arange(2000)) < 1.1 and width(few) > 1.4
    assert width(np.repeat(few, 10)) == pytest.approx(width(few), rel=0.1)
    assert width(few, splits.repeated(40)) == pytest.approx(width(few), rel=0.1)


def test_four_groups_get_no_interval():
    X, y, groups = sample(np.random.default_rng(0), 4, 30)
    with pytest.raises(ValueError, match="needs 5 held-out groups or rows, but there are 4"):
        cross_validate(PLS(2), X, y, groups=groups).interval()


class Line(RegressorMixin, BaseEstimator):
    def __init__(self, column):
        self.column = column

    def fit(self, X, y):
        self.line_ = np.polyfit(X[:, self.column], y, 1)
        return self

    def predict(self, X):
        return np.polyval(self.line_, X[:, self.column])


def alarms(first, second, n_groups, size, runs):
    random = np.random.default_rng(0)
    samples = (sample(random, n_groups, size) for _ in range(runs))
    found = [compare_models(Line(first), Line(second), X, y, groups=g) for X, y, g in samples]
    assert all((each.p_value < 0.05) == (np.prod(each.interval) > 0) for each in found)
    return np.mean([each.p_value < 0.05 for each in found])


@pytest.mark.parametrize("columns", [(0, 1), (2, 3)], ids=["both useful", "both useless"])
@pytest.mark.parametrize(("n_groups", "size"), [(30, 1), (8, 6)])
def test_equally_good_models_are_seldom_told_apart(columns, n_groups, size):
    assert alarms(*columns, n_groups, size, runs=200) <= 0.075  # 5%, and the luck of 200 runs


def test_a_better_model_is_found():
    assert alarms(0, 2, 200, 1, runs=30) > 0.9
    X, y, _ = sample(np.random.default_rng(0), 200, 1)
    result = compare_models(PLS(2), PLS(0), X, y)
    assert result.errors == pytest.approx([cross_validate(PLS(n), X, y).rmse for n in (2, 0)])
    assert result.interval[0] < result.difference < result.interval[1] < 0
    assert compare_models(PLS(2), PLS(2), X, y).p_value == 1


@pytest.mark.parametrize(("n_groups", "size"), [(40, 1), (160, 1), (44, 5)])
def test_conformal_intervals_hold_their_share_of_new_rows(n_groups, size):
    random, shares = np.random.default_rng(0), []
    X_new, y_new, _ = sample(random, 2000, 1, "laplace")
    for _ in range(300):
        X, y, groups = sample(random, n_groups, size, "laplace")
        shares.append(conformal(PLS(2), X, y, 0.9, groups=groups).coverage(X_new, y_new))
    assert 0.9 - 3 * np.std(shares) / np.sqrt(300) < np.mean(shares) < 0.9 + 4 / n_groups


def test_the_conformal_width_is_a_held_out_error_of_the_right_rank():
    x, y = np.arange(21.0), np.r_[0, 0, np.arange(1, 20)]
    split = ([0, 1], np.arange(2, 21))
    widths = [conformal(LinearRegression(), x, y, p, split).half_width for p in (0.5, 0.9, 0.95)]
    assert widths == pytest.approx([10, 18, 19])
    with pytest.raises(ValueError, match="needs 99 held-out rows, but there are 19"):
        conformal(LinearRegression(), x, y, 0.99, split)

"""What unit 06 says about selecting variables, on its own set-up and over many seeds."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from course import ForwardSelection, composition_features, cross_validate, datasets, metrics

SEEDS = range(20)
HALIDES = datasets.load_halides().drop_duplicates("chemsys")
DESCRIPTORS = composition_features(HALIDES["formula"]).drop(columns="n_elements")


@cache
def draw(seed):
    """The descriptors, the random columns and the enthalpies. The first 40 rows train."""
    rng = np.random.RandomState(seed)
    halides = HALIDES.sample(frac=1, random_state=rng)
    y = halides["formation_enthalpy_ev_atom"].to_numpy()
    return DESCRIPTORS.loc[halides.index], rng.normal(size=(len(y), 500)), y


def predictions(table, y):
    design = np.column_stack([np.ones(len(y)), table])
    return design @ np.linalg.lstsq(design[:40], y[:40])[0]


@cache
def forward_path(seed):
    descriptors, noise, y = draw(seed)
    pool = np.column_stack([descriptors, noise[:, :10]])
    order = ForwardSelection(20).fit(pool[:40], y[:40]).order_
    return order, [predictions(pool[:, order[:count]], y) for count in range(21)], y


def select_and_fit(count):
    return make_pipeline(ForwardSelection(count), LinearRegression())


def test_random_columns_raise_r2_to_one_and_ruin_the_predictions():
    last = []
    for seed in SEEDS:
        descriptors, noise, y = draw(seed)
        padded = np.column_stack([descriptors["delta_chi"], noise])
        fits = [predictions(padded[:, :columns], y) for columns in range(1, 40)]
        r2 = [metrics.r2(y[:40], fit[:40]) for fit in fits]
        assert np.all(np.diff(r2) > 0) and r2[-1] == pytest.approx(1)
        last.append(metrics.r2(y[40:], fits[-1][40:]))
        assert last[-1] < metrics.r2(y[40:], fits[0][40:])
    assert np.mean(np.less(last, 0)) >= 0.8


@pytest.mark.parametrize("seed", SEEDS)
def test_too_few_and_too_many_variables_both_predict_worse(seed):
    order, fits, y = forward_path(seed)
    errors = [metrics.rmse(y[40:], fit[40:]) for fit in fits]
    assert 0 < np.argmin(errors) < 20
    is_random = order >= 10
    assert np.sum(~is_random[is_random.argmax() :]) >= 3


def test_bic_never_keeps_more_than_aic_and_adjusted_r2_usually_keeps_most():
    kept = []
    for seed in SEEDS:
        _, fits, y = forward_path(seed)
        models = [(y[:40], fit[:40], count + 1) for count, fit in enumerate(fits)]
        variance = metrics.residual_variance(*models[-1])
        scores = [
            [
                -metrics.adjusted_r2(*m),
                metrics.aic(*m),
                metrics.bic(*m),
                metrics.mallows_cp(*m, variance),
            ]
            for m in models
        ]
        kept.append(np.argmin(scores, axis=0))
    adjusted, aic, bic, _ = np.transpose(kept)
    assert np.all(bic <= aic) and np.max(kept) < 20
    assert np.mean(adjusted == np.max(kept, axis=1)) >= 0.8


def test_selection_finds_a_model_in_noise_only_outside_the_folds():
    y, outside, inside = draw(0)[2][:40], [], []
    for seed in range(40):
        junk = draw(seed)[1][:40]
        winners = ForwardSelection(5).fit_transform(junk, y)
        outside.append(cross_validate(LinearRegression(), winners, y, cv=10).q2)
        inside.append(cross_validate(select_and_fit(5), junk, y, cv=10).q2)
    assert round(np.median(outside), 1) == 0.6
    assert np.mean(np.less(inside, 0)) >= 0.9


@pytest.mark.parametrize("seed", SEEDS)
def test_reduced_chi_squared_runs_from_lack_of_fit_to_overfitting(seed):
    dyes = datasets.simulate_mixtures(40, noise=0.002, seed=seed)
    errors = np.random.RandomState(seed + 1).normal(0, 0.02, (2, 40))
    first, second = dyes.samples["B"].to_numpy() + errors
    variance = np.mean((first - second) ** 2) / 2
    chi2 = ForwardSelection(20).fit(dyes.X, first).rss_ / ((39 - np.arange(21)) * variance)
    assert chi2[1] > 3 and chi2[20] < 0.4
    three, twenty = (cross_validate(select_and_fit(k), dyes.X, first, cv=10).rmse for k in (3, 20))
    assert twenty > three


def test_chance_alone_keeps_reduced_chi_squared_between_a_half_and_two():
    # The ratio of two variances. Sharing the first assay only draws it closer to 1.
    ratio = stats.f(40 - 4, 40)
    assert ratio.cdf(2) - ratio.cdf(0.5) > 0.95


def test_needless_parameters_fixed_beforehand_leave_reduced_chi_squared_near_one():
    values = []
    for seed in SEEDS:
        dyes = datasets.simulate_mixtures(40, noise=0.002, seed=seed)
        assay = dyes.samples["B"].to_numpy() + np.random.RandomState(seed + 1).normal(0, 0.02, 40)
        fitted = predictions(dyes.X[:, ::5], assay)
        values.append(metrics.residual_variance(assay, fitted, 21) / 0.02**2)
    assert np.mean(values) == pytest.approx(1, abs=0.2)

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from course import PCR, PLS, PLSDA, Polynomial, complexity_curve, cross_validate, metrics, splits
from course.fits.latent import RankWarning

seeds = st.integers(0, 10**6)
shapes = st.sampled_from([(20, 7), (12, 60), (1100, 50), (90, 200)])


def table(seed, shape, responses=()):
    random = np.random.default_rng(seed)
    X = random.normal(size=shape) * random.uniform(0.1, 3, shape[1]) + random.normal(
        0, 50, shape[1]
    )
    return X, X[:, :3] @ random.normal(size=(3, *responses)) + random.normal(
        size=(len(X), *responses)
    )


def refitted(model, X, y, folds):
    """The RMSE at each count, from an estimator fitted to each fold's own rows."""
    predicted = [clone(model).fit(X[train], y[train]).predict_all(X[test]) for train, test in folds]
    observed = np.concatenate([y[test] for _, test in folds])
    return np.array([metrics.rmse(observed, each) for each in np.concatenate(predicted, axis=1)])


@settings(max_examples=100)
@given(
    seeds,
    shapes,
    st.sampled_from([PLS, PCR]),
    st.booleans(),
    st.sampled_from([(), (2,)]),
    st.data(),
)
def test_fast_curves_equal_a_plain_refit(seed, shape, kind, scale, responses, data):
    X, y = table(seed, shape, responses)
    n = len(y)
    trouble = data.draw(st.sampled_from(["", "one-hot", "outlier", "constant", "duplicate"]))
    if trouble == "outlier":
        X[0, 3] = 1e7
    elif trouble:
        X[:, 3] = {"one-hot": np.arange(n) == 0, "constant": 0.1, "duplicate": X[:, 2]}[trouble]
    bootstrap = [(np.random.default_rng(seed).integers(2, n, 3 * n), np.array([0, 1]))]
    cvs = [splits.kfold(n, 4, seed=seed), splits.leave_one_out(n)[:6], splits.leave_n_out(n, 3, 4)]
    folds = data.draw(st.sampled_from([*cvs, bootstrap]))
    model = kind(5, scale=scale)
    curve = complexity_curve(model, X, y, cv=folds)
    np.testing.assert_allclose(curve.rmsecv, refitted(model, X, y, folds), rtol=1e-7)
    every = np.arange(n)
    np.testing.assert_allclose(curve.rmsec, refitted(model, X, y, [(every, every)]), rtol=1e-7)


@given(seeds, shapes, st.sampled_from([PLS, PCR]), st.booleans())
def test_a_held_out_y_never_reaches_its_prediction(seed, shape, kind, scale):
    X, y = table(seed, shape)
    changed, row = y.copy(), seed % len(y)
    changed[row] += 1e9
    before, after = (cross_validate(kind(4, scale), X, each).predictions for each in (y, changed))
    assert before[row] == after[row]
    assert not np.allclose(before, after)


@pytest.mark.parametrize("shape", [(320, 330), (60, 500)])
@pytest.mark.parametrize("scale", [False, True])
def test_leave_one_out_on_large_tables_equals_a_plain_refit(shape, scale):
    X, y = table(0, shape)
    folds = splits.leave_one_out(len(y))[:50]
    curve = complexity_curve(PLS(8, scale), X, y, cv=folds)
    np.testing.assert_allclose(curve.rmsecv, refitted(PLS(8, scale), X, y, folds), rtol=1e-9)


def test_tall_data_with_weak_directions_keeps_its_digits():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 20))
    X = scores * np.logspace(0, -6, 20) @ np.linalg.qr(random.normal(size=(20, 20))).Q
    y = scores.sum(axis=1) + random.normal(size=3000)
    folds = splits.kfold(3000, 5)
    curve = complexity_curve(PLS(20), X, y, cv=folds)
    np.testing.assert_allclose(curve.rmsecv, refitted(PLS(20), X, y, folds), rtol=1e-7)
    assert curve.rmsecv[-1] < 1.05


@pytest.mark.parametrize("kind", [PLS, PCR])
@pytest.mark.parametrize("n", [30, 30_000])
def test_a_doubled_column_stops_the_curve_and_says_so(kind, n):
    x, noise = np.random.default_rng(0).normal(size=(2, n))
    with pytest.warns(RankWarning, match="1 of 2") as caught:
        curve = complexity_curve(kind(2), np.column_stack([x, x]), x + noise)
    assert len(caught) == 1
    assert curve.rmsecv[2] == curve.rmsecv[1] < 1.5
    assert curve.best("min") == 1


def test_more_components_than_a_fold_allows():
    with pytest.raises(ValueError, match="10 components .* 9 sample.* at most 8"):
        complexity_curve(PLS(10), *table(0, (12, 60)), cv=4)


def test_pure_noise_chooses_no_components():
    def choice(seed):
        noise = np.random.default_rng(seed).normal(size=(40, 31))
        return complexity_curve(PLS(8), noise[:, 1:], noise[:, 0]).best("one_se")

    assert [choice(seed) for seed in range(20)].count(0) >= 17


@given(seeds)
def test_the_rules(seed):
    curve = complexity_curve(PCR(7), *table(seed, (23, 7)), cv=5)
    assert curve.best("min") == curve.rmsecv.argmin()
    mean = curve.fold_losses.mean(axis=0)
    limit = mean.min() + curve.fold_losses[:, mean.argmin()].std(ddof=1) / 5**0.5
    assert curve.best("one_se") == min(np.flatnonzero(mean <= limit)[0], curve.best("min"))


def test_other_models_take_a_parameter():
    X, y = table(0, (20, 7))
    model, alphas = make_pipeline(StandardScaler(), Ridge()), [100, 1.0, 0.01]
    curve = complexity_curve(model, X, y, cv=5, parameter="ridge__alpha", values=alphas)
    for alpha, error in zip(alphas, curve.rmsecv, strict=True):
        model.set_params(ridge__alpha=alpha)
        assert error == pytest.approx(
            metrics.rmse(y, cross_val_predict(model, X, y, cv=splits.kfold(20)))
        )
    assert curve.best("min") == alphas[curve.rmsecv.argmin()]
    with pytest.raises(ValueError, match="parameter= and values="):
        complexity_curve(Ridge(), X, y)


def test_a_pipeline_that_ends_in_pls_needs_no_parameter():
    X, y = table(0, (20, 7))
    piped = complexity_curve(make_pipeline(StandardScaler(), PLS(4)), X, y)
    assert piped.rmsecv == pytest.approx(complexity_curve(PLS(4, scale=True), X, y).rmsecv)


@given(seeds)
def test_polynomial_curves(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 25))
    curve = complexity_curve(Polynomial(4), x, y, cv=5)
    for degree in range(5):
        theirs = cross_val_predict(Polynomial(degree), x[:, None], y, cv=splits.kfold(25))
        assert curve.rmsecv[degree] == pytest.approx(metrics.rmse(y, theirs))


def test_a_classifier_is_scored_by_its_error_rate():
    X, y = load_wine(return_X_y=True)
    y, folds = np.array(list("abc"))[y], splits.stratified(y, 5)
    with warnings.catch_warnings(action="error"):
        curve = complexity_curve(PLSDA(4, scale=True), X, y, cv=folds)
    for count in range(5):
        predicted = cross_val_predict(PLSDA(count, scale=True), X, y, cv=folds)
        assert curve.cv_error[count] == pytest.approx(np.mean(predicted != y))
    assert not hasattr(curve, "rmsecv")


@pytest.mark.filterwarnings("error")
def test_the_curve_of_wide_noise_levels_off():
    noise = np.random.default_rng(0).normal(size=(50, 2001))
    curve = complexity_curve(PLS(40), noise[:, 1:], noise[:, 0])
    assert curve.rmsecv[10:] == pytest.approx(curve.rmsecv[-1])
    assert curve.rmsecv.max() < 1.5

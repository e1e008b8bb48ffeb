import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from course import PCR, PLS, PLSDA, ForwardSelection, datasets
from course.fits.latent import RankWarning

seeds = st.integers(0, 10**6)
models = st.sampled_from([PLS, PCR])


def table(seed, n=30, p=6, responses=()):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, p)) * random.uniform(0.2, 5, p) + random.normal(0, 10, p)
    return X, X @ random.normal(size=(p, *responses)) + random.normal(size=(n, *responses))


@pytest.mark.filterwarnings("ignore::course.fits.latent.RankWarning")
@parametrize_with_checks([PLS(), PLS(scale=True), PCR(), PLSDA(), ForwardSelection()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@example(0, (620, 610))
@given(seeds, st.sampled_from([(30, 6), (10, 25)]))
def test_equal_to_scikit_learn(seed, shape):
    X, y = table(seed, *shape)
    theirs = PLSRegression(4, scale=False).fit(X, y)
    assert PLS(4).fit(X, y).coef_ == pytest.approx(theirs.coef_[0], abs=1e-8)
    theirs = make_pipeline(PCA(4, svd_solver="full"), LinearRegression()).fit(X, y)
    ours = PCR(4).fit(X, y)
    assert ours.predict(X + 1) == pytest.approx(theirs.predict(X + 1))
    assert ours.explained_variance_ratio_ == pytest.approx(theirs[0].explained_variance_ratio_)


@given(seeds, models, st.booleans(), st.sampled_from([(), (3,)]))
def test_the_parts_reproduce_the_fit(seed, model, scale, responses):
    X, y = table(seed, responses=responses)
    fit = model(6, scale=scale).fit(X, y)
    Z = (X - fit.x_mean_) / fit.x_scale_
    assert fit.predict(X) == pytest.approx(X @ fit.coef_.T + fit.intercept_)
    assert fit.predict(X) == pytest.approx(LinearRegression().fit(X, y).predict(X))
    assert fit.x_scores_ == pytest.approx(Z @ fit.x_rotations_)
    assert fit.x_scores_ @ fit.x_loadings_.T == pytest.approx(Z)
    assert fit.explained_variance_ratio_.sum() == pytest.approx(1)
    for count in (0, 2):
        assert fit.predict(X, count) == pytest.approx(model(count, scale).fit(X, y).predict(X))


@given(seeds, models, st.booleans(), st.sampled_from([1e-9, 1.0, 1e9]))
def test_duplicate_and_constant_columns_stop_at_the_rank(seed, model, scale, unit):
    X, y = table(seed, p=2)
    wide = np.column_stack([X, X[:, 0], X @ [0.3, -1.7], np.full(30, 0.1)]) * unit
    with pytest.warns(RankWarning, match="2 of 5"):
        fit = model(5, scale=scale).fit(wide, y)
    assert fit.predict(wide) == pytest.approx(LinearRegression().fit(X, y).predict(X))


@pytest.mark.parametrize("model", [PLS, PCR])
def test_columns_in_very_different_units_are_no_rank_problem(model):
    X, y = table(0, p=3)
    mixed = X * [1e6, 1, 1e-5]
    expected = LinearRegression().fit(X, y).predict(X)
    assert model(3).fit(mixed, y).predict(mixed) == pytest.approx(expected, rel=1e-5)


def test_constant_y_gives_the_mean():
    X, _ = table(0)
    with pytest.warns(RankWarning, match="0 of 2"):
        assert PLS(2).fit(X, np.full(30, 0.1)).predict(X) == pytest.approx(0.1)


def test_too_many_components():
    with pytest.raises(ValueError, match="7 components .* at most 6"):
        PLS(7).fit(*table(0))
    with pytest.raises(ValueError, match="3 components .* of 2"):
        PLS(2).fit(*table(0)).predict(table(0)[0], 3)


@given(seeds, models)
def test_distances(seed, model):
    X, y = table(seed)
    new = table(seed + 1)[0]
    design, new_design = (np.column_stack([np.ones(30), rows]) for rows in (X, new))
    hat = np.diag(new_design @ np.linalg.solve(design.T @ design, new_design.T))
    assert model(6).fit(X, y).leverage(new) == pytest.approx(hat)
    fit = model(2).fit(X, y)
    assert fit.hotelling_t2(X).sum() == pytest.approx(2 * 29)
    unexplained = 1 - fit.explained_variance_ratio_.sum()
    assert fit.q_residuals(X).sum() == pytest.approx(unexplained * 30 * X.var(axis=0).sum())


def test_plsda_takes_the_highest_indicator():
    X, y = load_wine(return_X_y=True)
    names = np.array(["a", "b", "c"])
    indicator = PLS(3, scale=True).fit(X, np.eye(3)[y]).predict(X)
    predicted = PLSDA(3, scale=True).fit(X, names[y]).predict(X)
    assert predicted.tolist() == names[indicator.argmax(axis=1)].tolist()


@pytest.mark.parametrize(("n", "p", "count"), [(40, 1000, 38), (100, 2000, 40), (2000, 50, 50)])
def test_pls_stops_when_nothing_of_y_is_left(n, p, count):
    noise = np.random.default_rng(0).normal(size=(n, p + 1))
    X, y = noise[:, 1:], noise[:, 0]
    with pytest.warns(RankWarning):
        fit = PLS(count).fit(X, y)
    assert fit.coef_ == pytest.approx(np.linalg.lstsq(X - X.mean(axis=0), y)[0], abs=1e-10)
    assert np.corrcoef(fit.x_scores_.T) == pytest.approx(np.eye(fit.n_components_), abs=1e-9)


@pytest.mark.parametrize("n", [120, 150, 172])
def test_the_scores_of_spectra_stay_orthogonal_to_the_last_component(n):
    meat = datasets.load_tecator()
    fit = PLS(100).fit(meat.X[:n], meat.samples["fat"][:n])
    assert np.corrcoef(fit.x_scores_.T) == pytest.approx(np.eye(100), abs=1e-7)

"""What unit 05 says about components, on its own set-up and over many seeds."""

import numpy as np
import pytest

from course import PCR, PLS, complexity_curve, datasets, metrics

SEEDS = range(20)
MEAT = datasets.load_tecator()
FAT, SPECTRUM = MEAT.samples["fat"].to_numpy(), MEAT.samples["spectrum_id"].to_numpy()
X, Y, GROUPS = MEAT.X[:172], FAT[:172], SPECTRUM[:172]
UNSEEN = ~np.isin(SPECTRUM, GROUPS)


def rmsep(model):
    return metrics.rmse(FAT[UNSEEN], model.predict(MEAT.X[UNSEEN]))


def test_seven_of_the_customary_test_spectra_are_dropped():
    assert (MEAT.samples["subset"][172:] == "T").sum() == 43
    assert UNSEEN.sum() == 43 - 7


@pytest.mark.parametrize("method", [PCR, PLS])
def test_every_component_gives_multiple_regression_which_overfits_sixfold(method):
    centred = X - X.mean(axis=0)
    model = method(np.linalg.matrix_rank(centred)).fit(X, Y)
    assert model.n_components == X.shape[1]
    assert model.coef_ == pytest.approx(np.linalg.lstsq(centred, Y - Y.mean())[0], abs=0.1)
    assert round(rmsep(model) / metrics.rmse(Y, model.predict(X))) == 6


def rebuilding_errors(seed):
    known, new = np.split(datasets.simulate_mixtures(60, seed=seed).X, 2)
    loadings = np.linalg.svd(known - known.mean(axis=0), full_matrices=False).Vh
    target, whole, hidden = new - known.mean(axis=0), [], []
    for P in (loadings[:count] for count in range(1, 21)):
        whole.append(np.mean((target @ P.T @ P - target) ** 2))
        scores = np.linalg.lstsq(P[:, ::2].T, target[:, ::2].T)[0].T
        hidden.append(np.mean((scores @ P - target)[:, 1::2] ** 2))
    return whole, hidden


@pytest.mark.parametrize("seed", SEEDS)
def test_three_components_stand_above_a_floor_of_noise(seed):
    known = datasets.simulate_mixtures(60, seed=seed).X[:30]
    lengths = np.linalg.svd(known - known.mean(axis=0), compute_uv=False)
    assert lengths[2] > 5 * lengths[3] and lengths[3] < 1.2 * lengths[5]


def test_whole_rows_always_improve_but_hidden_channels_find_three_dyes():
    whole, hidden = np.stack([rebuilding_errors(seed) for seed in range(100)], axis=1)
    assert np.all(np.diff(whole) < 0)
    assert np.mean(hidden.argmin(axis=1) + 1 == 3) == pytest.approx(19 / 20, abs=0.04)


def test_at_rank_n_minus_1_anything_fits_exactly_and_predicts_badly():
    errors = []
    for seed in range(40):
        rng = np.random.RandomState(seed)
        few = rng.choice(np.unique(GROUPS, return_index=True)[1], 60, replace=False)
        shuffled = rng.permutation(Y[few])
        assert np.linalg.matrix_rank(X[few] - X[few].mean(axis=0), tol=1e-9) == 59
        assert PCR(59).fit(X[few], shuffled).predict(X[few]) == pytest.approx(shuffled, abs=1e-4)
        errors.append([rmsep(PCR(count).fit(X[few], Y[few])) for count in (10, 59)])
    modest, exact = np.median(errors, axis=0)
    assert 1.7 < exact / modest < 2.5


def test_the_rules_choose_14_and_12_and_nine_shuffles_in_ten_give_12_or_13():
    curves = [complexity_curve(PLS(30), X, Y, groups=GROUPS, seed=seed) for seed in range(100)]
    assert (curves[0].best("min"), curves[0].best("one_se")) == (14, 12)
    assert np.all(np.diff(curves[0].rmsec) < 0)
    counts = np.array([curve.best("one_se") for curve in curves])
    assert np.mean(np.isin(counts, [12, 13])) == pytest.approx(0.9, abs=0.05)
    assert counts.min() < 10


@pytest.mark.parametrize("seed", SEEDS)
def test_pls_needs_fewer_components_than_pcr(seed):
    pls, pcr = (complexity_curve(m(30), X, Y, groups=GROUPS, seed=seed) for m in (PLS, PCR))
    assert pls.best("min") < pcr.best("min")


def test_the_chosen_model_fits_three_times_worse_and_predicts_twice_as_well():
    chosen, full = PLS(12).fit(X, Y), PLS(100).fit(X, Y)
    assert round(metrics.rmse(Y, chosen.predict(X)) / metrics.rmse(Y, full.predict(X))) == 3
    assert round(rmsep(full) / rmsep(chosen)) == 2


@pytest.mark.parametrize("seed", SEEDS)
def test_pls_overfits_a_noisy_y_sooner_than_pcr(seed):
    noisy = Y + np.random.RandomState(seed).normal(0, 8, len(Y))
    pls, pcr = (complexity_curve(method(30), X, noisy, groups=GROUPS) for method in (PLS, PCR))
    assert pls.rmsecv.min() == pytest.approx(pcr.rmsecv.min(), rel=0.05)
    assert np.all(pls.rmsec[1:] < pcr.rmsec[1:])
    assert pls.rmsecv[1:4].mean() < pcr.rmsecv[1:4].mean()
    assert pls.rmsecv[15:].mean() > pcr.rmsecv[15:].mean()
    assert pls.rmsecv[30] > 1.15 * pcr.rmsecv[30]
    few, many = (abs(PLS(count).fit(X, noisy).coef_).max() for count in (5, 25))
    assert many > 100 * few


def test_the_full_fermentation_spectra_do_worse_than_the_mean_at_four_components():
    broth = datasets.load_fermentation()
    curve = complexity_curve(PLS(4), broth.X, broth.samples["glucose"], cv=21)
    assert curve.rmsecv[4] > curve.rmsecv[0]

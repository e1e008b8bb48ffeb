"""What the lesson on bias and variance says is so."""

import numpy as np
import pytest
from pytest import approx
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from course import Polynomial, composition_features, datasets, learning_curve, metrics, splits

OXIDES = datasets.load_oxides()
X, Y = OXIDES[["delta_chi", "formation_enthalpy_ev_atom"]].to_numpy().T
CHI = np.linspace(1.0, 2.7, 12)


def truth(chi):
    return -1 - 3 * np.exp(-(((chi - 2.1) / 0.5) ** 2))


def morse(length):
    return 2 * (1 - np.exp(-1.2 * (length - 2.2))) ** 2 - 2


def simulated_parts(law, x, noise_sd, degrees, grid, seed, repeats=200):
    """Bias² and variance at each degree. One call to polyfit fits all the repeats."""
    measured = law(x) + np.random.RandomState(seed).normal(0, noise_sd, (repeats, len(x)))
    parts = []
    for degree in degrees:
        coefficients = np.polyfit(x - x.mean(), measured.T, degree)
        fits = np.vander(grid - x.mean(), degree + 1) @ coefficients
        parts.append([np.mean((fits.mean(axis=1) - law(grid)) ** 2), fits.var(axis=1).mean()])
    return np.transpose(parts)


def mean_squares(train, test):
    """The training and test MSE, with a column for each degree from 0 to 4."""
    squares = (Polynomial(4).fit(X[train], Y[train]).predict_all(X) - Y) ** 2
    return squares[:, train].mean(axis=1), squares[:, test].mean(axis=1)


def test_a_line_underfits_the_oxides():
    for split in splits.leave_n_out(len(Y), 59, 20):
        training, held_out = np.sqrt(mean_squares(*split))
        assert training[1] > 0.75 * training[0] and held_out[1] > 0.75 * held_out[0]
        assert training[4] < 0.8 * training[1] and held_out[4] < held_out[1]


def test_the_far_right_of_the_u_is_alkali_metals_and_iron_oxides_share_one_input():
    metals = {system.replace("O", "").strip("-") for system in OXIDES["chemsys"][X > 2.6]}
    assert metals == {"K", "Rb", "Cs"}
    iron = OXIDES["formula"].isin(["FeO", "Fe2O3"])
    assert np.ptp(X[iron]) == 0 and np.ptp(Y[iron]) > 0.2


def test_a_network_memorises_thirty_oxides_whether_or_not_they_are_shuffled():
    features = composition_features(OXIDES["formula"]).drop(columns="n_elements").to_numpy()
    network = MLPRegressor(
        activation="tanh", solver="lbfgs", alpha=0, max_iter=5000, random_state=0
    )
    model = make_pipeline(StandardScaler(), network)

    def rmses(y, split):
        predicted = model.fit(features[split.train], y[split.train]).predict(features)
        return [metrics.rmse(y[rows], predicted[rows]) for rows in split]

    for seed, split in enumerate(splits.leave_n_out(len(Y), 89, 20)):
        shuffled = np.random.RandomState(seed).permutation(Y)
        real, nonsense = rmses(Y, split), rmses(shuffled, split)
        assert real[0] < 0.05 and nonsense[0] < 0.05 and real[1] > 0.4
        baseline = np.sqrt(np.mean((shuffled[split.test] - shuffled[split.train].mean()) ** 2))
        assert nonsense[1] > baseline
    assert sum(layer.size for layer in network.coefs_ + network.intercepts_) == 1201


@pytest.mark.parametrize("seed", range(20))
def test_the_three_parts_add_up_to_the_error_on_new_measurements(seed):
    random = np.random.RandomState(seed)
    experiments = truth(CHI) + random.normal(0, 0.4, (2000, 12))
    at_bottom = np.polyval(np.polyfit(CHI, experiments.T, 1), 2.1)
    bias2 = (at_bottom.mean() - truth(2.1)) ** 2
    mse = np.mean((at_bottom - truth(2.1) - random.normal(0, 0.4, 2000)) ** 2)
    assert bias2 + at_bottom.var() + 0.4**2 == approx(mse, rel=0.05)
    assert bias2 > 0.85 * mse


@pytest.mark.parametrize("seed", range(20))
def test_flexibility_trades_bias_for_variance(seed):
    bias2, variance = simulated_parts(truth, CHI, 0.4, range(11), np.linspace(1, 2.7, 100), seed)
    total = bias2 + variance + 0.4**2
    assert (np.diff(bias2[:6]) < 0).all() and bias2[5:].max() < 0.02
    assert (np.diff(variance) > 0).all()
    assert total[3:7].max() < 1.12 * total.min()
    assert min(total[1], total[10]) > 2 * total.min()


@pytest.mark.parametrize("seed", range(20))
def test_more_data_cures_variance_and_not_bias(seed):
    few, many = (
        np.sqrt(np.mean([mean_squares(*s) for s in splits.leave_n_out(119, n, 200, seed=seed)], 0))
        for n in (119 - 15, 119 - 90)
    )
    assert many[:, 1] == approx(1, abs=0.05) and few[1, 1] == approx(1, abs=0.12)
    assert few[0, 4] < many[0, 4] and few[1, 4] > few[1, 1]
    assert 0.6 < many[0, 4] < many[1, 4] < 0.72


@pytest.mark.parametrize("seed", range(20))
def test_on_fifteen_oxides_degree_four_usually_wins_but_fails_wildly(seed):
    draws = splits.leave_n_out(119, 119 - 15, 200, seed=seed)
    line, quartic = np.sqrt([mean_squares(*draw)[1][[1, 4]] for draw in draws]).T
    assert np.mean(quartic < line) == approx(2 / 3, abs=0.12)
    assert quartic.max() > 2 * line.max()


@pytest.mark.parametrize("seed", range(20))
def test_the_best_degrees_of_the_directed_work_do_not_depend_on_the_seed(seed):
    lengths, grid = np.linspace(1.7, 4, 9), np.linspace(1.7, 4, 50)
    for noise_sd, best in [(0.04, 5), (0.5, 3)]:
        parts = simulated_parts(morse, lengths, noise_sd, range(1, 9), grid, seed)
        assert 1 + parts.sum(axis=0).argmin() == best


def test_one_wavelength_levels_off_near_eleven_per_cent_fat():
    meat = datasets.load_tecator()
    distinct = ~meat.samples["spectrum_id"].duplicated().to_numpy()
    fat = meat.samples["fat"][distinct]
    curve = learning_curve(Polynomial(1), meat.X[distinct, 40], fat, sizes=[150])
    assert [*curve.training_error, *curve.cv_error] == approx([11, 11], abs=0.3)
    assert round(fat.std()) == 13 and round(meat.axis[40], -1) == 930

"""What unit 08 says of networks and support vector regression."""

from itertools import product

import numpy as np
import pytest
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from course import PLS, composition_features, cross_validate, datasets, double_cv, metrics, splits

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

SEEDS = range(20)
MEAT = datasets.load_tecator()
X, FAT, SPECTRUM = MEAT.X, MEAT.samples["fat"].to_numpy(), MEAT.samples["spectrum_id"]
RULES = {"outer": 4, "inner": 3, "rule": "min", "groups": SPECTRUM}


@pytest.fixture(autouse=True)
def without_input_checks():
    """On tables this small, scikit-learn's checks are a large part of each fit."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        yield


def on_scores(model):
    return Pipeline([("scores", PCA(10, whiten=True)), ("model", model)])


def network(nodes, seed=0):
    net = MLPRegressor(hidden_layer_sizes=nodes, activation="tanh", random_state=seed)
    net.set_params(learning_rate_init=0.03, tol=1e-5, max_iter=5000)
    return TransformedTargetRegressor(net, transformer=StandardScaler())


def test_the_baselines_errors_sag_in_the_middle():
    for seed in SEEDS:
        errors = double_cv(PLS(20), X, FAT, seed=seed, **RULES).predictions - FAT
        assert errors[FAT < 8].mean() > 0 > errors[(FAT > 15) & (FAT < 30)].mean()
        assert np.polyfit(FAT, errors, 2)[0] > 0


def test_three_nodes_pay_with_172_rows_and_not_with_43():
    """One of the lesson's five rounds for each seed, pooled over the seeds."""
    pairs = {43: [], 172: []}
    squares = {43: [], 172: []}
    for seed in SEEDS:
        folds = splits.by_group(SPECTRUM, 5, seed=seed)
        for rows, pair in zip(pairs, [(folds.tests[-1], folds.tests[0]), folds[0]], strict=True):
            assert len(pair[0]) == rows
            pairs[rows].append(pair)
            squares[rows].append(
                cross_validate(on_scores(network(3, seed)), X, FAT, [pair]).rmse ** 2
            )
    line = {
        rows: cross_validate(on_scores(LinearRegression()), X, FAT, cv).rmse
        for rows, cv in pairs.items()
    }
    assert np.mean(squares[43]) > line[43] ** 2
    assert np.median(squares[172]) < (line[172] / 2) ** 2


def test_early_stopping_helps_in_about_nine_splits_of_ten():
    compounds = datasets.load_enthalpies()
    y = compounds["formation_enthalpy_ev_atom"].to_numpy()
    features = composition_features(compounds["formula"]).to_numpy()
    helped = 0
    for seed in SEEDS:
        train, monitor, test = splits.by_group(compounds["chemsys"], 20, seed=seed).tests[:3]
        Z = StandardScaler().fit(features[train]).transform(features)
        net = MLPRegressor(
            hidden_layer_sizes=10, activation="tanh", learning_rate_init=0.02, random_state=seed
        )
        watched, guesses = np.concatenate([monitor, test]), []
        for _ in range(400):
            net.partial_fit(Z[train], y[train])
            # The lesson's formula for a network, which is much quicker than predict.
            nodes = np.tanh(Z[watched] @ net.coefs_[0] + net.intercepts_[0])
            guesses.append(nodes @ net.coefs_[1][:, 0] + net.intercepts_[1])
        assert guesses[-1] == pytest.approx(net.predict(Z[watched]))
        squares = np.square(guesses - y[watched])
        monitoring, tested = (part.mean(axis=1) for part in np.hsplit(squares, [len(monitor)]))
        helped += tested[monitoring.argmin()] < tested[-1]
    assert helped >= 17


def test_networks_that_predict_alike_have_different_weights():
    train, test = splits.by_group(SPECTRUM, 5)[0]
    fits = [on_scores(network(3, seed)).fit(X[train], FAT[train]) for seed in range(3)]
    assert np.corrcoef([fit.predict(X[test]) for fit in fits]).min() > 0.98
    nets = [fit["model"].regressor_ for fit in fits]
    assert sum(part.size for part in nets[0].coefs_ + nets[0].intercepts_) == 3 * (10 + 1) + 3 + 1
    weights = np.array([net.coefs_[0] for net in nets])
    assert np.ptp(weights, axis=0).max() > 1
    for each in weights:
        assert set(np.argsort(np.abs(each).sum(axis=1))[-3:] + 1) == {1, 3, 4}


def test_support_vectors_lie_on_or_outside_the_tube_and_a_wider_tube_has_fewer():
    counts = []
    for epsilon in [0.5, 3]:
        fit = on_scores(SVR(gamma=0.01, C=300, epsilon=epsilon)).fit(X, FAT)
        misses, support = np.abs(fit.predict(X) - FAT), fit["model"].support_
        assert misses[support].min() > epsilon - 0.01
        assert np.delete(misses, support).max() < epsilon + 0.01
        counts.append(len(support))
    assert counts[1] < counts[0] / 2


def test_tuning_decides_whether_svr_beats_the_baseline():
    good, bad = SVR(gamma=0.01, C=300, epsilon=0.5), SVR(gamma=0.3, C=10, epsilon=3)
    for seed in SEEDS:
        folds = splits.by_group(SPECTRUM, 5, seed=seed)
        errors = [
            cross_validate(model, X, FAT, folds).rmse
            for model in [on_scores(good), PLS(12), on_scores(bad)]
        ]
        assert errors == sorted(errors)


def test_both_nonlinear_families_beat_pls_in_double_cv():
    grid = product([0.01, 0.3], [10, 300], [0.5, 3])
    machines = [SVR(kernel="linear", C=1, epsilon=0.5)]
    machines += [SVR(gamma=gamma, C=cost, epsilon=epsilon) for gamma, cost, epsilon in grid]
    baseline = double_cv(PLS(20), X, FAT, **RULES)
    net, svr = (
        double_cv(on_scores(values[0]), X, FAT, parameter="model", values=values, **RULES)
        for values in [[network(nodes) for nodes in [1, 3, 10]], machines]
    )
    assert max(net.rmsep, svr.rmsep) < 0.75 * baseline.rmsep
    assert set(np.sign(net.outer.fold_rmse - svr.outer.fold_rmse)) == {-1, 1}


def test_the_directed_works_halide_figures():
    halides = datasets.load_halides()
    features = composition_features(halides["formula"])
    y, system = halides["formation_enthalpy_ev_atom"], halides["chemsys"]
    line = cross_validate(LinearRegression(), features, y, 5, system)
    fitted = LinearRegression().fit(features, y).predict(features)
    assert [line.rmse, metrics.rmse(y, fitted), line.mae] == pytest.approx(
        [0.3619, 0.3395, 0.2755], abs=1e-4
    )

    svr, grid = (
        make_pipeline(StandardScaler(), SVR()),
        {"parameter": "svr__C", "values": [0.1, 1, 10]},
    )
    honest, ungrouped = (
        double_cv(svr, features, y, 5, 3, rule="min", groups=groups, **grid)
        for groups in [system, None]
    )
    training = metrics.rmse(y, honest.model.predict(features))
    assert [honest.rmsep, training, ungrouped.rmsep, honest.outer.mae] == pytest.approx(
        [0.2292, 0.1106, 0.2174, 0.1623], abs=1e-3
    )

"""What unit 09 says of classifiers."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from course import PLSDA, cross_validate, datasets, permutation_test, splits

SEEDS = range(20)
WINES, CULTIVAR = load_wine(return_X_y=True)


def test_two_scores_beat_thirteen_on_eighteen_wines():
    few, many = (
        make_pipeline(StandardScaler(), PCA(count), LinearDiscriminantAnalysis())
        for count in [2, 13]
    )
    for seed in SEEDS:
        small = [(test, train) for train, test in splits.stratified(CULTIVAR, 10, seed=seed)]
        accuracy = [cross_validate(model, WINES, CULTIVAR, small).accuracy for model in [few, many]]
        assert accuracy[0] > accuracy[1]


def test_plsda_separates_shuffled_labels_on_its_training_rows_alone():
    coffee, held_out = datasets.load_coffee(), []
    for seed in SEEDS:
        nonsense = np.random.RandomState(seed).permutation(coffee.samples["origin"].to_numpy(str))
        assert PLSDA(20).fit(coffee.X, nonsense).score(coffee.X, nonsense) == 1
        held_out.append(cross_validate(PLSDA(20), coffee.X, nonsense).accuracy)
    assert np.mean(held_out) == pytest.approx(1 / 3, abs=0.04)


def test_the_pilot_beats_chance_though_one_shuffle_in_ten_reaches_75_per_cent():
    pilot = np.concatenate([np.flatnonzero(number == CULTIVAR)[:6] for number in [0, 1]])
    X, labels, lucky = WINES[pilot], CULTIVAR[pilot], []
    for seed in SEEDS:
        fixed = permutation_test(PLSDA(2, scale=True), X, labels, cv=3, seed=seed)
        lucky.append(np.mean(fixed.shuffled <= 0.25))
        assert (
            permutation_test(PLSDA(4, scale=True), X, labels, cv=3, rule="min", seed=seed).p_value
            <= 0.05
        )
    assert np.mean(lucky) == pytest.approx(0.1, abs=0.03)


def test_accuracy_hides_the_rare_oils():
    oils = datasets.load_oils().drop(columns="sample").drop_duplicates()
    assert len(oils) == 96 - 5
    for seed in SEEDS:
        result = cross_validate(
            PLSDA(3, scale=True), oils.drop(columns="oil"), oils["oil"], seed=seed
        )
        assert result.accuracy > 0.8 and result.balanced_accuracy < 0.7
        assert result.class_measures["sensitivity"][["corn", "peanut"]].tolist() == [0, 0]


@pytest.mark.parametrize("members", [stats.norm(1, 0.2), stats.expon()], ids=["bell", "skewed"])
@pytest.mark.parametrize("n", [3, 9, 19, 99])
def test_a_threshold_at_the_lowest_of_n_rejects_one_in_n_plus_one(members, n):
    lowest = members.rvs((2000, n), np.random.RandomState(0)).min(axis=1)
    assert members.cdf(lowest).mean() == pytest.approx(1 / (n + 1), rel=0.07)


def test_plsda_cuts_halfway_between_a_tight_class_and_a_broad_one_and_qda_does_better():
    process = np.repeat(["controlled", "erratic"], 100)
    for seed in SEEDS:
        random = np.random.RandomState(seed)
        X = np.vstack(
            [random.normal([20, 10], 0.4, (100, 2)), random.normal([23, 10], 2, (100, 2))]
        )
        halfway = (X[:100].mean(axis=0) + X[100:].mean(axis=0)) / 2
        assert PLSDA(2).fit(X, process).decision_function([halfway]) == pytest.approx(0, abs=1e-9)
        plsda, qda = (
            cross_validate(model, X, process)
            for model in [PLSDA(2), QuadraticDiscriminantAnalysis()]
        )
        assert qda.accuracy > plsda.accuracy


def test_channels_picked_beforehand_pass_a_permutation_test_on_noise():
    labels, errors = np.repeat([0, 1], 12), []
    for seed in SEEDS:
        X = np.random.RandomState(seed).normal(size=(24, 2000))
        kept = np.argsort(np.abs(X[:12].mean(axis=0) - X[12:].mean(axis=0)))[-15:]
        test = permutation_test(PLSDA(2), X[:, kept], labels, n_permutations=39, seed=seed)
        assert test.p_value <= 0.05
        errors.append(test.observed)
    assert 1 - np.median(errors) > 0.95


def test_the_directed_works_meat_figures():
    meat = datasets.load_tecator()
    grade = np.where(meat.samples["fat"] > 30, "fatty", "lean")
    result = cross_validate(PLSDA(2), meat.X, grade, 5, meat.samples["spectrum_id"])
    shares = [
        result.class_measures["sensitivity"]["fatty"],
        result.accuracy,
        result.balanced_accuracy,
    ]
    assert 100 * np.array(shares) == pytest.approx([70.73, 93.95, 85.08], abs=0.01)
    fitted, ungrouped = (
        PLSDA(2).fit(meat.X, grade).predict(meat.X),
        cross_validate(PLSDA(2), meat.X, grade).predictions,
    )
    found = [100 * np.mean(guess[grade == "fatty"] == "fatty") for guess in [fitted, ungrouped]]
    assert found == pytest.approx([73.17, 75.61], abs=0.01)

"""What the lesson on leakage says is so."""

from functools import cache

import numpy as np
import pytest
from pytest import approx
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from course import composition_features, cross_validate, datasets, metrics, splits

SEEDS = range(20)
NEIGHBOUR = make_pipeline(StandardScaler(), KNeighborsRegressor(1))
LINEAR = make_pipeline(StandardScaler(), LinearRegression())


def mae(model, X, y, **options):
    return cross_validate(model, X, y, **options).mae


def features_and_gaps(series):
    features = series.drop(columns=["parent", "band_gap_ev"])
    return features.to_numpy(), series["band_gap_ev"].to_numpy()


@cache
def dft_rows(load):
    table = load()
    features = composition_features(table["formula"]).assign(volume=table["volume_a3_atom"])
    used = table.loc[features.dropna().index]
    return features.dropna().to_numpy(), used["formation_energy_ev_atom"], used["formula"]


def test_random_folds_flatter_and_grouped_folds_match_the_error_on_new_parents():
    ratios = []
    for seed in SEEDS:
        series = datasets.simulate_strain_series(30, seed=seed)
        X, y = features_and_gaps(series)
        X_new, y_new = features_and_gaps(datasets.simulate_strain_series(300, seed=seed + 1))
        real = metrics.mae(y_new, NEIGHBOUR.fit(X, y).predict(X_new))
        grouped = mae(NEIGHBOUR, X, y, groups=series["parent"])
        assert real > 2 * mae(NEIGHBOUR, X, y)
        scaled = StandardScaler().fit_transform(X)
        assert mae(NEIGHBOUR[-1], scaled, y, groups=series["parent"]) == approx(grouped, rel=0.15)
        ratios.append(grouped / real)
    assert ratios == approx([1] * len(SEEDS), abs=0.4) and np.mean(ratios) == approx(1, abs=0.1)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_overlap_is_total_until_parents_are_grouped(seed):
    parent = datasets.simulate_strain_series(30)["parent"]
    assert splits.overlap(splits.kfold(270, 5, seed=seed), parent).fraction == 1
    assert splits.overlap(splits.by_group(parent, 5, seed=seed), parent).fraction == 0


@pytest.mark.parametrize(("copies", "k"), [(2, 5), (3, 3), (3, 8)])
def test_a_row_escapes_only_if_all_its_twins_share_its_fold(copies, k):
    samples = np.repeat(np.arange(20_000), copies)
    leaked = splits.overlap(splits.kfold(len(samples), k), samples).fraction
    assert leaked == approx(1 - k ** (1 - copies), abs=0.01)


def test_grouping_the_polymorphs_roughly_triples_one_error_and_flips_the_ranking():
    X, y, formula = dft_rows(datasets.load_polymorphs)
    ratios = []
    for seed in SEEDS:
        random, grouped = (
            [mae(model, X, y, groups=by, seed=seed) for model in (NEIGHBOUR, LINEAR)]
            for by in (None, formula)
        )
        assert random[0] < random[1] and grouped[0] > grouped[1]
        ratios.append(grouped[0] / random[0])
    assert min(ratios) > 2.4 and round(np.median(ratios)) == 3


@pytest.mark.parametrize("seed", SEEDS)
def test_the_whole_set_leaks_little_and_keeps_its_ranking(seed):
    X, y, formula = dft_rows(datasets.load_dft_compounds)
    assert splits.overlap(splits.kfold(len(y), 5, seed=seed), formula).fraction < 0.1
    # The same neighbours as the lesson's tree finds, and sooner.
    neighbour = make_pipeline(StandardScaler(), KNeighborsRegressor(1, algorithm="brute"))
    folds = splits.by_group(formula, seed=seed)
    grouped = mae(neighbour, X, y, cv=folds)
    assert 1 < grouped / mae(neighbour, X, y, seed=seed) < 1.15
    assert grouped < mae(LINEAR, X, y, cv=folds)


def test_tecator_repeats_spectra_and_the_nearest_neighbour_profits():
    meat = datasets.load_tecator()
    fat, spectrum = meat.samples["fat"], meat.samples["spectrum_id"]
    assert splits.overlap((np.arange(172), np.arange(172, 215)), meat.X).leaked.sum() == 7
    assert len(meat.X) - len(np.unique(meat.X, axis=0)) == spectrum.duplicated().sum() == 22
    for seed in SEEDS:
        grouped = mae(NEIGHBOUR, meat.X, fat, groups=spectrum, seed=seed)
        assert grouped > mae(NEIGHBOUR, meat.X, fat, seed=seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_new_dopant_level_is_far_easier_than_a_new_parent(seed):
    doped = datasets.simulate_dopant_series(30, seed=seed)
    level, parent = (
        mae(NEIGHBOUR, *features_and_gaps(doped), cv=splits.by_group(doped[column], None))
        for column in ("dopant_percent", "parent")
    )
    assert parent > 10 * level


def test_the_error_grows_as_the_halides_become_less_familiar():
    halides = datasets.load_halides()
    formula, y = halides["formula"], halides["formation_enthalpy_ev_atom"]
    X = composition_features(formula).to_numpy()
    chlorine, fluorine = (
        mae(NEIGHBOUR, X, y, cv=splits.by_element(formula, element)) for element in ("Cl", "F")
    )
    assert fluorine > y.std() > 3 * chlorine
    for seed in SEEDS:
        by_formula = mae(NEIGHBOUR, X, y, cv=splits.by_group(formula, seed=seed))
        by_system = mae(NEIGHBOUR, X, y, cv=splits.by_chemical_system(formula, seed=seed))
        assert by_formula < by_system < chlorine


def test_selection_before_the_split_finds_a_law_in_noise():
    best_ten = SelectKBest(f_regression, k=10)
    wins = []
    for seed in SEEDS:
        random = np.random.RandomState(seed)
        noise, target = random.normal(size=(50, 2000)), random.normal(size=50)
        outside = mae(LinearRegression(), best_ten.fit_transform(noise, target), target)
        inside = mae(make_pipeline(best_ten, LinearRegression()), noise, target)
        assert outside < inside
        wins.append(np.array([outside, inside]) < np.abs(target - target.mean()).mean())
    assert np.sum(wins, axis=0).tolist() == [20, 2]


def test_the_stored_cathode_errors_of_the_directed_work():
    table = datasets.load_lifepo()
    X, y = table[["x_Li", "x_Fe", "x_P", "x_O"]], table["formation_energy_ev_atom"]
    model = KernelRidge(kernel="rbf", gamma=300, alpha=0.01)
    columns = [None, table["formula"], table["chemsys"], table["material_id"]]
    results = [cross_validate(model, X, y, groups=column) for column in columns]
    assert [result.mae for result in results] == approx([0.1174, 0.1922, 1.6105, 0.1166], abs=1e-4)
    assert [result.rmse for result in results[:2]] == approx([0.2797, 0.3882], abs=1e-4)

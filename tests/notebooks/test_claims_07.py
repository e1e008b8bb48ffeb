"""What unit 07 says about double cross-validation, on its own set-up and over many seeds."""

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut

from course import PLS, complexity_curve, datasets, double_cv, splits

MEAT = datasets.load_tecator()
FAT, SPECTRUM = MEAT.samples["fat"].to_numpy(), MEAT.samples["spectrum_id"].to_numpy()
DISTINCT = np.unique(SPECTRUM, return_index=True)[1]
# Not the lesson's 100 laboratories, whose results it prints, but the next 100.
LABS = [
    np.split(np.random.RandomState(seed).permutation(DISTINCT), [40]) for seed in range(100, 200)
]


def rmsecv_of(rows, cv=None):
    return complexity_curve(PLS(20), MEAT.X[rows], FAT[rows], cv=cv or LeaveOneOut()).rmsecv


@pytest.fixture(scope="module")
def rmsecv():
    return np.array([rmsecv_of(own) for own, _ in LABS])


@pytest.fixture(scope="module")
def actual():
    errors = [
        PLS(20).fit(MEAT.X[own], FAT[own]).predict_all(MEAT.X[others]) - FAT[others]
        for own, others in LABS
    ]
    return np.sqrt(np.mean(np.square(errors), axis=2))


@pytest.fixture(scope="module")
def delivered(rmsecv, actual):
    return actual[np.arange(len(LABS)), rmsecv.argmin(axis=1)]


def test_the_lowest_rmsecv_is_about_a_fifth_too_low(rmsecv, delivered):
    reported = rmsecv.min(axis=1)
    assert np.mean(reported < delivered) >= 0.75
    assert np.median(reported) / np.median(delivered) == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize("count", [5, 10, 15])
def test_leave_one_out_is_about_unbiased_at_a_fixed_count(rmsecv, actual, count):
    assert np.median(rmsecv[:, count] / actual[:, count]) == pytest.approx(1, abs=0.1)
    assert 0.35 < np.mean(rmsecv[:, count] < actual[:, count]) < 0.65


def test_split_twins_flatter_the_error_and_favour_too_many_components(rmsecv, actual):
    doubled = np.array([rmsecv_of(np.repeat(own, 2)) for own, _ in LABS[:40]])
    assert np.mean(doubled[:, 10] < actual[:40, 10]) >= 0.85
    assert np.median(doubled.argmin(axis=1)) >= np.median(rmsecv[:40].argmin(axis=1)) + 5


def test_doubling_changes_neither_the_model_nor_the_error_of_whole_pairs(rmsecv):
    own = LABS[0][0]
    rows = np.repeat(own, 2)
    once, twice = (PLS(10).fit(MEAT.X[each], FAT[each]).coef_ for each in (own, rows))
    assert twice == pytest.approx(once, rel=1e-5)
    assert rmsecv_of(rows, splits.by_group(rows, k=None)) == pytest.approx(rmsecv[0], rel=1e-5)


def test_double_cv_falls_on_both_sides_of_the_actual_error(delivered):
    studies = [
        double_cv(PLS(20), MEAT.X[own], FAT[own], outer=10, inner=LeaveOneOut(), rule="min")
        for own, _ in LABS[:60]
    ]
    ratios = np.array([study.rmsep for study in studies]) / delivered[:60]
    assert np.median(ratios) == pytest.approx(1, abs=0.15)
    assert 0.3 < np.mean(ratios < 1) < 0.7
    assert np.mean([len(set(study.chosen)) > 1 for study in studies]) > 0.9


def test_the_table_holds_22_spectra_twice():
    assert (len(FAT), len(DISTINCT)) == (215, 193)


@pytest.mark.parametrize("seed", range(20))
def test_the_full_study_gathers_at_12_to_14_components_and_misses_the_fattest_most(seed):
    study = double_cv(
        PLS(20), MEAT.X, FAT, outer=4, inner=10, repeats=20, groups=SPECTRUM, seed=seed
    )
    assert study.final == 13
    assert 2.6 <= round(study.rmsep, 1) <= 2.9
    assert np.mean(abs(study.chosen - 13) <= 1) > 0.6
    misses = abs(study.outer.predicted - study.outer.observed)
    fattest = study.outer.observed > 40
    assert misses[fattest].mean() > 2 * misses[~fattest].mean()

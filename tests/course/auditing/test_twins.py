import numpy as np
import pytest

from course.auditing.table import Table
from course.auditing.twins import Twins, merged, n_sharing
from tests.course.auditing.simulated import SHAPES, clean


def families(X, y):
    return Twins.of(Table.of(X, y, None, "regression")).families


@pytest.mark.parametrize("shape", SHAPES)
def test_clean_data_has_no_twins(shape):
    found = [n_sharing(families(*clean(shape, 25 + 15 * seed, seed))) for seed in range(10)]
    assert not any(found)


@pytest.mark.parametrize("shape", ["two columns", "ten columns", "ten levels", "spectra"])
def test_a_few_copied_rows_are_found(shape):
    X, y = clean(shape, 100, 0)
    rows = np.r_[:100, :5]
    found = families(X[rows], y[rows])
    assert np.array_equal(found[:5], found[100:])
    assert n_sharing(found) == 10


@pytest.mark.parametrize("shape", ["ten columns", "spectra", "random walks"])
@pytest.mark.parametrize("replicates", [2, 3, 8])
def test_noisy_replicates_are_kept_together(shape, replicates):
    X, y = (np.repeat(each, replicates, axis=0) for each in clean(shape, 30, 0))
    X += 0.02 * X.std(axis=0) * np.random.default_rng(1).normal(size=X.shape)
    found = families(X, y).reshape(30, replicates)
    assert np.all(found == found[:, :1])
    assert len(np.unique(found)) >= 25


def test_a_dopant_series_is_one_family_and_any_spelling_one_compound():
    hosts = ["Zn", "Cd", "Mg", "Ca", "Sr", "Ba"]
    doped = [f"{host}{1 - x:g}Al{x}O" for host in hosts for x in (0.01, 0.02, 0.03)]
    found = families([*doped, "Fe2O3", "O6Fe4", "FeO"], np.arange(21.0))
    assert found.tolist() == [*np.repeat(range(6), 3), 6, 6, 7]


def test_labellings_merge_through_chains():
    assert merged(np.array([0, 0, 1, 2]), np.array([5, 6, 6, 7])).tolist() == [0, 0, 0, 1]

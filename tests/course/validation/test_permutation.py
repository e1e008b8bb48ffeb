from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine

from course import PLS, PLSDA, complexity_curve, cross_validate, permutation_test
from course.validation.permutation import shuffles


def test_real_skill_gets_the_smallest_p():
    X, y = load_wine(return_X_y=True)
    test = permutation_test(PLSDA(2, scale=True), X, y, n_permutations=49)
    assert test.p_value == 1 / 50
    assert test.observed == pytest.approx(1 - cross_validate(PLSDA(2, scale=True), X, y).accuracy)


def test_the_choice_is_repeated_for_every_shuffle():
    noise = np.random.default_rng(0).normal(size=(30, 9))
    X, y = noise[:, 1:], noise[:, 0] + noise[:, 1]
    test = permutation_test(PLS(5), X, y, n_permutations=8, rule="min")
    each = [y, *(y[rows] for rows in islice(shuffles(y, None, 0), 8))]
    expected = [complexity_curve(PLS(5), X, one, cv=5).rmsecv.min() for one in each]
    assert [test.observed, *test.shuffled] == pytest.approx(expected)


@pytest.mark.parametrize("scatter", [0, 0.1])
def test_p_values_are_fair_on_replicated_noise(scatter):
    groups = np.repeat(np.arange(12), 3)

    def p_value(seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(12, 10))[groups] + random.normal(0, 0.05, (36, 10))
        y = random.normal(size=12)[groups] + random.normal(0, scatter, 36)
        return permutation_test(PLS(3), X, y, 4, groups, n_permutations=19, seed=seed).p_value

    p_values = np.array([p_value(seed) for seed in range(100)])
    assert 0.42 < p_values.mean() < 0.63
    assert np.mean(p_values <= 0.1) < 0.2


@given(st.lists(st.integers(0, 6), min_size=3, max_size=30), st.integers(0, 10**6))
def test_related_rows_move_together(groups, seed):
    groups = np.array(groups)
    for y in (groups * 1.5, np.arange(len(groups))):
        source = groups[next(shuffles(y, groups, seed))]
        trades = set(zip(groups, source, strict=True))
        assert len(trades) == len(set(groups)) == len(set(source))
    assert sorted(next(shuffles(np.arange(len(groups)), groups, seed))) == list(range(len(groups)))

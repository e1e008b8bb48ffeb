"""What the lesson on training error says is so."""

import numpy as np
import pytest
from pytest import approx

from course import Polynomial, datasets, splits

CHI = np.array([0.5, 1.0, 1.5, 2.0])
ENERGY = np.array([-0.20, -0.55, -0.85, -1.15])
HALIDES = datasets.load_halides()
X, Y = HALIDES[["delta_chi", "formation_enthalpy_ev_atom"]].to_numpy().T


def weights(degree):
    return np.concatenate([Polynomial(degree).fit(CHI, one).predict([2.5]) for one in np.eye(4)])


def squared_errors(train):
    """A row for each degree from 0 to 9, and a column for each halide."""
    return (Polynomial(9).fit(X[train], Y[train]).predict_all(X) - Y) ** 2


def test_the_ruler_and_least_squares_give_different_lines():
    slope, intercept = np.polyfit(CHI[[0, -1]], ENERGY[[0, -1]], 1)
    assert (round(slope, 3), round(intercept, 2)) == (-0.633, 0.12)
    assert round(round(slope, 3) * 2.5 + round(intercept, 2), 2) == -1.46
    line = Polynomial(1).fit(CHI, ENERGY)
    assert line.coef_ == approx([0.100, -0.630])
    assert line.predict([2.5]) == approx([-1.475])
    ruler = slope * CHI + intercept
    assert all(ENERGY[1:3] < ruler[1:3]) and all(line.predict(CHI) < ruler)


def test_the_cubic_is_exact_unique_and_reasonable_at_the_fifth_compound():
    cubic = Polynomial(3).fit(CHI, ENERGY)
    assert cubic.predict(CHI) == approx(ENERGY)
    assert cubic.coef_ == approx(np.linalg.solve(np.vander(CHI, increasing=True), ENERGY))
    assert cubic.predict([2.5, 4]) == approx([-1.5, -3.35])
    assert Polynomial(1).fit(CHI, ENERGY).predict([4]) == approx([-2.42])
    chi = datasets.load_elements()["pauling_chi"]
    assert chi.max() - chi.min() < 4


@pytest.mark.parametrize(
    ("degree", "expected", "amplification"),
    [(1, [-0.5, 0, 0.5, 1], 1.22), (3, [-1, 4, -6, 4], 8.31)],
)
def test_the_weights_say_how_much_noise_is_amplified(degree, expected, amplification):
    assert weights(degree) == approx(expected)
    assert round(np.linalg.norm(weights(degree)), 2) == amplification
    for seed in range(20):
        remeasured = ENERGY + np.random.RandomState(seed).normal(0, 0.02, (1000, 4))
        predictions = np.polyval(np.polyfit(CHI, remeasured.T, degree), 2.5)
        assert predictions.std() / 0.02 == approx(amplification, rel=0.08)


def test_the_practice_on_weights_agrees_with_a_refit():
    remeasured = [-0.20, -0.55, -0.82, -1.15]
    assert Polynomial(3).fit(CHI, remeasured).predict([2.5]) == approx([-1.68])
    assert Polynomial(1).fit(CHI, remeasured).predict([2.5]) == approx([-1.475 + 0.015])


def test_the_draw_that_is_pictured_fails_mostly_by_extrapolation():
    train, test = splits.leave_n_out(len(Y), 231, 100)[0]
    squares = squared_errors(train)[:, test]
    inside = (X[test] >= X[train].min()) & (X[test] <= X[train].max())
    assert squares[9].mean() ** 0.5 == approx(40, abs=1) and np.ptp(Y) < 5
    assert squares[9, ~inside].sum() > 0.99 * squares[9].sum()
    assert squares[9, inside].mean() > squares[1, inside].mean()


@pytest.mark.parametrize("seed", range(20))
def test_training_error_only_falls_while_test_error_turns_upwards(seed):
    draws = splits.leave_n_out(len(Y), 231, 100, seed=seed)
    squares = [(squared_errors(draw.train), draw) for draw in draws]
    rmses = np.sqrt([[each[:, rows].mean(axis=1) for rows in draw] for each, draw in squares])
    assert (np.diff(rmses[:, 0]) < 0).all()
    held_out = np.median(rmses[:, 1], axis=0)
    assert held_out[1] < held_out[0] / 2
    assert held_out[2:4] == approx(held_out[1], rel=0.2)
    assert (np.diff(held_out[3:]) > 0).all() and held_out[9] > 10 * held_out[1]
    assert (rmses[:, 1, 9] > rmses[:, 1, 1]).mean() > 0.9

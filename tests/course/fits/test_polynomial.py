import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course import Polynomial


def test_the_four_compounds():
    x, y = [0.5, 1.0, 1.5, 2.0], [-0.20, -0.55, -0.85, -1.15]
    assert Polynomial(1).fit(x, y).coef_ == pytest.approx([0.100, -0.630])
    assert Polynomial(3).fit(x, y).predict([2.5, 4]) == pytest.approx([-1.5, -3.35])


@given(st.integers(0, 10**6), st.sampled_from([(0, 1), (300, 1500), (1e6, 1e6 + 1), (0, 1e-8)]))
def test_degree_ten_is_accurate_on_unscaled_x(seed, span):
    random = np.random.default_rng(seed)
    truth = np.polynomial.Chebyshev(random.normal(size=11), span)
    x, new = np.linspace(*span, 40), random.uniform(*span, 10)
    assert Polynomial(10).fit(x, truth(x)).predict(new) == pytest.approx(truth(new), abs=1e-7)


def test_coefficients_are_in_raw_powers():
    x, coef = np.linspace(-3, 20, 30), [2, -1, 0.5, 0.03]
    fit = Polynomial(3).fit(x[:, None], np.polynomial.Polynomial(coef)(x))
    assert fit.coef_ == pytest.approx(coef)
    assert Polynomial(2).fit(x, 0 * x).coef_.tolist() == [0, 0, 0]


def test_one_fit_predicts_at_every_degree():
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    for degree, predicted in enumerate(Polynomial(5).fit(x, y).predict_all(x)):
        assert predicted == pytest.approx(np.polyval(np.polyfit(x, y, degree), x))


def test_a_degree_that_the_points_cannot_fix():
    with pytest.raises(ValueError, match="degree 3 needs 4 .* 5 training rows have 3"):
        Polynomial(3).fit([1, 1, 2, 2, 3], [1, 2, 3, 4, 5])
    assert Polynomial(0).fit([2, 2], [1, 3]).predict(7) == pytest.approx([2])

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as peer

from course import metrics


@given(st.integers(0, 10**6), st.sampled_from([(20,), (20, 3)]))
def test_regression_measures_equal_scikit_learns(seed, shape):
    y, guess = np.random.default_rng(seed).normal(size=(2, *shape))
    for ours, theirs in [
        (metrics.mae, peer.mean_absolute_error),
        (metrics.rmse, peer.root_mean_squared_error),
        (metrics.r2, peer.r2_score),
    ]:
        assert np.allclose(ours(y, guess), theirs(y, guess, multioutput="raw_values"))
    bias, sep = metrics.bias(y, guess), metrics.sep(y, guess)
    assert np.allclose(bias**2 + sep**2 * 19 / 20, metrics.rmse(y, guess) ** 2)
    assert np.allclose(metrics.rpd(y, guess) * sep, y.std(axis=0, ddof=1))


def test_bias_is_positive_for_a_model_that_is_too_high():
    assert metrics.bias([1, 2], [[2], [3]]) == 1


def test_criteria_follow_from_the_likelihood():
    random = np.random.default_rng(1)
    y, small, large = random.normal(size=(3, 30))

    def deviance(fitted):
        return -2 * stats.norm.logpdf(y, fitted, metrics.rmse(y, fitted)).sum()

    gap = deviance(large) - deviance(small)
    assert metrics.aic(y, large, 5) - metrics.aic(y, small, 2) == pytest.approx(gap + 6)
    assert metrics.bic(y, large, 5) - metrics.bic(y, small, 2) == pytest.approx(
        gap + 3 * np.log(30)
    )
    variance = metrics.residual_variance(y, large, 5)
    assert metrics.mallows_cp(y, large, 5, variance) == pytest.approx(5)
    assert metrics.adjusted_r2(y, large, 5) == pytest.approx(1 - variance / y.var(ddof=1))


@given(st.integers(0, 10**6))
def test_classification_measures_equal_scikit_learns(seed):
    y, guess = np.random.default_rng(seed).choice(list("abc"), size=(2, 80))
    assert (
        metrics.confusion(y, guess).to_numpy().tolist() == peer.confusion_matrix(y, guess).tolist()
    )
    assert metrics.accuracy(y, guess) == pytest.approx(peer.accuracy_score(y, guess))
    assert metrics.balanced_accuracy(y, guess) == pytest.approx(
        peer.balanced_accuracy_score(y, guess)
    )
    table = metrics.class_measures(y, guess)
    assert np.allclose(table["precision"], peer.precision_score(y, guess, average=None))
    assert table.at["a", "specificity"] == pytest.approx(peer.recall_score(y != "a", guess != "a"))


def test_a_class_that_is_only_predicted_does_not_count():
    assert metrics.balanced_accuracy([0, 0, 1, 1], [0, 2, 1, 1]) == 0.75


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.mae([1, 2, 3], [1, 2]), "observed has 3 rows, predicted has 2"),
        (lambda: metrics.rmse([1, np.nan], [1, 2]), "NaN .* 1 of its 2 values, first in row 1"),
        (lambda: metrics.r2([2, 2], [1, 2]), "2 observed values are all the same"),
        (lambda: metrics.aic([1, 2], [1, 3], 2), "2 parameters .* 2 rows"),
        (lambda: metrics.mae(["a"], [1]), "numbers only"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from course import ForwardSelection, cross_validate, metrics


@given(st.integers(0, 10**6))
def test_each_step_adds_the_best_column(seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(15, 6)) @ random.normal(size=(6, 6)), random.normal(size=15)

    def rss(columns):
        design = np.column_stack([np.ones(15), X[:, columns]])
        return np.linalg.lstsq(design, y)[1][0]

    chosen = []
    for _ in range(3):
        chosen.append(min(set(range(6)) - set(chosen), key=lambda new: rss([*chosen, new])))
    fit = ForwardSelection(3).fit(X, y)
    assert fit.order_.tolist() == chosen
    assert fit.rss_[-1] == pytest.approx(rss(chosen))
    assert fit.transform(X) == pytest.approx(X[:, sorted(chosen)])


def test_inside_the_folds_it_finds_nothing_in_noise():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(40, 300)), random.normal(size=40)
    model = make_pipeline(ForwardSelection(5), LinearRegression())
    assert metrics.r2(y, model.fit(X, y).predict(X)) > 0.5
    assert cross_validate(model, X, y).q2 < 0.1


def test_more_variables_than_there_are():
    x = np.arange(5.0)
    with pytest.raises(ValueError, match="2 variables .* only 1"):
        ForwardSelection(2).fit(np.column_stack([x, 2 * x, 0 * x]), x**2)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict

from course import PCR, PLS, complexity_curve, double_cv, splits


def table(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(40, 9))
    return X, X[:, :4].sum(axis=1) + random.normal(size=40)


@given(st.integers(0, 10**6), st.sampled_from([PLS, PCR]), st.sampled_from(["min", "one_se"]))
def test_equal_to_the_loop_written_out(seed, kind, rule):
    X, y = table(seed)
    nested = double_cv(kind(6), X, y, outer=3, inner=4, repeats=2, rule=rule, final="median")
    chosen, errors = [], []
    for train, test in splits.repeated(40, 3, 2):
        chosen.append(complexity_curve(kind(6), X[train], y[train], cv=4).best(rule))
        errors.extend(kind(chosen[-1]).fit(X[train], y[train]).predict(X[test]) - y[test])
    assert nested.chosen.tolist() == chosen
    assert nested.final == sorted(chosen)[2] == nested.model.n_components
    assert nested.rmsep == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert nested.repeat_errors[1] == pytest.approx(np.sqrt(np.mean(np.square(errors[40:]))))
    assert nested.model.predict(X) == pytest.approx(kind(nested.final).fit(X, y).predict(X))


def test_equal_to_a_nested_grid_search():
    X, y = table(0)
    alphas = [100.0, 10.0, 1.0, 0.1]
    search = GridSearchCV(Ridge(), {"alpha": alphas}, cv=KFold(5), scoring="neg_mean_squared_error")
    nested = double_cv(
        Ridge(), X, y, KFold(4), KFold(5), rule="min", parameter="alpha", values=alphas
    )
    assert nested.predictions == pytest.approx(cross_val_predict(search, X, y, cv=KFold(4)))


class Suspicious(RegressorMixin, BaseEstimator):
    """Takes the group as its X, and refuses to predict one that it was trained on."""

    def __init__(self, level=0):
        self.level = level

    def fit(self, X, y):
        self.seen_ = set(X[:, 0])
        return self

    def predict(self, X):
        if self.seen_ & set(X[:, 0]):
            raise LookupError("a group on both sides")
        return np.full(len(X), self.level)


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_reach_both_loops(cv):
    groups, y = np.arange(40) % 13, np.ones(40)
    settings = {"parameter": "level", "values": [0, 1]}
    assert double_cv(Suspicious(), groups, y, cv, cv, groups=groups, **settings).final == 1
    with pytest.raises(LookupError):
        double_cv(Suspicious(), groups, y, splits.by_group(groups), 3, **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rule": "best"}, "'min' or 'one_se', not 'best'"),
        ({"outer": KFold(4), "repeats": 3}, "3 repeats"),
        ({"inner": splits.kfold(30)}, "number of folds or a splitter"),
        ({"inner": 31}, "31 folds from 30 rows"),
        ({"groups": np.arange(40) % 8, "inner": 10}, "10 folds from 6 groups"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        double_cv(PLS(3), *table(0), **settings)

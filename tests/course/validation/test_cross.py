import builtins
import dataclasses

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from course import PLS, Polynomial, cross_validate, metrics, splits
from course.validation import progress

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(23, 3))
Y = X @ [1, 2, 0] + RANDOM.normal(size=23)
GROUPS = np.arange(23) // 3


@pytest.mark.parametrize("cv", [KFold(4), LeaveOneOut(), splits.interleaved(23, 5)])
def test_equal_to_scikit_learn_and_pooled(cv):
    result = cross_validate(LinearRegression(), X, Y, cv=cv)
    expected = cross_val_predict(LinearRegression(), X, Y, cv=cv)
    assert result.predictions == pytest.approx(expected)
    assert result.mae == pytest.approx(np.average(result.fold_mae, weights=result.fold_sizes))
    assert result.rmse == pytest.approx(metrics.rmse(Y, expected))
    assert result.q2 == pytest.approx(metrics.r2(Y, expected))


def test_rows_held_out_often_or_never():
    train, test = splits.train_test(23)
    once = cross_validate(PLS(2), X, Y, cv=(train, test))
    assert np.flatnonzero(np.isnan(once.predictions)).tolist() == train.tolist()
    often = cross_validate(PLS(2), X, Y, cv=splits.repeated(23, 5, 3))
    each = [cross_validate(PLS(2), X, Y, seed=seed) for seed in range(3)]
    assert often.mae == pytest.approx(np.mean([result.mae for result in each]))
    assert often.predictions == pytest.approx(each[0].predictions)


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_groups_close_the_leak(cv):
    x, y = GROUPS, np.sin(7 * GROUPS)
    assert cross_validate(KNeighborsRegressor(1), x, y, cv=LeaveOneOut()).mae == 0
    assert cross_validate(KNeighborsRegressor(1), x, y, cv=cv, groups=GROUPS).mae > 0.3


@pytest.mark.parametrize("wrap", [make_pipeline, lambda model: model])
def test_a_model_with_folds_of_its_own_keeps_the_groups_whole(wrap):
    # A random level for each group: one neighbour wins if groups are cut, and many if they are not.
    groups = np.repeat(np.arange(30), 3)
    x, y = groups[:, None] * 1.0, np.random.default_rng(0).normal(size=30)[groups]
    search = GridSearchCV(
        KNeighborsRegressor(), {"n_neighbors": [1, 30]}, cv=KFold(5, shuffle=True)
    )
    many = cross_validate(KNeighborsRegressor(30), x, y, groups=groups)
    assert cross_validate(wrap(search), x, y, groups=groups).rmse == pytest.approx(many.rmse)


def test_a_model_that_takes_gaps_is_given_them():
    model = DecisionTreeRegressor(random_state=0)
    expected = cross_val_predict(model, GAPPY, Y, cv=KFold(4))
    assert cross_validate(model, GAPPY, Y, cv=KFold(4)).predictions == pytest.approx(expected)


def test_a_pipeline_reads_the_table_itself():
    table = pd.DataFrame(X, columns=list("abc"), index=range(50, 73)).assign(name="text")
    table.iloc[0, 0] = np.nan
    model = make_pipeline(
        make_column_transformer((SimpleImputer(), ["a", "b"])), LinearRegression()
    )
    expected = cross_val_predict(model, table, Y, cv=KFold(4))
    result = cross_validate(model, table, pd.Series(Y, table.index), cv=KFold(4))
    assert result.predictions == pytest.approx(expected)


def test_a_classifier_gets_stratified_folds():
    X, y = load_wine(return_X_y=True)
    result = cross_validate(GaussianNB(), X, y)
    expected = cross_val_predict(GaussianNB(), X, y, cv=splits.stratified(y))
    assert result.predictions.tolist() == expected.tolist()
    assert result.accuracy == pytest.approx(np.mean(expected == y))


def test_results_are_frozen():
    result = cross_validate(PLS(2), X, Y)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.predicted = None
    with pytest.raises(ValueError, match="read-only"):
        result.predicted[0] = 0


@pytest.mark.parametrize("in_notebook", [False, True])
def test_only_long_work_shows_progress(capsys, monkeypatch, in_notebook):
    monkeypatch.setattr(builtins, "__IPYTHON__", True, raising=False)
    if not in_notebook:
        monkeypatch.delattr(builtins, "__IPYTHON__")
    cross_validate(PLS(2), X, Y)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", -1)
    assert len(cross_validate(PLS(2), X, Y).rows) == 23
    out, err = capsys.readouterr()
    assert "1/5" in (out if in_notebook else err) and not (out and err)


GAPPY = np.where(np.arange(69).reshape(23, 3) == 7, np.nan, X)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": Y[:-1]}, "X has 23 rows, y has 22"),
        ({"groups": GROUPS[:5]}, "groups has 5"),
        ({"X": GAPPY}, "NaN .* 1 of its 69 values, first in row 2"),
        ({"X": GAPPY, "model": KNeighborsRegressor()}, "NaN"),
        ({"cv": 24}, "24 folds from 23 rows"),
        ({"cv": 9, "groups": GROUPS}, "9 folds from 8 groups"),
        ({"cv": splits.kfold(23), "groups": GROUPS}, "ignore the groups"),
        ({"cv": KFold(5), "groups": GROUPS}, "ignore the groups"),
        ({"cv": splits.kfold(10)}, "made for 10 rows, but there are 23"),
        ({"cv": [([0, 1, 2, 3], [3, 4])]}, "1 rows on both"),
        ({"cv": [([0, 1, 2], [30])]}, "from 0 to 22, not 30"),
        ({"model": Polynomial(1)}, "one x for each row"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cross_validate(**{"model": PLS(2), "X": X, "y": Y} | change)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

from course import splits

seeds = st.integers(0, 2**31)
sizes = st.integers(2, 60).flatmap(lambda n: st.tuples(st.just(n), st.integers(2, n)))
label_lists = st.lists(st.sampled_from("abcdefgh"), min_size=4, max_size=50)
FORMULAS = ["FeO", "Fe2O3", "NaCl", "KCl", "O3Fe2", "Na2O", "LiFePO4"]


def assert_partition(folds, n):
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(n))
    for train, test in folds:
        assert len(test) > 0
        assert sorted([*train, *test]) == list(range(n))


@given(sizes, seeds)
def test_folds_partition_the_rows_evenly(size, seed):
    n, k = size
    for folds in (
        splits.kfold(n, k, seed=seed),
        splits.kfold(n, k, shuffle=False),
        splits.interleaved(n, k),
        splits.stratified(np.arange(n) % 3, k, seed=seed),
    ):
        assert len(folds) == k
        assert_partition(folds, n)
        assert np.ptp([len(test) for _, test in folds]) <= 1


@given(sizes, seeds)
def test_kfold_equals_scikit_learns(size, seed):
    n, k = size
    theirs = KFold(k, shuffle=True, random_state=seed).split(np.zeros(n))
    for ours, (train, test) in zip(splits.kfold(n, k, seed=seed), theirs, strict=True):
        assert ours.train.tolist() == train.tolist() and ours.test.tolist() == test.tolist()


def test_folds_are_the_same_on_every_machine():
    assert [test.tolist() for _, test in splits.kfold(6, 3)] == [[2, 5], [1, 3], [0, 4]]
    assert [test.tolist() for _, test in splits.by_group(list("aabbcd"), 2)] == [
        [2, 3, 4],
        [0, 1, 5],
    ]


@given(label_lists, seeds)
def test_stratified_folds_share_out_each_class(classes, seed):
    folds = splits.stratified(classes, 3, seed=seed)
    for name in set(classes):
        assert np.ptp([np.sum(np.array(classes)[test] == name) for _, test in folds]) <= 1


@given(label_lists.filter(lambda groups: len(set(groups)) > 1), seeds, st.data())
def test_no_group_lies_on_both_sides(groups, seed, data):
    k = data.draw(st.none() | st.integers(2, len(set(groups))))
    classes = data.draw(st.sampled_from([None, np.arange(len(groups)) % 2]))
    folds = splits.by_group(groups, k, classes=classes, seed=seed)
    assert len(folds) == (k or len(set(groups)))
    assert_partition(folds, len(groups))
    for train, test in folds:
        assert not {groups[row] for row in train} & {groups[row] for row in test}


def test_grouped_folds_spread_the_classes():
    groups = np.repeat(np.arange(20), 2)
    for _, test in splits.by_group(groups, 5, classes=groups < 5):
        assert np.sum(groups[test] < 5) == 2


def test_repeats_and_random_draws():
    folds = splits.repeated(10, 5, 3)
    assert_partition(folds[:5], 10)
    assert_partition(folds[10:], 10)
    assert len({tuple(test) for _, test in folds}) > 5
    assert [len(test) for _, test in splits.leave_n_out(10, 3, 4)] == [3] * 4
    assert [test.tolist() for _, test in splits.leave_one_out(3)] == [[0], [1], [2]]
    assert [len(side) for side in splits.train_test(10)] == [8, 2]
    assert [len(side) for side in splits.train_test(100, 0.07)] == [93, 7]


def test_another_seed_repeats_no_shuffle():
    first, second = ({tuple(test) for _, test in splits.repeated(60, seed=s)} for s in (0, 1))
    assert not first & second


def test_chemical_splits():
    systems = splits.by_chemical_system(FORMULAS, None)
    assert dict(zip(systems.names, systems.tests, strict=True))["Fe-O"].tolist() == [0, 1, 4]
    [(train, test)] = splits.by_element(FORMULAS, "Na")
    assert test.tolist() == [2, 5] and len(train) == 5
    assert splits.by_element(["FeO", "MgO", "CoO"]).names == ("Co", "Fe", "Mg")


def test_overlap_reports_what_is_shared():
    report = splits.overlap(splits.kfold(6, 3, shuffle=False), list("aabccd"))
    assert report.shared == ((), ("c",), ("c",))
    assert report.fraction == pytest.approx(2 / 6)
    rows = [[1, 2], [3, 4], [1, 2], [5, 6]]
    assert splits.overlap(([0, 1], [2, 3]), rows).shared == (("row 0",),)


def test_splits_work_in_scikit_learn():
    X = np.random.default_rng(0).normal(size=(12, 2))
    y = X @ [1, 2]
    for cv, count in [(splits.kfold(12, 4), 4), (splits.train_test(12), 1)]:
        assert cross_val_score(LinearRegression(), X, y, cv=cv) == pytest.approx([1] * count)
    search = GridSearchCV(LinearRegression(), {"positive": [True]}, cv=splits.interleaved(12, 3))
    assert search.fit(X, y).n_splits_ == 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: splits.kfold(4, 5), "5 folds from 4 rows"),
        (lambda: splits.kfold(4, 1), "at least 2, not 1"),
        (lambda: splits.kfold(4, 2.5), "not 2.5"),
        (lambda: splits.by_group(list("aab"), 3), "3 folds from 2 groups"),
        (lambda: splits.by_group(["a", np.nan, "b"], 2), "missing .* 1 of its 3 rows"),
        (lambda: splits.leave_n_out(4, 4, 2), "4 of 4 rows"),
        (lambda: splits.train_test(10, 20), "between 0 and 1, not 20"),
        (lambda: splits.by_element(["FeO", "MgO"], "O"), "'O'.* 2 of 2"),
        (lambda: splits.by_element(["FeO", "MgO"], ["Xx"]), "'Xx'.* 0 of 2"),
        (lambda: splits.by_chemical_system(["FeO", "XxO"], 2), "Xx"),
        (lambda: splits.overlap(splits.kfold(4, 2), list("abc")), "4 rows, but there are 3"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("seed", range(10))
def test_forward_folds_train_on_all_the_past_before_the_gap(seed):
    random = np.random.default_rng(seed)
    days, gap = random.integers(0, 100, 150), int(random.integers(0, 8))
    folds = splits.forward(days, 4, gap=gap)
    dates = pd.Series(pd.Timestamp("2026-01-01") + pd.to_timedelta(days, "D"))
    by_date = splits.forward(dates, 4, gap=pd.Timedelta(days=gap))
    for (train, test), same in zip(folds, by_date, strict=True):
        assert train.tolist() == np.flatnonzero(days < days[test].min() - gap).tolist()
        assert (train.tolist(), test.tolist()) == (same.train.tolist(), same.test.tolist())
    tested = np.sort(np.concatenate([test for _, test in folds]))
    assert tested.tolist() == np.flatnonzero(days >= days[tested].min()).tolist()


@pytest.mark.parametrize(
    ("times", "gap", "cause"),
    [
        (["2/1/2026", "1/2/2026"], 0, "holds text"),
        ([1, 1, 2, 2], 0, "3 different times"),
        (12, 4, "nothing to train on"),
        (12, -1, "0 or more"),
        (pd.date_range("2026-01-01", periods=9), 2, "a span for dates"),
    ],
)
def test_forward_folds_name_what_is_wrong(times, gap, cause):
    with pytest.raises(ValueError, match=cause):
        splits.forward(times, 2, gap=gap)

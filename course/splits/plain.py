"""Splits that treat every row as independent of the others."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.splits.folds import (
    Folds,
    Split,
    check_fold_count,
    from_assignment,
    repeat_seeds,
    shuffled,
)


def train_test(n: int, test_fraction: float = 0.2, *, seed: int = 0) -> Split:
    """Hold out a random share of n rows, rounded up, once."""
    inputs.whole_number(n, "The number of rows", 2)
    inputs.share(test_fraction, "test_fraction")
    return leave_n_out(n, math.ceil(round(n * test_fraction, 9)), 1, seed=seed)[0]


def kfold(n: int, k: int = 5, *, shuffle: bool = True, seed: int = 0) -> Folds:
    """Hold out each of k folds in turn. Without shuffling, a fold is a block of consecutive rows.

    Where k does not divide n, the first folds get one row more.
    """
    check_fold_count(k, inputs.whole_number(n, "The number of rows", 1))
    blocks = np.sort(np.arange(n) % k)
    if not shuffle:
        return from_assignment(blocks)
    fold_of_row = np.empty(n, dtype=int)
    fold_of_row[shuffled(n, seed)] = blocks
    return from_assignment(fold_of_row)


def interleaved(n: int, k: int = 5) -> Folds:
    """Deal the rows out like cards ("venetian blinds"): row i goes to fold i mod k."""
    check_fold_count(k, inputs.whole_number(n, "The number of rows", 1))
    return from_assignment(np.arange(n) % k)


def stratified(classes: ArrayLike, k: int = 5, *, seed: int = 0) -> Folds:
    """k shuffled folds, with each class spread over them as evenly as it can be."""
    codes = pd.factorize(inputs.labels(classes, "classes"))[0]
    check_fold_count(k, len(codes))
    rows = shuffled(len(codes), seed)
    class_by_class = rows[np.argsort(codes[rows], kind="stable")]
    fold_of_row = np.empty(len(codes), dtype=int)
    fold_of_row[class_by_class] = np.arange(len(codes)) % k
    return from_assignment(fold_of_row)


def repeated(n: int, k: int = 5, repeats: int = 10, *, seed: int = 0) -> Folds:
    """k-fold several times over, shuffled afresh each time."""
    seeds = repeat_seeds(seed, repeats)
    return Folds(n, tuple(test for each in seeds for test in kfold(n, k, seed=each).tests))


def leave_one_out(n: int) -> Folds:
    """Hold out each row in turn."""
    return interleaved(inputs.whole_number(n, "The number of rows", 2), n)


def leave_n_out(n: int, n_out: int, times: int, *, seed: int = 0) -> Folds:
    """Hold out `n_out` random rows of n, `times` times. A row may be drawn often, or never."""
    inputs.whole_number(n, "The number of rows", 2)
    if inputs.whole_number(n_out, "The number of rows to hold out", 1) >= n:
        raise ValueError(f"Holding out {n_out} of {n} rows leaves none to train on.")
    random = np.random.RandomState(inputs.whole_number(seed, "seed", 0))
    draws = range(inputs.whole_number(times, "times", 1))
    return Folds(n, tuple(np.sort(random.permutation(n)[:n_out]) for _ in draws))

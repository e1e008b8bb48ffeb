"""Cross-validation of one model: predict each row from a fit that never saw it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course.validation.candidates import Family
from course.validation.data import Data
from course.validation.held_out import HeldOut
from course.validation.progress import progress


def cross_validate(
    model: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = None,
    groups: ArrayLike | None = None,
    *,
    seed: int = 0,
) -> HeldOut:
    """Fit a fresh copy of the model in each round, and predict the rows held out.

    `cv` is a number of folds (5 unless given), a scikit-learn splitter, or (train, test) pairs of
    row numbers. A number gives shuffled folds. Rows with the same label in `groups` stay in one
    fold, and a classifier's folds each get their share of every class.
    """
    data = Data.checked(model, X, y, groups)
    folds = data.folds(cv, seed)
    rounds = progress(folds, len(folds), "Folds")

    # PLS and PCR can fit all the folds at once, each on its training rows alone. That gives the
    # same numbers as the loop below. Any other model has no shortcut.
    shortcut = Family(model).shortcut(data, len(folds))
    if shortcut is not None:
        by_count = shortcut.predict(data.y, rounds)  # with 0, 1, 2 … and lastly all the components
        return HeldOut.of(data, folds, by_count[-1])

    predictions = []
    for train, test in rounds:
        fit = data.fit(model, train)  # a fresh copy, which sees the training rows only
        predictions.append(data.predict(fit, test))
    return HeldOut.of(data, folds, np.concatenate(predictions))

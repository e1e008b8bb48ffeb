"""Splits that imitate a forecast: train on the past, and test on what came next."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from course import inputs
from course.splits.folds import Folds


def forward(times: Any, k: int = 5, *, gap: Any = 0) -> Folds:
    """Cut the times into k + 1 periods, and hold out each but the first, training on the past.

    `times` has a number or a date for each row, in any order, or is the count of rows that are in
    order already. Rows of one time stay together. Neighbours in time are often alike, so `gap`
    also leaves out of training what lies that close before the first time held out. It is in the
    unit of the times, or a span such as `pd.Timedelta(days=7)` for dates.
    """
    times = np.arange(int(times)) if isinstance(times, Integral) else inputs.labels(times, "times")
    if isinstance(times[0], str):
        raise ValueError(f"times holds text, such as {times[0]}. Convert it with pd.to_datetime.")
    moments = np.unique(times)
    if inputs.whole_number(k, "The number of folds", 1) >= len(moments):
        raise ValueError(f"{k} forward folds need {k + 1} different times, not {len(moments)}.")
    is_span = not isinstance(gap, Real) or isinstance(gap, np.timedelta64)
    if gap and (is_span == isinstance(times[0], Real) or gap < gap * 0):
        raise ValueError(
            f"gap must be 0 or more: a number for numbers, a span for dates, not {gap}."
        )

    trains, tests = [], []
    for period in np.array_split(moments, k + 1)[1:]:
        trains.append(np.flatnonzero(times < (period[0] - gap if gap else period[0])))
        tests.append(np.flatnonzero((times >= period[0]) & (times <= period[-1])))
    if not trains[0].size:
        raise ValueError(f"A gap of {gap} leaves the first of {k} rounds nothing to train on.")
    return Folds(len(times), tuple(tests), trains=tuple(trains))

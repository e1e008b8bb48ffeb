"""Measures of error. Each takes the observed values first, then the predicted ones.

With several responses, a measure of regression gives one value for each column.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs

Measure = float | np.ndarray  # an array has one value for each response


def _pair(observed: ArrayLike, predicted: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    y, guess = inputs.numbers(observed, "observed"), inputs.numbers(predicted, "predicted")
    inputs.same_length(observed=y, predicted=guess)
    if y.size != guess.size:
        raise ValueError(f"observed has shape {y.shape}, but predicted has {guess.shape}.")
    return y, guess.reshape(y.shape)


def _plain(value: ArrayLike) -> Measure:
    array = np.asarray(value)
    return array if array.ndim else float(array)


def errors(observed: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """Predicted minus observed: positive where the model is too high."""
    y, guess = _pair(observed, predicted)
    return guess - y


def mae(observed: ArrayLike, predicted: ArrayLike) -> Measure:
    """The mean absolute error."""
    return _plain(np.abs(errors(observed, predicted)).mean(axis=0))


def rss(observed: ArrayLike, predicted: ArrayLike) -> Measure:
    """The sum of squared errors. Of held-out predictions, it is called PRESS."""
    return _plain((errors(observed, predicted) ** 2).sum(axis=0))


def rmse(observed: ArrayLike, predicted: ArrayLike) -> Measure:
    """The root of the mean squared error."""
    return _plain(np.sqrt((errors(observed, predicted) ** 2).mean(axis=0)))


def r2(observed: ArrayLike, predicted: ArrayLike) -> Measure:
    """The share of the variance explained. Of held-out predictions, it is called Q²."""
    y, guess = _pair(observed, predicted)
    if np.any(np.ptp(y, axis=0) == 0):
        raise ValueError(f"R² is undefined: the {len(y)} observed values are all the same.")
    return _plain(1 - rss(y, guess) / (len(y) * y.var(axis=0)))


press, q2 = rss, r2


def bias(observed: ArrayLike, predicted: ArrayLike) -> Measure:
    """The mean of predicted minus observed."""
    return _plain(errors(observed, predicted).mean(axis=0))


def sep(observed: ArrayLike, predicted: ArrayLike) -> Measure:
    """The standard error of prediction: the spread of the errors round their bias."""
    error = errors(observed, predicted)
    return _plain(np.sqrt(len(error) * error.var(axis=0) / _freedom(observed, 1)))


def rpd(observed: ArrayLike, predicted: ArrayLike) -> Measure:
    """The standard deviation of the observed values, over the SEP."""
    y, guess = _pair(observed, predicted)
    return _plain(np.divide(y.std(axis=0, ddof=1), sep(y, guess)))


# Criteria that judge a fit on its training rows. `n_parameters` counts the intercept too.


def _freedom(observed: ArrayLike, n_parameters: int) -> int:
    n = np.shape(observed)[0]
    if inputs.whole_number(n_parameters, "n_parameters", 0) >= n:
        raise ValueError(f"{n_parameters} parameters leave no degree of freedom in {n} rows.")
    return n - n_parameters


def residual_variance(observed: ArrayLike, fitted: ArrayLike, n_parameters: int) -> Measure:
    """RSS / (n − k)."""
    return rss(observed, fitted) / _freedom(observed, n_parameters)


def adjusted_r2(observed: ArrayLike, fitted: ArrayLike, n_parameters: int) -> Measure:
    """1 − (1 − R²)(n − 1)/(n − k). Higher is better."""
    unexplained = 1 - r2(observed, fitted)
    return 1 - unexplained * _freedom(observed, 1) / _freedom(observed, n_parameters)


def _misfit(observed: ArrayLike, fitted: ArrayLike, n_parameters: int) -> Measure:
    n = _freedom(observed, n_parameters) + n_parameters
    return _plain(n * np.log(rss(observed, fitted) / n))


def aic(observed: ArrayLike, fitted: ArrayLike, n_parameters: int) -> Measure:
    """n ln(RSS/n) + 2k. Lower is better, and only differences mean anything."""
    return _misfit(observed, fitted, n_parameters) + 2 * n_parameters


def bic(observed: ArrayLike, fitted: ArrayLike, n_parameters: int) -> Measure:
    """n ln(RSS/n) + k ln n. Lower is better, and only differences mean anything."""
    misfit = _misfit(observed, fitted, n_parameters)
    return _plain(misfit + n_parameters * np.log(np.shape(observed)[0]))


def mallows_cp(
    observed: ArrayLike, fitted: ArrayLike, n_parameters: int, noise_variance: float
) -> Measure:
    """RSS/σ² − n + 2k, with σ² from replicates or from the largest model. Near k is good."""
    if not noise_variance > 0:
        raise ValueError(f"noise_variance must be above 0, not {noise_variance}.")
    return rss(observed, fitted) / noise_variance - _freedom(observed, n_parameters) + n_parameters


# Classification


def confusion(observed: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """Counts, with a row for each true class and a column for each predicted class."""
    y, guess = inputs.labels(observed, "observed"), inputs.labels(predicted, "predicted")
    inputs.same_length(observed=y, predicted=guess)
    codes, classes = pd.factorize(np.concatenate([y, guess], dtype=object), sort=True)
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(counts, (codes[: len(y)], codes[len(y) :]), 1)
    names = pd.Index(classes.tolist())
    return pd.DataFrame(counts, names.rename("true"), names.rename("predicted"))


def class_measures(observed: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """For each class: its rows, sensitivity, specificity and precision (NaN where 0/0)."""
    counts = confusion(observed, predicted)
    right = pd.Series(np.diag(counts), counts.index)
    members, called = counts.sum(axis=1), counts.sum(axis=0)
    measures = {
        "rows": members,
        "sensitivity": right / members,
        "specificity": 1 - (called - right) / (members.sum() - members),
        "precision": right / called,
    }
    return pd.DataFrame(measures).rename_axis("class")


def accuracy(observed: ArrayLike, predicted: ArrayLike) -> float:
    """The share of rows put in the right class."""
    counts = confusion(observed, predicted).to_numpy()
    return float(np.trace(counts) / counts.sum())


def balanced_accuracy(observed: ArrayLike, predicted: ArrayLike) -> float:
    """The mean sensitivity of the observed classes: a rare class counts like a common one."""
    return float(class_measures(observed, predicted)["sensitivity"].mean())

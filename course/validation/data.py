"""A checked table of X, y and groups: its folds, and a model's fit to some of its rows."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Number
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

from course import inputs, splits
from course.fits.latent import LatentModel
from course.fits.polynomial import Polynomial
from course.splits.sharing import checked, leaked_codes

ALL = slice(None)
Rows = np.ndarray | slice


@dataclass(frozen=True)
class Data:
    X: Any  # an array, or a table that the model reads for itself
    y: np.ndarray
    groups: np.ndarray | None
    classification: bool
    balanced: bool = False  # every class counts alike in the error, however rare it is
    is_finite: bool = False  # X is known to hold finite numbers only

    @classmethod
    def checked(
        cls, model: Any, X: Any, y: ArrayLike, groups: ArrayLike | None, balanced: bool = False
    ) -> "Data":
        """`model` may also be several, in a list or by name."""
        models = list(model.values()) if isinstance(model, Mapping) else model
        models = models if isinstance(models, list | tuple) and models else [model]
        if any(isinstance(each, type) or not hasattr(each, "fit") for each in models):
            raise TypeError(f"The first argument must be a model, such as PLS(5), not {model!r}.")
        classification = is_classifier(models[0])
        if any(is_classifier(each) != classification for each in models):
            raise ValueError("The models must all be classifiers, or all be regressions.")
        if balanced and not classification:
            raise ValueError("balanced=True is for classes, and this model is not a classifier.")
        y = inputs.labels(y, "y") if classification else inputs.numbers(y, "y")
        if y.ndim == 2 and y.shape[1] == 1:
            y = y[:, 0]
        groups = None if groups is None else inputs.labels(groups, "groups")
        is_ours = all(isinstance(each, LatentModel | Polynomial) for each in models)
        X = _table(X, is_ours, any(map(_reads_tables, models)))
        inputs.same_length(X=X, y=y, groups=groups)
        return cls(X, y, groups, classification, balanced, is_ours)

    def rows(self, which: Rows) -> Any:
        return self.X.iloc[which] if hasattr(self.X, "iloc") else self.X[which]

    def only(self, which: Rows) -> "Data":
        """These rows alone, numbered from 0 again."""
        groups = None if self.groups is None else self.groups[which]
        return replace(self, X=self.rows(which), y=self.y[which], groups=groups)

    def folds(self, cv: Any, seed: int, usual: int = 5) -> Sequence[splits.Split]:
        """The folds that `cv` stands for. None is the `usual` number, or as many as fit."""
        y, groups = self.y, self.groups
        if cv is None:
            cv = max(2, min(usual, len(y if groups is None else pd.unique(groups))))
        if isinstance(cv, Number | str):
            k = inputs.whole_number(cv, "The number of folds", 2)
            classes = y if self.classification else None
            if groups is not None:
                return splits.by_group(groups, k, classes=classes, seed=seed)
            if classes is not None:
                return splits.stratified(classes, k, seed=seed)
            return splits.kfold(len(y), k, seed=seed)

        folds = checked(cv.split(self.X, y, groups) if hasattr(cv, "split") else cv, len(y))
        if groups is not None:
            _refuse_divided_groups(folds, groups)
        return folds

    def fit(self, model: Any, rows: Rows = ALL) -> Any:
        """A fresh copy of the model, fitted to these rows and no others.

        If it makes folds of its own, as GridSearchCV does, those keep the groups whole too.
        """
        model, own = clone(model), self.only(rows)
        asked = [(part, part.cv) for part in _with_folds(model)] if own.groups is not None else []
        for part, cv in asked:
            part.cv = own._grouped(cv)
        model.fit(own.X, own.y)
        for part, cv in asked:
            part.cv = cv
        return model

    def predict(self, fit: Any, rows: Rows) -> np.ndarray:
        return np.asarray(fit.predict(self.rows(rows))).reshape(-1, *self.y.shape[1:])

    def _grouped(self, cv: Any) -> list[splits.Split]:
        if "Group" in type(cv).__name__:  # one of scikit-learn's splitters that are made for this
            return list(self.folds(cv, 0))
        count = cv if isinstance(cv, Integral) else getattr(cv, "n_splits", 5)
        return list(self.folds(None, 0, usual=int(count)))

    @property
    def measure(self) -> str:
        if not self.classification:
            return "RMSE"
        return "balanced error" if self.balanced else "error rate"

    def losses(self, rows: Rows, predicted: np.ndarray) -> np.ndarray:
        """For each prediction of these rows, its squared error or whether it is the wrong class."""
        observed = self.y[rows]
        if not self.classification:
            return np.square(difference := predicted - observed, out=difference)
        return (predicted != observed) * (class_weights(observed) if self.balanced else 1.0)

    def error(self, mean_loss: np.ndarray) -> np.ndarray:
        """A mean of losses, in the unit of `measure`."""
        return mean_loss if self.classification else np.sqrt(mean_loss)


def class_weights(classes: np.ndarray) -> np.ndarray:
    """A weight for each row, 1 on average, such that every class has the same total."""
    _, codes, counts = np.unique(classes, return_inverse=True, return_counts=True)
    return (len(classes) / len(counts) / counts)[codes]


def steps_of(model: Any) -> list[Any]:
    return [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]


def prepared_by(fit: Any, X: Any) -> Any:
    """X as the last step of a fitted pipeline gets it."""
    return fit[:-1].transform(X) if len(steps_of(fit)) > 1 else X


def _reads_tables(model: Any) -> bool:
    """A pipeline may pick columns by name, or encode text within each fold."""
    return isinstance(model, Pipeline) or hasattr(model, "estimator")


def _table(X: Any, is_ours: bool, reads_tables: bool) -> Any:
    """Whether a gap (NaN) is allowed is for the model to say. This package's allow none."""
    if sparse.issparse(X) and not is_ours:
        return X.tocsr()
    if reads_tables and isinstance(X, pd.DataFrame):
        return X
    X = X.toarray() if sparse.issparse(X) else X
    X = np.asarray(X) if reads_tables else inputs.numbers(X, "X", gaps=not is_ours)
    return X[:, None] if X.ndim == 1 and X.dtype.kind in "iuf" else X


def _with_folds(model: Any) -> Iterator[Any]:
    """The steps that make folds of their own. One inside another's folds is out of reach."""
    for step in steps_of(model):
        if isinstance(step, Pipeline):
            yield from _with_folds(step)
        elif hasattr(step, "get_params") and not isinstance(getattr(step, "cv", None), str):
            names = [name for name in step.get_params() if name.rpartition("__")[2] == "cv"]
            if "cv" in names and type(step).__name__ != "TargetEncoder":  # which takes only a count
                names.remove("cv")
                yield step
            if names:
                message = f"The folds of {type(step).__name__}'s {names[0]} ignore the groups."
                warnings.warn(f"{message} To tune with groups, use double_cv.", stacklevel=4)


def _refuse_divided_groups(folds: Sequence[splits.Split], groups: np.ndarray) -> None:
    codes, names = pd.factorize(groups)
    for number, split in enumerate(folds, start=1):
        if (divided := np.unique(leaked_codes(codes, split))).size:
            raise ValueError(
                f"These folds ignore the groups: round {number} has {divided.size} of the "
                f"{len(names)} groups on both sides, such as {names[divided[0]]}. Give a number "
                "of folds or a group-aware splitter, or leave `groups` out."
            )

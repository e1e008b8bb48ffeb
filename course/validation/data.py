"""A checked table of X, y and groups, and the folds that a `cv` argument stands for."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from course import inputs, splits
from course.fits.latent import LatentModel
from course.fits.polynomial import Polynomial
from course.splits.sharing import checked, leaked_codes


@dataclass(frozen=True)
class Data:
    X: Any  # an array, or a table that the model reads for itself
    y: np.ndarray
    groups: np.ndarray | None
    classification: bool

    @classmethod
    def checked(cls, model: Any, X: Any, y: ArrayLike, groups: ArrayLike | None) -> "Data":
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise TypeError(f"The first argument must be a model, such as PLS(5), not {model!r}.")
        classification = is_classifier(model)
        y = inputs.labels(y, "y") if classification else inputs.numbers(y, "y")
        if y.ndim == 2 and y.shape[1] == 1:
            y = y[:, 0]
        groups = None if groups is None else inputs.labels(groups, "groups")
        X = _table(model, X)
        inputs.same_length(X=X, y=y, groups=groups)
        if groups is not None and any(
            name.endswith("__cv") or name == "cv" for name in model.get_params()
        ):
            message = (
                "The groups hold in these folds, but not in those that the model makes for itself "
                "(its cv=). To tune with groups, use double_cv with parameter= and values=."
            )
            warnings.warn(message, stacklevel=3)
        return cls(X, y, groups, classification)

    def folds(self, cv: Any, seed: int, rows: np.ndarray | None = None) -> Sequence[splits.Split]:
        """The folds of all the rows, or of `rows` alone and numbered within them."""
        y = self.y if rows is None else self.y[rows]
        groups = self.groups if rows is None or self.groups is None else self.groups[rows]
        if isinstance(cv, Number | str | None):
            k = inputs.whole_number(cv, "The number of folds", 2)
            classes = y if self.classification else None
            if groups is not None:
                return splits.by_group(groups, k, classes=classes, seed=seed)
            if classes is not None:
                return splits.stratified(classes, k, seed=seed)
            return splits.kfold(len(y), k, seed=seed)

        if hasattr(cv, "split"):
            cv = cv.split(self.X if rows is None else take(self.X, rows), y, groups)
        folds = checked(cv, len(y))
        if groups is not None:
            _refuse_divided_groups(folds, groups)
        return folds

    def losses(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """For each prediction, its squared error, or whether it is the wrong class."""
        return predicted != observed if self.classification else (predicted - observed) ** 2

    def error(self, mean_loss: np.ndarray) -> np.ndarray:
        """A mean of losses, as the RMSE or the error rate."""
        return mean_loss if self.classification else np.sqrt(mean_loss)

    @property
    def measure(self) -> str:
        return "error rate" if self.classification else "RMSE"


def take(X: Any, rows: np.ndarray | slice) -> Any:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def _table(model: Any, X: Any) -> Any:
    if sparse.issparse(X):
        if isinstance(model, LatentModel | Polynomial):
            return inputs.numbers(X.toarray(), "X")
        return X.tocsr()
    # A pipeline may pick columns by name, encode text, or fill in gaps within each fold.
    if isinstance(model, Pipeline) or hasattr(model, "estimator"):
        if isinstance(X, pd.DataFrame):
            return X
        X = np.asarray(X)
    else:
        X = inputs.numbers(X, "X")
    return X[:, None] if X.ndim == 1 and X.dtype.kind in "iuf" else X


def _refuse_divided_groups(folds: Sequence[splits.Split], groups: np.ndarray) -> None:
    codes, names = pd.factorize(groups)
    for number, split in enumerate(folds, start=1):
        if (divided := np.unique(leaked_codes(codes, split))).size:
            raise ValueError(
                f"These folds ignore the groups: round {number} has {divided.size} of the "
                f"{len(names)} groups on both sides, such as {names[divided[0]]}. Give a number "
                "of folds or a group-aware splitter, or leave `groups` out."
            )

"""Forward selection of variables, as a step of a pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from course import inputs
from course.fits.components import centred
from course.fits.latent import indicators
from course.fits.precision import WEAKEST


class ForwardSelection(SelectorMixin, BaseEstimator):
    """Keeps `n_variables` columns, adding each time the one that lowers a linear fit's RSS most.

    Inside a pipeline, it chooses afresh in every fold. After fitting, `order_` lists the columns
    as they were chosen, and `rss_[k]` is the training RSS with the first k and an intercept.
    A y of text is read as classes, with a 0/1 column for each.
    """

    def __init__(self, n_variables: int = 1) -> None:
        self.n_variables = n_variables

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, target = validate_data(self, X, y, dtype=float, multi_output=True)
        if isinstance(target.flat[0], str):
            target = indicators(target, np.unique(target))
        # What the chosen columns do not yet explain, of X and of y.
        X_left, _ = centred(table)
        y_left, _ = centred(target.reshape(len(table), -1).astype(float))
        rounding = WEAKEST * (X_left**2).sum(axis=0)

        order: list[int] = []
        rss = [(y_left**2).sum()]
        for _ in range(inputs.whole_number(self.n_variables, "n_variables", 1)):
            squares = np.vecdot(X_left.T, X_left.T)
            usable = squares > rounding
            if not usable.any():
                raise ValueError(
                    f"{self.n_variables} variables were asked for, but {table.shape[0]} sample(s) "
                    f"of {table.shape[1]} feature(s) hold only {len(order)} independent ones."
                )
            gains = ((y_left.T @ X_left) ** 2).sum(axis=0) / np.where(usable, squares, 1)
            order.append(int(np.where(usable, gains, -1).argmax()))
            direction = X_left[:, order[-1]] / np.sqrt(squares[order[-1]])
            X_left -= np.outer(direction, direction @ X_left)
            y_left -= np.outer(direction, direction @ y_left)
            rss.append((y_left**2).sum())
        self.order_, self.rss_ = np.array(order), np.array(rss)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

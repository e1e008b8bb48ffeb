"""The models to choose among, from simplest to most complex, and their predictions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from course import inputs
from course.fits.latent import LatentModel
from course.fits.many import Task, predict_tasks
from course.fits.polynomial import Polynomial
from course.validation.data import take


@dataclass(frozen=True)
class Candidates:
    model: Any
    parameter: str | None = None  # None: the model as it is, with nothing to choose
    values: tuple[Any, ...] = (None,)
    one_fit: bool = False  # one fit predicts at every value

    @classmethod
    def of(cls, model: Any, parameter: str | None, values: Iterable[Any] | None) -> "Candidates":
        if parameter is not None and values is not None:
            values = tuple(each.item() if isinstance(each, np.generic) else each for each in values)
            if not values:
                raise ValueError(f"There are 0 values of {parameter} to try.")
            return cls(model, parameter, values)

        prefix, last = "", model
        if isinstance(model, Pipeline):
            prefix, last = f"{model.steps[-1][0]}__", model[-1]
        if parameter or values is not None or not isinstance(last, LatentModel | Polynomial):
            raise ValueError(
                f"Say what to vary in this {type(model).__name__}, with both parameter= and "
                "values= (simplest first), such as parameter='max_depth', values=[1, 2, 4, 8]."
            )
        name = "degree" if isinstance(last, Polynomial) else "n_components"
        most = inputs.whole_number(getattr(last, name), name, 0)
        return cls(model, prefix + name, tuple(range(most + 1)), one_fit=True)

    def model_at(self, position: int) -> Any:
        """A fresh, unfitted model at one of the values."""
        setting = {self.parameter: self.values[position]} if self.parameter else {}
        return clone(self.model).set_params(**clone(setting, safe=False))

    def predict(self, X: Any, tasks: Iterable[Task]) -> Iterator[tuple[Task, np.ndarray]]:
        """Each task, with its predictions: one row for each candidate."""
        if isinstance(self.model, LatentModel) and (self.one_fit or not self.parameter):
            for task, predicted in predict_tasks(self.model, X, tasks):
                yield task, predicted[-len(self.values) :]
        else:
            for task in tasks:
                yield task, self._refit(take(X, task.train), task.y[task.train], take(X, task.test))

    def _refit(self, X: Any, y: np.ndarray, X_test: Any) -> np.ndarray:
        if self.one_fit:
            model = clone(self.model).fit(X, y)
            if not isinstance(model, Pipeline):
                return model.predict_all(X_test)
            return model[-1].predict_all(model[:-1].transform(X_test) if model[:-1] else X_test)
        fits = (self.model_at(position).fit(X, y) for position in range(len(self.values)))
        predicted = np.array([fit.predict(X_test) for fit in fits])
        return predicted.reshape(len(self.values), -1, *y.shape[1:])

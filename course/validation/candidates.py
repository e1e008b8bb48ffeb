"""The models to choose among, from simplest to most complex, and their held-out predictions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from course import inputs
from course.fits.latent import PCR, PLS, PLSDA, LatentModel
from course.fits.polynomial import Polynomial
from course.fits.shortcut import Shortcut
from course.preprocessing import RowByRow
from course.splits.folds import Split
from course.validation.data import Data, prepared_by, steps_of
from course.validation.progress import progress


class Choice(NamedTuple):
    """One of several whole models, at one of its complexities if it has any."""

    name: str
    complexity: int | None

    def __str__(self) -> str:
        return self.name if self.complexity is None else f"{self.name}, {self.complexity}"


@dataclass(frozen=True)
class Family:
    """One model, at each value of one parameter."""

    model: Any
    parameter: str | None = None  # None: the model as it is
    values: tuple[Any, ...] = (None,)
    one_fit: bool = False  # one fit predicts at every value

    @classmethod
    def of(cls, model: Any) -> "Family":
        """One of this package's models from 0 up to its own count, and any other as it is."""
        last = steps_of(model)[-1]
        if not isinstance(last, LatentModel | Polynomial):
            return cls(model)
        name = "degree" if isinstance(last, Polynomial) else "n_components"
        counts = range(inputs.whole_number(getattr(last, name), name, 0) + 1)
        prefix = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
        return cls(model, prefix + name, tuple(counts), one_fit=True)

    def at(self, value: Any) -> Any:
        setting = {self.parameter: value} if self.parameter else {}
        return clone(self.model).set_params(**clone(setting, safe=False))

    def shortcut(self, data: Data, n_fits: int) -> Shortcut | None:
        """For PLS and PCR. A step that sees one row at a time cannot leak, and is done once."""
        *steps, last = steps_of(self.model)
        by_rows = all(isinstance(step, RowByRow) for step in steps)
        is_plain = type(last) in (PLS, PCR, PLSDA)  # a subclass may fit or predict in its own way
        if not (is_plain and by_rows) or (self.parameter and not self.one_fit):
            return None
        X = data.X
        for step in steps:
            X = clone(step).fit_transform(X)
        return Shortcut(last, X if data.is_finite else inputs.numbers(X, "X"), n_fits)

    def predict(self, data: Data, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        if self.one_fit:
            fit = data.fit(self.model, train)
            return steps_of(fit)[-1].predict_all(prepared_by(fit, data.rows(test)))
        fits = (data.fit(self.at(value), train) for value in self.values)
        return np.array([data.predict(fit, test) for fit in fits])


class Candidates:
    """`values` names each candidate, and `parameter` says what they are values of."""

    def __init__(self, families: Mapping[str, Family]) -> None:
        self._families = list(families.values())
        every = [(name, each, value) for name, each in families.items() for value in each.values]
        self._order = list(range(len(every)))
        if len(families) > 1 and all(family.one_fit for family in self._families):
            self._order.sort(key=lambda at: every[at][2])  # the fewest components are the simplest
        self._every = [every[at] for at in self._order]
        is_one = "" in families
        self.parameter = str(families[""].parameter).rpartition("__")[2] if is_one else "model"
        self.values = tuple(v if is_one else Choice(name, v) for name, _, v in self._every)

    @classmethod
    def of(cls, model: Any, parameter: str | None, values: Iterable[Any] | None) -> "Candidates":
        if isinstance(model, Mapping | list | tuple):
            if parameter or values is not None:
                raise ValueError("With several models, give each its settings in place of values=.")
            return cls({name: Family.of(each) for name, each in _named(model).items()})
        if parameter is not None and values is not None:
            values = tuple(each.item() if isinstance(each, np.generic) else each for each in values)
            if not values:
                raise ValueError(f"There are 0 values of {parameter} to try.")
            return cls({"": Family(model, parameter, values)})
        if parameter or values is not None or not (family := Family.of(model)).one_fit:
            raise ValueError(
                f"Say what to vary in this {type(model).__name__}, with both parameter= and "
                "values= (simplest first), such as parameter='max_depth', values=[1, 2, 4, 8]."
            )
        return cls({"": family})

    @classmethod
    def only(cls, model: Any) -> "Candidates":
        """The model as it is, with nothing to choose."""
        return cls({"": Family(model)})

    def model_at(self, position: int) -> Any:
        """A fresh, unfitted copy of one candidate."""
        _, family, value = self._every[position]
        return family.at(value)

    def values_at(self, positions: list[int]) -> np.ndarray:
        values = pd.Series(self.values, dtype=object if None in self.values else None)
        return values.to_numpy()[positions]

    def shortcuts(self, data: Data, n_fits: int) -> list[Shortcut | None]:
        return [family.shortcut(data, n_fits) for family in self._families]

    def predict_by_shortcut(self, data: Data, folds: Sequence[Split]) -> Iterator[Any] | None:
        """For one fold after another, each candidate's predictions. None if that is not quick."""
        if not all(shortcuts := self.shortcuts(data, len(folds))):
            return None
        ends = np.cumsum([len(test) for _, test in folds])
        return iter(np.split(self.predict(data, folds, shortcuts=shortcuts), ends[:-1], axis=1))

    def predict(
        self, data: Data, *folds: Sequence[Split], shortcuts: list[Shortcut | None] | None = None
    ) -> np.ndarray:
        """A row for each candidate: its held-out predictions, one fold after another."""
        count, predictions = sum(map(len, folds)), []
        shortcuts = shortcuts or self.shortcuts(data, count)
        for family, shortcut in zip(self._families, shortcuts, strict=True):
            each = progress(chain(*folds), count, "Folds")
            if shortcut:
                predictions.append(shortcut.predict(data.y, each)[-len(family.values) :])
            else:
                predictions.append(np.hstack([family.predict(data, *split) for split in each]))
        return np.vstack(predictions)[self._order] if len(predictions) > 1 else predictions[0]


def _named(models: Mapping[str, Any] | Sequence[Any]) -> dict[str, Any]:
    """A list's models are named after their steps, and numbered if two are alike."""
    if isinstance(models, Mapping):
        return {str(name) or "unnamed": model for name, model in models.items()}
    names = [" + ".join(type(step).__name__ for step in steps_of(model)) for model in models]
    if len(set(names)) < len(names):
        names = [f"{number}. {name}" for number, name in enumerate(names, start=1)]
    return dict(zip(names, models, strict=True))

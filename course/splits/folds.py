"""One split of the rows into two sides, and a sequence of such splits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from course import inputs
from course.tables import Tabular, read_only


class Split(NamedTuple):
    """The numbers of the rows to train on, and of the rows held out."""

    train: np.ndarray
    test: np.ndarray

    # scikit-learn asks these two of whatever it is given as `cv=`.
    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator["Split"]:
        yield self

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 1


@dataclass(frozen=True, repr=False, eq=False)
class Folds(Tabular, Sequence[Split]):
    """A sequence of (train, test) pairs. Each round trains on all that it does not hold out."""

    n_rows: int
    tests: tuple[np.ndarray, ...]
    names: tuple[Any, ...] | None = None

    def __len__(self) -> int:
        return len(self.tests)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Folds(self.n_rows, self.tests[index], self.names and self.names[index])
        # Made on demand: leave-one-out would otherwise store n² row numbers.
        trains = np.ones(self.n_rows, dtype=bool)
        trains[self.tests[index]] = False
        return Split(trains.nonzero()[0], self.tests[index].copy())

    def to_frame(self) -> pd.DataFrame:
        sizes = np.array([len(test) for test in self.tests])
        columns = {
            "train on": self.n_rows - sizes,
            "test on": sizes,
            "held-out rows": [listing(test) for test in self.tests],
        }
        return pd.DataFrame(columns, round_names(self))

    def _headline(self) -> str:
        return f"{len(self)} rounds on {self.n_rows} rows, numbered from 0"

    def plot(self, ax: Any = None) -> Any:
        """A strip for each round, with its held-out rows marked."""
        from course import plots

        return plots.folds(self, ax=ax)


def from_assignment(fold_of_row: np.ndarray, names: Iterable[Any] | None = None) -> Folds:
    """The folds in which row i is held out in round `fold_of_row[i]`."""
    rows = np.argsort(fold_of_row, kind="stable")
    ends = np.cumsum(np.bincount(fold_of_row)).tolist()
    tests = tuple(rows[start:end] for start, end in zip([0, *ends], ends, strict=False))
    return Folds(len(rows), tests, None if names is None else tuple(names))


@lru_cache(maxsize=16)
def shuffled(n: int, seed: int) -> np.ndarray:
    """0 … n−1 in random order. RandomState gives one order on every machine and numpy version."""
    return read_only(np.random.RandomState(inputs.whole_number(seed, "seed", 0)).permutation(n))


def repeat_seeds(seed: int, repeats: int) -> list[int]:
    """A seed for each repeat, such that another `seed` shares no shuffle with this one."""
    first = inputs.whole_number(seed, "seed", 0) * inputs.whole_number(repeats, "repeats", 1)
    return [each % 2**32 for each in range(first, first + repeats)]


def check_fold_count(k: int, available: int, things: str = "rows") -> None:
    if inputs.whole_number(k, "The number of folds", 2) > available:
        raise ValueError(f"Cannot make {k} folds from {available} {things}.")


def round_names(folds: Sequence[Split]) -> pd.Index:
    if isinstance(folds, Folds) and folds.names:
        return pd.Index(folds.names, name="held out")
    return pd.RangeIndex(1, len(folds) + 1, name="round")


def listing(items: Any, most: int = 8) -> str:
    return ", ".join(map(str, items[:most])) + (", …" if len(items) > most else "")

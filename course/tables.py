"""What every result has in common: it is frozen, and it prints as a small table."""

from abc import ABC, abstractmethod
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any  # matplotlib is imported only when something is drawn


class Tabular(ABC):
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, read_only(value))

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as a table."""

    @abstractmethod
    def _headline(self) -> str:
        """One line to print above the table."""

    def __repr__(self) -> str:
        table = self.to_frame().to_string(max_rows=30, float_format="{:.4g}".format)
        return f"{self._headline()}\n{table}"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(max_rows=30, float_format="{:.4g}".format, border=0)
        return f"<p>{escape(self._headline())}</p>{table}"


def read_only(array: np.ndarray) -> np.ndarray:
    """A copy that cannot be changed, and that changes to the caller's array do not reach."""
    copy = array.copy()
    copy.flags.writeable = False
    return copy


def three_digits(value: float | np.ndarray) -> str:
    """A number, or one for each response, to three significant digits."""
    return " / ".join(f"{number:.3g}" for number in np.ravel(value))

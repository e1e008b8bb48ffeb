"""Which rows the audit holds out together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from course.auditing.table import Table
from course.auditing.twins import Twins, merged, n_sharing


@dataclass(frozen=True, eq=False)
class Grouping:
    labels: np.ndarray | None  # None: every row is on its own
    description: str  # completes "… were held out together"
    twins_divided: bool  # twins could not be kept together without leaving too few groups

    @classmethod
    def of(cls, table: Table, twins: Twins) -> "Grouping":
        """The user's groups, widened so that no twins are parted. Without any, the twins."""
        given = table.groups
        if given is not None:
            named = f"rows of the same {table.group_name!r}"
            # The user has said what will be new, and that need not be the formula.
            wider = merged(given, twins.identical, twins.near)
            if wider.max() == given.max():
                return cls(given, named, False)
            if _enough(wider):
                return cls(wider, f"{named} and their duplicates", False)
            return cls(given, named, True)

        if not n_sharing(twins.families):
            return cls(None, "", False)
        if not _enough(twins.families):
            return cls(None, "", True)
        kinds = {"rows of the same formula": twins.formula, "near-duplicate rows": twins.near}
        if not n_sharing(twins.formula):
            kinds = {"identical rows": twins.identical} | kinds
        found = [kind for kind, labels in kinds.items() if n_sharing(labels)]
        return cls(twins.families, " and ".join(found), False)

    def pin_down(self, y: np.ndarray) -> bool:
        """Whether a shuffle must leave most values of y in their own group.

        Groups with several values trade them only with another group of the same size.
        """
        if self.labels is None:
            return False
        by_group = pd.Series(y).groupby(self.labels)
        lone_sizes = by_group.size().drop_duplicates(keep=False)
        return bool(by_group.nunique().max() > 1 and lone_sizes.sum() > len(y) / 2)


def _enough(labels: np.ndarray) -> bool:
    sizes = np.unique(labels, return_counts=True)[1]
    return bool(len(sizes) >= 4 and sizes.max() <= len(labels) / 2)

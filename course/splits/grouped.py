"""Splits that keep related rows on one side."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course import inputs
from course.formulas import chemical_system, composition
from course.splits.folds import Folds, check_fold_count, from_assignment, shuffled


def by_group(
    groups: ArrayLike, k: int | None = 5, *, classes: ArrayLike | None = None, seed: int = 0
) -> Folds:
    """k folds of whole groups, similar in size. With k=None, each group is a fold of its own.

    Given `classes`, each class is also spread over the folds, as far as the groups allow.
    """
    group_of_row, names = pd.factorize(inputs.labels(groups, "groups"))
    if k is None:
        check_fold_count(max(len(names), 2), len(names), "group")
        return from_assignment(group_of_row, names)
    check_fold_count(k, len(names), "groups")

    class_of_group = np.zeros(len(names), dtype=int)
    if classes is not None:
        class_of_row = pd.factorize(inputs.labels(classes, "classes"))[0]
        inputs.same_length(groups=group_of_row, classes=class_of_row)
        class_of_group[group_of_row] = class_of_row  # a mixed group counts as its last row's class

    # Large groups first, each to the fold with least of its class, then with fewest rows.
    sizes = np.bincount(group_of_row)
    order = shuffled(len(names), seed)
    rows_of_class = np.zeros((class_of_group.max() + 1, k), dtype=int)
    rows = np.zeros(k, dtype=int)
    fold_of_group = np.empty(len(names), dtype=int)
    for group in order[np.argsort(-sizes[order], kind="stable")].tolist():
        alike = rows_of_class[class_of_group[group]]
        fold = fold_of_group[group] = (alike * len(group_of_row) + rows).argmin()
        alike[fold] += sizes[group]
        rows[fold] += sizes[group]
    return from_assignment(fold_of_group[group_of_row])


def by_chemical_system(formulas: ArrayLike, k: int | None = 5, *, seed: int = 0) -> Folds:
    """Folds of whole chemical systems: FeO and Fe2O3 are both Fe-O, and stay together."""
    systems = [chemical_system(formula) for formula in inputs.labels(formulas, "formulas")]
    return by_group(systems, k, seed=seed)


def by_element(formulas: ArrayLike, elements: Iterable[str] | str | None = None) -> Folds:
    """A round for each element, holding out every compound that contains it.

    A compound is held out once for each of its elements. By default, every element is taken
    that some compound lacks: among oxides, there is no round for oxygen.
    """
    compounds = [composition(formula) for formula in inputs.labels(formulas, "formulas")]
    n = len(compounds)
    rows: dict[str, list[int]] = {}
    for row, compound in enumerate(compounds):
        for element in compound:
            rows.setdefault(element, []).append(row)

    if elements is None:
        elements = sorted(element for element in rows if len(rows[element]) < n)
    chosen = (elements,) if isinstance(elements, str) else tuple(elements)
    if not chosen:
        raise ValueError(f"There is no element to hold out of these {n} compounds.")
    for element in chosen:
        if (count := len(rows.get(element, []))) in (0, n):
            raise ValueError(f"Cannot hold out {element!r}: it is in {count} of {n} compounds.")
    return Folds(n, tuple(np.array(rows[element]) for element in chosen), chosen)

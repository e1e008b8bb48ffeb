"""PLS or PCR on many training sets, without the cost of an estimator for each."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier

from course import inputs
from course.fits.components import Components, centred, check_count
from course.fits.latent import LatentModel, highest, indicators, warn_of_rank
from course.fits.pls import fit_pls, pls
from course.fits.products import RowProducts, TotalProducts

BATCH_FLOATS = 2_000_000  # a batch's working arrays should fit in the processor's cache


class Task(NamedTuple):
    """Fit y on the rows `train`, and predict the rows `test`."""

    train: np.ndarray
    test: Any  # row numbers, or a slice
    y: np.ndarray


def predict_tasks(
    model: LatentModel, X: np.ndarray, tasks: Iterable[Task]
) -> Iterator[tuple[Task, np.ndarray]]:
    """Each task, with its predictions at 0 … n_components components."""
    count = fewest = inputs.whole_number(model.n_components, "n_components", 0)
    tasks = iter(tasks)
    first = list(islice(tasks, 48))  # enough to tell which ways will pay
    classes = np.unique(first[0].y) if is_classifier(model) else None
    n, n_columns = X.shape
    # Any origin near the middle keeps the digits, so a sample of the rows will do.
    X = X - centred(X[:: n // 32 + 1])[1]
    if not model.scale and len(first) * count * (n_columns - n) > 3 * n * n:
        X = _narrowed(X)

    def responses(task: Task) -> np.ndarray:
        return task.y.reshape(n, -1) if classes is None else indicators(task.y, classes)

    p, unused = X.shape[1], n - len(first[0].train)
    tall_or_many = n >= 4 * p or (n >= 0.8 * p and 16 * unused < p and len(first) == 48)
    ways = [TotalProducts, RowProducts] if tall_or_many and n * p >= 50_000 else [RowProducts]
    products = cache(lambda way: way(X))
    floats = (2 * count + 10) * p + 3 * n * responses(first[0]).shape[1]
    floats += min(unused, p) * p * (TotalProducts in ways)
    size = max(12, max(BATCH_FLOATS, 6 * min(n, p) * p) // floats // 4 * 4)

    tasks = chain(first, tasks)
    while batch := list(islice(tasks, size)):
        check_count(count, min(len(task.train) for task in batch), n_columns)
        Ys = [responses(task) for task in batch]
        fits: list[Components | None] = [None] * len(batch)
        for way in ways if model.algorithm is fit_pls else []:
            if todo := [i for i, fit in enumerate(fits) if fit is None]:
                found = _together(products(way), [(batch[i].train, Ys[i]) for i in todo], model)
                for i, fit in zip(todo, found, strict=False):
                    fits[i] = fit

        for task, Y, fit in zip(batch, Ys, fits, strict=True):
            fit = fit or model.algorithm(X[task.train], Y[task.train], count, model.scale)
            if fit.at_rank:
                fewest = min(fewest, len(fit.rotations))
            predicted = fit.predict_all(X[task.test], count)
            if classes is not None:
                yield task, highest(predicted, classes)
            else:
                yield task, predicted if task.y.ndim == 2 else predicted[:, :, 0]
    warn_of_rank(fewest, count)


def _narrowed(X: np.ndarray) -> np.ndarray:
    """Wide rows in the n − 1 dimensions that they span, which changes no unscaled prediction."""
    X, _ = centred(X)
    squares, vectors = np.linalg.eigh(X @ X.T)
    if squares[1] <= TotalProducts.tolerance * squares[-1]:
        return X
    return vectors[:, 1:] * np.sqrt(squares[1:])


def _together(
    products: RowProducts | TotalProducts,
    sets: list[tuple[np.ndarray, np.ndarray]],
    model: LatentModel,
) -> list[Components | None]:
    """A PLS fit for each (training rows, Y), or None where this way would lose digits."""
    sets += sets[-1:] * (-len(sets) % 4)  # BLAS is quickest in fours
    masks = np.zeros((len(sets), len(products.X)))
    for mask, (train, _) in zip(masks, sets, strict=True):
        mask[train] = 1
    Y = np.array([Y.T for _, Y in sets])
    fits, precise = pls(products, masks, Y, model.n_components, model.scale)
    no_row_twice = masks.sum(axis=1) == [len(train) for train, _ in sets]
    return [fit if sound else None for fit, sound in zip(fits, precise & no_row_twice, strict=True)]

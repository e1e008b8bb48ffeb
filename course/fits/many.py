"""PLS or PCR on many training sets, without the cost of an estimator for each."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from sklearn.base import is_classifier

from course import inputs
from course.fits.components import Components, centred, check_count, fit_pls, pls
from course.fits.latent import LatentModel, highest, indicators, warn_of_rank
from course.fits.products import FromRows, FromTotal

BATCH_FLOATS = 3_000_000  # the size of a batch's working arrays: 24 MB


class Task(NamedTuple):
    """Fit y on the rows `train`, and predict the rows `test`."""

    train: np.ndarray
    test: np.ndarray
    y: np.ndarray


def predict_tasks(
    model: LatentModel, X: np.ndarray, tasks: Iterable[Task]
) -> Iterator[tuple[Task, np.ndarray]]:
    """Each task, with its predictions at 0 … n_components components."""
    count = fewest = inputs.whole_number(model.n_components, "n_components", 0)
    tasks = iter(tasks)
    first = next(tasks)
    classes = np.unique(first.y) if is_classifier(model) else None
    X, _ = centred(X)

    def responses(task: Task) -> np.ndarray:
        return task.y.reshape(len(X), -1) if classes is None else indicators(task.y, classes)

    n, p = X.shape
    tall = n >= 4 * p and n * p >= 50_000
    unused = min(n - len(first.train), p) * p if tall else 0
    floats = 2 * count * p + unused + 3 * (n + p) * (1 + responses(first).shape[1])
    products = None
    if model.algorithm is fit_pls:
        products = FromTotal(X) if tall else FromRows(X)

    tasks = chain([first], tasks)
    while batch := list(islice(tasks, max(12, BATCH_FLOATS // floats))):
        check_count(count, min(len(task.train) for task in batch), p)
        Ys = [responses(task) for task in batch]
        fits = _together(products, batch, Ys, model) if products else [None] * len(batch)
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


def _together(
    products: FromRows | FromTotal, batch: list[Task], Ys: list[np.ndarray], model: LatentModel
) -> list[Components | None]:
    """The batch's PLS fits, with None for each that had better be fitted on its own rows."""
    masks = np.zeros((len(batch), len(products.X)))
    for mask, task in zip(masks, batch, strict=True):
        mask[task.train] = 1
    Y = np.array([Y.T for Y in Ys])
    fits, precise = pls(products, masks, Y, model.n_components, model.scale)
    no_row_twice = masks.sum(axis=1) == [len(task.train) for task in batch]
    return [fit if sound else None for fit, sound in zip(fits, precise & no_row_twice, strict=True)]

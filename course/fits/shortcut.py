"""The quick way to the held-out predictions of PLS and PCR. It changes no result.

Refitting an estimator in each fold spends most of its time on overhead. Here many folds are fitted
at once, by whichever algorithm is quickest for the shape of X. A fit that would lose digits that
way is made again on its own.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby, islice

import numpy as np
from sklearn.base import is_classifier

from course import inputs
from course.fits.components import Components, centred, check_count
from course.fits.latent import PCR, LatentModel, highest, indicators, warn_of_rank
from course.fits.pcr import regressed
from course.fits.pls import pls
from course.fits.precision import square_root
from course.fits.training import CrossProducts, Table, TrainingSets
from course.splits.folds import Split

# These were found by timing. Each affects only the speed.
CROSSING = 20  # XᵀX pays for itself from this many folds, times the rows for each column
SQUARE = 0.8  # rows for each column, below which it never does
SMALL = 50_000  # values in X, below which XᵀX gains too little to give up any digits for
NARROWING = 0.5  # the cost of turning a wide X, for each n², in products of X with one vector
BATCH = 2_000_000  # floats in a batch's working arrays, so that they fit the processor's cache
REMEMBERED = 20_000_000  # floats in the principal components that are kept for another y

# Linux hands freed arrays back to the system, and fetching them again can take a third of the time.
# Once it has seen one this large freed, it keeps them.
np.empty(2 * BATCH)


class Shortcut:
    """`n_fits` is about how many fits will be asked for."""

    def __init__(self, model: LatentModel, X: np.ndarray, n_fits: int) -> None:
        self._model, (n, self._n_columns) = model, X.shape
        self._count = inputs.whole_number(model.n_components, "n_components", 0)
        # Any origin near the middle keeps the digits, so a sample of the rows will do.
        X = X - centred(X[:: n // 32 + 1])[1]
        saving = n_fits * self._count * (self._n_columns - n)
        self._table = _narrowed(X) if not model.scale and saving > NARROWING * n * n else Table(X)
        self._principal: dict[bytes, Components] = {}

    def predict(self, y: np.ndarray, folds: Iterable[Split]) -> np.ndarray:
        """For 0 … n_components components, the predictions of one fold after another."""
        classes = np.unique(y) if is_classifier(self._model) else None
        Y = y.reshape(len(y), -1) if classes is None else indicators(y, classes)
        blocks, fewest = [], self._count
        for batch, ways in self._batches(iter(folds), Y.shape[1]):
            check_count(self._count, min(len(train) for train, _ in batch), self._n_columns)
            fits = self._fit([train for train, _ in batch], Y, ways)
            fewest = fits.found[fits.at_rank].min(initial=fewest)
            start = 0  # neighbouring folds of one size are predicted together
            for _, same in groupby((test for _, test in batch), len):
                rows = np.array(list(same))
                which = slice(start, start := start + len(rows))
                blocks += [*fits.only(which).predict_all(self._table.rows(rows))]
        warn_of_rank(fewest, self._count)
        predicted = np.concatenate(blocks, axis=1)
        if classes is not None:
            return highest(predicted, classes)
        return predicted if y.ndim == 2 else predicted[:, :, 0]

    def _batches(
        self, folds: Iterator[Split], n_responses: int
    ) -> Iterator[tuple[list[Split], list[type[TrainingSets]]]]:
        """The folds in batches, each with the ways to try it, the quickest first."""
        (n, p), first = self._table.X.shape, next(folds)
        unused = n - len(first.train)
        pays = n * n >= CROSSING * p * unused and n >= SQUARE * p
        crossed = pays and (n * p >= SMALL or self._keeps_digits)
        floats = (2 * self._count + 10) * p + 3 * n * n_responses + min(unused, p) * p * crossed
        size = max(12, max(BATCH, 6 * min(n, p) * p) // floats // 4 * 4)
        batch = [first, *islice(folds, size - 1)]
        while batch:
            yield batch, [CrossProducts, TrainingSets] if crossed else [TrainingSets]
            batch = list(islice(folds, size))

    @cached_property
    def _keeps_digits(self) -> bool:
        return square_root(self._table.cross_product) is not None

    def _fit(
        self, trains: list[np.ndarray], Y: np.ndarray, ways: list[type[TrainingSets]]
    ) -> Components:
        if isinstance(self._model, PCR) or not ways:
            alone = [self._alone(train, Y) for train in trains]
            return Components(*map(np.concatenate, zip(*alone, strict=True)))
        padded = trains + trains[-1:] * (-len(trains) % 4)  # BLAS is quickest in fours
        masks = np.zeros((len(padded), len(Y)))
        for mask, train in zip(masks, padded, strict=True):
            mask[train] = 1
        sets = ways[0](self._table, masks, self._model.scale)
        fits = pls(sets, Y.T, self._count).only(slice(len(trains)))
        no_row_twice = sets.counts[: len(trains), 0] == [len(train) for train in trains]
        if again := np.flatnonzero(~(fits.is_precise & no_row_twice)).tolist():
            better = self._fit([trains[at] for at in again], Y, ways[1:])
            for part, values in zip(fits, better, strict=True):
                part[again] = values
        return fits

    def _alone(self, train: np.ndarray, Y: np.ndarray) -> Components:
        """Principal components do not depend on y, so a permutation test finds them only once."""
        X, key, model = self._table.X[train], train.tobytes(), self._model
        if key in self._principal:
            return regressed(self._principal[key], X, Y[train])
        fit = model.algorithm(X, Y[train], self._count, model.scale)
        floats = len(self._principal) * (2 * fit.R.size + len(train))
        if isinstance(model, PCR) and floats < REMEMBERED:
            self._principal[key] = fit
        return fit


def _narrowed(X: np.ndarray) -> Table:
    """Wide rows, turned into the n dimensions that they span. No unscaled prediction changes."""
    products = X @ X.T
    products += np.trace(products) / len(X) ** 2  # as a constant column, which centring removes
    turned = square_root(products)  # its rows have the same products with each other as X's
    return Table(X) if turned is None else Table(turned, has_own_columns=False)

"""Partial least squares, by the kernel algorithms of Dayal and MacGregor (1997).

PLS replaces the many columns of X by a few new ones, the scores t, and regresses Y on those. Each
score is a weighted sum of the columns, with weights chosen so that it covaries most with Y.

The letters are the paper's. Cross-validation fits one model for each fold, and those fits take the
same steps, so here they take them together: the arrays hold one fit after another along their
first axis. Read `w` as one vector, and the numbered steps are the textbook's.
"""

import numpy as np

from course.fits import precision
from course.fits.components import Components, centred, signed
from course.fits.training import CrossProducts, Table, TrainingSets


@np.errstate(all="ignore")  # when nothing is left to fit, 0/0 follows, and is dropped at the end
def pls(X: TrainingSets, Y: np.ndarray, n_components: int) -> Components:
    """Fit PLS once for each training set. Y comes as (responses, rows).

    X stands for each fit's own matrix: centred on its training rows, and 0 in the rows held out.
    """
    Y, y_mean = X.centre_likewise(Y)  # now (fits, responses, rows), with 0 in the rows held out
    YtX = X.covariances(Y)  # YᵀX: how each response covaries with each column
    n_fits, n_responses, n_columns = YtX.shape
    # Capital letters collect the vectors r, p and q, with a row for each component.
    R, P = np.empty((2, n_fits, n_components, n_columns))  # one block is quicker to get than two
    Q = np.empty((n_fits, n_components, n_responses))
    # To tell a component from rounding error: its tᵀt, and the covariance that remained for it.
    score_squares = np.empty((n_fits, n_components))
    remaining = np.empty((n_fits, n_components))

    for a in range(n_components):
        # 1. The weights w point where X covaries most with what is still unexplained of Y.
        w = strongest(YtX)
        length = np.sqrt(dot(w, w))
        w = w / length

        # 2. Take out what earlier components hold already: r = w − Σⱼ (pⱼ·w) rⱼ. The new scores
        #    are then uncorrelated with the earlier ones, and X itself need never be changed.
        r = w - overlap(w, P[:, :a], R[:, :a])
        remaining[:, a] = length[:, 0]
        if precision.little_remains(remaining[:, a], remaining[:, 0]):
            r -= overlap(r, P[:, :a], R[:, :a])  # in exact arithmetic, this would be 0

        # 3. The scores t = X r, one for each training row. Of t, we need only Xᵀt and tᵀt.
        if isinstance(X, CrossProducts):
            Xt = X.cross_product_times(r)  # (XᵀX) r is the same, and quicker with many rows
            tt = dot(r, Xt)
        else:
            t = X.times(r)
            Xt = X.transposed_times(t)
            tt = dot(t, t)

        # 4. The loadings are slopes against t: p of each column of X, and q of each response.
        p = Xt / tt
        q = np.vecdot(YtX, r[:, None]) / tt  # (YᵀX) r / tᵀt, which is Yᵀt / tᵀt

        # 5. This component explains t q of Y. Take that part out of the covariances.
        YtX -= q[:, :, None] * Xt[:, None]

        R[:, a], P[:, a], Q[:, a], score_squares[:, a] = r, p, q, tt[:, 0]

    return precision.without_rounding_error(X, Y, y_mean, R, P, Q, score_squares, remaining)


def fit_pls(X: np.ndarray, Y: np.ndarray, n_components: int, scale: bool) -> Components:
    """A single fit is the case of one training set that holds every row."""
    X, x_mean = centred(X)
    Y, y_mean = centred(Y)
    every_row = np.ones((1, len(X)))  # 1 marks a training row
    fit = pls(TrainingSets(Table(X), every_row, scale), Y.T, n_components)
    return fit._replace(x_mean=x_mean[None], y_mean=y_mean[None])


def strongest(YtX: np.ndarray) -> np.ndarray:
    """The covariances of the one response or, of several, of the mix that covaries most with X."""
    if YtX.shape[1] == 1:
        return YtX[:, 0]
    # That mix is the eigenvector of YᵀXXᵀY with the largest eigenvalue, which `eigh` gives last.
    products = np.nan_to_num(YtX @ YtX.mT, posinf=0, neginf=0)  # for a fit that has met 0/0
    mix = signed(np.linalg.eigh(products).eigenvectors[:, :, -1])
    return (mix[:, None] @ YtX)[:, 0]


def overlap(w: np.ndarray, P: np.ndarray, R: np.ndarray) -> np.ndarray:
    """Σⱼ (pⱼ·w) rⱼ. For a single fit, this is `w @ P.T @ R`."""
    return (w[:, None] @ P.mT @ R)[:, 0]


def dot(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """u·v for each fit, as a column."""
    return np.vecdot(u, v)[:, None]

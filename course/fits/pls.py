"""Partial least squares, by the kernel algorithms of Dayal and MacGregor (1997).

PLS replaces the many columns of X by a few new ones, the scores t, and regresses Y on those. Each
score is a weighted sum of the columns, with weights chosen so that it covaries most with Y.

The letters are the paper's. Cross-validation fits one model for each fold, and those fits take the
same steps, so here they take them together: every array has one fit after another along its first
axis. Read `w` as one vector, and the code is the textbook's.
"""

import numpy as np

from course.fits import precision
from course.fits.components import Components, centred, signed
from course.fits.training import CrossProducts, Table, TrainingSets


@np.errstate(all="ignore")  # when nothing is left to fit, 0/0 follows; `precision` drops that part
def pls(X: TrainingSets, Y: np.ndarray, n_components: int) -> Components:
    """X is centred on each fit's training rows. Y has the shape (responses, rows)."""
    Y, y_mean = X.centre(Y)
    XtY = X.covariances(Y)  # XᵀY: how each column covaries with each response
    n_fits, n_responses, n_columns = XtY.shape
    # Capital letters collect the vectors r, p and q, with a row for each component.
    R, P = np.empty((2, n_components, n_fits, n_columns)).swapaxes(1, 2)
    Q = np.empty((n_fits, n_components, n_responses))
    # For `precision`: each component's tᵀt, and how much covariance was left for it to explain.
    score_squares, left = np.empty((2, n_fits, n_components))

    for a in range(n_components):
        # 1. The weights w point where X covaries most with what is still unexplained of Y.
        w = strongest(XtY)
        left[:, a] = np.sqrt(np.vecdot(w, w))
        w = w / left[:, a, None]  # to length 1

        # 2. Take out what earlier components hold already: r = w − Σⱼ (pⱼ·w) rⱼ. The new scores
        #    are then uncorrelated with the earlier ones, and X itself need never be changed.
        r = w
        for _ in range(precision.passes(left[:, a], left[:, 0])):
            r = r - (r[:, None] @ P[:, :a].mT @ R[:, :a])[:, 0]

        # 3. The scores t = X r, one for each training row. Steps 4 and 5 need only Xᵀt and tᵀt.
        if isinstance(X, CrossProducts):
            Xt = X.cross_product_times(r)  # (XᵀX) r is the same, and quicker with many rows
            tt = dot(r, Xt)
        else:
            t = X.times(r)
            Xt = X.transposed_times(t)
            tt = dot(t, t)

        # 4. The loadings are slopes against t: p of each column of X, and q of each response.
        p = Xt / tt
        q = np.vecdot(XtY, r[:, None]) / tt  # Yᵀt / tᵀt

        # 5. This component explains t q of Y. Take that part out of the covariances.
        XtY -= q[:, :, None] * Xt[:, None]

        R[:, a], P[:, a], Q[:, a], score_squares[:, a] = r, p, q, tt[:, 0]

    return precision.real_components(X, Y, y_mean, R, P, Q, score_squares, left)


def fit_pls(X: np.ndarray, Y: np.ndarray, n_components: int, scale: bool) -> Components:
    """A single fit is the case of one training set that holds every row."""
    X, x_mean = centred(X)
    Y, y_mean = centred(Y)
    fit = pls(TrainingSets(Table(X), np.ones((1, len(X))), scale), Y.T, n_components)
    return fit._replace(x_mean=x_mean[None], y_mean=y_mean[None])


def strongest(XtY: np.ndarray) -> np.ndarray:
    """The covariances with the one response or, of several, with their most predictable mix."""
    if XtY.shape[1] == 1:
        return XtY[:, 0]
    mixes = np.linalg.eigh(np.nan_to_num(XtY @ XtY.mT, posinf=0, neginf=0)).eigenvectors
    return (signed(mixes[:, :, -1])[:, None] @ XtY)[:, 0]


def dot(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """u·v for each fit, as a column."""
    return np.vecdot(u, v)[:, None]

"""The same computations as `course`, written as a user of ikpls, scikit-learn or R would."""

import contextlib
import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS as FastCV
from ikpls.numpy import PLS as IKPLS
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from course import splits


def ikpls_losses(X, y, count, folds, scale, algorithm, n_jobs):
    """Each fold's sum of squared errors, at 1 … count components."""
    fold_of_row = np.empty(len(y), dtype=int)
    for number, test in enumerate(folds.tests):
        fold_of_row[test] = number
    model = FastCV(algorithm, scale_X=scale, scale_Y=False, ddof=1)
    with contextlib.redirect_stdout(io.StringIO()):
        sums = model.cross_validate(X, y, count, fold_of_row, _squares, n_jobs=n_jobs, verbose=0)
    return np.array([sums[number] for number in range(len(folds))])


def _squares(observed, predicted):
    return ((predicted - observed) ** 2).sum(axis=(1, 2))


def ikpls_curve(X, y, count, folds, scale, **settings):
    return np.sqrt(ikpls_losses(X, y, count, folds, scale, **settings).sum(axis=0) / len(y))


def ikpls_double_cv(X, y, count, repeats, **settings):
    """The RMSEP of 4 outer and 10 inner folds, with the one-standard-error rule."""
    errors = []
    for train, test in splits.repeated(len(y), 4, repeats):
        inner = splits.kfold(len(train), 10)
        sums = ikpls_losses(X[train], y[train], count, inner, False, **settings)
        of_the_mean = [((y[train][b] - y[train][a].mean()) ** 2).sum() for a, b in inner]
        losses = (
            np.column_stack([of_the_mean, sums])
            / np.array([len(rows) for rows in inner.tests])[:, None]
        )
        mean = losses.mean(axis=0)
        limit = mean.min() + losses[:, mean.argmin()].std(ddof=1) / np.sqrt(10)
        chosen = int(np.argmax(mean <= limit))
        if chosen == 0:
            errors.extend(y[train].mean() - y[test])
            continue
        model = IKPLS(settings["algorithm"], scale_X=False, scale_Y=False)
        model.fit(X[train], y[train], chosen)
        errors.extend(model.predict(X[test], chosen)[:, 0] - y[test])
    return np.sqrt(np.mean(np.square(errors)))


def sklearn_model(method, complexity, scale, **pca):
    if method == "polynomial":
        steps = [PolynomialFeatures(complexity, include_bias=False), LinearRegression(tol=1e-14)]
    elif method == "pcr":
        steps = [PCA(complexity, **pca), LinearRegression()]
    else:
        return PLSRegression(complexity, scale=scale)
    return make_pipeline(*([StandardScaler()] if scale else []), *steps)


def sklearn_curve(method, X, y, count, folds, scale, **pca):
    """One cross-validation for each complexity, over the rows that the folds hold out."""
    errors = []
    for complexity in range(1, count + 1):
        model = sklearn_model(method, complexity, scale, **pca)
        if sum(map(len, folds.tests)) == len(y):
            errors.append(cross_val_predict(model, X, y, cv=folds) - y)
        else:
            each = [model.fit(X[a], y[a]).predict(X[b]) - y[b] for a, b in folds]
            errors.append(np.concatenate(each))
    return np.sqrt(np.mean(np.square(errors), axis=1))


R_PROGRAM = """
suppressMessages(library(pls))
arguments <- commandArgs(TRUE)
table <- as.matrix(read.table(arguments[1]))
y <- table[, 2]; X <- table[, -(1:2)]; segments <- unname(split(seq_along(y), table[, 1]))
seconds <- system.time(fit <- plsr(y ~ X, ncomp = as.integer(arguments[2]),
  scale = arguments[3] == "True", validation = "CV", segments = segments))[["elapsed"]]
cat(format(c(seconds, sqrt(fit$validation$PRESS / length(y))), digits = 15))
"""


def r_curve(X, y, count, folds, scale):
    """The seconds that R's plsr takes, less starting R and reading the data, and its curve."""
    fold_of_row = np.empty(len(y))
    for number, test in enumerate(folds.tests):
        fold_of_row[test] = number
    with tempfile.TemporaryDirectory() as folder:
        table, program = Path(folder, "table.txt"), Path(folder, "curve.R")
        np.savetxt(table, np.column_stack([fold_of_row, y, X]))
        program.write_text(R_PROGRAM)
        command = ["Rscript", program, table, str(count), str(scale)]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds, *curve = map(float, printed.split())
    return seconds, np.array(curve)

"""Clean simulated tables of many shapes: independent rows, and a real signal."""

import numpy as np


def spectra(rng, n, bands=3, noise=0.002):
    axis = np.linspace(0, 1, 60)
    pure = np.exp(-(((axis - np.linspace(0.2, 0.8, bands)[:, None]) / 0.2) ** 2))
    return rng.uniform(size=(n, bands)) @ pure + noise * rng.normal(size=(n, 60))


def rounded_powers(rng, n):
    return rng.uniform(0, 5, (n, 1)).round(1) ** [1, 2, 3]


SHAPES = {
    "one column": lambda rng, n: rng.normal(size=(n, 1)),
    "one rounded column": lambda rng, n: rng.normal(size=(n, 1)).round(2),
    "two columns": lambda rng, n: rng.uniform(size=(n, 2)),
    "two rounded columns": lambda rng, n: rng.normal(size=(n, 2)).round(1),
    "three columns": lambda rng, n: rng.normal(size=(n, 3)),
    "ten columns": lambda rng, n: rng.normal(size=(n, 10)),
    "skewed": lambda rng, n: rng.lognormal(size=(n, 4)),
    "powers of one column": lambda rng, n: rng.uniform(size=(n, 1)) ** [1, 2, 3],
    "powers of a rounded column": rounded_powers,
    "few levels": lambda rng, n: rng.integers(0, 4, (n, 4)),
    "ten levels": lambda rng, n: rng.integers(0, 10, (n, 5)),
    "yes or no": lambda rng, n: rng.integers(0, 2, (n, 12)),
    "numbers and switches": lambda rng, n: np.c_[rng.normal(size=(n, 2)), rng.random((n, 5)) > 0.5],
    "three clusters": lambda rng, n: rng.normal(size=(n, 5)) + 20 * rng.integers(0, 3, (n, 1)),
    "spectra": spectra,
    "spectra of one band": lambda rng, n: spectra(rng, n, 1),
    "exact spectra of two bands": lambda rng, n: spectra(rng, n, 2, 0),
    "random walks": lambda rng, n: rng.normal(size=(n, 80)).cumsum(axis=1),
}


def clean(shape, n, seed):
    rng = np.random.default_rng(seed)
    X = SHAPES[shape](rng, n).astype(float)
    signal = X[:, : X.shape[1] // 2 + 1].sum(axis=1)
    return X, signal + 0.3 * signal.std() * rng.normal(size=n)

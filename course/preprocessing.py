"""Corrections for spectra, as steps of a pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from course import inputs


class RowByRow(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A step that corrects each spectrum on its own. It learns nothing, and so cannot leak."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        validate_data(self, X, dtype=float)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class SNV(RowByRow):
    """The standard normal variate: each spectrum less its own mean, over its own deviation.

    This removes an offset and a gain that differ between samples, as scattering causes.
    A flat spectrum becomes zeros.
    """

    def transform(self, X: ArrayLike) -> np.ndarray:
        spectra = validate_data(self, X, dtype=float, reset=False, ensure_min_features=2)
        shifted = spectra - spectra[:, :1]  # so that a flat one is exactly zero
        centred = shifted - shifted.mean(axis=1, keepdims=True)
        deviation = centred.std(axis=1, ddof=1, keepdims=True)
        return centred / np.where(deviation > 0, deviation, 1)


class SavitzkyGolay(RowByRow):
    """Smooths each spectrum, by fitting a polynomial of `degree` to every `window` channels.

    With `derivative=1` it gives that polynomial's slope, which removes an offset, and with 2 its
    curvature, which also removes a sloping baseline. Both are per channel.
    """

    def __init__(self, window: int = 11, degree: int = 2, derivative: int = 0) -> None:
        self.window = window
        self.degree = degree
        self.derivative = derivative

    def transform(self, X: ArrayLike) -> np.ndarray:
        from scipy.signal import savgol_filter  # slow to import

        spectra = validate_data(self, X, dtype=float, reset=False)
        derivative = inputs.whole_number(self.derivative, "derivative", 0)
        degree = inputs.whole_number(self.degree, "The degree, for this derivative,", derivative)
        window = inputs.whole_number(self.window, "The window, for this degree,", degree + 1)
        if window % 2 == 0 or window > spectra.shape[1]:
            raise ValueError(
                f"The window must be odd, and at most the {spectra.shape[1]} channels, "
                f"not {window}."
            )
        return savgol_filter(spectra, window, degree, deriv=derivative, axis=1)

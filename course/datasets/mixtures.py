"""Simulated spectra of mixtures, in which the true number of components is known."""

import numpy as np
import pandas as pd

from course.datasets.real import Spectra

# The centre (nm), width (nm) and height (absorbance of a 1 mmol/L solution) of each dye's band.
DYES = {"A": (500, 30, 0.6), "B": (550, 35, 1.0), "C": (610, 30, 0.8)}


def simulate_mixtures(n: int = 30, noise: float = 0.02, seed: int = 0) -> Spectra:
    """Visible spectra of `n` mixtures of three dyes, each at 0 to 1 mmol/L, by Beer's law.

    `noise` is the standard deviation added to every channel. A seed gives the same mixtures at
    any noise, so `noise=0` shows the truth. `samples` holds the exact concentrations.
    """
    random = np.random.RandomState(seed)
    wavelengths = np.linspace(400, 700, 100)
    centres, widths, heights = np.array(list(DYES.values())).T[:, :, None]
    pure = heights * np.exp(-0.5 * ((wavelengths - centres) / widths) ** 2)
    amounts = random.uniform(size=(n, len(DYES)))
    X = amounts @ pure + random.normal(0, noise, (n, len(wavelengths)))
    return Spectra(X, wavelengths, "Wavelength (nm)", pd.DataFrame(amounts, columns=list(DYES)))

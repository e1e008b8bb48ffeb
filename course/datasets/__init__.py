"""The course's data. `load_…` gives real data, credited in data/CREDITS.md."""

from course.datasets.mixtures import simulate_mixtures
from course.datasets.real import (
    Spectra,
    load_coffee,
    load_dft_compounds,
    load_elements,
    load_enthalpies,
    load_fermentation,
    load_halides,
    load_lifepo,
    load_oils,
    load_oxides,
    load_polymorphs,
    load_tecator,
)
from course.datasets.series import simulate_dopant_series, simulate_strain_series

__all__ = [
    "Spectra",
    "load_coffee",
    "load_dft_compounds",
    "load_elements",
    "load_enthalpies",
    "load_fermentation",
    "load_halides",
    "load_lifepo",
    "load_oils",
    "load_oxides",
    "load_polymorphs",
    "load_tecator",
    "simulate_dopant_series",
    "simulate_mixtures",
    "simulate_strain_series",
]

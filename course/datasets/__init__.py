"""The course's data. `load_…` gives real data, credited in data/CREDITS.md."""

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
]

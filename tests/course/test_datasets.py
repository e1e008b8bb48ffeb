import numpy as np
import pytest

from course import datasets
from course.datasets.real import FOLDER


@pytest.mark.parametrize(
    "name, rows",
    [
        ("enthalpies", 2135),
        ("halides", 251),
        ("oxides", 119),
        ("dft_compounds", 3938),
        ("polymorphs", 305),
        ("lifepo", 859),
        ("oils", 96),
    ],
)
def test_a_table_has_its_rows_numbered_from_zero(name, rows):
    assert list(getattr(datasets, f"load_{name}")().index) == list(range(rows))


@pytest.mark.parametrize(
    "name, shape", [("tecator", (215, 100)), ("fermentation", (21, 1047)), ("coffee", (60, 1841))]
)
def test_spectra_line_up_with_their_axis_and_their_samples(name, shape):
    spectra = getattr(datasets, f"load_{name}")()
    assert spectra.X.shape == (len(spectra.samples), len(spectra.axis)) == shape
    assert np.all(np.diff(spectra.axis) > 0)
    assert np.isfinite(spectra.X).all()


def test_the_subsets_are_what_they_say():
    halides = datasets.load_halides().set_index("formula")
    assert halides.loc[["NaF", "ICl", "KI"], "anion"].tolist() == ["F", "Cl", "I"]
    assert halides["delta_chi"].corr(halides["formation_enthalpy_ev_atom"]).round(2) == -0.93
    counts = datasets.load_polymorphs()["formula"].value_counts()
    assert (len(counts), counts.min()) == (126, 2)


def test_spectra_can_be_changed_without_changing_the_next_copy():
    datasets.load_tecator().X[:] = 0
    assert datasets.load_tecator().X.min() > 0


def test_every_file_travels_with_its_credit_and_its_licence():
    credits = (FOLDER / "CREDITS.md").read_text(encoding="utf-8").splitlines()
    licences = [path.name for path in (FOLDER / "licences").iterdir()]
    for path in FOLDER.glob("*.csv"):
        [line] = [line for line in credits if path.name in line]
        assert any(licence in line for licence in licences)

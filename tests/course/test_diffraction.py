"""The simulated diffraction experiment obeys the physics, and its refinement the statistics."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from course import diffraction
from course.diffraction import CELL, amplitudes, crystal, form_factor, measure, refine

PAIR = ["Fe population", "Fe B"]


def test_an_atom_scatters_all_its_electrons_forwards_and_fewer_at_an_angle():
    for element, electrons in [("Fe", 26), ("O", 8)]:
        f = form_factor(element, np.linspace(0, 1, 50))
        assert f[0] == pytest.approx(electrons, abs=0.02)
        assert (np.diff(f) < 0).all()


def test_the_crystal_is_an_iron_octahedron_with_no_atoms_too_close():
    positions = crystal()[["x", "y", "z"]].to_numpy()
    steps = np.vstack([positions, -positions]) - positions[:, None]
    distances = np.sort(np.linalg.norm((steps - steps.round()) * CELL, axis=2))[:, 1:]
    assert distances[0, :6] == pytest.approx(2.1, abs=0.01)
    assert distances[0, 6] > 3
    assert distances[1:, 1].min() > 2.6


def test_amplitudes_are_the_sum_of_waves_from_every_atom_in_the_cell():
    reflections, waves = measure(1.5), 0
    hkl, s = reflections[["h", "k", "l"]].to_numpy(), reflections["s"].to_numpy()
    for (name, atom), sign in product(crystal().iterrows(), [1, -1]):
        strength = (
            atom.population * form_factor("Fe" if name == "Fe" else "O", s) * np.exp(-atom.B * s**2)
        )
        waves = waves + strength * np.exp(2j * np.pi * sign * hkl @ [atom.x, atom.y, atom.z])
    assert amplitudes(crystal(), reflections) == pytest.approx(np.abs(waves))


def test_each_reflection_within_the_resolution_is_measured_once(monkeypatch):
    monkeypatch.setattr(diffraction, "WEAKEST", 0)
    measured = [tuple(row) for row in measure(2.0)[["h", "k", "l"]].to_numpy()]
    mates = [tuple(-index for index in hkl) for hkl in measured]
    within = [
        hkl for hkl in product(range(-9, 10), repeat=3) if 0 < np.linalg.norm(hkl / CELL) <= 1 / 2.0
    ]
    assert sorted(measured + mates) == within


def test_the_answer_does_not_depend_on_a_reasonable_start():
    start = crystal()
    start.loc["Fe", ["population", "B"]] = 1.0, 0.5
    for seed in range(20):
        far, near = (refine(atoms, measure(3.0, seed), PAIR) for atoms in [start, crystal()])
        assert far.value.to_numpy() == pytest.approx(near.value.to_numpy(), abs=1e-3)


def test_the_seed_fixes_the_noise():
    pd.testing.assert_frame_equal(measure(2.0, seed=3), measure(2.0, seed=3))
    assert not measure(2.0, seed=3).equals(measure(2.0, seed=4))


def test_exact_data_gives_back_the_truth_and_the_start_is_left_alone():
    reflections = measure(1.5)
    start = crystal()
    start.loc["Fe", ["population", "B"]] = 1.0, 0.5
    start.loc["O1", "x"] += 0.01
    before = start.copy()
    fit = refine(start, reflections.assign(F=amplitudes(crystal(), reflections)), [*PAIR, "O1 x"])
    pd.testing.assert_frame_equal(fit.atoms, crystal(), atol=1e-6)
    pd.testing.assert_frame_equal(start, before)
    assert "Fe population" in repr(fit)


def test_quoted_uncertainties_match_the_scatter_of_repeated_experiments():
    fits = [refine(crystal(), measure(3.0, seed), PAIR) for seed in range(300)]
    values = np.array([fit.value for fit in fits])
    assert (np.abs(values.mean(axis=0) - [0.8, 1.5]) < 3 * values.std(axis=0) / 300**0.5).all()
    assert values.std(axis=0) == pytest.approx(fits[0].uncertainty.to_numpy(), rel=0.15)
    assert np.corrcoef(values.T) == pytest.approx(fits[0].correlation.to_numpy(), abs=0.03)


@pytest.mark.parametrize(
    ("free", "restraints", "message"),
    [
        (["Fe occupancy"], None, "no parameter 'Fe occupancy'"),
        (["Fe B", "Fe B"], None, "listed 2 times"),
        (["Fe population"], {"Fe B": (1, 1)}, "must be free"),
        (PAIR, {"Fe B": (1, 0)}, "width above 0"),
        ([], None, "0 parameters"),
        ([f"O{number} B" for number in range(1, 9)], None, "8 parameters on 5 reflections"),
    ],
)
def test_an_impossible_refinement_is_refused_with_its_cause(free, restraints, message):
    with pytest.raises(ValueError, match=message):
        refine(crystal(), measure(3.0).head(), free, restraints)


def test_a_parameter_that_changes_no_amplitude_is_refused():
    empty = crystal()
    empty.loc["Fe", "population"] = 0
    with pytest.raises(ValueError, match="cannot fix"):
        refine(empty, measure(3.0), ["Fe B"])


@pytest.mark.parametrize("resolution", [0, diffraction.FINEST_RESOLUTION / 2, 20, np.nan])
def test_a_resolution_out_of_range_is_refused(resolution):
    with pytest.raises(ValueError, match="resolution must be from"):
        measure(resolution)

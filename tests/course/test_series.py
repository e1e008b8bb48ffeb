import numpy as np
import pytest

from course import datasets

both = pytest.mark.parametrize(
    ("simulate", "state", "levels"),
    [
        (datasets.simulate_strain_series, "strain_percent", np.linspace(-2, 2, 9)),
        (datasets.simulate_dopant_series, "dopant_percent", np.linspace(0, 5, 11)),
    ],
)


@both
def test_a_parent_keeps_its_features_through_every_state(simulate, state, levels):
    families = simulate(7).groupby("parent")
    assert len(families) == 7
    for _, family in families:
        assert family[state].tolist() == levels.tolist()
        assert len(family.drop(columns=[state, "band_gap_ev"]).drop_duplicates()) == 1


@both
def test_relatives_are_far_more_alike_than_strangers(simulate, state, levels):
    gaps = simulate(200)["band_gap_ev"].to_numpy().reshape(200, len(levels))
    assert gaps.min() > 0
    assert gaps.std(axis=1).mean() < gaps.mean(axis=1).std() / 5


@pytest.mark.parametrize(
    "simulate", [datasets.simulate_strain_series, datasets.simulate_dopant_series]
)
def test_the_seed_fixes_the_table_and_there_must_be_a_parent(simulate):
    assert simulate(seed=3).equals(simulate(seed=3))
    assert not simulate(seed=3).equals(simulate(seed=4))
    with pytest.raises(ValueError, match="n_parents"):
        simulate(0)

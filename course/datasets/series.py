"""Simulated near-duplicates: each parent compound in several slightly altered states."""

import numpy as np
import pandas as pd

from course import inputs


def simulate_strain_series(n_parents: int = 30, *, seed: int = 0) -> pd.DataFrame:
    """Simulated band gaps of invented semiconductors, each at nine strains from −2% to +2%."""
    return _series(n_parents, "strain_percent", np.linspace(-2, 2, 9), -0.06, seed)


def simulate_dopant_series(n_parents: int = 30, *, seed: int = 0) -> pd.DataFrame:
    """Simulated band gaps of invented semiconductors, each at eleven dopant levels up to 5%."""
    return _series(n_parents, "dopant_percent", np.linspace(0, 5, 11), -0.04, seed)


def _series(
    n_parents: int, state: str, levels: np.ndarray, ev_per_level: float, seed: int
) -> pd.DataFrame:
    n = inputs.whole_number(n_parents, "n_parents", 1)
    random = np.random.RandomState(seed)
    delta_chi = random.uniform(0.4, 2.0, n)
    volume = random.uniform(12, 30, n)
    mass = random.uniform(20, 120, n)
    # No feature explains this part of a parent's gap. It can only be learnt from that parent.
    quirk = random.normal(0, 0.4, n)
    gap = 2.6 + 0.9 * delta_chi - 0.03 * volume - 0.004 * mass + quirk
    slope = ev_per_level * random.uniform(0.5, 1.5, n)

    parent, level = np.repeat(np.arange(n), len(levels)), np.tile(levels, n)
    noise = random.normal(0, 0.02, len(parent))
    return pd.DataFrame(
        {
            "parent": parent,
            "delta_chi": delta_chi[parent],
            "parent_volume_a3_atom": volume[parent],
            "mean_mass": mass[parent],
            state: level,
            "band_gap_ev": gap[parent] + slope[parent] * level + noise,
        }
    )

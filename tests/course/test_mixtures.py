import numpy as np
import pytest

from course.datasets import simulate_mixtures


def test_without_noise_the_spectra_are_linear_in_three_concentrations():
    dyes = simulate_mixtures(20, noise=0)
    pure = np.linalg.lstsq(dyes.samples, dyes.X)[0]
    assert np.linalg.matrix_rank(dyes.X) == 3
    assert dyes.samples.to_numpy() @ pure == pytest.approx(dyes.X)
    assert dyes.axis[pure.argmax(axis=1)] == pytest.approx([500, 550, 610], abs=2)


def test_a_seed_gives_the_same_mixtures_at_any_noise():
    clean, noisy = simulate_mixtures(noise=0, seed=3), simulate_mixtures(noise=0.05, seed=3)
    assert clean.samples.equals(noisy.samples)
    assert (noisy.X - clean.X).std() == pytest.approx(0.05, rel=0.05)
    assert not clean.samples.equals(simulate_mixtures(seed=4).samples)

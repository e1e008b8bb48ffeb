"""What unit 10 says of refinement and of posterior predictive checks."""

import numpy as np
import pytest

from course import datasets, splits
from course.diffraction import amplitudes, crystal, measure, refine

SEEDS = range(20)
PAIR = ["Fe population", "Fe B"]
RESTRAINT = {"Fe B": (0.5, 1.0)}
GUESS = crystal()
GUESS.loc["Fe", ["population", "B"]] = 1.0, 0.5

HALIDES = datasets.load_halides()
CHI, ENTHALPY = HALIDES[["delta_chi", "formation_enthalpy_ev_atom"]].to_numpy().T
NOISE = 0.4


def test_correlation_and_uncertainty_grow_as_the_resolution_worsens():
    for seed in SEEDS:
        fits = [refine(GUESS, measure(d, seed), PAIR) for d in [0.7, 1.0, 2.0, 3.0]]
        figures = [[fit.correlation.iloc[0, 1], *fit.uncertainty] for fit in fits]
        assert (np.diff(figures, axis=0) > 0).all()


def test_fewer_reflections_over_the_same_range_cost_precision_but_add_little_correlation():
    reflections = measure(1.0)
    whole, narrow = refine(GUESS, reflections, PAIR), refine(GUESS, measure(2.0), PAIR)
    thinned = [refine(GUESS, reflections.sample(86, random_state=seed), PAIR) for seed in SEEDS]
    assert all((fit.uncertainty > 2 * whole.uncertainty).all() for fit in thinned)
    typical = np.median([fit.correlation.iloc[0, 1] for fit in thinned])
    assert typical == pytest.approx(whole.correlation.iloc[0, 1], abs=0.015)
    assert typical < narrow.correlation.iloc[0, 1] - 0.02


def population_errors(resolution):
    """The RMSE and quoted uncertainty of the free, constrained and restrained refinements."""
    experiments = [measure(resolution, seed) for seed in range(60)]
    for method in [(PAIR,), (PAIR[:1],), (PAIR, RESTRAINT)]:
        fits = [refine(GUESS, data, *method) for data in experiments]
        errors = np.array([fit.value.iloc[0] for fit in fits]) - 0.8
        yield np.sqrt(np.mean(errors**2)), fits[0].uncertainty.iloc[0]


def test_on_poor_data_even_a_wrong_b_beats_a_free_one_which_can_turn_negative():
    (free, _), (constrained, _), (restrained, _) = population_errors(3.0)
    assert max(constrained, restrained) < 0.7 * free
    assert any(refine(GUESS, measure(3.0, seed), PAIR).value["Fe B"] < 0 for seed in SEEDS)


def test_on_good_data_the_constraint_is_precisely_wrong_and_the_restraint_gives_way():
    (free, _), (constrained, quoted), (restrained, _) = population_errors(1.0)
    assert constrained > 20 * quoted
    assert restrained == pytest.approx(free, rel=0.1)


def test_a_restraint_gives_the_weighted_mean():
    for seed in SEEDS:
        data = measure(3.0, seed)
        free, restrained = refine(GUESS, data, PAIR), refine(GUESS, data, PAIR, RESTRAINT)
        weights = [free.uncertainty["Fe B"] ** -2, 1]
        mean = np.average([free.value["Fe B"], 0.5], weights=weights)
        assert restrained.value["Fe B"] == pytest.approx(mean, abs=0.05)
        assert restrained.uncertainty["Fe B"] == pytest.approx(sum(weights) ** -0.5, rel=0.02)


def test_r_work_falls_but_r_free_only_for_a_real_effect():
    oxygen = [f"O{number} {column}" for number in range(1, 9) for column in ["population", "B"]]
    positions = [f"{atom} {axis}" for atom in GUESS.index for axis in "xyz"]
    stages = [["Fe B"], PAIR, PAIR + oxygen, PAIR + oxygen + positions]
    r_work, r_free = [], []
    for seed in SEEDS:
        data = measure(2.0, seed)
        work, free = splits.train_test(len(data), 0.2, seed=seed)
        fits = [refine(GUESS, data.iloc[work], stage) for stage in stages]
        observed = data["F"].to_numpy()
        gaps = np.abs([amplitudes(fit.atoms, data) - observed for fit in fits])
        r_work.append(gaps[:, work].sum(axis=1) / observed[work].sum())
        r_free.append(gaps[:, free].sum(axis=1) / observed[free].sum())
    assert (len(work), len(free), len(stages[-1])) == (68, 18, 45)
    assert (np.diff(r_work) < 0).all(axis=1).sum() >= 19  # least squares lowers χ², not R itself
    full_site, vacancies, _, everything = np.transpose(r_free)
    assert np.sum(vacancies < full_site) >= 19 and np.sum(vacancies < everything) >= 19


def draw_curves(widths, known):
    powers = np.vander((CHI - 1.7) / 1.6, len(widths), increasing=True)
    weight = powers[known].T @ powers[known] / NOISE**2 + np.diag(1 / np.square(widths))
    covariance = np.linalg.inv(weight)
    mean = covariance @ powers[known].T @ ENTHALPY[known] / NOISE**2
    jitter = np.random.RandomState(0).normal(size=(1000, len(mean)))
    return (mean + jitter @ np.linalg.cholesky(covariance).T) @ powers.T


def test_the_halides_range_and_scatter():
    assert ENTHALPY.min() > -4.5 and ENTHALPY.max() < 0.01
    assert np.std(ENTHALPY - np.polyval(np.polyfit(CHI, ENTHALPY, 1), CHI)) == pytest.approx(
        NOISE, abs=0.05
    )


def test_a_free_polynomial_draws_unphysical_curves_and_narrow_priors_tame_it():
    for seed in SEEDS:
        known = splits.by_group(HALIDES["chemsys"], 16, seed=seed).tests[0]
        free, restrained = (draw_curves([100] * 2 + [width] * 8, known) for width in [100, 0.2])
        assert np.mean(np.abs(free).max(axis=1) > 6) > 0.75
        assert np.mean(np.abs(restrained).max(axis=1) > 6) < 0.1


def test_the_overfitted_model_passes_a_check_on_its_training_data_alone():
    passes, random = np.zeros((2, 2), dtype=int), np.random.RandomState(1)
    for seed in SEEDS:
        held_out, known = splits.by_group(HALIDES["chemsys"], 16, seed=seed)[0]
        for model, count in enumerate([2, 10]):
            replicates = random.normal(draw_curves([100] * count, known), NOISE)
            for side, rows in enumerate([known, held_out]):
                share = np.mean(replicates[:, rows].std(axis=1) >= ENTHALPY[rows].std())
                passes[model, side] += 0.025 <= share <= 0.975
    line, degree_9 = passes
    assert line.min() >= 15
    assert degree_9[0] == 20 and degree_9[1] <= 5


def test_the_directed_works_refinements():
    reflections, atoms = measure(1.2, seed=100), GUESS.copy()
    atoms.loc["Fe", "B"] = 3.0
    fits = [
        refine(atoms, reflections, PAIR[:1]),
        *(refine(GUESS, reflections, free) for free in [PAIR, PAIR[:1]]),
    ]
    assert [fit.value.iloc[0] for fit in fits] == pytest.approx([0.8983, 0.7832, 0.7381], abs=1e-4)

"""What the lesson on cross-validation says, computed again and tried on other seeds."""

import numpy as np
import pytest

from course import Polynomial, cross_validate, datasets, splits
from course.checks.trial import Trial
from tests.notebooks.units import NOTEBOOKS, ROOT, cells

UNIT = "03_cross_validation"
SEEDS = range(20)
COLUMNS = ["delta_chi", "formation_enthalpy_ev_atom"]
HALIDES = datasets.load_halides()[COLUMNS]


def sample(seed):
    return HALIDES.sample(58, random_state=seed).to_numpy().T


def round_maes(x, y, rounds):
    """The held-out MAE of a line in each of many rounds, all at once."""
    trains = np.ones((len(rounds), len(y)), dtype=bool)
    for row, test in zip(trains, rounds.tests, strict=True):
        row[test] = False
    dx, dy = (values - (trains @ values / trains.sum(axis=1))[:, None] for values in (x, y))
    slope = np.sum(dx * dy, axis=1, where=trains) / np.sum(dx**2, axis=1, where=trains)
    return np.mean(abs(dy - slope[:, None] * dx), axis=1, where=~trains)


def test_the_ten_compounds_give_the_five_folds_and_their_mean():
    code = cells(NOTEBOOKS / UNIT / "lesson.ipynb", "code")
    lesson = {"np": np, "Polynomial": Polynomial, "rounds": splits.kfold(10, 5, shuffle=False)}
    exec(next(cell.source for cell in code if cell.source.startswith("delta_chi =")), lesson)
    x, y = lesson["delta_chi"], lesson["energy"]
    result = cross_validate(Polynomial(1), x, y, cv=lesson["rounds"])
    assert abs(result.predictions - y)[:2].round(3).tolist() == [0.047, 0.032]
    assert result.fold_mae.round(2).tolist() == [0.04, 0.07, 0.05, 0.09, 0.06]
    assert round(result.mae, 3) == 0.062
    assert result.fold_mae.mean() == pytest.approx(result.mae)


def test_the_key_and_each_named_mistake_come_from_the_five_folds():
    maes = np.array([0.04, 0.07, 0.05, 0.09, 0.06])
    trial = Trial(ROOT / "autograder" / "source" / UNIT / "directed_work.ipynb")
    question = trial.questions["test_cv_mae"]
    assert question.key == pytest.approx(maes.mean())
    slips = {
        "sum of the folds": maes.sum(),
        "median, or too few digits": np.median(maes),
        "divided by k - 1": maes.sum() / 4,
        "divided by the compounds": maes.sum() / 10,
        "midrange": (maes.min() + maes.max()) / 2,
        "best fold": maes.min(),
        "meV without its unit": 1000 * maes.mean(),
    }
    assert [question.mark(value).mistake for value in slips.values()] == list(slips)


def test_one_split_varies_about_threefold_and_cross_validation_far_less():
    ratios = []
    for seed in SEEDS:
        x, y = sample(seed)
        single = round_maes(x, y, splits.leave_n_out(58, 12, 200, seed=seed))
        folds = round_maes(x, y, splits.repeated(58, 5, 50, seed=seed)).reshape(50, 5)
        ratios.append(single.max() / single.min())
        assert np.average(folds, 1, [12, 12, 12, 11, 11]).std() < single.std() / 4
    assert min(ratios) > 2.5 and 2.5 < np.median(ratios) < 4


def test_holding_rows_out_costs_most_when_there_are_few():
    x, y = HALIDES.to_numpy().T
    for seed in SEEDS:
        mae = {
            size: round_maes(x, y, splits.leave_n_out(251, 251 - size, 1000, seed=seed)).mean()
            for size in (8, 10, 46, 58)
        }
        assert 0.005 < mae[8] - mae[10] < 0.02
        assert 0 < mae[46] - mae[58] < 0.005


def test_a_perfect_model_spreads_as_widely_in_86_percent_of_runs():
    for seed in SEEDS:
        maes = abs(np.random.RandomState(seed).normal(0, 0.078, (100_000, 5, 2))).mean(axis=2)
        assert round(maes.mean(), 3) == 0.062
        assert round(np.mean(maes.max(axis=1) / maes.min(axis=1) >= 0.09 / 0.04), 2) == 0.86


def test_58_samples_in_8_folds():
    rounds = splits.kfold(58, 8)
    assert [len(test) for _, test in rounds] == [8] * 2 + [7] * 6
    assert {len(train) for train, _ in rounds} == {50, 51}


def test_the_scheme_hardly_matters_and_averaged_rmses_sink_to_the_mae():
    for seed in SEEDS:
        x, y = sample(seed)
        five, fifteen, each = (
            cross_validate(Polynomial(1), x, y, cv=k, seed=seed) for k in (5, 15, 58)
        )
        others = [splits.leave_n_out(58, 12, 100, seed=seed), splits.repeated(58, 5, 20, seed=seed)]
        maes = [five.mae, fifteen.mae, *(round_maes(x, y, rounds).mean() for rounds in others)]
        assert maes == pytest.approx([each.mae] * 4, rel=0.1)
        assert five.rmse - each.rmse < (five.fold_rmse.mean() - each.fold_rmse.mean()) / 2
        assert five.fold_rmse.mean() < five.rmse and fifteen.fold_rmse.mean() < fifteen.rmse
        assert five.fold_rmse.mean() > fifteen.fold_rmse.mean() > each.fold_rmse.mean()
        assert each.fold_rmse.mean() == pytest.approx(each.mae)

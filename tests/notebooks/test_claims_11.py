"""What the lesson on your own model says, computed again and tried on other seeds."""

import numpy as np
import pytest

from course import (
    PLS,
    applicability_domain,
    audit,
    cross_validate,
    datasets,
    metrics,
    permutation_test,
    splits,
)

SEEDS = range(20)
MEAT = datasets.load_tecator()
DISTINCT = ~MEAT.samples["spectrum_id"].duplicated().to_numpy()
X, FAT = MEAT.X[DISTINCT], MEAT.samples["fat"].to_numpy()[DISTINCT]
LEAN, FATTY = np.flatnonzero(FAT < 15), np.flatnonzero(FAT >= 15)


@pytest.fixture(scope="module")
def laboratories():
    """For each seed: the known rows, the new lean rows, the model and its RMSECV."""
    found = []
    for seed in SEEDS:
        known, new = (LEAN[side] for side in splits.train_test(len(LEAN), 0.25, seed=seed))
        rmsecv = cross_validate(PLS(10), X[known], FAT[known], cv=10).rmse
        found.append((known, new, PLS(10).fit(X[known], FAT[known]), rmsecv))
    return found


def error(model, rows):
    return metrics.rmse(FAT[rows], model.predict(X[rows]))


def test_the_error_holds_for_lean_meat_and_is_about_ten_times_as_large_for_fatty(laboratories):
    lean, fatty = np.transpose(
        [(error(m, new) / cv, error(m, FATTY) / cv) for _, new, m, cv in laboratories]
    )
    assert np.median(lean) == pytest.approx(1, abs=0.2)
    assert 8 < np.median(fatty) < 14
    assert fatty.min() > 7
    for _, _, model, _ in laboratories:  # they bend away from the diagonal
        assert metrics.bias(FAT[FAT > 40], model.predict(X[FAT > 40])) > 8


def test_the_domain_keeps_the_small_errors_and_rejects_few_ordinary_samples(laboratories):
    false_alarms = []
    for known, lean, model, _ in laboratories:
        new = np.concatenate([lean, FATTY])
        domain = applicability_domain(PLS(10), X[known], FAT[known], X[new])
        assert error(model, new[~domain.outside]) < 1.3
        assert error(model, new[domain.outside]) > 9
        past = [domain.t2 > domain.t2_limit, domain.q > domain.q_limit]
        false_alarms.append(np.array(past)[:, : len(lean)].mean(axis=1))
    assert np.mean(false_alarms, axis=0) == pytest.approx([0.05, 0.05], abs=0.03)


def test_a_faint_band_more_than_doubles_the_error_and_only_q_catches_them_all(laboratories):
    for known, lean, model, rmsecv in laboratories:
        tainted = X[lean] + 0.01 * np.exp(-(((MEAT.axis - 930) / 6) ** 2))
        domain = applicability_domain(PLS(10), X[known], FAT[known], tainted)
        assert metrics.rmse(FAT[lean], model.predict(tainted)) > 2 * rmsecv
        assert np.mean(domain.t2 > domain.t2_limit) < 0.5
        assert np.all(domain.q > domain.q_limit)


def test_leverage_is_the_squared_noise_amplification_and_t2_in_other_clothes():
    x, grid = np.array([0.5, 1.0, 1.5, 2.0]), np.array([1.25, 2.0, 2.5, 4.0])
    weights = np.vander(grid, 2) @ np.linalg.pinv(np.vander(x, 2))
    h = 1 / 4 + (grid - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2)
    assert np.sum(weights**2, axis=1) == pytest.approx(h)
    assert round(h[2] ** 0.5, 2) == 1.22
    t2 = ((grid - x.mean()) / x.std(ddof=1)) ** 2
    assert 1 / 4 + t2 / 3 == pytest.approx(h)


def test_the_best_of_forty_noise_responses_mostly_passes_a_permutation_test():
    passed = []
    for seed in SEEDS:
        responses = np.random.RandomState(seed).normal(size=(40, 20))
        q2 = [cross_validate(PLS(3), X[:20], response).q2 for response in responses]
        assert np.median(q2) < 0
        test = permutation_test(PLS(3), X[:20], responses[np.argmax(q2)], n_permutations=99)
        passed.append(test.p_value <= 0.05)
    assert np.mean(passed) > 0.6


def test_the_audit_of_the_directed_work_reports_the_key():
    oils = datasets.load_oils()
    key = oils.drop(columns=["sample", "oil"]).duplicated(keep=False).sum()
    report = audit(oils.drop(columns="oil"), oils["oil"])
    assert report.findings["duplicates"].text.startswith(f"{key} rows are identical")

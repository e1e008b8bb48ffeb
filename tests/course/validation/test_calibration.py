"""What a calibration of spectra needs: preprocessing, a choice of whole models, and distances."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import course
from course import PCR, PLS, PLSDA, SNV, SavitzkyGolay
from course.validation.candidates import Choice

RANDOM = np.random.default_rng(0)
BANDS = np.exp(-(((np.arange(40) - np.array([[10], [20], [30]])) / 3) ** 2))
AMOUNTS = RANDOM.uniform(1, 2, (60, 3)) * [0.3, 0, 0] + [0, 1, 2]
Y = AMOUNTS[:, 0]
GAINS, OFFSETS = RANDOM.uniform(0.5, 2, (2, 60, 1))
X = GAINS * (AMOUNTS @ BANDS) + OFFSETS + RANDOM.normal(0, 0.002, (60, 40))


def test_snv_removes_a_gain_and_an_offset():
    assert SNV().fit_transform([[1, 2, 3], [12, 14, 16], [0.1, 0.1, 0.1]]).tolist() == [
        [-1, 0, 1],
        [-1, 0, 1],
        [0, 0, 0],
    ]


def test_savitzky_golay_is_exact_on_a_parabola():
    at = np.arange(15.0)
    for derivative, expected in enumerate([at**2, 2 * at, 0 * at + 2]):
        assert SavitzkyGolay(5, 2, derivative).fit_transform([at**2])[0] == pytest.approx(
            expected, abs=1e-9
        )


@pytest.mark.parametrize("step", [(4, 2, 0), (41, 2, 0), (5, 1, 2), (3, 3, 0)])
def test_a_filter_that_cannot_work_is_refused(step):
    with pytest.raises(ValueError, match=r"window|degree"):
        SavitzkyGolay(*step).fit_transform(X)


@pytest.mark.parametrize("steps", [[SNV(), SavitzkyGolay(7, 2, 1)], [StandardScaler(), SNV()]])
def test_a_pipeline_is_validated_as_scikit_learn_would(steps):
    model = make_pipeline(*steps, PLS(3))
    expected = cross_val_predict(model, X, Y, cv=KFold(4))
    assert course.cross_validate(model, X, Y, KFold(4)).predictions == pytest.approx(expected)


def test_preprocessing_and_components_are_chosen_together():
    steps = {"raw": "passthrough", "snv": SNV(), "slope": SavitzkyGolay(7, 2, 1)}
    models = {name: make_pipeline(step, PLS(3)) for name, step in steps.items()}
    result = course.double_cv(models, X, Y, KFold(3), KFold(4), rule="min")

    grid = {"passthrough": list(steps.values()), "pls__n_components": range(4)}
    search = GridSearchCV(models["raw"], grid, cv=KFold(4), scoring="neg_mean_squared_error")
    assert result.predictions == pytest.approx(cross_val_predict(search, X, Y, cv=KFold(3)))
    assert result.final.name == "snv" and result.model[-1].n_components == result.final.complexity


def test_the_one_se_rule_takes_the_first_of_unlike_models_as_the_simplest():
    noise = np.random.default_rng(1).normal(size=60)
    result = course.double_cv([DummyRegressor(), Ridge(1e4)], X, noise)
    assert result.final == Choice("DummyRegressor", None)


@pytest.mark.parametrize("model", [PCR(2), make_pipeline(SNV(), PLS(1))])
def test_distances_come_in_row_order(model):
    spectra, y = pd.DataFrame(X.copy(), index=range(100, 160)), Y.copy()
    spectra.iloc[7, 3] += 1
    y[21] += 1
    found = course.held_out_distances(model, spectra, y)
    assert (found.q.argmax(), found.residual.argmin()) == (7, 21)
    domain = course.applicability_domain(model, spectra, y, spectra.iloc[:3])
    assert domain.known_q.tolist() == found.q.tolist()

    found, others = course.held_out_distances(model, X, Y, cv=60), np.arange(60) != 9
    fit = make_pipeline(SNV(), PLS(1)) if hasattr(model, "steps") else make_pipeline(clone(model))
    fit.fit(X[others], Y[others])
    row = SNV().transform(X[[9]]) if len(fit) > 1 else X[[9]]
    expected = [fit.predict(X[[9]]) - Y[9], fit[-1].hotelling_t2(row), fit[-1].q_residuals(row)]
    assert found.to_frame().loc[9].tolist() == pytest.approx(np.ravel(expected))


def test_the_default_folds_fit_eight_rows():
    curve = course.complexity_curve(PLS(2), X[:8], Y[:8])
    assert curve.rmsecv == pytest.approx(course.complexity_curve(PLS(2), X[:8], Y[:8], 8).rmsecv)
    assert len(course.double_cv(PLS(2), X[:8], Y[:8]).predictions) == 8
    assert len(course.applicability_domain(PLS(2), X[:8], Y[:8], X[8:]).known_q) == 8


def test_balanced_error_sees_skill_on_a_rare_class():
    random = np.random.default_rng(0)
    rare = np.arange(200) < 20
    x = random.normal(size=(200, 1)) + 2.0 * rare[:, None]
    never = DummyClassifier(strategy="constant", constant=False)
    models = {"never": never, "alert": LinearDiscriminantAnalysis(priors=[0.5, 0.5])}
    plain, balanced = (course.double_cv(models, x, rare, balanced=b) for b in (False, True))
    assert (plain.final.name, balanced.final.name) == ("never", "alert")
    score = balanced_accuracy_score(rare, balanced.predictions)
    assert balanced.repeat_errors == pytest.approx([1 - score])

    test = course.permutation_test(models["alert"], x, rare, n_permutations=19, balanced=True)
    assert test.p_value == 0.05 and np.median(test.shuffled) == pytest.approx(0.5, abs=0.06)
    assert course.complexity_curve(PLSDA(1), x, rare, balanced=True).cv_error[0] == pytest.approx(
        0.5
    )


def test_a_curve_of_several_models_has_a_line_for_each():
    curve = course.complexity_curve({"raw": PLS(3), "snv": make_pipeline(SNV(), PLS(3))}, X, Y)
    lines = {line.get_label(): line.get_ydata() for line in curve.plot().lines}
    assert lines.keys() == {"raw", "snv"}
    assert lines["raw"] == pytest.approx(course.complexity_curve(PLS(3), X, Y).rmsecv)

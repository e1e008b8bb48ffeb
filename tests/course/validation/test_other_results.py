import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

import course
from course import PCR, PLS, PLSDA, Polynomial, splits

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(50, 6))
Y = X[:, 0] + RANDOM.normal(size=50)
CLASSES = np.where(Y > 0, "<high>", "low")


def test_a_learning_curve_ends_at_plain_cross_validation():
    curve = course.learning_curve(LinearRegression(), X, Y, [7, 20, 40], repeats=2)
    assert curve.cv_error[-1] == pytest.approx(course.cross_validate(LinearRegression(), X, Y).rmse)
    assert curve.training_error[0] == pytest.approx(0, abs=1e-9)
    assert curve.cv_error[0] > curve.cv_error[-1]
    same = course.learning_curve(PLS(6), X, Y, [7, 20, 40], repeats=2)
    assert same.cv_error == pytest.approx(curve.cv_error)
    with pytest.raises(ValueError, match="1 to 40 .*41"):
        course.learning_curve(LinearRegression(), X, Y, [41])


def test_a_small_training_set_holds_every_class():
    rare = np.arange(50) < 5
    assert course.learning_curve(LogisticRegression(), X, rare, [2], repeats=3).cv_error[0] < 1


def test_bias_and_variance_follow_the_theory_of_least_squares():
    x = np.linspace(-1, 1, 20)
    line, parabola = (
        course.bias_variance(Polynomial(degree), np.square, x, 0.3, repeats=1000)
        for degree in (1, 2)
    )
    assert line.bias2 == pytest.approx(np.var(x**2), rel=0.01)
    assert parabola.bias2 < 1e-4
    assert [line.variance, parabola.variance] == pytest.approx([0.009, 0.0135], rel=0.1)
    assert line.total == pytest.approx(line.bias2 + line.variance + 0.09)


def test_the_domain_admits_ordinary_rows_of_wide_data_and_no_strange_ones():
    random = np.random.default_rng(0)
    bands = random.normal(size=(4, 200))
    amounts = random.normal(size=(1060, 3))
    rows = amounts @ bands[:3] + random.normal(0, 0.3, (1060, 200))
    strange = [rows[60] + bands[3], 9 * bands[0]]
    domain = course.applicability_domain(PLS(4), rows[:60], amounts[:60, 0], [*strange, *rows[60:]])
    assert domain.q[0] > domain.q_limit and domain.t2[1] > domain.t2_limit
    assert 0.02 < domain.outside[2:].mean() < 0.2


RESULTS = {
    "folds": lambda: splits.kfold(10),
    "overlap": lambda: splits.overlap(splits.kfold(50), CLASSES),
    "cv": lambda: course.cross_validate(PLS(2), X, Y),
    "cv of two": lambda: course.cross_validate(PLS(2), X, X[:, :2]),
    "classes": lambda: course.cross_validate(PLSDA(2), X, CLASSES),
    "curve": lambda: course.complexity_curve(PLS(4), X, Y),
    "curve of two": lambda: course.complexity_curve(PCR(4), X, X[:, :2]),
    "curve of words": lambda: course.complexity_curve(
        KNeighborsRegressor(), X, Y, parameter="weights", values=["uniform", "distance"]
    ),
    "double": lambda: course.double_cv(PLS(4), X, Y),
    "double of classes": lambda: course.double_cv(PLSDA(4), X, CLASSES),
    "permutation": lambda: course.permutation_test(PLS(2), X, Y, n_permutations=19),
    "learning": lambda: course.learning_curve(PLS(2), X, Y),
    "simulation": lambda: course.bias_variance(Polynomial(2), np.sin, X[:, 0], 0.1, repeats=20),
    "domain": lambda: course.applicability_domain(PCR(2), X[:40], Y[:40], X[40:]),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_every_result_prints_and_plots(make):
    result = make()
    heading = result.to_frame().columns[0]
    assert heading in repr(result) and heading in result._repr_html_()
    assert "<high>" not in result._repr_html_()
    ax = result.plot()
    ax.figure.canvas.draw()
    assert ax.has_data() and ax.get_ylabel()
    plt.close(ax.figure)


def test_plots_draw_the_numbers_of_their_results():
    curve, cv = RESULTS["curve"](), RESULTS["cv"]()
    training, held_out, minimum, _ = curve.plot().lines
    assert training.get_ydata().tolist() == curve.rmsec.tolist()
    assert held_out.get_ydata().tolist() == curve.rmsecv.tolist()
    assert minimum.get_xdata()[0] == curve.best("min")
    points = cv.plot().collections[0].get_offsets()
    assert points.tolist() == np.column_stack([cv.observed, cv.predicted]).tolist()
    plt.close("all")

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from course import PLS, Polynomial, audit, complexity_curve, cross_validate, datasets, double_cv
from course.auditing import audit_file
from course.auditing.models import default_model
from course.datasets.real import FOLDER
from course.validation.permutation import shuffles
from tests.course.auditing.simulated import clean


@pytest.fixture(scope="module")
def tecator():
    return audit_file(FOLDER / "tecator.csv", "fat")


def test_it_finds_the_duplicates_in_tecator_and_reports_the_grouped_double_cv(tecator):
    meat = datasets.load_tecator()
    ids, fat = meat.samples["spectrum_id"], meat.samples["fat"]
    assert "duplicates" in tecator.alarms
    assert tecator.n_duplicates == ids.duplicated(keep=False).sum()
    assert set(tecator.left_out) == set(meat.samples) - {"fat"}
    assert tecator.error == pytest.approx(
        double_cv(PLS(25), meat.X, fat, 5, 5, 3, "min", ids).rmsep
    )
    assert tecator.training_error < tecator.error < tecator.interval[1] < tecator.baseline
    assert tecator.has_skill
    assert f"{tecator.error:.2f}" in tecator.methods


def test_it_finds_the_leak_in_the_polymorphs():
    table = datasets.load_polymorphs()
    report = audit(table["formula"], table["formation_energy_ev_atom"])
    assert report.leaks
    assert report.error == pytest.approx(report.comparisons["the model"].grouped)
    assert report.error > 1.3 * report.comparisons["the model"].random


@pytest.mark.parametrize("seed", range(2))
def test_shuffled_labels_show_no_skill(seed):
    meat, random = datasets.load_tecator(), np.random.default_rng(seed)
    fat = random.permutation(meat.samples["fat"][:60])
    for y in (fat, np.where(fat > np.median(fat), "fatty", "lean")):
        report = audit(meat.X[:60], y)
        assert not report.has_skill
        assert {"baseline", "permutation"} & set(report.alarms)
        assert report.headline.startswith("no demonstrated skill")


@pytest.mark.parametrize("shape", ["one rounded column", "few levels", "skewed", "spectra"])
def test_clean_data_raises_no_alarm(shape):
    X, y = clean(shape, 60, 0)
    assert audit(X, y).alarms == []
    assert audit(X, y > np.median(y), groups=np.arange(60) // 4).alarms == []


def test_the_default_model_can_bend_and_its_quick_permutation_test_equals_plain_refits():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (40, 1))
    y = x[:, 0] ** 2 + random.normal(0, 0.1, 40)
    report = audit(x, y)
    assert report.error < 0.15
    model = default_model(report.table, 20)[0]
    ys = [y, *(y[rows] for rows in islice(shuffles(y, None, 0), 2))]
    plain = [complexity_curve(model, x, each, 5).cv_error.min() for each in ys]
    assert [report.permutation.observed, *report.permutation.shuffled[:2]] == pytest.approx(plain)


def test_given_groups_show_a_batch_effect_and_are_widened_to_keep_copies_together():
    random, batch = np.random.default_rng(0), np.arange(80) // 8
    X = random.normal(size=(10, 4))[batch] + random.normal(0, 0.4, (80, 4))
    y = random.normal(size=10)[batch] + random.normal(0, 0.1, 80)
    X[-1] = X[0]
    report = audit(X, y, batch, KNeighborsRegressor(3))
    assert report.leaks
    assert not report.has_skill
    assert len(set(report.grouping.labels)) == 9
    assert report.grouping.labels[0] == report.grouping.labels[-1]


def test_groups_too_unequal_to_shuffle_do_not_hide_real_skill():
    random, batch = np.random.default_rng(0), np.repeat(range(10), range(2, 12))
    x = random.normal(size=10)[batch]
    report = audit(x, x + random.normal(0, 0.1, len(x)), batch, PLS(1))
    assert report.p_value > 0.05
    assert (report.has_skill, report.findings["permutation"].level) == (True, "note")


def test_a_model_of_your_own_is_the_one_that_is_scored():
    X, y = clean("three columns", 40, 0)
    report = audit(X, y, model=LinearRegression())
    assert report.error == pytest.approx(cross_validate(LinearRegression(), X, y).rmse)
    assert (report.nested, report.alarms) == (None, [])
    assert "the degree" in audit(X[:, 0], y, model=Polynomial(3)).methods
    classes = np.where(y > 0, 7, 3)
    assert audit(X, classes, model=LogisticRegression()).model.classes_.tolist() == [3, 7]


def test_a_model_that_picks_its_columns_gets_the_text_too():
    X = pd.DataFrame({"x": np.sin(range(30)), "phase": ["cubic", "layered"] * 15})
    encode = make_column_transformer((OneHotEncoder(), ["phase"]), remainder="passthrough")
    model = make_pipeline(encode, LinearRegression())
    report = audit(X, X["x"] + 3 * (X["phase"] == "cubic"), model=model)
    assert report.error < 1e-9
    assert "picks its own columns" in report.notes[-1]


@pytest.mark.parametrize("model", [None, LinearRegression()])
def test_gaps_are_filled_and_owned_up_to(model):
    X, y = clean("three columns", 40, 0)
    X[[3, 9], 1], y[5] = np.nan, np.nan
    report = audit(X, y, model=model)
    assert report.held_out.n_rows == 39
    assert "row 5" in report.notes[0]
    assert "rows 3, 9" in report.notes[1]
    assert "Missing values" in report.methods


def test_a_column_that_gives_the_target_away_is_pointed_out():
    X, y = clean("three columns", 40, 0)
    table = pd.DataFrame(X).assign(in_kj=96.485 * y, nearly=y + 0.05 * np.sin(range(40)))
    both = audit(table, y)
    assert (both.alarms, "in_kj" in both.used) == (["giveaway"], False)
    assert "'in_kj'" in both.findings["giveaway"].text
    assert "'nearly'" in both.findings["giveaway"].text


def test_the_page_stands_alone_and_keeps_text_as_text(tmp_path, browser):
    hostile = "<img src=x onerror=document.title=1> $x^$"
    X, y = clean("ten columns", 30, 0)
    table = pd.DataFrame(X).rename(columns={0: hostile})
    report = audit(table, pd.Series(np.where(y > 0, hostile, "b"), name=f"{hostile} y"))
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.save(tmp_path / "page.html").as_uri())
    assert len(requests) == 1
    assert page.inner_text("h1") == f"Audit of {hostile} y"
    assert hostile in page.inner_text("#columns")
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 4
    assert page.evaluate("[...document.links].every(each => document.querySelector(each.hash))")
    assert all(page.query_selector(f"#{name} a[href^='#unit']") for name in report.findings)
    assert "<img" not in report._repr_html_()


def test_beside_a_copy_of_the_course_the_page_links_to_the_lessons(tecator, tmp_path):
    lesson = tmp_path / "held-out/04_leakage/lesson.ipynb"
    lesson.parent.mkdir(parents=True)
    lesson.write_text("mine")
    page = tecator.save(tmp_path / "page.html").read_text(encoding="utf-8")
    assert 'href="held-out/04_leakage/lesson.ipynb"' in page
    with pytest.raises(ValueError, match="not an audit page"):
        tecator.save(lesson)

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from course import PCR, PLS, complexity_curve, datasets, double_cv, splits

REFERENCE = Path(__file__).parent / "reference"
CURVES = pd.read_csv(REFERENCE / "pls_pcr_rmse.csv").groupby(
    ["dataset", "method", "scale", "scheme"]
)


def load(name, responses):
    spectra = (
        datasets.load_fermentation() if name.startswith("fermentation") else datasets.load_tecator()
    )
    return spectra.X, spectra.samples[responses].to_numpy()


@pytest.mark.parametrize("case", CURVES.groups, ids=str)
def test_rmse_by_components(case):
    name, method, scale, scheme = case
    expected = CURVES.get_group(case).pivot(index="ncomp", columns="response", values="rmse")
    X, Y = load(name, list(expected.columns))
    n = 172 if "172" in name else len(Y)
    if scheme == "test":
        cv, n = [(np.arange(n), np.arange(n, len(Y)))], len(Y)
    else:
        others = {"loo": splits.leave_one_out(n), "interleaved10": splits.interleaved(n, 10)}
        cv = others.get(scheme, KFold(10))
    model = {"pls": PLS, "pcr": PCR}[method](int(expected.index.max()), scale=bool(scale))
    curve = complexity_curve(model, X[:n], Y[:n], cv=cv)
    errors = (curve.rmsec if scheme == "train" else curve.rmsecv).reshape(expected.shape)
    np.testing.assert_allclose(errors[1:], expected.to_numpy()[1:], rtol=0, atol=1e-7)


@pytest.mark.parametrize(("sdfact", "rule"), [(1e-6, "min"), (1, "one_se")])
def test_double_cv(sdfact, rule):
    expected = pd.read_csv(REFERENCE / "double_cv.csv").set_index("sdfact").loc[sdfact]
    X, y = load("tecator", "fat")
    nested = double_cv(PLS(20), X, y, outer=KFold(4), inner=KFold(5), rule=rule)
    assert nested.chosen.tolist() == expected["opt1":"opt4"].tolist()
    assert nested.final == expected["afinal"]
    assert (nested.rmsep, nested.sep) == pytest.approx(
        expected[["rmsep", "sep"]].tolist(), abs=1e-7
    )

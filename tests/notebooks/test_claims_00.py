"""What the first notebook says."""

import re

import numpy as np
import pytest

from course import checks, datasets
from tests.notebooks.units import START, prose


def test_every_spelling_in_the_table_counts():
    rows = re.findall(r"^\| (`.*`) \|", prose(START), flags=re.MULTILINE)
    spellings = re.findall("`(.*?)`", " ".join(rows))
    assert len(spellings) == 8
    question = checks.Number(unit="eV/atom", digits=2).expect(0.25)
    assert all(question.mark(eval(spelling, {"np": np})).passed for spelling in spellings)


def test_the_halides_fall_roughly_along_a_line_and_include_the_quoted_salt():
    halides = datasets.load_halides().set_index("formula")
    enthalpy = halides["formation_enthalpy_ev_atom"]
    assert enthalpy.corr(halides["delta_chi"]) < -0.9
    assert 2 * enthalpy["NaCl"] == pytest.approx(-4.26, abs=0.005)


def test_the_lines_by_hand():
    x, y = np.array([1.0, 2.0, 3.0]), np.array([-0.9, -1.7, -3.1])
    assert np.polyfit(x[::2], y[::2], 1) == pytest.approx([-1.1, 0.2])
    assert abs(y - np.polyval(np.polyfit(x, y, 1), x)).mean() == pytest.approx(0.4 / 3)

"""The audit as HTML: one page with its figures inside it, or the text alone for a notebook."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from course import plots
from course.auditing.files import PAGE_MARK
from course.auditing.findings import measure
from course.auditing.units import UNITS

if TYPE_CHECKING:
    from course.auditing.report import Audit

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
# A "$" in the name of a column is not the start of a formula.
_STYLE: dict[Any, Any] = plots.STYLE | {"text.parse_math": False}


def whole_page(audit: "Audit", folder: Path) -> str:
    pictures = {name: _picture(draw) for name, draw in _figures(audit).items()}
    return _TEMPLATES.get_template("page.html").render(
        audit=audit, pictures=pictures, units=UNITS, lessons=_lessons(folder), mark=PAGE_MARK
    )


def for_notebook(audit: "Audit") -> str:
    return _TEMPLATES.get_template("notebook.html").render(audit=audit, units=UNITS)


def plot_all(audit: "Audit") -> np.ndarray:
    figures = _figures(audit)
    rows = (len(figures) + 1) // 2
    plt.get_backend()  # a backend that loaded inside the context would lose its settings
    with plt.rc_context(_STYLE):
        figure = plt.figure(figsize=(10, 3.5 * rows), layout="constrained")
        axes = np.ravel(figure.subplots(rows, 2, gridspec_kw={"hspace": 0.1, "wspace": 0.08}))
        for ax, (name, draw) in zip(axes, figures.items(), strict=False):
            draw(ax=ax)
            ax.set_title(audit.findings[name].title, pad=24 if name == "leakage" else None)
    for spare in axes[len(figures) :]:
        spare.remove()
    return axes[: len(figures)]


def _lessons(folder: Path) -> dict[str, str]:
    """Relative links to the lessons, if the reader's copy of the course is near this folder."""
    for course in (".", "..", "held-out"):
        links = {unit: f"{course}/{unit}/lesson.ipynb" for unit in UNITS}
        if any((folder / link).is_file() for link in links.values()):
            return links
    return {}


def _figures(audit: "Audit") -> dict[str, Callable[..., Any]]:
    """For each finding that has a figure, a function that draws it on `ax`."""
    figures: dict[str, Callable[..., Any]] = {"baseline": audit.held_out.plot}
    if not audit.table.classification:
        figures["baseline"] = partial(audit.held_out.plot, quantity=audit.table.target[:30])
    if audit.curve and audit.nested:
        curve = audit.curve
        figures["training"] = partial(
            plots.error_curves,
            curve.complexities,
            curve.training_error,
            curve.cv_error,
            xlabel=curve.parameter,
            ylabel=curve.measure,
            marks={"final model": audit.nested.final},
        )
    if audit.comparisons:
        errors = {name: (each.random, each.grouped) for name, each in audit.comparisons.items()}
        table = pd.DataFrame(errors, ["random folds", "grouped folds"]).T
        figures["leakage"] = partial(plots.bars, table, ylabel=measure(audit))
    if audit.learning:
        figures["learning"] = audit.learning.plot
    return figures | {"permutation": audit.permutation.plot}


def _picture(draw: Callable[..., Any]) -> str:
    png = io.BytesIO()
    with plt.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(4.8, 3.3), layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(png, format="png", dpi=150)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()

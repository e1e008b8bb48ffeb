"""The audit as HTML: one page with its figures inside it, or the text alone for a notebook."""

import base64
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

from course import plots
from course.auditing.files import PAGE_MARK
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
    return _render("page.html", audit, pictures=pictures, lessons=_lessons(folder), mark=PAGE_MARK)


def for_notebook(audit: "Audit") -> str:
    return _render("notebook.html", audit)


def _render(name: str, audit: "Audit", **more: Any) -> str:
    return _TEMPLATES.get_template(name).render(audit=audit, units=UNITS, key=_key(audit), **more)


def _key(audit: "Audit") -> list[str]:
    """The classes in order, if a figure must show their numbers for want of room or of a font."""
    names = list(map(str, audit.held_out.confusion.index)) if audit.table.classification else []
    return [] if all(_fits(name, 14) for name in names) else names


def _fits(text: str, most: int) -> bool:
    font = get_font(findfont("DejaVu Sans"))
    return len(text) <= most and all(font.get_char_index(ord(each)) for each in text)


def plot_all(audit: "Audit") -> np.ndarray:
    figures = _figures(audit)
    rows = (len(figures) + 1) // 2
    plt.get_backend()  # a backend that loaded inside the context would lose its settings
    with plt.rc_context(_STYLE):
        figure = plt.figure(figsize=(10, 3.5 * rows), layout="constrained")
        axes = np.ravel(figure.subplots(rows, 2, gridspec_kw={"hspace": 0.1, "wspace": 0.08}))
        for ax, (name, draw) in zip(axes, figures.items(), strict=False):
            draw(ax=ax)
            ax.set_title(audit.findings[name].title)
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
    figures: dict[str, Callable[..., Any]] = {}
    if audit.table.classification:
        counts, numbers = audit.held_out.confusion, range(1, len(_key(audit)) + 1)
        counts = counts.set_axis(numbers).set_axis(numbers, axis=1) if numbers else counts
        figures["baseline"] = partial(plots.confusion, counts)
    else:
        quantity = audit.table.target if _fits(audit.table.target, 30) else "target"
        figures["baseline"] = partial(audit.held_out.plot, quantity=quantity)
    figures["permutation"] = audit.permutation.plot
    if (curve := audit.curve) and audit.complexity is not None:
        figures["training"] = partial(
            plots.error_curves,
            curve.complexities,
            curve.training_error,
            curve.cv_error,
            xlabel=curve.parameter,
            ylabel=curve.measure,
            marks={"final model": audit.complexity},
        )
    return figures | ({"learning": audit.learning.plot} if audit.learning else {})


def _picture(draw: Callable[..., Any]) -> str:
    png = io.BytesIO()
    with plt.rc_context(_STYLE):
        figure = Figure(figsize=(4.8, 3.3), layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(png, format="png", dpi=150)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()

"""The course's figures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

# Okabe and Ito's colours stay distinct with the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PURPLE, YELLOW, SKY = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
GREY = "#666666"
TRAINING, HELD_OUT = BLUE, ORANGE

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": plt.cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.figsize": (6, 3.6),
    "figure.dpi": 90,
    "legend.frameon": False,
}
OVER_LINES: dict[str, Any] = {"frameon": True, "edgecolor": "none", "framealpha": 0.9}


def use_style() -> None:
    """Give every later figure the course's size and colours."""
    plt.rcParams.update(STYLE)


def axes(ax: Axes | None = None, **labels: Any) -> Axes:
    """`ax`, or new axes in the course's style, with `xlabel=`, `ylabel=`, `title=`… set."""
    if ax is None:
        plt.get_backend()  # a backend that loaded inside the context would lose its settings
        with plt.rc_context(STYLE):
            _, ax = plt.subplots()
    ax.set(**labels)
    return ax


def with_unit(quantity: str, unit: str) -> str:
    return f"{quantity} ({unit})" if unit else quantity


def parity(
    observed: ArrayLike, predicted: ArrayLike, *, quantity: str = "y", ax: Axes | None = None
) -> Axes:
    """Predicted against observed. A perfect model would lie on the diagonal."""
    ax = axes(ax, xlabel=f"observed {quantity}", ylabel=f"predicted {quantity}")
    x, y = (np.reshape(values, (np.shape(values)[0], -1)).T for values in (observed, predicted))
    for number, pair in enumerate(zip(x, y, strict=True)):
        colour = HELD_OUT if len(x) == 1 else COLOURS[number % len(COLOURS)]
        ax.scatter(*pair, s=16, alpha=0.6, color=colour, linewidths=0, label=f"y{number}")
    ax.axline((x.mean(), x.mean()), slope=1, color=GREY, linewidth=1, zorder=0)
    ends = (*ax.get_xlim(), *ax.get_ylim())
    ax.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)), aspect="equal")
    if len(x) > 1:
        ax.legend()
    return ax


def error_curves(
    steps: Sequence[Any],
    training: np.ndarray,
    held_out: np.ndarray,
    *,
    xlabel: str,
    ylabel: str,
    marks: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Training and held-out error at each step, with the steps in `marks` pointed out."""
    ax = axes(ax, xlabel=xlabel.replace("n_components", "components"), ylabel=ylabel)
    x = _place(ax, steps)
    pairs = list(zip(training.reshape(len(x), -1).T, held_out.reshape(len(x), -1).T, strict=True))
    for number, (seen, unseen) in enumerate(pairs):
        name = f" y{number}" if len(pairs) > 1 else ""
        colours = [COLOURS[number % len(COLOURS)]] * 2 if name else [TRAINING, HELD_OUT]
        ax.plot(x, seen, "s--", color=colours[0], markersize=3, label=f"training{name}")
        ax.plot(x, unseen, "o-", color=colours[1], markersize=4, label=f"held out{name}")
    for (name, step), dashes in zip((marks or {}).items(), (":", "-."), strict=False):
        ax.axvline(x[steps.index(step)], color=GREY, ls=dashes, lw=1, label=f"{name}: {step}")
    # One wild fit would flatten the rest. The floor keeps an exact fit from stretching the axis.
    if held_out.max() > 20 * held_out.min() > 0:
        ax.set_yscale("log")
        floor = max(min(training.min(), held_out.min()) / 1.5, held_out.min() / 300)
        ax.set_ylim(floor, 1.5 * max(held_out.max(), training.max()))
    else:
        ax.set_ylim(bottom=0)
    ax.legend(**OVER_LINES)
    return ax


def _place(ax: Axes, steps: Sequence[Any]) -> list[Any]:
    """Where each step lies along the x axis, which is set up to suit them."""
    if not all(isinstance(step, Real) for step in steps):
        shown = range(0, len(steps), len(steps) // 12 + 1)
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len(steps) > 4 else {}
        ax.set_xticks(shown, [str(steps[at]) for at in shown], **slant)
        return list(range(len(steps)))
    if max(steps) >= 50 * min(steps) > 0 and np.median(steps) < max(steps) / 4:
        ax.set_xscale("log")
    elif all(isinstance(step, int) for step in steps):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return list(steps)


def fan(
    x: ArrayLike, curves: ArrayLike, *, truth: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """The first 40 of many fits, one in each row of `curves`, and the average of them all."""
    ax = axes(ax, xlabel="x", ylabel="y")
    order = np.argsort(x)
    x, fits = np.asarray(x)[order], np.asarray(curves)[:, order]
    ax.plot(x, fits[:40].T, color=SKY, alpha=0.35, linewidth=0.8)[0].set_label("single fits")
    ax.plot(x, fits.mean(axis=0), color=BLUE, linewidth=2, label="average fit")
    if truth is not None:
        ax.plot(x, np.asarray(truth)[order], "--", color="black", label="truth")
    ax.legend()
    return ax


def folds(rounds: Any, *, ax: Axes | None = None) -> Axes:
    """A strip for each round of a split, with its training and held-out rows marked."""
    names = rounds.to_frame().index
    ax = axes(ax, xlabel="row", ylabel=names.name)
    held_out = np.full((len(rounds), rounds.n_rows), np.nan)
    for strip, (train, test) in zip(held_out, rounds, strict=True):
        strip[train], strip[test] = 0, 1
    edges = [np.arange(size + 1) - 0.5 for size in held_out.shape[::-1]]
    gap = 1 if max(held_out.shape) <= 60 else 0
    ax.pcolormesh(*edges, held_out, cmap=ListedColormap([SKY, HELD_OUT]), ec="white", lw=gap)
    every = len(rounds) // 20 + 1
    ax.set_yticks(range(0, len(rounds), every), [str(name) for name in names[::every]])
    ax.set_ylim(len(rounds) - 0.5, -0.5)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    sides = [Patch(color=SKY, label="training"), Patch(color=HELD_OUT, label="held out")]
    ax.legend(handles=sides, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    return ax


def bars(table: pd.DataFrame, *, ylabel: str, ax: Axes | None = None) -> Axes:
    """A cluster of bars for each row of the table, with a bar for each column."""
    ax = axes(ax, ylabel=ylabel)
    table.plot.bar(ax=ax, rot=0, width=0.8, color=list(COLOURS), legend=False)
    ax.set_xlabel(ax.get_xlabel().replace("n_components", "components"))
    every = len(table) // 16 + 1
    ax.set_xticks(range(0, len(table), every), [str(name) for name in table.index[::every]])
    if all(dtype.kind == "i" for dtype in table.dtypes):
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    if table.shape[1] > 1:
        ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    return ax


def confusion(counts: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The table from `metrics.confusion`, shaded by each count's share of its true class."""
    ax = axes(ax, xlabel="predicted class", ylabel="true class")
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.6 else "black"
        ax.text(column, row, counts.iat[row, column], color=colour, ha="center", va="center")
    names = [str(name) for name in counts.index]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if sum(map(len, names)) > 24 else {}
    ax.set_xticks(range(len(names)), names, parse_math=False, **slant)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    return ax


def null_distribution(
    shuffled: np.ndarray, observed: float, *, xlabel: str, ax: Axes | None = None
) -> Axes:
    """The results with shuffled y, beside the result with the real y."""
    ax = axes(ax, xlabel=xlabel, ylabel="shuffles")
    # Error rates take few values, which would fall unevenly into equal bins.
    values, counts = np.unique(shuffled.round(12), return_counts=True)
    if 1 < len(values) <= min(40, len(shuffled) / 2):
        ax.bar(values, counts, width=0.9 * np.diff(values).min(), color=SKY, label="shuffled y")
    else:
        ax.hist(shuffled.round(12), bins=20, color=SKY, label="shuffled y")
    ax.axvline(observed, color=HELD_OUT, linewidth=2, label="real y")
    ax.legend()
    return ax


def errors_and_limit(errors: np.ndarray, limit: float, *, ax: Axes | None = None) -> Axes:
    """How large the held-out errors are, and where an interval's half-width falls among them."""
    ax = axes(ax, xlabel="absolute error", ylabel="held-out rows")
    ax.hist(errors, bins="sturges", color=SKY, edgecolor="white")
    ax.axvline(limit, color=HELD_OUT, label=f"half-width: {limit:.3g}")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(**OVER_LINES)
    return ax


def distances(
    known: tuple[np.ndarray, np.ndarray],
    new: tuple[np.ndarray, np.ndarray],
    limits: tuple[float, float],
    *,
    label: str = "new rows",
    ax: Axes | None = None,
) -> Axes:
    """Hotelling's T² against Q, for the known rows and the new ones, with the limits."""
    ax = axes(ax, xlabel="T²: distance along the components", ylabel="Q: distance off them")
    ax.scatter(*known, s=12, color=SKY, label="known rows, held out")
    ax.scatter(*new, s=22, color=HELD_OUT, marker="^", label=label)
    ax.axvline(limits[0], color=GREY, linestyle=":", label="limits")
    ax.axhline(limits[1], color=GREY, linestyle=":")
    for set_scale, *values in zip((ax.set_xscale, ax.set_yscale), known, new, strict=True):
        set_scale("log" if np.concatenate(values).min() > 0 else "linear")
    ax.legend(**OVER_LINES)
    return ax

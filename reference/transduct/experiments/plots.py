"""The one style of figure, and the plots that several experiments share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from transduct._types import Array
from transduct.experiments.verdicts import TOLERANCE

#: The palette of Okabe and Ito, which colour-blind readers can tell apart. Markers repeat it.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK, GREY = COLORS

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.dpi": 110,
    "figure.figsize": (7.0, 3.2),
    "font.size": 9.5,
    "image.cmap": "cividis",
    "legend.frameon": False,
    "lines.markersize": 4.5,
}


def series(i: int) -> dict[str, Any]:
    """Return the colour and marker of the ``i``-th series of a plot."""
    return {"color": COLORS[i % len(COLORS)], "marker": MARKERS[(i + i // 8) % len(MARKERS)]}


def plot_parity(ax: Axes, entries: Sequence[Any] | pd.DataFrame, title: str = "") -> None:
    """Plot our figures against the published ones, with the band that counts as close."""
    rows = pd.DataFrame(entries)
    rows = rows[rows["verdict"].isin(["exact", "close", "above", "below"])]
    ax.set(xlabel="published (%)", ylabel="ours (%)", title=title)
    if rows.empty:
        ax.text(0.5, 0.5, "nothing to compare yet", ha="center", transform=ax.transAxes)
        return
    published = rows["published"].astype(float)
    both = np.concatenate([published, rows["ours"]])
    ends = np.array([both.min() - 3, both.max() + 3])
    ax.fill_between(ends, ends - TOLERANCE, ends + TOLERANCE, color="0.9", linewidth=0)
    for i, (method, group) in enumerate(rows.groupby("method", sort=False)):
        ax.scatter(published[group.index], group["ours"], s=14, label=method, **series(i))
    ax.legend(fontsize=8, handletextpad=0.1)


def parity_figure(entries: Sequence[Any]) -> Figure:
    """Draw :func:`plot_parity` alone, which is an experiment's figure unless it has its own."""
    fig = Figure(figsize=(5, 4))
    plot_parity(fig.subplots(), entries, "The band is 2 points")
    return fig


def plot_curves(ax: Axes, x: Sequence[Any], curves: pd.DataFrame, **settings: Any) -> None:
    """Plot each row of ``curves`` against ``x``, with a tick at each value, and set the axes."""
    for i, (name, values) in enumerate(curves.iterrows()):
        ax.plot(x, values.to_numpy(), label=name, **series(i))
    if settings.get("xscale") == "log":  # limits of its own, since there may be no runs to show
        ax.set_xlim(min(x) / 1.5, max(x) * 1.5)
    ax.set(**settings)
    ax.set_xticks(x, [value if isinstance(value, str) else f"{value:.4g}" for value in x], size=8)
    ax.minorticks_off()


def plot_points(
    ax: Axes, X: Array, y: Array, labeled: Array | None = None, large: str = "labelled"
) -> None:
    """Scatter two-dimensional rows by class. The key calls the ``labeled`` ones ``large``."""
    for i, label in enumerate(np.unique(y)):
        rows = y == label
        name = label if isinstance(label, str) else f"class {float(label):g}"
        ax.scatter(X[rows, 0], X[rows, 1], s=9, alpha=0.65, linewidths=0, label=name, **series(i))
        if labeled is not None:
            u, v = X[rows & labeled, :2].T
            ax.scatter(u, v, s=55, edgecolors="k", zorder=3, **series(i))
    if labeled is not None:
        ax.scatter([], [], s=55, edgecolors="k", facecolors="none", label=large)
    ax.set(xticks=[], yticks=[])


def plot_boundary(ax: Axes, decision: Any, margins: bool = False) -> None:
    """Draw where the function ``decision`` of two-dimensional rows is 0 (and -1 and +1)."""
    u, v = np.meshgrid(np.linspace(*ax.get_xlim(), 120), np.linspace(*ax.get_ylim(), 120))
    f = np.reshape(decision(np.column_stack([u.ravel(), v.ravel()])), u.shape)
    levels, styles = ([-1, 0, 1], [":", "-", ":"]) if margins else ([0], ["-"])
    ax.contour(u, v, f, levels, colors="k", linestyles=styles, linewidths=1)
    ax.plot([], [], "k-", linewidth=1, label="boundary")
    if margins:
        ax.plot([], [], "k:", linewidth=1, label="margin")


def add_key(figure: Figure, columns: int = 5) -> None:
    """Put one key under a figure, where it covers nothing, for all that its panels label."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)

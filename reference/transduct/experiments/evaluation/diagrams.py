"""The critical-difference diagram and the sensitivity plot."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from transduct.experiments.evaluation.statistics import groups_alike
from transduct.experiments.plots import BLUE, RED, plot_curves


def plot_ranks(ax: Axes, ranks: pd.Series, gap: float, own: Collection[str]) -> None:
    """Draw mean ranks on a line, and join with a bar the methods that lie within ``gap``."""
    k, groups = len(ranks), groups_alike(ranks, gap)
    left, top = (k + 1) // 2, 0.9 + 0.4 * len(groups)
    edge = 0.03 * k
    for i, (name, rank) in enumerate(ranks.items()):
        on_left, color = i < left, BLUE if name in own else "0.25"
        depth, end = (top + i, 1 - edge) if on_left else (top + k - 1 - i, k + edge)
        ax.plot([rank, rank, end], [0, depth, depth], color=color, linewidth=0.9)
        look: dict[str, Any] = {"color": color, "weight": "bold" if name in own else "normal"}
        text = f"{name}  {rank:.2f} " if on_left else f" {rank:.2f}  {name}"
        ax.text(
            end,
            depth,
            text,
            ha="right" if on_left else "left",
            va="center",
            parse_math=False,
            **look,
        )
    for i, ends in enumerate(groups):
        ax.plot(ends, [0.45 + 0.4 * i] * 2, color=RED, linewidth=3, solid_capstyle="round")
    ax.set(xlim=(1 - edge, k + edge), ylim=(top + left - 0.5, 0), yticks=[], xticks=range(1, k + 1))
    ax.set_title(f"Mean rank (bars join methods within the critical difference, {gap:.2f})")
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, k))


def plot_sweep(ax: Axes, parameter: str, means: pd.DataFrame) -> None:
    """Plot each method's mean score, a row of ``means``, against a parameter's values."""
    values = list(means.columns)
    if not all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        values, scale = [str(value) for value in values], {}
    else:
        scale = {"xscale": "log"} if min(values) > 0 and max(values) >= 20 * min(values) else {}
    plot_curves(ax, values, means, xlabel=parameter, ylabel="mean score", **scale)
    for text in ax.legend(ax.lines, means.index, fontsize=8).get_texts():
        text.set_parse_math(False)

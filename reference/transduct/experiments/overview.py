"""The five papers at a glance, for the landing page and the README."""

from itertools import product
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from transduct.experiments.ledger import KINDS, PROPOSED, counts, ledger
from transduct.experiments.plots import BLUE, GREY, ORANGE, RED, SKY

_NUMBERS = ["close", "above", "below", "calibrated", "not judged"]
_CLAIMS = ["holds", "undecided", "fails", "calibrated"]
#: The title and the verdicts of each kind of row.
_PANELS = {
    "own": ("Its own figures", _NUMBERS),
    "baselines": ("Its baselines' figures", _NUMBERS),
    "claims": ("Its claims in words", _CLAIMS),
}
_LOOK = {
    "close": (BLUE, ""),
    "above": (SKY, "//"),
    "below": (RED, "\\\\"),
    "calibrated": (ORANGE, ".."),
    "not judged": ("0.85", ""),
    "holds": (BLUE, ""),
    "undecided": (GREY, "//"),
    "fails": (RED, "\\\\"),
}


def summary() -> pd.DataFrame:
    """Count the surviving printed figures and the claims, by kind and paper, and by verdict.

    An exact figure counts as close.
    """
    rows = ledger(PROPOSED).query("published != '' or metric == 'claim'")
    merged = {"exact": "close", "not run": "not judged", "not comparable": "not judged"}
    table = counts(rows).rename(columns=merged).T.groupby(level=0).sum().T.swaplevel()
    return table.reindex(index=list(product(KINDS, PROPOSED)), columns=list(_LOOK), fill_value=0)


def headline() -> str:
    """Return the README's table of verdicts, in Markdown."""
    table = summary().astype(str)
    titles = [f"{title}: {' / '.join(verdicts)}" for title, verdicts in _PANELS.values()]
    lines = [["Paper", *titles], ["---"] * 4]
    for paper, name in PROPOSED.items():
        cells = [" / ".join(table.loc[kind, paper][v]) for kind, (_, v) in _PANELS.items()]
        lines.append([f"`{name}`", *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plot_summary(*axes: Axes) -> None:
    """Draw the verdicts of the papers' own figures, their baselines' and their claims."""
    table = summary()
    for ax, (kind, (title, verdicts)) in zip(axes, _PANELS.items(), strict=True):
        ends = table.loc[kind][verdicts].cumsum(axis=1)
        for verdict in verdicts:
            color, hatch = _LOOK[verdict]
            look: dict[str, Any] = {"color": color, "hatch": hatch, "edgecolor": "w", "lw": 0}
            width = table.loc[kind][verdict]
            start = ends[verdict] - width
            ax.barh(list(PROPOSED.values()), width, 0.6, start, label=verdict, **look)
        ax.bar_label(ax.containers[-1], ends[verdicts[-1]], padding=3)  # type: ignore[arg-type]
        ax.set(title=title, xlim=(0, 1.2 * ends.max().max()), ylim=(len(PROPOSED) - 0.5, -0.5))
        ax.legend(
            ncols=2, fontsize=8, loc="upper center", bbox_to_anchor=(0.45, -0.08), columnspacing=0.8
        )

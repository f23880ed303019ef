"""Tables and pictures of the experiments on label noise."""

import pandas as pd
from matplotlib.figure import Figure

from transduct.experiments.plots import add_key, plot_curves
from transduct.experiments.protocols.singla2021.runs import BASELINES, PIN, TABLE
from transduct.experiments.protocols.singla2021.tasks import NOISE, SYNTHETIC_NOISE
from transduct.experiments.results import Results


def summary(results: Results, table: str, of: str = "score") -> pd.DataFrame:
    """Return a table's means, with a row for each task and noise, and a column for each method."""
    return results.means(TABLE[table], of=of)


def figure(results: Results, fig: Figure | None = None) -> Figure:
    """Plot mean accuracy against the share of flipped labels, for the four groups of data."""
    fig = fig or Figure(figsize=(7, 5.4))
    groups = {
        "synthetic set": (SYNTHETIC_NOISE, ["synthetic"]),
        "small sets": (NOISE, ["small"]),
        "large sets, by SGD": (NOISE, ["large", "photographs"]),
        "X-rays": (NOISE, ["X-rays"]),
    }
    for ax, (title, (noise, names)) in zip(fig.subplots(2, 2).flat, groups.items(), strict=True):
        means = results.means(*(TABLE[name] for name in names))[[*BASELINES, PIN]]
        curves = means.groupby("condition", sort=False).mean().T
        plot_curves(ax, noise, curves, xlabel="labels flipped (%)", ylabel="accuracy (%)")
        ax.set_title(title)
    add_key(fig)
    return fig

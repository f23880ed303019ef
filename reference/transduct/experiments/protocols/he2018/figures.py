"""Pictures of the experiment of He et al."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from transduct.experiments.plots import plot_curves, plot_parity, series
from transduct.experiments.protocols.he2018 import runs
from transduct.experiments.protocols.he2018.verdicts import entries
from transduct.experiments.results import Results


def plot_pseudo_labels(ax: Axes, results: Results) -> None:
    """Plot each version's mean accuracy against that of its pseudo-labels."""
    quality, score = (results.means(runs.PSEUDO_LABELS, of=of).mean() for of in ("pseudo", "score"))
    for i, (name, curve) in enumerate(runs.FIGURE_2.items()):
        points = [method.label for method in curve]
        ax.plot(quality[points], score[points], label=name, **series(i))
    ax.set(xlabel="pseudo-labels that are right (%)", ylabel="accuracy (%)")


def plot_sweep(ax: Axes, results: Results, parameter: str) -> None:
    """Plot each version's accuracy on SURF D->W along one of ``SWEEPS``."""
    scores = results.means(runs.SENSITIVITY).loc["D->W"]
    sweep = runs.SWEEPS[parameter].items()
    curves = pd.DataFrame({name: {x: scores[m.label] for x, m in c.items()} for name, c in sweep})
    plot_curves(ax, list(curves.index), curves.T, xscale="log", xlabel=parameter, ylim=(0, 100))


def figure(results: Results) -> Figure:
    """Draw ours against the published figures, and our versions of the paper's Figures 2 and 3."""
    fig = Figure(figsize=(13, 4))
    parity, pseudo, dimension = fig.subplots(1, 3)
    plot_parity(parity, [e for e in entries(results) if e.table == "Table 1"], "Table 1, on SURF")
    plot_pseudo_labels(pseudo, results)
    plot_sweep(dimension, results, "n_components")
    dimension.legend()
    return fig

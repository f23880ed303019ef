"""Pictures of Yang's experiment."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from transduct.experiments.plots import plot_curves, plot_parity
from transduct.experiments.protocols.yang2025.runs import MAIN, NORMS
from transduct.experiments.protocols.yang2025.verdicts import entries
from transduct.experiments.results import Results


def plot_effect_of_p(ax: Axes, results: Results, table: str) -> None:
    """Plot each data set's accuracy against p, as the change from p = 2."""
    means = results.means(*(t for t in MAIN if t.name == table), by="setting")[list(NORMS)]
    plot_curves(ax, list(NORMS.values()), means.sub(means["p=2"], axis=0), xscale="log")
    ax.set(xlabel="p", ylabel="accuracy minus that at p = 2", title=table)
    ax.set_xticklabels([setting.removeprefix("p=") for setting in NORMS])
    ax.legend(fontsize=8, ncols=2)


def figure(results: Results) -> Figure:
    """Draw ours against the published figures, and the effect of p."""
    fig = Figure(figsize=(9, 4))
    left, right = fig.subplots(1, 2)
    plot_parity(left, entries(results), "Both tables (the band is 2 points)")
    plot_effect_of_p(right, results, "benchmarks")
    return fig

"""Pictures of Zang's experiment."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from transduct.experiments.plots import BLUE, GREY, plot_curves, series
from transduct.experiments.protocols.zang2023 import runs
from transduct.experiments.protocols.zang2023.verdicts import curves, papers_methods, sweep
from transduct.experiments.results import Results

_LABELS = {
    "C": "λ",
    "alpha": "α",
    "gamma": "γ",
    "delta": "δ",
    "n_nodes": "hidden nodes",
}


def plot_averages(ax: Axes, results: Results, table: str) -> None:
    """Plot the mean accuracies, with fixed parameters, on a table's tasks that all methods ran."""
    done = papers_methods(results, ranges=False).loc[runs.TASKS_OF[table]].dropna()
    average = done.mean().dropna().sort_values()
    colors = [BLUE if method == "JTELM" else GREY for method in average.index]
    ax.scatter(average, average.index, color=colors, zorder=3)
    ax.grid(axis="y", color="0.92")
    ax.set(xlabel="mean accuracy (%)", title=f"{table}: {len(done)} tasks")


def plot_sensitivity(axes: Sequence[Axes], results: Results) -> None:
    """Draw the paper's figure 5 on six axes: five parameters, then the rounds."""
    tasks = list(runs.FIGURE_TASKS)
    for ax, (name, grid) in zip(axes, runs.GRIDS.items(), strict=False):
        plot_curves(ax, grid, sweep(results, name).loc[tasks], xscale="log", xlabel=_LABELS[name])
        ax.tick_params(axis="x", labelrotation=60)
    for i, (_, curve) in enumerate(
        curves(results, 20).groupby(level=0).mean().reindex(tasks).iterrows()
    ):
        axes[5].plot(curve, markevery=5, **series(i))
    axes[5].set(xlabel="round")
    for ax in axes[0], axes[3]:
        ax.set(ylabel="accuracy (%)")
    axes[5].figure.legend(
        axes[5].lines,
        [task.replace("->", "→") for task in tasks],
        loc="outside lower center",
        ncols=4,
    )


def figure(results: Results) -> Figure:
    """Draw both tables' averages above the sensitivity to each parameter."""
    fig = Figure(figsize=(9, 9), layout="constrained")
    halves = fig.add_gridspec(2, 1)
    top, bottom = fig.add_subfigure(halves[0]), fig.add_subfigure(halves[1])
    for ax, table in zip(top.subplots(1, 2), runs.FAMILIES, strict=True):
        plot_averages(ax, results, table)
    plot_sensitivity(list(bottom.subplots(2, 3, sharey=True).flat), results)
    return fig

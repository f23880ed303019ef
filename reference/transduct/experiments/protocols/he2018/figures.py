"""Pictures of the experiment of He et al."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from transduct.experiments.plots import plot_curves, plot_parity, series
from transduct.experiments.protocols.he2018 import runs
from transduct.experiments.protocols.he2018.verdicts import entries, studies
from transduct.experiments.results import Results


def plot_pseudo_labels(ax: Axes, results: Results) -> None:
    """Plot each small task's accuracy against that of its pseudo-labels."""
    settings = [method.setting for method in runs.SCRAMBLED]
    quality, accuracy = (studies(results, of)[settings] for of in ("pseudo", "score"))
    for i, task in enumerate(accuracy.index):
        ax.plot(quality.loc[task], accuracy.loc[task], label=task, **series(i))
    ax.set(xlabel="pseudo-labels right (%)", ylabel="accuracy (%)")
    ax.legend(fontsize=8, ncols=2, loc="lower right")


def plot_sweep(ax: Axes, results: Results, name: str) -> None:
    """Plot accuracy along one of ``SWEEPS``."""
    curves = studies(results)[[method.setting for method in runs.SWEEPS[name].values()]]
    swept = curves.loc[[task.name for task in runs.SWEPT.tasks]]
    plot_curves(ax, list(runs.SWEEPS[name]), swept, xscale="log", xlabel=name, ylim=(0, 104))


def plot_sign(ax: Axes, results: Results, task: str) -> None:
    """Plot accuracy after each round, for both signs and two sizes of the costs."""
    scores = studies(results).loc[task]
    for (coupling, C2), curve in runs.SIGNS.items():
        look = series(int(coupling == "saddle")) | {"linestyle": ":" if C2 == 0.1 else "-"}
        accuracy = scores[[method.setting for method in curve]]
        ax.plot(runs.SIGN_ROUNDS, accuracy, label=f"{coupling}, C2 = {C2:g}", **look)
    ax.set(xlabel="round", xticks=runs.SIGN_ROUNDS, title=task)


def figure(results: Results) -> Figure:
    """Draw ours against the published figures, and our versions of the paper's Figures 2 to 4."""
    fig = Figure(figsize=(10, 7.5))
    (parity, pseudo), (dimension, costs) = fig.subplots(2, 2)
    plot_parity(parity, [e for e in entries(results) if e.table == "Table 1"])
    parity.set_title("Table 1 against our SURF runs (the band is 2 points)")
    plot_pseudo_labels(pseudo, results)
    plot_sweep(dimension, results, "m")
    plot_sweep(costs, results, "C1 / C2")
    dimension.set_ylabel("accuracy (%)")
    dimension.legend(fontsize=8)
    return fig

"""Pictures of the experiments of Azimifar et al."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from transduct.experiments.plots import BLUE, GREY, RED, add_key, series
from transduct.experiments.protocols.azimifar.runs import PLAIN, PROPOSED
from transduct.experiments.protocols.azimifar.splits import UCI
from transduct.experiments.protocols.azimifar.verdicts import SIGN_TABLES, means, signs, tally
from transduct.experiments.results import Results


def plot_uci(axes: list[Axes], results: Results) -> None:
    """Plot accuracy against the labelled share of the target, with a panel for each data set."""
    table = means(results, "UCI")
    for ax, task in zip(axes, UCI, strict=True):
        curves = table.loc[task]
        shares = [int(share.removesuffix("%")) for share in curves.index]
        shown = {PLAIN: "plain SVM", PROPOSED: "as printed", f"{PROPOSED} default": "default"}
        others = curves.drop(columns=[*shown, "MMDE"]).to_numpy()
        ax.plot(shares, others, color=GREY, linewidth=0.6)[0].set_label("the other rivals")
        for i, (method, name) in enumerate(shown.items()):
            ax.plot(shares, curves[method], label=name, **series(i))
        ax.set(title=task, xlabel="target labelled (%)", ylabel="accuracy (%)")


def plot_signs(ax: Axes, results: Results, table: str) -> None:
    """Draw a table of signs: ours in colour and first, the printed ones in brackets."""
    rows = signs(results, tables=(table,))
    methods, tasks = rows["method"].unique(), rows["task"].unique()
    ours, printed = (
        rows[name].to_numpy(float).reshape(len(methods), len(tasks)) for name in ("ours", "sign")
    )
    colors = ListedColormap([RED, "0.85", BLUE])
    ax.imshow(ours, cmap=colors, vmin=-1, vmax=1, alpha=0.45, aspect="auto")
    symbol = {1.0: "+", 0.0: "=", -1.0: "−"}
    for (i, j), sign in np.ndenumerate(ours):
        text = f"{symbol.get(sign, '')} ({symbol[printed[i, j]]})"
        ax.text(j, i, text, ha="center", va="center", fontsize=8)
    totals = [
        f"{tally(g['ours'])} ({tally(g['sign'])})" for _, g in rows.groupby("method", sort=False)
    ]
    ax.set_xticks(range(len(tasks)), [task.replace("->", "→") for task in tasks], fontsize=8)
    ax.set_yticks(range(len(methods)), methods, fontsize=8)
    ax.secondary_yaxis("right").set_yticks(range(len(methods)), totals, fontsize=8)
    ax.set_title(f"{table}: + win (blue), = tie (grey), − loss (orange); ours (printed)")


def figure(results: Results) -> Figure:
    """Draw our side of the paper's figure 4, and its tables 3 and 4."""
    fig = Figure(figsize=(13, 7), layout="constrained")
    grid = fig.add_gridspec(2, 1)
    top, bottom = fig.add_subfigure(grid[0]), fig.add_subfigure(grid[1])
    plot_uci(top.subplots(1, 4), results)
    for ax, table in zip(bottom.subplots(1, 2, width_ratios=(1, 1.6)), SIGN_TABLES, strict=True):
        plot_signs(ax, results, table)
    add_key(fig)
    return fig

"""The ledger's rows: the accuracy aims, and for each family the claim that it does no harm."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from transduct.experiments.plots import series
from transduct.experiments.protocols.auto.families import FAMILIES
from transduct.experiments.protocols.auto.runs import AUTO, PLAIN, TABLE
from transduct.experiments.results import Results
from transduct.experiments.verdicts import TOLERANCE, Entry, claim, measured

#: The mean accuracies that the design aimed for. They are ours, and no paper prints them.
AIMS = {"Office-Caltech SURF": 56, "USPS and MNIST": 80, "Reuters": 77, "SSL book, 100 labels": 89}
#: Held-out families whose first results led to a change in the alignment's share of the vote.
SEEN = ("Office DeCAF6", "other domains and proportions")


def paired_scores(results: Results, family: str) -> pd.DataFrame:
    """Return each method's score by task and seed, with the better reading of the SVM as "SVM"."""
    scores = results.by_seed(TABLE[family]).droplevel("condition").dropna()
    better = max(PLAIN, key=lambda method: scores[method].sum())
    return scores.assign(SVM=scores[better])


def entries(results: Results) -> list[Entry]:
    """Judge each aim by the mean, and each family's harm by a paired test against 2 points."""
    rows = []
    for name, family in FAMILIES.items():
        scores = paired_scores(results, name)
        calibrated = family.role != "held out" or name in SEEN
        row = partial(Entry, task=name, protocol="stated", calibrated=calibrated)
        if name in AIMS:
            note = f"The aim is a mean accuracy of {AIMS[name]}; the figure is the excess over it."
            entry = row("aims", method="AutoClassifier meets its aim", metric="claim", note=note)
            excess = scores[AUTO] - AIMS[name]
            rows.append(measured(entry, excess, "holds" if excess.mean() >= 0 else "fails"))
        note = "The figure is the gain over the plain SVM, plus the 2 points allowed."
        entry = row(
            "do no harm", method="AutoClassifier does no harm", setting=family.role, note=note
        )
        rows.append(claim(entry, scores[AUTO] - scores["SVM"] + TOLERANCE))
    return rows


def figure(results: Results) -> Figure:
    """Plot the gain over the plain SVM: a small mark for each task, a large one for its family."""
    fig = Figure(figsize=(7, 7), layout="constrained")
    ax = fig.subplots()
    roles = list(dict.fromkeys(family.role for family in FAMILIES.values()))
    for place, (name, family) in enumerate(FAMILIES.items()):
        scores = paired_scores(results, name)
        gains = (scores[AUTO] - scores["SVM"]).groupby("task").mean()
        style = series(roles.index(family.role))
        ax.scatter(gains, [place] * len(gains), s=9, alpha=0.45, linewidths=0, **style)
        first = name == next(f.name for f in FAMILIES.values() if f.role == family.role)
        label = family.role if first else None
        ax.scatter([gains.mean()], [place], s=42, edgecolors="k", label=label, **style)
    ax.axvline(0, color="k", linewidth=0.8)
    ax.axvline(-TOLERANCE, color="k", linewidth=0.8, linestyle=":")
    ax.set_yticks(range(len(FAMILIES)), list(FAMILIES))
    ax.set(xlabel="gain over the plain SVM (points)", ylim=(len(FAMILIES) - 0.5, -0.5))
    ax.legend(loc="lower right")
    return fig

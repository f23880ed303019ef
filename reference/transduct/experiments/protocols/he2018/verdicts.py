"""The numbers and claims that He et al. print, beside ours."""

from dataclasses import replace

import pandas as pd

from transduct.experiments.protocols.he2018 import runs
from transduct.experiments.protocols.he2018.runs import DEVELOPMENT, HELD_OUT, JOINED, PAIRS
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, claims, measured, read_published

PRINTED = runs.PRINTED.label
#: The paper's eight rivals. The plain exemplar SVM is our addition.
RIVALS = [name for name in runs.NAMES if name != "ExemplarSVM"]
#: The development tasks chose these methods' settings.
_DEVELOPED = ("SVM", "KMM", "LRESVM", "DAESVM")
_QUOTED = "The paper quotes most such figures from other papers, and does not name their features."
_NO_FILES = "We could not fetch the DeCAF6 files of Amazon and Caltech: run the table DeCAF6-all."
_NO_TIME = "As printed, this takes minutes, and we ran only the default: run the table SURF-all."


def accuracies(results: Results, features: str = "SURF") -> pd.DataFrame:
    """Return each method's accuracy on each task, and its average if all 12 tasks were run."""
    table = results.means(*runs.COMPARISONS[features]).loc[PAIRS + JOINED]
    table.loc["average"] = table.loc[PAIRS].mean(skipna=False)
    return table


def best_of_grid(results: Results, features: str = "SURF") -> pd.Series:
    """Return the highest accuracy over the costs, on each task whose whole grid was run."""
    return results.means(*runs.GRIDS[features]).dropna().max(axis=1)


def _cell(entry: Entry, fixed: pd.DataFrame, best: pd.Series) -> Entry:
    """Fill in one cell. DAESVM's is the best of the grid, as in the paper, where that was run."""
    task, is_own = entry.task, entry.method == "DAESVM"
    ours = fixed.loc[task, PRINTED if is_own else entry.method]
    calibrated = entry.method in _DEVELOPED and task in (*DEVELOPMENT, "average")
    entry = replace(entry, calibrated=calibrated)
    if is_own and task in best:
        note = f"The best of nine pairs of costs. With the fixed pair it is {ours:.1f}."
        ours, entry = best[task], replace(entry, tuning="chosen on test labels", note=note)
    elif pd.isna(ours) and entry.setting == "DeCAF6" and task not in runs.SMALLEST:
        entry = replace(entry, note=_NO_FILES)
    elif pd.isna(ours) and is_own and task in JOINED:
        entry = replace(entry, note=_NO_TIME)
    return measured(entry, [ours], None if entry.published else "lost")


def _numbers(results: Results) -> list[Entry]:
    printed = read_published("he2018_daesvm").set_index(["task", "method"])["value"]
    surf, decaf = ((accuracies(results, f), best_of_grid(results, f)) for f in runs.GRIDS)
    rows = {}
    for table, tasks in {"Table 1": [*PAIRS, "average"], "Table 2": JOINED}.items():
        for task, method in pd.MultiIndex.from_product([tasks, [*RIVALS, "DAESVM"]]):
            value = printed.get((task, method), "")
            note = _QUOTED if value and method != "DAESVM" else ""
            entry = Entry(table, task, method, published=value, note=note)
            rows[task, method] = _cell(entry, *surf)

    others = []
    for (task, method), value in printed.items():
        if method == "DAESVM":  # the paper does not say which features gave it, so both are tried
            entry = Entry("Section 6.3", task, method, "DeCAF6", published=value)
            others.append(_cell(entry, *decaf))
        elif method.startswith("DAESVM vs"):
            own, rival = rows[task, "DAESVM"], rows[task, method.split()[-1]]
            entry = Entry("gains", task, method, "SURF", "relative gain", value, tuning=own.tuning)
            others.append(measured(entry, [100 * (own.ours / rival.ours - 1)]))
    return [*rows.values(), *others]


def _figures(results: Results) -> list[Entry]:
    """Let the ends of our curves on SURF D->W stand in for the three figures that are lost."""
    curves = {
        "Figure 2": (runs.PSEUDO_LABELS, runs.FIGURE_2["as printed"]),
        "Figure 3": (runs.SENSITIVITY, list(runs.SWEEPS["n_components"]["as printed"].values())),
        "Figure 4": (runs.GRIDS["SURF"][0], list(runs.GRID.values())),
    }
    return [
        measured(
            Entry(figure, "D->W", "DAESVM", end.setting),
            results.scores(table.name, "D->W", "DAESVM", end.setting),
            "lost",
        )
        for figure, (table, curve) in curves.items()
        for end in (curve[0], curve[-1])
    ]


def _claims(results: Results) -> list[Entry]:
    def leads(means: pd.DataFrame, own: str) -> pd.DataFrame:
        return means[RIVALS].rsub(means[own], axis=0).add_prefix("DAESVM beats ")

    guesses, parts = results.means(runs.PSEUDO_LABELS), results.means(runs.ABLATION)
    at_random, _, of_svm, _, corrected = (guesses[m.label] for m in runs.FIGURE_2["as printed"])
    whole, refined, no_mmd = (parts[m.label] for m in runs.PARTS["as printed"].values())
    gains = {
        "DAESVM does better with the SVM's pseudo-labels than with random ones": of_svm - at_random,
        "DAESVM does better still with corrected pseudo-labels": corrected - of_svm,
        "DAESVM gains by refining its pseudo-labels": refined - whole,
        "DAESVM gains by its MMD term": whole - no_mmd,
    }
    where, note = "9 held-out SURF tasks", "The version as printed is too slow to cross-validate."
    fixed, alike = accuracies(results).loc[HELD_OUT], results.means(runs.ALIKE)
    tuned = {"setting": "default, tuned alike", "tuning": "cross-validated", "note": note}
    return [
        *claims(where, leads(fixed, PRINTED), setting="as printed"),
        *claims(where, leads(alike, "DAESVM"), **tuned),
        *claims(f"samples of {where}", gains, setting="as printed"),
    ]


def entries(results: Results) -> list[Entry]:
    """Give a row to every printed number, to what is lost, and to the claims in words."""
    return _numbers(results) + _figures(results) + _claims(results)

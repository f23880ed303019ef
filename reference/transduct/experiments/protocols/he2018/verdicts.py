"""The numbers and claims that He et al. print, beside ours."""

from dataclasses import replace

import pandas as pd

from transduct.experiments.protocols.he2018 import runs
from transduct.experiments.protocols.he2018.runs import DEVELOPMENT, HELD_OUT, JOINED, NAMES, PAIRS
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, claims, measured, read_published

#: The development tasks chose these methods' settings.
_DEVELOPED = ("SVM", "KMM", "LRESVM", "ExemplarSVM", "DAESVM")
_NOT_IN_TABLE_2 = ("ExemplarSVM", "DAESVM")  # one is ours, and the text quotes the other
_NO_FILES = (
    "Needs the DeCAF6 files of Amazon and Caltech, for which we know no address. The paper's "
    "seventh layer is not at hand either."
)


def accuracies(results: Results, features: str = "SURF") -> pd.DataFrame:
    """Return each method's accuracy on each task, and its average if all 12 tasks were run."""
    table = results.means(*runs.COMPARISONS[features]).loc[PAIRS + JOINED]
    table.loc["average"] = table.loc[PAIRS].mean(skipna=False)
    return table


def studies(results: Results, of: str = "score") -> pd.DataFrame:
    """Return DAESVM's score, or the detail ``of``, by small task and setting."""
    return results.means(*runs.STUDIES, of=of, by="setting")


def _cell(table: str, task: str, method: str, published: str = "", setting: str = "") -> Entry:
    calibrated = method in _DEVELOPED and task in (*DEVELOPMENT, "average")
    return Entry(table, task, method, setting, published=published, calibrated=calibrated)


def _numbers(results: Results) -> list[Entry]:
    ours = {features: accuracies(results, features) for features in ("SURF", "DeCAF6")}
    surf, rows = ours["SURF"], []
    for printed in read_published("he2018_daesvm").itertuples():
        task, method = printed.task, printed.method
        if printed.table == "Table 1":
            entry = _cell("Table 1", task, method, printed.value)
            rows.append(measured(entry, [surf[method][task]]))
        elif printed.metric == "gain_pct":
            gain = 100 * (surf["DAESVM"][task] / surf[method.split()[-1]][task] - 1)
            entry = Entry("gains", task, method, "SURF", "relative gain", printed.value)
            rows.append(measured(entry, [gain]))
        else:  # the paper does not say which features are behind a number, so both are tried
            for features, table in ours.items():
                entry = _cell("Section 6.3", task, method, printed.value, features)
                entry = measured(entry, [table[method][task]])
                absent = features == "DeCAF6" and not entry.runs and set(task) & set("AC")
                rows.append(replace(entry, note=_NO_FILES) if absent else entry)

    quoted = {row.task for row in rows if row.table == "Section 6.3"}
    lost = [("Table 1", task, "DAESVM") for task in (*PAIRS, "average") if task not in quoted]
    lost += [("Table 2", task, m) for task in JOINED for m in NAMES if m not in _NOT_IN_TABLE_2]
    return rows + [measured(_cell(*cell), [surf[cell[2]][cell[1]]], "lost") for cell in lost]


def _figures(results: Results) -> list[Entry]:
    """Stand the ends of our curves on SURF D->W in for the three figures that are lost."""
    curves = {
        "Figure 2": runs.SCRAMBLED,
        "Figure 3": list(runs.SWEEPS["m"].values()),
        "Figure 4": list(runs.SWEEPS["C1 / C2"].values()),
    }
    scores = studies(results).loc["SURF D->W"]
    return [
        measured(Entry(figure, "D->W", "DAESVM", end.setting), [scores[end.setting]], "lost")
        for figure, curve in curves.items()
        for end in (curve[0], curve[-1])
    ]


def _claims(results: Results) -> list[Entry]:
    surf = accuracies(results)
    leads = surf.drop(columns="DAESVM").rsub(surf["DAESVM"], axis=0).add_prefix("DAESVM beats ")
    on_all = leads.loc[PAIRS, ["DAESVM beats SVM", "DAESVM beats ExemplarSVM"]]
    small = studies(results).drop([f"SURF {task}" for task in DEVELOPMENT], errors="ignore")
    plain = small["scrambled=0"]
    gains = {
        "the SVM's pseudo-labels beat random ones": plain - small["scrambled=1"],
        "refining the pseudo-labels helps": small["n_refinements=1"] - plain,
        "the MMD term helps": plain - small["lam=0"],
    }
    return [
        *claims("9 held-out SURF tasks", leads.loc[HELD_OUT]),
        *claims("12 SURF tasks", on_all, calibrated=True),
        *claims("6 held-out small tasks", gains),
    ]


def entries(results: Results) -> list[Entry]:
    """Give a row to every printed number, to what is lost, and to the claims in words."""
    return _numbers(results) + _figures(results) + _claims(results)

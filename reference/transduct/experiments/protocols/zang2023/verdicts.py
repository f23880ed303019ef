"""Zang's two printed gains, the lost tables and the claims in words, beside our figures."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from transduct.experiments.protocols.zang2023 import runs
from transduct.experiments.protocols.zang2023.runs import DEVELOPMENT, MAIN, TASKS_OF
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, claims, lost_cells, measured, read_published


def study(results: Results, name: str, of: str = "score") -> pd.DataFrame:
    """Return a smaller study's means, with a row for each task and a column for each change."""
    return results.means(*(t for t in runs.TABLES if t.name == name), of=of, by="setting")


def sweep(results: Results, name: str) -> pd.DataFrame:
    """Return the accuracy by task along one of ``GRIDS``."""
    return study(results, "sensitivity")[[f"{name}={value:g}" for value in runs.GRIDS[name]]]


def ablation(results: Results, of: str = "score") -> pd.DataFrame:
    """Return the ablation, between matched ELM and JTELM on the same seeds."""
    same_seeds = results.by_seed(*MAIN, of=of).query("seed < @runs.STUDY_SEEDS")
    ends = same_seeds.groupby("task", sort=False).mean()
    return ends[["matched ELM"]].join(study(results, "ablation", of)).join(ends["JTELM"])


def curves(results: Results, rounds: int) -> pd.DataFrame:
    """Return JTELM's accuracy at the start and after each round, by task and seed."""
    found = [(run.task, o["curve"]) for run, o in results.outcomes.items() if "curve" in o]
    rows = [[curve[min(i, len(curve) - 1)] for i in range(rounds + 1)] for _, curve in found]
    return pd.DataFrame(rows, [task for task, _ in found], range(rounds + 1), dtype=float)


def _papers_methods(results: Results, of: str) -> pd.DataFrame:
    return results.means(*MAIN, of=of).drop(columns=runs.NOT_IN_THE_PAPER)


def _gains(results: Results) -> Iterator[Entry]:
    scores = results.by_seed(*MAIN).droplevel("condition")
    for printed in read_published("zang2023_jtelm").itertuples():
        table = printed.dataset.removeprefix("tasks of ")
        for baseline, value in (("ELM", printed.value), ("matched ELM", "")):
            gains = (scores["JTELM"] - scores[baseline]).unstack("task")[TASKS_OF[table]]
            # The printed gain guided nothing, but some of its tasks did.
            entry = Entry(
                "gains", table, f"JTELM over {baseline}", "", "gain", value, calibrated=True
            )
            held_out = gains.drop(columns=list(DEVELOPMENT), errors="ignore").mean().mean()
            if pd.notna(held_out):
                entry = replace(entry, note=f"Without the development tasks it is {held_out:.2f}.")
            yield measured(
                entry, gains.mean(axis=1, skipna=False), None if value else "not comparable"
            )


def _lost(results: Results) -> Iterator[Entry]:
    for cell in (cell for table in MAIN for cell in lost_cells(results, table.name, table)):
        if cell.method not in runs.NOT_IN_THE_PAPER:
            tuned = cell.method in runs.ELMS or "SVM" in cell.method
            yield replace(cell, calibrated=tuned and cell.task in DEVELOPMENT)
    for table, metric, cells in [
        ("Table 4", "seconds", _papers_methods(results, "seconds")),
        ("Table 5", "accuracy", ablation(results)),
        ("Table 6", "seconds", ablation(results, "seconds")[["matched ELM", "CDMA", "JTELM"]]),
    ]:
        for method, values in cells.items():
            yield measured(Entry(table, "22 tasks", method, metric=metric), values, "lost")


def _is_best(task: str, words: str, values: pd.DataFrame, method: str) -> list[Entry]:
    """Judge a method's lead, by task, over the rival with the highest mean."""
    rivals = values.drop(columns=method).mean().dropna()
    if rivals.empty:
        return claims(task, {words: []})
    note = f"Against {rivals.idxmax()}, the strongest rival."
    return claims(task, {words: values[method] - values[rivals.idxmax()]}, note=note)


def _claims(results: Results) -> Iterator[Entry]:
    accuracy, seconds = (_papers_methods(results, of) for of in ("score", "seconds"))
    for table, tasks in TASKS_OF.items():
        yield from _is_best(table, "JTELM is best on average", accuracy.loc[tasks], "JTELM")

    a, every = ablation(results), "22 tasks"
    gains = {
        f"{step} alone improves on ELM": a[step] - a["matched ELM"] for step in ("CDMA", "OWA")
    }
    gains |= {
        f"CDMA with OWA beats {step} alone": a["CDMA+OWA"] - a[step] for step in ("CDMA", "OWA")
    }
    yield from claims(every, gains)
    note = "Under the raw reading; under the orthonormal one it cannot act."
    gain = a["CDMA+OWA+WA, raw"] - a["CDMA+OWA, raw"]
    yield from claims(every, {"weight approximation helps": gain}, note=note)

    rounds = results.means(*MAIN, of="rounds")["JTELM"]
    slower = " and ".join(rounds.index[rounds > 10]) or "no task"
    note = f"The differences are 10 minus a task's mean rounds; it takes more on {slower}."
    yield from claims(every, {"the labels stop changing within 10 rounds": 10 - rounds}, note=note)
    curve = curves(results, 50)
    drift = abs(curve[50] - curve[10]).groupby(level=0).mean().reindex(runs.ALL_TASKS)
    note = "The differences are half a point minus the change in accuracy after round 10."
    yield from claims(every, {"accuracy is stable after 10 rounds": 0.5 - drift}, note=note)

    note = "The middle of the grid, against the better of its ends."
    for name, grid in runs.GRIDS.items():
        values = sweep(results, name)
        peak = values.iloc[:, len(grid) // 2] - values.iloc[:, [0, -1]].max(axis=1)
        yield from claims(
            "figure 5", {f"accuracy rises and then falls with {name}": peak}, note=note
        )

    yield from _is_best(every, "ELM is the fastest method", -seconds, "ELM")
    jda = seconds.drop(columns=["JDA+1-NN", "AELM", "CdELM-C"])  # the last two are only quoted
    yield from _is_best(every, "JDA is the slowest method", jda, "JDA+SVM")
    cost = ablation(results, "seconds")
    yield from claims(every, {"CDMA costs time": cost["CDMA"] - cost["matched ELM"]})
    yield from claims(every, {"OWA and WA cost more time": cost["JTELM"] - cost["CDMA"]})


def entries(results: Results) -> list[Entry]:
    """List the printed gains, the cells of the lost tables, and the claims."""
    return [*_gains(results), *_lost(results), *_claims(results)]

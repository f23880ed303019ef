"""Zang's two printed gains, the lost tables and the claims in words, beside our figures."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from transduct.experiments.protocols.zang2023 import runs
from transduct.experiments.protocols.zang2023.runs import DEVELOPMENT, MAIN, TASKS_OF
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, claims, lost_cells, measured, read_published

EVERY_TASK = "22 tasks"
#: The gains that we measure: JTELM's setting, the ELM's name, and that ELM's setting.
GAINS = [
    ("", "ELM", ""),
    ("", "matched ELM", ""),
    ("default", "ELM", ""),
    ("reweighted", "ELM", ""),
    ("reweighted", "matched ELM", "reweighted"),
]
#: Section 4.3's remarks on the baselines, each read as "the first beats the second".
BETTER = [
    *((f"{step}+{final}", final) for step in ("TCA", "JDA") for final in ("1-NN", "SVM")),
    *(("ELM", rival) for rival in ("1-NN", "SVM")),
    *((method, "ELM") for method in ("SSELM", "ARRLS", "CdELM-C")),
    *(("JTELM", rival) for rival in runs.WITH_TARGET_LABELS),
]
#: What sections 4.3 and 4.4 say of the running times: the first is slower than the second.
SLOWER = [
    *((method, "ELM") for method in ("DAELM-S", "DAELM-T", "SSELM", "TELM-OWA")),
    *(("TELM-OWA", rival) for rival in ("DAELM-S", "DAELM-T")),
    *((f"TCA+{final}", final) for final in ("1-NN", "SVM")),
    *((f"JDA+{final}", f"TCA+{final}") for final in ("1-NN", "SVM")),
    ("JTELM", "TELM-OWA"),
    ("JTELM CDMA alone", "ELM"),
    ("JTELM", "JTELM CDMA alone"),
]


def study(results: Results, name: str, of: str = "score") -> pd.DataFrame:
    """Return a smaller study's means, with a row for each task and a column for each change."""
    return results.means(*(t for t in runs.TABLES if t.name == name), of=of, by="setting")


def sweep(results: Results, name: str) -> pd.DataFrame:
    """Return the accuracy by task along one of ``GRIDS``."""
    return study(results, "sensitivity")[[f"{name}={value:g}" for value in runs.GRIDS[name]]]


def ablation(results: Results) -> pd.DataFrame:
    """Return the ablation, between matched ELM and JTELM on the same seeds."""
    same_seeds = results.by_seed(*MAIN).query("seed < @runs.STUDY_SEEDS")
    ends = same_seeds.groupby("task", sort=False).mean()
    return ends[["matched ELM"]].join(study(results, "ablation")).join(ends["JTELM"])


def curves(results: Results, rounds: int) -> pd.DataFrame:
    """Return the accuracy of JTELM as printed at the start and after each round, for each run."""
    printed = {run: o for run, o in results.outcomes.items() if not run.parameters}
    found = [(run.task, o["curve"]) for run, o in printed.items() if "curve" in o]
    rows = [[curve[min(i, len(curve) - 1)] for i in range(rounds + 1)] for _, curve in found]
    return pd.DataFrame(rows, [task for task, _ in found], range(rounds + 1), dtype=float)


def papers_methods(results: Results, ranges: bool = True) -> pd.DataFrame:
    """Return the accuracy of the paper's methods by task, with or without searching its ranges."""
    means = results.means(*MAIN)
    means = means[[label for label in means if " " not in label]]  # the others are our additions
    return results.means(*runs.RANGES, by="name").combine_first(means) if ranges else means


def _gains(results: Results) -> Iterator[Entry]:
    scores = results.by_seed(*MAIN).droplevel("condition")
    for printed in read_published("zang2023_jtelm").itertuples():
        table = printed.dataset.removeprefix("tasks of ")
        for setting, elm, elm_setting in GAINS:
            gains = scores[f"JTELM {setting}".strip()] - scores[f"{elm} {elm_setting}".strip()]
            by_task = gains.unstack("task")[TASKS_OF[table]]
            value = printed.value if (setting, elm) == ("", "ELM") else ""
            # The printed gain guided nothing, but some of its tasks did.
            entry = Entry("gains", table, f"JTELM over {elm}", setting, "gain", value)
            held_out = by_task.drop(columns=list(DEVELOPMENT), errors="ignore").mean().mean()
            if pd.notna(held_out):
                entry = replace(entry, note=f"Without the development tasks it is {held_out:.2f}.")
            by_seed, verdict = (
                by_task.mean(axis=1, skipna=False),
                None if value else "not comparable",
            )
            yield measured(replace(entry, calibrated=True), by_seed, verdict)


def _lost(results: Results) -> Iterator[Entry]:
    for name, tasks in TASKS_OF.items():
        tables = [t for t in MAIN + runs.RANGES if t.protocol.tasks[0].name in tasks]
        for cell in lost_cells(results, name, *tables):
            if cell.method != "matched ELM":
                tuned = "ELM" in cell.method or "SVM" in cell.method
                yield replace(cell, calibrated=tuned and cell.task in DEVELOPMENT)
    seconds = results.means(*runs.TIMED, of="seconds")
    for table, task, metric, cells in [
        ("Table 4", "Office-Caltech", "seconds", seconds.drop(columns="JTELM CDMA alone")),
        ("Table 5", EVERY_TASK, "accuracy", ablation(results)),
        ("Table 6", "Office-Caltech", "seconds", seconds[["ELM", "JTELM CDMA alone", "JTELM"]]),
    ]:
        for label, values in cells.items():
            method = f"JTELM, {label}" if label in runs.ABLATION else label
            yield measured(Entry(table, task, method, metric=metric), values, "lost")


def _lead(values: pd.DataFrame, method: str) -> tuple[pd.Series, str]:
    """Return a method's lead, by task, over the rival with the highest mean, and say which."""
    rival = values.drop(columns=method).mean().fillna(-np.inf).idxmax()
    return values[method] - values[rival], f"The closest rival is {rival}."


def _comparisons(results: Results) -> Iterator[Entry]:
    accuracy, fixed = papers_methods(results), papers_methods(results, ranges=False)
    for setting, means, tuning in [
        ("as printed", accuracy, "chosen on test labels"),
        ("tuned alike", results.means(*runs.TUNED), "cross-validated"),
    ]:
        for table, tasks in TASKS_OF.items():
            lead, note = _lead(means.loc[tasks], "JTELM")
            best, gain = {"JTELM is best on average": lead}, means["JTELM"] - means["ELM"]
            yield from claims(table, best, setting=setting, tuning=tuning, note=note)
            how = "fixed" if setting == "as printed" else tuning
            yield from claims(table, {"JTELM beats ELM": gain[tasks]}, setting=setting, tuning=how)
    tuned = results.means(*runs.TUNED)
    alike = {"ELM beats SVM": tuned["ELM"] - tuned["SVM"]}
    yield from claims(EVERY_TASK, alike, setting="tuned alike", tuning="cross-validated")
    searched = set(results.means(*runs.RANGES, by="name"))
    for first, second in BETTER:
        fields: dict[str, str] = {}
        if searched & {first, second}:
            note = f"With fixed parameters it is {(fixed[first] - fixed[second]).mean():+.2f}."
            fields = {"tuning": "chosen on test labels", "note": note}
        lead = accuracy[first] - accuracy[second]
        yield from claims(EVERY_TASK, {f"{first} beats {second}": lead}, **fields)


def _mechanisms(results: Results) -> Iterator[Entry]:
    a, gains = ablation(results), {}
    for step in ("CDMA", "OWA"):
        gains[f"{step} alone improves on ELM"] = a[step] - a["matched ELM"]
        gains[f"CDMA with OWA beats {step} alone"] = a["CDMA+OWA"] - a[step]
    yield from claims(
        EVERY_TASK, gains | {"weight approximation helps": a["JTELM"] - a["CDMA+OWA"]}
    )

    curve = curves(results, 50)
    drift = abs(curve[50] - curve[10]).groupby(level=0).mean().reindex(runs.FIGURE_TASKS)
    note = "The differences are half a point minus the change in accuracy after round 10."
    yield from claims("figure 5", {"accuracy is stable after 10 rounds": 0.5 - drift}, note=note)
    note = "The best value inside the grid, against the better of its ends."
    for name in runs.GRIDS:
        values = sweep(results, name)
        peak = values.iloc[:, 1:-1].max(axis=1) - values.iloc[:, [0, -1]].max(axis=1)
        words = f"accuracy rises and then falls with {name}"
        yield from claims("figure 5", {words: peak}, note=note)


def _timings(results: Results) -> Iterator[Entry]:
    times = np.log2(results.means(*runs.TIMED, of="seconds"))
    unit = "The differences are base-2 logarithms of ratios of time."
    for words, (lead, note) in {
        "ELM is the fastest method": _lead(-times, "ELM"),
        "JDA is the slowest method": _lead(times.drop(columns="JDA+1-NN"), "JDA+SVM"),
    }.items():
        yield from claims("running time", {words: lead}, note=f"{note} {unit}")
    gaps = {f"{slow} is slower than {fast}": times[slow] - times[fast] for slow, fast in SLOWER}
    yield from claims("running time", gaps, note=unit)


def entries(results: Results) -> list[Entry]:
    """List the printed gains, the cells of the lost tables, and the claims."""
    parts = (_gains, _lost, _comparisons, _mechanisms, _timings)
    return [entry for part in parts for entry in part(results)]

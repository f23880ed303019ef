"""The oracles and the published tables, beside ours."""

from dataclasses import replace

import pandas as pd

from transduct.experiments.protocols.baselines.oracles import oracles
from transduct.experiments.protocols.baselines.runs import MAIN
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, measured, published_cells


def entries(results: Results) -> list[Entry]:
    """Give a row to each oracle, and to each published cell whose data can be had."""
    rows = []
    for key in oracles():
        entry = Entry("oracles", *key, "rows that agree", "100.00", protocol="stated")
        entry = measured(entry, results.scores("oracles", *key))
        rows.append(replace(entry, verdict="below") if entry.ours < 100 else entry)
    return [*rows, *published_cells(results, *MAIN)]


def accuracies(results: Results, table: str) -> pd.DataFrame:
    """Return a table's scores by method and setting, with a column for each task."""
    runs = results.frame(table)
    return runs.pivot_table("score", ["method", "parameters"], "task", sort=False)


def effects(results: Results, method: str, table: str = "departures") -> pd.DataFrame:
    """Set each change to a method beside its MATLAB setting, on the SURF tasks."""
    plain = accuracies(results, "SURF").loc[(method, "")]
    scores = pd.concat([plain.to_frame("as the code").T, accuracies(results, table).loc[method]])
    change = scores - plain
    return scores[["C->A", "D->W"]].assign(
        **{
            "mean of 12": scores.mean(axis=1),
            "worst change": change.min(axis=1),
            "best change": change.max(axis=1),
        }
    )

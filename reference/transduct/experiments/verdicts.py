"""A row of the parity ledger, and the rules that give it its verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from transduct._paths import DATA
from transduct.experiments.protocol import Published, Table
from transduct.experiments.results import Results
from transduct.experiments.tuning import how_tuned

#: Points of accuracy, or of gain, within which a figure is close.
TOLERANCE = 2.0
SIGNIFICANCE = 0.05

AGREEMENTS = ("exact", "close", "holds")
MISSES = ("above", "below", "fails", "undecided")
VERDICTS = (
    *("exact", "close", "above", "below", "not run", "not comparable", "lost"),
    *("holds", "fails", "undecided"),
)


@dataclass(frozen=True)
class Entry:
    """A published number or claim, our figure, and the verdict.

    Attributes
    ----------
    table, task, method, setting : str
        Where the paper has it. Together they are the row's ``key``.
    published : str
        As printed; empty for a claim or a lost figure.
    ours, std : float
        The mean and standard deviation over ``runs`` runs. For a claim, over its pairs.
    protocol : {"stated", "inferred"}
        Whether the paper states the protocol, or we had to infer it.
    tuning : {"fixed", "cross-validated", "chosen on test labels"}
    calibrated : bool
        Whether this figure helped to choose a reading, a protocol or a default. If so, it never
        counts as parity.
    """

    table: str
    task: str
    method: str
    setting: str = ""
    metric: str = "accuracy"
    published: str = ""
    ours: float = np.nan
    std: float = np.nan
    runs: int = 0
    verdict: str = "not run"
    protocol: str = "inferred"
    tuning: str = "fixed"
    calibrated: bool = False
    note: str = ""

    @property
    def key(self) -> str:
        return " | ".join(filter(None, (self.table, self.task, self.method, self.setting)))


def read_published(source: str) -> pd.DataFrame:
    """Read ``data/published/SOURCE.csv`` as text, so that the printed digits survive."""
    return pd.read_csv(DATA / "published" / f"{source}.csv", dtype=str, keep_default_na=False)


@cache
def _records(source: str) -> list[dict[str, str]]:
    return read_published(source).to_dict("records")


def printed_figures(column: Published) -> dict[str, str]:
    """Return a published column's figures as printed, by task."""
    rows = [row for row in _records(column.source) if column.where.items() <= row.items()]
    return {row["task"]: row["value"] for row in rows}


def judge(published: str, ours: float) -> str:
    """Compare our figure with a printed one."""
    difference = ours - float(published)
    half_digit = 0.5 * 10.0 ** -len(published.partition(".")[2])
    if abs(difference) <= half_digit + 1e-9:
        return "exact"
    if abs(difference) <= TOLERANCE + 1e-9:
        return "close"
    return "above" if difference > 0 else "below"


def measured(entry: Entry, scores: Any, verdict: str | None = None) -> Entry:
    """Fill in an entry from its runs' scores. With none it is "not run".

    The verdict follows from the published value, unless it is given as "lost" or "not comparable".
    """
    scores = pd.Series(scores, dtype=float).dropna()
    if scores.empty:
        return replace(entry, verdict="not run", note=entry.note or "No run of this is recorded.")
    mean = float(scores.mean())
    verdict = verdict or judge(entry.published, mean)
    return replace(entry, ours=mean, std=float(scores.std()), runs=len(scores), verdict=verdict)


def paired_test(differences: Any) -> tuple[int, float]:
    """Return the sign of a mean difference, or 0 unless a t-test finds it, and the p-value."""
    differences = pd.Series(differences, dtype=float).dropna()
    mean, error = differences.mean(), differences.sem()
    if len(differences) < 2 or mean == 0:
        return 0, 1.0
    p = float(2 * stats.t.sf(abs(mean) / error, len(differences) - 1)) if error else 0.0
    return int(np.sign(mean)) * (p < SIGNIFICANCE), p


def pooled(differences: Any) -> pd.Series:
    """Return the pairs that a claim is tested on: one mean for each task and condition.

    The splits of one data set share their rows, so they are not independent. Only if there is a
    single task are its seeds the pairs. Without an index level "seed", nothing is averaged.
    """
    differences = pd.Series(differences, dtype=float).dropna()
    levels = [name for name in differences.index.names if name != "seed"]
    if len(levels) in (0, differences.index.nlevels):
        return differences
    means = differences.groupby(level=levels, sort=False).mean()
    return means if len(means) > 1 else differences


def claim(entry: Entry, differences: Any) -> Entry:
    """Judge a claim in words from paired differences, which are positive where it is right."""
    differences = pooled(differences)
    sign, p = paired_test(differences)
    entry = measured(
        replace(entry, metric="claim"), differences, ("undecided", "holds", "fails")[sign]
    )
    if not entry.runs:
        return entry
    return replace(entry, note=f"{entry.note} Paired t-test: p = {p:.2g}.".strip())


def claims(task: str, differences: Mapping[str, Any], **fields: Any) -> list[Entry]:
    """Judge several claims about one group of tasks, each from its paired differences."""
    return [claim(Entry("claims", task, words, **fields), d) for words, d in differences.items()]


def lead(means: pd.DataFrame, method: str) -> pd.Series:
    """Return a method's lead, in each row, over the best of the other columns."""
    return means[method] - means.drop(columns=method).max(axis=1)


def published_cells(results: Results, *tables: Table) -> Iterator[Entry]:
    """Judge each cell of these tables for which the protocol has a published figure."""
    for table in tables:
        for column in table.protocol.published:
            figures, protocol = printed_figures(column), "stated" if column.stated else "inferred"
            for task, method in table.cells():
                is_ours = (method.name, method.setting) == (column.method, column.setting)
                if is_ours and task.name in figures:
                    key = table.key(task, method)
                    entry = Entry(*key, published=figures[task.name], protocol=protocol)
                    yield measured(replace(entry, tuning=how_tuned(method)), results.scores(*key))


def lost_cells(results: Results, name: str, *tables: Table, **fields: Any) -> Iterator[Entry]:
    """Let each cell of these tables stand in for the paper's lost table or figure ``name``."""
    for table in tables:
        for task, method in table.cells():
            key = table.key(task, method)
            entry = Entry(name, *key[1:], tuning=how_tuned(method), **fields)
            yield measured(entry, results.scores(*key), "lost")

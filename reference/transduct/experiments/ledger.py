"""The parity ledger: recorded results joined with published numbers, and the causes of misses."""

import tomllib
from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from transduct._paths import DATA
from transduct.experiments.experiment import experiment_names, load_experiment
from transduct.experiments.revisions import current_results
from transduct.experiments.verdicts import MISSES, VERDICTS, Entry

#: Each ported paper's experiment, and the class of the method that it proposes.
PROPOSED = {
    "yang2025": "ManifoldMKL",
    "singla2021": "PinTSVM",
    "zang2023": "JTELM",
    "he2018": "DAESVM",
    "azimifar": "SpaceAdjustment",
}
KINDS = ("own", "baselines", "claims")


class Miss(NamedTuple):
    """Our figure for a missed row, and what was tried and the likely cause."""

    ours: float
    cause: str


def known_misses(name: str) -> dict[str, Miss]:
    """Read ``data/misses/NAME.toml``, by the rows' keys."""
    path = DATA / "misses" / f"{name}.toml"
    groups = tomllib.loads(path.read_text(encoding="utf-8"))["miss"] if path.exists() else []
    return {
        key: Miss(ours, " ".join(group["cause"].split()))
        for group in groups
        for key, ours in group["ours"].items()
    }


def _join(name: str, folder: Path) -> tuple[Entry, ...]:
    misses = known_misses(name)
    return tuple(
        replace(entry, note=f"{entry.note} {misses[entry.key].cause}".strip())
        if entry.key in misses and entry.verdict in MISSES
        else entry
        for entry in load_experiment(name).entries(current_results(name, folder / f"{name}.csv"))
    )


@cache
def recorded_entries(name: str) -> tuple[Entry, ...]:
    """Return one experiment's rows of the ledger, from the results that come with the package."""
    return _join(name, DATA / "results")


def ledger(names: str | Iterable[str] | None = None, folder: Path | None = None) -> pd.DataFrame:
    """Return the ledger as a table.

    Parameters
    ----------
    names : str or list of str, optional
        The experiments; all by default.
    folder : Path, optional
        Judge the results in this folder, and not the recorded ones.
    """
    names = [names] if isinstance(names, str) else names or experiment_names()
    rows = [
        {"paper": name, **asdict(entry), "key": entry.key}
        for name in names
        for entry in (recorded_entries(name) if folder is None else _join(name, folder))
    ]
    return pd.DataFrame(rows, columns=["paper", *(f.name for f in fields(Entry)), "key"])


def _kind(row: Any) -> str:
    """Say whether a row is a claim, a figure of the paper's own method, or one of a baseline.

    A win or a loss, "vs B", is the paper's own method's.
    """
    if row.metric == "claim":
        return "claims"
    own = row.paper in PROPOSED and row.method.startswith((PROPOSED[row.paper], "vs "))
    return "own" if own else "baselines"


def counts(rows: pd.DataFrame) -> pd.DataFrame:
    """Count the verdicts of each paper's own figures, its baselines' figures and its claims.

    Calibrated rows are counted apart, whatever their verdict.
    """
    verdict = rows["verdict"].mask(rows["calibrated"] & (rows["runs"] > 0), "calibrated")
    kind = pd.Series([_kind(row) for row in rows.itertuples()], rows.index, name="rows")
    table = pd.crosstab([rows["paper"], kind], verdict).rename_axis(columns=None)
    order = [key for key in product(rows["paper"].unique(), KINDS) if key in table.index]
    return table.loc[order, [column for column in (*VERDICTS, "calibrated") if column in table]]


def number(value: float, decimals: int = 2) -> str:
    """Format one of our figures; a missing one is blank."""
    return "" if pd.isna(value) else f"{value:.{decimals}f}"


def side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    """Lay one table out as the paper does: "ours (published)" by method and task.

    An arrow marks a figure that is above or below the published one.
    """
    mark = {"above": " ↑", "below": " ↓"}
    cells: dict[str, dict[str, str]] = {}
    for row in rows.itertuples():
        decimals = len(row.published.partition(".")[2]) or int(row.metric != "sign")
        printed = f" ({row.published})" if row.published else ""
        cell = (number(row.ours, decimals) or "–") + printed + mark.get(row.verdict, "")
        cells.setdefault(f"{row.method} {row.setting}".strip(), {})[row.task] = cell
    return pd.DataFrame.from_dict(cells, orient="index").fillna("")

"""The file of finished runs: one CSV line for each, appended as soon as it is known."""

import csv
import io
import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from transduct._paths import DATA
from transduct.experiments.experiment import Outcome, Run

if TYPE_CHECKING:
    from transduct.experiments.protocol import Table

COLUMNS = ["table", "task", "method", "parameters", "seed", "score", "seconds", "details"]


class Results:
    """The outcomes of some runs, with ways to look them up.

    Attributes
    ----------
    outcomes : dict
        What each finished run measured.
    failures : dict
        The error of each run that failed in this call. These are never stored.
    """

    def __init__(
        self, outcomes: Mapping[Run, Outcome], failures: Mapping[Run, str] | None = None
    ) -> None:
        self.outcomes, self.failures = dict(outcomes), dict(failures or {})
        self._cells: dict[tuple[str, ...], dict[int, Outcome]] = defaultdict(dict)
        for run, outcome in self.outcomes.items():
            self._cells[run.cell][run.seed] = outcome

    def scores(
        self, table: str, task: str, method: str, parameters: str = "", of: str = "score"
    ) -> pd.Series:
        """Return one cell's scores, or the detail ``of``, by seed. It is empty if none was run."""
        cell = self._cells.get((table, task, method, parameters), {})
        return pd.Series({seed: cell[seed][of] for seed in sorted(cell)}, dtype=float)

    def by_seed(self, *tables: "Table", of: str = "score", by: str = "label") -> pd.DataFrame:
        """Lay out some tables' scores, or the detail ``of``, so that each row pairs the methods.

        The rows are tasks, conditions and seeds. The columns are the methods' labels, or their
        attribute ``by``. What was not run is NaN.
        """
        columns: dict[str, dict[tuple[str, str, int], float]] = defaultdict(dict)
        for table in tables:
            for task, method in table.cells():
                cell = self._cells.get(table.key(task, method)) or {0: {}}
                for seed in sorted(cell):
                    value = cell[seed].get(of, math.nan)
                    columns[getattr(method, by)][task.name, task.condition, seed] = value
        rows = list(dict.fromkeys(row for column in columns.values() for row in column))
        return pd.DataFrame(
            {name: [column.get(row, math.nan) for row in rows] for name, column in columns.items()},
            pd.MultiIndex.from_tuples(rows, names=["task", "condition", "seed"]),
        )

    def means(self, *tables: "Table", of: str = "score", by: str = "label") -> pd.DataFrame:
        """Average :meth:`by_seed` over the seeds. Without conditions, the rows are just tasks."""
        scores = self.by_seed(*tables, of=of, by=by)
        means = scores.groupby(["task", "condition"], sort=False).mean()
        return means if any(means.index.unique("condition")) else means.droplevel("condition")

    def frame(self, table: str | None = None) -> pd.DataFrame:
        """Return a row for each run (of one table), with its details spread into columns."""
        rows = [
            {name: getattr(run, name) for name in COLUMNS[:5]} | outcome
            for run, outcome in self.outcomes.items()
            if table in (None, run.table)
        ]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=COLUMNS[:-1])


def _line(values: Iterable[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(values)
    return text.getvalue().encode()


def _plain(value: Any) -> Any:
    """Turn a NumPy number or array into what JSON holds."""
    return value.tolist()


def _row(run: Run, outcome: Outcome) -> bytes:
    details = {key: value for key, value in outcome.items() if key not in ("score", "seconds")}
    return _line(
        [
            *(getattr(run, name) for name in COLUMNS[:5]),
            f"{outcome['score']:.10g}",
            f"{outcome['seconds']:.4g}",
            json.dumps(details, separators=(",", ":"), default=_plain) if details else "",
        ]
    )


def read_results(path: Path) -> Results:
    """Read a results file. A last line that was cut short is left out."""
    content = path.read_bytes() if path.exists() else b""
    whole = content[: content.rfind(b"\n") + 1]
    lines = csv.reader(io.StringIO(whole.decode("utf-8-sig"), newline=""))
    if not _line(COLUMNS).startswith(content) and next(lines, None) != COLUMNS:
        raise ValueError(f"{path} is not a results file: it must start with {','.join(COLUMNS)}.")
    outcomes = {}
    for line in (line for line in lines if line and line != COLUMNS):
        try:
            table, task, method, parameters, seed, score, seconds, details = line
            measured = {"score": float(score), "seconds": float(seconds)}
            run = Run(table, task, method, parameters, int(seed))
            outcomes[run] = measured | json.loads(details or "{}")
        except (ValueError, TypeError):
            raise ValueError(
                f"Line {lines.line_num} of {path} is damaged. Delete it, and that run is redone."
            ) from None
    return Results(outcomes)


def recorded(name: str) -> Results:
    """Return the results of an experiment that come with the package."""
    return read_results(DATA / "results" / f"{name}.csv")


def _write_through(path: Path, content: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def prepare_for_appending(path: Path) -> None:
    """Cut a results file after its last whole line, or start it if it is new."""
    with path.open("a+b") as file:
        file.seek(0)
        end = file.truncate(file.read().rfind(b"\n") + 1)
    if end == 0:
        _write_through(path, _line(COLUMNS))


def append(path: Path, run: Run, outcome: Outcome) -> None:
    """Write one run through to the disk."""
    _write_through(path, _row(run, outcome))

"""Turn tables into runs, and do one run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from transduct.experiments.experiment import Outcome, Run
from transduct.experiments.fitting import fit_method
from transduct.experiments.protocol import Measure, Method, Split, Table, Task
from transduct.experiments.tuning import ChosenFor


def _storable(value: Any) -> Any:
    """Return a parameter's value as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if value is None or isinstance(value, Real | str) else repr(value)


@dataclass(frozen=True)
class Job:
    """All that a worker needs in order to do one run."""

    task: Task
    method: Method
    measure: Measure
    seed: int

    def perform(self, earlier: Outcome | None) -> Outcome:
        """Fit and measure. Over several folds, numbers are averaged and other details listed."""
        folds = self.task.split(self.seed)
        if isinstance(folds, Split):
            return self._on_split(folds, earlier)
        outcomes = [self._on_split(fold, earlier, i) for i, fold in enumerate(folds)]
        chosen = self.method.tuning.grid if self.method.tuning else {}
        merged: Outcome = {}
        for key, first in outcomes[0].items():
            values = [outcome[key] for outcome in outcomes]
            is_measure = isinstance(first, Real) and key not in chosen
            merged[key] = float(np.mean(values)) if is_measure else values
        return merged

    def _on_split(self, split: Split, earlier: Outcome | None, fold: int | None = None) -> Outcome:
        method, tuning = self.method, self.method.tuning
        split = split._replace(y=np.asarray(split.y))
        if split.seed is None:
            split = split._replace(seed=self.seed)

        def test_score(point: dict[str, Any]) -> float:
            return self.measure(split, fit_method(method, split, point))["score"]

        if isinstance(tuning, ChosenFor):
            if earlier is None:
                raise ValueError(f"{method.label} needs the outcome of {tuning.method.label}.")
            chosen = {n: earlier[n] if fold is None else earlier[n][fold] for n in tuning.grid}
        else:
            chosen = tuning.choose(method, split, test_score) if tuning else {}
        fit = fit_method(method, split, chosen)
        outcome = {"seconds": fit.seconds} | self.measure(split, fit)
        outcome |= {name: _storable(value) for name, value in chosen.items()}
        return outcome | (method.details(split, fit) if method.details else {})


def _run(table: Table, task: Task, method: Method, seed: int) -> Run:
    tuning = method.tuning
    return Run(
        *table.key(task, method),
        seed,
        needs=task.needs,
        extra=method.extra or task.extra,
        after=_run(table, task, tuning.method, seed) if isinstance(tuning, ChosenFor) else None,
        quick=seed < table.quick_seeds and task.is_among(table.quick),
        optional=table.optional,
        slack=method.slack,
    )


def list_jobs(tables: Iterable[Table]) -> Iterator[tuple[Run, Job]]:
    """Yield every run of these tables, with the job that does it."""
    for table in tables:
        for task, method in table.cells():
            for seed in range(table.n_seeds or method.n_seeds or task.n_splits):
                yield (
                    _run(table, task, method, seed),
                    Job(task, method, table.protocol.measure, seed),
                )

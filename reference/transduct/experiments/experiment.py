"""What an experiment is, and the list of those that exist."""

import pkgutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from transduct.experiments.jobs import Job
    from transduct.experiments.protocol import Table
    from transduct.experiments.results import Results
    from transduct.experiments.verdicts import Entry

#: What a run measured: a ``score``, its ``seconds``, and any details that JSON holds.
Outcome = dict[str, Any]

_PROTOCOLS = "transduct.experiments.protocols"


@dataclass(frozen=True)
class Run:
    """One fit and its score. The first five fields name it and decide its result.

    Attributes
    ----------
    table, task, method, parameters : str
    seed : int
        The number of the split or of the random draw.
    needs : tuple of str
        The catalogue's names of the data sets that it reads.
    extra : str
        A module of the optional extra ``images`` that it imports.
    after : Run, optional
        A run whose outcome this one builds on, such as the one that cross-validated a parameter.
    quick : bool
        Whether it is part of ``--quick``.
    optional : bool
        Whether it is left out unless its table is asked for by name. Such runs are not recorded.
    slack : float
        How far another machine's rounding may move its score.
    """

    table: str
    task: str
    method: str
    parameters: str = ""
    seed: int = 0
    needs: tuple[str, ...] = field(default=(), compare=False)
    extra: str = field(default="", compare=False)
    after: "Run | None" = field(default=None, compare=False)
    quick: bool = field(default=False, compare=False)
    optional: bool = field(default=False, compare=False)
    slack: float = field(default=1e-6, compare=False)

    @property
    def cell(self) -> tuple[str, str, str, str]:
        """What names this run, apart from its seed."""
        return self.table, self.task, self.method, self.parameters


@dataclass(frozen=True)
class Experiment:
    """The tables that share one results file.

    A paper's experiment is a package under ``protocols``. Its docstring is the title, and it has
    ``runs.TABLES`` and ``verdicts.entries``. A function ``figure``, in ``figures`` or ``verdicts``,
    replaces the parity plot.

    Attributes
    ----------
    name, title : str
    tables : list of Table
    """

    name: str
    title: str
    tables: Sequence["Table"]

    @cached_property
    def jobs(self) -> dict[Run, "Job"]:
        """Every run, with the job that does it."""
        from transduct.experiments.jobs import list_jobs

        return dict(list_jobs(self.tables))

    def plan(self) -> list[Run]:
        """List every run."""
        return list(self.jobs)

    def perform(self, run: Run, earlier: Outcome | None = None) -> Outcome:
        """Do a run, given the outcome of its ``after`` run if it has one."""
        if run not in self.jobs:
            raise ValueError(f"{self.name} has no run {run.cell} with seed {run.seed}.")
        return self.jobs[run].perform(earlier)

    def entries(self, results: "Results") -> Sequence["Entry"]:
        """Join results, however few, with the published numbers."""
        return import_module(f"{_PROTOCOLS}.{self.name}.verdicts").entries(results)

    def figure(self, results: "Results") -> "Figure":
        """Draw results, however few."""
        from transduct.experiments.plots import parity_figure

        package = f"{_PROTOCOLS}.{self.name}"
        name = "figures" if find_spec(f"{package}.figures") else "verdicts"
        draw = getattr(import_module(f"{package}.{name}"), "figure", None)
        return draw(results) if draw else parity_figure(self.entries(results))


def experiment_names() -> list[str]:
    """List the packages under ``protocols``, without importing them."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent / "protocols")])
    return sorted(module.name for module in modules if module.ispkg)


@cache
def load_experiment(name: str) -> Experiment:
    """Import one experiment."""
    if name not in experiment_names():
        raise ValueError(f"No experiment is called {name!r}: try {', '.join(experiment_names())}.")
    title = str(import_module(f"{_PROTOCOLS}.{name}").__doc__).removesuffix(".")
    return Experiment(name, title, import_module(f"{_PROTOCOLS}.{name}.runs").TABLES)


def fit_and_score(model: Any, X: Any, y: Any, labeled: Any, **fit_arguments: Any) -> Outcome:
    """Fit with only the ``labeled`` rows' labels; return the percentage right on the others."""
    from transduct.datasets.splits import hide_labels

    start = time.process_time()
    model.fit(X, hide_labels(y, labeled), **fit_arguments)
    seconds = time.process_time() - start
    right = model.transduction_[~labeled] == y[~labeled]
    return {"score": 100 * float(right.mean()), "seconds": seconds}

"""``evaluate``: run the user's methods, and gather the recorded and published figures."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from transduct._warn import warn
from transduct.datasets import DataUnavailable
from transduct.experiments import results as stored
from transduct.experiments.cluster import executor
from transduct.experiments.evaluation.fingerprint import fingerprint
from transduct.experiments.evaluation.recorded import load_protocol, recorded_tables
from transduct.experiments.evaluation.result import Evaluation
from transduct.experiments.experiment import Experiment, Run
from transduct.experiments.fitting import is_transductive, parameters_of
from transduct.experiments.protocol import Method, Protocol, Table, Task
from transduct.experiments.runner import describe_failures, leave_out_unavailable, run_experiment
from transduct.experiments.tuning import BestOnTestLabels, CrossValidated, how_tuned
from transduct.experiments.verdicts import printed_figures

_CHOICES = {"cross-validation": CrossValidated, "test labels": BestOnTestLabels}
#: A fit may change what its code refers to, such as a list that it logs to. This maps the
#: fingerprint after such runs to the one before them, which is the one that they are stored under.
_SAME_CODE: dict[str, str] = {}

Grid = Mapping[str, Sequence[Any]]


def _as_method(name: str | None, given: Any) -> Method:
    if isinstance(given, Method):
        return given.but(name=name or given.label, setting="")
    estimator = given() if isinstance(given, type) else given
    if not hasattr(estimator, "fit"):
        raise ValueError(f"{name or given!r} is not an estimator: it has no fit method.")
    return Method(name or type(estimator).__name__, estimator)


def _read_methods(given: Any) -> list[Method]:
    if isinstance(given, Mapping):
        methods = [_as_method(str(name), one) for name, one in given.items()]
    else:
        several = given if isinstance(given, list | tuple) else [given]
        methods = [_as_method(None, one) for one in several]
    if not methods or len({method.name for method in methods}) < len(methods):
        raise ValueError('Give each method a name of its own, as in {"Mine": MyMethod()}.')
    return methods


def _read_protocol(
    given: str | Protocol, tasks: Collection[str] | None, seeds: int | None
) -> Protocol:
    protocol = load_protocol(given) if isinstance(given, str) else given
    if len({task.label for task in protocol.tasks}) < len(protocol.tasks):
        raise ValueError("Give each task a name or a condition of its own.")
    if tasks:
        tasks = [tasks] if isinstance(tasks, str) else tasks
        for name in tasks:
            if not protocol.only([name]).tasks:
                known = "; ".join(task.label for task in protocol.tasks)
                raise ValueError(f"{protocol.name} has no task {name!r}: try {known}.")
        protocol = protocol.only(tasks)
    if seeds is not None and seeds < 1:
        raise ValueError(f"seeds must be at least 1, not {seeds}.")
    return protocol


def _own_grid(method: Method, grid: Grid) -> Grid:
    return {name: list(grid[name]) for name in grid if name in parameters_of(method.estimator)}


def _with_grid(
    methods: list[Method], grid: Grid, choose: str | None
) -> dict[tuple[Any, ...], Method]:
    """Return each method and each point of its sweeps, by name, parameter and place in the grid."""
    if choose is not None and (choose not in _CHOICES or not grid):
        raise ValueError('choose must be "cross-validation" or "test labels", and needs a grid.')
    if unknown := set(grid).difference(*(_own_grid(method, grid) for method in methods)):
        raise ValueError(f"The grid has {min(unknown)!r}, which is a parameter of no method.")
    variants = {}
    for method in methods:
        own = _own_grid(method, grid)
        tuned = method.but(tuning=_CHOICES[choose](own)) if choose and own else method
        variants[method.name, "", 0] = tuned
        for name, values in own.items():
            for place, value in enumerate(values):
                point = method.vary(**{name: value}).but(seeded=name != "random_state")
                variants[method.name, name, place] = point
    return variants


def _n_seeds(task: Task, seeds: int | None) -> int:
    """A random split is never drawn more often than the recorded runs drew it."""
    return seeds or 1 if task.n_splits == 1 else min(task.n_splits, seeds or task.n_splits)


def _stamps(protocol: Protocol, methods: Mapping[Any, Method]) -> dict[Any, str]:
    """Return the fingerprint of each method on each task."""
    of_method = {key: fingerprint(method, protocol.measure) for key, method in methods.items()}
    of_task = {task.label: fingerprint(task.split) for task in protocol.tasks}
    return {(k, t): fingerprint(of_method[k], of_task[t]) for k in of_method for t in of_task}


def _rows(
    results: stored.Results, table: Table, task: Task, method: Method, seeds: Any
) -> Iterator[dict[str, Any]]:
    """Yield one cell's runs. A cell with a failed run has none, since its mean would be biased."""
    runs = [Run(*table.key(task, method), seed) for seed in seeds]
    if all(run in results.outcomes for run in runs):
        for run in runs:
            yield {"task": task.label, "method": method.name, "seed": run.seed} | results.outcomes[
                run
            ]


def _rivals(
    protocol: Protocol, wanted: bool | Collection[str], seeds: int | None
) -> tuple[list[dict[str, Any]], dict[str, Method], list[str]]:
    """Return the recorded runs on a protocol's splits, their methods and their experiments."""
    rows: list[dict[str, Any]] = []
    methods: dict[str, Method] = {}
    home: dict[str, str] = {}  # the experiment that each method is taken from
    labels = {task.label for task in protocol.tasks}
    for experiment, tables in (recorded_tables(protocol.name) if wanted else {}).items():
        results = stored.recorded(experiment)
        for table, task, method in ((t, *cell) for t in tables for cell in t.cells()):
            offered = method.label in table.rivals and task.label in labels
            if offered and home.setdefault(method.name, experiment) == experiment:
                methods[method.name] = method
                repeats = table.n_seeds or method.n_seeds or 1
                count = repeats if task.n_splits == 1 else _n_seeds(task, seeds)
                rows += _rows(results, table, task, method, range(count))
    if not isinstance(wanted, bool):
        wanted = [wanted] if isinstance(wanted, str) else wanted
        if unknown := set(wanted) - set(methods):
            raise ValueError(
                f"No runs of {min(unknown)!r} are recorded here: try {', '.join(methods)}."
            )
        methods = {name: methods[name] for name in wanted}
    rows = [row for name in methods for row in rows if row["method"] == name]
    return rows, methods, list(dict.fromkeys(home[name] for name in methods))


def _published(protocol: Protocol, rivals: Mapping[str, Method]) -> pd.DataFrame:
    """Return the printed figures of the recorded methods, as text, with their papers' names."""
    columns = {}
    for column in protocol.published:
        if column.method in rivals and column.setting == rivals[column.method].setting:
            paper = re.sub(r"(\D+)(\d+).*", r"\1 \2", column.source).capitalize()
            figures = printed_figures(column)
            columns[f"{column.method} ({paper})"] = {
                t.label: figures.get(t.name) for t in protocol.tasks
            }
    return pd.DataFrame(columns).dropna(axis=1, how="all")


def _notes(methods: Sequence[Method], experiments: Sequence[str]) -> Iterator[str]:
    for method in methods:
        if how_tuned(method) == "cross-validated":
            grid = " and ".join(method.tuning.grid) if method.tuning else "parameters"
            yield f"{method.name}: {grid} cross-validated on the labelled rows."
        if hasattr(method.estimator, "fit") and not is_transductive(
            method.estimator, method.transductive
        ):
            yield f"{method.name} was fitted on the labelled rows alone."
    if experiments:
        names = ", ".join(experiments)
        yield f"The other methods are transduct's recorded runs on the same splits ({names})."


def evaluate(
    methods: Any,
    protocol: str | Protocol,
    *,
    tasks: Collection[str] | None = None,
    seeds: int | None = None,
    recorded: bool | Collection[str] = True,
    grid: Grid | None = None,
    choose: str | None = None,
    out: str | Path | None = None,
    n_jobs: int = 1,
    scheduler: str | None = None,
    download: bool = False,
    progress: bool = True,
) -> Evaluation:
    """Run methods under a paper's protocol, beside the recorded ones and the published figures.

    Parameters
    ----------
    methods : dict
        Estimators, classes of estimators or :class:`Method` objects, by name. A list, or a single
        one, will do too. Each run fits a clone, with every ``random_state`` set to the run's seed.
    protocol : str or Protocol
        One of :func:`protocol_names`, or your own.
    tasks : list of str, optional
        Only the tasks with these names or conditions.
    seeds : int, optional
        Only the first splits, where they are random. On a fixed split, the number of repeats.
    recorded : bool or list of str
        Which recorded methods to set beside yours. They are not run again.
    grid : dict, optional
        Values of some parameters. Each is also run on its own, for ``plot_sensitivity``.
    choose : {"cross-validation", "test labels"}, optional
        Choose a point of the grid on each split. By default the parameters stay as given.
    out : path, optional
        A folder that keeps the runs, so that a second call does only what is missing. The runs of
        a method whose parameters or code have changed are done again.
    n_jobs : int
        Processes; -1 is one for each core. Every run uses one thread.
    scheduler : str, optional
        The address of a Dask scheduler that is to do the runs.
    download : bool
        Fetch absent data sets. Otherwise their tasks are left out, with a note.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Evaluation
        A method that fails on a task has no score there. It is listed in ``failures``.
    """
    is_named = isinstance(protocol, str)
    protocol = _read_protocol(protocol, tasks, seeds)
    variants = _with_grid(_read_methods(methods), grid or {}, choose)
    own = [method for (_, parameter, _), method in variants.items() if not parameter]
    rival_rows, rivals, experiments = _rivals(protocol, is_named and recorded, seeds)

    stamps = {cell: _SAME_CODE.get(s, s) for cell, s in _stamps(protocol, variants).items()}
    tables = {}
    for key, method in variants.items():
        for task in protocol.tasks:
            stamped = method.but(setting=f"{method.setting} #{stamps[key, task.label]}".strip())
            one_task, count = (
                replace(protocol, tasks=[task]),
                _n_seeds(task, seeds or method.n_seeds),
            )
            tables[key, task.label] = Table(protocol.name, one_task, [stamped], n_seeds=count)
    experiment = Experiment(file_stem(protocol.name), protocol.name, list(tables.values()))
    runs, absent = leave_out_unavailable(experiment.plan(), download)
    if not runs:
        raise DataUnavailable(" ".join(absent.values()))
    folder = TemporaryDirectory() if out is None else nullcontext(out)
    with folder as path, executor(n_jobs, scheduler) as execute:
        results = run_experiment(experiment, runs, Path(path), execute, progress)
    _SAME_CODE.update({s: stamps[cell] for cell, s in _stamps(protocol, variants).items()})

    rows, swept = [], []
    for ((_, parameter, place), _), table in tables.items():
        [(task, method)] = table.cells()
        for row in _rows(results, table, task, method, range(table.n_seeds or 1)):
            if parameter:
                swept.append(
                    row
                    | {
                        "parameter": parameter,
                        "value": list((grid or {})[parameter])[place],
                        "place": place,
                    }
                )
            else:
                rows.append(row)

    failures, ran = results.failures, {experiment.jobs[run].task.label for run in runs}
    problems = describe_failures(failures)
    if left_out := dict.fromkeys(task.name for task in protocol.tasks if task.label not in ran):
        problems.append(f"Left out: {', '.join(left_out)}. {' '.join(absent.values())}")
    for problem in problems:
        warn(problem, UserWarning)

    names = [method.name for method in own]
    shown = {name: f"{name} (recorded)" if name in names else name for name in rivals}
    rows += [row | {"method": shown[row["method"]]} for row in rival_rows if row["task"] in ran]
    everyone = own + [method.but(name=shown[name]) for name, method in rivals.items()]
    too_high = [m.name for m in everyone if how_tuned(m) == "chosen on test labels"]
    failed = [(experiment.jobs[r].task.label, r.method, r.seed, e) for r, e in failures.items()]
    return Evaluation(
        protocol=protocol.name,
        tasks=[task.label for task in protocol.tasks if task.label in ran],
        methods=names,
        recorded=list(shown.values()),
        runs=rows,
        swept=swept,
        published=_published(protocol.only(ran), rivals),
        on_test_labels=too_high,
        notes=[*_notes(own, experiments), *problems],
        failures=pd.DataFrame(failed, columns=["task", "method", "seed", "error"]),
    )


def file_stem(protocol: str) -> str:
    """Name the files of a protocol's evaluations, apart from those of ``reproduce``."""
    return "evaluate-" + re.sub(r"\W+", "_", protocol)

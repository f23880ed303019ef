"""Do the runs of an experiment that are not yet in its results file."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import scipy.linalg  # noqa: F401  (threadpoolctl can limit only a BLAS that is loaded)
from filelock import FileLock, Timeout
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from transduct import datasets
from transduct.datasets.catalogue import DataUnavailable, require, status
from transduct.experiments.experiment import Experiment, Outcome, Run
from transduct.experiments.jobs import Job
from transduct.experiments.results import Results, append, prepare_for_appending
from transduct.experiments.revisions import current_results, marked

#: A run, its job, and the outcome of the run that it builds on.
Work = tuple[Run, Job, Outcome | None]
#: Does work somewhere, and yields each run as it ends, with its outcome or else its error.
Executor = Callable[[Sequence[Work]], Iterator[tuple[Run, Outcome | str]]]


def perform(run: Run, job: Job, earlier: Outcome | None) -> tuple[Run, Outcome]:
    """Do one run on one thread, so that its result does not depend on how it was scheduled."""
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        outcome = job.perform(earlier)
    if caught:
        outcome["warnings"] = sorted({warning.category.__name__ for warning in caught})
    return run, outcome


def describe_error(error: BaseException) -> str:
    """Put an error on one line, with its kind."""
    return " ".join(f"{type(error).__name__}: {error}".split())


def attempt(run: Run, job: Job, earlier: Outcome | None) -> tuple[Run, Outcome | str]:
    """Do one run, or return its error, so that a failing method does not stop the others."""
    try:
        return perform(run, job, earlier)
    except Exception as error:
        return run, describe_error(error)


def absent_data(runs: Iterable[Run]) -> list[str]:
    """Name the data sets that these runs need and that are not on this machine."""
    needed = dict.fromkeys(name for run in runs for name in run.needs)
    return [name for name in needed if status(name) == "absent"]


def leave_out_unavailable(runs: Sequence[Run], fetch: bool) -> tuple[list[Run], dict[str, str]]:
    """Return the runs that this machine can do, and how to get each thing that the others lack."""
    reasons = {}
    for name in absent_data(runs):
        try:
            (datasets.download if fetch else require)(name)
        except DataUnavailable as error:
            reasons[name] = str(error)
    for module in {run.extra for run in runs} - {""}:
        if find_spec(module) is None:
            methods = ", ".join(sorted({run.method for run in runs if run.extra == module}))
            reasons[module] = (
                f'Runs of {methods} need {module}. Get it with `pip install ".[images]"`.'
            )
    return [run for run in runs if not reasons.keys() & {*run.needs, run.extra}], reasons


def _with_prerequisites(runs: Iterable[Run]) -> list[Run]:
    listed: list[Run] = []
    for run in runs:
        listed += [*_with_prerequisites([run.after] if run.after else []), run]
    return list(dict.fromkeys(listed))


def on_this_machine(n_jobs: int = -1) -> Executor:
    """Do runs in ``n_jobs`` local processes."""

    def execute(work: Sequence[Work]) -> Iterator[tuple[Run, Outcome | str]]:
        parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        return parallel(delayed(attempt)(*item) for item in work)

    return execute


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path.with_suffix(".lock"), timeout=0).acquire()
    except Timeout:
        raise OSError(f"Another process is writing {path}. Wait, or use another --out.") from None
    with lock:
        yield


def run_experiment(
    experiment: Experiment, runs: Iterable[Run], out: Path, execute: Executor, progress: bool = True
) -> Results:
    """Do those of ``runs`` that ``out/NAME.csv`` lacks, and return everything that is in it.

    Each run is on the disk as soon as it ends, so an interrupted call can simply be repeated. A
    run that fails is listed in the results' ``failures``, and is tried again by the next call.
    """
    path = out / f"{experiment.name}.csv"
    with _locked(path):
        done, failures = current_results(experiment.name, path).outcomes, dict[Run, str]()
        prepare_for_appending(path)
        wanted = _with_prerequisites(runs)
        waiting = [run for run in wanted if run not in done]
        start = len(wanted) - len(waiting)
        with tqdm(
            desc=experiment.name, total=len(wanted), initial=start, disable=not progress
        ) as bar:
            while ready := [run for run in waiting if run.after is None or run.after in done]:
                work = [(r, experiment.jobs[r], done[r.after] if r.after else None) for r in ready]
                for run, outcome in execute(work):
                    if isinstance(outcome, str):
                        failures[run] = outcome
                    else:
                        append(path, run, marked(experiment.name, run, outcome))
                        done[run] = outcome
                    bar.update()
                waiting = [run for run in waiting if run not in done and run not in failures]
        failures |= dict.fromkeys(waiting, "The run that chooses its parameters failed.")
        return Results(current_results(experiment.name, path).outcomes, failures)


def describe_failures(failures: Mapping[Run, str]) -> list[str]:
    """Say each method's errors once, with the tasks on which they came."""
    tasks: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for run, error in failures.items():
        tasks[run.method, error][run.task] = None
    return [f"{method} failed on {', '.join(on)}. {error}" for (method, error), on in tasks.items()]

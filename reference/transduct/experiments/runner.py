"""Do the runs of an experiment that are not yet in its results file."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import scipy.linalg  # noqa: F401  (threadpoolctl can limit only a BLAS that is loaded)
from filelock import FileLock, Timeout
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from transduct.datasets.catalogue import status
from transduct.experiments.experiment import Experiment, Outcome, Run
from transduct.experiments.jobs import Job
from transduct.experiments.results import Results, append, open_for_appending, read_results

#: A run, its job, and the outcome of the run that it builds on.
Work = tuple[Run, Job, Outcome | None]
#: Does work somewhere, and yields each run with its outcome as it ends.
Executor = Callable[[Sequence[Work]], Iterator[tuple[Run, Outcome]]]


def perform(run: Run, job: Job, earlier: Outcome | None) -> tuple[Run, Outcome]:
    """Do one run on one thread, so that its result does not depend on how it was scheduled."""
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        outcome = job.perform(earlier)
    if caught:
        outcome["warnings"] = sorted({warning.category.__name__ for warning in caught})
    return run, outcome


def absent_data(runs: Iterable[Run]) -> list[str]:
    """Name the data sets that these runs need and that are not on this machine."""
    needed = dict.fromkeys(name for run in runs for name in run.needs)
    return [name for name in needed if status(name) == "absent"]


def _with_prerequisites(runs: Iterable[Run]) -> list[Run]:
    listed: list[Run] = []
    for run in runs:
        listed += [*_with_prerequisites([run.after] if run.after else []), run]
    return list(dict.fromkeys(listed))


def on_this_machine(n_jobs: int = -1) -> Executor:
    """Do runs in ``n_jobs`` local processes."""

    def execute(work: Sequence[Work]) -> Iterator[tuple[Run, Outcome]]:
        parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        return parallel(delayed(perform)(*item) for item in work)

    return execute


def run_experiment(
    experiment: Experiment, runs: Iterable[Run], out: Path, execute: Executor, progress: bool = True
) -> Results:
    """Do those of ``runs`` that ``out/NAME.csv`` lacks, and return everything that is in it.

    Each run is on the disk as soon as it ends, so an interrupted call can simply be repeated.
    """
    out.mkdir(parents=True, exist_ok=True)
    path = out / f"{experiment.name}.csv"
    try:
        lock = FileLock(path.with_suffix(".lock"), timeout=0).acquire()
    except Timeout:
        raise OSError(f"Another process is writing {path}. Wait, or use another --out.") from None
    with lock:
        done = read_results(path).outcomes
        wanted = _with_prerequisites(runs)
        waiting = [run for run in wanted if run not in done]
        start = len(wanted) - len(waiting)
        bar = tqdm(desc=experiment.name, total=len(wanted), initial=start, disable=not progress)
        with bar, open_for_appending(path) as file:
            while waiting:
                ready = [run for run in waiting if run.after is None or run.after in done]
                work = [(r, experiment.jobs[r], done[r.after] if r.after else None) for r in ready]
                for run, outcome in execute(work):
                    append(file, run, outcome)
                    done[run] = outcome
                    bar.update()
                waiting = [run for run in waiting if run not in done]
        return read_results(path)

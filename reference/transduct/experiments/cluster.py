"""Do an experiment's runs on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Lock

from transduct.experiments.experiment import Outcome, Run
from transduct.experiments.runner import Executor, Work, attempt, describe_error, on_this_machine

# A run sets its whole process's thread limit and warning filters, and reads its CPU clock.
_ONE_RUN_AT_A_TIME = Lock()


def _perform_alone(item: Work) -> tuple[Run, Outcome | str]:
    with _ONE_RUN_AT_A_TIME:
        return attempt(*item)


@contextmanager
def on_cluster(address: str) -> Iterator[Executor]:
    """Connect to a Dask scheduler. It redoes the runs of a worker that dies."""
    try:
        from distributed import Client, as_completed
    except ModuleNotFoundError:
        raise ModuleNotFoundError('--scheduler needs Dask: pip install ".[cluster]"') from None

    with Client(address, timeout=10, set_as_default=False) as client:

        def execute(work: Sequence[Work]) -> Iterator[tuple[Run, Outcome | str]]:
            futures = client.map(_perform_alone, work, pure=False)
            runs = {future.key: item[0] for future, item in zip(futures, work, strict=True)}
            for future in as_completed(futures, loop=client.loop):
                if future.status == "error":  # such as a run that kills every worker that tries it
                    yield runs[future.key], describe_error(future.exception())
                elif future.cancelled():
                    raise ConnectionError(f"The scheduler at {address} cancelled the runs.")
                else:
                    yield future.result()
                future.release()

        yield execute


def executor(n_jobs: int, scheduler: str | None) -> AbstractContextManager[Executor]:
    """Use the Dask scheduler at this address or, without one, ``n_jobs`` local processes."""
    return on_cluster(scheduler) if scheduler else nullcontext(on_this_machine(n_jobs))

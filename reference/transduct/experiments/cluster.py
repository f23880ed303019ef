"""Do an experiment's runs on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock

from transduct.experiments.experiment import Outcome, Run
from transduct.experiments.runner import Executor, Work, perform

# A run sets its whole process's thread limit and warning filters, and reads its CPU clock.
_ONE_RUN_AT_A_TIME = Lock()


def _perform_alone(item: Work) -> tuple[Run, Outcome]:
    with _ONE_RUN_AT_A_TIME:
        return perform(*item)


@contextmanager
def on_cluster(address: str) -> Iterator[Executor]:
    """Connect to a Dask scheduler. It redoes the runs of a worker that dies."""
    try:
        from distributed import Client, as_completed
    except ModuleNotFoundError:
        raise ModuleNotFoundError('--scheduler needs Dask: pip install ".[cluster]"') from None

    with Client(address, timeout=10, set_as_default=False) as client:

        def execute(work: Sequence[Work]) -> Iterator[tuple[Run, Outcome]]:
            futures = client.map(_perform_alone, work, pure=False)
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
                future.release()

        yield execute

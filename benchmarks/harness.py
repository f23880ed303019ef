"""How a comparison is described and timed."""

import multiprocessing
import os
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "data"
#: The sides of a comparison take turns this often at most, or until they have used these seconds.
MOST_TURNS, SECONDS_FOR_TURNS = 15, 8

#: Loads the data, untimed, and returns the work to time. The work returns its accuracy, or None.
Side = Callable[[], Callable[[], float | None]]


@dataclass(frozen=True)
class Case:
    """Our code beside a peer, the literal route or the bare BLAS calls, on one input.

    ``goal`` is the least ratio of the other side's time to ours (2/3 means "within 1.5x"), and
    ``memory_goal`` the most gigabytes for our whole process. ``other_scale`` multiplies the other
    side's time where it does only a part of the work; ``against`` must then say so.
    """

    method: str
    data: str
    ours: Side
    against: str = ""
    other: Side | None = None
    goal: float | None = None
    memory_goal: float | None = None
    other_scale: float = 1.0


def fitting(make_model: Callable, load: Callable, **fit_arguments) -> Side:
    """Time ``fit`` on ``load()``'s rows, true classes and mask of labelled rows."""

    def side():
        from transduct.experiments.experiment import fit_and_score

        split = load()
        return lambda: fit_and_score(make_model(), *split, **fit_arguments)["score"]

    return side


def allow_lamda_ssl() -> None:
    """Let that peer be imported."""
    from sklearn.base import ClassifierMixin

    ClassifierMixin._estimator_type = "classifier"  # it reads this, which scikit-learn has dropped


def one_thread() -> None:
    """Give every process that is started from now on a single thread."""
    for name in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{name}_NUM_THREADS"] = "1"


def record(path: Path, key: dict, figures: dict) -> None:
    """Put one row into a CSV file, in the place of any that has the same ``key``."""
    import pandas as pd

    old = (
        pd.read_csv(path, keep_default_na=False, dtype=str).to_dict("records")
        if path.exists()
        else []
    )
    rows = {tuple(row[name] for name in key): row for row in old}
    rows[tuple(key.values())] = key | {
        name: f"{value:.4g}" if isinstance(value, float) else value
        for name, value in figures.items()
    }
    pd.DataFrame(rows.values()).to_csv(path, index=False)


def peak_gigabytes() -> float:
    """Return the most memory that this process, or one that it started, has held."""
    status = Path("/proc/self/status")  # getrusage on itself would count the parent too
    if not status.exists():
        return float("nan")
    import resource

    own = int(status.read_text().split("VmHWM:")[1].split()[0])
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) * 1024 / 1e9


@cache
def _work(module: str, index: int, side: str) -> Callable[[], float | None]:
    warnings.simplefilter("ignore")
    return getattr(import_module(module).CASES[index], side)()


def _time_here(module: str, index: int, side: str) -> tuple[float, float | None, float]:
    work, start = _work(module, index, side), time.perf_counter()
    accuracy = work()
    return time.perf_counter() - start, accuracy, peak_gigabytes()


def measure(module: str, index: int, sides: list[str]) -> list[tuple[float, float | None, float]]:
    """Return each side's best time, its accuracy and its peak gigabytes, from a process of its own.

    The sides take turns, so that a slow spell of the machine falls on both.
    """
    calls: dict[str, list] = {side: [] for side in sides}
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        pools = {side: stack.enter_context(ProcessPoolExecutor(1, context)) for side in sides}
        for turn in range(MOST_TURNS):
            for side, pool in pools.items():
                # A first call loads compiled code, so it stands alone only for a far slower peer.
                if turn and side != "ours" and calls[side][0][0] > 5 * max(calls["ours"][-1][0], 1):
                    continue
                calls[side].append(pool.submit(_time_here, module, index, side).result())
            if sum(call[0] for own in calls.values() for call in own[1:]) > SECONDS_FOR_TURNS:
                break
    return [(min(call[0] for call in own), *own[-1][1:]) for own in calls.values()]

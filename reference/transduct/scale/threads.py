"""Choose the BLAS threads of a fit, and share batches of work among as many threads or processes.

The wheels of NumPy and SciPy each bring a BLAS, and the idle threads of one spin against the other.
A fit alternates between the two, and with both pools can be over ten times slower than with none.
So only NumPy's, which has the large matrix products, gets threads, and only on a large input.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import scipy.linalg  # threadpoolctl can limit only a BLAS that is loaded
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from transduct.scale.progress import report

#: A row of more columns than this counts as several.
_COLUMNS_IN_A_ROW = 500
#: Each thread holds a batch in memory, and Python's lock leaves little to gain from more.
_MOST_THREADS = 8

Part = TypeVar("Part")
Result = TypeVar("Result")


@cache
def _pools(only_scipys: bool) -> ThreadpoolController:
    pools = ThreadpoolController().select(user_api="blas")
    prefix = str(Path(scipy.__file__).resolve().parent) if only_scipys else ""  # also scipy.libs
    paths = (pool["filepath"] for pool in pools.info())
    return pools.select(filepath=[path for path in paths if path.startswith(prefix)])


def useful_threads(X: Any, pay_from: float) -> AbstractContextManager[Any]:
    """Return a context with one thread on fewer than ``pay_from`` rows, else NumPy's threads."""
    shape: Any = (len(X),) if isinstance(X, list) else getattr(X, "shape", ())
    n, d = shape[0] if len(shape) else 0, shape[1] if len(shape) > 1 else 1
    large = n * max(d / _COLUMNS_IN_A_ROW, 1) >= pay_from
    return _pools(only_scipys=large).limit(limits=1)


def _n_workers(n_parts: int) -> int:
    pools = _pools(only_scipys=False).info() if n_parts > 1 else []
    return min(max((pool["num_threads"] for pool in pools), default=1), _MOST_THREADS)


def _collect(results: Iterable[Result], n_parts: int, step: str) -> list[Result]:
    done = []
    for result in results:
        done.append(result)
        if step:
            report(f"{step} ({len(done) / n_parts:.0%})")
    return done


def in_threads(
    work: Callable[[Part], Result], parts: Iterable[Part], step: str = ""
) -> list[Result]:
    """Do the ``work`` on each part, and report the progress of this ``step`` if it is named.

    There are as many threads as BLAS may use, so ``threadpool_limits`` and ``OMP_NUM_THREADS``
    limit them too. BLAS meanwhile gets one, and so does any call of this function within ``work``.
    """
    parts = list(parts)
    if (n_threads := _n_workers(len(parts))) == 1:
        return _collect(map(work, parts), len(parts), step)
    with _pools(only_scipys=False).limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
        return _collect(pool.map(work, parts), len(parts), step)


def in_processes(
    work: Callable[[Part], Result], parts: Iterable[Part], step: str = ""
) -> list[Result]:
    """Do what :func:`in_threads` does, for long work of small steps that hold Python's lock.

    The processes take a few seconds to start. They share the memory of any large array.
    """

    def on_one_thread(part: Part) -> Result:
        with _pools(only_scipys=False).limit(limits=1):
            return work(part)

    parts = list(parts)
    parallel = Parallel(_n_workers(len(parts)), return_as="generator", mmap_mode="c")
    return _collect(parallel(map(delayed(on_one_thread), parts)), len(parts), step)

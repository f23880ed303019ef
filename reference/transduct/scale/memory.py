"""Refuse work that cannot fit in memory, and cut large work into batches."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
from scipy import sparse

from transduct._types import Array, Matrix

_ALWAYS_FITS = 2**25  # bytes; asking the system takes longer than a job this small
_BATCH_ENTRIES = 2**22
_CACHED_ENTRIES = 2**17
_BLAS_ROWS = 128


def available_memory() -> float:
    """Return the bytes that this process may still take, under any ulimit or container cap."""
    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        usage = process.memory_info()
        for resource, used in ((psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data)):
            limit = process.rlimit(resource)[0]
            if limit != psutil.RLIM_INFINITY:
                room.append(limit - used)
        for cap in ("memory.max", "memory/memory.limit_in_bytes"):  # cgroups, versions 2 and 1
            path = Path("/sys/fs/cgroup", cap)
            if path.is_file() and (text := path.read_text().strip()).isdigit():
                room.append(int(text) - usage.rss)
    return max(min(room), 0)


def require_memory(n_floats: float, what: str, cure: str) -> None:
    """Raise ``MemoryError``, before anything is allocated, unless ``n_floats`` doubles fit."""
    needed = 8.0 * n_floats
    if needed > _ALWAYS_FITS and needed > (room := available_memory()):
        raise MemoryError(
            f"{what} needs {needed / 1e9:.1f} GB and {room / 1e9:.1f} GB is available. {cure}"
        )


def dense(X: Matrix) -> Array:
    """Return ``X`` as a NumPy array, after checking that it fits if it is sparse."""
    if not sparse.issparse(X):
        return np.asarray(X)
    n, d = X.shape
    require_memory(
        n * d,
        f"A dense copy of this {n:,} x {d:,} sparse matrix",
        "Reduce its columns first, for example with sklearn.decomposition.TruncatedSVD.",
    )
    return X.toarray()


def batches(n_rows: int, width: int) -> Iterator[slice]:
    """Cut ``n_rows`` rows into slices such that a slice by ``width`` doubles is about 32 MB."""
    step = max(_BATCH_ENTRIES // max(width, 1), 1)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def strips(n_rows: int, width: int, depth: int) -> Iterator[slice]:
    """Cut the rows of a matrix product into batches that stay in the processor's cache.

    BLAS copies the right factor, of ``depth`` by ``width``, for each. So none is much smaller.
    """
    step = max(_CACHED_ENTRIES // max(width, 1), _BLAS_ROWS, depth // 2)
    return batches(n_rows, max(width, _BATCH_ENTRIES // step))

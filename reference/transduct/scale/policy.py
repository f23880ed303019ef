"""The one policy for size: which rows a fit uses, and how it holds their kernel matrix.

A method that can score unseen rows fits on every labelled row and a bounded sample of the others,
so its time is linear in the unlabelled rows.

The kernel matrix is then stored, computed on demand, or approximated.
What is best depends on the work to be done with the matrix, so each kind of work has a row below.
A solver that reads a few rows at a time stays exact at any size. One that needs the whole matrix
gets landmarks once the exact work would take more than a few seconds or gigabytes.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct.blocks.kernels import Kernel
from transduct.scale.kernels import STORED_ENTRIES, Cached, OnDemand
from transduct.scale.memory import require_memory


class Work(NamedTuple):
    """One kind of work on a kernel matrix.

    Attributes
    ----------
    stored_rows : float
        Up to this many rows, the whole matrix is stored.
    copies : float
        How many matrices of that size the work holds at once.
    landmarks : int
        How many landmarks stand in for more rows, if the work needs the whole matrix.
    cached : bool
        Whether rows that are computed on demand are read often enough to be kept.
    """

    stored_rows: float
    copies: float
    landmarks: int = 0
    cached: bool = False


#: SMO reads only the support vectors' rows, so soon it is faster not to compute the others.
ONE_DUAL = Work(4000, copies=2)
#: Several duals read the same rows again, so the matrix is stored for as long as it fits.
MANY_DUALS = Work(STORED_ENTRIES**0.5, copies=1, cached=True)
#: CCCP solves a stored kernel's duals to more digits, which soon costs more than storing saves.
CCCP_ROUNDS = Work(6000, copies=1, cached=True)
#: An LU or Cholesky factor takes time of the order of the cube of the rows.
LINEAR_SYSTEM = Work(10_000, copies=3, landmarks=2000)
#: All eigenvectors cost some thirty times as much as a factor.
EIGENVECTORS = Work(3000, copies=5, landmarks=500)
#: Shortest paths between all pairs are cubic too, and BLAS cannot help with them.
SHORTEST_PATHS = Work(2500, copies=7, landmarks=2500)


def kernel_bank(n_kernels: int, n_rows: int) -> Work:
    """Return the work of multiplying by several kernels, which is limited by memory alone."""
    fitting_rows = (1.5 * STORED_ENTRIES / (n_kernels + 3)) ** 0.5
    landmarks = min(1200, int(STORED_ENTRIES / (n_kernels * n_rows)) + 1)
    return Work(fitting_rows, copies=n_kernels + 1, landmarks=landmarks)


def sample_rows(X: Matrix, labeled: Array, target: Array, limit: int) -> Array:
    """Return the labelled rows, and at most ``limit`` unlabelled rows of each domain.

    They are evenly spaced along a fixed direction, so the order of the rows does not matter.
    """
    along = X @ np.cos(np.arange(X.shape[1]))
    kept = [np.flatnonzero(labeled)]
    for domain in (target, ~target):
        rows = np.flatnonzero(domain & ~labeled)
        size = min(limit, len(rows))
        places = (2 * np.arange(size) + 1) * len(rows) // (2 * size)
        kept.append(rows[np.argsort(along[rows])[places]])
    return np.sort(np.concatenate(kept))


def store_or_stream(work: Work, kernel: Kernel, X: Matrix) -> Any:
    """Return the exact kernel matrix of ``X``: as an array or, if that is too large, on demand."""
    n = X.shape[0]
    if n <= work.stored_rows or kernel.name == "precomputed":
        require_memory(work.copies * n * n, f"The kernel of {n:,} rows", "Use fewer rows.")
        return kernel(X)
    worth_caching = work.cached and kernel.name != "linear"
    return Cached([kernel], X, np.ones(1)) if worth_caching else OnDemand(kernel, X)


def choose_landmarks(
    work: Work, n: int, n_landmarks: int | str | None, random_state: Any, first: Array | None = None
) -> Array | None:
    """Return the rows that stand in for all ``n``, or ``None`` if the work is to be exact.

    Parameters
    ----------
    work : Work
    n : int
    n_landmarks : int, "auto" or None
        The estimator's parameter. ``"auto"`` follows ``work``, and ``None`` never approximates.
    random_state : int or None
    first : ndarray of bool, shape (n,), optional
        Rows to use up before any other. A supervised classifier lies in the labelled rows' span.
    """
    if n_landmarks == "auto":
        n_landmarks = n if n <= work.stored_rows else work.landmarks
    m = min(n, int(n_landmarks or n))
    cure = "Lower n_landmarks." if m < n else 'Use n_landmarks="auto".'
    require_memory(work.copies * m * m, f"The kernel of {m:,} rows", cure)
    if m == n:
        return None
    priority = check_random_state(random_state).random_sample(n)
    if first is not None:
        priority += ~first
    return np.sort(np.argsort(priority)[:m])


def approximation(landmarks: Array | None, n: int) -> str | None:
    """Word an estimator's ``approximation_`` for the result of :func:`choose_landmarks`."""
    return None if landmarks is None else f"Nyström features on {len(landmarks):,} of {n:,} rows"

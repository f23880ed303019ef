"""Kernel matrices too large to store: in factors, or computed when asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.blocks.kernels import Kernel
from transduct.scale.memory import available_memory, batches, dense, require_memory
from transduct.scale.threads import in_threads
from transduct.scale.tiles import Tiles, slices

#: The most entries of kernel matrices that a default route stores (1.6 GB).
STORED_ENTRIES = 2e8
#: The most that it caches in single precision (3 GB), which keeps a whole fit under 4 GB.
CACHED_ENTRIES = 7.5e8


@dataclass(frozen=True, eq=False)
class Factored:
    """The matrix ``left @ right.T``. It can be sliced and multiplied without being formed."""

    left: Matrix
    right: Matrix

    def __getitem__(self, key: tuple[Any, Any]) -> "Factored":
        return Factored(self.left[key[0]], self.right[key[1]])

    @property
    def T(self) -> "Factored":
        return Factored(self.right, self.left)

    def __matmul__(self, V: Matrix) -> Array:
        return self.left @ dense(self.right.T @ V)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.left @ self.right.T


@dataclass(frozen=True, eq=False)
class OnDemand:
    """The kernel matrix of the rows ``X``, of which only the parts in use are computed."""

    kernel: Kernel
    X: Matrix

    def __len__(self) -> int:
        return self.X.shape[0]

    def block(self, rows: Array) -> Array:
        """Return ``K[rows][:, rows]``."""
        return self.kernel(self.X[rows])

    def __matmul__(self, a: Array) -> Array:
        return self.kernel.expansion(self.X, a)(self.X)


@compiled()
def submatrix(K: Array, rows: Array, columns: Array) -> Array:
    """Return ``K[np.ix_(rows, columns)]``, several times sooner."""
    part = np.empty((len(rows), len(columns)), K.dtype)
    for i in range(len(rows)):
        row = K[rows[i]]
        for j in range(len(columns)):
            part[i, j] = row[np.uint64(columns[j])]
    return part


@compiled(fastmath=True)
def _sum_rows(rows: Array, which: Array, weights: Array) -> Array:
    total = np.zeros(rows.shape[1])
    for k in range(len(which)):
        row, weight = rows[which[k]], weights[k]
        for j in range(len(total)):
            total[j] += weight * row[j]
    return total


class Cached:
    """The sum of ``kernels`` times ``d``, on demand, keeping the first rows that it computes.

    As in LIBSVM they are in single precision. So are the others, so room buys only speed.
    """

    def __init__(self, kernels: Sequence[Kernel], X: Matrix, d: Array) -> None:
        self._tiles, self._d, n = Tiles(kernels, X, X), d, X.shape[0]
        capacity = min(CACHED_ENTRIES, available_memory() / 8) // n
        self._rows = np.empty((min(int(capacity), n), n), dtype=np.float32)
        self._slot, self._used = np.full(n, -1), 0

    def __len__(self) -> int:
        return len(self._slot)

    def fill(self, rows: Array) -> None:
        """Compute and keep those of these rows that are new, for as long as there is room."""
        new = rows[self._slot[rows] < 0][: len(self._rows) - self._used]
        first, self._used = self._used, self._used + len(new)
        self._tiles.write(self._d, new, None, self._rows[first : self._used])
        self._slot[new] = np.arange(first, self._used)

    def block(self, rows: Array) -> Array:
        """Return ``K[rows][:, rows]``."""
        return self._tiles.write(self._d, rows, rows, np.empty((len(rows), len(rows))))

    def __matmul__(self, a: Array) -> Array:
        def add(rows: Array) -> Array:
            if self._slot[rows[0]] >= 0:
                return _sum_rows(self._rows, self._slot[rows], a[rows])
            K = self._tiles.write(self._d, rows, None, np.empty((len(rows), len(a)), np.float32))
            return _sum_rows(K, np.arange(len(rows)), a[rows])

        self.fill(wanted := np.flatnonzero(a))
        groups = wanted[self._slot[wanted] >= 0], wanted[self._slot[wanted] < 0]
        parts = [rows[part] for rows in groups for part in slices(len(rows), 128)]
        return sum(in_threads(add, parts), np.zeros(len(a)))


def nystroem(kernel: Kernel, X: Matrix, landmarks: Matrix) -> tuple[Array, Array]:
    r"""Return Nyström features :math:`\Phi`, with :math:`\Phi\Phi^\top \approx K`, and their map.

    Returns
    -------
    Phi : ndarray of shape (n, r)
        Exact on every row and column of :math:`K` that belongs to a landmark.
    T : ndarray of shape (m, r)
        Any rows ``Z`` have the features ``kernel(Z, landmarks) @ T``.
    """
    n, m = X.shape[0], landmarks.shape[0]
    require_memory((n + 3 * m) * m, f"{m:,} Nyström features of {n:,} rows", "Lower n_landmarks.")
    K = kernel(landmarks)
    # A pivoted Cholesky factorisation stops at K's numerical rank.
    R, pivots, rank, _ = linalg.lapack.dpstrf(K, tol=1e-10 * K.diagonal().max())
    Phi, T = np.zeros((n, max(rank, 1))), np.zeros((m, max(rank, 1)))
    if rank:
        used = pivots[:rank] - 1
        T[used] = inverse = linalg.lapack.dtrtri(np.triu(R[:rank, :rank]))[0]
        for rows in batches(n, rank):  # a triangular factor needs half the work
            K = kernel(X[rows], landmarks[used])
            Phi[rows] = linalg.blas.dtrmm(1.0, inverse, K.T, trans_a=True, overwrite_b=True).T
    return Phi, T

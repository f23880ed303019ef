"""Kernel matrices too large to store: in factors, or computed when asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.blocks.kernels import Kernel
from transduct.scale.memory import available_memory, batches, dense, require_memory

#: The most entries of kernel matrices that a default route stores (1.6 GB).
STORED_ENTRIES = 2e8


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


@compiled(fastmath=True)
def _add_rows(total: Array, rows: Array, which: Array, weights: Array) -> None:
    for k in range(len(which)):
        row = rows[which[k]]
        for j in range(len(total)):
            total[j] += weights[k] * row[j]


class Cached(OnDemand):
    """An :class:`OnDemand` that keeps the first 1.6 GB of rows that it computes, if memory allows.

    As in LIBSVM they are in single precision. So are the others, so room buys only speed.
    """

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        super().__init__(kernel, X)
        n = len(self)
        capacity = min(2 * STORED_ENTRIES, available_memory() / 8) // n
        self._rows = np.empty((min(int(capacity), n), n), dtype=np.float32)
        self._slot, self._used = np.full(n, -1), 0

    def __matmul__(self, a: Array) -> Array:
        total, wanted = np.zeros(len(self)), np.flatnonzero(a)
        kept, new = wanted[self._slot[wanted] >= 0], wanted[self._slot[wanted] < 0]
        _add_rows(total, self._rows, self._slot[kept], a[kept])
        for part in (new[batch] for batch in batches(len(new), 4096)):
            first, self._used = self._used, min(self._used + len(part), len(self._rows))
            for columns in batches(len(self), len(part)):
                K = self.kernel(self.X[part], self.X[columns]).astype(np.float32)
                _add_rows(total[columns], K, np.arange(len(part)), a[part])
                self._rows[first : self._used, columns] = K[: self._used - first]
            self._slot[part[: self._used - first]] = np.arange(first, self._used)
        return total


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

"""The kernel matrix with the paper's extra sample 0, the mean unlabelled feature vector."""

from typing import Any

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.kernels import Kernel, check_precomputed
from transduct.scale.kernels import STORED_ENTRIES, Cached, OnDemand
from transduct.scale.memory import dense, require_memory


def _first_column(K: Any, unlabeled: Array) -> Array:
    """Return the mean of the unlabelled rows' columns of ``K``, whose row 0 is a placeholder."""
    mean = np.append(0.0, unlabeled / max(unlabeled.sum(), 1))
    column = K @ mean
    column[0] = mean @ column
    return column


class _BorderedOnDemand:
    """An :class:`~transduct.scale.kernels.OnDemand` whose row and column 0 are replaced."""

    def __init__(self, inner: OnDemand, column: Array) -> None:
        self.inner, self.column = inner, column

    def __len__(self) -> int:
        return len(self.column)

    def block(self, rows: Array) -> Array:
        K = self.inner.block(rows)
        K[rows == 0, :] = self.column[rows]
        K[:, rows == 0] = self.column[rows, None]
        return K

    def __matmul__(self, a: Array) -> Array:
        Ka = self.inner @ np.append(0.0, a[1:]) + a[0] * self.column
        Ka[0] = self.column @ a
        return Ka


def bordered_gram(kernel: Kernel | None, X: Matrix, unlabeled: Array, stored: bool) -> Any:
    """Return the (n + 1) x (n + 1) matrix of equation (25). With no ``kernel``, ``X`` is n x n.

    Unless it must be ``stored``, a matrix of more than 1.6 GB is computed on demand.
    """
    n = X.shape[0]
    rows = np.append(0, np.arange(n))
    if kernel is not None and not stored and n * n > STORED_ENTRIES:
        inner = (OnDemand if kernel.name == "linear" else Cached)(kernel, X[rows])
        return _BorderedOnDemand(inner, _first_column(inner, unlabeled))
    require_memory(n * n, f"The kernel of {n:,} rows", 'Use formulation="primal".')
    if kernel is None:
        check_precomputed(X := dense(X))
    K = X[np.ix_(rows, rows)] if kernel is None else kernel(X[rows])
    K[0, :] = K[:, 0] = _first_column(K, unlabeled)
    return K

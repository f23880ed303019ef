"""The kernel matrix with the paper's extra sample 0, the mean unlabelled feature vector."""

from typing import Any

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.kernels import Kernel
from transduct.scale.kernels import Cached, OnDemand
from transduct.scale.policy import CCCP_ROUNDS, store_or_stream


def _first_column(K: Any, unlabeled: Array) -> Array:
    """Return the mean of the unlabelled rows' columns of ``K``, whose row 0 is a placeholder."""
    mean = np.append(0.0, unlabeled / max(unlabeled.sum(), 1))
    column = K @ mean
    column[0] = mean @ column
    return column


class _BorderedOnDemand:
    """An :class:`~transduct.scale.kernels.OnDemand` whose row and column 0 are replaced."""

    def __init__(self, inner: OnDemand | Cached, column: Array) -> None:
        self.inner, self.column = inner, column

    def __len__(self) -> int:
        return len(self.column)

    def fill(self) -> None:
        """Fill any cache, so that threads only read it."""
        if isinstance(self.inner, Cached):
            self.inner.fill(np.arange(len(self)))

    def block(self, rows: Array) -> Array:
        K = self.inner.block(rows)
        K[rows == 0, :] = self.column[rows]
        K[:, rows == 0] = self.column[rows, None]
        return K

    def __matmul__(self, a: Array) -> Array:
        Ka = self.inner @ np.append(0.0, a[1:]) + a[0] * self.column
        Ka[0] = self.column @ a
        return Ka


def bordered_gram(kernel: Kernel, X: Matrix, unlabeled: Array) -> Any:
    """Return the (n + 1) x (n + 1) kernel matrix of sample 0 and the rows, stored or on demand."""
    rows = np.append(0, np.arange(X.shape[0]))
    padded = X[np.ix_(rows, rows)] if kernel.name == "precomputed" else X[rows]
    K = store_or_stream(CCCP_ROUNDS, kernel, padded)
    if not isinstance(K, np.ndarray):
        return _BorderedOnDemand(K, _first_column(K, unlabeled))
    K[0, :] = K[:, 0] = _first_column(K, unlabeled)
    return K

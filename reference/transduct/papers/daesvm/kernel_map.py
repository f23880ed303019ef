"""The kernel matrix in the coordinates that a route works in, and the way back from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.blocks.kernels import Kernel
from transduct.scale.kernels import draw_landmarks, nystroem
from transduct.scale.memory import require_memory
from transduct.solvers.pca import scatter

_EXACT_ROWS, _LANDMARKS = 3000, 500
#: The constraint would blow rounding error up to unit variance in directions weaker than this.
_WEAKEST = 1e-7


@dataclass(frozen=True)
class KernelMap:
    """``K = kernel(X, X[basis]) @ U - mean``, with its scatter ``KHK`` and that one's eigenvalues.

    ``U`` is ``None`` for the kernel matrix itself. Otherwise ``KHK`` is diagonal, and is held as
    the vector ``spectrum``, which falls.
    """

    K: Array
    KHK: Array
    spectrum: Array
    basis: Array
    U: Array | None
    mean: Array

    @property
    def rank(self) -> int:
        """The number of directions in which the rows vary by more than rounding error."""
        return int(np.sum(self.spectrum > max(_WEAKEST * self.spectrum[0], 1e-24)))

    def expansion(self, W: Array, b: Array) -> tuple[Array, Array]:
        """Rewrite ``K @ W + b`` as ``kernel(X, X[basis]) @ coefficients + intercepts``."""
        return W if self.U is None else self.U @ W, b - self.mean @ W


def kernel_map(
    kernel: Kernel, X: Matrix, solver: str, n_landmarks: Any, random_state: Any
) -> KernelMap:
    """Build the kernel for the literal route, or decompose KHK, once, for the fast one."""
    n = X.shape[0]
    if n_landmarks == "auto":
        n_landmarks = None if n <= _EXACT_ROWS else _LANDMARKS
    cure = 'Use solver="auto" with n_landmarks="auto".'
    if solver == "literal":
        require_memory(10 * n * n, f"The literal route on {n:,} rows", cure)
        KHK = scatter(K := kernel(X))
        return KernelMap(K, KHK, linalg.eigvalsh(KHK)[::-1], np.arange(n), None, np.zeros(n))

    T = None
    if n_landmarks is None or n_landmarks >= n:
        require_memory(5 * n * n, f"Decomposing the kernel of {n:,} rows", cure)
        K, basis = kernel(X), np.arange(n)
    else:
        require_memory(3 * n * n_landmarks, f"{n_landmarks:,} landmarks", "Lower n_landmarks.")
        basis = draw_landmarks(np.ones(n, dtype=bool), n_landmarks, random_state)
        K, T = nystroem(kernel, X, X[basis])
        # With Phi'Phi = R'R, the kernel Phi Phi' is Phi R' in an orthonormal basis of its range.
        R = np.asarray(np.linalg.qr(K, mode="r"))
        K, T = K @ R.T, T @ R.T
    mean = K.mean(axis=0)
    d, U = linalg.eigh(scatter(K), driver="evd", overwrite_a=True, check_finite=False)
    d, U = np.maximum(d[::-1], 0), np.ascontiguousarray(U[:, ::-1])
    K -= mean
    return KernelMap(K @ U, d, d, basis, U if T is None else T @ U, mean @ U)

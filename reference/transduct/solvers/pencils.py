r"""Pose the eigenproblem of TCA, JDA and TJM in the fewest unknowns that the kernel allows.

.. math:: (F^\top EE^\top F + \lambda \operatorname{diag}(g))\, a = v\, F^\top H F a

:math:`F` is the rows :math:`U` themselves (primal) or their kernel matrix.
"""

from typing import Protocol

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.blocks.distances import column_means, inner_products, squared_norms
from transduct.blocks.kernels import Kernel
from transduct.scale.memory import require_memory
from transduct.solvers.eigen import solve_pencil
from transduct.solvers.pca import scatter

#: The eigenvalues, the eigenvectors ``A`` of length 1, and the embedding ``Z = F @ A``.
Components = tuple[Array, Array, Array]


class Pencil(Protocol):
    """The step that the literal and the fast routes take in their own ways."""

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Return the ``k`` smallest finite solutions. ``g`` is all ones by default."""


class _Scatter:
    """The right side's matrix. If ``rotate``, it is diagonalised once, for a scalar ridge."""

    def __init__(self, B: Array, rotate: bool) -> None:
        self.B, self.V = B, None
        if rotate:  # the null space is kept, since the MMD term can draw an eigenvector into it
            values, self.V = linalg.eigh(B, driver="evd", check_finite=False)
            self.B = np.maximum(values, 0)

    def solve(self, G: Array, ridge: Array | float, k: int) -> tuple[Array, Array]:
        if self.V is None:
            return solve_pencil(G, ridge, self.B, k)
        values, A = solve_pencil(self.V.T @ G, ridge, self.B, k)
        return values, self.V @ A


class StoredPencil:
    """Keep :math:`F` and its scatter."""

    def __init__(self, F: Matrix, rotate: bool) -> None:
        self.F, self.B = F, _Scatter(scatter(F), rotate)

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Solve in the columns of :math:`F`."""
        values, A = self.B.solve(self.F.T @ E, lam if g is None else lam * g, k)
        return values, A, self.F @ A


class WidePencil:
    """The primal problem with more columns than rows: every solution is in the rows' span."""

    def __init__(self, U: Matrix, rotate: bool) -> None:
        self.U, self.root = U, _Root(inner_products(U, U))
        self.inner = StoredPencil(self.root.L, rotate)

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Solve in an orthonormal basis of that span."""
        values, b, Z = self.inner.solve(E, lam, k)
        return values, self.U.T @ self.root.solve(b), Z


class TallPencil:
    r"""The linear kernel :math:`F = UU^\top` with more rows than columns. Nothing is n x n.

    Every solution is :math:`a = g^{-1} U w`. With :math:`U^\top g^{-1} U = LL^\top` and
    :math:`b = L^\top w`, the embedding is :math:`ULb` and the penalty is :math:`\lambda \|b\|^2`:
    the primal problem for the features :math:`UL`.
    """

    def __init__(self, U: Matrix, rotate: bool) -> None:
        self.U, self.S, mean = U, scatter(U), column_means(U)
        self._factor(self.S + U.shape[0] * np.outer(mean, mean), rotate)

    def _factor(self, C: Array, rotate: bool = False) -> None:
        self.root = _Root(C)
        self.B = _Scatter(self.root.congruence(self.S), rotate)

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Solve for :math:`b`, which has as many entries as :math:`U` has rank."""
        U = self.U
        if g is not None:
            columns = (U / np.sqrt(g[:, None])).T
            self._factor(inner_products(columns, columns))
        values, b = self.B.solve(self.root.L.T @ (U.T @ E), lam, k)
        A = U @ self.root.solve(b)
        if g is not None:
            A /= g[:, None]
        A /= (length := np.sqrt(squared_norms(A.T)))
        return values, A, U @ (self.root.L @ b / length)


class _Root:
    """A pivoted Cholesky factor ``L @ L.T = C``, with as many columns as ``C`` has rank."""

    def __init__(self, C: Array) -> None:
        R, pivots, rank, _ = linalg.lapack.dpstrf(C.T, tol=1e-13 * C.diagonal().max())
        self.pivots = pivots - 1
        self.R = np.triu(R[:rank]) if rank else np.eye(1, len(C))
        self.L = self.R.T[np.argsort(self.pivots)]

    def congruence(self, S: Array) -> Array:
        """Return ``L.T @ S @ L`` for a symmetric ``S``."""
        if len(self.R) < len(S):
            return self.L.T @ S @ self.L
        lower = self.R.T  # LAPACK's routine for triangular factors takes a quarter of the work
        half = np.tril(linalg.lapack.dsygst(S[np.ix_(self.pivots, self.pivots)].T, lower, 2, 1)[0])
        return half + np.tril(half, -1).T

    def solve(self, b: Array) -> Array:
        """Return a ``w`` with ``L.T @ w = b``."""
        rank = len(self.R)
        w = np.zeros((len(self.L), b.shape[1]))
        w[self.pivots[:rank]] = linalg.solve_triangular(self.R[:, :rank], b, check_finite=False)
        return w


def fast_pencil(U: Matrix, kernel: Kernel | None, rotate: bool) -> Pencil:
    """Choose the smallest form of the problem. ``kernel=None`` is the primal problem.

    ``rotate`` promises many solves that differ only in ``E``.
    """
    n, d = U.shape
    tall = d < n and (kernel is None or kernel.name == "linear")
    order = d if tall else n
    cure = 'With kernel="linear" its order is the lesser of rows and columns.'
    require_memory(8 * order**2, f"An eigenproblem of order {order:,}", cure)
    if kernel is None:
        return StoredPencil(U, rotate) if tall else WidePencil(U, rotate)
    return TallPencil(U, rotate) if tall else StoredPencil(kernel(U), rotate)

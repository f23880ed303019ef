r"""Pose the eigenproblem of TCA, JDA and TJM in the fewest unknowns that the kernel allows.

.. math:: (F^\top EE^\top F + \lambda \operatorname{diag}(g))\, a = v\, F^\top H F a

:math:`F` is the rows :math:`U` themselves (primal) or their kernel matrix.
"""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.blocks.distances import column_means, inner_products, squared_norms
from transduct.blocks.kernels import Kernel
from transduct.scale.memory import dense, require_memory
from transduct.solvers.eigen import solve_dense_pencil, solve_pencil
from transduct.solvers.pca import scatter


class Components(NamedTuple):
    """The eigenvalues, the eigenvectors ``A`` of length 1, and the embedding ``Z = F @ A``."""

    values: Array
    A: Array
    Z: Array


class Pencil(Protocol):
    """The step that the literal and the fast routes take in their own ways."""

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Return the ``k`` smallest finite solutions. ``g`` is all ones by default."""


class LiteralPencil:
    """Build every matrix as the MATLAB code does, and call a dense solver."""

    def __init__(self, F: Array) -> None:
        self.F = F

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Mirror ``eigs(K*M*K' + lambda*G, K*H*K', k, 'SM')``."""
        F = self.F
        n, r = F.shape
        M, H, G = E @ E.T, np.eye(n) - 1 / n, np.diag(np.ones(r) if g is None else g)
        values, A = solve_dense_pencil(F.T @ M @ F + lam * G, F.T @ H @ F, k)
        return Components(values, A, F @ A)


class StoredPencil:
    """Keep :math:`F` and its scatter. If ``rotate``, diagonalise that: ``g`` must then be 1."""

    def __init__(self, F: Matrix, rotate: bool) -> None:
        self.F, self.B, self.rotation = F, scatter(F), None
        if rotate:
            self.B, self.rotation = _diagonalize(self.B)

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Solve in the columns of :math:`F`."""
        G, V = self.F.T @ E, self.rotation
        values, A = solve_pencil(
            G if V is None else V.T @ G, lam if g is None else lam * g, self.B, k
        )
        A = A if V is None else V @ A
        return Components(values, A, self.F @ A)


class WidePencil:
    """The primal problem with more columns than rows: every solution is in the rows' span."""

    def __init__(self, U: Matrix, rotate: bool) -> None:
        self.U, self.root = U, _Root(inner_products(U, U))
        self.inner = StoredPencil(self.root.L, rotate)

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Solve in an orthonormal basis of that span."""
        values, b, Z = self.inner.solve(E, lam, k)
        return Components(values, self.U.T @ self.root.solve(b), Z)


class TallPencil:
    r"""The linear kernel :math:`F = UU^\top` with more rows than columns. Nothing is n x n.

    Every solution is :math:`a = g^{-1} U w`. With :math:`U^\top g^{-1} U = LL^\top` and
    :math:`b = L^\top w`, the embedding is :math:`ULb` and the penalty is :math:`\lambda \|b\|^2`:
    the primal problem for the features :math:`UL`.
    """

    B: Array
    rotation: Array | None

    def __init__(self, U: Matrix, rotate: bool) -> None:
        self.U, self.S, mean = U, scatter(U), column_means(U)
        self._factor(self.S + U.shape[0] * np.outer(mean, mean))
        if rotate:
            self.B, self.rotation = _diagonalize(self.B)

    def _factor(self, C: Array) -> None:
        self.root = _Root(C)
        self.B, self.rotation = self.root.congruence(self.S), None

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Solve for :math:`b`, which has as many entries as :math:`U` has rank."""
        U = self.U
        if g is not None:
            columns = (U / np.sqrt(g[:, None])).T
            self._factor(inner_products(columns, columns))
        G, V = self.root.L.T @ (U.T @ E), self.rotation
        values, b = solve_pencil(G if V is None else V.T @ G, lam, self.B, k)
        b = b if V is None else V @ b
        A = U @ self.root.solve(b)
        if g is not None:
            A /= g[:, None]
        A /= (length := np.sqrt(squared_norms(A.T)))
        return Components(values, A, U @ (self.root.L @ b / length))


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


def _diagonalize(B: Array) -> tuple[Array, Array]:
    """Keep the null space too: the MMD term can draw an eigenvector into it."""
    values, V = linalg.eigh(B, driver="evd", check_finite=False)
    return np.maximum(values, 0), V


def make_pencil(U: Matrix, kernel: Kernel | None, solver: str, rotate: bool) -> Pencil:
    """Choose the route. ``kernel=None`` is the primal problem.

    ``rotate`` promises many solves that differ only in ``E``.
    """
    n, d = U.shape
    tall = d < n and (kernel is None or kernel.name == "linear")
    order = max(n, d if kernel is None else n) if solver == "literal" else d if tall else n
    require_memory(
        8 * order**2,
        f"An eigenproblem of order {order:,}",
        'With kernel="linear" and solver="auto" its order is the lesser of rows and columns.',
    )
    if solver == "literal":
        return LiteralPencil(dense(U) if kernel is None else kernel(U))
    if kernel is None:
        return StoredPencil(U, rotate) if tall else WidePencil(U, rotate)
    return TallPencil(U, rotate) if tall else StoredPencil(kernel(U), rotate)

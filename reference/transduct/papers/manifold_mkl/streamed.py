"""The fast route for kernels that are too large to store: each product computes them afresh.

Nothing stands in for the kernels. But a round costs as much as an SVM, so with many labels the
rounds find the kernel weights from some of them, and one last classifier learns from all.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from transduct._types import Array
from transduct.blocks.graphs import laplacian, neighbor_graph
from transduct.papers.manifold_mkl import equations as eq
from transduct.papers.manifold_mkl.fast import FastRoute
from transduct.papers.manifold_mkl.literal import Setup, Term
from transduct.scale.kernels import Cached
from transduct.scale.policy import ONE_DUAL, kernel_bank, sample_rows
from transduct.scale.search import search_neighbors
from transduct.scale.tiles import Tiles, products

#: With more labels than the first number, the kernel weights are found from about the second.
MANY_LABELS, WEIGHING_LABELS = 5000, 2000
#: Single precision supports a relative duality gap of this number's square.
_LEAST_TOL = 1e-4


def fast_route(
    problem: eq.Problem, setup: Setup, tol: float, n_landmarks: Any, random_state: Any
) -> FastRoute:
    """Stream the kernels if they cannot be stored, and share their columns and so their tiles."""
    n = setup.X.shape[0]
    too_large = n_landmarks == "auto" and n > kernel_bank(setup.M, n).stored_rows
    stream = too_large and len(setup.groups) == 1 and setup.M > 1 and tol >= _LEAST_TOL
    return (StreamedRoute if stream else FastRoute)(problem, setup, tol, n_landmarks, random_state)


@dataclass(frozen=True, eq=False)
class _Deformed:
    """The matrix ``(K - U.T @ E) / r_A``, in the form in which SMO reads a kernel on demand."""

    K: Cached
    U: Array
    E: Array
    r_A: float

    def __len__(self) -> int:
        return len(self.K)

    def block(self, rows: Array) -> Array:
        Q = self.K.block(rows)
        if len(self.U):
            Q -= self.U[:, rows].T @ self.E[:, rows]
        Q /= self.r_A
        return Q

    def __matmul__(self, a: Array) -> Array:
        return (self.K @ a - self.U.T @ (self.E @ a)) / self.r_A


class StreamedRoute(FastRoute):
    """The steps of :class:`FastRoute` for the hinge loss, with no stored kernel."""

    def _build(self, setup: Setup, l: int, n_landmarks: Any, random_state: Any) -> None:
        [self.columns] = setup.groups
        self.X, self.stored = setup.X[:, self.columns], False
        self.kernels = setup.make_kernels(self.X, None)
        W = neighbor_graph(*search_neighbors(setup.X, setup.n_neighbors))
        self.L, self.weighing = laplacian(W, setup.normalized), l > MANY_LABELS

    def _first_rows(self) -> Array:
        if not self.weighing:
            return super()._first_rows()
        Y, l = self.problem.Y, len(self.problem.Y)
        rows = []
        for signs, count in zip(*np.unique(Y, axis=0, return_counts=True), strict=True):
            members, none = np.flatnonzero((signs == Y).all(axis=1)), np.zeros(count, dtype=bool)
            share = 1 + count * WEIGHING_LABELS // l
            rows.append(members[sample_rows(self.X[members], none, none, share)])
        return np.sort(np.concatenate(rows))

    def _missing_rows(self, F: Array) -> Array:
        return self.rows[:0] if self.weighing else super()._missing_rows(F)

    def _allowed_gap(self) -> float:
        """Beside many labels' loss the graph is a small term, and a direction costs seconds."""
        return self.tol if len(self.problem.Y) > MANY_LABELS else self.tol**2

    def with_all_labels(self, d: Array) -> eq.Solution:
        """End the weighing, and solve problem (24) for its weights ``d`` on every labelled row."""
        l = len(self.problem.Y)
        self.approximation = f"kernel weights from {len(self.rows):,} of {l:,} labelled rows"
        self.weighing, self.rows = False, np.arange(l)
        return self.classifier(d)

    def _products(self, A: Array) -> Array:
        rows = np.flatnonzero(A.any(axis=1))
        return products(self.kernels, np.eye(len(self.kernels)), self.X, self.X[rows], A[rows])

    def _dual_kernel(self, d: Array) -> Any:
        X, r = self.X[self.rows], len(self.rows)
        if r <= ONE_DUAL.stored_rows:
            return Tiles(self.kernels, X, X).write(d, np.arange(r), None, np.empty((r, r)))
        cached = Cached(self.kernels, X, d)
        cached.fill(np.arange(r))  # the classes' threads then only read it
        return cached

    def _deformed(self, K: Any, U: Array, E: Array) -> Any:
        if isinstance(K, Cached):
            return _Deformed(K, U, E, self.problem.r_A)
        return super()._deformed(K, U, E)

    def terms(self, d: Array, a: Array) -> list[Term]:
        rows = np.flatnonzero(a.any(axis=1))
        return [(self.columns, _Sum(self.kernels, self.X[rows], d, a[rows]))]


@dataclass(frozen=True, eq=False)
class _Sum:
    """The function with the weights ``a`` on ``basis``, for the kernels mixed by ``d``."""

    kernels: list
    basis: Any
    d: Array
    a: Array

    def __call__(self, X: Any) -> Array:
        return products(self.kernels, self.d[None], X, self.basis, self.a)[0]

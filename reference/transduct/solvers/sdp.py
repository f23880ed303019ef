"""The semidefinite programme that places points at given distances, and its dual bound."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, eigsh

from transduct._types import Array, Matrix
from transduct.scale.spanning import adjacency

#: Up to this many points, a dense eigenvalue takes about a second.
_DENSE_POINTS = 2000
#: The scatter around any point bounds the trace, so shortest paths from this many will do.
_ROOTS = 200


@dataclass(frozen=True, eq=False)
class DiagonalPlusLowRank:
    r"""The matrix :math:`\operatorname{diag}(a) + B \operatorname{diag}(\text{signs}) B^\top`."""

    a: Array
    B: Array
    signs: Array

    def __matmul__(self, Z: Array) -> Array:
        product = self.B @ (self.signs[:, None] * (self.B.T @ Z))
        product += self.a[:, None] * Z
        return product

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.diag(self.a) + (self.B * self.signs) @ self.B.T

    def diagonal(self) -> Array:
        return self.a + self.B**2 @ self.signs


@dataclass(frozen=True, eq=False)
class DistanceSDP:
    r"""A programme in the Gram matrix :math:`C = ZZ^\top` of :math:`m` points.

    .. math:: \min_{C \succeq 0} \operatorname{tr}(CM) \quad \text{subject to} \quad Cw = 0, \quad
              C_{ii} + C_{jj} - 2C_{ij} = d_{ij}^2 \text{ on the edges}

    Attributes
    ----------
    M : DiagonalPlusLowRank of shape (m, m)
        With :math:`M\mathbf 1 = 0`, so that moving all points together costs nothing.
    mass : ndarray of shape (m,)
        The weights :math:`w`: how many rows lie at each point.
    edges : ndarray of shape (e, 2)
        They must join all points.
    d2 : ndarray of shape (e,)
        The squared lengths, all positive.
    """

    M: DiagonalPlusLowRank
    mass: Array
    edges: Array
    d2: Array

    def incidence(self) -> Matrix:
        """Return the matrix that takes points to the edges between them."""
        e, ends = len(self.edges), self.edges.ravel()
        entries = (np.tile([1.0, -1.0], e), ends, 2 * np.arange(e + 1))
        return sparse.csr_array(entries, shape=(e, len(self.mass)))

    def centred(self, Z: Array) -> Array:
        return Z - self.mass @ Z / self.mass.sum()

    def objective(self, Z: Array) -> float:
        return float(np.vdot(Z, self.M @ Z))

    def residual(self, Z: Array) -> float:
        """Return the norm of the errors in the squared lengths, relative to that of the lengths."""
        i, j = self.edges.T
        return float(linalg.norm(((Z[i] - Z[j]) ** 2).sum(axis=1) - self.d2) / linalg.norm(self.d2))

    def size(self, objective: float) -> float:
        """Return what a gap is relative to: the objective or, near 0, the cost of one edge."""
        return max(abs(objective), self.d2.mean() * np.abs(self.M.diagonal()).mean(), 1e-300)


class Embedding(NamedTuple):
    """The centred points ``Z``, and how well they solve a :class:`DistanceSDP`.

    ``gap`` is the objective minus a lower bound on the optimum, relative to the objective. It can
    be negative, where ``Z`` gains by missing the constraints.
    """

    Z: Array
    objective: float
    residual: float
    gap: float
    n_iter: int
    converged: bool


def trace_bound(problem: DistanceSDP) -> float:
    """Bound the points' scatter: two points are at most their shortest path apart."""
    w, m = problem.mass, len(problem.mass)
    roots = np.arange(0, m, max(m // _ROOTS, 1))
    graph = adjacency(problem.edges, m, np.sqrt(problem.d2))
    scatter = csgraph.dijkstra(graph, directed=False, indices=roots) ** 2 @ w
    over_pairs = w @ scatter / (2 * w.sum()) if len(roots) == m else np.inf
    return float(min(scatter.min(), over_pairs))


def dual_bound(problem: DistanceSDP, y: Array) -> float:
    r"""Bound the optimum from below, given any multipliers ``y`` of the edges.

    .. math:: \sum_e y_e d_e^2 + T \min(0, \lambda_{\min}(S)), \qquad
              S = M - \sum_{e = ij} y_e (e_i - e_j)(e_i - e_j)^\top

    :math:`T` is the :func:`trace_bound`. Past 2,000 points the eigenvalue comes from Lanczos's
    method, less its residual, which is an estimate and no proof.
    """
    E, scale, m = problem.incidence(), problem.mass[:, None] ** -0.5, len(problem.mass)
    stress = E.T @ (E * y[:, None])
    if m <= _DENSE_POINTS:
        S = scale * (np.asarray(problem.M) - stress) * scale.T
        least = linalg.eigvalsh(S, subset_by_index=(0, 0))[0]
    else:
        shift = np.abs(problem.M.diagonal()).max() + abs(stress).sum(axis=1).max()

        def shifted(v: Array) -> Array:  # ARPACK's tolerance is relative, so keep away from 0
            z = scale * v.reshape(m, 1)
            return (scale * (problem.M @ z - stress @ z)).ravel() - shift * v.ravel()

        operator, start = LinearOperator((m, m), shifted, dtype=float), np.cos(np.arange(m))
        (value,), v = eigsh(operator, 1, which="SA", tol=1e-5, v0=start)
        least = value + shift - linalg.norm(shifted(v) - value * v.ravel())
    return float(y @ problem.d2 + trace_bound(problem) * min(least, 0.0))

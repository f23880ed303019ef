r"""A :class:`~transduct.solvers.sdp.DistanceSDP` on a tree, in time linear in its size.

Write each edge as its length times a unit vector. Every choice of those vectors, the rows of
:math:`U`, meets the constraints, and the objective is :math:`\operatorname{tr}(U^\top Q U)`. The
matrix :math:`Q` is never formed: it is applied, and tested for definiteness, by sweeps along the
tree. Points are numbered from the root, so edge :math:`i` joins point :math:`i` to its parent.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from transduct._jit import compiled
from transduct._types import Array
from transduct.blocks.distances import squared_norms
from transduct.scale.memory import require_memory
from transduct.scale.spanning import adjacency
from transduct.solvers.lbfgs import MEMORY, minimize
from transduct.solvers.sdp import DiagonalPlusLowRank, DistanceSDP, Embedding

#: The proof is tried after 10, 20, ... steps of L-BFGS, and then after every this many.
_LONGEST_RUN = 100


@compiled(fastmath=True)
def _place(parent: Array, d: Array, U: Array) -> Array:
    """Walk out from the root, adding each edge to its parent's position."""
    Z = np.zeros(U.shape)
    for i in range(1, len(parent)):
        z, above, u = Z[i], Z[parent[i]], U[i]
        for k in range(len(z)):
            z[k] = above[k] + d[i] * u[k]
    return Z


@compiled(fastmath=True)
def _gather(parent: Array, passed: Array, F: Array) -> Array:
    """Walk in from the leaves, adding the share ``passed`` of each row to its parent's."""
    for i in range(len(parent) - 1, 0, -1):
        f, above = F[i], F[parent[i]]
        for k in range(len(f)):
            above[k] += passed[i] * f[k]
    return F


@compiled(error_model="numpy")
def _pivots(parent: Array, a: Array, weight: Array) -> Array:
    """Eliminate diag(a) plus the tree's weighted Laplacian, leaves first: nothing fills in."""
    diagonal, pivots = a.copy(), np.ones(len(a))
    for i in range(len(parent) - 1, 0, -1):
        pivots[i] = diagonal[i] + weight[i]
        diagonal[parent[i]] += diagonal[i] * weight[i] / pivots[i]
    return pivots


@compiled(fastmath=True)
def _solve(parent: Array, d: Array, pivots: Array, weight: Array, G: Array) -> Array:
    """Solve with the matrix that ``_pivots`` eliminated, with both sides given edge by edge."""
    X, Z = np.zeros(G.shape), np.zeros(G.shape)
    for i in range(len(parent) - 1, 0, -1):
        x, g, below, above = X[i], G[i], Z[i], Z[parent[i]]
        for k in range(len(x)):
            x[k] = (below[k] + g[k] / d[i]) / pivots[i]
            above[k] += below[k] - (pivots[i] - weight[i]) * x[k]
    Z[0] = 0.0
    for i in range(1, len(parent)):
        x, z, above, kept = X[i], Z[i], Z[parent[i]], 1 - weight[i] / pivots[i]
        for k in range(len(x)):
            move = x[k] - kept * above[k]
            z[k], x[k] = above[k] + move, move / d[i]
    return X


@compiled(fastmath=True)
def _tangent(G: Array, U: Array, scale: Array) -> Array:
    """Remove from each row of ``G`` its part along that of ``U``, and scale what is left."""
    T = np.empty(G.shape)
    for i in range(len(G)):
        t, g, u, along = T[i], G[i], U[i], 0.0
        for k in range(len(t)):
            along += g[k] * u[k]
        for k in range(len(t)):
            t[k] = scale[i] * (g[k] - along * u[k])
    return T


@dataclass(frozen=True, eq=False)
class Tree:
    """The problem in the edges' directions. ``d`` holds their lengths, with 0 for the root."""

    parent: Array
    d: Array
    M: DiagonalPlusLowRank

    def by_edge(self, F: Array) -> Array:
        """Sum the rows of ``F`` beyond each edge, times its length. This overwrites ``F``."""
        _gather(self.parent, np.ones(len(F)), F)
        F *= self.d[:, None]
        return F

    def times_Q(self, U: Array) -> Array:
        return self.by_edge(self.M @ _place(self.parent, self.d, U))

    def objective(self, V: Array) -> tuple[float, Array]:
        """Return the objective at the directions of the rows of ``V``, and its gradient."""
        inverse = squared_norms(V) ** -0.5
        U = V * inverse[:, None]
        G = self.times_Q(U)
        return float(np.vdot(U, G)), _tangent(G, U, 2 * inverse)

    def edge_weights(self, y: Array) -> Array:
        """Turn multipliers of the unit vectors into weights of the tree's Laplacian."""
        return np.append(0.0, y[1:] / self.d[1:] ** 2)

    def preconditioner(self, U: Array, multipliers: Array) -> Callable[[Array], Array]:
        """Invert the Hessian's part that lives on the tree, made positive."""
        weight, half = self.edge_weights(multipliers), np.full(len(U), 0.5**0.5)
        pivots = _pivots(self.parent, np.maximum(self.M.a, 0), weight)
        return lambda G: _tangent(
            _solve(self.parent, self.d, pivots, weight, _tangent(G, U, half)), U, half
        )

    def proves(self, y: Array) -> bool:
        """Tell whether Q - diag(y) is positive definite, so that nothing beats sum(y).

        That matrix is congruent to one on the tree plus a few outer products. Sylvester's law of
        inertia counts its negative eigenvalues from the pivots and a small Schur complement.
        """
        weight = self.edge_weights(-y)
        pivots = _pivots(self.parent, self.M.a, weight)
        if not (np.isfinite(pivots).all() and pivots.all()):
            return False
        B = _gather(self.parent, weight / pivots, self.M.B.copy())[1:]
        schur = -np.diag(self.M.signs) - B.T @ (B / pivots[1:, None])
        negative = np.sum(pivots < 0) + np.sum(np.linalg.eigvalsh(schur) < 0)
        return bool(negative == np.sum(self.M.signs > 0))

    def gap(self, y: Array, shares: Array, guess: float) -> float:
        """Find, to 10%, the least total by which ``y`` must be lowered to prove its bound."""
        low, high = np.log(guess) - 12, np.log(guess)
        while not self.proves(y - np.exp(high) * shares):
            low, high = high, high + 2
        while high - low > 0.1:
            middle = (low + high) / 2
            proved = self.proves(y - np.exp(middle) * shares)
            low, high = (low, middle) if proved else (middle, high)
        return float(np.exp(high))


def rooted(problem: DistanceSDP) -> tuple[Tree, Array]:
    """Hang the tree from its centroid. Also return each point's new number."""
    m = len(problem.mass)
    graph, root = adjacency(problem.edges, m), 0
    for _ in range(2):
        order, before = csgraph.breadth_first_order(graph, root, directed=False)
        before[root], number = root, np.argsort(order)
        parent = number[before[order]]
        beyond = _gather(parent, np.ones(m), np.ones((m, 1)))[:, 0]
        root = order[np.flatnonzero(beyond > m / 2)[-1]]
    d = np.zeros(m)
    d[number[problem.edges].max(axis=1)] = np.sqrt(problem.d2)
    M = DiagonalPlusLowRank(problem.M.a[order], problem.M.B[order], problem.M.signs)
    return Tree(parent, d, M), number


def solve_on_tree(
    problem: DistanceSDP, tol: float, max_iter: int, rng: np.random.RandomState
) -> Embedding:
    """Turn the edges by L-BFGS until the relative duality gap is proved to be below ``tol``.

    At the optimum the slack matrix is a tree's plus k outer products, so its null space, and with
    it the rank of the solution, is generically at most about k. One more column is used.
    """
    tree, number = rooted(problem)
    m, rank = len(number), len(tree.M.signs) + 1
    require_memory((2 * MEMORY + 12) * m * rank, f"Placing {m:,} rows", "Use fewer rows.")
    own = tree.by_edge(tree.M.a[:, None].copy())[:, 0] * tree.d
    diagonal = own + tree.by_edge(tree.M.B.copy()) ** 2 @ tree.M.signs  # of Q
    U, n_iter, run = rng.normal(size=(m, rank)), 0, 10
    while True:
        U /= np.sqrt(squared_norms(U))[:, None]
        G = tree.times_Q(U)
        y, norm = np.einsum("ij,ij->i", G, U), np.sqrt(squared_norms(G))
        size = problem.size(y.sum())
        floor = 1e-9 * size / m
        # The tolerance is shared among the multipliers. They are least certain on the edges with a
        # large gradient, and on those where part of it is still tangent to the sphere.
        tangent = np.sqrt(np.maximum(norm**2 - y**2, 0)) + floor
        shares = ((norm + floor) / (norm + floor).sum() + tangent / tangent.sum()) / 2
        converged = n_iter > 0 and tree.proves(y - tol * size * shares)
        if converged or n_iter >= max_iter:
            break
        precondition = tree.preconditioner(U, norm + 0.1 * np.maximum(diagonal, 0) + floor)
        # The proof above judges the result, whatever made the descent stop.
        U, steps, _ = minimize(tree.objective, U, precondition, min(run, max_iter - n_iter))
        n_iter, run = n_iter + steps, min(run + 10, _LONGEST_RUN)

    Z = problem.centred(_place(tree.parent, tree.d, U)[number])
    gap = tree.gap(y, shares, tol * size) / size
    return Embedding(Z, float(y.sum()), problem.residual(Z), gap, n_iter, converged)

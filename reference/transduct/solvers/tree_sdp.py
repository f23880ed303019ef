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
def _pivots(parent: Array, a: Array, stiffness: Array) -> Array:
    """Eliminate diag(a) plus the tree's weighted Laplacian, leaves first: nothing fills in."""
    load, pivots = a.copy(), np.ones(len(a))
    for i in range(len(parent) - 1, 0, -1):
        pivots[i] = load[i] + stiffness[i]
        load[parent[i]] += load[i] * stiffness[i] / pivots[i]
    return pivots


@compiled(fastmath=True)
def _solve(parent: Array, d: Array, pivots: Array, stiffness: Array, G: Array) -> Array:
    """Solve with the matrix that ``_pivots`` eliminated, for forces and moves given by edge."""
    X, Z = np.zeros(G.shape), np.zeros(G.shape)
    for i in range(len(parent) - 1, 0, -1):
        x, g, below, above = X[i], G[i], Z[i], Z[parent[i]]
        for k in range(len(x)):
            x[k] = (below[k] + g[k] / d[i]) / pivots[i]
            above[k] += below[k] - (pivots[i] - stiffness[i]) * x[k]
    Z[0] = 0.0
    for i in range(1, len(parent)):
        x, z, above, held = X[i], Z[i], Z[parent[i]], 1 - stiffness[i] / pivots[i]
        for k in range(len(x)):
            move = x[k] - held * above[k]
            z[k], x[k] = above[k] + move, move / d[i]
    return X


@compiled(fastmath=True)
def _across(G: Array, U: Array, scale: Array) -> Array:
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
        return float(np.vdot(U, G)), _across(G, U, 2 * inverse)

    def per_area(self, y: Array) -> Array:
        return np.append(0.0, y[1:] / self.d[1:] ** 2)

    def preconditioner(self, U: Array, tension: Array) -> Callable[[Array], Array]:
        """Invert the Hessian's part that lives on the tree, made positive."""
        stiffness, half = self.per_area(tension), np.full(len(U), 0.5**0.5)
        pivots = _pivots(self.parent, np.maximum(self.M.a, 0), stiffness)
        return lambda G: _across(
            _solve(self.parent, self.d, pivots, stiffness, _across(G, U, half)), U, half
        )

    def proves(self, y: Array) -> bool:
        """Tell whether Q - diag(y) is positive definite, so that nothing beats sum(y).

        That matrix is congruent to one on the tree plus a few outer products. Sylvester's law of
        inertia counts its negative eigenvalues from the pivots and a small Schur complement.
        """
        stiffness = self.per_area(-y)
        pivots = _pivots(self.parent, self.M.a, stiffness)
        if not (np.isfinite(pivots).all() and pivots.all()):
            return False
        B = _gather(self.parent, stiffness / pivots, self.M.B.copy())[1:]
        schur = -np.diag(self.M.signs) - B.T @ (B / pivots[1:, None])
        negative = np.sum(pivots < 0) + np.sum(np.linalg.eigvalsh(schur) < 0)
        return bool(negative == np.sum(self.M.signs > 0))

    def gap(self, y: Array, blame: Array, guess: float) -> float:
        """Find, to 10%, the least total by which ``y`` must be lowered to prove its bound."""
        low, high = np.log(guess) - 12, np.log(guess)
        while not self.proves(y - np.exp(high) * blame):
            low, high = high, high + 2
        while high - low > 0.1:
            middle = (low + high) / 2
            low, high = (low, middle) if self.proves(y - np.exp(middle) * blame) else (middle, high)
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
        y, force = np.einsum("ij,ij->i", G, U), np.sqrt(squared_norms(G))
        size = problem.size(y.sum())
        floor = 1e-9 * size / m
        # The multipliers are least sure on the edges that bear most, or that still want to turn.
        turning = np.sqrt(np.maximum(force**2 - y**2, 0)) + floor
        blame = ((force + floor) / (force + floor).sum() + turning / turning.sum()) / 2
        converged = n_iter > 0 and tree.proves(y - tol * size * blame)
        if converged or n_iter >= max_iter:
            break
        precondition = tree.preconditioner(U, force + 0.1 * np.maximum(diagonal, 0) + floor)
        # The proof above judges the result, whatever made the descent stop.
        U, steps, _ = minimize(tree.objective, U, precondition, min(run, max_iter - n_iter))
        n_iter, run = n_iter + steps, min(run + 10, _LONGEST_RUN)

    Z = problem.centred(_place(tree.parent, tree.d, U)[number])
    gap = tree.gap(y, blame, tol * size) / size
    return Embedding(Z, float(y.sum()), problem.residual(Z), gap, n_iter, converged)

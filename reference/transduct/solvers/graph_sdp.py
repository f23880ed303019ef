"""A :class:`~transduct.solvers.sdp.DistanceSDP` on any connected graph, in low rank.

The Gram matrix is factored as in Burer and Monteiro (2003), and the lengths are enforced by an
augmented Lagrangian.
"""

from functools import partial

import numpy as np

from transduct._jit import compiled
from transduct._types import Array
from transduct.scale.memory import require_memory
from transduct.solvers.lbfgs import MEMORY, minimize
from transduct.solvers.sdp import DistanceSDP, Embedding, dual_bound

#: The multipliers are updated after at most this many steps of L-BFGS.
_STEPS_PER_UPDATE = 150


@compiled(fastmath=True)
def _add_constraints(
    Z: Array, edges: Array, d2: Array, y: Array, penalty: Array, G: Array
) -> Array:
    """Add half the gradient of the constraints' terms to ``G``; return the lengths' errors."""
    errors = np.empty(len(edges))
    for e in range(len(edges)):
        p, q, g, h = Z[edges[e, 0]], Z[edges[e, 1]], G[edges[e, 0]], G[edges[e, 1]]
        length = 0.0
        for k in range(len(p)):
            length += (p[k] - q[k]) ** 2
        errors[e] = length - d2[e]
        multiplier = penalty[e] * errors[e] - y[e]
        for k in range(len(p)):
            g[k] += multiplier * (p[k] - q[k])
            h[k] -= multiplier * (p[k] - q[k])
    return errors


def _lagrangian(problem: DistanceSDP, y: Array, penalty: Array, Z: Array) -> tuple[float, Array]:
    G = problem.M @ Z
    objective = np.vdot(Z, G)
    errors = _add_constraints(Z, problem.edges, problem.d2, y, penalty, G)
    return objective + errors @ (penalty * errors / 2 - y), 2 * G


def solve_on_graph(
    problem: DistanceSDP, start: Array, tol: float, max_iter: int, rng: np.random.RandomState
) -> Embedding:
    """Move the points ``start`` until the residual, and the objective's change, are below ``tol``.

    The rank is that of ``start``, and grows whenever the lengths cannot be met in it.
    """
    m, unit = len(problem.mass), problem.d2.mean()
    weight = np.abs(problem.M.diagonal()).mean() or 1.0
    y, penalty = np.zeros(len(problem.d2)), 10 * weight / (problem.d2 + 0.1 * unit)
    enough_rank = np.sqrt(2 * len(y)) + 1  # some optimum has no more (Barvinok and Pataki)
    Z, n_iter, converged, stalls = start, 0, False, 0
    objective, residual = np.inf, np.inf

    def noise(columns: int) -> Array:
        require_memory((2 * MEMORY + 8) * m * columns * 2, f"Placing {m:,} rows", "Use fewer rows.")
        return rng.normal(scale=0.05 * np.sqrt(unit / columns), size=(m, columns))

    Z = Z + noise(Z.shape[1])
    while not converged and n_iter < max_iter:
        by_edge = np.repeat(2 * penalty * problem.d2 / Z.shape[1] + np.abs(y), 2)
        curvature = np.bincount(problem.edges.ravel(), by_edge) + np.abs(problem.M.diagonal())
        precondition = partial(np.multiply, 0.5 / curvature[:, None])
        function = partial(_lagrangian, problem, y, penalty)
        enough = 1e-4 * tol * problem.size(objective) if n_iter else 0.0
        Z, steps, _ = minimize(
            function, Z, precondition, min(_STEPS_PER_UPDATE, max_iter - n_iter), enough
        )
        errors = _add_constraints(Z, problem.edges, problem.d2, y, penalty, np.zeros(Z.shape))
        y = y - penalty * errors

        before, residual_before = objective, residual
        objective, residual, n_iter = problem.objective(Z), problem.residual(Z), n_iter + steps
        # To first order, the lengths' errors change the objective by y @ errors. On a rigid frame y
        # never settles, so that term is dropped once the residual is well below tol.
        uncertainty = abs(objective - before)
        if residual > tol / 5:
            uncertainty = max(uncertainty, abs(y @ errors))
        converged = residual <= tol and uncertainty <= tol * problem.size(objective) / 3
        if residual > max(0.7 * residual_before, tol):
            penalty, stalls = 2 * penalty, stalls + 1
            if stalls % 4 == 0 and Z.shape[1] < enough_rank:
                Z = np.hstack([Z, noise(Z.shape[1] // 2 + 1)])
    gap = (objective - dual_bound(problem, y)) / problem.size(objective)
    return Embedding(problem.centred(Z), objective, residual, gap, n_iter, converged)

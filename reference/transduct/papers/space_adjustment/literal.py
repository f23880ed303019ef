"""Problem (13), stated as in YALMIP and solved by SCS."""

from typing import Any

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.matlab.yalmip import Diagnostics, optimize, sdpvar
from transduct.papers.space_adjustment import equations as eq
from transduct.scale.memory import require_memory
from transduct.solvers.sdp import DistanceSDP, Embedding, assess

#: SCS needs an eigendecomposition in each of many thousand steps, and rarely finishes past this.
MOST_POINTS = 150
#: The bound from SCS's multipliers overstates the gap several times, even on a tree.
LOOSENESS = 10


def printed_problem(M: Array, edges: Array, d2: Array, epsilon: float) -> Diagnostics:
    """Hand problem (13) to SCS exactly as it is printed. It has no solution."""
    C = sdpvar(len(M))
    constraints = [
        C >> 0,
        C @ np.ones(len(M)) == -epsilon,
        eq.squared_lengths(C, edges) + 2 * epsilon == d2,
    ]
    return optimize(constraints, (C @ M).trace(), eps_infeas=1e-4, max_iters=20_000)


def solve_by_scs(problem: DistanceSDP, tol: float, max_iter: int) -> Embedding:
    """Solve the repaired problem (13)."""
    C, n = sdpvar(len(problem.mass)), problem.mass.sum()
    distances = eq.squared_lengths(C, problem.edges) == problem.d2
    constraints = [C >> 0, C @ problem.mass == 0, distances]
    objective = (C @ problem.M).trace() / n  # SCS takes fewer steps at this scale
    result = optimize(constraints, objective, eps=tol / 100, max_iters=max_iter)
    if C.value is None:
        raise RuntimeError(f'SCS ended with "{result.info}". Use solver="auto".')
    values, vectors = linalg.eigh(C.value)
    Z = vectors * np.sqrt(np.maximum(values, 0))
    found = assess(problem, Z, -n * distances.dual_value, result.iterations, result.problem == 0)
    # SCS can call a point optimal that is far off, if the lengths are of very different sizes.
    has_loops = len(problem.edges) >= len(problem.mass)
    proved = found.residual <= tol and (has_loops or found.gap <= LOOSENESS * tol)
    return found._replace(converged=found.converged and proved)


def literal_step(
    X: Matrix, terms: eq.Terms, links: eq.Links, tol: float, max_iter: int, rng: Any
) -> Embedding:
    """Build the dense cost, add up the rows that share a point, and call SCS."""
    n, mass = len(links.point), np.bincount(links.point).astype(float)
    if len(mass) > MOST_POINTS:
        raise ValueError(
            f'solver="literal" takes at most {MOST_POINTS} distinct rows, because SCS does not '
            f'converge on more, and X has {len(mass):,}. Use solver="auto".'
        )
    require_memory(6 * n * n, f"The cost matrix of {n:,} rows", 'Use solver="auto".')
    P = np.eye(len(mass))[links.point]
    HP = P - P.mean(axis=0)
    M = HP.T @ eq.cost_matrix(terms) @ HP
    return solve_by_scs(DistanceSDP(M, mass, links.edges, links.d2), tol, max_iter)

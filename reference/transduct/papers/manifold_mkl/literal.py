"""The classifier for fixed kernel weights, from dense matrices and ``svmtrain``."""

from collections.abc import Callable

import numpy as np

from transduct._types import Array
from transduct.papers.manifold_mkl import equations as eq
from transduct.scale.memory import require_memory
from transduct.solvers.dual import Solution, solve_by_quadprog, solve_by_svmtrain


def dense_step(
    problem: eq.Problem, d: Array, solve_duals: Callable[[Array], list[Solution]]
) -> eq.Expansion:
    """Solve problem (24) for the weights ``d``, through an n x n linear system."""
    l, n = len(problem.Y), problem.L.shape[0]
    require_memory(
        3 * n * (n + l), f"A dense solve on {n:,} rows", 'Use solver="auto" with n_landmarks=1200.'
    )
    K = eq.combined_kernel(problem.grams, d)
    G = eq.expansion_matrix(K, problem.L, l, problem.r_A, problem.r_I)
    solutions = solve_duals(eq.deformed_kernel(K, G))
    a = G @ np.column_stack([solution.a[:l] for solution in solutions])
    b = np.array([solution.b for solution in solutions])
    return eq.Expansion(a, b, np.stack([K_m @ a for K_m in problem.grams]))


class LiteralStep:
    """Call it on weights ``d`` to get the best classifier for them, by the papers' tools."""

    def __init__(self, problem: eq.Problem, tol: float) -> None:
        self.problem, self.tol = problem, tol

    def __call__(self, d: Array) -> eq.Expansion:
        return dense_step(self.problem, d, self._solve_duals)

    def _solve_duals(self, Q: Array) -> list[Solution]:
        p = self.problem
        duals = [eq.dual_problem(Q, y, p.C, p.loss, p.bias) for y in p.Y.T]
        if p.loss == "hinge" and p.bias:
            return [solve_by_svmtrain(dual, self.tol / 10) for dual in duals]
        return [solve_by_quadprog(dual) for dual in duals]

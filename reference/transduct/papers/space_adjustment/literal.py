"""The steps as MATLAB code takes them: problem (13) through YALMIP's calls, then ``svmtrain``."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist, pdist, squareform

from transduct._types import Array, Matrix
from transduct.matlab.libsvm import SVMModel, svmpredict, svmtrain
from transduct.matlab.yalmip import Diagnostics, optimize, sdpvar
from transduct.papers.space_adjustment import equations as eq
from transduct.scale.memory import dense, require_memory

#: SCS needs an eigendecomposition in each of many thousand steps, and rarely finishes past this.
MOST_POINTS = 150
#: The bound from SCS's multipliers overstates the gap several times, even on a tree.
LOOSENESS = 10


@dataclass(frozen=True)
class LiteralRoute:
    """Dense matrices, SciPy's spanning tree, SCS and LIBSVM."""

    tol: float
    max_iter: int

    def spanning_tree(self, X: Matrix) -> tuple[Array, Array]:
        X, (n, d) = dense(X), X.shape
        if (n_points := len(np.unique(X, axis=0))) > MOST_POINTS:
            raise ValueError(
                f'solver="literal" takes at most {MOST_POINTS} distinct rows, because SCS does not '
                f'converge on more, and X has {n_points:,}. Use solver="auto".'
            )
        require_memory(n * (6 * n + d), f"The cost matrix of {n:,} rows", 'Use solver="auto".')
        d2 = pdist(X, "sqeuclidean")
        # SciPy reads a distance of 0 as no edge, so it gets ranks. The lowest index wins a tie.
        ranks = 1 + np.argsort(np.argsort(d2, kind="stable"))
        i, j = csgraph.minimum_spanning_tree(squareform(ranks)).nonzero()
        return np.column_stack([i, j]), squareform(d2)[i, j]

    def solve(self, terms: eq.Terms, links: eq.Links) -> eq.Solution:
        # Equal rows are one point, so C has a row for each point, and M adds up their costs.
        is_at = np.eye(links.points.shape[0])[links.point]  # 1 if this row is at that point
        mass, centred = is_at.sum(axis=0), is_at - is_at.mean(axis=0)
        M = centred.T @ eq.cost_matrix(terms) @ centred

        C = sdpvar(len(M))
        distances = eq.squared_lengths(C, links.edges) == links.d2
        constraints = [C >> 0, C @ mass == 0, distances]
        trace = (C @ M).trace()
        result = optimize(constraints, trace, eps=self.tol / 100, max_iters=self.max_iter)
        if C.value is None:
            raise RuntimeError(f'SCS ended with "{result.info}". Use solver="auto".')
        values, vectors = linalg.eigh(C.value)
        Z = vectors * np.sqrt(np.maximum(values, 0))
        Z -= mass @ Z / mass.sum()

        # SCS can call a point optimal that is far off, if the lengths are of very different sizes.
        objective = np.trace(Z @ Z.T @ M)
        errors = eq.squared_lengths(Z @ Z.T, links.edges) - links.d2
        residual = linalg.norm(errors) / linalg.norm(links.d2)
        bound = eq.dual_bound(M, mass, links, -distances.dual_value)
        cost_of_an_edge = links.d2.mean() * np.abs(M.diagonal()).mean()
        gap = (objective - bound) / (max(abs(objective), cost_of_an_edge) or 1.0)
        has_loops = len(links.edges) >= len(M)  # the bound is then too loose to judge by
        proved = residual <= self.tol and (has_loops or gap <= LOOSENESS * self.tol)
        converged = result.problem == 0 and proved
        return eq.Solution(Z, objective, residual, gap, result.iterations, converged)

    def train_svm(self, X_prime: Array, y: Array, cost: float, gamma: float) -> eq.Decision:
        order = np.argsort(y, kind="stable")  # LIBSVM numbers the classes as it meets them
        model = svmtrain(y[order], X_prime[order], f"-t 2 -g {gamma} -c {cost} -e 1e-4")
        return partial(decision_values, model)

    def nearest(self, X: Matrix, k: int, among: Matrix | None = None) -> tuple[Array, Array]:
        D2 = cdist(dense(X), dense(X if among is None else among), "sqeuclidean")
        order = np.argsort(D2, kind="stable")
        near = order[:, 1 : k + 1] if among is None else order[:, :k]  # a row is nearest to itself
        return near, np.take_along_axis(D2, near, axis=1)


def decision_values(model: SVMModel, X_prime: Array) -> Array:
    """Call ``svmpredict``, and turn its values so that they favour a pair's second class."""
    return -svmpredict(np.zeros(len(X_prime)), X_prime, model)[2]


def printed_problem(M: Array, edges: Array, d2: Array, epsilon: float) -> Diagnostics:
    """Check that problem (13) has no solution as it is printed. No fit calls this."""
    C = sdpvar(len(M))
    constraints = [
        C >> 0,
        C @ np.ones(len(M)) == -epsilon,
        eq.squared_lengths(C, edges) + 2 * epsilon == d2,
    ]
    return optimize(constraints, (C @ M).trace(), eps_infeas=1e-4, max_iters=20_000)

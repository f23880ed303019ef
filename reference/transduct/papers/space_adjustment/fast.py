"""The steps through their structure: problem (13) is solved without any n x n matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils.extmath import randomized_svd

from transduct._types import Array, Matrix
from transduct.blocks.distances import squared_norms
from transduct.blocks.kernels import Kernel
from transduct.blocks.labels import one_hot
from transduct.blocks.mmd import marginal_vector
from transduct.papers.space_adjustment.equations import Decision, Links, Solution, Terms
from transduct.scale.policy import ONE_DUAL, store_or_stream
from transduct.scale.search import search_neighbors
from transduct.scale.spanning import spanning_tree
from transduct.scale.tiles import tiled
from transduct.solvers.graph_sdp import solve_on_graph
from transduct.solvers.sdp import DiagonalPlusLowRank, DistanceSDP
from transduct.solvers.svm import solve_pairs
from transduct.solvers.tree_sdp import solve_on_tree

#: With these columns beyond what the edges and the cost call for, the rank seldom has to grow.
SPARE_COLUMNS = 8


@dataclass(frozen=True)
class FastRoute:
    """Borůvka's spanning tree, the low-rank solvers and SMO."""

    tol: float
    max_iter: int
    random_state: int | None

    spanning_tree = staticmethod(spanning_tree)
    nearest = staticmethod(search_neighbors)

    def solve(self, terms: Terms, links: Links) -> Solution:
        problem, rng = factored_problem(terms, links), check_random_state(self.random_state)
        if len(problem.edges) < len(problem.mass):
            return Solution(*solve_on_tree(problem, self.tol, self.max_iter, rng))
        start = principal_start(problem, links.points, rng)
        return Solution(*solve_on_graph(problem, start, self.tol, self.max_iter, rng))

    def train_svm(self, X_prime: Array, y: Array, cost: float, gamma: float) -> Decision:
        kernel = Kernel("rbf", gamma)
        K = store_or_stream(ONE_DUAL, kernel, X_prime)
        a, b = solve_pairs(K, y, np.full(len(y), cost), tol=1e-4)
        return tiled(kernel.expansion(X_prime, a, b))


def factored_problem(terms: Terms, links: Links) -> DistanceSDP:
    r"""Pose the problem with :math:`L = vv^\top`, :math:`\omega = YY^\top` and H for I."""
    n = len(terms.y)
    Y = one_hot(terms.y, terms.y.max() + 1)
    a = terms.label_weight * Y @ Y.sum(axis=0) - terms.beta
    B = np.column_stack([marginal_vector(terms.source), np.ones(n), Y])
    weights = np.array([terms.domain_weight, terms.beta / n, *[-terms.label_weight] * Y.shape[1]])
    B, signs = (B * np.sqrt(np.abs(weights)))[:, weights != 0], np.sign(weights[weights != 0])
    merge = sparse.csr_array((np.ones(n), (links.point, np.arange(n))))
    M = DiagonalPlusLowRank(merge @ a, merge @ B, signs)
    return DistanceSDP(M, merge.sum(axis=1), links.edges, links.d2)


def principal_start(problem: DistanceSDP, points: Matrix, rng: np.random.RandomState) -> Array:
    """Project the points on their principal directions, and restore the edges' total length."""
    m, d = points.shape
    rank = min(2 * len(problem.edges) // m + len(problem.M.signs) + SPARE_COLUMNS, m)
    points = points if sparse.issparse(points) else problem.centred(points)
    V, s, _ = randomized_svd(points, min(rank, d), random_state=rng)
    start = np.pad(V * s, ((0, 0), (0, rank - len(s))))
    return start * np.sqrt(problem.d2.sum() / squared_norms(problem.incidence() @ start).sum())

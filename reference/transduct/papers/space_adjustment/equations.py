"""Equations 1 to 13 of Azimifar et al., as dense matrices.

Equation (1) stacks the labelled and the unlabelled rows, which here may come in any order, and
equation (3) names their unknown kernel matrix ``C``. Functions of ``C`` take an array or an
``sdpvar``.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from transduct._types import Array, Matrix
from transduct.blocks.distances import mean_distance
from transduct.blocks.neighbors import nearest_neighbors

#: An eigenvalue below this share of the largest counts as 0.
ROUNDING_ERROR = 1e-12
#: Whitening would blow up what a solver leaves undone, so there the share is this large.
SOLVER_ERROR = 1e-3


class Terms(NamedTuple):
    """What the objective depends on: each row's domain and class (or -1), and three weights."""

    source: Array
    y: Array
    domain_weight: float
    label_weight: float
    beta: float


class Links(NamedTuple):
    """The distances that problem (13) keeps."""

    points: Matrix  # the distinct rows
    point: Array  # for each row, its number among the points
    edges: Array  # pairs of points
    d2: Array  # the squared length of each edge


class Solution(NamedTuple):
    """The kernel C = Z @ Z.T of the points, and how well it solves problem (13)."""

    Z: Array
    objective: float
    residual: float
    gap: float
    n_iter: int
    converged: bool


def domain_matrix(source: Array, printed: bool = False) -> Array:
    r"""Build L of equation (4), for which equation (5), trace(C @ L), is the gap of equation (2).

    .. math:: L = vv^\top, \quad v_i = 1/s \text{ (source)}, \; -1/t \text{ (target)}

    The paper has :math:`n` in place of :math:`t`, which ``printed`` restores.
    """
    n, s = len(source), source.sum()
    if s in (0, n):  # with one domain there is no gap
        return np.zeros((n, n))
    v = np.where(source, 1 / s, -1 / (n if printed else n - s))
    return np.outer(v, v)


def same_class(y: Array) -> Array:
    """Build omega of equation (9): 1 between labelled rows of one class, else 0."""
    return ((y[:, None] == y) & (y >= 0)).astype(float)


def degrees(omega: Array) -> Array:
    """Build Omega of equation (10): each row's sum, on the diagonal."""
    return np.diag(omega.sum(axis=1))


def cost_matrix(terms: Terms) -> Array:
    r"""Build the M for which trace(C @ M) is the objective of problems (12) and (13).

    .. math:: M = L + \Omega - \omega - \beta I

    The first three terms are equation (11); the paper's weights on them are 1. Problems (6) and (7)
    are the case ``label_weight = 0``.
    """
    L, omega = domain_matrix(terms.source), same_class(terms.y)
    error = terms.domain_weight * L + terms.label_weight * (degrees(omega) - omega)
    return error - terms.beta * np.eye(len(L))


def squared_lengths(C: Any, edges: Array) -> Any:
    """Return the left side of the distance constraints in problems (12) and (13)."""
    i, j = edges.T
    return C[i, i] + C[j, j] - 2 * C[i, j]


def neighbor_edges(X: Matrix, n_neighbors: int = 1) -> tuple[Array, Array]:
    """List the printed constraints: each row to its nearest, with the squared distance."""
    near, d2 = nearest_neighbors(X, n_neighbors)
    rows = np.repeat(np.arange(len(near)), near.shape[1])
    return distinct_edges(np.column_stack([rows, near.ravel()]), d2.ravel())


def distinct_edges(edges: Array, d2: Array) -> tuple[Array, Array]:
    """Keep each edge once, whichever way round it is listed."""
    edges, first = np.unique(np.sort(edges, axis=1), axis=0, return_index=True)
    return edges, d2[first]


def connected_links(X: Matrix, tree: tuple[Array, Array], n_neighbors: int = 1) -> Links:
    """Repair the printed constraints: merge equal rows, and join the parts by the spanning tree.

    ``tree`` holds the edges of the minimum spanning tree of ``X``, and their squared lengths. It
    already links every row to a nearest one.
    """
    edges, d2 = tree
    i, j = edges[d2 == 0].T
    equal = sparse.coo_matrix((np.ones(len(i)), (i, j)), shape=(X.shape[0], X.shape[0]))
    point = csgraph.connected_components(equal, directed=False)[1]
    points = X[np.unique(point, return_index=True)[1]]
    edges, d2 = point[edges[d2 > 0]], d2[d2 > 0]
    if n_neighbors > 1 and len(edges):
        more, more_d2 = neighbor_edges(points, n_neighbors)
        edges, d2 = distinct_edges(np.vstack([edges, more]), np.append(d2, more_d2))
    return Links(points, point, edges, d2)


def dual_bound(M: Array, mass: Array, links: Links, multipliers: Array) -> float:
    r"""Bound the optimum of problem (13) from below, given any multipliers of the edges.

    .. math:: \sum_e \lambda_e d_e^2 + T \min(0, \operatorname{eig}_{\min} S), \qquad
              S = M - \sum_{e = ij} \lambda_e (e_i - e_j)(e_i - e_j)^\top

    ``mass`` counts the rows at each point. :math:`T` bounds the rows' scatter, since no two points
    are further apart than the shortest path between them.
    """
    i, j = links.edges.T
    E = np.eye(len(M))[i] - np.eye(len(M))[j]
    least = linalg.eigvalsh(M - E.T @ np.diag(multipliers) @ E, np.diag(mass))[0]
    graph = sparse.csr_matrix((np.sqrt(links.d2), (i, j)), shape=M.shape)
    around_each = csgraph.shortest_path(graph, directed=False) ** 2 @ mass
    T = min(around_each.min(), mass @ around_each / (2 * mass.sum()))
    return multipliers @ links.d2 + T * min(0, least)


def principal_components(
    Z: Array, n_components: int | None, epsilon: float = 0.0, whiten: bool = False
) -> Array:
    """Project on the leading eigenvectors of C = Z @ Z.T + epsilon * H, as in section 3.3.

    With ``whiten``, return the eigenvectors themselves, as the paper's Table 1 has it.
    """
    V, s, _ = linalg.svd(Z, full_matrices=False)
    nonzero = s**2 > (SOLVER_ERROR if whiten else ROUNDING_ERROR) * s[0] ** 2
    k = n_components or max(np.count_nonzero(nonzero), 1)
    V, s, nonzero = V[:, :k], s[:k], nonzero[:k]
    V *= np.where(np.sum(V**3, axis=0) < 0, -1, 1)  # an eigenvector's sign is arbitrary
    return V * (nonzero if whiten else np.sqrt(s**2 + epsilon * nonzero))


def kernel_width(Z: Array, labeled: Array, gamma: float | str) -> float:
    """Turn the parameter ``gamma`` into a number for the SVM on the embedded rows ``Z``."""
    if gamma in ("scale", "labeled"):
        rows = Z[labeled] if gamma == "labeled" else Z
        return float(1 / (rows.var(axis=0).sum() or 1.0))
    return mean_distance(Z) ** -2 if gamma == "mean" else float(gamma)


# Checks: no fit calls these.


def mean_gap(Z: Array, source: Array) -> float:
    """Check equation (5) against equation (2), the squared distance between the domains' means."""
    return float(np.sum((Z[source].mean(axis=0) - Z[~source].mean(axis=0)) ** 2))


def class_spread(C: Array, y: Array) -> float:
    """Check equation (8), the sum of the squared distances over ordered pairs of one class."""
    omega = same_class(y)
    return float(np.trace(C @ (2 * degrees(omega) - 2 * omega)))

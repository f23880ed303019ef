"""Equations 1 to 13 of Azimifar et al., as dense matrices.

The method moves the n rows of ``X`` to new places, the rows of ``Z``. The unknown is their kernel
matrix ``C = Z @ Z.T`` of equation (3), which a semidefinite programme finds: problem (13). An SVM
then learns from ``X_prime``, the leading principal components of ``Z``.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from transduct._types import Array, Matrix
from transduct.blocks.distances import mean_distance

#: An eigenvalue below this share of the largest counts as 0.
ROUNDING_ERROR = 1e-12
#: Whitening would blow up what a solver leaves undone, so there the share is this large.
SOLVER_ERROR = 1e-3

#: A trained SVM. For each row and each pair of classes, a positive value favours the second class.
Decision = Callable[[Array], Array]


class Terms(NamedTuple):
    """What the objective of problem (13) depends on."""

    source: Array  # True for a source row, and False for a target row
    y: Array  # each row's class, counted from 0, or -1 if it has no label
    domain_weight: float
    label_weight: float
    beta: float  # the reward for variance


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
    residual: float  # the relative error of the squared distances
    gap: float  # how far the objective may be above the optimum, relative to its size
    n_iter: int
    converged: bool


def domain_matrix(source: Array) -> Array:
    r"""Build L of equation (4), for which equation (5), trace(C @ L), is the gap of equation (2).

    .. math:: L = vv^\top, \quad v_i = 1/s \text{ (source)}, \; -1/t \text{ (target)}

    There are s source rows and t target rows. The paper prints n where equation (2) needs t.
    """
    s, t = source.sum(), (~source).sum()
    v = np.where(source, 1 / s, -1 / t) if s and t else np.zeros(s + t)  # one domain has no gap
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
    """Return the left side of the distance constraints, for an array or an ``sdpvar`` C."""
    i, j = edges.T
    return C[i, i] + C[j, j] - 2 * C[i, j]


def tree_links(X: Matrix, edges: Array, d2: Array) -> Links:
    """Keep the distances along a minimum spanning tree of ``X``, and merge equal rows into a point.

    The paper links each row to its nearest, which leaves loose pieces that can drift apart without
    end. The tree has those links too, and joins the pieces.
    """
    i, j = edges[d2 == 0].T
    equal = sparse.coo_matrix((np.ones(len(i)), (i, j)), shape=(X.shape[0], X.shape[0]))
    point = csgraph.connected_components(equal, directed=False)[1]
    points = X[np.unique(point, return_index=True)[1]]
    return Links(points, point, point[edges[d2 > 0]], d2[d2 > 0])


def with_neighbors(links: Links, near: Array, d2: Array) -> Links:
    """Also link each point i to the points ``near[i]``, at the squared distances ``d2[i]``."""
    more = np.column_stack([np.repeat(np.arange(len(near)), near.shape[1]), near.ravel()])
    edges, once = np.unique(np.sort(np.vstack([links.edges, more])), axis=0, return_index=True)
    return links._replace(edges=edges, d2=np.append(links.d2, d2)[once])


def dual_bound(M: Array, mass: Array, links: Links, multipliers: Array) -> float:
    r"""Bound the optimum of problem (13) from below, given any multipliers of the edges.

    .. math:: \lambda^\top d^2 + T \min\big(0, \operatorname{eig}_{\min}
              (M - E^\top \operatorname{diag}(\lambda) E)\big)

    Each row of E is +1 and -1 at the ends of an edge, and ``mass`` counts the rows at each point.
    T bounds the trace of the rows' kernel matrix, since no two points are further apart than the
    shortest path between them. This only judges a solver's answer, and is not in the paper.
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
    """Project on the leading eigenvectors of C = Z @ Z.T, as in section 3.3.

    ``epsilon`` is added to the nonzero eigenvalues. With ``whiten``, return the eigenvectors
    themselves, as the paper's Table 1 has it.
    """
    V, singular_values, _ = linalg.svd(Z, full_matrices=False)
    eigenvalues = singular_values**2
    nonzero = eigenvalues > (SOLVER_ERROR if whiten else ROUNDING_ERROR) * eigenvalues[0]
    k = n_components or max(np.count_nonzero(nonzero), 1)
    V, eigenvalues, nonzero = V[:, :k], eigenvalues[:k], nonzero[:k]
    V *= np.where(np.sum(V**3, axis=0) < 0, -1, 1)  # an eigenvector's sign is arbitrary
    return V * (nonzero if whiten else np.sqrt(eigenvalues + epsilon * nonzero))


def svm_gamma(X_prime: Array, labeled: Array, gamma: float | str) -> float:
    """Turn the parameter ``gamma`` into the number in the SVM's kernel exp(-gamma * distance^2)."""
    if gamma in ("scale", "labeled"):
        rows = X_prime[labeled] if gamma == "labeled" else X_prime
        return float(1 / (rows.var(axis=0).sum() or 1.0))
    return mean_distance(X_prime) ** -2 if gamma == "mean" else float(gamma)


# Checks: no fit calls these.


def mean_gap(Z: Array, source: Array) -> float:
    """Check equation (5) against equation (2), the squared distance between the domains' means."""
    return float(np.sum((Z[source].mean(axis=0) - Z[~source].mean(axis=0)) ** 2))


def class_spread(C: Array, y: Array) -> float:
    """Check equation (8), the sum of the squared distances over ordered pairs of one class."""
    omega = same_class(y)
    return float(np.trace(C @ (2 * degrees(omega) - 2 * omega)))

"""The Euclidean minimum spanning tree, without the matrix of all distances."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from transduct._types import Array, Matrix
from transduct.blocks.distances import squared_distances, total_variance
from transduct.blocks.neighbors import nearest_neighbors
from transduct.scale.memory import batches
from transduct.scale.search import search_neighbors

_CANDIDATES = 16


def adjacency(edges: Array, n: int, weights: Array | None = None) -> Matrix:
    """Return the n x n sparse matrix with an entry for each row of ``edges``."""
    weights = np.ones(len(edges)) if weights is None else weights
    return sparse.csr_array((weights, tuple(edges.T.astype(np.int32))), shape=(n, n))


def spanning_tree(X: Matrix) -> tuple[Array, Array]:
    """Join the rows by the shortest possible tree, in Borůvka's rounds.

    In each round every part but the largest takes its shortest way out. Each row remembers a few
    candidates, so most rounds compute few distances. The lowest index wins a tie.

    Returns
    -------
    edges : ndarray of shape (n - 1, 2)
    squared_lengths : ndarray of shape (n - 1,)
        Exactly 0 between equal rows.
    """
    n, unit = X.shape[0], total_variance(X)
    near, d2 = search_neighbors(X, _CANDIDATES)
    part, edges, lengths = np.arange(n), np.zeros((0, 2), dtype=int), np.zeros(0)
    while len(edges) < n - 1:
        seeking = part != np.bincount(part).argmax()
        ways_out = np.where(part[near] != part[:, None], d2, np.inf)
        best = np.full(n, np.inf)
        np.minimum.at(best, part, ways_out.min(axis=1))
        spent = np.isinf(ways_out).all(axis=1) & (d2[:, -1] * (1 + 1e-9) < best[part])
        stale = np.flatnonzero(seeking & spent)
        for batch in batches(len(stale), n):
            rows = stale[batch]
            D2 = squared_distances(X[rows], X)
            D2[part[rows, None] == part] = np.inf
            near[rows], d2[rows] = nearest_neighbors(X[rows], near.shape[1], X, D2)
            ways_out[rows] = d2[rows]

        rounded = (ways_out / unit).astype(np.float32)  # so that rounding errors break no tie
        rows = np.flatnonzero(seeking)
        rows = rows[np.argsort(rounded[rows].min(axis=1), kind="stable")]
        rows = rows[np.unique(part[rows], return_index=True)[1]]
        choice = rounded[rows].argmin(axis=1)
        edges = np.vstack([edges, np.column_stack([rows, near[rows, choice]])])
        lengths = np.append(lengths, d2[rows, choice])

        # Two parts may choose each other, or tie in a ring: the later edge is dropped.
        forest = csgraph.minimum_spanning_tree(adjacency(edges, n, 1.0 + np.arange(len(edges))))
        kept = np.sort(forest.data).astype(int) - 1
        edges, lengths = edges[kept], lengths[kept]
        part = csgraph.connected_components(forest, directed=False)[1]
    return edges, lengths

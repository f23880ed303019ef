"""Nearest-neighbour graphs and their Laplacians, as sparse matrices."""

import numpy as np
from scipy import sparse

from transduct._types import Array, Matrix
from transduct.blocks.neighbors import nearest_neighbors


def heat_width(squared_lengths: Array) -> float:
    """Return the width of the heat weights: the mean of the links' nonzero lengths."""
    lengths = np.sqrt(squared_lengths[squared_lengths > 0])
    return float(lengths.mean()) if lengths.size else 1.0


def heat_weights(squared_lengths: Array, h: float) -> Array:
    r"""Return :math:`e^{-d^2 / 2h^2}` for links of squared length :math:`d^2`."""
    return np.exp(-squared_lengths / (2 * h**2))


def symmetric_graph(neighbors: Array, weights: Array) -> Matrix:
    """Link row ``i`` to ``neighbors[i]`` with ``weights[i]``, keeping a link if either end does."""
    n, k = neighbors.shape
    V = sparse.csr_array((weights.ravel(), neighbors.ravel(), k * np.arange(n + 1)), shape=(n, n))
    return V.maximum(V.T).tocsr()


def neighbor_graph(neighbors: Array, d2: Array, weights: str = "heat") -> Matrix:
    """Link each row to its ``neighbors``, which lie at the squared distances ``d2``."""
    w = heat_weights(d2, heat_width(d2)) if weights == "heat" else np.ones_like(d2)
    return symmetric_graph(neighbors, w)


def knn_graph(
    X: Matrix, n_neighbors: int, weights: str = "heat", D2: Array | None = None
) -> Matrix:
    r"""Build the weight matrix :math:`W` of the nearest-neighbour graph.

    .. math:: W_{ij} = e^{-\|x_i - x_j\|^2 / 2h^2}
              \text{ if either row is among the other's nearest, else } 0

    Parameters
    ----------
    X : array or sparse matrix of shape (n, d)
    n_neighbors : int
    weights : {"heat", "binary"}
        The formula above, with :math:`h` the mean length of a link, or 1 on every link.
    D2 : ndarray of shape (n, n), optional
        The squared distances, if the caller has them.
    """
    return neighbor_graph(*nearest_neighbors(X, n_neighbors, D2=D2), weights)


def laplacian(W: Matrix, normalized: bool = False) -> Matrix:
    r"""Build the graph Laplacian, for which :math:`f^\top L f = \sum_{i<j} W_{ij} (f_i - f_j)^2`.

    .. math:: L = D - W, \quad D = \operatorname{diag}(W \mathbf 1), \qquad
              \text{normalised: } D^{-1/2} L D^{-1/2}
    """
    degree = W.sum(axis=1)
    L = sparse.diags_array(degree) - W
    if normalized:
        scale = sparse.diags_array(np.where(degree > 0, degree, 1.0) ** -0.5)
        L = scale @ L @ scale
    return sparse.csr_array(L)

"""Harmonic functions on a graph (Zhu, Ghahramani and Lafferty 2003)."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.blocks.graphs import heat_weights, laplacian


def harmonic_solution(W: Matrix, labeled: Array, Y: Array) -> Array:
    r"""Make each unlabelled row the weighted mean of its neighbours.

    .. math:: F_u = L_{uu}^{-1} W_{ul} Y

    Parameters
    ----------
    W : sparse matrix of shape (n, n)
    labeled : ndarray of bool, shape (n,)
    Y : ndarray of shape (l, c)
        The values at the labelled rows.

    Returns
    -------
    F : ndarray of shape (n, c)
        A row that no path joins to a labelled row gets zeros.
    """
    F = np.zeros((len(labeled), Y.shape[1]))
    F[labeled] = Y
    L_uu = laplacian(W)[~labeled][:, ~labeled]
    inverse_degrees = 1 / np.maximum(L_uu.diagonal(), 1e-100)
    system = LinearOperator(L_uu.shape, L_uu.dot, dtype=float)
    jacobi = LinearOperator(L_uu.shape, inverse_degrees.__mul__, dtype=float)
    for column, inflow in zip(F.T, (W[~labeled][:, labeled] @ Y).T, strict=True):
        column[~labeled], unfinished = cg(system, inflow, rtol=1e-11, M=jacobi)
        if unfinished:
            residual = np.linalg.norm(L_uu @ column[~labeled] - inflow) / np.linalg.norm(inflow)
            message = f"The harmonic solve stopped at a relative residual of {residual:.2g}."
            warn(message, ConvergenceWarning)
    return F


def neighbor_mean(F: Array, neighbors: Array, d2: Array, h: float) -> Array:
    r"""Average ``F`` over each row's neighbours, which lie at the squared distances ``d2``.

    .. math:: f(x) = \sum_j w(x, x_j) F_j \Big/ \sum_j w(x, x_j)
    """
    w = heat_weights(d2 - d2[:, :1], h)  # the common factor would underflow for a far row
    return np.einsum("ik,ikc->ic", w / w.sum(axis=1, keepdims=True), F[neighbors])

"""What speeds up the descent on a metric :math:`W` under a log-determinant penalty."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from transduct._types import Array


def inverse_from_cholesky(R: Array) -> Array:
    """Invert ``R.T @ R``, in a third of the work of solving for the identity."""
    upper = linalg.lapack.dpotri(R)[0]
    return upper + np.triu(upper, 1).T


def pair_hessian(W: Array, scatter: Array, cost: float) -> tuple[Array, Array]:
    """Return axes in which the Hessian is nearly diagonal, and that diagonal.

    ``scatter`` is that of the pairs that break their bound, and each of them has the ``cost``.
    """
    R = linalg.cholesky(W)
    spread, axes = np.linalg.eigh(R @ scatter @ R.T)
    return R.T @ axes, 1 + cost * np.outer(spread, spread)


def preconditioner(V: Array | None, curvature: Array) -> Callable[[Array], Array]:
    """Return the inverse of a Hessian that is diagonal in the axes ``V``, by default W's own."""
    if V is None:
        return lambda G: G / curvature
    return lambda G: V @ (V.T @ G @ V / curvature) @ V.T

"""Ridge regression, and its normal equations under a change of low rank."""

import numpy as np
from scipy import linalg

from transduct._types import Array
from transduct.scale.hidden import HiddenRows


class RidgeSystem:
    """The matrix :math:`A = G + I/C`, factored once. ``G``'s lower triangle is read, then lost."""

    def __init__(self, G: Array, C: float | Array = 1.0) -> None:
        G[np.diag_indices_from(G)] += 1 / C
        try:
            self._factor = linalg.cho_factor(G, lower=True, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            raise ValueError(
                "The ridge is too small to be told from rounding error. Lower C, or the other "
                "weights in the objective."
            ) from None

    def solve(self, R: Array) -> Array:
        """Return :math:`A^{-1} R`."""
        return linalg.cho_solve(self._factor, R, check_finite=False)


def woodbury(solution: Array, U: Array, solved_U: Array, M: Array) -> Array:
    r"""Turn a solution for the matrix A into that for A + U M U', given the solution for U.

    .. math:: A^{-1} R - A^{-1} U\, (I + M U^\top A^{-1} U)^{-1} M U^\top A^{-1} R

    This form never inverts :math:`M`, which may be indefinite or singular.
    """
    small = np.eye(len(M)) + M @ (U.T @ solved_U)
    return solution - solved_U @ np.linalg.solve(small, M @ (U.T @ solution))


def ridge(H: Array, Y: Array, C: float) -> Array:
    r"""Solve ridge regression with the constant C, by the smaller of two equal systems.

    .. math:: B = (H^\top H + I/C)^{-1} H^\top Y = H^\top (H H^\top + I/C)^{-1} Y
    """
    if len(H) >= H.shape[1]:
        return RidgeSystem((H.T @ H).T, C).solve(H.T @ Y)
    return H.T @ RidgeSystem((H @ H.T).T, C).solve(Y)


def kernel_ridge(K: Array, Y: Array, cost: Array) -> tuple[Array, Array]:
    """Solve (K + diag(1 / cost)) a = Y, overwriting ``K``. Return a and the fitted values Ka."""
    a = RidgeSystem(K.T, cost).solve(Y)
    return a, Y - a / cost[:, None]


def weighted_ridge(H: HiddenRows, Y: Array, cost: Array) -> Array:
    r"""Minimise :math:`\|B\|^2 + \sum_i c_i \|h_i B - y_i\|^2`, on any number of rows."""
    if H.shape[0] < H.shape[1]:
        root = np.sqrt(cost)[:, None]
        return ridge(root * H.whole(), root * Y, 1.0)
    G = H.gram(cost if np.ptp(cost) else float(cost[0]))
    return RidgeSystem(G).solve(H.sums(cost[:, None] * Y))

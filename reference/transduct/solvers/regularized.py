r"""Solve ARRLS's system :math:`((P + EE^\top) K + \sigma I) B = Y` for many thin :math:`E`."""

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.scale.memory import dense


class KernelSystem:
    """Factor the system without :math:`E` once, and add each :math:`E` by Woodbury's identity."""

    def __init__(self, K: Array, P: Matrix, sigma: float, Y: Array) -> None:
        transposed = (P @ K).T  # in column order, so that LAPACK makes no copy
        transposed[np.diag_indices(len(K))] += sigma
        self.K, self.lu = K, linalg.lu_factor(transposed, overwrite_a=True, check_finite=False)
        self.B, self.F = self._without_mmd(Y)

    def _without_mmd(self, Y: Array) -> tuple[Array, Array]:
        B = linalg.lu_solve(self.lu, Y, trans=1, check_finite=False)
        return B, (B.T @ self.K).T

    def solve(self, E: Array) -> tuple[Array, Array]:
        """Return :math:`B`, and the training rows' scores :math:`KB`."""
        W, KW = self._without_mmd(E)
        correction = np.linalg.solve(np.eye(E.shape[1]) + E.T @ KW, E.T @ self.F)
        return self.B - W @ correction, self.F - KW @ correction


class FeatureSystem:
    r"""The same system for :math:`K = UU^\top`, with an unknown for each column of :math:`U`.

    If :math:`U` holds Nyström features, ``T`` turns their weights into the landmarks'.
    """

    def __init__(
        self, U: Matrix, P: Matrix, sigma: float, Y: Array, T: Array | None = None
    ) -> None:
        self.U, self.right, self.T = U, U.T @ Y, T
        self.left = dense(U.T @ (P @ U)) + sigma * np.eye(U.shape[1])

    def solve(self, E: Array) -> tuple[Array, Array]:
        """Return the weights, and the training rows' scores."""
        G = self.U.T @ E
        W = linalg.cho_solve(linalg.cho_factor(self.left + G @ G.T), self.right)
        return W if self.T is None else self.T @ W, self.U @ W

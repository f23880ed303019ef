"""The principal angles between two subspaces, and the geodesic that joins them."""

from typing import NamedTuple

import numpy as np

from transduct._types import Array


class Geodesic(NamedTuple):
    r"""The shortest path between two subspaces: each :math:`p_i` turns towards :math:`q_i`.

    .. math:: \phi_i(t) = p_i \cos t\theta_i + q_i \sin t\theta_i, \qquad 0 \le t \le 1

    The columns of ``p`` and ``q`` are orthonormal together, except that :math:`q_i = 0` where
    the principal angle ``theta[i]`` is 0.
    """

    p: Array
    q: Array
    theta: Array

    def at(self, t: float) -> Array:
        """Return an orthonormal basis of the subspace at ``t``."""
        return self.p * np.cos(t * self.theta) + self.q * np.sin(t * self.theta)


def geodesic(P: Array, Q: Array) -> Geodesic:
    r"""Join the spans of two orthonormal bases of shape (d, k), by the SVD of :math:`P^\top Q`.

    .. math:: P^\top Q = B \operatorname{diag}(\cos\theta) V^\top, \quad p_i = P b_i, \quad
              q_i = (Q v_i - p_i \cos\theta_i) / \sin\theta_i
    """
    B, cosines, Vt = np.linalg.svd(P.T @ Q)
    p = P @ B
    away = Q @ Vt.T - p * cosines
    sines = np.linalg.norm(away, axis=0)  # more accurate for a small angle than 1 - cos^2
    sines[sines < 1e-7] = 0.0
    return Geodesic(p, away / np.where(sines > 0, sines, np.inf), np.arctan2(sines, cosines))


def geodesic_flow_factor(path: Geodesic) -> Array:
    r"""Return :math:`R`, of shape (d, 2k), such that :math:`RR^\top` is the geodesic flow kernel.

    .. math:: G = \int_0^1 \Phi(t) \Phi(t)^\top dt
              = \sum_i \tfrac{1 + r_i}2 u_i u_i^\top + \tfrac{1 - r_i}2 w_i w_i^\top,
              \qquad r_i = \frac{\sin\theta_i}{\theta_i}

    Here :math:`u_i = \phi_i(1/2)`, and :math:`w_i` is the direction in which it is moving.
    """
    p, q, theta = path
    r = np.sinc(theta / np.pi)
    w = q * np.cos(theta / 2) - p * np.sin(theta / 2)
    return np.hstack([path.at(0.5) * np.sqrt((1 + r) / 2), w * np.sqrt((1 - r) / 2)])

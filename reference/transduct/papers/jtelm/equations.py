"""The equations of Zang, Li, Ma and Ma (2023), reconstructed from the paper's prose.

An extreme learning machine (ELM) passes each row through L fixed random nodes, and fits only the
output weights ``B`` (L, c), with a column for each class. ``Hs`` and ``Ht`` hold the nodes' outputs
on the source and target rows. ``Y`` has a 1 in the column of each source row's class, and else 0.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from transduct._types import Array

#: Singular values below this share of the largest are rounding error.
RANK_TOLERANCE = 1e-8


class Settings(NamedTuple):
    """The constants of the equations, as :class:`~transduct.JTELM` describes them."""

    C: float
    alpha: float
    marginal: float
    gamma: float
    delta: float
    alignment: str | None


def elm_weights(H: Array, Y: Array, C: float) -> Array:
    r"""Solve for an ELM's output weights by ridge regression, equation (4).

    .. math:: B = (H^\top H + I/C)^{-1} H^\top Y
    """
    return linalg.solve(H.T @ H + np.eye(H.shape[1]) / C, H.T @ Y, assume_a="pos")


def marginal_scatter(Hs: Array, Ht: Array) -> Array:
    r"""Build the scatter of each row about the other domain's mean, for equation (6).

    .. math:: S = \sum_{i \in \text{source}} (h_i - \mu_t)^\top (h_i - \mu_t)
                + \sum_{i \in \text{target}} (h_i - \mu_s)^\top (h_i - \mu_s)

    The cross-domain mean approximation (CDMA) of the outputs :math:`HB` is
    :math:`\operatorname{tr}(B^\top S B)`. A domain that has no rows takes the other's mean.
    """
    mu_s = np.mean(Hs if len(Hs) else Ht, axis=0)
    mu_t = np.mean(Ht if len(Ht) else Hs, axis=0)
    D = np.vstack([Hs - mu_t, Ht - mu_s])
    return D.T @ D


def conditional_scatter(Hs: Array, ys: Array, Ht: Array, yt: Array) -> Array:
    """Add up that scatter within each class, for equation (7). ``yt`` holds pseudo-labels."""
    return np.asarray(sum(marginal_scatter(Hs[ys == j], Ht[yt == j]) for j in np.union1d(ys, yt)))


def cdma_weights(Hs: Array, Y: Array, S: Array, C: float, alpha: float) -> Array:
    r"""Solve for the first output weights, equation (11).

    .. math:: B_1 = (H_s^\top H_s + I/\lambda + \alpha S)^{-1} H_s^\top Y, \qquad \lambda = C
    """
    return linalg.solve(Hs.T @ Hs + np.eye(len(S)) / C + alpha * S, Hs.T @ Y, assume_a="pos")


def alignment_matrix(B1: Array, alignment: str) -> Array:
    r"""Build the P with which equation (9) aligns the first weights to the second, as P B.

    Read ``"raw"``, :math:`P = B_1 B_1^\top`. Read ``"orthonormal"``, an orthonormal basis of the
    columns of :math:`B_1` takes its place, so that :math:`P` projects on them.
    """
    Q = B1 if alignment == "raw" else linalg.orth(B1, RANK_TOLERANCE)
    return Q @ Q.T


def aligned_weights(Hs: Array, Y: Array, P: Array, gamma: float, delta: float) -> Array:
    r"""Solve for the second output weights, equation (17).

    They minimise :math:`\|H_s P B - Y\|^2 + \gamma \|B - P B\|^2 + \|B\|^2/\delta`. Stacking the
    first two terms, as after equation (15), makes this one more ridge regression:

    .. math:: A = \begin{bmatrix} H_s P \\ \sqrt\gamma\,(I - P) \end{bmatrix}, \quad
              T = \begin{bmatrix} Y \\ 0 \end{bmatrix}, \qquad
              B_2 = (A^\top A + I/\delta)^{-1} A^\top T
    """
    A = np.vstack([Hs @ P, np.sqrt(gamma) * (np.eye(len(P)) - P)])
    T = np.vstack([Y, np.zeros((len(P), Y.shape[1]))])
    return elm_weights(A, T, delta)


def unaligned_weights(B1: Array, gamma: float, delta: float) -> Array:
    r"""Minimise :math:`\gamma \|B - B_1\|^2 + \|B\|^2/\delta`, equation (12) before alignment."""
    return gamma / (gamma + 1 / delta) * B1

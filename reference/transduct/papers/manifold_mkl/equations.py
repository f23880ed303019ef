r"""The equations of Yang (2025), reconstructed from Algorithm 1 and the works that it cites.

There are :math:`n` rows, of which the first :math:`l` are labelled, :math:`M` kernels and
:math:`c` binary problems (one for two classes), which share the kernel weights :math:`d`.
:math:`K_m` is kernel m's matrix on all rows. :math:`L` is the Laplacian of a graph that links
nearby rows, so :math:`f^\top L f` is large when linked rows get different values of :math:`f`.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from transduct._types import Array, Matrix


class Problem(NamedTuple):
    """The labels ``Y``, of shape (l, c) and -1 or +1, and the constants of :func:`objective`.

    The paper has the hinge and a bias. "squared_hinge" and "squared" serve LapSVM and LapRLS.
    """

    Y: Array
    C: float
    r_A: float
    r_I: float
    loss: str = "hinge"
    bias: bool = True


class Solution(NamedTuple):
    r"""The classifier :math:`f = \sum_m d_m K_m a + b` (Theorem 1).

    ``a`` is (n, c), ``b`` is (c,), and ``Ka`` is (M, n, c) and holds each :math:`K_m a`.
    """

    a: Array
    b: Array
    Ka: Array


def combined_kernel(grams: Iterable[Array], d: Array) -> Array:
    r"""Combine the kernel matrices as :math:`K = \sum_m d_m K_m` (Algorithm 1, step 1)."""
    return np.asarray(sum(d_m * K_m for d_m, K_m in zip(d, grams, strict=True)))


def deformed_kernel(K: Array, L: Matrix, l: int, r_A: float, r_I: float) -> tuple[Array, Array]:
    r"""Fold the graph Laplacian L into a kernel Q between the labelled rows, which J selects.

    .. math:: G = (r_A I + r_I L K)^{-1} J^\top, \qquad Q = J K G

    Returns Q and G, which turns the dual's solution into :math:`a = G(y \circ \alpha)`.
    """
    G = np.linalg.solve(r_A * np.eye(len(K)) + r_I * L @ K, np.eye(len(K), l))
    Q = K[:l] @ G
    return (Q + Q.T) / 2, G  # Q is symmetric but for rounding


def dual_problem(Q: Array, y: Array, C: float, loss: str) -> tuple[Array, Array, Array]:
    r"""Return the matrix and the bounds of problem (24), an SVM dual with the kernel :math:`Q`.

    .. math:: \max_v \; y^\top v - \tfrac12 v^\top Q v, \qquad \mathbf 1^\top v = 0, \quad
              0 \le y_i v_i \le C, \qquad v = y \circ \alpha

    Squaring the hinge adds :math:`I / 2C` to :math:`Q` and lifts the bound :math:`C`. The squared
    error lifts the bound 0 too. Without a bias there is no equality.
    """
    if loss != "hinge":
        Q, C = Q + np.eye(len(y)) / (2 * C), np.inf
    least = -np.inf if loss == "squared" else 0.0
    return Q, np.where(y > 0, least, -C), np.where(y > 0, C, -least)


def outputs(d: Array, f: Solution) -> Array:
    r"""Evaluate :math:`f = \sum_m d_m K_m a + b` on the n training rows."""
    return np.tensordot(d, f.Ka, axes=1) + f.b


def squared_norms(d: Array, f: Solution) -> Array:
    r"""Measure each kernel's part :math:`f_m = d_m K_m a` of the classifier.

    .. math:: \|f_m\|^2 = d_m^2\, a^\top K_m a
    """
    return d**2 * np.maximum(np.tensordot(f.Ka, f.a, axes=2), 0.0)


def kernel_weights(squares: Array, p: float) -> Array:
    r"""Find the best weights for a fixed classifier, from its squared norms (Theorem 2).

    .. math:: d_m = \frac{\|f_m\|^{2/(p+1)}}{\big(\sum_k \|f_k\|^{2p/(p+1)}\big)^{1/p}}
    """
    if not squares.any():  # f is constant, and any weights will do
        squares = np.ones_like(squares)
    d = (squares / squares.max()) ** (1 / (p + 1))
    return d / np.linalg.norm(d, ord=p)


def objective(problem: Problem, L: Matrix, d: Array, f: Solution) -> float:
    r"""Evaluate what the method minimises.

    .. math:: C \sum_{i \le l} [1 - y_i f(x_i)]_+ + \frac{r_A}{2} \sum_m \frac{\|f_m\|^2}{d_m}
              + \frac{r_I}{2} f^\top L f

    The last term leaves the bias out, which changes nothing if :math:`L \mathbf 1 = 0`.
    """
    unbiased = outputs(d, f) - f.b
    shortfall = 1 - problem.Y * (unbiased[: len(problem.Y)] + f.b)
    hinge = np.maximum(0, shortfall)
    loss = {"hinge": hinge, "squared_hinge": hinge**2, "squared": shortfall**2}
    norm = np.sum(f.a * unbiased)  # the sum of d_m a'K_m a, which is defined even where d_m = 0
    roughness = np.sum(unbiased * (L @ unbiased))
    return float(
        problem.C * loss[problem.loss].sum() + problem.r_A / 2 * norm + problem.r_I / 2 * roughness
    )


# Checks: no fit calls these.


def rademacher_bound(traces: Array, l: int, p: float) -> float:
    r"""Check the Rademacher complexity of classifiers with :math:`\sum_m \|f_m\|^2/d_m \le 1`.

    .. math:: \frac1l \sqrt{\min_{r = 1, 2, \dots} \tfrac{23}{22}\, r\,
              M^{\max(0,\, 1/q - 1/r)}\, \big\|(\operatorname{tr} K_m)_m\big\|_r},
              \qquad \frac1p + \frac1q = 1

    The paper's own bound, which is local, is lost. This is the global one of Cortes, Mohri and
    Rostamizadeh (2010), for any :math:`p` by Hölder's inequality. Traces are over labelled rows.
    """
    M, inverse_q = len(traces), 1 - 1 / p
    candidates = [
        23 / 22 * r * M ** max(0.0, inverse_q - 1 / r) * np.linalg.norm(traces, ord=r)
        for r in range(1, int(np.log(M)) + 3)
    ]
    return float(np.sqrt(min(candidates)) / l)

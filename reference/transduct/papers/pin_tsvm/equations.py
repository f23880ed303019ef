r"""The equations of Singla, Ghosh and Shukla (2021), reconstructed from the paper's prose.

A *row* is one of the n rows of ``X``. A *sample* is a row with a sign y: each of the l labelled
rows gives one sample, and each of the u unlabelled rows gives two. A sample's *margin* is z = y f,
where f is the classifier's output. The hinge that bends at t is :math:`H_t(z) = \max(0, t - z)`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from transduct._types import Array, Matrix


class Loss(NamedTuple):
    """A difference of two hinges, :math:`p H_1(z) - q H_t(z) + r`. Call it on margins.

    The fields are numbers, or arrays that give each sample a loss of its own.
    """

    p: float | Array
    q: float | Array
    t: float | Array
    r: float | Array

    def __call__(self, z: Array) -> Array:
        return self.p * np.maximum(0, 1 - z) - self.q * np.maximum(0, self.t - z) + self.r


#: The SVM's loss, which has no concave part.
HINGE = Loss(p=1.0, q=0.0, t=0.0, r=0.0)
#: Where the ramp of an unlabelled sample turns flat by default.
RAMP_POINT = -0.3


def truncated_pinball(tau: float, s: float) -> Loss:
    r"""Return the truncated pinball loss, for tau from 0 to 1 and a positive s.

    .. math:: P(z) = (1 + \tau) H_1(z) - \tau H_{1+s}(z) + \tau s
    """
    return Loss(p=1 + tau, q=tau, t=1 + s, r=tau * s)


def ramp(t: float) -> Loss:
    r"""Return the ramp loss :math:`H_1(z) - H_t(z)`, which is flat for margins below ``t``."""
    return Loss(p=1.0, q=1.0, t=t, r=0.0)


@dataclass(frozen=True, eq=False)
class Problem:
    """One binary problem, as m = l + 2u samples, of which the labelled ones come first.

    Attributes
    ----------
    rows, y, C : ndarray of shape (m,)
        Each sample's row, sign and cost.
    loss : Loss
        Each sample's loss.
    unlabeled : ndarray of shape (u,)
        The unlabelled rows.
    balance : float
        What the balance constraint, equation (4), asks of the mean of f over those rows.
    """

    rows: Array
    y: Array
    C: Array
    loss: Loss
    unlabeled: Array
    balance: float

    @property
    def l(self) -> int:  # noqa: E743
        return len(self.y) - 2 * len(self.unlabeled)

    def margins(self, f: Array) -> Array:
        """Return z = y f for each sample, given ``f`` for each row."""
        return self.y * f[self.rows]


class Plane(NamedTuple):
    r"""The linear classifier :math:`f = Xw + b`, with its output ``f`` on every row."""

    w: Array
    b: float
    f: Array

    @property
    def squared_norm(self) -> float:
        return float(self.w @ self.w)


class KernelSum(NamedTuple):
    r"""The classifier :math:`f = Kc + b`. Its w is the rows' feature vectors, weighted by ``c``."""

    c: Array
    b: float
    f: Array

    @property
    def squared_norm(self) -> float:
        return float(self.c @ (self.f - self.b))  # c'Kc


def pose(
    signs: Array, C: float, C_star: float, labeled_loss: Loss, unlabeled_loss: Loss, share: float
) -> Problem:
    """List the samples: each unlabelled row (sign 0) enters once as +1 and once as -1.

    ``share`` is the expected share of positives among the unlabelled rows. The paper takes their
    share among the labelled rows, so that the balance is the mean label.
    """
    positive, negative, unlabeled = (np.flatnonzero(signs == sign) for sign in (1, -1, 0))
    blocks = [positive, negative, unlabeled, unlabeled]
    sizes = [len(block) for block in blocks]
    losses = np.repeat([labeled_loss, labeled_loss, unlabeled_loss, unlabeled_loss], sizes, axis=0)
    return Problem(
        rows=np.concatenate(blocks),
        y=np.repeat([1.0, -1.0, 1.0, -1.0], sizes),
        C=np.repeat(np.array([C, C, C_star, C_star], dtype=float), sizes),
        loss=Loss(*losses.T.copy()),
        unlabeled=unlabeled,
        balance=2 * share - 1,
    )


def objective(problem: Problem, theta: Plane | KernelSum) -> float:
    r"""Return the objective, equation (7).

    .. math:: J = \tfrac12\|w\|^2 + \sum_i C_i\, \text{loss}_i(z_i)
    """
    return float(theta.squared_norm / 2 + problem.C @ problem.loss(problem.margins(theta.f)))


def tangent(problem: Problem, f: Array) -> Array:
    r"""Return the slopes of the concave part at the outputs ``f``, equation (12).

    .. math:: \beta_i = q_i C_i \text{ if } z_i < t_i, \text{ else } 0
    """
    return problem.loss.q * problem.C * (problem.margins(f) < problem.loss.t)


def convex_bound(problem: Problem, beta: Array, theta: Plane | KernelSum) -> float:
    r"""Return what a round minimises, equation (13). Up to a constant it lies above :math:`J`.

    .. math:: \tfrac12\|w\|^2 + \sum_i p_i C_i H_1(z_i) + \sum_i \beta_i z_i
    """
    z = problem.margins(theta.f)
    convex_part = (problem.loss.p * problem.C) @ np.maximum(0, 1 - z)
    return float(theta.squared_norm / 2 + convex_part + beta @ z)


def dual_problem(problem: Problem, beta: Array) -> tuple[Array, Array, Array]:
    r"""Return zeta and the bounds on a in the dual of the convex bound, equation (25).

    .. math:: \max_a \zeta^\top a - \tfrac12 a^\top G a, \quad \mathbf 1^\top a = 0, \quad
              -\beta_i \le y_i a_i \le p_i C_i - \beta_i

    Each sample has a variable, with :math:`\zeta_i = y_i`. Before them comes :math:`a_0`, the
    multiplier of the balance constraint, whose :math:`\zeta_0` is the balance. It is free, unless
    there are no unlabelled rows: then it is held at 0. :func:`sample_kernel` gives G.
    """
    y, low, high = problem.y, -beta, problem.loss.p * problem.C - beta
    limit = np.inf if len(problem.unlabeled) else 0.0
    zeta = np.append(problem.balance, y)
    lower = np.append(-limit, np.where(y > 0, low, -high))
    upper = np.append(limit, np.where(y > 0, high, -low))
    return zeta, lower, upper


def sample_kernel(problem: Problem, K: Array) -> Array:
    """Return G of equation (25), the kernel between samples, given the kernel ``K`` between rows.

    The paper's extra sample 0 is the mean feature vector of the unlabelled rows.
    """
    u, rows = max(len(problem.unlabeled), 1), problem.rows
    with_mean = K[:, problem.unlabeled].sum(axis=1) / u
    corner, border = with_mean[problem.unlabeled].sum() / u, with_mean[rows]
    return np.block([[corner, border], [border[:, None], K[np.ix_(rows, rows)]]])


def row_weights(problem: Problem, a: Array) -> Array:
    """Return c, which adds up the dual variables by row. The unlabelled rows share ``a[0]``."""
    c = np.bincount(problem.rows, a[1:])
    c[problem.unlabeled] += a[0] / max(len(problem.unlabeled), 1)
    return c


def bias(problem: Problem, outputs: Array, multiplier: float) -> float:
    """Return the b for which ``outputs + b`` meets the balance constraint, equation (4).

    With no unlabelled rows it is the ``multiplier`` of the dual's equality, as in the SVM.
    """
    if not len(problem.unlabeled):
        return multiplier
    return problem.balance - float(outputs[problem.unlabeled].mean())


def plane(X: Matrix, w: Array, b: float) -> Plane:
    """Return the linear classifier with these weights on the rows ``X``."""
    return Plane(w, b, X @ w + b)

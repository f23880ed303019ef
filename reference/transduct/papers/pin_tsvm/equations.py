"""The equations of Singla, Ghosh and Shukla (2021), reconstructed from the paper's prose.

A *row* is a row of ``X``. A *sample* is a row with a sign: a labelled row gives one sample, and an
unlabelled row gives two.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from transduct._types import Array
from transduct.blocks.losses import hinge
from transduct.solvers.dual import Dual


class Loss(NamedTuple):
    """A difference of two hinges, :math:`p H_1(z) - q H_t(z) + r`. Call it on margins.

    The fields are numbers, or arrays that give each sample a loss of its own.
    """

    p: Any
    q: Any
    t: Any
    r: Any

    def __call__(self, z: Array) -> Array:
        return self.p * hinge(z) - self.q * hinge(z, self.t) + self.r


#: The SVM's loss, which has no concave part.
HINGE = Loss(p=1.0, q=0.0, t=0.0, r=0.0)
#: Where the ramp of an unlabelled sample turns flat by default.
RAMP_POINT = -0.3


def truncated_pinball(tau: float, s: float) -> Loss:
    r"""Return the truncated pinball loss, for tau from 0 to 1 and a positive s.

    .. math:: P(z) = (1 + \tau) H_1(z) - \tau H_{1+s}(z) + \tau s
    """
    return Loss(p=1 + tau, q=tau, t=1 + s, r=tau * s)


def ramp(s: float) -> Loss:
    r"""Return the ramp loss :math:`R_s(z) = H_1(z) - H_s(z)`, for :math:`s < 1`."""
    return Loss(p=1.0, q=1.0, t=s, r=0.0)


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
        What equation (4) asks of the mean of f over those rows.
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


class Iterate(NamedTuple):
    """A classifier, with its value ``f`` on every row and the squared length of its weights.

    ``coef`` is :math:`w` or, if it came from the dual variables ``a``, a weight for each row.
    """

    coef: Array
    b: float
    f: Array
    squared_norm: float
    a: Any = None


def pose(
    signs: Array,
    C: float,
    C_star: float,
    labeled: Loss,
    unlabeled: Loss,
    share: float | None = None,
) -> Problem:
    """List the samples: each unlabelled row (sign 0) enters once as +1 and once as -1.

    The ``share`` of positives among the unlabelled rows is by default that among the labelled ones.
    """
    positive, negative, unknown = (np.flatnonzero(signs == sign) for sign in (1, -1, 0))
    blocks = [positive, negative, unknown, unknown]
    sizes = [len(block) for block in blocks]
    return Problem(
        rows=np.concatenate(blocks),
        y=np.repeat([1.0, -1.0, 1.0, -1.0], sizes),
        C=np.repeat(np.array([C, C, C_star, C_star], dtype=float), sizes),
        loss=Loss(*np.repeat(np.transpose([labeled, labeled, unlabeled, unlabeled]), sizes, 1)),
        unlabeled=unknown,
        balance=float(signs[signs != 0].mean()) if share is None else 2 * share - 1,
    )


def objective(problem: Problem, theta: Iterate) -> float:
    r"""Return the objective, equation (7).

    .. math:: J = \tfrac12\|w\|^2 + \sum_i C_i\, \text{loss}_i(z_i)
    """
    return float(theta.squared_norm / 2 + problem.C @ problem.loss(problem.margins(theta.f)))


def tangent(problem: Problem, f: Array) -> Array:
    r"""Return the slopes of the concave part at the outputs ``f``, equation (12).

    .. math:: \beta_i = q_i C_i \text{ if } z_i < t_i, \text{ else } 0
    """
    return problem.loss.q * problem.C * (problem.margins(f) < problem.loss.t)


def convex_bound(problem: Problem, beta: Array, theta: Iterate) -> float:
    r"""Return what a round minimises, equation (13). Up to a constant it lies above :math:`J`.

    .. math:: \tfrac12\|w\|^2 + \sum_i p_i C_i H_1(z_i) + \sum_i \beta_i z_i
    """
    z = problem.margins(theta.f)
    return float(theta.squared_norm / 2 + (problem.loss.p * problem.C) @ hinge(z) + beta @ z)


def dual_problem(problem: Problem, beta: Array, K: Any) -> Dual:
    r"""Pose the dual of the convex bound, equation (25).

    .. math:: \max_a \zeta^\top a - \tfrac12 a^\top K a, \quad \mathbf 1^\top a = 0, \quad
              -\beta_i \le y_i a_i \le p_i C_i - \beta_i, \quad a_0 \text{ free}

    Row 0 of ``K`` belongs to the mean unlabelled feature vector, and row ``j + 1`` to row ``j`` of
    ``X``. With no unlabelled rows there is no balance to keep, and :math:`a_0` is held at 0.
    """
    y, low, high = problem.y, -beta, problem.loss.p * problem.C - beta
    free = np.inf if len(problem.unlabeled) else 0.0
    return Dual(
        K,
        zeta=np.append(problem.balance, y),
        lower=np.append(-free, np.where(y > 0, low, -high)),
        upper=np.append(free, np.where(y > 0, high, -low)),
        index=np.append(0, problem.rows + 1),
    )


def from_dual(problem: Problem, dual: Dual, a: Array, b: float) -> Iterate:
    """Return :math:`f = Ka + b`. The balance constraint, if there is one, decides :math:`b`."""
    weights = dual.by_row(a)
    Ka, coef = dual.K @ weights, weights[1:].copy()
    if np.isinf(dual.upper[0]):
        b = problem.balance - Ka[0]
        coef[problem.unlabeled] += a[0] / len(problem.unlabeled)
    return Iterate(coef, b, Ka[1:] + b, weights @ Ka, a)


def from_primal(X: Any, w: Array, b: float) -> Iterate:
    r"""Return :math:`f = Xw + b`."""
    return Iterate(w, b, X @ w + b, float(w @ w))

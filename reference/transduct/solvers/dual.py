"""The one dual problem to which every SVM in the package reduces, and its literal solvers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from transduct._types import Array


@dataclass(frozen=True, eq=False)
class Dual:
    r"""A quadratic programme with a box and one equality.

    .. math:: \max_a \; \zeta^\top a - \tfrac12 a^\top K a \quad \text{subject to} \quad
              \mathbf 1^\top a = 0, \quad \text{lower} \le a \le \text{upper}

    The classifier is :math:`f = Ka + b`, where :math:`b` is the multiplier of the equality.

    Attributes
    ----------
    K : ndarray of shape (r, r), or :class:`~transduct.scale.kernels.OnDemand`
        Symmetric and positive semidefinite.
    zeta, lower, upper : ndarray of shape (m,)
        The bounds may be infinite.
    index : ndarray of shape (m,), optional
        The row of ``K`` for each variable, so that variables can share one. By default, in order.
    """

    K: Any
    zeta: Array
    lower: Array
    upper: Array
    index: Array | None = None

    @property
    def rows(self) -> Array:
        return np.arange(len(self.zeta)) if self.index is None else self.index

    def by_row(self, a: Array) -> Array:
        """Add up the variables that share a row of ``K``."""
        return np.bincount(self.rows, a, minlength=len(self.K))

    def objective(self, a: Array) -> float:
        """Return the value to be maximised."""
        w = self.by_row(a)
        return float(self.zeta @ a - w @ (self.K @ w) / 2)


class Solution(NamedTuple):
    """The variables ``a`` of a :class:`Dual`, and the bias ``b``."""

    a: Array
    b: float


def svm_dual(K: Any, y: Array, C: float | Array) -> Dual:
    r"""Pose the SVM dual in the signed variables :math:`a_i = y_i \alpha_i`.

    .. math:: \zeta = y, \qquad 0 \le y_i a_i \le C_i
    """
    return Dual(K, zeta=y, lower=np.where(y > 0, 0.0, -C), upper=np.where(y > 0, C, 0.0))


def without_bias(dual: Dual) -> Dual:
    """Fix ``b = 0`` by appending a free variable that costs nothing and absorbs the equality."""
    return Dual(
        np.pad(dual.K, (0, 1)),
        np.append(dual.zeta, 0.0),
        np.append(dual.lower, -np.inf),
        np.append(dual.upper, np.inf),
        np.append(dual.rows, len(dual.K)),
    )


def solve_by_quadprog(dual: Dual, tol: float = 1e-9) -> Solution:
    """Solve any :class:`Dual` as MATLAB code would, with ``quadprog`` on the dense matrix."""
    from transduct.matlab.optim import quadprog

    H, ones = dual.K[np.ix_(dual.rows, dual.rows)], np.ones(len(dual.zeta))
    a, _, _, multipliers = quadprog(H, -dual.zeta, [], [], ones, 0, dual.lower, dual.upper, tol=tol)
    return Solution(a, float(multipliers.eqlin[0]))


def solve_by_svmtrain(dual: Dual, tol: float = 1e-6) -> Solution:
    """Solve an :func:`svm_dual` that has one cost for each class, with ``svmtrain -t 4``."""
    from transduct.matlab.libsvm import svmtrain

    y, cost = dual.zeta, dual.upper - dual.lower
    positive, negative = float(cost[y > 0][0]), float(cost[y < 0][0])
    if not np.array_equal(cost, np.where(y > 0, positive, negative)):
        raise ValueError("svmtrain takes one cost for each class. Use solve_by_quadprog.")
    serial = np.arange(1, len(y) + 1)
    options = f"-t 4 -c 1 -w1 {positive!r} -w-1 {negative!r} -e {float(tol)!r}"
    model = svmtrain(y, np.column_stack([serial, dual.K]), options)
    a = np.zeros(len(y))
    a[model.sv_indices - 1] = model.sv_coef[:, 0]  # +1 is always LIBSVM's first label here
    return Solution(a, -float(model.rho[0]))

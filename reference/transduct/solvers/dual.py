"""The one dual problem to which every SVM in the package reduces."""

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

r"""An interior-point method for a dual whose kernel has low rank, :math:`K = \Phi\Phi^\top`.

On such a kernel SMO takes very many steps. Here a Newton step needs only a system of the size of
the rank (Fine and Scheinberg 2001), and about twenty of Mehrotra's steps suffice.
"""

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array
from transduct._warn import warn
from transduct.solvers.dual import Dual

_MAX_STEPS = 200
#: A step goes this share of the way to the nearest bound, so that every slack stays positive.
_TO_BOUNDARY = 0.995
#: Slacks and multipliers have a column for the lower bounds and one for the upper. These are the
#: signs with which the two slacks change when their variable rises.
_SIDES = np.array([1.0, -1.0])


def _longest(values: Array, changes: Array) -> float:
    """Return the longest step, up to 1, that keeps positive ``values`` positive."""
    return _TO_BOUNDARY / max(float((-changes / values).max()), _TO_BOUNDARY)


def interior_point(dual: Dual, Phi: Array, tol: float = 1e-8) -> tuple[Array, float]:
    r"""Solve a dual, with ``Phi`` in place of its ``K``, to a relative duality gap of ``tol``.

    At most one variable may be unbounded: the equality then bounds it through the others.

    Returns
    -------
    w, b
        The classifier :math:`f = \Phi w + b`. The method carries :math:`w` as a variable of its
        own, because the sum :math:`\Phi^\top a` cancels to noise when features are large.
    """
    bounded = np.isfinite(dual.upper - dual.lower)
    largest = 1 + np.maximum(-dual.lower, dual.upper)[bounded].sum()
    lower, upper = np.maximum(dual.lower, -largest), np.minimum(dual.upper, largest)
    unfixed, a = lower < upper, (lower + upper) / 2
    mean = Phi.mean(axis=0)
    Psi = np.column_stack([Phi - mean, np.ones(len(Phi))])
    ridge = np.append(np.ones(Psi.shape[1] - 1), 0.0)  # theta = (w, b), and b has no penalty
    rows, theta = dual.rows[unfixed], np.zeros(len(ridge))
    slack = np.outer((upper - lower)[unfixed] / 2, [1, 1])
    multiplier = slack.min() / slack

    def by_row(values: Array) -> Array:
        return np.bincount(rows, values, len(Psi))

    for _ in range(_MAX_STEPS):
        a[unfixed] = lower[unfixed] + slack[:, 0]
        gradient = dual.zeta[unfixed] - (Psi @ theta)[rows]
        residual = np.bincount(dual.rows, a, len(Psi)) @ Psi - ridge * theta
        gap = np.vdot(slack, multiplier)
        size = abs(dual.zeta @ a) + np.abs(a).max()
        error = max(gap / size, np.abs(gradient + multiplier @ _SIDES).max(), abs(a.sum()) / size)
        if error <= tol:
            break
        # Eliminating a by the inverse D of the barrier's curvature leaves a system in theta alone.
        D = 1 / (multiplier / slack).sum(axis=1)
        scaled = Psi * np.sqrt(by_row(D))[:, None]
        factor = linalg.lu_factor(scaled.T @ scaled + np.diag(ridge), check_finite=False)
        target = np.zeros_like(slack)  # for the product of each slack and its multiplier
        for _ in ("predictor", "corrector"):
            barrier_gradient = gradient + target / slack @ _SIDES
            d_theta = linalg.lu_solve(factor, by_row(D * barrier_gradient) @ Psi + residual)
            d_slack = np.outer(D * (barrier_gradient - (Psi @ d_theta)[rows]), _SIDES)
            d_multiplier = (target - multiplier * d_slack) / slack - multiplier
            step = min(_longest(slack, d_slack), _longest(multiplier, d_multiplier))
            next_slack, next_multiplier = slack + step * d_slack, multiplier + step * d_multiplier
            centring = (np.vdot(next_slack, next_multiplier) / gap) ** 3
            target = centring * gap / slack.size - d_slack * d_multiplier
        slack, multiplier, theta = next_slack, next_multiplier, theta + step * d_theta
    else:
        warn(
            f"The interior-point method stopped with a gap of {error:.2g} (tolerance {tol:.2g}). "
            "Standardise X or lower C.",
            ConvergenceWarning,
        )
    return theta[:-1], float(theta[-1] - mean @ theta[:-1])

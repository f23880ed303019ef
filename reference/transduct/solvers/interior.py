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
#: Column 0 is about the lower bound and column 1 about the upper one.
_SIDES = np.array([1.0, -1.0])


def _longest(values: Array, changes: Array) -> float:
    """Return the longest step, up to 1, that keeps positive ``values`` positive."""
    return 0.995 / max(float((-changes / values).max()), 0.995)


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
    reach = 1 + np.maximum(-dual.lower, dual.upper)[bounded].sum()
    lower, upper = np.maximum(dual.lower, -reach), np.minimum(dual.upper, reach)
    moves, a = lower < upper, (lower + upper) / 2
    mean = Phi.mean(axis=0)
    Psi = np.column_stack([Phi - mean, np.ones(len(Phi))])
    norm = np.append(np.ones(Psi.shape[1] - 1), 0.0)  # theta = (w, b), and b costs nothing
    rows, theta = dual.rows[moves], np.zeros(len(norm))
    room = np.outer((upper - lower)[moves] / 2, [1, 1])
    price = room.min() / room

    def by_row(values: Array) -> Array:
        return np.bincount(rows, values, len(Psi))

    for _ in range(_MAX_STEPS):
        a[moves] = lower[moves] + room[:, 0]
        slope = dual.zeta[moves] - (Psi @ theta)[rows]
        excess = np.bincount(dual.rows, a, len(Psi)) @ Psi - norm * theta
        gap = np.vdot(room, price)
        size = abs(dual.zeta @ a) + np.abs(a).max()
        error = max(gap / size, np.abs(slope + price @ _SIDES).max(), abs(a.sum()) / size)
        if error <= tol:
            break
        ease = 1 / (price / room).sum(axis=1)
        scaled = Psi * np.sqrt(by_row(ease))[:, None]
        factor = linalg.lu_factor(scaled.T @ scaled + np.diag(norm), check_finite=False)
        target = np.zeros_like(room)
        for _ in ("predictor", "corrector"):
            pull = slope + target / room @ _SIDES
            d_theta = linalg.lu_solve(factor, by_row(ease * pull) @ Psi + excess)
            d_room = np.outer(ease * (pull - (Psi @ d_theta)[rows]), _SIDES)
            d_price = (target - price * d_room) / room - price
            step = min(_longest(room, d_room), _longest(price, d_price))
            shrink = np.vdot(room + step * d_room, price + step * d_price) / gap
            target = shrink**3 * gap / room.size - d_room * d_price
        room, price, theta = room + step * d_room, price + step * d_price, theta + step * d_theta
    else:
        warn(
            f"The interior-point method stopped with a gap of {error:.2g} (tolerance {tol:.2g}). "
            "Standardise X or lower C.",
            ConvergenceWarning,
        )
    return theta[:-1], float(theta[-1] - mean @ theta[:-1])

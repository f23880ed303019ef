"""Sequential minimal optimisation for a box, one equality and any linear term.

The pair of variables is chosen by the second-order rule of Fan, Chen and Lin (2005). Pairs make
slow progress on an ill-conditioned kernel, so a long run is broken by Newton steps.
"""

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning

from transduct._jit import compiled
from transduct._types import Array
from transduct._warn import warn
from transduct.solvers.dual import Dual, Solution

_FLAT = 1e-12  # stands in for zero curvature
_STEPS_PER_SURVEY = 100
_WORKING_SET = 2048


@compiled()
def _extremes(g: Array, a: Array, lower: Array, upper: Array) -> tuple[float, float]:
    """Return the largest slope of a variable that can rise, and the least of one that can fall."""
    top, bottom = -np.inf, np.inf
    for t in range(len(a)):
        if a[t] < upper[t]:
            top = max(top, g[t])
        if a[t] > lower[t]:
            bottom = min(bottom, g[t])
    return top, bottom


@compiled()
def _argmax(v: Array) -> int:
    """Overwrite ``v`` and return its ``argmax``. Unlike floats, integers are compared in bulk."""
    keys, largest, first = v.view(np.int64), -(2**63), len(v)
    for t in range(len(v)):
        keys[t] ^= (keys[t] >> 63) & (2**63 - 1)  # now they are in the floats' order
        largest = max(largest, keys[t])
    for t in range(len(v)):
        first = min(first, t if keys[t] == largest else len(v))
    return first


@compiled(error_model="numpy")
def steps_among(
    K: Array, rows: Array, zeta: Array, lower: Array, upper: Array, a: Array, F: Array, tol: float
) -> int:
    """Move pairs of the variables that have ``rows``, and the outputs ``F``; count the steps."""
    n = len(rows)
    diagonal, g, merit = np.empty(n), np.empty(n), np.empty(n)
    for t in range(n):
        diagonal[t] = K[rows[t], rows[t]]
    for steps in range(1, _STEPS_PER_SURVEY + 1):
        # Raise the variable i that has the steepest slope,
        for t in range(n):
            g[t] = zeta[t] - F[rows[t]]
            merit[t] = g[t] if a[t] < upper[t] else -np.inf
        i = _argmax(merit)
        # and lower the variable j that then gains most.
        K_i, g_i, K_ii, violations = K[rows[i]], g[i], diagonal[i], 0
        for t in range(n):
            slope = max(g_i - g[t], 0.0) if a[t] > lower[t] else 0.0
            merit[t] = slope**2 / max(K_ii + diagonal[t] - 2 * K_i[rows[t]], _FLAT)
            violations += slope > tol
        if not (violations and a[i] < upper[i]):
            return steps
        j = _argmax(merit)

        K_j, room_i, room_j = K[rows[j]], upper[i] - a[i], a[j] - lower[j]
        curvature = max(K_ii + diagonal[j] - 2 * K_i[rows[j]], _FLAT)
        step = min((g_i - g[j]) / curvature, room_i, room_j)
        a[i] = upper[i] if step == room_i else a[i] + step
        a[j] = lower[j] if step == room_j else a[j] - step
        for r in range(len(F)):
            F[r] += step * (K_i[r] - K_j[r])
    return _STEPS_PER_SURVEY


@compiled()
def pair_steps(
    K: Array,
    rows: Array,
    zeta: Array,
    lower: Array,
    upper: Array,
    a: Array,
    F: Array,
    tol: float,
    max_steps: int,
) -> int:
    """Improve a feasible ``a`` and its outputs ``F = K a`` in place; return the number of steps."""
    steps, g, part = 0, np.empty(len(a)), np.empty((4, len(a)))
    active, its_rows = np.empty(len(a), dtype=np.uint32), np.empty(len(a), dtype=np.uint32)
    while steps < max_steps:
        for t in range(len(a)):
            g[t] = zeta[t] - F[rows[t]]
        top, bottom = _extremes(g, a, lower, upper)
        if not top - bottom > tol:
            break
        # Until the next survey, search only the variables that now belong to a violating pair.
        n = 0
        for t in range(len(a)):
            if (a[t] < upper[t] and g[t] >= bottom) or (a[t] > lower[t] and g[t] <= top):
                active[n], its_rows[n] = t, rows[t]
                part[0, n], part[1, n], part[2, n], part[3, n] = zeta[t], lower[t], upper[t], a[t]
                n += 1
        steps += steps_among(K, its_rows[:n], part[0], part[1], part[2], part[3], F, tol)
        for k in range(n):
            a[active[k]] = part[3, k]
    return steps


def _newton_steps(dual: Dual, a: Array, F: Array, n_steps: int) -> int:
    """Maximise over the free variables, dropping any that meets a bound; count the steps."""
    free = np.flatnonzero((a > dual.lower) & (a < dual.upper))
    moved, rows, start = free, dual.rows[free], a[free]
    H, g = dual.K[np.ix_(rows, rows)], dual.zeta[free] - F[rows]
    taken = 0
    while taken < n_steps:
        taken += 1
        if len(free) < 2 or not H.any():
            break
        # Adding a multiple of 11' changes nothing along the equality, but can make H invertible.
        ridged = H + H.diagonal().mean() * (1 + 1e-10 * np.eye(len(free)))
        factor, failed = linalg.lapack.dpotrf(ridged, overwrite_a=True)
        if failed:
            break
        u, v = linalg.lapack.dpotrs(factor, np.column_stack([g - g.mean(), np.ones(len(g))]))[0].T
        direction = u - v * (u.sum() / v.sum())
        direction -= direction.mean()
        bend, slope = H @ direction, g @ direction
        if not slope > 0:
            break
        bound = np.where(direction > 0, dual.upper[free], dual.lower[free])
        room = np.abs(bound - a[free]) / np.maximum(np.abs(direction), 1e-100)
        first = room.argmin()
        step = min(slope / max(direction @ bend, 1e-12 * slope), room[first])
        a[free] = np.clip(a[free] + step * direction, dual.lower[free], dual.upper[free])
        if step < room[first]:
            break
        a[free[first]] = bound[first]
        keep = np.arange(len(free)) != first
        free, H, g = free[keep], H[np.ix_(keep, keep)], (g - step * bend)[keep]
    F += (a[moved] - start) @ dual.K[dual.rows[moved]]
    return taken


def _in_memory(dual: Dual, a: Array, F: Array, tol: float, max_steps: int) -> int:
    """Alternate pair steps with Newton steps of about equal cost; return the pair steps taken."""
    steps, credit, run = 0, 0, 5 * len(a) + 1000
    while steps < max_steps:
        run = min(run, max_steps - steps)
        taken = pair_steps(dual.K, dual.rows, dual.zeta, dual.lower, dual.upper, a, F, tol, run)
        steps += taken
        if taken < run or steps >= max_steps:
            break
        n_free = int(np.sum((a > dual.lower) & (a < dual.upper)))
        cost = n_free**3 // 50 + 10 * n_free**2 + 50_000  # in visits to a variable
        credit += 2 * run * len(a)
        if credit >= cost:
            credit -= cost * _newton_steps(dual, a, F, credit // cost)
        run = max(_STEPS_PER_SURVEY, min(2 * cost // len(a), steps))
    return steps


def feasible_point(dual: Dual, start: Array | None) -> Array:
    """Clip ``start`` to the box, then move as few variables as it takes to restore the equality."""
    a = np.clip(np.zeros(len(dual.zeta)) if start is None else start, dual.lower, dual.upper)
    excess = a.sum()
    if abs(excess) <= 1e-13 * np.abs(a).sum():
        return a
    room = a - dual.lower if excess > 0 else dual.upper - a
    order = np.argsort(-room, kind="stable")
    reach = np.cumsum(np.minimum(room[order], abs(excess)))
    if reach[-1] < abs(excess) * (1 - 1e-9):
        raise ValueError("The dual is infeasible: no point of its box sums to zero.")
    a[order] -= np.sign(excess) * np.diff(np.minimum(reach, abs(excess)), prepend=0.0)
    return np.clip(a, dual.lower, dual.upper)


def _by_working_sets(dual: Dual, a: Array, F: Array, tol: float, max_steps: int) -> None:
    """Run SMO on the worst violators in turn, so that only their kernel rows are computed."""
    zeta, lower, upper, rows = dual.zeta, dual.lower, dual.upper, dual.rows
    kept = np.zeros(0, dtype=int)
    while max_steps > 0:
        g = zeta - F[rows]
        top, bottom = _extremes(g, a, lower, upper)
        if top - bottom <= tol:
            return
        rise = np.argsort(np.where(a < upper, -g, np.inf), kind="stable")[: _WORKING_SET // 4]
        fall = np.argsort(np.where(a > lower, g, np.inf), kind="stable")[: _WORKING_SET // 4]
        work = np.unique(np.concatenate([rise, fall, kept]))
        part, change = a[work], np.zeros(len(a))
        small = Dual(dual.K.block(rows[work]), zeta[work], lower[work], upper[work])
        rough = max(tol / 2, (top - bottom) / 20)
        max_steps -= 1 + _in_memory(small, part, F[rows[work]], rough, max_steps)
        change[work], a[work] = part - a[work], part
        F += dual.K @ dual.by_row(change)
        # Keeping the variables that are still moving stops two sets from undoing each other.
        free = work[(part > lower[work]) & (part < upper[work])]
        kept = free[np.argsort(-np.abs(change[free]))[: _WORKING_SET // 2]]


def smo(
    dual: Dual,
    start: Array | None = None,
    tol: float = 1e-6,
    max_steps: int = 20_000_000,
    known: Array | None = None,
) -> Solution:
    r"""Solve a :class:`~transduct.solvers.dual.Dual`.

    Parameters
    ----------
    dual : Dual
    start : ndarray, optional
        A warm start. It need not be feasible.
    tol : float
        With the slopes :math:`g = \zeta - Ka`, stop when no variable that can rise has a slope
        more than ``tol`` above that of one that can fall. This is LIBSVM's ``-e``.
    max_steps : int
        Stopping here instead gives a ``ConvergenceWarning``.
    known : ndarray of shape (2, r), optional
        Any weights w for the rows of K, and Kw. Only the rows at which the start differs from w
        are then read. Both are overwritten with the solution's.
    """
    zeta, lower, upper = (np.array(v, dtype=float) for v in (dual.zeta, dual.lower, dual.upper))
    stored = isinstance(dual.K, np.ndarray)
    K = np.ascontiguousarray(dual.K, dtype=float) if stored else dual.K
    dual = Dual(K, zeta, lower, upper, dual.rows)
    a = feasible_point(dual, start)
    w, F = np.zeros((2, len(K))) if known is None else known
    if (change := dual.by_row(a) - w).any():
        F += K @ change
    (_in_memory if stored else _by_working_sets)(dual, a, F, float(tol), max_steps)
    w[:] = dual.by_row(a)

    g = zeta - F[dual.rows]
    top, bottom = _extremes(g, a, lower, upper)
    if not top - bottom <= tol:
        warn(
            f"SMO stopped after {max_steps:,} steps with a gap of {top - bottom:.2g} "
            f"(tolerance {tol:.2g}). Standardise X or lower C.",
            ConvergenceWarning,
        )
    free = (a > lower) & (a < upper)
    ends = [end for end in (top, bottom) if np.isfinite(end)]
    return Solution(a, float(g[free].mean() if free.any() else np.mean(ends or [0.0])))

"""Limited-memory BFGS with a preconditioner, which SciPy's L-BFGS-B does not take."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from transduct._jit import compiled
from transduct._types import Array

#: How many past steps shape the estimate of the inverse Hessian.
MEMORY = 6
#: A fall by less than this share of the value cannot be told from rounding.
_ROUNDING = 1e-15


class Descent(NamedTuple):
    """The point reached, the number of steps, and why the descent ended."""

    x: Array
    steps: int
    status: Literal["converged", "out of steps", "line search failed"]


@compiled(fastmath=True)
def _sweep(q: Array, A: Array, B: Array, rho: Array, alpha: Array, slots: Array, sign: int) -> None:
    """Do one of the two loops of Nocedal's recursion, in place."""
    for k in slots:
        product = rho[k] * np.dot(A[k], q)
        weight = alpha[k] - product if sign > 0 else -product
        alpha[k] = product
        for i in range(len(q)):
            q[i] += weight * B[k, i]


def minimize(
    function: Callable[[Array], tuple[float, Array]],
    x: Array,
    precondition: Callable[[Array], Array],
    max_steps: int,
    enough: float = 0.0,
) -> Descent:
    """Descend from ``x``. The caller must look at the result's ``status``.

    Parameters
    ----------
    function : callable
        Returns the value and the gradient, which is shaped like ``x``.
    x : ndarray
    precondition : callable
        Applies an estimate of the inverse Hessian.
    max_steps : int
    enough : float
        Stop once a full step promises no more than this.
    """
    steps, changes = np.empty((MEMORY, x.size)), np.empty((MEMORY, x.size))
    rho, alpha, stored, scale = np.empty(MEMORY), np.empty(MEMORY), 0, 1.0
    value, gradient = function(x)
    for count in range(1, max_steps + 1):
        slots = np.arange(max(stored - MEMORY, 0), stored) % MEMORY
        direction = -gradient
        _sweep(direction.reshape(-1), steps, changes, rho, alpha, slots[::-1].copy(), -1)
        direction = scale * precondition(direction)
        _sweep(direction.reshape(-1), changes, steps, rho, alpha, slots, 1)
        promise = -np.vdot(gradient, direction)
        if abs(promise) <= max(enough, _ROUNDING * abs(value)) < np.inf:
            return Descent(x, count, "converged")
        least = _ROUNDING * np.maximum(abs(value), abs(promise))
        while promise > least:
            new_value, new_gradient = function(trial := x + direction)
            if new_value <= value - 1e-4 * promise:  # Armijo's condition
                break
            direction *= 0.3
            promise *= 0.3
        else:
            return Descent(x, count, "line search failed")
        change = new_gradient - gradient
        if (curvature := np.vdot(direction, change)) > 0:
            slot, stored = stored % MEMORY, stored + 1
            steps[slot], changes[slot], rho[slot] = direction.ravel(), change.ravel(), 1 / curvature
            if count % 4 == 1:
                scale = curvature / np.vdot(change, precondition(change))
        x, value, gradient = trial, new_value, new_gradient
    return Descent(x, max_steps, "out of steps")

r"""Stochastic gradient descent for a linear classifier with hinges and a linear term.

.. math:: \min_{w, c} \; \tfrac12 \|w\|^2 + \sum_i \text{up}_i [1 - f_i]_+
          + \text{down}_i [1 + f_i]_+ + \text{tilt}_i f_i, \qquad f_i = w^\top (x_i - \mu) + c

The step is multiplied by a diagonal :math:`P \ge I`, so that narrow columns keep up with wide ones.
It costs the row's non-zero entries: the rows are never centred and the weights seldom shrunk,
because :math:`w` is kept as :math:`\sigma (v - \kappa P \mu)` with numbers :math:`\sigma, \kappa`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numba.types import BaseTuple
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.blocks.distances import ROUNDING, column_means, squared_norms
from transduct.blocks.losses import hinge

_LEAST_UPDATES = 20_000


class Schedule(NamedTuple):
    """The step's size times the number of rows (``None`` to choose it), and when to stop."""

    learning_rate: float | None
    max_epochs: int
    tol: float
    stream: np.random.RandomState
    project: bool
    single_pass: bool


def column_boosts(X: Matrix, total_cost: float) -> Array:
    """Return P: each column's curvature is raised to at least a ninth of the largest."""
    moments = squared_norms(X.T) / X.shape[0]
    variances = moments - column_means(X) ** 2
    curvatures = 1 + total_cost * np.maximum(variances, 0)
    boosts = np.maximum(curvatures.max() / (9 * curvatures), 1)
    return np.where(variances > ROUNDING * moments, boosts, 1.0)


class Rows:
    """Rows ``X`` and the ``mean`` of some, with what every descent on them reuses."""

    def __init__(self, X: Matrix, averaged: Array, total_cost: float) -> None:
        self.X, self.mean = X, X.T @ (averaged / averaged.sum())
        self.boosts = P = column_boosts(X, total_cost)
        self.along_mean = X @ (P * self.mean)
        lengths = X.multiply(X) @ P if sparse.issparse(X) else np.einsum("ij,ij,j->i", X, X, P)
        self.radii = np.maximum(lengths - 2 * self.along_mean + self.mean @ (P * self.mean), 0)
        # The ridge beyond the uniform part costs a pass over all columns, so it comes in lumps.
        self.lump = 16 * X.shape[0] * X.shape[1] // max(X.size, 1) if P.max() > 1 else 0
        self.raw = (X.indptr, X.indices, X.data) if sparse.issparse(X) else X
        self.n_updates = 0


def _entries(X: Any, i: int) -> Any:
    """Return where row ``i`` starts and ends, for :func:`_entry`. Only compiled code calls it."""


def _entry(X: Any, i: int, k: int) -> Any:
    """Return the column and value of one entry of row ``i``. Only compiled code calls it."""


@overload(_entries, inline="always")
def _compile_entries(X, i):  # type: ignore[no-untyped-def]  # Numba compares the signatures
    if isinstance(X, BaseTuple):
        return lambda X, i: (X[0][i], X[0][i + 1])
    return lambda X, i: (0, X.shape[1])


@overload(_entry, inline="always")
def _compile_entry(X, i, k):  # type: ignore[no-untyped-def]
    if isinstance(X, BaseTuple):
        # Unsigned indices spare the test for a negative one.
        return lambda X, i, k: (np.uint64(X[1][np.uint64(k)]), X[2][np.uint64(k)])
    return lambda X, i, k: (k, X[i, k])


@compiled(fastmath=True)
def _descend(
    X: Any,
    terms: Array,
    mean: Array,
    P: Array,
    lump: int,
    w: Array,
    c: float,
    c_rate: float,
    rows: Array,
    n_epochs: int,
    first_step: float,
    rng: Any,
) -> tuple[Array, float]:
    """Visit ``rows`` in a new order in each epoch, while the step falls linearly to 0."""
    v, sigma, kappa = w.copy(), 1.0, 0.0
    v_mean, mean_mean = v @ mean, mean @ (P * mean)
    n, eta, waited = len(rows), first_step, 0
    for _ in range(n_epochs):
        for k in range(n - 1, 0, -1):
            j = int(rng.random() * (k + 1))
            rows[k], rows[j] = rows[j], rows[k]
        for i in rows:
            up, down, tilt, x_mean = terms[i, 0], terms[i, 1], terms[i, 2], terms[i, 3]
            first, last = _entries(X, i)
            v_x = 0.0
            for k in range(first, last):
                column, value = _entry(X, i, k)
                v_x += v[column] * value
            f = sigma * (v_x - v_mean - kappa * (x_mean - mean_mean)) + c
            g = n * (up * (f < 1) - down * (f > -1) - tilt)
            sigma *= 1 - eta
            if g != 0:
                move = eta * g / sigma
                for k in range(first, last):
                    column, value = _entry(X, i, k)
                    v[column] += move * value * P[column]
                v_mean += move * x_mean
                kappa += move
                c += eta * g * c_rate
            if (waited := waited + 1) == lump:
                for j in range(len(v)):
                    v[j] = (v[j] - kappa * P[j] * mean[j]) / (1 + lump * eta * (P[j] - 1))
                v_mean, kappa, waited = v @ mean, 0.0, 0
            eta -= first_step / (n * n_epochs)
    return sigma * (v - kappa * P * mean), c


def warn_of_epochs(schedule: Schedule, gain: float) -> None:
    """Say that SGD ran out of epochs."""
    warn(
        f"SGD was still changing its objective by {gain:.2g} after {schedule.max_epochs} epochs. "
        "Standardise X, lower C or raise max_epochs.",
        ConvergenceWarning,
    )


def sgd(
    data: Rows,
    up: Array,
    down: Array,
    tilt: Array,
    w: Array,
    c: float,
    free: bool,
    schedule: Schedule,
    warn: bool = True,
) -> tuple[Array, float, Array]:
    """Return the best ``w`` and ``c`` found from this start, and their outputs ``f``.

    The offset ``c`` moves only if it is ``free``. Each run of epochs is twice as long as the last,
    until one changes the objective by less than ``tol`` times its value at zero.
    """

    def evaluate(w: Array, c: float) -> tuple[float, Array, float, Array]:
        f = data.X @ w + (c - data.mean @ w)
        return w @ w / 2 + up @ hinge(f) + down @ hinge(-f) + tilt @ f, w, c, f

    cost, terms = np.maximum(up, down), np.column_stack([up, down, tilt, data.along_mean])
    rows = np.flatnonzero(cost)
    n, radius = len(rows), np.sqrt(data.radii[rows].mean()) or 1.0
    gradient = np.sqrt(n * cost**2 @ data.radii) or 1.0  # its root mean square length, at most
    rng = np.random.default_rng(schedule.stream.randint(2**31))
    best = last = evaluate(w, c)
    left, n_epochs = schedule.max_epochs, int(np.clip(_LEAST_UPDATES // n, 2, 40))
    while left:
        n_epochs = left if left < 3 * n_epochs else n_epochs
        # The usual distance / (gradient sqrt(T)), capped where the start is forgotten anyway.
        distance, T = max(np.linalg.norm(best[1] / np.sqrt(data.boosts)), 10 / radius), n * n_epochs
        step = (schedule.learning_rate or 0) / n or distance / (gradient * np.sqrt(T))
        w, c = _descend(
            *(data.raw, terms, data.mean, data.boosts, data.lump, best[1], float(best[2])),
            *(free * radius**2 / 10, rows, n_epochs, min(step, 10 / T, 0.5), rng),
        )
        data.n_updates += T
        previous, last = last, evaluate(w, c)
        best, change = min(best, last, key=lambda found: found[0]), abs(previous[0] - last[0])
        if change <= schedule.tol * (up + down).sum():
            return best[1:]
        left, n_epochs = left - n_epochs, 2 * n_epochs
    if warn:
        warn_of_epochs(schedule, change)
    return best[1:]

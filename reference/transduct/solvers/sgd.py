r"""Stochastic gradient descent for a linear classifier with hinges and a linear term.

.. math:: \min_{w, c} \; \tfrac12 \|w\|^2 + \sum_i C^+_i [1 - f_i]_+
          + C^-_i [1 + f_i]_+ + s_i f_i, \qquad f_i = w^\top (x_i - \mu) + c

The step is multiplied by a diagonal :math:`P \ge I`, so that narrow columns keep up with wide ones.
It costs the row's non-zero entries: the rows are never centred and the weights seldom shrunk,
because :math:`w` is kept as :math:`\sigma (v - \kappa P \mu)` with numbers :math:`\sigma, \kappa`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numba.types import BaseTuple
from scipy import sparse

from transduct._jit import compiled, prefetch
from transduct._types import Array, Matrix
from transduct.blocks.distances import ROUNDING, column_means, squared_norms

#: The first run of epochs takes about this many steps, so that two runs seldom agree by chance.
_LEAST_UPDATES = 20_000
#: Rows come in random order, so a step would mostly wait for memory. Each row is asked for this
#: many steps early, a cache line at a time, up to this many bytes.
_STEPS_AHEAD, _CACHE_LINE, _MOST_BYTES_AHEAD = 8, 64, 1024


class Losses(NamedTuple):
    """Each row's costs :math:`C^+` and :math:`C^-`, and its slope :math:`s`."""

    C_plus: Array
    C_minus: Array
    slope: Array


class Point(NamedTuple):
    """The weights ``w`` and offset ``c``, with their ``objective`` and their outputs ``f``."""

    objective: float
    w: Array
    c: float
    f: Array


def preconditioner(X: Matrix, total_cost: float) -> Array:
    """Return P: each column's curvature is raised to at least a ninth of the largest."""
    moments = squared_norms(X.T) / X.shape[0]
    variances = moments - column_means(X) ** 2
    curvatures = 1 + total_cost * np.maximum(variances, 0)
    P = np.maximum(curvatures.max() / (9 * curvatures), 1)
    return np.where(variances > ROUNDING * moments, P, 1.0)


def _entries(X: Any, i: int) -> Any:
    """Return where row ``i`` starts and ends, for :func:`_entry`. Only compiled code calls it."""


def _entry(X: Any, i: int, k: int) -> Any:
    """Return the column and value of one entry of row ``i``. Only compiled code calls it."""


def _fetch(X: Any, i: int) -> None:
    """Start to load row ``i``. Only compiled code calls it."""


@compiled(inline="always")
def _fetch_values(values: Array) -> None:
    for offset in range(0, min(values.nbytes + _CACHE_LINE - 1, _MOST_BYTES_AHEAD), _CACHE_LINE):
        prefetch(values.ctypes.data + np.uint64(offset))


@overload(_fetch, inline="always")
def _compile_fetch(X, i):  # type: ignore[no-untyped-def]
    if isinstance(X, BaseTuple):
        return lambda X, i: _fetch_values(X[2][X[0][i] : X[0][i + 1]])
    return lambda X, i: _fetch_values(X[i])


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
    shrink_every: int,
    w: Array,
    c: float,
    c_rate: float,
    rows: Array,
    n_epochs: int,
    first_step: float,
    rng: Any,
) -> tuple[Array, float]:
    """Visit ``rows`` in a new order in each epoch, while the step falls linearly to 0.

    A row of ``terms`` holds that row's two costs, its slope, and its product with ``P * mean``.
    """
    v, sigma, kappa = w.copy(), 1.0, 0.0
    v_mean, mean_mean = v @ mean, mean @ (P * mean)
    n, eta, waited = len(rows), first_step, 0
    for _ in range(n_epochs):
        for k in range(n - 1, 0, -1):
            j = int(rng.random() * (k + 1))
            rows[k], rows[j] = rows[j], rows[k]
        for place, i in enumerate(rows):
            coming = rows[min(place + _STEPS_AHEAD, n - 1)]
            _fetch(X, coming)
            _fetch(terms, coming)
            C_plus, C_minus, slope, x_mean = terms[i, 0], terms[i, 1], terms[i, 2], terms[i, 3]
            first, last = _entries(X, i)
            v_x = 0.0
            for k in range(first, last):
                column, value = _entry(X, i, k)
                v_x += v[column] * value
            f = sigma * (v_x - v_mean - kappa * (x_mean - mean_mean)) + c
            g = n * (C_plus * (f < 1) - C_minus * (f > -1) - slope)
            sigma *= 1 - eta
            if g != 0:
                move = eta * g / sigma
                for k in range(first, last):
                    column, value = _entry(X, i, k)
                    v[column] += move * value * P[column]
                v_mean += move * x_mean
                kappa += move
                c += eta * g * c_rate
            if (waited := waited + 1) == shrink_every:
                for j in range(len(v)):
                    v[j] = (v[j] - kappa * P[j] * mean[j]) / (1 + waited * eta * (P[j] - 1))
                v_mean, kappa, waited = v @ mean, 0.0, 0
            eta -= first_step / (n * n_epochs)
    return sigma * (v - kappa * P * mean), c


class SGD:
    """Descents on the rows ``X``, centred on the mean of those in the mask ``centred_on``.

    ``learning_rate`` is the first step times the number of rows, or ``None`` to follow the data.
    """

    def __init__(
        self,
        X: Matrix,
        centred_on: Array,
        total_cost: float,
        learning_rate: float | None,
        stream: np.random.RandomState,
    ) -> None:
        self.X, self.mean = X, X.T @ (centred_on / centred_on.sum())
        self.P = P = preconditioner(X, total_cost)
        self.along_mean = X @ (P * self.mean)
        lengths = X.multiply(X) @ P if sparse.issparse(X) else np.einsum("ij,ij,j->i", X, X, P)
        self.squared_radii = (lengths - 2 * self.along_mean + self.mean @ (P * self.mean)).clip(0)
        # Shrinking by P - I takes a pass over all columns. Done this seldom, it adds a sixteenth.
        self.shrink_every = 16 * X.shape[0] * X.shape[1] // max(X.size, 1) if P.max() > 1 else 0
        self.learning_rate, self.stream, self.n_updates = learning_rate, stream, 0

    def minimize(
        self, losses: Losses, w: Array, c: float, free: bool, max_epochs: int, tol: float
    ) -> tuple[Point, float]:
        """Return the best point found from this start. The offset moves only if it is ``free``.

        Each run of epochs is twice as long as the last, until one changes the objective by less
        than ``tol`` times its value at zero. The second result is then 0. If the epochs run out
        first, it is the last run's change.
        """
        X, terms = self.X, np.column_stack([*losses, self.along_mean])
        cost = np.maximum(losses.C_plus, losses.C_minus)
        rows = np.flatnonzero(cost)
        n, radius = len(rows), np.sqrt(self.squared_radii[rows].mean()) or 1.0
        gradient = np.sqrt(n * cost**2 @ self.squared_radii) or 1.0  # a bound on its typical length
        rng = np.random.default_rng(self.stream.randint(2**31))
        best = last = self._evaluate(losses, w, c)
        left, n_epochs = max_epochs, int(np.clip(_LEAST_UPDATES // n, 2, 40))
        while left:
            n_epochs = left if left < 3 * n_epochs else n_epochs
            # The usual distance / (gradient sqrt(T)), capped where the start is forgotten anyway.
            distance, T = max(np.linalg.norm(best.w / np.sqrt(self.P)), 10 / radius), n * n_epochs
            step = (self.learning_rate or 0) / n or distance / (gradient * np.sqrt(T))
            w, c = _descend(
                (X.indptr, X.indices, X.data) if sparse.issparse(X) else X,
                terms,
                self.mean,
                self.P,
                self.shrink_every,
                best.w,
                float(best.c),
                c_rate=radius**2 / 10 if free else 0.0,
                rows=rows,
                n_epochs=n_epochs,
                first_step=min(step, 10 / T, 0.5),
                rng=rng,
            )
            self.n_updates += T
            previous, last = last, self._evaluate(losses, w, c)
            best = last if last.objective < best.objective else best
            change = abs(previous.objective - last.objective)
            if change <= tol * (losses.C_plus + losses.C_minus).sum():
                return best, 0.0
            left, n_epochs = left - n_epochs, 2 * n_epochs
        return best, change

    def _evaluate(self, losses: Losses, w: Array, c: float) -> Point:
        f = self.X @ w + (c - self.mean @ w)
        hinges = losses.C_plus @ np.maximum(0, 1 - f) + losses.C_minus @ np.maximum(0, 1 + f)
        return Point(w @ w / 2 + hinges + losses.slope @ f, w, c, f)

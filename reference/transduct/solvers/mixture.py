r"""KLIEP's problem: maximise the mean of :math:`\log Ka`, with :math:`a \ge 0, m^\top a = 1`."""

import numpy as np
from scipy import linalg, optimize
from sklearn.exceptions import ConvergenceWarning

from transduct._jit import compiled
from transduct._types import Array
from transduct._warn import warn


@compiled()
def _feasible(a: Array, m: Array) -> Array:
    a = np.maximum(a + m * (1 - m @ a) / (m @ m), 0)
    return a / (m @ a)


@compiled()
def scheduled_ascent(K: Array, m: Array) -> Array:
    """Climb as the MATLAB code does: up to 100 steps of each size from 1,000 down to 0.001."""
    a = _feasible(np.ones(len(m)), m)
    w = K @ a
    score, slope = np.log(w).mean(), (1 / w) @ K
    for step in 10.0 ** np.arange(3, -4, -1):
        for _ in range(100):
            trial = _feasible(a + step * slope, m)
            w = K @ trial
            new_score = np.log(w).mean()
            if not new_score > score:
                break
            a, score, slope = trial, new_score, (1 / w) @ K
    return a


def newton_ascent(K: Array, m: Array, tol: float = 1e-6, max_iter: int = 200) -> Array:
    r"""Find the maximum, to within ``tol``, by Newton steps.

    In the shares :math:`p = m \circ a` the problem is to minimise
    :math:`\sum p - \operatorname{mean} \log Ap` over :math:`p \ge 0`, with :math:`A = K / m`: the
    sum comes to 1 by itself. Each step is a non-negative least squares problem.
    """
    A, p = K / m, np.full(len(m), 1 / len(m))
    for _ in range(max_iter):
        w = A @ p
        S = A / w[:, None]
        slope = S.mean(axis=0)
        if (gap := np.log(slope.max() * p.sum())) <= tol:  # Jensen's bound on what is left
            break
        H = S.T @ S / len(S)
        R = linalg.cholesky(H + 1e-9 * np.diag(1 + H.diagonal()), check_finite=False)
        aim = R @ p + linalg.solve_triangular(R, slope - 1, trans="T", check_finite=False)
        move = optimize.nnls(R, aim, maxiter=30 * len(p))[0] - p
        growth = A @ move / w
        step = 0.9 / max(-growth.min(), 0.9)  # no row loses over nine tenths of its weight
        while np.log1p(step * growth).mean() - step * move.sum() < 0 and step > 1e-12:
            step /= 2
        p += step * move
    else:
        warn(
            f"KLIEP stopped with a gap of {gap:.2g} in its log-likelihood. Use a lower gamma.",
            ConvergenceWarning,
        )
    return p / p.sum() / m

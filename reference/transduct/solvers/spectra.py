"""The leading eigenpairs of a symmetric matrix."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from transduct._types import Array
from transduct.scale.memory import require_memory

#: An eigenvalue this far below the largest is rounding, and does not count towards the rank.
_NEGLIGIBLE = 1e-12


def symmetric_product(A: Array, V: Array) -> Array:
    """Return ``A @ V`` for a symmetric ``A``, of which a vector needs only one triangle."""
    if V.size > len(V):
        return A @ V
    return linalg.blas.dsymv(1.0, A if A.flags.f_contiguous else A.T, V.ravel()).reshape(V.shape)


def lanczos_pays(n: int, k: int) -> bool:
    """Say whether Lanczos finds ``k`` eigenpairs of a stored n x n matrix sooner than LAPACK."""
    return n > 300 and 15 * k <= n


def _lanczos(A: Any, k: int) -> tuple[Any, Any]:
    """Return ``None`` twice if a second start shows that copies of an eigenvalue were missed."""
    first, second = np.random.default_rng(0).standard_normal((2, A.shape[0]))
    values, V = eigsh(A, k, which="LA", v0=first, tol=1e-13)
    rest = LinearOperator(A.shape, lambda v: A @ v - V @ (values * (v @ V)), dtype=float)
    missed = eigsh(rest, 1, which="LA", v0=second, tol=0.01, return_eigenvectors=False)[0]
    return (None, None) if missed > values[0] + _NEGLIGIBLE * abs(values[-1]) else (values, V)


def leading_eigenpairs(A: Any, k: int | None = None) -> tuple[Array, Array]:
    """Return the ``k`` largest eigenvalues of a symmetric matrix, largest first, and their vectors.

    Those that are not positive are left out, so fewer than ``k`` may come back, or none.

    Parameters
    ----------
    A : ndarray or LinearOperator of shape (n, n)
        An operator goes to the Lanczos method, as does an array if ``k`` is a small part of n.
    k : int, optional
        All by default.
    """
    n = A.shape[0]
    k = n if k is None else min(k, n)
    stored, values = isinstance(A, np.ndarray), None
    if lanczos_pays(n, k) if stored else 2 * k < n:
        operator = LinearOperator((n, n), lambda v: symmetric_product(A, v), dtype=float)
        with suppress(ArpackError):  # a zero matrix, or no convergence: LAPACK copes with both
            values, V = _lanczos(operator if stored else A, k)
    if values is None:
        require_memory(4 * n * n, f"An eigenproblem of order {n:,}", "Use fewer rows or columns.")
        A = A if stored else A @ np.eye(n)
        if 5 * k < n:
            values, V = linalg.eigh(A, subset_by_index=(n - k, n - 1), check_finite=False)
        if values is None or len(values) < k:  # a subset can come back short if eigenvalues tie
            values, V = linalg.eigh(A, driver="evd", check_finite=False)
    keep = np.flatnonzero(values > _NEGLIGIBLE * max(values[-1], 0))[::-1][:k]
    return values[keep], V[:, keep]


def eigenpairs_until(A: Array, count: Callable[[Array], int]) -> tuple[Array, Array]:
    """Return the leading eigenpairs of a symmetric matrix, as many as ``count(all values)`` asks.

    These are the three stages of LAPACK's ``eigh``, of which the last skips the unwanted vectors.
    """
    workspace = 64 * len(A)
    reflectors, diagonal, beside, tau, _ = linalg.lapack.dsytrd(A.T, lower=True, lwork=workspace)
    # The other fast driver, stemr, can fail on tightly clustered eigenvalues.
    values, V = linalg.eigh_tridiagonal(diagonal, beside, lapack_driver="stevd")
    k = count(values[::-1])
    V = V[:, ::-1][:, :k].copy()
    if k and len(A) > 1:
        V[1:] = linalg.lapack.dormqr("L", "N", reflectors[1:, :-1], tau, V[1:], workspace)[0]
    return values[::-1][:k], V

"""Principal directions, and the angles and the geodesic between two subspaces."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from transduct._types import Array, Matrix
from transduct.blocks.distances import column_means, inner_products, near_origin
from transduct.blocks.grams import Factored
from transduct.blocks.kernels import Kernel
from transduct.blocks.memory import require_memory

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
    room = 64 * len(A)
    reflectors, diagonal, beside, tau, _ = linalg.lapack.dsytrd(A.T, lower=True, lwork=room)
    values, V = linalg.eigh_tridiagonal(diagonal, beside)
    k = count(values[::-1])
    V = V[:, ::-1][:, :k].copy()
    if k and len(A) > 1:
        V[1:] = linalg.lapack.dormqr("L", "N", reflectors[1:, :-1], tau, V[1:], room)[0]
    return values[::-1][:k], V


def scatter(X: Matrix) -> Array:
    r"""Return :math:`X^\top H X`, the sum of the centred rows' outer products."""
    n, d = X.shape
    require_memory(2 * d * d, f"The scatter matrix of {d:,} columns", "Use fewer columns.")
    X = near_origin(X, X)[0]
    if sparse.issparse(X):
        mean = column_means(X)
        return inner_products(X.T, X.T) - n * np.outer(mean, mean)
    return X.T @ X


def principal_span(X: Matrix, k: int | None = None) -> tuple[Array, Array | Factored]:
    """Return :func:`principal_components` with any signs, and for wide rows in factors.

    The directions of wide rows are combinations of those rows. Left so, sparse rows stay sparse.
    """
    n, d = X.shape
    if d <= n:
        values, P = leading_eigenpairs(scatter(X), k)
        return values / max(n - 1, 1), P
    require_memory(2 * n * n, f"The inner products of {n:,} rows", "Use fewer rows.")
    X = near_origin(X, X)[0]
    rest = column_means(X) if sparse.issparse(X) else None
    values, V = leading_eigenpairs(Kernel("linear", origin=rest)(X), k)
    A = (V - V.mean(axis=0)) / np.sqrt(values)  # its columns sum to 0, which centres sparse rows
    return values / max(n - 1, 1), Factored(X.T, A.T)


def coordinates(X: Matrix, mean: Array, P: Array | Factored) -> Array:
    """Return ``(X - mean) @ P`` for directions from :func:`principal_span`."""
    if sparse.issparse(X):
        return (P.T @ X.T).T - P.T @ mean
    return (P.T @ (X - mean).T).T


def principal_components(X: Matrix, k: int | None = None) -> tuple[Array, Array]:
    """Return the ``k`` largest variances (divisor n - 1) of the rows, and their directions.

    The work is done on the shorter side of ``X``, which may be sparse.

    Returns
    -------
    variances : ndarray of shape (r,)
        Largest first. r is ``k`` capped by the rank of the centred rows, so it can be 0.
    P : ndarray of shape (d, r)
        Orthonormal columns, each with its largest entry positive.
    """
    variances, directions = principal_span(X, k)
    P = np.asarray(directions)
    return variances, P * largest_signs(P)


def principal_directions(X: Matrix, k: int) -> Array:
    """Return the directions of :func:`principal_components`: MATLAB's ``pca(X)(:, 1:k)``."""
    return principal_components(X, k)[1]


def largest_signs(V: Array) -> Array:
    """Return the sign of each column's largest entry, which settles an eigenvector's sign."""
    return np.where(V.max(axis=0) >= -V.min(axis=0), 1.0, -1.0)


class Geodesic(NamedTuple):
    r"""The shortest path between two subspaces: each :math:`p_i` turns towards :math:`q_i`.

    .. math:: \phi_i(t) = p_i \cos t\theta_i + q_i \sin t\theta_i, \qquad 0 \le t \le 1

    The columns of ``p`` and ``q`` are orthonormal together, except that :math:`q_i = 0` where
    the principal angle ``theta[i]`` is 0.
    """

    p: Array
    q: Array
    theta: Array

    def at(self, t: float) -> Array:
        """Return an orthonormal basis of the subspace at ``t``."""
        return self.p * np.cos(t * self.theta) + self.q * np.sin(t * self.theta)


def geodesic(P: Array, Q: Array) -> Geodesic:
    r"""Join the spans of two orthonormal bases of shape (d, k), by the SVD of :math:`P^\top Q`.

    .. math:: P^\top Q = B \operatorname{diag}(\cos\theta) V^\top, \quad p_i = P b_i, \quad
              q_i = (Q v_i - p_i \cos\theta_i) / \sin\theta_i
    """
    B, cosines, Vt = np.linalg.svd(P.T @ Q)
    p = P @ B
    away = Q @ Vt.T - p * cosines
    sines = np.linalg.norm(away, axis=0)  # more accurate for a small angle than 1 - cos^2
    sines[sines < 1e-7] = 0.0
    return Geodesic(p, away / np.where(sines > 0, sines, np.inf), np.arctan2(sines, cosines))


def geodesic_flow_factor(path: Geodesic) -> Array:
    r"""Return :math:`R`, of shape (d, 2k), such that :math:`RR^\top` is the geodesic flow kernel.

    .. math:: G = \int_0^1 \Phi(t) \Phi(t)^\top dt
              = \sum_i \tfrac{1 + r_i}2 u_i u_i^\top + \tfrac{1 - r_i}2 w_i w_i^\top,
              \qquad r_i = \frac{\sin\theta_i}{\theta_i}

    Here :math:`u_i = \phi_i(1/2)`, and :math:`w_i` is the direction in which it is moving.
    """
    p, q, theta = path
    r = np.sinc(theta / np.pi)
    w = q * np.cos(theta / 2) - p * np.sin(theta / 2)
    return np.hstack([path.at(0.5) * np.sqrt((1 + r) / 2), w * np.sqrt((1 - r) / 2)])


def domain_subspaces(X: Matrix, source: Array, k: int) -> tuple[Array, Array]:
    """Return the source's and the target's principal directions, equally many and at least one.

    A domain that has no spread, or no rows, borrows the other's directions.
    """
    P, Q = (
        principal_directions(X[rows], k) if rows.any() else np.empty((0, 0))
        for rows in (source, ~source)
    )
    P = P if P.size else Q if Q.size else np.eye(X.shape[1], 1)
    Q = Q if Q.size else P
    k = min(P.shape[1], Q.shape[1])
    return P[:, :k], Q[:, :k]

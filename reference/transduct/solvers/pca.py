"""Principal components of dense or sparse rows, found on the shorter side of the matrix."""

import numpy as np
from scipy import sparse

from transduct._types import Array, Matrix
from transduct.blocks.distances import column_means, inner_products, near_origin
from transduct.blocks.kernels import Kernel
from transduct.scale.kernels import Factored
from transduct.scale.memory import require_memory
from transduct.solvers.spectra import leading_eigenpairs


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


def domain_subspaces(X: Matrix, source: Array, k: int) -> tuple[Array, Array]:
    """Return the source's and the target's principal directions, equally many and at least one.

    A domain that has no spread, or no rows, borrows the other's directions.
    """
    P, Q = (
        principal_directions(X[rows], k) if rows.any() else np.empty((0, 0))
        for rows in (source, ~source)
    )
    if not P.size:
        P = Q if Q.size else np.eye(X.shape[1], 1)
    Q = Q if Q.size else P
    k = min(P.shape[1], Q.shape[1])
    return P[:, :k], Q[:, :k]

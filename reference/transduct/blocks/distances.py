"""Euclidean distances, for dense and sparse rows."""

import numpy as np
from scipy import sparse

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.scale.memory import dense

#: Squared distances closer than this, relative to the rows' squared lengths, are rounding apart.
ROUNDING = 1e-13
_ROWS_FOR_MEAN_DISTANCE = 3000


def column_means(X: Matrix) -> Array:
    """Return the mean row of a dense or sparse matrix."""
    return np.asarray(X.mean(axis=0)).ravel()


def squared_norms(X: Matrix) -> Array:
    """Return the squared length of each row."""
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def inner_products(X: Matrix, Z: Matrix) -> Array:
    """Return :math:`XZ^\\top` as a dense array in row order."""
    if sparse.issparse(X) and sparse.issparse(Z):
        # BLAS is the faster on the well-filled columns, such as those of a text's common words.
        (n, _), (m, _), X, Z = X.shape, Z.shape, X.tocsr(), Z.tocsr()
        in_X, in_Z = (np.bincount(rows.indices, minlength=X.shape[1]) for rows in (X, Z))
        if (full := in_X * in_Z > n * m / 100 + n + m).any():
            P = dense(X[:, full]) @ dense(Z[:, full]).T
            P += dense(X[:, ~full] @ Z[:, ~full].T)
            return P
    return np.ascontiguousarray(dense(X @ Z.T))


def near_origin(X: Matrix, Z: Matrix) -> tuple[Matrix, Matrix]:
    """Shift rows by Z's mean, so that |x|^2 + |z|^2 - 2x'z loses no digits to an offset.

    Of sparse rows only the columns with no zero move. They stay as sparse, and a column that has
    zeros has no offset far beyond its spread.
    """
    movable = np.ones(Z.shape[1], dtype=bool)
    for rows in filter(sparse.issparse, (Z, X)):
        movable &= rows.count_nonzero(axis=0) == rows.shape[0]
        if not movable.any():
            return X, Z
    origin = column_means(Z) * movable
    shifted = _minus(Z, origin)
    return shifted if X is Z else _minus(X, origin), shifted


def _minus(X: Matrix, origin: Array) -> Matrix:
    if not sparse.issparse(X):
        return X - origin
    X = X.tocsr()
    return sparse.csr_array((X.data - origin[X.indices], X.indices, X.indptr), shape=X.shape)


@compiled()
def products_to_distances(P: Array, x2: Array, z2: Array) -> Array:
    """Overwrite inner products with squared distances, given the rows' squared lengths."""
    for i in range(P.shape[0]):
        for j in range(P.shape[1]):
            lengths = x2[i] + z2[j]
            d2 = lengths - 2.0 * P[i, j]
            P[i, j] = d2 if d2 > ROUNDING * lengths else 0.0
    return P


def squared_distances(X: Matrix, Z: Matrix | None = None) -> Array:
    """Return the squared distance from each row of ``X`` to each row of ``Z`` (default ``X``).

    Equal rows are at distance exactly 0.
    """
    X, Z = near_origin(X, X if Z is None else Z)
    return products_to_distances(inner_products(X, Z), squared_norms(X), squared_norms(Z))


def total_variance(X: Matrix) -> float:
    """Return the mean squared distance of the rows from their mean, or 1 if they are all equal."""
    X, _ = near_origin(X, X)
    mean = column_means(X)
    second_moment = squared_norms(X).mean()
    variance = second_moment - mean @ mean
    return float(variance) if variance > ROUNDING * second_moment else 1.0


def mean_distance(X: Matrix, D2: Array | None = None) -> float:
    """Return the mean distance over distinct pairs of rows, or 1 if they are all equal.

    Past 3,000 rows it is estimated from 3,000 of them, evenly spaced in order of length, so the
    result does not depend on the order of the rows. ``D2`` saves computing the squared distances.
    """
    if X.shape[0] > _ROWS_FOR_MEAN_DISTANCE:
        by_length = np.argsort(squared_norms(X))
        picks = (np.arange(_ROWS_FOR_MEAN_DISTANCE) + 0.5) * len(by_length)
        X, D2 = X[by_length[picks.astype(int) // _ROWS_FOR_MEAN_DISTANCE]], None
    n = X.shape[0]
    total = _sum_of_roots(squared_distances(X) if D2 is None else D2)
    return total / (n * (n - 1) / 2) if total > 0 else 1.0


@compiled(fastmath=True)
def _sum_of_roots(D2: Array) -> float:
    total = 0.0
    for i in range(D2.shape[0]):
        for j in range(i):
            total += np.sqrt(D2[i, j])
    return total

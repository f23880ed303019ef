"""Exact nearest neighbours, for dense and sparse rows."""

import numpy as np
from scipy import sparse

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.blocks.distances import (
    ROUNDING,
    inner_products,
    near_origin,
    products_to_distances,
    squared_norms,
)
from transduct.blocks.memory import batches, strips

#: From this many columns the matrix product is most of the work, and single precision halves it.
_WIDE = 128
_SPARE = 3


@compiled(inline="always")
def _offer(nearest: Array, lengths: Array, i: int, j: int, d2: float, x2: float) -> float:
    """Insert ``j`` in row ``i``'s list, ahead of those clearly farther; return its last length."""
    k = place = lengths.shape[1]
    padded = d2 + ROUNDING * (x2 + d2)
    while place > 0 and padded < lengths[i, place - 1]:
        if place < k:
            lengths[i, place], nearest[i, place] = lengths[i, place - 1], nearest[i, place - 1]
        place -= 1
    if place < k:
        lengths[i, place], nearest[i, place] = d2, j
    return lengths[i, k - 1]


@compiled()
def _keep_nearest(
    D2: Array, first_row: int, mutual: bool, x2: Array, nearest: Array, lengths: Array
) -> None:
    """Offer each row its columns in order. If ``mutual``, the lower triangle serves both ways."""
    worst = lengths[:, -1].copy()
    for i in range(first_row, first_row + len(D2)):
        row, own = D2[i - first_row], worst[i]
        for j in range(i if mutual else len(row)):
            if row[j] < own:
                own = _offer(nearest, lengths, i, j, row[j], x2[i])
        worst[i] = own
        for j in range(i if mutual else 0):
            if row[j] < worst[j]:
                worst[j] = _offer(nearest, lengths, j, i, row[j], x2[j])


def _search(
    X: Matrix, Z: Matrix, x2: Array, z2: Array, k: int, mutual: bool, D2: Array | None = None
) -> tuple[Array, Array]:
    """Look at every pair, a strip of rows at a time."""
    nearest, lengths = _empty_lists(len(x2), k)
    for rows in strips(len(x2), *Z.shape) if k else ():
        if D2 is None:
            columns = Z[: rows.stop] if mutual else Z
            block = products_to_distances(inner_products(X[rows], columns), x2[rows], z2)
        else:
            block = D2[rows]
        _keep_nearest(block, rows.start, mutual, x2, nearest, lengths)
    return nearest, lengths


def _empty_lists(n: int, k: int) -> tuple[Array, Array]:
    return np.zeros((n, k), dtype=np.int64), np.full((n, k), np.inf)


@compiled(fastmath={"reassoc", "contract"})
def _rank(X: Array, Z: Array, x2: Array, short: Array, nearest: Array, lengths: Array) -> None:
    """Offer each row of ``X`` its shortlist of rows of ``Z``, at their exact distances."""
    for i in range(len(X)):
        for j in short[i]:
            d2 = 0.0
            for t in range(X.shape[1]):
                d2 += (X[i, t] - Z[j, t]) ** 2
            _offer(nearest, lengths, i, j, d2 if d2 > 2 * ROUNDING * x2[i] else 0.0, x2[i])


def _screened_search(
    X: Array, Z: Array, x2: Array, z2: Array, k: int, mutual: bool
) -> tuple[Array, Array]:
    """Shortlist in single precision, and rank the shortlists in double.

    Shrinking the lengths by the worst rounding error makes each rough distance a lower bound. So a
    row's list is proved once the last bound of its shortlist exceeds its k-th exact distance. The
    other rows, which have near ties, are searched again.
    """
    unit = max(x2.max(), z2.max()) or 1.0
    shrink = (1 - (X.shape[1] + 8) * float(np.finfo(np.float32).eps)) / unit
    rough_X = (X * unit**-0.5).astype(np.float32)
    rough_Z = rough_X if mutual else (Z * unit**-0.5).astype(np.float32)
    short, bounds = _search(rough_X, rough_Z, shrink * x2, shrink * z2, k + _SPARE, mutual)
    nearest, lengths = _empty_lists(len(X), k)
    _rank(X, Z, x2, np.sort(short), nearest, lengths)

    unsure = np.flatnonzero(bounds[:, -1] <= lengths[:, -1] / unit + 1e-30)
    for rows in (unsure[part] for part in batches(len(unsure), len(Z))):
        D2 = products_to_distances(inner_products(X[rows], Z), x2[rows], z2)
        if mutual:
            D2[np.arange(len(rows)), rows] = np.inf
        nearest[rows], lengths[rows] = _search(X, Z, x2[rows], z2, k, False, D2)
    return nearest, lengths


def nearest_neighbors(
    X: Matrix, k: int, among: Matrix | None = None, D2: Array | None = None
) -> tuple[Array, Array]:
    """Find each row's ``k`` nearest rows, the lowest index first on a tie, as MATLAB does.

    Parameters
    ----------
    X : array or sparse matrix of shape (n, d)
    k : int
        Capped by the number of candidates.
    among : array or sparse matrix of shape (m, d), optional
        The candidates. By default they are the other rows of ``X``.
    D2 : ndarray of shape (n, m), optional
        The squared distances, if the caller has them. Otherwise they are made in batches.

    Returns
    -------
    indices, squared_distances : ndarray of shape (n, k)
        Nearest first.
    """
    mutual = among is None
    X, Z = near_origin(X, X if among is None else among)
    x2, z2 = squared_norms(X), squared_norms(Z)
    k = min(k, Z.shape[0] - mutual)
    wide = X.shape[1] >= _WIDE and not (sparse.issparse(X) or sparse.issparse(Z))
    if D2 is None and wide and len(x2) >= 100 and len(z2) >= 50 * (k + _SPARE):
        return _screened_search(X, Z, x2, z2, k, mutual)
    return _search(X, Z, x2, z2, k, mutual, D2)

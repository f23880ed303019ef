"""Exact nearest neighbours, for dense and sparse rows."""

import numpy as np

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.blocks.distances import (
    ROUNDING,
    inner_products,
    near_origin,
    products_to_distances,
    squared_norms,
)
from transduct.scale.memory import strips


@compiled(inline="always")
def offer(nearest: Array, lengths: Array, i: int, j: int, d2: float, x2: float) -> float:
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
                own = offer(nearest, lengths, i, j, row[j], x2[i])
        worst[i] = own
        for j in range(i if mutual else 0):
            if row[j] < worst[j]:
                worst[j] = offer(nearest, lengths, j, i, row[j], x2[j])


def compare_all_pairs(
    X: Matrix, Z: Matrix, x2: Array, z2: Array, k: int, mutual: bool, D2: Array | None = None
) -> tuple[Array, Array]:
    """Look at every pair, a strip of rows at a time."""
    nearest, lengths = empty_lists(len(x2), k)
    for rows in strips(len(x2), *Z.shape) if k else ():
        if D2 is None:
            columns = Z[: rows.stop] if mutual else Z
            block = products_to_distances(inner_products(X[rows], columns), x2[rows], z2)
        else:
            block = D2[rows]
        _keep_nearest(block, rows.start, mutual, x2, nearest, lengths)
    return nearest, lengths


def empty_lists(n: int, k: int) -> tuple[Array, Array]:
    """Return ``n`` lists of ``k`` neighbours and their squared distances, all infinitely far."""
    return np.zeros((n, k), dtype=np.int64), np.full((n, k), np.inf)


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
    return compare_all_pairs(X, Z, x2, z2, k, mutual, D2)

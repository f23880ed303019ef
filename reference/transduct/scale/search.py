"""The same nearest neighbours, found sooner among many rows, or rows of many columns."""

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
from transduct.blocks.neighbors import compare_all_pairs, empty_lists, nearest_neighbors, offer
from transduct.scale.memory import batches
from transduct.scale.threads import in_threads
from transduct.scale.tiles import TILE_COLUMNS, TILE_ROWS, distance_factors, slices

#: From this many columns the matrix product is most of the work, and single precision halves it.
_WIDE = 128
#: A shortlist is this much longer than the list asked for, so that rounding rarely spoils it.
_SPARE = 3
#: Screening pays from this many rows, and from this many candidates for each shortlisted one.
_FEWEST_ROWS, _CANDIDATES_PER_PLACE = 100, 50
#: Among narrower rows it pays from this many candidates, or from as many pairs as they make.
_MANY_CANDIDATES = 15_000
#: The processor compares this many distances with a list's worst in a few steps.
_RUN = 128


@compiled(fastmath={"reassoc", "contract"})
def _rank(X: Array, Z: Array, x2: Array, short: Array, nearest: Array, lengths: Array) -> None:
    """Offer each row of ``X`` its shortlist of rows of ``Z``, at their exact distances."""
    for i in range(len(X)):
        for j in short[i]:
            d2 = 0.0
            for t in range(X.shape[1]):
                d2 += (X[i, t] - Z[j, t]) ** 2
            offer(nearest, lengths, i, j, d2 if d2 > 2 * ROUNDING * x2[i] else 0.0, x2[i])


@compiled()
def _shortlist(D2: Array, first: int, own: int, short: Array, bounds: Array) -> None:
    """Offer each row a tile whose columns start at ``first``. Row i passes over ``own + i``."""
    for i in range(len(D2)):
        worst = np.float32(bounds[i, -1])
        for start in range(0, D2.shape[1], _RUN):
            run, hits = D2[i, start : start + _RUN], False
            for j in range(len(run)):
                hits |= run[j] < worst
            for j in range(len(run) if hits else 0):
                if run[j] < worst and first + start + j != own + i:
                    worst = np.float32(offer(short, bounds, i, first + start + j, run[j], 0.0))


def _by_tiles(
    X: Array, Z: Array, x2: Array, z2: Array, k: int, mutual: bool
) -> tuple[Array, Array]:
    """Do what ``compare_all_pairs`` does, for narrow rows, in single precision and on threads."""
    left, right = distance_factors(X, Z, x2, z2, np.float32)
    short, bounds = empty_lists(len(X), k)

    def strip(rows: slice) -> None:
        own = rows.start if mutual else len(Z)
        for span in slices(len(Z), TILE_COLUMNS):
            _shortlist(left[rows] @ right[span].T, span.start, own, short[rows], bounds[rows])

    in_threads(strip, slices(len(X), TILE_ROWS))
    return short, bounds


def _screened(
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
    short, bounds = (compare_all_pairs if X.shape[1] >= _WIDE else _by_tiles)(
        rough_X, rough_Z, shrink * x2, shrink * z2, k + _SPARE, mutual
    )
    nearest, lengths = empty_lists(len(X), k)
    _rank(X, Z, x2, np.sort(short), nearest, lengths)

    unsure = np.flatnonzero(bounds[:, -1] <= lengths[:, -1] / unit + 1e-30)
    for rows in (unsure[part] for part in batches(len(unsure), len(Z))):
        D2 = products_to_distances(inner_products(X[rows], Z), x2[rows], z2)
        if mutual:
            D2[np.arange(len(rows)), rows] = np.inf
        nearest[rows], lengths[rows] = compare_all_pairs(X, Z, x2[rows], z2, k, False, D2)
    return nearest, lengths


def search_neighbors(X: Matrix, k: int, among: Matrix | None = None) -> tuple[Array, Array]:
    """Return what :func:`~transduct.blocks.neighbors.nearest_neighbors` does."""
    Z = X if among is None else among
    pairs = max(X.shape[0], Z.shape[0]) * Z.shape[0]
    large = X.shape[1] >= _WIDE or pairs >= _MANY_CANDIDATES**2
    many = X.shape[0] >= _FEWEST_ROWS and Z.shape[0] >= _CANDIDATES_PER_PLACE * (k + _SPARE)
    if sparse.issparse(X) or sparse.issparse(Z) or not (large and many):
        return nearest_neighbors(X, k, among)
    X, Z = near_origin(X, Z)
    return _screened(X, Z, squared_norms(X), squared_norms(Z), k, mutual=among is None)

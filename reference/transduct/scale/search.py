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
    squared_distances,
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
#: Past this share of the pairs, measuring them one by one does not pay.
_MOST_IN_DOUBT = 0.05
#: The processor compares this many distances with a list's worst in a few steps.
_RUN = 128


@compiled(fastmath={"reassoc", "contract"})
def _exact_distance(x: Array, z: Array, x2: float) -> float:
    d2 = 0.0
    for t in range(len(x)):
        d2 += (x[t] - z[t]) ** 2
    return d2 if d2 > 2 * ROUNDING * x2 else 0.0


@compiled()
def _rank(X: Array, Z: Array, x2: Array, short: Array, nearest: Array, lengths: Array) -> None:
    """Offer each row of ``X`` its shortlist of rows of ``Z``, at their exact distances."""
    for i in range(len(X)):
        for j in short[i]:
            offer(nearest, lengths, i, j, _exact_distance(X[i], Z[j], x2[i]), x2[i])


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


def _in_single_precision(X: Array, Z: Array, unit: float) -> tuple[Array, Array, float]:
    """Return the rows over the root of ``unit``, and a distance's worst error over x2 + z2."""
    rough = [
        np.multiply(rows, unit**-0.5, out=np.empty(rows.shape, np.float32))
        for rows in ([X] if X is Z else [X, Z])
    ]
    return rough[0], rough[-1], (X.shape[1] + 8) * float(np.finfo(np.float32).eps)


def _screened(
    X: Array, Z: Array, x2: Array, z2: Array, k: int, mutual: bool
) -> tuple[Array, Array]:
    """Shortlist in single precision, and rank the shortlists in double.

    Shrinking the lengths by the worst rounding error makes each rough distance a lower bound. So a
    row's list is proved once the last bound of its shortlist exceeds its k-th exact distance. The
    other rows, which have near ties, are searched again.
    """
    unit = max(x2.max(), z2.max()) or 1.0
    rough_X, rough_Z, error = _in_single_precision(X, Z, unit)
    shrink = (1 - error) / unit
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


@compiled()
def least_by_class(D2: Array, y: Array, n_classes: int) -> Array:
    """Return each row's least entry among the columns of each class."""
    least = np.full((len(D2), n_classes), np.inf)
    for i in range(len(D2)):
        for j in range(len(y)):
            if D2[i, j] < least[i, y[j]]:
                least[i, y[j]] = D2[i, j]
    return least


@compiled()
def _settle_classes(
    X: Array, Z: Array, y: Array, x2: Array, rough: Array, limits: Array, nearest: Array
) -> Array:
    """Measure the ``rough`` distances that are within their class's limit, and keep the least."""
    least, lengths = np.full(limits.shape, np.inf), np.full(nearest.shape, np.inf)
    for i in range(len(X)):
        for j in range(len(Z)):
            if rough[i, j] <= limits[i, y[j]]:
                d2 = _exact_distance(X[i], Z[j], x2[i])
                least[i, y[j]] = min(least[i, y[j]], d2)
                offer(nearest, lengths, i, j, d2, x2[i])
    return least


def nearest_by_class(X: Matrix, Z: Matrix, y: Array, n_classes: int) -> tuple[Array, Array]:
    """Return each row's least squared distance to each class ``y`` of ``Z``, and its nearest row.

    Wide rows are compared in single precision first. Only a row of ``Z`` that rounding may have
    kept from being its class's nearest is then measured exactly.
    """
    many = X.shape[0] >= _FEWEST_ROWS and len(y) >= _CANDIDATES_PER_PLACE * n_classes
    if many and X.shape[1] >= _WIDE and not (sparse.issparse(X) or sparse.issparse(Z)):
        X, Z = near_origin(X, Z)
        x2, z2 = squared_norms(X), squared_norms(Z)
        unit = max(x2.max(), z2.max()) or 1.0
        *single, error = _in_single_precision(X, Z, unit)
        rough = products_to_distances(inner_products(*single), x2 / unit, z2 / unit)
        doubt = 2 * error * (x2 + z2.max()) / unit + 1e-30
        limits = least_by_class(rough, y, n_classes) + doubt[:, None]
        # Where many distances are nearly equal, BLAS is quicker to measure them all.
        if np.mean(rough[::16] <= limits[::16, y]) < _MOST_IN_DOUBT:
            nearest = empty_lists(len(X), 1)[0]
            return _settle_classes(X, Z, y, x2, rough, limits, nearest), nearest[:, 0]
    D2 = squared_distances(X, Z)
    return least_by_class(D2, y, n_classes), nearest_neighbors(X, 1, Z, D2)[0][:, 0]

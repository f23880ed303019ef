"""Distances and kernels between many rows, computed a tile at a time and never stored.

A tile stays in the processor's cache and is in single precision, as LIBSVM's kernel cache is. That
makes an entry three times as fast as it is in a whole matrix.
"""

from collections.abc import Sequence
from math import factorial
from typing import Any

import numpy as np
from scipy import sparse

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.blocks.distances import inner_products, near_origin, squared_distances, squared_norms
from transduct.blocks.kernels import Expansion, Kernel
from transduct.scale.threads import in_threads

TILE_ROWS, TILE_COLUMNS = 128, 1024
#: Single precision errs by 1e-7 of an exponent's terms, or of the weights. Past this, use double.
_LARGEST_SINGLE = 1e4
#: Lower exponents give subnormal numbers, which are slow.
_LEAST_EXPONENT = np.float32(-60)
_LOG_2 = np.float32(np.log(2))
_TAYLOR = tuple(np.float32(1 / factorial(k)) for k in range(7, -1, -1))
#: An expansion on no more rows than this is quick enough as it is.
_SMALL_BASIS = 5000


def slices(n: int, step: int) -> list[slice]:
    """Cut ``n`` rows or columns into slices of ``step``."""
    return [slice(start, min(start + step, n)) for start in range(0, n, step)]


def distance_factors(X: Matrix, Z: Matrix, x2: Array, z2: Array, dtype: Any) -> list[Matrix]:
    """Return two matrices, whose rows have the inner products ``x2 + z2 - 2 x'z``."""
    left = [X, np.column_stack([x2, np.ones_like(x2)])]
    right = [-2 * Z, np.column_stack([np.ones_like(z2), z2])]
    return [
        sparse.hstack(parts, "csr", dtype)
        if sparse.issparse(parts[0])
        else np.hstack(parts, dtype=dtype)
        for parts in (left, right)
    ]


@compiled(fastmath=True, inline="always")
def _exp(x: Any) -> Any:
    """Return exp(x) in single precision, as 2^k exp(r). Unlike the C library's, this vectorises."""
    x = max(x, _LEAST_EXPONENT)
    k = np.floor(x / _LOG_2 + np.float32(0.5))
    r, series = x - k * _LOG_2, np.float32(0)
    for term in _TAYLOR:
        series = series * r + term
    return series * np.int32((np.int32(k) + 127) << 23).view(np.float32)


@compiled(fastmath=True)
def _add_gaussian(K: Array, D2: Array, gamma: Any, weight: Any) -> None:
    K, D2 = K.reshape(-1), D2.reshape(-1)
    for j in range(len(K)):
        K[j] += weight * _exp(-gamma * D2[j])


class Tiles:
    """Mixtures of several kernels between the rows ``X`` and ``Z``, from one tile of distances.

    ``weight`` is the length of the vectors that they will multiply, if that may be large.
    """

    def __init__(self, kernels: Sequence[Kernel], X: Matrix, Z: Matrix, weight: float = 1) -> None:
        self.kernels, self.shape = kernels, (X.shape[0], Z.shape[0])
        self.unit = float(max(kernel.gamma for kernel in kernels))
        left, right = (rows * self.unit**0.5 for rows in near_origin(X, Z))
        x2, z2 = squared_norms(left), squared_norms(right)
        single = max(x2.max(), z2.max(), weight) < _LARGEST_SINGLE
        self.dtype: Any = np.float32 if single else np.float64
        self.left, self.right = distance_factors(left, right, x2, z2, self.dtype)
        self.diagonals = {
            kernel: [_diagonal(kernel, rows).astype(self.dtype) for rows in (X, Z)]
            for kernel in kernels
            if kernel.name == "linear"
        }

    def _mix(self, d: Array, D2: Array, rows: Any, columns: Any) -> Array:
        K = np.zeros_like(D2)
        for m in np.flatnonzero(d).tolist():
            kernel, d_m = self.kernels[m], self.dtype(d[m])
            gamma = self.dtype(kernel.gamma / self.unit)
            if kernel.name == "linear":  # 2 k(x, z) = k(x, x) + k(z, z) - gamma |x - z|^2
                of_X, of_Z = self.diagonals[kernel]
                K -= (d_m * gamma / 2) * D2
                K += d_m / 2 * of_X[rows, None]
                K += d_m / 2 * of_Z[columns]
            elif self.dtype is np.float32:
                _add_gaussian(K, D2, gamma, d_m)
            else:
                K += d_m * np.exp(-gamma * D2)
        return K

    def write(self, d: Array, rows: Array, columns: Array | None, out: Array) -> Array:
        """Fill ``out`` with these rows and columns (by default all) of the mixture ``d``."""
        spans = slices(out.shape[1], TILE_COLUMNS)
        right = self.right if columns is None else self.right[columns]

        def strip(part: slice) -> None:
            left = self.left[rows[part]]
            for span in spans:
                D2 = inner_products(left, right[span])
                out[part, span] = self._mix(
                    d, D2, rows[part], span if columns is None else columns[span]
                )

        in_threads(strip, slices(len(rows), TILE_ROWS))
        return out

    def times(self, mixtures: Array, A: Array) -> Array:
        """Stack the products with ``A`` of each of the ``mixtures``."""
        products, A = np.zeros((len(mixtures), self.shape[0], *A.shape[1:])), A.astype(self.dtype)

        def strip(rows: slice) -> None:
            for span in slices(self.shape[1], TILE_COLUMNS):
                D2 = inner_products(self.left[rows], self.right[span])
                for d, product in zip(mixtures, products, strict=True):
                    product[rows] += self._mix(d, D2, rows, span) @ A[span]

        in_threads(strip, slices(self.shape[0], TILE_ROWS))
        return products


def _diagonal(linear: Kernel, X: Matrix) -> Array:
    if linear.origin is None:
        return linear.gamma * squared_norms(X)
    return linear.gamma * squared_distances(X, linear.origin[None])[:, 0]


def products(kernels: Sequence[Kernel], mixtures: Array, X: Matrix, Z: Matrix, A: Array) -> Array:
    """Stack ``K(X, Z) @ A`` for each row of ``mixtures``, which weighs the ``kernels`` in K."""
    total = np.zeros((len(mixtures), X.shape[0], *A.shape[1:]))
    gaussian = np.array([kernel.name == "rbf" for kernel in kernels])
    for m in np.flatnonzero(~gaussian).tolist():  # a plane needs no tiles
        total += np.multiply.outer(mixtures[:, m], kernels[m].expansion(Z, A)(X))
    if len(A) and (some := mixtures[:, gaussian].any(axis=1)).any():
        tiles = Tiles([k for k in kernels if k.name == "rbf"], X, Z, float(np.linalg.norm(A)))
        total[some] += tiles.times(mixtures[some][:, gaussian], A)
    return total


class _TiledExpansion(Expansion):
    def __call__(self, X: Matrix) -> Array:
        return products([self.kernel], np.eye(1), X, self.basis, self.a)[0] + self.b


def tiled(f: Expansion, fewest: int = _SMALL_BASIS) -> Expansion:
    """Return the same function, computed by tiles if it is a sum of over ``fewest`` Gaussians."""
    return _TiledExpansion(**vars(f)) if f.kernel.name == "rbf" and len(f.a) > fewest else f

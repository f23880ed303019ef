"""Ways to look at the columns. Each is learnt without labels and applies to unseen rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd

from transduct._types import Array, Matrix
from transduct.scale.memory import dense

#: Up to this many columns are a table, in which each column has a meaning of its own.
MOST_NARROW = 200
_QUANTILES = np.linspace(0, 1, 257)


def column_floors(X: Matrix) -> Array:
    """Return each column's least value, or 0 for sparse rows, which must stay sparse."""
    return np.zeros(X.shape[1]) if sparse.issparse(X) else X.min(axis=0)


def square_roots(X: Matrix, floor: Array) -> Matrix:
    """Return the signed root of each value's height above ``floor``, which tames long tails."""
    if sparse.issparse(X):
        return X.sign().multiply(abs(X).sqrt()).tocsr()
    height = X - floor
    return np.copysign(np.sqrt(abs(height)), height, out=height)


def principal_axes(X: Matrix, k: int) -> Array:
    """Return up to ``k`` leading axes as columns. Sparse rows are decomposed without centring."""
    if not sparse.issparse(X):
        X = X - X.mean(axis=0)
    _, spread, axes = randomized_svd(X, min(k, *X.shape), n_iter=3, random_state=0)
    return axes[spread >= 1e-7 * spread[0]].T


@dataclass(frozen=True, eq=False)
class View:
    """A map of rows: some ``columns``, square roots above ``floor``, ``scale``, then ``axes``."""

    name: str
    floor: Array | None = None
    scale: Array | None = None
    axes: Array | None = None
    columns: slice | None = None

    def __call__(self, X: Matrix) -> Matrix:
        if self.columns is not None:
            X = X[:, self.columns]
            X = dense(X) if X.shape[1] <= MOST_NARROW else X
        if self.floor is not None:
            X = square_roots(X, self.floor)
        if self.scale is not None:
            X = X @ sparse.diags_array(1 / self.scale) if sparse.issparse(X) else X / self.scale
        return X if self.axes is None else dense(X @ self.axes)


@dataclass(frozen=True, eq=False)
class Ranks(View):
    """Replaces each value by the share of its column that lies below it, counting ties as half."""

    knots: tuple[tuple[Array, Array], ...] = ()

    def __call__(self, X: Matrix) -> Array:
        columns = zip(dense(super().__call__(X)).T, self.knots, strict=True)
        return np.column_stack([np.interp(column, *knots) for column, knots in columns])


def rank_view(view: View, X: Matrix) -> Ranks:
    """Return the ranks of the columns that a raw ``view`` selects."""
    knots = []
    for quantiles in np.quantile(dense(view(X)), _QUANTILES, axis=0).T:
        values, tie, size = np.unique(quantiles, return_inverse=True, return_counts=True)
        knots.append((values, np.bincount(tie, _QUANTILES) / size))
    return Ranks("ranks", columns=view.columns, knots=tuple(knots))


def has_two_values(X: Array) -> Array:
    """Mark the columns that have at most two values, as those of categories do."""
    return ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)


def column_spreads(X: Matrix) -> Array:
    """Return each column's standard deviation or, if it has just two values, their distance.

    Standardising the column of a rare category would put its few rows far from all the others.
    """
    spread = StandardScaler(with_mean=False).fit(X).scale_
    if sparse.issparse(X):
        return spread
    span = np.ptp(X, axis=0)
    return np.where(has_two_values(X) & (span > 0), span, spread)


def column_views(X: Matrix, columns: slice | None = None) -> list[View]:
    """Return the raw ``columns``, the standardised ones, and their standardised square roots."""
    raw = View("raw columns", columns=columns)
    X = raw(X)
    floor = column_floors(X)
    root_spread = None if sparse.issparse(X) else column_spreads(square_roots(X, floor))
    return [
        raw,
        View("standardised columns", scale=column_spreads(X), columns=columns),
        View("square roots", floor, root_spread, columns=columns),
    ]


def in_like_units(X: Matrix) -> bool:
    """Say whether no column spreads far more than most do, as with pixels or word counts."""
    spread = StandardScaler(with_mean=False).fit(X).var_ ** 0.5
    return (
        sparse.issparse(X) or not spread.any() or spread.max() <= 3 * np.median(spread[spread > 0])
    )


def component_views(view: View, X: Matrix, sizes: tuple[int, ...]) -> list[View]:
    """Return a view's leading principal components, for each size that halves its columns."""
    sizes = tuple(k for k in sizes if 2 * k <= min(X.shape))
    if not sizes:
        return []
    axes = principal_axes(view(X), max(sizes))
    return [
        replace(view, name=f"{k} components of the {view.name}", axes=axes[:, :k]) for k in sizes
    ]


def stack(top: Matrix, bottom: Matrix) -> Matrix:
    """Put dense or sparse rows below one another."""
    if sparse.issparse(top):
        return sparse.vstack([top, bottom], format="csr")
    return np.vstack([top, bottom])


def is_mostly_zero(X: Matrix) -> bool:
    """Return whether rows are wide and empty enough, as text is, to be worked on as sparse."""
    filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    return X.shape[1] > 500 and filled < 0.1 * X.shape[0] * X.shape[1]


def within_reach(X: Matrix, labeled: Matrix) -> Array:
    """Mark the rows that have no value so far out, as a code like 9999 is, as to set the scale."""
    if sparse.issparse(X):
        return np.ones(X.shape[0], dtype=bool)
    span = np.ptp(labeled, axis=0)
    return ((abs(X - labeled.mean(axis=0)) <= 50 * span) | (span == 0)).all(axis=1)

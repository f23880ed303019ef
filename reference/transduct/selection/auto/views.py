"""Ways to look at the columns. Each is learnt without labels and applies to unseen rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd

from transduct._types import Array, Matrix
from transduct.scale.memory import dense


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
    """A map of rows: square roots above ``floor``, division by ``scale``, then ``axes``."""

    name: str
    floor: Array | None = None
    scale: Array | None = None
    axes: Array | None = None

    def __call__(self, X: Matrix) -> Matrix:
        if self.floor is not None:
            X = square_roots(X, self.floor)
        if self.scale is not None:
            X = X @ sparse.diags_array(1 / self.scale) if sparse.issparse(X) else X / self.scale
        return X if self.axes is None else dense(X @ self.axes)


def column_views(X: Matrix) -> list[View]:
    """Return the raw columns, the standardised ones, and their standardised square roots."""
    floor = column_floors(X)
    spread, root_spread = (
        StandardScaler(with_mean=False).fit(Z).scale_ for Z in (X, square_roots(X, floor))
    )
    return [
        View("raw columns"),
        View("standardised columns", scale=spread),
        View("square roots", floor, None if sparse.issparse(X) else root_spread),
    ]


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

"""Turn typed columns into numbers: encode the categories, fill the gaps, and scale."""

import numpy as np
import pandas as pd
from scipy import sparse

from transduct._types import Array, Matrix
from transduct.files.cells import listing, quote
from transduct.scale.memory import dense

#: Numbers of which a smaller share is not zero are counts or indicators, and stay sparse.
_SPARSE_SHARE = 0.25
#: Sparse columns are rescaled only if one's largest value is this many times the usual one.
_UNUSUAL_SIZE = 10
#: A column of categories gives at most this many features, for its most frequent values.
_MOST_CATEGORIES = 100


def encode(features: pd.DataFrame | Matrix, how: str) -> tuple[Matrix, Matrix, str, list[str]]:
    """Return ``X`` in its own units, ``X`` on one scale, how it was scaled, and notes.

    The numbers come first, and then a 0 or 1 for each category.
    """
    numbers, names, indicators, notes = features, None, [], []
    if isinstance(features, pd.DataFrame):
        columns = features.select_dtypes(float)
        numbers, names = np.array(columns, dtype=float, order="C"), list(columns)
        categories = features.select_dtypes("category")
        indicators = [_one_hot(column) for _, column in categories.items()]
        if indicators:
            sizes = zip(categories, indicators, strict=True)
            encoded = listing(f"{quote(name)} ({block.shape[1]})" for name, block in sizes)
            notes.append(f"Encoded as categories: {encoded}.")
    notes += _fill_gaps(numbers, names)
    scaled, scaling = _scale(numbers, how)
    X_scaled = _join(scaled, indicators)
    return _join(numbers, indicators) if how == "auto" else X_scaled, X_scaled, scaling, notes


def _one_hot(column: pd.Series) -> Matrix:
    counts = column.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    frequent = pd.Index(list(counts.index[:_MOST_CATEGORIES]))
    codes = frequent.get_indexer(column.astype(object))
    rows = np.flatnonzero(codes >= 0)
    entries = (np.ones(len(rows)), (rows, codes[rows]))
    return sparse.csr_array(entries, shape=(len(column), len(frequent)))


def _join(numbers: Matrix, indicators: list[Matrix]) -> Matrix:
    if not sparse.issparse(numbers):
        return np.hstack([numbers, *map(dense, indicators)]) if indicators else numbers
    X = sparse.hstack([numbers, *indicators], format="csr")
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X)  # scikit-learn may want 32 bits
    return X


def _fill_gaps(X: Matrix, names: list[str] | None) -> list[str]:
    """Put each column's median in its gaps, in place, and say where that was done."""
    values = X.data if sparse.issparse(X) else X
    if np.isinf(values).any():
        raise ValueError("The features hold infinity. Write NaN for a missing value.")
    gaps = np.isnan(values)
    if not gaps.any():
        return []
    columns = X.indices[gaps] if sparse.issparse(X) else np.nonzero(gaps)[1]
    distinct, which, counts = np.unique(columns, return_inverse=True, return_counts=True)
    values[gaps] = np.array([_median(column) for column in dense(X[:, distinct]).T])[which]
    shown = [quote(names[j]) if names else f"feature {j + 1}" for j in distinct]
    where = listing(f"{name} ({count:,})" for name, count in zip(shown, counts, strict=True))
    return [f"Filled missing values with the column's median: {where}."]


def _median(column: Array) -> float:
    given = column[~np.isnan(column)]
    return float(np.median(given)) if len(given) else 0.0


def _scale(X: Matrix, how: str) -> tuple[Matrix, str]:
    """Return ``X`` on one scale, and how. Its values decide that, and not the file's format."""
    nonzero = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    if how == "none" or not nonzero:
        return X, ""
    largest = abs(X).max(axis=0)
    largest = largest.toarray().ravel() if sparse.issparse(X) else largest
    if how == "auto" and nonzero < _SPARSE_SHARE * X.shape[0] * np.count_nonzero(largest):
        X = sparse.csr_array(X, copy=True)
        if largest.max() <= _UNUSUAL_SIZE * np.median(largest[largest > 0]):
            return X, ""
        X.data /= np.where(largest > 0, largest, 1)[X.indices]
        return X, "divided by their largest values, since most are zeros"
    X = dense(X) / np.where(largest > 0, largest, 1)  # so that no square overflows
    X -= X[0]  # a constant column becomes exactly zero
    X -= X.mean(axis=0)
    spread = X.std(axis=0)
    X /= np.where(spread > 0, spread, 1)
    return X, "standardised"

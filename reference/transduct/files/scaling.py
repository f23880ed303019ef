"""Put numbers on one scale, for the methods that do not choose their own."""

import numpy as np
from scipy import sparse

from transduct._types import Matrix
from transduct.scale.memory import dense

#: Numbers of which a smaller share is not zero are counts or indicators, and stay sparse.
_SPARSE_SHARE = 0.25
#: Sparse columns are rescaled only if one's largest value is this many times the usual one.
_UNUSUAL_SIZE = 10


def rescale(X: Matrix, n_numbers: int, how: str) -> tuple[Matrix, str]:
    """Scale the first ``n_numbers`` columns, and say how. The others are marks of 0 and 1."""
    if n_numbers == X.shape[1]:
        X, scaling = _scale(X, how)
    else:
        numbers, scaling = _scale(X[:, :n_numbers], how)
        parts = [numbers, X[:, n_numbers:]]
        X = sparse.hstack(parts) if sparse.issparse(numbers) else np.hstack(parts)
    if sparse.issparse(X):  # scikit-learn may want indices of 32 bits
        X = sparse.csr_array(X)
        X.indices, X.indptr = sparse.safely_cast_index_arrays(X)
    return X, scaling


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

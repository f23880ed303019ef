"""MATLAB's scaling of columns and rows."""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from transduct._types import Array, Matrix
from transduct.scale.memory import dense


def zscore(X: Any, flag: Any = 0, dim: int | str | None = None) -> Array:
    """Centre each column and divide it by its standard deviation. A constant column becomes 0.

    Parameters
    ----------
    X : array
    flag : 0, 1 or []
        As in MATLAB, the divisor is n - 1, or n if ``flag`` is 1. NumPy's and SciPy's default is n.
    dim : int or "all", optional
        The dimension to work along, **counting from 1**. By default it is the first that is
        longer than 1, so a single row is standardised along its length.
    """
    X = dense(X).astype(float, copy=False)
    if np.size(flag) and flag not in (0, 1):
        raise ValueError("flag is 0 or 1. To standardise the rows, write zscore(X, 0, 2).")
    if dim is None:
        dim = next((k + 1 for k, length in enumerate(X.shape) if length > 1), 1)
    if dim != "all" and (isinstance(dim, str) or dim < 1):
        raise ValueError('dim counts from 1, as in MATLAB: 1 for columns, 2 for rows, or "all".')
    axis = None if isinstance(dim, str) else dim - 1
    if X.size == 0 or (axis is not None and axis >= X.ndim):
        return np.zeros_like(X)
    constant = np.ptp(X, axis=axis, keepdims=True) == 0
    ddof = 0 if flag or np.size(X, axis) == 1 else 1
    deviation = np.where(constant, 1.0, X.std(axis=axis, ddof=ddof, keepdims=True))
    return np.where(constant, 0.0, (X - X.mean(axis=axis, keepdims=True)) / deviation)


def normr(X: Any) -> Matrix:
    """Scale each row to length 1. A flat vector is one row, and a zero row stays zero.

    Parameters
    ----------
    X : array or sparse matrix
        The rows.
    """
    return normalize(np.reshape(X, (1, -1)))[0] if np.ndim(X) == 1 else normalize(X)

"""LIBSVM's text format, under the names of its MATLAB interface."""

import os
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from transduct._types import Array, Matrix


def libsvmread(filename: str | os.PathLike[str]) -> tuple[Array, Matrix]:
    """Read the labels and a sparse matrix of rows, as ``[y, X] = libsvmread(filename)`` does.

    Parameters
    ----------
    filename : str or path
        A text file with a line for each row, such as ``1 3:0.5 7:2``.
    """
    X, y = load_svmlight_file(filename)
    return y, X


def libsvmwrite(filename: str | os.PathLike[str], y: Any, X: Any) -> None:
    """Write a line for each row: its label, then ``column:value`` for each nonzero entry.

    Parameters
    ----------
    filename : str or path
        The file to write. One that exists is replaced.
    y : array of shape (n,)
        The labels.
    X : array or sparse matrix of shape (n, d)
        The rows.
    """
    rows = sparse.csr_matrix(X, dtype=float)
    dump_svmlight_file(rows, np.ravel(y), os.fspath(filename), zero_based=False)

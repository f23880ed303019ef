"""The SVM for several classes, as LIBSVM poses it: one dual for each pair of classes."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from transduct._types import Array
from transduct.scale.kernels import OnDemand, submatrix
from transduct.scale.policy import ONE_DUAL, store_or_stream
from transduct.scale.threads import in_threads
from transduct.solvers.dual import Solution, svm_dual
from transduct.solvers.smo import smo


def solve_pairs(
    K: Array | OnDemand, y: Array, cost: Array, tol: float, solve: Callable[..., Solution] = smo
) -> tuple[Array, Array]:
    """Train an SVM for each pair of the class numbers ``y``, with a ``cost`` for each row.

    Returns
    -------
    A, b : ndarray of shapes (n, number of pairs) and (number of pairs,)
        A column of ``K @ A + b`` is positive for the second class of its pair.
    """
    pairs = list(combinations(range(y.max() + 1), 2))
    A, b = np.zeros((len(y), len(pairs))), np.zeros(len(pairs))

    def solve_pair(column: int) -> None:
        first, second = pairs[column]
        rows = np.flatnonzero((y == first) | (y == second))
        dual = svm_dual(_among(K, rows), np.where(y[rows] == second, 1.0, -1.0), cost[rows])
        A[rows, column], b[column] = solve(dual, tol=tol)

    in_threads(solve_pair, range(len(pairs)), "training SVMs")
    return A, b


def _among(K: Array | OnDemand, rows: Array) -> Array | OnDemand:
    if len(rows) == len(K):
        return K
    if isinstance(K, np.ndarray):
        return submatrix(K, rows, rows)
    return store_or_stream(ONE_DUAL, K.kernel, K.X[rows])

"""The default's one departure from the paper: shrink the learned kernel toward the input's.

The optimum of problem (13) lays the rows out along a line or two. That untangles long clusters,
but it also lays unrelated branches on top of each other. The inner products of the input rows meet
the same constraints, and so does every mixture of the two kernels. A mixture keeps what was
untangled, and still tells the branches apart.
"""

from collections.abc import Callable

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.extmath import randomized_svd

from transduct._types import Array, Matrix
from transduct.scale.memory import require_memory

#: What ``shrinkage="auto"`` tries. The first wins a tie, so the learned kernel leads unless the
#: labels speak against it. With less than a quarter, many classes start to overlap.
CANDIDATES = (0.25, 0.5, 0.9)
#: Wider rows are projected on this many axes, so that the embedding is a small dense array.
MOST_AXES = 100
#: This many labelled rows tell the candidates apart to within a point or two.
MOST_VALIDATED = 1000
N_FOLDS = 5


def input_axes(X: Matrix) -> Array:
    """Return orthonormal columns that span the rows or, if those are wide, most of them."""
    n, d = X.shape
    require_memory(4 * (n + d) * min(d, MOST_AXES), "The input's axes", "Use shrinkage=0.")
    if d <= MOST_AXES:
        return np.eye(d)
    # Without the transpose, the random start does not depend on the order of the rows.
    return randomized_svd(X, MOST_AXES, n_iter=3, transpose=False, random_state=0)[2].T


def mixture(Z: Array, P: Array, shrinkage: float) -> tuple[Array, float]:
    r"""Mix the kernels of the learned rows ``Z`` and of the input rows ``P``, both centred.

    .. math:: FF^\top = (1 - t)\, ZZ^\top + t\, PP^\top

    Returns
    -------
    F : ndarray
        The columns of ``Z``, then those of ``P``, each times the root of its weight.
    t : float
        The weight at which ``P`` holds the share ``shrinkage`` of the variance.
    """
    learned, given = np.sum(Z**2), np.sum(P**2)
    total = shrinkage * learned + (1 - shrinkage) * given
    t = shrinkage * learned / total if total else shrinkage
    return np.hstack([np.sqrt(1 - t) * Z, np.sqrt(t) * P]), t


def choose_shrinkage(
    embed: Callable[[float], tuple[Array, float]], P: Array, y: Array, C: float
) -> float:
    """Return the candidate under which the SVM makes the fewest errors in cross-validation.

    Parameters
    ----------
    embed : callable
        Takes a shrinkage, and returns the embedded rows and the SVM's ``gamma``. It must not have
        seen the labels, or the held-out rows would already lie beside their classes.
    P : ndarray of shape (n, k)
        The centred input rows.
    y : ndarray of shape (n,)
        The class numbers, with -1 on the rows to leave out.
    C : float
    """
    # Deal the rows out by class and by distance from the centre, which ignores their order.
    rows = np.lexsort((np.sum(P**2, axis=1), y))
    rows = rows[y[rows] >= 0]
    rows = rows[:: int(np.ceil(len(rows) / MOST_VALIDATED))]
    y = y[rows]
    can_be_held_out = np.bincount(y)[y] > 1  # a class's only row must stay in training
    if not can_be_held_out.any() or np.ptp(y) == 0:
        return CANDIDATES[0]
    fold = np.arange(len(rows)) % N_FOLDS
    held_out = [can_be_held_out & (fold == k) for k in np.unique(fold[can_be_held_out])]

    def errors(shrinkage: float) -> int:
        embedding, gamma = embed(shrinkage)
        K, count = rbf_kernel(embedding[rows], gamma=gamma), 0
        for test in held_out:
            svm = SVC(C=C, kernel="precomputed").fit(K[np.ix_(~test, ~test)], y[~test])
            count += np.sum(svm.predict(K[np.ix_(test, ~test)]) != y[test])
        return count

    return min(CANDIDATES, key=errors)

"""The default's one departure from the paper: shrink the learned kernel toward the input's.

The optimum of problem (13) lays the rows out along a line or two. That untangles long clusters,
but it also lays unrelated branches on top of each other. The inner products of the input rows meet
the same constraints, and so does every mixture of the two kernels. A mixture keeps what was
untangled, and still tells the branches apart.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.extmath import randomized_svd

from transduct._types import Array, Matrix
from transduct.papers.space_adjustment.equations import svm_gamma
from transduct.scale.memory import require_memory

#: What ``shrinkage="auto"`` tries. The first wins a tie, so the learned kernel leads unless the
#: labels speak against it. With less than a quarter, many classes start to overlap.
CANDIDATES = (0.25, 0.5, 0.9)
#: Wider rows are projected on this many axes, so that the embedding is a small dense array.
MOST_AXES = 100
#: This many labelled rows tell the candidates apart to within a point or two.
MOST_VALIDATED = 1000
N_FOLDS = 5


class Mixture:
    r"""Mixes a learned kernel :math:`ZZ^\top` with that of the centred input rows :math:`P`.

    .. math:: FF^\top = (1 - t)\, ZZ^\top + t\, PP^\top

    The weight :math:`t` is that at which :math:`P` holds the share ``shrinkage`` of the variance.
    ``components`` takes :math:`F` to its principal components.
    """

    def __init__(self, X: Matrix, components: Callable[[Array], Array]) -> None:
        n, d = X.shape
        require_memory(4 * (n + d) * min(d, MOST_AXES), "The input's axes", "Use shrinkage=0.")
        if d <= MOST_AXES:
            self.axes = np.eye(d)
        else:  # without the transpose, the random start does not depend on the order of the rows
            self.axes = randomized_svd(X, MOST_AXES, n_iter=3, transpose=False, random_state=0)[2].T
        self.P, self.components = X @ self.axes, components
        self.P -= self.P.mean(axis=0)

    def factor(self, Z: Array, shrinkage: float) -> tuple[Array, float]:
        """Return F and t."""
        learned, given = np.sum(Z**2), np.sum(self.P**2)
        total = shrinkage * learned + (1 - shrinkage) * given
        t = shrinkage * learned / total if total else shrinkage
        return np.hstack([np.sqrt(1 - t) * Z, np.sqrt(t) * self.P]), t

    def embed_with_map(self, Z: Array, shrinkage: float) -> tuple[Array, Array]:
        """Return the components, and the matrix that takes an input row to its share of them."""
        F, t = self.factor(Z, shrinkage)
        embedding = self.components(F)
        rotation = linalg.lstsq(F, embedding, cond=1e-7)[0]  # the components drop what is smaller
        return embedding, np.sqrt(t) * self.axes @ rotation[Z.shape[1] :]


def choose_shrinkage(mixture: Mixture, Z: Array, y: Array, C: float, gamma: float | str) -> float:
    """Return the candidate under which the SVM makes the fewest errors in cross-validation.

    ``Z`` must have been learned without the labels ``y``, or the held-out rows would already lie
    beside their classes. Rows whose ``y`` is -1 are left out.
    """
    # Deal the rows out by class and by distance from the centre, which ignores their order.
    labeled, rows = y >= 0, np.lexsort((np.sum(mixture.P**2, axis=1), y))
    rows = rows[labeled[rows]]
    rows = rows[:: int(np.ceil(len(rows) / MOST_VALIDATED))]
    y = y[rows]
    can_be_held_out = np.bincount(y)[y] > 1  # a class's only row must stay in training
    if not can_be_held_out.any() or np.ptp(y) == 0:
        return CANDIDATES[0]
    fold = np.arange(len(rows)) % N_FOLDS
    held_out = [can_be_held_out & (fold == k) for k in np.unique(fold[can_be_held_out])]

    def errors(shrinkage: float) -> int:
        embedding = mixture.components(mixture.factor(Z, shrinkage)[0])
        K, count = rbf_kernel(embedding[rows], gamma=svm_gamma(embedding, labeled, gamma)), 0
        for test in held_out:
            svm = SVC(C=C, kernel="precomputed").fit(K[np.ix_(~test, ~test)], y[~test])
            count += np.sum(svm.predict(K[np.ix_(test, ~test)]) != y[test])
        return count

    return min(CANDIDATES, key=errors)

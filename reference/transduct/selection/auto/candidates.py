"""The models among which ``AutoClassifier`` chooses.

Each comes with scores for the labelled rows from fits that did not see those rows' labels. Views
and graphs use no label, so they need not be refitted for that.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, sparse
from sklearn.svm import SVC

from transduct._types import Array, Matrix
from transduct.baselines.svm import SVM
from transduct.blocks.distances import column_means, squared_distances, total_variance
from transduct.blocks.graphs import (
    heat_weights,
    heat_width,
    laplacian,
    symmetric_graph,
)
from transduct.blocks.harmonic import neighbor_mean
from transduct.blocks.kernels import Kernel, gaussian
from transduct.blocks.labels import one_hot
from transduct.scale.search import search_neighbors
from transduct.selection.auto.views import View
from transduct.selection.splitters import LabeledKFold
from transduct.solvers.reduction import kron_reduction

#: Gives rows a score for each class.
Scorer = Callable[[Matrix], Array]

_FOLDS = 5
_NEIGHBORS = 6


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model, its held-out scores, and how to fit it to any labelled rows and their classes."""

    kind: str
    name: str
    held_out: Array
    fit: Callable[[Matrix, Array], Scorer]


def ridge(K: Array, Y: Array, penalty: float) -> tuple[Array, Array]:
    r"""Solve kernel ridge regression, and leave each row out in closed form.

    .. math:: G = (K + \lambda I)^{-1}, \qquad A = GY, \qquad f_{-i}(x_i) = Y_i - A_i / G_{ii}

    Returns
    -------
    A, held_out : ndarray of the shape of ``Y``
    """
    R = linalg.cholesky(K + penalty * np.eye(len(K)), overwrite_a=True, check_finite=False)
    R_inverse = linalg.lapack.dtrtri(R, overwrite_c=True)[0]
    A = R_inverse @ (R_inverse.T @ Y)
    return A, Y - A / np.einsum("ij,ij->i", R_inverse, R_inverse)[:, None]


def class_targets(y: Array) -> Array:
    """Return one-hot rows, less their mean over the classes."""
    return one_hot(y, y.max() + 1) - 1 / (y.max() + 1)


def worst_margins(pairwise: Array, n_classes: int) -> Array:
    """Score each class by its margin over its strongest rival, from LIBSVM's pairs of classes."""
    first, second = np.triu_indices(n_classes, 1)
    rivals = (
        np.hstack([pairwise[:, second == c], -pairwise[:, first == c]]) for c in range(n_classes)
    )
    return np.column_stack([margins.min(axis=1) for margins in rivals]) / 2


@dataclass(frozen=True, eq=False)
class _Expansion:
    view: View
    kernel: Kernel
    basis: Matrix
    A: Array
    b: Array
    n_paired_classes: int = 0

    def __call__(self, X: Matrix) -> Array:
        f = self.kernel.expansion(self.basis, self.A)(self.view(X)) + self.b
        return worst_margins(f, self.n_paired_classes) if self.n_paired_classes else f


def _fit_svm(view: View, gamma: float, C: float, X: Matrix, y: Array) -> Scorer:
    Z = view(X)
    svm = SVM(C, gamma=gamma, tol=1e-3, unlabeled=None).fit(Z, y)
    basis, n_classes = Z[svm.support_], len(svm.classes_)
    return _Expansion(view, Kernel("rbf", gamma), basis, svm.dual_coef_, svm.intercept_, n_classes)


def _fit_ridge(view: View, kernel: Kernel, penalty: float, X: Matrix, y: Array) -> Scorer:
    Z = view(X)
    A = ridge(kernel(Z) + 1, class_targets(y), penalty)[0]  # the 1 is an intercept
    return _Expansion(view, kernel, Z, A, A.sum(axis=0))


def _cross_validated_svm(K: Array, y: Array, C: float) -> Array:
    """Return held-out scores. A class's only row is never held out, and scores 0."""
    n_classes, testable = y.max() + 1, (np.bincount(y)[y] > 1).sum()
    held_out = np.zeros((len(y), n_classes))
    folds = LabeledKFold(min(_FOLDS, testable), unlabeled=None).split(K, y) if testable else ()
    for train, test in folds:
        svm = SVC(C=C, kernel="precomputed", decision_function_shape="ovo")
        f = svm.fit(K[np.ix_(train, train)], y[train]).decision_function(K[np.ix_(test, train)])
        held_out[test] = worst_margins(f[:, None] if n_classes == 2 else -f, n_classes)
    return held_out


def svms(
    view: View, X: Matrix, y: Array, settings: tuple[tuple[float, float], ...]
) -> Iterator[Candidate]:
    """Yield an SVM for each multiple of the usual ``gamma`` and ``C``. (1, 1) is the plain one."""
    Z = view(X[y >= 0])
    D2, usual = squared_distances(Z), 1 / total_variance(Z)
    for factor, C in settings:
        plain = factor == C == 1
        name = "the plain SVM" if plain else f"an SVM (C = {C:g}, {factor:g} x gamma)"
        held_out = _cross_validated_svm(gaussian(D2, factor * usual), y[y >= 0], C)
        fit = partial(_fit_svm, view, factor * usual, C)
        yield Candidate("plain SVM" if plain else "SVM", f"{name} on {view.name}", held_out, fit)


def ridges(
    view: View, X: Matrix, y: Array, settings: tuple[tuple[float, float], ...]
) -> Iterator[Candidate]:
    """Yield kernel ridge for each multiple of the usual ``gamma`` (0 is linear) and penalty."""
    Z = view(X)
    usual, origin, Z = 1 / total_variance(Z), column_means(Z), Z[y >= 0]
    D2, Y = squared_distances(Z), class_targets(y[y >= 0])
    for factor, penalty in settings:
        kernel = Kernel("rbf", factor * usual) if factor else Kernel("linear", usual, origin)
        K = gaussian(D2, kernel.gamma) if factor else kernel(Z)
        kind = "kernel ridge" if factor else "linear ridge"
        width = f", {factor:g} x gamma" if factor else ""
        yield Candidate(
            kind if view.axes is None else "principal components",
            f"{kind} (penalty {penalty:g}{width}) on {view.name}",
            ridge(K + 1, Y, penalty)[1],
            partial(_fit_ridge, view, kernel, penalty),
        )


@dataclass(frozen=True, eq=False)
class _OnGraph:
    """Scores on a graph's rows. Any other row gets the weighted mean of its neighbours'."""

    view: View
    rows: Matrix
    F: Array
    h: float

    def __call__(self, X: Matrix) -> Array:
        neighbors, d2 = search_neighbors(self.view(X), _NEIGHBORS, self.rows)
        between = neighbor_mean(self.F, neighbors, d2, self.h)
        return np.where(d2[:, :1] == 0, self.F[neighbors[:, 0]], between)


def graph_ridge(view: View, X: Matrix, y: Array) -> Candidate:
    r"""Regress with the kernel :math:`(L + \epsilon I)^{-1}` of the graph of all the rows."""
    Z, labeled = view(X), y >= 0
    neighbors, d2 = search_neighbors(Z, _NEIGHBORS)
    h = heat_width(d2)
    L = laplacian(symmetric_graph(neighbors, heat_weights(d2, h) + 1e-3), normalized=True)
    S, extend = kron_reduction(L + 0.01 * sparse.eye_array(len(y)), labeled)
    K = linalg.inv(S)  # the kernel among the labelled rows
    A, held_out = ridge(K + 1, class_targets(y[labeled]), 0.1)
    scorer = _OnGraph(view, Z, extend(K @ A) + A.sum(axis=0), h)
    return Candidate("graph", f"graph smoothing on {view.name}", held_out, lambda *_: scorer)

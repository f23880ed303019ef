"""The candidates that use a kernel: SVMs, and ridge regression on distances or on a graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics.pairwise import laplacian_kernel, manhattan_distances

from transduct._types import Array, Matrix
from transduct.blocks.distances import column_means, squared_distances, total_variance
from transduct.blocks.graphs import (
    heat_weights,
    heat_width,
    laplacian,
    symmetric_graph,
)
from transduct.blocks.harmonic import neighbor_mean
from transduct.blocks.kernels import Expansion, Kernel, gaussian
from transduct.blocks.labels import one_hot
from transduct.scale.kernels import submatrix
from transduct.scale.memory import batches
from transduct.scale.policy import ONE_DUAL, store_or_stream
from transduct.scale.search import least_by_class, search_neighbors
from transduct.scale.tiles import tiled
from transduct.selection.auto.candidates import Candidate, Scorer, cross_validate, is_alone, keep
from transduct.selection.auto.views import View
from transduct.solvers.reduction import kron_reduction
from transduct.solvers.svm import solve_pairs

_NEIGHBORS = 6
#: With this many support vectors, scoring the rows would be most of a large fit's time.
_TILED_FROM = 1000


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


def validate_ridge(K: Array, y: Array, penalty: float) -> tuple[Array, Array]:
    """Regress the classes on ``K`` and an intercept; return the weights and held-out scores."""
    Y = class_targets(y)
    A, held_out = ridge(K + 1, Y, penalty)
    return A, np.where(is_alone(y)[:, None], Y - penalty * A, held_out)


@dataclass(frozen=True, eq=False)
class Laplace(Kernel):
    r"""The kernel :math:`e^{-\gamma \sum_j |x_j - z_j|}`.

    With a small ``gamma`` it adds up a broken line for each column, much as boosted stumps do.
    """

    def __call__(self, X: Matrix, Z: Matrix | None = None) -> Array:
        return laplacian_kernel(X, Z, self.gamma)


@dataclass(frozen=True, eq=False)
class _OnView:
    """A kernel expansion on a view, whose columns are classes or, for an SVM, pairs of classes."""

    view: View
    function: Expansion
    n_paired_classes: int = 0

    def __call__(self, X: Matrix) -> Array:
        f = self.function(self.view(X))
        return worst_margins(f, self.n_paired_classes) if self.n_paired_classes else f


def fit_svm(view: View, factor: float, C: float, X: Matrix, y: Array) -> Scorer:
    """Train an SVM with ``factor`` times the usual ``gamma``."""
    Z = view(X)
    kernel = Kernel("rbf", factor / total_variance(Z))
    A, b = solve_pairs(store_or_stream(ONE_DUAL, kernel, Z), y, np.full(len(y), C), tol=1e-3)
    return _OnView(view, tiled(kernel.expansion(Z, A, b), _TILED_FROM), y.max() + 1)


def _fit_ridge(view: View, kernel: Kernel, penalty: float, X: Matrix, y: Array) -> Scorer:
    Z = view(X)
    A = validate_ridge(kernel(Z), y, penalty)[0]
    return _OnView(view, tiled(kernel.expansion(Z, A, A.sum(axis=0)), _TILED_FROM))


def _svm_margins(K: Array, y: Array, C: float, train: Array, test: Array) -> Array:
    A, b = solve_pairs(submatrix(K, train, train), y[train], np.full(len(train), C), tol=1e-3)
    return worst_margins(submatrix(K, test, train) @ A + b, y.max() + 1)


def svm_names(view: View, factor: float, C: float) -> tuple[str, str]:
    """Return the kind and the name of an SVM. With both settings at 1 it is the plain one."""
    if factor == C == 1:
        return "plain SVM", f"the plain SVM on {view.name}"
    return "SVM", f"an SVM (C = {C:g}, {factor:g} x gamma) on {view.name}"


def svms(view: View, X: Matrix, y: Array, costs: tuple[float, ...]) -> Iterator[Candidate]:
    """Yield an SVM with the usual ``gamma`` for each of the ``costs``."""
    Z, y = view(X[y >= 0]), y[y >= 0]
    K = Kernel("rbf", 1 / total_variance(Z))(Z)
    for C in costs:
        held_out = cross_validate(partial(_svm_margins, K, y, C), y)
        yield Candidate(*svm_names(view, 1, C), held_out, partial(fit_svm, view, 1, C))


def ridges(
    view: View, X: Matrix, y: Array, settings: tuple[tuple[float, float], ...]
) -> Iterator[Candidate]:
    """Yield kernel ridge for each multiple of the usual ``gamma`` (0 is linear) and penalty."""
    Z = view(X)
    usual, origin, Z = 1 / total_variance(Z), column_means(Z), Z[y >= 0]
    D2 = squared_distances(Z)
    for factor, penalty in settings:
        kernel = Kernel("rbf", factor * usual) if factor else Kernel("linear", usual, origin)
        K = gaussian(D2, kernel.gamma) if factor else kernel(Z)
        kind = "kernel ridge" if factor else "linear ridge"
        width = f", {factor:g} x gamma" if factor else ""
        yield Candidate(
            kind if view.axes is None else "principal components",
            f"{kind} (penalty {penalty:g}{width}) on {view.name}",
            validate_ridge(K, y[y >= 0], penalty)[1],
            partial(_fit_ridge, view, kernel, penalty),
        )


def rank_ridges(
    ranks: View, X: Matrix, y: Array, settings: tuple[tuple[float, float], ...]
) -> Iterator[Candidate]:
    """Yield ridge regression with the Laplace kernel, for each multiple of gamma and penalty."""
    D = manhattan_distances(ranks(X[y >= 0]))
    usual = (len(D) - 1) / len(D) / (D.mean() or 1.0)
    for factor, penalty in settings:
        kernel = Laplace("laplace", factor * usual)
        yield Candidate(
            "rank ridge",
            f"kernel ridge (penalty {penalty:g}, {factor:g} x gamma) on {ranks.name}",
            validate_ridge(np.exp(-kernel.gamma * D), y[y >= 0], penalty)[1],
            partial(_fit_ridge, ranks, kernel, penalty),
        )


def _nearness(D2: Array, y: Array, unit: float) -> Array:
    return -np.sqrt(least_by_class(D2, y, y.max() + 1) / unit)


@dataclass(frozen=True, eq=False)
class _Nearest:
    """Scores each class by the distance to its nearest labelled row."""

    view: View
    rows: Matrix
    y: Array
    unit: float

    def __call__(self, X: Matrix) -> Array:
        D2 = (
            squared_distances(self.view(X[part]), self.rows)
            for part in batches(X.shape[0], len(self.y))
        )
        return np.vstack([_nearness(part, self.y, self.unit) for part in D2])


def _fit_nearest(view: View, unit: float, X: Matrix, y: Array) -> Scorer:
    return _Nearest(view, view(X), y, unit)


def nearest_row(view: View, X: Matrix, y: Array) -> Candidate:
    """Return the nearest-neighbour rule, which favours no class for having more labels."""
    unit, y_known = total_variance(view(X)), y[y >= 0]
    D2 = squared_distances(view(X[y >= 0]))
    np.fill_diagonal(D2, np.where(is_alone(y_known), 0, np.inf))
    return Candidate(
        "nearest neighbour",
        f"the nearest labelled row on {view.name}",
        _nearness(D2, y_known, unit),
        partial(_fit_nearest, view, unit),
        steady=True,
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
    A, held_out = validate_ridge(K, y[labeled], 0.1)
    scorer = _OnGraph(view, Z, extend(K @ A) + A.sum(axis=0), h)
    return Candidate("graph", f"graph smoothing on {view.name}", held_out, partial(keep, scorer))

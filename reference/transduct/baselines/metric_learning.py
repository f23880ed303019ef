"""Learn how to compare a source row with a target row, from labelled pairs of the two."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import Classifier, fitting
from transduct.baselines.supervised import training_scores
from transduct.blocks.diagnosis import without_far_rows
from transduct.blocks.kernels import make_kernel
from transduct.inputs import LabelWarning, TrainingSet
from transduct.parameters import COUNT, between
from transduct.scale.kernels import nystroem
from transduct.scale.memory import require_memory
from transduct.scale.search import least_by_class
from transduct.solvers.lbfgs import minimize
from transduct.solvers.metric import inverse_from_cholesky, pair_hessian, preconditioner

#: The value and the gradient of an objective.
Slope = tuple[float, Array]

#: The estimate of the Hessian is renewed after this many steps, as other pairs become active.
_STEPS_PER_ROUND = 25


def violations(similarity: Array, same: Array, bounds: Array) -> Array:
    """Return how far pairs of one class are under the high bound (< 0), others over the low."""
    low, high = bounds
    return np.where(same, np.minimum(similarity - high, 0), np.maximum(similarity - low, 0))


def metric_distances(W: Array, S: Array, T: Array) -> Array:
    r"""Return :math:`(s - t)^\top W (s - t)` for each row of ``S`` and each row of ``T``."""
    SW, TW = S @ W, T @ W
    left = np.column_stack([-2 * SW, np.vecdot(SW, S), np.ones(len(S))])
    return left @ np.column_stack([T, np.ones(len(T)), np.vecdot(TW, T)]).T


def pair_scatter(V: Array, S: Array, T: Array) -> Array:
    r"""Return :math:`\sum_{ij} V_{ij} (s_i - t_j)(s_i - t_j)^\top`."""
    return S.T @ (V.sum(axis=1)[:, None] * S - V @ T) + T.T @ (V.sum(axis=0)[:, None] * T - V.T @ S)


def symmetric_objective(
    W: Array, S: Array, T: Array, same: Array, bounds: Array, C: float
) -> Slope:
    """Evaluate SymML's objective, in which a pair's similarity is minus its squared distance."""
    try:
        R = linalg.cholesky(W, check_finite=False)
    except linalg.LinAlgError:  # W is not positive definite
        return np.inf, W
    V = violations(-metric_distances(W, S, T), same, bounds)
    divergence = np.trace(W) - 2 * np.log(R.diagonal()).sum() - len(W)
    gradient = np.eye(len(W)) - inverse_from_cholesky(R) - C * pair_scatter(V, S, T)
    return divergence + C / 2 * (V**2).sum(), gradient


def asymmetric_objective(
    A: Array, S: Array, T: Array, K: Array, same: Array, bounds: Array, C: float
) -> Slope:
    """Evaluate AsymML's objective at W = I + A, given the pairs' kernel values ``K``."""
    V = violations(K + S @ A @ T.T, same, bounds)
    return ((A**2).sum() + C * (V**2).sum()) / 2, A + C * S.T @ V @ T


class _PairLearner(Classifier):
    """Choose the pairs, let a subclass learn from them, and classify by the most similar row."""

    _learns_from = "target"
    _keeps_sparse = True
    _rules: ClassVar = {"percentile": between(0, 50), "max_paired": COUNT}

    def __init__(
        self,
        C: float = 0.1,
        *,
        percentile: float = 2.0,
        gamma: float | str = "scale",
        max_paired: int = 100,
        tol: float = 1e-6,
        max_iter: int = 2000,
        random_state: Any = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.percentile = percentile
        self.gamma = gamma
        self.max_paired = max_paired
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Learn W from the pairs of a labelled source row and a labelled target row."""
        data = self._read(X, y, sample_domain)
        self._kernel = make_kernel(without_far_rows(data.X, data.y), "rbf", self.gamma)
        self._X, self._y = data.X[data.labeled], data.y[data.labeled]
        self.n_iter_, self._learnt = 1, (data.target & data.labeled).any()
        if self._learnt:
            self.paired_ = source, target = self._draw(data)
            same = data.y[source, None] == data.y[target]
            self._columns = np.searchsorted(np.flatnonzero(data.labeled), np.append(source, target))
            self._learn(self._X[self._columns], same)
        elif data.target.any():
            warn(
                f"{type(self).__name__} was given no labelled target row, so it is the nearest "
                "neighbour. Label a few, and mark all target rows with sample_domain=-1.",
                LabelWarning,
            )
        return self._finish(data, training_scores(self._scores, data, self._X))

    def _draw(self, data: TrainingSet) -> list[Array]:
        """Take up to ``max_paired`` labelled rows of each domain, from each class in turn."""
        rng, drawn = check_random_state(self.random_state), []
        for domain in (data.source, data.target):
            rows = np.flatnonzero(domain & data.labeled)
            if len(rows) > self.max_paired:
                self.approximation_ = f"pairs of at most {self.max_paired:,} rows of each domain"
                rows = rng.permutation(rows)
                rows = rows[np.argsort(data.y[rows], kind="stable")]
                turn = np.arange(len(rows)) - np.searchsorted(data.y[rows], data.y[rows])
                rows = rows[np.argsort(turn, kind="stable")[: self.max_paired]]
            drawn.append(rows)
        m = sum(map(len, drawn))
        require_memory(25 * m * m, f"A transform of {m:,} paired rows", "Lower max_paired.")
        return drawn

    def _bounds(self, similarity: Array) -> Array:
        self.bounds_ = np.percentile(similarity, [self.percentile, 100 - self.percentile])
        return self.bounds_

    def _minimize(
        self, objective: Callable[[Array], Slope], W: Array, curvature: Array, hessian: Any = None
    ) -> Array:
        """Run L-BFGS from ``W``, where the Hessian's diagonal is ``curvature``, in rounds."""
        axes = None
        enough, self.n_iter_ = self.tol * objective(W)[0], 0
        status = "out of steps"
        while status == "out of steps" and self.n_iter_ < self.max_iter:
            allowed = min(_STEPS_PER_ROUND, self.max_iter - self.n_iter_)
            if self.n_iter_ and hessian:
                axes, curvature = hessian(W)
            W, steps, status = minimize(
                objective, W, preconditioner(axes, curvature), allowed, enough
            )
            self.n_iter_ += steps
        if status != "converged":
            cure = "Raise max_iter" if status == "out of steps" else "Raise tol"
            warn(
                f"{type(self).__name__} stopped after {self.n_iter_} steps ({status}) with a "
                f"gradient of norm {np.linalg.norm(objective(W)[1]):.2g}. {cure} or lower C.",
                ConvergenceWarning,
            )
        return W

    def _learn(self, X: Matrix, same: Array) -> None:
        """Learn from the paired rows, the source's first; ``same`` marks the pairs of one class."""
        raise NotImplementedError

    def _dissimilarity(self, K: Array, target: Array) -> Array:
        """Compare rows with the labelled rows under W, given their kernel values ``K``."""
        raise NotImplementedError

    def _scores(self, X: Matrix, target: Array) -> Array:
        K = self._kernel(X, self._X)
        apart = self._dissimilarity(K, target) if self._learnt else -K
        best = -least_by_class(apart, self._y, len(self.classes_))
        # A row far from all labelled rows has lost its place, so no class may win it.
        return best * (K.max(axis=1, keepdims=True) > np.finfo(float).eps)


class SymML(_PairLearner):
    r"""Symmetric metric learning across domains (Saenko et al. 2010), reconstructed.

    With :math:`\phi` the Gaussian kernel's features, and sums over pairs of a labelled source row
    and a labelled target row, at the squared distance
    :math:`d_W = (\phi_i - \phi_j)^\top W (\phi_i - \phi_j)`,

    .. math:: \min_{W \succ 0} \; \operatorname{tr} W - \log\det W
              + \frac C2 \sum_{\rm same\ class} [d_W - u]_+^2
              + \frac C2 \sum_{\rm others} [\ell - d_W]_+^2

    A row takes the label of its nearest labelled row under :math:`d_W`. We could not get the paper:
    the squared slack, the solver (L-BFGS) and the defaults are ours.

    Parameters
    ----------
    C : float
        The weight of the constraints.
    percentile : float
        The two bounds are this percentile from either end of the pairs' values at :math:`W = I`.
    gamma : float, "mean" or "scale"
        See :func:`~transduct.blocks.kernels.make_kernel`.
    max_paired : int
        The most rows of each domain that enter the pairs. Past it they are drawn at random, evenly
        over the classes. Every labelled row is still a neighbour.
    tol : float
        Stop when a step promises less than this share of the first value of the objective.
    max_iter : int
    random_state : int, RandomState or None
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    paired_ : list of two ndarrays
        The source rows and the target rows of ``X`` that were paired. This and the next two are
        set only if a target row has a label.
    W_ : ndarray
        The metric in an orthonormal basis of their features. Outside their span it is the identity.
    bounds_ : ndarray of shape (2,)
        :math:`-\ell` and :math:`-u`.
    n_iter_ : int
    """

    def _learn(self, X: Matrix, same: Array) -> None:
        Phi, to_features = nystroem(self._kernel, X, X)
        S, T = np.split(Phi, [len(same)])
        identity = np.eye(Phi.shape[1])
        bounds = self._bounds(-metric_distances(identity, S, T))

        def hessian(W: Array) -> tuple[Array, Array]:
            active = violations(-metric_distances(W, S, T), same, bounds) != 0
            return pair_hessian(W, pair_scatter(1.0 * active, S, T), self.C / max(active.sum(), 1))

        # Any orthonormal basis will do, so we take the one in which the first Hessian is diagonal.
        basis, curvature = hessian(identity)
        S, T, self._map = S @ basis, T @ basis, to_features @ basis
        objective = partial(symmetric_objective, S=S, T=T, same=same, bounds=bounds, C=self.C)
        self.W_ = self._minimize(objective, identity, curvature, hessian)
        self._Phi = self._kernel(self._X, X) @ self._map

    def _dissimilarity(self, K: Array, target: Array) -> Array:
        Phi = K[:, self._columns] @ self._map
        D = metric_distances(self.W_ - np.eye(len(self.W_)), Phi, self._Phi)
        D -= 2 * (K - 1)  # the squared distance at W = I
        return D


class AsymML(_PairLearner):
    r"""The asymmetric kernel transform (Kulis, Saenko and Darrell 2011), reconstructed.

    With :math:`\phi` the Gaussian kernel's features, and sums over pairs of a labelled source row
    and a labelled target row, of similarity :math:`s_W = \phi_i^\top W \phi_j`,

    .. math:: \min_W \; \tfrac12 \|W - I\|_F^2 + \frac C2 \sum_{\rm same\ class} [u - s_W]_+^2
              + \frac C2 \sum_{\rm others} [s_W - \ell]_+^2

    :math:`W` maps target rows alone, and each takes the label of the most similar labelled row.
    We could not get the paper. The objective follows public copies of its solver, which start from
    the identity; our solver is L-BFGS. Both domains must have the same columns.

    Parameters
    ----------
    C, percentile, gamma, max_paired, tol, max_iter, random_state, unlabeled
        As in :class:`SymML`.

    Attributes
    ----------
    paired_ : list of two ndarrays
        The source rows and the target rows of ``X`` that were paired. This and the next two are
        set only if a target row has a label.
    A_ : ndarray
        :math:`W - I`, between orthonormal bases of the two sets' features.
    bounds_ : ndarray of shape (2,)
        :math:`\ell` and :math:`u`.
    n_iter_ : int
    """

    def _learn(self, X: Matrix, same: Array) -> None:
        Xs, Xt = X[: len(same)], X[len(same) :]
        (S, source_map), (T, target_map) = (nystroem(self._kernel, Z, Z) for Z in (Xs, Xt))
        K = self._kernel(Xs, Xt)
        bounds = self._bounds(K)
        (u, U), (v, V) = np.linalg.eigh(S.T @ S), np.linalg.eigh(T.T @ T)
        S, T, curvature = S @ U, T @ V, 1 + self.C * np.outer(u, v)  # the Hessian's diagonal
        objective = partial(asymmetric_objective, S=S, T=T, K=K, same=same, bounds=bounds, C=self.C)
        self.A_ = self._minimize(objective, np.zeros(curvature.shape), curvature)

        self._columns = self._columns[len(same) :]
        change = source_map @ U @ self.A_ @ (target_map @ V).T
        self._change = self._kernel(self._X, Xs) @ change

    def _dissimilarity(self, K: Array, target: Array) -> Array:
        return -(target[:, None] * K[:, self._columns]) @ self._change.T - K

"""Methods that align the two domains' principal directions or covariances."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from transduct._types import Array, Matrix
from transduct.base import fitting
from transduct.baselines.final_classifier import SubspaceClassifier
from transduct.baselines.preparation import domains_to_match
from transduct.blocks.distances import column_means, total_variance
from transduct.blocks.subspaces import geodesic, geodesic_flow_factor
from transduct.inputs import TrainingSet
from transduct.parameters import FLAG, POSITIVE, one_of
from transduct.scale.kernels import Factored
from transduct.scale.memory import batches, dense, require_memory
from transduct.solvers.pca import domain_subspaces, principal_span


def _domains(data: TrainingSet) -> tuple[Matrix, Matrix]:
    """Return the source rows and the target rows. With no target, the source stands for both."""
    Xs = data.X[data.source]
    return Xs, data.X[data.target] if data.target.any() else Xs


class GFK(SubspaceClassifier):
    r"""The geodesic flow kernel (Gong, Shi, Sha and Grauman 2012).

    Rows are compared in every subspace :math:`\Phi(t)` on the shortest path from the source's
    principal subspace to the target's:

    .. math:: \|z - z'\|^2 = (x - x')^\top G\, (x - x'), \qquad
              G = \int_0^1 \Phi(t) \Phi(t)^\top dt

    Parameters
    ----------
    n_components : int
        The subspaces' dimension, capped by each domain's rank. ``transform`` gives twice as many
        columns.
    estimator : classifier, optional
        The final classifier; 1-NN by default.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    angles_ : ndarray of shape (k,)
        The principal angles, in radians.
    projection_ : ndarray of shape (d, 2k)
        :math:`R`, with :math:`G = RR^\top`.
    embedding_ : ndarray of shape (n, 2k)
    """

    _keeps_sparse = True

    def __init__(
        self, n_components: int = 20, *, estimator: Any = None, unlabeled: Any = "auto"
    ) -> None:
        self.n_components = n_components
        self.estimator = estimator
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Join the two principal subspaces, and integrate along the path."""
        data = self._read(X, y, sample_domain)
        path = geodesic(*domain_subspaces(data.X, data.source, self.n_components))
        self.angles_, self.projection_ = path.theta, geodesic_flow_factor(path)
        return self._classify(data, self._embed(data.X, data.target))

    def _embed(self, X: Matrix, target: Array) -> Array:
        return X @ self.projection_


class Alignment:
    """Each domain's mean, and the matrix that takes it into the target's principal subspace."""

    def __init__(self, data: TrainingSet, n_components: int, match_spread: bool = False) -> None:
        Xs, Xt = _domains(data)
        P, Q = domain_subspaces(data.X, data.source, n_components)
        self.M = P.T @ Q
        PM = P @ self.M
        if match_spread:
            PM *= np.sqrt(total_variance(Xt @ Q) / total_variance(Xs @ PM))
        self.means, self.maps = (column_means(Xs), column_means(Xt)), (PM, Q)

    def __call__(self, X: Matrix, target: Array) -> Array:
        Z = np.empty((X.shape[0], len(self.M)))
        for rows, mean, W in zip((~target, target), self.means, self.maps, strict=True):
            Z[rows] = X[rows] @ W - mean @ W
        return Z


class SubspaceAlignment(SubspaceClassifier):
    r"""Subspace alignment (Fernando, Habrard, Sebban and Tuytelaars 2013).

    With :math:`P` and :math:`Q` the domains' principal directions, :math:`M = P^\top Q`
    minimises :math:`\|PM - Q\|_F`, and

    .. math:: Z_s = (X_s - \bar x_s)\, P M, \qquad Z_t = (X_t - \bar x_t)\, Q

    The original expects each domain to be z-scored, so that both means are 0.

    Parameters
    ----------
    n_components : int
        Capped by each domain's rank.
    estimator : classifier, optional
        The final classifier; 1-NN by default.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.
    match_spread : bool or "auto"
        Stretch :math:`Z_s` to the total variance of :math:`Z_t`, which the paper does not.
        :math:`M` shrinks the source, so a Gaussian kernel would find every target row far from all
        labelled rows. ``"auto"`` stretches if the ``estimator`` has ``kernel="rbf"``.

    Attributes
    ----------
    alignment_ : ndarray of shape (k, k)
        :math:`M`.
    source_projection_, target_projection_ : ndarray of shape (d, k)
        :math:`PM`, times any stretch, and :math:`Q`.
    embedding_ : ndarray of shape (n, k)
    """

    _keeps_sparse = True
    _rules: ClassVar = {"match_spread": FLAG | one_of("auto")}

    def __init__(
        self,
        n_components: int = 80,
        *,
        estimator: Any = None,
        unlabeled: Any = "auto",
        adapt: str = "auto",
        match_spread: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.estimator = estimator
        self.unlabeled = unlabeled
        self.adapt = adapt
        self.match_spread = match_spread

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Express the source's principal directions in the target's."""
        data = self._read(X, y, sample_domain)
        gaussian = getattr(self.estimator, "kernel", None) == "rbf"
        stretch = gaussian if self.match_spread == "auto" else bool(self.match_spread)
        self._align = Alignment(domains_to_match(self, data), self.n_components, stretch)
        self.alignment_ = self._align.M
        self.source_projection_, self.target_projection_ = self._align.maps
        return self._classify(data, self._embed(data.X, data.target))

    def _embed(self, X: Matrix, target: Array) -> Array:
        return self._align(X, target)


class Covariance(NamedTuple):
    r"""A domain's mean, and its covariance :math:`V \operatorname{diag}(v) V^\top + \lambda I`."""

    mean: Array
    v: Array
    V: Array | Factored
    lam: float

    def power(self, X: Array, p: float) -> Array:
        """Multiply rows by the symmetric ``p``-th power, without forming a d x d matrix."""
        excess = (self.v + self.lam) ** p - self.lam**p
        return self.lam**p * X + (self.V @ (excess[:, None] * (self.V.T @ X.T))).T


class CORAL(SubspaceClassifier):
    r"""Correlation alignment (Sun, Feng and Saenko 2016): whiten the source, then recolour it.

    .. math:: Z_s = (X_s - \bar x_s)\, (C_s + \lambda I)^{-1/2} (C_t + \lambda I)^{1/2} + \bar x_t,
              \qquad Z_t = X_t

    The covariances have the divisor n - 1. The original expects each domain to be z-scored, so
    that both means are 0.

    Parameters
    ----------
    lam : float or "scale"
        :math:`\lambda`. The paper has 1. ``"scale"`` is the mean variance of a source column,
        which is 1 on z-scores.
    estimator : classifier, optional
        The final classifier; 1-NN by default.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, d)
    """

    _keeps_sparse = True
    _rules: ClassVar = {"lam": POSITIVE | one_of("scale")}

    def __init__(
        self,
        lam: float | str = "scale",
        *,
        estimator: Any = None,
        unlabeled: Any = "auto",
        adapt: str = "auto",
    ) -> None:
        self.lam = lam
        self.estimator = estimator
        self.unlabeled = unlabeled
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Decompose the two covariances."""
        data = self._read(X, y, sample_domain)
        (n, d), (Xs, Xt) = data.X.shape, _domains(domains_to_match(self, data))
        require_memory(3 * n * d, f"CORAL on {n:,} x {d:,} dense values", "Use fewer columns.")
        lam = total_variance(Xs) / d if self.lam == "scale" else float(self.lam)
        self._source, self._target = (
            Covariance(column_means(rows), *principal_span(rows), lam) for rows in (Xs, Xt)
        )
        return self._classify(data, self._embed(data.X, data.target))

    def _embed(self, X: Matrix, target: Array) -> Array:
        Z, source = dense(X.copy()), np.flatnonzero(~target)
        for rows in (source[part] for part in batches(len(source), Z.shape[1])):
            white = self._source.power(Z[rows] - self._source.mean, -0.5)
            Z[rows] = self._target.power(white, 0.5) + self._target.mean
        return Z

"""Move the source onto the target by a linear map that keeps its neighbours and clusters tight."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.cluster import KMeans

from transduct._types import Array, Matrix
from transduct.base import fitting
from transduct.baselines.final_classifier import SubspaceClassifier
from transduct.baselines.preparation import domains_to_match
from transduct.baselines.subspaces import Covariance
from transduct.blocks.distances import column_means, squared_norms, total_variance
from transduct.blocks.graphs import laplacian, neighbor_graph
from transduct.parameters import COUNT, NON_NEGATIVE
from transduct.scale.search import search_neighbors
from transduct.solvers.pca import principal_components, principal_directions


def close_pair_scatter(X: Array, n_neighbors: int) -> Array:
    """Return half the mean outer product of the differences between linked neighbours."""
    links = neighbor_graph(*search_neighbors(X, n_neighbors), "binary")
    return X.T @ (laplacian(links) @ X) / max(links.sum(), 1)


def inside_cluster_scatter(X: Array, centres: Array) -> Array:
    r"""Return the mean of :math:`(x_i - m_i)(x_i - m_i)^\top`, given each row's cluster centre."""
    return (X - centres).T @ (X - centres) / len(X)


def tight_map(X: Array, goal: Array, S: Array) -> Array:
    """Return the least W that minimises the mean squared miss of ``goal`` plus tr W'SW."""
    return linalg.pinvh(X.T @ X / len(X) + S, rtol=1e-12) @ (X.T @ goal) / len(X)


class MICBCPSD(SubspaceClassifier):
    r"""Minimised inside-cluster and close-pair distances (Pirbonyeh et al. 2019), reconstructed.

    A linear map of the centred source rows :math:`X_s` minimises

    .. math:: \tfrac1s \|X_s W - G\|_F^2
              + \operatorname{tr} W^\top (\alpha S_{\rm pairs} + \beta S_{\rm clusters})\, W,

    and the target's mean is added. :math:`G` is the source recoloured to the target's covariance,
    as in :class:`CORAL`. The scatter matrices are those of the nearest-neighbour links and of the
    k-means clusters in the source. Target rows stay where they are.

    We had the paper's abstract alone, which names the three aims and a relaxed solution. The
    formula and the defaults are ours, so it may differ much from the authors' method.

    Parameters
    ----------
    n_components : int
        Both domains are first reduced to this many joint principal components.
    alpha, beta : float
        The weights of the close pairs and of the clusters.
    n_neighbors, n_clusters : int
        Capped by the number of source rows.
    estimator : classifier, optional
        The final classifier; 1-NN by default.
    random_state : int, RandomState or None
        Seeds k-means.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.

    Attributes
    ----------
    projection_ : ndarray of shape (d, k)
        The principal directions.
    W_ : ndarray of shape (k, k)
        The identity if there is nothing to match.
    clusters_ : ndarray of shape (s,)
        Each source row's cluster.
    embedding_ : ndarray of shape (n, k)
    """

    _keeps_sparse = True
    _rules: ClassVar = {"alpha": NON_NEGATIVE, "beta": NON_NEGATIVE, "n_clusters": COUNT}

    def __init__(
        self,
        n_components: int = 100,
        *,
        alpha: float = 0.25,
        beta: float = 0.25,
        n_neighbors: int = 5,
        n_clusters: int = 10,
        estimator: Any = None,
        random_state: Any = 0,
        unlabeled: Any = "auto",
        adapt: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.beta = beta
        self.n_neighbors = n_neighbors
        self.n_clusters = n_clusters
        self.estimator = estimator
        self.random_state = random_state
        self.unlabeled = unlabeled
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Find the source's neighbours and clusters, then solve for the map."""
        data = self._read(X, y, sample_domain)
        P = principal_directions(data.X, self.n_components)
        self.projection_ = P if P.size else np.eye(data.X.shape[1], 1)
        Z = data.X @ self.projection_
        moves = domains_to_match(self, data).target.any()
        Xs, Xt = Z[data.source], Z[data.target if moves else data.source]

        lam = total_variance(Z) / Z.shape[1]
        source, target = (
            Covariance(column_means(D), *principal_components(D), lam) for D in (Xs, Xt)
        )
        self._means, Xs = (source.mean, target.mean), Xs - source.mean
        goal = target.power(source.power(Xs, -0.5), 0.5)

        S = self.alpha * close_pair_scatter(Xs, self.n_neighbors)
        S += self.beta * inside_cluster_scatter(Xs, self._cluster(Xs / np.sqrt(lam)) * np.sqrt(lam))
        self.W_ = tight_map(Xs, goal, S) if moves else np.eye(len(S))
        return self._classify(data, self._embed(data.X, data.target))

    def _cluster(self, X: Array) -> Array:
        """Return each row's centre. Sorting by length frees k-means from the rows' order."""
        n_clusters = min(self.n_clusters, len(np.unique(X.round(6), axis=0)))
        kmeans = KMeans(n_clusters, n_init=1, random_state=self.random_state)
        self.clusters_ = kmeans.fit(X[np.argsort(squared_norms(X))]).predict(X)
        return kmeans.cluster_centers_[self.clusters_]

    def _embed(self, X: Matrix, target: Array) -> Array:
        Z = X @ self.projection_
        Z[~target] = (Z[~target] - self._means[0]) @ self.W_ + self._means[1]
        return Z

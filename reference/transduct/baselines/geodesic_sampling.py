"""Describe each row in several subspaces on the path from the source to the target."""

from typing import Any, ClassVar, Self

import numpy as np

from transduct._types import Array, Matrix
from transduct.base import fitting
from transduct.baselines.final_classifier import SubspaceClassifier
from transduct.baselines.preparation import source_labels
from transduct.blocks.labels import one_hot
from transduct.blocks.subspaces import geodesic
from transduct.parameters import COUNT, FLAG
from transduct.solvers.pca import domain_subspaces, largest_signs, scatter


def partial_least_squares(X: Array, Y: Array, k: int) -> Array:
    r"""Return :math:`R`, such that the centred rows times :math:`R` are their first PLS scores.

    Each unit weight :math:`w` maximises :math:`\|Y^\top X w\|` once the earlier scores are
    regressed out of :math:`X`. Fewer than ``k`` columns come back if no covariance is left.
    """
    XX, XY = scatter(X), (X - X.mean(axis=0)).T @ Y
    R, P = np.zeros((2, X.shape[1], k))
    negligible = 1e-9 * np.linalg.norm(XY)
    for i in range(k):
        U, covariances, _ = np.linalg.svd(XY, full_matrices=False)
        if covariances[0] <= negligible:
            return R[:, :i] if i else np.eye(X.shape[1])
        w = U[:, 0] * largest_signs(U)[0]
        r = R[:, i] = w - R @ (P.T @ w)
        P[:, i] = XX @ r / (r @ XX @ r)
        XY -= np.outer(P[:, i], r @ XY)
    return R


class SGF(SubspaceClassifier):
    r"""Sampling the geodesic flow (Gopalan, Li and Chellappa 2011), reconstructed.

    With :math:`\Phi(t)` on the shortest path from the source's principal subspace to the target's,

    .. math:: z = [\, x\Phi(0), \; x\Phi(t_2), \; \dots, \; x\Phi(1) \,]\, R,

    where :math:`R` holds the directions that partial least squares finds from the labels. We had
    the paper's abstract alone; the defaults are ours.

    Parameters
    ----------
    n_components : int
        The subspaces' dimension, capped by each domain's rank.
    n_subspaces : int
        How many are sampled, evenly, the two ends included.
    n_latent : int
        The most directions that partial least squares keeps.
    semi_supervised : bool
        Whether labelled target rows also shape those directions (SSSGF). The final classifier
        trains on them either way.
    estimator : classifier, optional
        The final classifier; 1-NN by default.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    subspaces_ : list of ndarrays of shape (d, k)
    projection_ : ndarray of shape (d, at most n_latent)
        The whole map. If the labels covary with no direction, :math:`R` is the identity.
    embedding_ : ndarray of shape (n, at most n_latent)
    """

    _keeps_sparse = True
    _rules: ClassVar = {"n_subspaces": COUNT, "n_latent": COUNT, "semi_supervised": FLAG}

    def __init__(
        self,
        n_components: int = 20,
        *,
        n_subspaces: int = 10,
        n_latent: int = 30,
        semi_supervised: bool = False,
        estimator: Any = None,
        unlabeled: Any = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_subspaces = n_subspaces
        self.n_latent = n_latent
        self.semi_supervised = semi_supervised
        self.estimator = estimator
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Sample the path, then find what covaries with the labels along it."""
        data = self._read(X, y, sample_domain)
        path = geodesic(*domain_subspaces(data.X, data.source, self.n_components))
        self.subspaces_ = [path.at(t) for t in np.linspace(0, 1, self.n_subspaces)]
        Phi = np.hstack(self.subspaces_)

        y = data.y if self.semi_supervised else source_labels(data)
        B = np.hstack([path.p, path.q])  # an orthonormal basis of the whole path
        Z, Y = (data.X @ B)[y >= 0] @ (B.T @ Phi), one_hot(y[y >= 0], data.n_classes)
        self.projection_ = Phi @ partial_least_squares(Z, Y, min(self.n_latent, Z.shape[1]))
        return self._classify(data, self._embed(data.X, data.target))

    def _embed(self, X: Matrix, target: Array) -> Array:
        return X @ self.projection_

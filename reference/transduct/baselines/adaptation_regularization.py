"""Kernel least squares with penalties on the domains' MMD and on a graph: ARRLS and MEDA."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.baselines.preparation import (
    domains_to_match,
    pseudo_labels,
    scale_rows,
    source_labels,
)
from transduct.blocks.distances import squared_distances, squared_norms
from transduct.blocks.graphs import laplacian, symmetric_graph
from transduct.blocks.kernels import Kernel, gaussian, make_kernel
from transduct.blocks.labels import one_hot
from transduct.blocks.mmd import mmd_factor
from transduct.blocks.neighbors import nearest_neighbors
from transduct.blocks.subspaces import geodesic, geodesic_flow_factor
from transduct.inputs import TrainingSet
from transduct.parameters import FLAG, NON_NEGATIVE, POSITIVE, between, one_of
from transduct.scale.kernels import nystroem
from transduct.scale.memory import require_memory
from transduct.scale.policy import LINEAR_SYSTEM, approximation, choose_landmarks
from transduct.solvers.pca import domain_subspaces
from transduct.solvers.regularized import FeatureSystem, KernelSystem


def cosine_graph(U: Matrix, n_neighbors: int, D2: Array | None = None) -> Matrix:
    """Link each row to its nearest rows, weighted by their cosine if positive."""
    neighbors, d2 = nearest_neighbors(U, n_neighbors, D2=D2)
    squares = squared_norms(U)
    products = (squares[:, None] + squares[neighbors] - d2) / 2
    lengths = np.sqrt(squares[:, None] * squares[neighbors])
    cosines = products / np.where(lengths > 0, lengths, np.inf)
    return symmetric_graph(neighbors, np.maximum(cosines, 0))


class LiteralSystem:
    r"""Build ARRLS's matrices as the MATLAB code does, given :math:`P = J + \rho L`."""

    def __init__(self, K: Array, P: Matrix, sigma: float, Y: Array) -> None:
        self.K, self.P, self.sigma, self.Y = K, P, sigma, Y

    def solve(self, E: Array) -> tuple[Array, Array]:
        r"""Return :math:`B` and the scores :math:`KB`, for the MMD's factor ``E``.

        .. math:: \big((J + \rho L + \lambda M) K + \sigma I\big) B = Y
        """
        K, P, sigma, Y = self.K, self.P, self.sigma, self.Y
        # P is J + rho L, and E @ E.T is lambda M.
        B = np.linalg.solve((P + E @ E.T) @ K + sigma * np.eye(len(K)), Y)
        return B, K @ B


class ARRLS(Classifier):
    r"""Adaptation regularised least squares (Long, Wang, Ding, Pan and Yu 2014).

    On rows scaled to length 1, with :math:`F = KB` and :math:`J` marking the labelled rows:

    .. math:: \min_B \; \|J (Y - F)\|_F^2 + \sigma \operatorname{tr}(B^\top K B)
              + \operatorname{tr}\big(F^\top (\lambda M + \rho L) F\big)

    :math:`M` is the joint MMD matrix, whose pseudo-labels start from 1-NN, and :math:`L` is the
    normalised Laplacian of :func:`cosine_graph`. Target labels enter only the last solve.

    Parameters
    ----------
    sigma, lam, rho : float
        The weights of the norm, the MMD and the graph. This paper writes :math:`\gamma` for
        ``rho``.
    mu : float
        The share of the class terms in :math:`M`; see :func:`~transduct.blocks.mmd.mmd_factor`.
    n_neighbors : int
    max_iter : int
        The number of passes. The paper makes one; the public code makes ten. Passes that could
        only repeat the one before are skipped.
    kernel : {"rbf", "linear"}
    gamma : float, "mean" or "scale"
        The default is a Gaussian of width 1 on the unit rows.
    n_landmarks : int, "auto" or None
        The number of Nyström features that stand in for a Gaussian kernel. ``"auto"`` is 2,000
        past 10,000 rows and otherwise None, the exact kernel.
    random_state : int, RandomState or None
        Draws the landmarks.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    normalize_mmd : bool
        See :func:`~transduct.blocks.mmd.mmd_factor`.
    self_loops : bool
        Link each row to itself as well, as the MATLAB code does and the paper does not.
    normalize_input : bool or "auto"
        Scale each row to length 1. ``"auto"`` does so unless the labelled rows show that length
        tells classes apart; see :func:`~transduct.baselines.preparation.scale_rows`.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.
    solver : {"auto", "literal"}
        The literal route solves the dense system afresh in each pass, and uses no landmarks.

    Attributes
    ----------
    pseudo_labels_ : ndarray of shape (n_iter_, t)
        The target rows' labels after each pass.
    coefficients_ : ndarray of shape (n, n_classes)
        :math:`B`. With landmarks it has a row for each, and with a linear kernel and fewer
        columns than rows it has a row for each column.
    """

    _learns_from = "target"
    _keeps_sparse = True
    _rules: ClassVar = {
        "sigma": POSITIVE,
        "lam": NON_NEGATIVE,
        "rho": NON_NEGATIVE,
        "mu": between(0, 1),
        "normalize_mmd": FLAG,
        "self_loops": FLAG,
        "normalize_input": FLAG | one_of("auto"),
    }

    def __init__(
        self,
        *,
        sigma: float = 0.1,
        lam: float = 10.0,
        rho: float = 1.0,
        mu: float = 0.5,
        n_neighbors: int = 10,
        max_iter: int = 10,
        kernel: str = "rbf",
        gamma: float | str = 0.5,
        n_landmarks: int | str | None = "auto",
        random_state: Any = 0,
        unlabeled: Any = "auto",
        normalize_mmd: bool = True,
        self_loops: bool = True,
        normalize_input: bool | str = "auto",
        adapt: str = "auto",
        solver: str = "auto",
    ) -> None:
        self.sigma = sigma
        self.lam = lam
        self.rho = rho
        self.mu = mu
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.unlabeled = unlabeled
        self.normalize_mmd = normalize_mmd
        self.self_loops = self_loops
        self.normalize_input = normalize_input
        self.adapt = adapt
        self.solver = solver

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Alternate between the linear system and the pseudo-labels."""
        data = self._read(X, y, sample_domain)
        matched = domains_to_match(self, data)
        U, self._scale_rows = scale_rows(data, self._learn_features(matched), self.normalize_input)
        system, L, kernel, basis = self._prepare(U)

        def pose(y: Array) -> Any:
            J = sparse.diags_array((y >= 0).astype(float))
            return system(J + self.rho * L, self.sigma, one_hot(y, data.n_classes))

        posed, labels, history = pose(source_labels(data)), pseudo_labels(data, U), []
        for _ in range(self.max_iter):
            E = np.sqrt(self.lam) * mmd_factor(matched.source, labels, self.mu, self.normalize_mmd)
            B, F = posed.solve(E)
            before, labels = labels, np.where(data.target, F.argmax(axis=1), labels)
            history.append(labels[data.target])
            if np.array_equal(labels, before):
                break
        if (data.labeled & data.target).any():
            del posed  # so that two n x n factors are never held at once
            B, F = pose(data.y).solve(E)
        self.n_iter_, self.pseudo_labels_ = len(history), self.classes_[np.array(history)]
        self.coefficients_, self._function = B, kernel.expansion(basis, B)
        return self._finish(data, F)

    def _learn_features(self, data: TrainingSet) -> Matrix:
        return data.X

    def _features(self, X: Matrix) -> Matrix:
        return X

    def _prepare(self, U: Matrix) -> tuple[Any, Matrix, Kernel, Matrix]:
        """Return what poses the system, the Laplacian, the kernel, and the rows that B weighs."""
        (n, d), literal = U.shape, self.solver == "literal"
        narrow, landmarks = self.kernel == "linear" and d < n and not literal, None
        if self.kernel == "rbf" and not literal:
            landmarks = choose_landmarks(LINEAR_SYSTEM, n, self.n_landmarks, self.random_state)
        else:
            order, cure = d if narrow else n, 'Use solver="auto" and kernel="rbf".'
            require_memory(4 * order**2, f"A linear system of order {order:,}", cure)
        self.approximation_ = approximation(landmarks, n)

        D2 = squared_distances(U) if self.kernel == "rbf" and landmarks is None else None
        W = cosine_graph(U, self.n_neighbors, D2)
        L = laplacian(W + sparse.eye_array(n) if self.self_loops else W, normalized=True)
        kernel = make_kernel(U, self.kernel, self.gamma, D2)
        if narrow:
            return partial(FeatureSystem, U), L, kernel, sparse.eye_array(d, format="csr")
        if landmarks is not None:
            Phi, T = nystroem(kernel, U, U[landmarks])
            return partial(FeatureSystem, Phi, T=T), L, kernel, U[landmarks]
        K = kernel(U) if D2 is None else gaussian(D2, kernel.gamma, out=D2)
        return partial(LiteralSystem if literal else KernelSystem, K), L, kernel, U

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._function(self._scale_rows(self._features(X)))


class MEDA(ARRLS):
    r"""Manifold embedded distribution alignment (Wang, Feng, Chen, Yu, Huang and Yu 2018).

    :class:`ARRLS` on the features of :class:`~transduct.baselines.GFK`. The paper estimates
    ``mu`` in each pass from classifiers that tell the domains apart; here it is fixed.

    Parameters
    ----------
    n_components : int
        The dimension of GFK's subspaces, capped by each domain's rank.
    sigma, lam, rho, mu, n_neighbors, max_iter, kernel, gamma
        As for :class:`ARRLS`. This paper writes :math:`\eta` for ``sigma``.
    n_landmarks, random_state, unlabeled, normalize_mmd, self_loops, normalize_input, adapt, solver
        As for :class:`ARRLS`.
    """

    def __init__(
        self,
        n_components: int = 20,
        *,
        sigma: float = 0.1,
        lam: float = 10.0,
        rho: float = 1.0,
        mu: float = 0.5,
        n_neighbors: int = 10,
        max_iter: int = 10,
        kernel: str = "rbf",
        gamma: float | str = 0.5,
        n_landmarks: int | str | None = "auto",
        random_state: Any = 0,
        unlabeled: Any = "auto",
        normalize_mmd: bool = True,
        self_loops: bool = True,
        normalize_input: bool | str = "auto",
        adapt: str = "auto",
        solver: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.sigma = sigma
        self.lam = lam
        self.rho = rho
        self.mu = mu
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.unlabeled = unlabeled
        self.normalize_mmd = normalize_mmd
        self.self_loops = self_loops
        self.normalize_input = normalize_input
        self.adapt = adapt
        self.solver = solver

    def _learn_features(self, data: TrainingSet) -> Matrix:
        path = geodesic(*domain_subspaces(data.X, data.source, self.n_components))
        self.projection_ = geodesic_flow_factor(path)
        return self._features(data.X)

    def _features(self, X: Matrix) -> Matrix:
        return X @ self.projection_

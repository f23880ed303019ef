"""Kernel least squares with penalties on the domains' MMD and on a graph: ARRLS and MEDA."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg, sparse

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.baselines.final_classifier import (
    ADAPT,
    FLAG_OR_AUTO,
    domains_to_match,
    pseudo_labels,
    scale_rows,
    source_labels,
)
from transduct.blocks.distances import squared_distances, squared_norms
from transduct.blocks.graphs import laplacian, symmetric_graph
from transduct.blocks.kernels import gaussian, make_kernel
from transduct.blocks.labels import one_hot
from transduct.blocks.mmd import mmd_factor
from transduct.blocks.neighbors import nearest_neighbors
from transduct.blocks.subspaces import geodesic, geodesic_flow_factor
from transduct.inputs import TrainingSet
from transduct.parameters import FLAG, NON_NEGATIVE, POSITIVE, between
from transduct.scale.kernels import draw_landmarks, nystroem
from transduct.scale.memory import dense, require_memory
from transduct.solvers.pca import domain_subspaces

_MOST_EXACT_ROWS, _LANDMARKS = 10_000, 2000


def cosine_graph(U: Matrix, n_neighbors: int, D2: Array | None = None) -> Matrix:
    """Link each row to its nearest rows, weighted by their cosine if positive."""
    neighbors, d2 = nearest_neighbors(U, n_neighbors, D2=D2)
    squares = squared_norms(U)
    products = (squares[:, None] + squares[neighbors] - d2) / 2
    lengths = np.sqrt(squares[:, None] * squares[neighbors])
    cosines = products / np.where(lengths > 0, lengths, np.inf)
    return symmetric_graph(neighbors, np.maximum(cosines, 0))


class _KernelSystem:
    r"""Solves :math:`((P + EE^\top) K + \sigma I) B = Y` for many :math:`E`, with one LU."""

    def __init__(self, K: Array, P: Matrix, sigma: float, Y: Array) -> None:
        transposed = (P @ K).T  # in column order, so that LAPACK makes no copy
        transposed[np.diag_indices(len(K))] += sigma
        self.K, self.lu = K, linalg.lu_factor(transposed, overwrite_a=True, check_finite=False)
        self.B, self.F = self._without_mmd(Y)

    def _without_mmd(self, Y: Array) -> tuple[Array, Array]:
        B = linalg.lu_solve(self.lu, Y, trans=1, check_finite=False)
        return B, (B.T @ self.K).T

    def solve(self, E: Array) -> tuple[Array, Array]:
        """Return the coefficients and the training rows' scores, by Woodbury's identity."""
        W, KW = self._without_mmd(E)
        correction = np.linalg.solve(np.eye(E.shape[1]) + E.T @ KW, E.T @ self.F)
        return self.B - W @ correction, self.F - KW @ correction


class _LinearSystem:
    r"""The same for :math:`K = UU^\top`, in the unknowns :math:`U^\top B`.

    If :math:`U` holds Nyström features, ``T`` turns their weights into the landmarks'.
    """

    def __init__(self, U: Matrix, P: Matrix, sigma: float, Y: Array, T: Array | None) -> None:
        self.U, self.right, self.T = U, U.T @ Y, T
        self.left = dense(U.T @ (P @ U)) + sigma * np.eye(U.shape[1])

    def solve(self, E: Array) -> tuple[Array, Array]:
        G = self.U.T @ E
        W = linalg.cho_solve(linalg.cho_factor(self.left + G @ G.T), self.right)
        return W if self.T is None else self.T @ W, self.U @ W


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
        tells classes apart; see :func:`~transduct.baselines.final_classifier.scale_rows`.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.final_classifier.domains_to_match`.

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
        "normalize_input": FLAG_OR_AUTO,
        "adapt": ADAPT,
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

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Alternate between the linear system and the pseudo-labels."""
        data = self._read(X, y, sample_domain)
        matched = domains_to_match(self, data)
        U, self._scale_rows = scale_rows(data, self._learn_features(matched), self.normalize_input)
        pose = self._systems(U)
        system = pose(source_labels(data))
        labels, history = pseudo_labels(data, U), []
        for _ in range(self.max_iter):
            E = np.sqrt(self.lam) * mmd_factor(matched.source, labels, self.mu, self.normalize_mmd)
            self.coefficients_, F = system.solve(E)
            before, labels = labels, np.where(data.target, F.argmax(axis=1), labels)
            history.append(labels[data.target])
            if np.array_equal(labels, before):
                break
        if (data.labeled & data.target).any():
            del system
            self.coefficients_, F = pose(data.y).solve(E)
        self.n_iter_, self.pseudo_labels_ = len(history), self.classes_[np.array(history)]
        return self._finish(data, F)

    def _learn_features(self, data: TrainingSet) -> Matrix:
        return data.X

    def _features(self, X: Matrix) -> Matrix:
        return X

    def _systems(self, U: Matrix) -> Callable[[Array], _KernelSystem | _LinearSystem]:
        """Build the kernel and the graph, and return what poses the system for given labels."""
        n, d = U.shape
        m = self.n_landmarks
        m = (_LANDMARKS if n > _MOST_EXACT_ROWS else n) if m == "auto" else int(m or n)
        order = min(n, m if self.kernel == "rbf" else d)
        cure = 'Set n_landmarks, or use kernel="linear" on fewer columns.'
        require_memory(3 * order**2, f"A linear system of order {order:,}", cure)
        D2 = squared_distances(U) if self.kernel == "rbf" and order == n else None
        kernel = self._kernel = make_kernel(U, self.kernel, self.gamma, D2)
        W = cosine_graph(U, self.n_neighbors, D2)
        L = laplacian(W + sparse.eye_array(n) if self.self_loops else W, normalized=True)

        K, T, Phi, self._rows = None, None, U, None
        if order == n:
            self._rows, K = U, kernel(U) if D2 is None else gaussian(D2, kernel.gamma, out=D2)
        elif self.kernel == "rbf":
            self._rows = U[draw_landmarks(np.ones(n, dtype=bool), m, self.random_state)]
            Phi, T = nystroem(kernel, U, self._rows)
            self.approximation_ = f"Nyström features on {m:,} of {n:,} rows"

        def pose(y: Array) -> _KernelSystem | _LinearSystem:
            P = sparse.diags_array((y >= 0).astype(float)) + self.rho * L
            Y = one_hot(y, len(self.classes_))
            if K is None:
                return _LinearSystem(Phi, P, self.sigma, Y, T)
            return _KernelSystem(K, P, self.sigma, Y)

        return pose

    def _scores(self, X: Matrix, target: Array) -> Array:
        U = self._scale_rows(self._features(X))
        if self._rows is None:
            return U @ self.coefficients_
        return self._kernel.expansion(self._rows, self.coefficients_)(U)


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
    n_landmarks, random_state, unlabeled, normalize_mmd, self_loops, normalize_input, adapt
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

    def _learn_features(self, data: TrainingSet) -> Matrix:
        path = geodesic(*domain_subspaces(data.X, data.source, self.n_components))
        self.projection_ = geodesic_flow_factor(path)
        return self._features(data.X)

    def _features(self, X: Matrix) -> Matrix:
        return X @ self.projection_

"""The transfer ELMs that JTELM is compared with, reconstructed from descriptions of them."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.base import fitting
from transduct.blocks.distances import column_means, squared_distances, squared_norms
from transduct.blocks.graphs import laplacian, neighbor_graph
from transduct.blocks.labels import one_against_rest, one_hot
from transduct.blocks.mmd import mmd_factor
from transduct.papers.jtelm.equations import RANK_TOLERANCE
from transduct.papers.jtelm.network import LAYER_RULES, Network, row_weights
from transduct.parameters import NON_NEGATIVE, POSITIVE, one_of
from transduct.scale.hidden import HiddenRows, graph_scatter, score_all_rows
from transduct.scale.kernels import Factored
from transduct.scale.memory import batches, dense, require_memory
from transduct.scale.search import search_neighbors
from transduct.solvers.pca import coordinates, principal_span
from transduct.solvers.ridge import RidgeSystem, ridge, weighted_ridge, woodbury


class DAELM(Network):
    r"""The domain adaptation ELM (Zhang and Zhang 2015), which expects a few target labels.

    .. math:: \text{source form: } \min_B \|B\|^2 + C \|H_s B - T_s\|^2 + C_t \|H_l B - T_l\|^2

    .. math:: \text{target form: } \min_B \|B\|^2 + C_t \|H_l B - T_l\|^2
              + C_u \|H_u B - H_u B_s\|^2

    :math:`H_l` and :math:`H_u` cover the labelled and the unlabelled target rows, and :math:`B_s`
    is an ELM on the source, with the constant :math:`C`.

    Parameters
    ----------
    form : {"source", "target"}
        DAELM-S or DAELM-T.
    C, C_target, C_unlabeled : float
        :math:`C`, :math:`C_t` and :math:`C_u`. ``C="auto"`` is 0.03, raised as in
        :class:`~transduct.JTELM` if the layer needs it.
    n_nodes, gain, activation, random_state, unlabeled
        As in :class:`~transduct.JTELM`.
    """

    _learns_from = "target"
    _rules: ClassVar = {
        **LAYER_RULES,
        "form": one_of("source", "target"),
        "C_target": POSITIVE,
        "C_unlabeled": POSITIVE,
    }

    def __init__(
        self,
        form: str = "source",
        *,
        C: float | str = "auto",
        C_target: float = 0.3,
        C_unlabeled: float = 0.03,
        n_nodes: int = 1000,
        gain: float | None = 2.0,
        activation: str = "sigmoid",
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.form = form
        self.C = C
        self.C_target = C_target
        self.C_unlabeled = C_unlabeled
        self.n_nodes = n_nodes
        self.gain = gain
        self.activation = activation
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Learn from the source and from the target rows that ``sample_domain`` marks."""
        data = self._read(X, y, sample_domain)
        self._draw_layer(data.X)
        T = one_against_rest(data.y, data.n_classes)
        two_stages = self.form == "target" and data.target.any()

        rows = data.labeled & data.source if two_stages else data.labeled
        self._choose_C(data.X[rows], smallest=0.03)
        H = HiddenRows(self.hidden_layer_, data.X, rows)
        cost = np.where(data.target, self.C_target, self.C_)
        self.output_weights_ = weighted_ridge(H, T[rows], cost[rows])
        if not two_stages:
            return self._finish(data, score_all_rows(self.output_weights_, H))

        Ht, known = HiddenRows(self.hidden_layer_, data.X, data.target), data.labeled[data.target]
        guide = np.where(known[:, None], T[data.target], Ht @ self.output_weights_)
        cost = np.where(known, self.C_target, self.C_unlabeled)
        self.output_weights_ = weighted_ridge(Ht, guide, cost)
        return self._finish(data, score_all_rows(self.output_weights_, H, Ht))


class TELMOWA(Network):
    r"""The transfer ELM with output weight alignment (Zang, Cheng, Wang and Yan 2021).

    .. math:: \min_B \|B\|^2 + C_t \|H_l B - Y_l\|^2 + C \|H_s P B - Y_s\|^2
              + \gamma \|B - P B\|^2

    :math:`H_l` covers the labelled target rows, :math:`Y` is one-hot, and :math:`P` projects on
    the columns of the output weights of an ELM on the source. This is JTELM's second problem with
    a term for target labels.

    Parameters
    ----------
    C, C_target : float
        :math:`C`, which the source's ELM also uses, and :math:`C_t`. ``C="auto"`` is as in
        :class:`~transduct.JTELM`.
    gamma : float
        The weight of the approximation.
    n_nodes, gain, activation, random_state, unlabeled
        As in :class:`~transduct.JTELM`.
    """

    _learns_from = "target"
    _rules: ClassVar = {**LAYER_RULES, "C_target": POSITIVE, "gamma": NON_NEGATIVE}

    def __init__(
        self,
        C: float | str = "auto",
        *,
        C_target: float = 0.1,
        gamma: float = 1.0,
        n_nodes: int = 1000,
        gain: float | None = 2.0,
        activation: str = "sigmoid",
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.C_target = C_target
        self.gamma = gamma
        self.n_nodes = n_nodes
        self.gain = gain
        self.activation = activation
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Learn from the source and from the target rows that ``sample_domain`` marks."""
        data = self._read(X, y, sample_domain)
        self._draw_layer(data.X)
        source, known = data.labeled & data.source, data.labeled & data.target
        self._choose_C(data.X[source])
        Hs, Hl = (HiddenRows(self.hidden_layer_, data.X, rows) for rows in (source, known))
        Y = one_hot(data.y, data.n_classes)
        B_s = weighted_ridge(Hs, Y[source], np.full(source.sum(), self.C_))

        Q = linalg.orth(B_s, RANK_TOLERANCE)
        F = Hs @ Q
        within = self.C_ * F.T @ F - self.gamma * np.eye(Q.shape[1])
        G = Hl.gram(self.C_target, onto=(Q @ within @ Q.T).T)
        R = self.C_target * Hl.sums(Y[known]) + self.C_ * Q @ (F.T @ Y[source])
        self.output_weights_ = RidgeSystem(G, 1 / (1 + self.gamma)).solve(R)
        return self._finish(data, score_all_rows(self.output_weights_, Hs, Hl))


class CdELM(Network):
    r"""The cross-domain ELM for classification, CdELM-C (Li, Song, Huang and Wu 2019).

    .. math:: B = (I/C + H_s^\top H_s + \alpha H^\top M H + r_I H_t^\top L H_t)^{-1} H_s^\top Y

    :math:`M` is the sum of the marginal and class-wise MMD matrices, and :math:`L` is the
    Laplacian of a graph on the target. Pseudo-labels start from the solution without :math:`M`.
    Labelled target rows are ignored until then, and join the loss for one last solve.

    Parameters
    ----------
    C : float or "auto"
        As in :class:`~transduct.JTELM`.
    alpha : float
        The weight of the MMD, for each source row of an average class.
    r_I : float
        The weight of the graph.
    n_neighbors : int
    max_iter : int
        The number of rounds, unless the pseudo-labels settle sooner.
    balanced, n_nodes, gain, activation, random_state, unlabeled
        As in :class:`~transduct.JTELM`.

    Attributes
    ----------
    n_iter_ : int
    """

    _learns_from = "target"
    _rules: ClassVar = {**LAYER_RULES, "alpha": NON_NEGATIVE, "r_I": NON_NEGATIVE}

    def __init__(
        self,
        C: float | str = "auto",
        *,
        alpha: float = 1.0,
        r_I: float = 1.0,
        n_neighbors: int = 10,
        max_iter: int = 10,
        balanced: bool = True,
        n_nodes: int = 1000,
        gain: float | None = 2.0,
        activation: str = "sigmoid",
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.r_I = r_I
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.balanced = balanced
        self.n_nodes = n_nodes
        self.gain = gain
        self.activation = activation
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Alternate between the output weights and the target's pseudo-labels."""
        data = self._read(X, y, sample_domain)
        n, c = len(data.y), data.n_classes
        require_memory(4 * n * self.n_nodes, f"CdELM on {n:,} rows", "Lower n_nodes.")
        self._draw_layer(data.X)
        H, source, target = self.hidden_layer_(data.X), data.labeled & data.source, data.target
        self._choose_C(data.X[source])
        Ht, labels = H[target], data.y.copy()
        smooth: Any = 0.0
        if self.r_I and target.sum() > 1:
            W = neighbor_graph(*search_neighbors(data.X[target], self.n_neighbors), "binary")
            smooth = self.r_I * graph_scatter(Ht, laplacian(W, normalized=True))

        def without_mmd(rows: Array) -> tuple[RidgeSystem, Array]:
            root = np.sqrt(row_weights(data.y[rows], self.balanced))[:, None]
            Hl = root * H[rows]
            system = RidgeSystem((Hl.T @ Hl + smooth).T, self.C_)
            return system, system.solve(Hl.T @ (root * one_hot(data.y[rows], c)))

        def with_mmd(system: RidgeSystem, B: Array, U: Array) -> Array:
            weight = self.alpha * source.sum() / c
            return woodbury(B, U, system.solve(U), weight * np.eye(U.shape[1]))

        plain = without_mmd(source)
        labels[target] = (Ht @ plain[1]).argmax(axis=1)
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            U = (mmd_factor(data.source, labels, normalize=False).T @ H).T
            B = with_mmd(*plain, U)
            labels[target], before = (Ht @ B).argmax(axis=1), labels[target]
            if np.array_equal(labels[target], before):
                break
        if (data.labeled & target).any():
            B = with_mmd(*without_mmd(data.labeled), U)
        self.output_weights_ = B
        return self._finish(data, H @ B)


class AELM(Network):
    r"""Blind adaptation by augmented ELM features (Uzair and Mian 2017).

    An ELM autoencoder :math:`\hat x = h(x) B_0` is fitted on the labelled rows, and each row is
    augmented to :math:`z = [x, \hat x]`. Each class then gets an autoencoder :math:`B_j` for its
    own :math:`z`, and scores :math:`-\|z - h(x) B_j\|^2`. Unlabelled rows play no part.

    Parameters
    ----------
    C : float
        The ridge constant of every autoencoder.
    n_nodes, gain, activation, random_state, unlabeled
        As in :class:`~transduct.JTELM`.

    Attributes
    ----------
    output_weights_ : ndarray
        :math:`B_0`. With more columns than labelled rows, it is in a basis of those rows' span.
    """

    _learns_from = "nothing"
    _rules: ClassVar = {**LAYER_RULES, "C": POSITIVE}

    def __init__(
        self,
        C: float = 0.01,
        *,
        n_nodes: int = 1000,
        gain: float | None = 2.0,
        activation: str = "sigmoid",
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.n_nodes = n_nodes
        self.gain = gain
        self.activation = activation
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Fit the global autoencoder, then one for each class."""
        data = self._read(X, y, sample_domain)
        X, y, L = data.X[data.labeled], data.y[data.labeled], self.n_nodes
        s, d = X.shape
        floats = s * (6 * min(s, d) + 3 * L)
        require_memory(floats, f"AELM on {s:,} rows", "Use fewer rows or columns.")
        self._draw_layer(X)
        self._mean, self._span = column_means(X), principal_span(X)[1] if d > s else None
        H, X = self.hidden_layer_(X), self._centred(X)
        self.output_weights_ = ridge(H, X, self.C)
        Z = self._augment(X, H)
        self._decoders = [self._decoder(H[y == j], Z[y == j]) for j in range(data.n_classes)]
        return self._finish(data, self._scores(data.X, data.target))

    def _centred(self, X: Matrix) -> Array:
        """Centre rows. Wide ones are put in the labelled rows' span, which has every output."""
        if self._span is None:
            return dense(X) - self._mean
        return coordinates(X, self._mean, self._span)

    def _augment(self, X: Array, H: Array) -> Array:
        return np.hstack([X, H @ self.output_weights_])

    def _decoder(self, H: Array, Z: Array) -> Any:
        """Return the transpose of a class's weights, in factors if the class is small."""
        if 2 * len(H) < H.shape[1]:
            return Factored(Z.T, ridge(H, np.eye(len(H)), self.C))
        return ridge(H, Z, self.C).T

    def _scores(self, X: Matrix, target: Array) -> Array:
        scores = np.empty((X.shape[0], len(self._decoders)))
        for rows in batches(X.shape[0], 2 * max(self.output_weights_.shape)):
            H, inside = self.hidden_layer_(X[rows]), self._centred(X[rows])
            outside = squared_distances(X[rows], self._mean[None])[:, 0] - squared_norms(inside)
            Z = np.ascontiguousarray(self._augment(inside, H).T)
            for j, decoder in enumerate(self._decoders):
                error = decoder @ H.T
                error -= Z
                scores[rows, j] = -squared_norms(error.T) - outside
        return scores

"""Extreme learning machines that know nothing of domains: supervised, kernel and SS-ELM."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct.base import fitting
from transduct.blocks.graphs import laplacian, symmetric_graph
from transduct.blocks.hidden import HiddenLayer
from transduct.blocks.kernels import make_kernel
from transduct.blocks.labels import one_against_rest
from transduct.matlab.random import rand
from transduct.papers.jtelm.network import LAYER_RULES, Network, row_weights
from transduct.parameters import COUNT, FLAG, NON_NEGATIVE, POSITIVE, one_of
from transduct.scale.hidden import HiddenRows, graph_scatter, score_all_rows
from transduct.scale.memory import require_memory
from transduct.scale.search import search_neighbors
from transduct.solvers.ridge import RidgeSystem, kernel_ridge, weighted_ridge


def least_squares(H: Array, T: Array) -> Array:
    """Return ``pinv(H) @ T``, with MATLAB's cut-off for singular values."""
    return linalg.lstsq(H, T, cond=max(H.shape) * np.finfo(float).eps, check_finite=False)[0]


class ELM(Network):
    r"""The extreme learning machine (Huang et al. 2006, 2012), on the labelled rows.

    .. math:: B = (H^\top H + I/C)^{-1} H^\top T, \qquad
              \text{kernel form: } f(x) = k(x)^\top (K + I/C)^{-1} T

    :math:`H` holds a random hidden layer's outputs, and :math:`T` is -1 or +1 for each class.

    Parameters
    ----------
    C : float, "auto" or None
        ``"auto"`` is 0.1, raised as in :class:`~transduct.JTELM` if the layer needs it. None takes
        the pseudo-inverse, with no ridge. The kernel form usually wants 1 or more.
    kernel : {"rbf", "linear"} or None
        Use a kernel in place of the random layer.
    gamma : float, "mean" or "scale"
        See :func:`~transduct.blocks.kernels.make_kernel`.
    balanced, n_nodes, gain, activation, random_state, unlabeled
        As in :class:`~transduct.JTELM`. ``gain=None`` gives the authors' ``ELM.m``.

    Attributes
    ----------
    output_weights_ : ndarray
        A row for each node or, with a kernel, for each labelled row.
    """

    _learns_from = "nothing"
    _rules: ClassVar = {
        **LAYER_RULES,
        "C": POSITIVE | one_of("auto", None),
        "kernel": one_of("rbf", "linear", None),
    }

    def __init__(
        self,
        C: float | str | None = "auto",
        *,
        kernel: str | None = None,
        gamma: float | str = "scale",
        balanced: bool = False,
        n_nodes: int = 1000,
        gain: float | None = 2.0,
        activation: str = "sigmoid",
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.balanced = balanced
        self.n_nodes = n_nodes
        self.gain = gain
        self.activation = activation
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Solve for the output weights."""
        data = self._read(X, y, sample_domain)
        y = data.y[data.labeled]
        T, w = one_against_rest(y, data.n_classes), row_weights(y, self.balanced)
        root = np.sqrt(w)[:, None]
        if self.kernel is not None:
            require_memory(3 * len(y) ** 2, f"The kernel of {len(y):,} rows", "Use kernel=None.")
            kernel, basis = make_kernel(data.X, self.kernel, self.gamma), data.X[data.labeled]
            K, self.C_ = kernel(basis), 0.1 if self.C == "auto" else self.C
            scores = np.empty((len(data.y), T.shape[1]))
            if self.C is None:
                self.output_weights_ = least_squares(root * K, root * T)
                scores[data.labeled] = K @ self.output_weights_
            else:
                self.output_weights_, scores[data.labeled] = kernel_ridge(K, T, self.C_ * w)
            self._expansion = kernel.expansion(basis, self.output_weights_)
            scores[~data.labeled] = self._expansion(data.X[~data.labeled])
            return self._finish(data, scores)

        self._draw_layer(data.X)
        self._choose_C(data.X[data.labeled], smallest=0.1)
        H = HiddenRows(self.hidden_layer_, data.X, data.labeled)
        if self.C is None:
            self.output_weights_ = least_squares(root * H.whole(), root * T)
        else:
            self.output_weights_ = weighted_ridge(H, T, self.C_ * w)
        return self._finish(data, score_all_rows(self.output_weights_, H))

    def _scores(self, X: Matrix, target: Array) -> Array:
        return super()._scores(X, target) if self.kernel is None else self._expansion(X)


class SSELM(Network):
    r"""The semi-supervised ELM (Huang, Song, Gupta and Wu 2014).

    .. math:: B = (I + H_l^\top D H_l + r_I H^\top L^p H)^{-1} H_l^\top D T

    :math:`H` covers all rows and :math:`H_l` the labelled ones. The diagonal :math:`D` is
    :math:`C` times a weight that gives the classes equal shares.

    Parameters
    ----------
    C : float or "auto"
        As in :class:`~transduct.JTELM`.
    r_I : float
        The weight of the graph, the paper's :math:`\lambda`.
    n_neighbors : int
        Of the graph, which has binary weights and a normalised Laplacian.
    laplacian_power : int
        :math:`p`.
    self_loops : bool
        The authors' code takes a row's nearest row to be itself, and skips it. So a row that
        repeats an earlier one is linked to itself and not to that one. True does the same.
    n_nodes, gain, activation, random_state, unlabeled
        As in :class:`~transduct.JTELM`. ``gain=None`` gives the authors' layer, which has no bias.
    """

    _rules: ClassVar = {
        **LAYER_RULES,
        "r_I": NON_NEGATIVE,
        "laplacian_power": COUNT,
        "self_loops": FLAG,
    }

    def __init__(
        self,
        C: float | str = "auto",
        *,
        r_I: float = 0.003,
        n_neighbors: int = 10,
        laplacian_power: int = 1,
        self_loops: bool = False,
        n_nodes: int = 1000,
        gain: float | None = 2.0,
        activation: str = "sigmoid",
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.r_I = r_I
        self.n_neighbors = n_neighbors
        self.laplacian_power = laplacian_power
        self.self_loops = self_loops
        self.n_nodes = n_nodes
        self.gain = gain
        self.activation = activation
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Solve for the output weights, which the graph over all rows smooths."""
        data = self._read(X, y, sample_domain)
        (n, d), L = data.X.shape, self.n_nodes
        require_memory((3 * n + d + 3 * L) * L, f"SSELM on {n:,} rows", "Lower n_nodes.")
        if self.gain is None:
            W = 2 * rand(check_random_state(self.random_state), d, L) - 1
            self.hidden_layer_ = HiddenLayer(np.ascontiguousarray(W), np.zeros(L), self.activation)
        else:
            self._draw_layer(data.X)
        self._choose_C(data.X[data.labeled])
        H, y = self.hidden_layer_(data.X), data.y[data.labeled]
        root = np.sqrt(self.C_ * row_weights(y, balanced=True))[:, None]
        Hl, T = root * H[data.labeled], root * one_against_rest(y, data.n_classes)
        graph_term = graph_scatter(H, self._laplacian(data.X), self.laplacian_power)
        G = Hl.T @ Hl + self.r_I * graph_term
        self.output_weights_ = RidgeSystem(G.T).solve(Hl.T @ T)
        return self._finish(data, H @ self.output_weights_)

    def _laplacian(self, X: Matrix) -> Matrix:
        if self.self_loops:
            neighbors = search_neighbors(X, self.n_neighbors + 1, among=X)[0][:, 1:]
        else:
            neighbors = search_neighbors(X, self.n_neighbors)[0]
        return laplacian(symmetric_graph(neighbors, np.ones(neighbors.shape)), normalized=True)

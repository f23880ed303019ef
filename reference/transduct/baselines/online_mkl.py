"""Online multi-kernel learning with graph-structured feedback (Ghari and Shen 2020)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.blocks.diagnosis import without_far_rows
from transduct.blocks.distances import total_variance
from transduct.blocks.labels import one_against_rest
from transduct.parameters import COUNT, NON_NEGATIVE, POSITIVES
from transduct.scale.memory import batches, require_memory


def random_features(angles: Array) -> Array:
    r"""Turn the angles :math:`\psi^\top x` into features that approximate a Gaussian kernel.

    .. math:: z(x) = [\sin \psi_1^\top x, \dots, \sin \psi_D^\top x,
                      \cos \psi_1^\top x, \dots, \cos \psi_D^\top x] / \sqrt D
    """
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1) / np.sqrt(angles.shape[-1])


def choose_kernels(
    w: Array, eta: float, n_draws: int, n_nodes: int, rng: np.random.RandomState
) -> tuple[Array, Array]:
    r"""Draw a bipartite graph from nodes to kernels, then one node, whose kernels are to be used.

    Node :math:`j` links to :math:`M` kernels drawn from :math:`p_j`, and is itself drawn with a
    probability :math:`\pi_j` that follows the weight of its kernels.

    .. math:: p_j = (1 - \eta^j)\, w + \eta^j / N, \qquad
              q = \sum_j \pi_j \big(1 - (1 - p_j)^M\big)

    Returns the mask of the chosen kernels, and each kernel's chance :math:`q` of being chosen.
    """
    exploration = eta ** np.arange(1, n_nodes + 1)[:, None]
    p = (1 - exploration) * w + exploration / len(w)
    links = np.array([rng.multinomial(n_draws, p_j) > 0 for p_j in p])
    mass = links @ w + 1e-300
    pi = (1 - eta) * mass / mass.sum() + eta / n_nodes
    return links[rng.choice(n_nodes, p=pi)], pi @ (1 - (1 - p) ** n_draws)


class GMKL(Classifier):
    r"""Online regression on the labels with several Gaussian kernels, a few in each step.

    Step :math:`t` takes one labelled row. Each kernel that :func:`choose_kernels` picks descends
    its loss :math:`(\theta^\top z(x) - y)^2 + \lambda \|\theta\|^2` at the rate
    :math:`\eta = 1/\sqrt t`, and its weight is multiplied by :math:`e^{-\eta\, \text{loss}/q}`
    (the exponent is halved for each doubling of the nodes). The update follows the authors'
    public code. The classifier is the weighted mean of all the functions. Unlabelled rows set
    only the kernels' widths, and a cluster of them far from every class is left out.

    Parameters
    ----------
    n_components : int
        Random frequencies for each kernel. The authors' regression experiments use 50.
    widths : sequence of float
        One kernel :math:`e^{-\|x - z\|^2 / w\sigma^2}` for each :math:`w`, where :math:`\sigma^2`
        is the mean squared distance between rows. The authors use 17, over eight decades.
    n_draws, n_nodes : int
        The paper's :math:`M` and :math:`J`.
    alpha : float
        The ridge :math:`\lambda`.
    max_iter : int
        Passes over the labelled rows. The authors, with long streams, make one. Only the first
        moves the weights: later, a kernel could earn weight by having memorised the rows.
    random_state : int, optional
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    kernel_weights_ : ndarray of shape (len(widths),)
    n_iter_ : int
    """

    _learns_from = "nothing"
    _keeps_sparse = True
    _rules: ClassVar = {
        "widths": POSITIVES,
        "n_draws": COUNT,
        "n_nodes": COUNT,
        "alpha": NON_NEGATIVE,
    }

    def __init__(
        self,
        n_components: int = 500,
        *,
        widths: Sequence[float] = (1 / 16, 1 / 4, 1.0, 4.0),
        n_draws: int = 10,
        n_nodes: int = 1,
        alpha: float = 1e-3,
        max_iter: int = 5,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.n_components = n_components
        self.widths = widths
        self.n_draws = n_draws
        self.n_nodes = n_nodes
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Stream the labelled rows, in a new random order in each pass."""
        data, rng = self._read(X, y, sample_domain), check_random_state(self.random_state)
        Y = one_against_rest(data.y[data.labeled], data.n_classes)
        size = (data.X.shape[1], self.n_components)
        require_memory((size[0] + len(Y)) * size[1], "The frequencies", "Lower n_components.")
        # The kernels differ only in width, so they share their directions.
        self._psi = rng.normal(size=size) / np.sqrt(
            total_variance(without_far_rows(data.X, data.y))
        )
        angles, scales = (
            data.X[data.labeled] @ self._psi,
            np.float_power(self.widths, -0.5)[:, None],
        )
        theta, log_w = np.zeros((len(scales), 2 * size[1], Y.shape[1])), np.zeros(len(scales))
        w = np.full(len(scales), 1 / len(scales))

        features = lru_cache(2048)(lambda i: random_features(scales * angles[i]))
        stream = np.concatenate([rng.permutation(len(Y)) for _ in range(self.max_iter)])
        for t, i in enumerate(stream, start=1):
            eta = t**-0.5
            used, q = choose_kernels(w, eta, self.n_draws, self.n_nodes, rng)
            z, current = features(i)[used], theta[used]
            error = (z[:, None] @ current)[:, 0] - Y[i]
            current -= 2 * eta * (z[:, :, None] * error[:, None] + self.alpha * current)
            loss = (error**2 + self.alpha * (current**2).sum(axis=1)).mean(axis=1)
            theta[used] = current
            if t <= len(Y):
                log_w[used] -= eta * loss / (q[used] * 2 ** np.floor(np.log2(self.n_nodes)))
                w = softmax(log_w)

        self.kernel_weights_, self._theta, self.n_iter_ = w, theta, self.max_iter
        parts = batches(len(data.y), 4 * size[1])
        return self._finish(data, np.vstack([self._scores(data.X[r], data.target) for r in parts]))

    def _scores(self, X: Matrix, target: Array) -> Array:
        angles = X @ self._psi
        parts = [
            random_features(angles / np.sqrt(width)) @ theta
            for width, theta in zip(self.widths, self._theta, strict=True)
        ]
        return np.tensordot(self.kernel_weights_, parts, axes=1)

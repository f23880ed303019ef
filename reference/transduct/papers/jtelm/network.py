"""What JTELM and its baselines share: a random hidden layer under linear output weights."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct.base import Classifier
from transduct.blocks.distances import squared_norms
from transduct.blocks.hidden import ACTIVATIONS, HiddenLayer, draw_layer
from transduct.parameters import COUNT, FLAG, POSITIVE, Rule, one_of

LAYER_RULES: Mapping[str, Rule] = {
    "C": POSITIVE | one_of("auto"),
    "n_nodes": COUNT,
    "gain": POSITIVE | one_of(None),
    "activation": one_of(*ACTIVATIONS),
    "balanced": FLAG,
}


def row_weights(y: Array, balanced: bool) -> Array:
    """Return each row's weight in the loss. ``balanced`` gives the classes equal shares."""
    if not balanced:
        return np.ones(len(y))
    counts = np.bincount(y)
    return len(y) / (np.count_nonzero(counts) * counts[y])


def ridge_constant(layer: HiddenLayer, X: Matrix, n_classes: int, smallest: float) -> float:
    r"""Raise C from ``smallest`` until ridge regression on the rows ``X`` can shape every class.

    With :math:`e_i` the eigenvalues of :math:`HH^\top`, the regression has
    :math:`\sum_i e_i / (e_i + 1/C)` degrees of freedom. On rows of few columns a small C leaves
    little more than a plane, which cannot single out a class that lies between two others. So we
    ask for two degrees for each class and eight more, but at most 60% of what the rows allow.
    """
    wanted, n = 2 * n_classes + 8, X.shape[0]
    # A few rows for each degree show the eigenvalues. Picking by length ignores the rows' order.
    picks = np.linspace(0, n - 1, min(n, 4 * wanted)).round().astype(int)
    H = layer(X[np.argsort(squared_norms(X))[picks]])
    e = np.linalg.eigvalsh(H @ H.T) * n / len(H)
    e = e[e > 1e-12 * e[-1]]  # the rest are rounding error
    for C in smallest * 10 ** np.arange(0, 6.5, 0.5):
        if np.sum(e / (e + 1 / C)) >= min(wanted, 0.6 * len(e)):
            break
    return float(C)


class Network(Classifier):
    """A classifier with the scores ``hidden_layer_(X) @ output_weights_``."""

    _keeps_sparse = True
    _rules: ClassVar[Mapping[str, Rule]] = LAYER_RULES

    C: Any
    n_nodes: int
    gain: float | None
    activation: str
    random_state: int | None
    hidden_layer_: HiddenLayer
    output_weights_: Array

    def _draw_layer(self, X: Matrix) -> None:
        stream = check_random_state(self.random_state)
        self.hidden_layer_ = draw_layer(X, self.n_nodes, self.gain, self.activation, stream)

    def _choose_C(self, X: Matrix, smallest: float = 0.01) -> None:
        """Set ``C_``. With ``C="auto"`` it suits the labelled rows ``X``."""
        self.C_ = self.C
        if self.C == "auto":
            self.C_ = ridge_constant(self.hidden_layer_, X, len(self.classes_), smallest)

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self.hidden_layer_(X) @ self.output_weights_

"""The random hidden layer of an extreme learning machine."""

from dataclasses import dataclass

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.distances import column_means, total_variance
from transduct.scale.memory import require_memory


def sigmoid(Z: Array) -> Array:
    """Overwrite ``Z`` with 1 / (1 + exp(-Z)), by way of tanh, which cannot overflow."""
    Z *= 0.5
    np.tanh(Z, out=Z)
    Z += 1
    Z *= 0.5
    return Z


ACTIVATIONS = {"sigmoid": sigmoid, "relu": lambda Z: np.maximum(Z, 0, out=Z)}


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    """The map :math:`h(x) = g(xW + b)`, with ``W`` of shape (d, L) and ``b`` of shape (L,)."""

    W: Array
    b: Array
    activation: str = "sigmoid"

    def __call__(self, X: Matrix) -> Array:
        Z = X @ self.W
        Z += self.b
        return ACTIVATIONS[self.activation](Z)


def draw_layer(
    X: Matrix, n_nodes: int, gain: float | None, activation: str, stream: np.random.RandomState
) -> HiddenLayer:
    """Draw weights from U(-1, 1) and biases from U(0, 1), in the order of Huang's ``ELM.m``.

    Unless ``gain`` is None, the layer first centres the rows and scales them, all columns alike,
    so that the root mean square of their lengths on ``X`` is ``gain``.
    """
    d = X.shape[1]
    require_memory(
        (d + 3 * n_nodes) * n_nodes,
        f"A hidden layer of {n_nodes:,} nodes on {d:,} columns",
        "Lower n_nodes.",
    )
    W, b = stream.uniform(-1, 1, (d, n_nodes)), stream.random_sample(n_nodes)
    if gain is not None:
        W *= gain / np.sqrt(total_variance(X))
        b -= column_means(X) @ W
    return HiddenLayer(W, b, activation)

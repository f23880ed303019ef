"""The random hidden layer of an extreme learning machine, and its outputs on many rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.blocks.distances import column_means, total_variance
from transduct.scale.memory import available_memory, batches, require_memory

#: The most hidden outputs that one set of rows keeps (400 MB). The rest are computed when needed.
KEPT_ENTRIES = 5e7
_SMALL = 2**22
_FEW_COLUMNS = 12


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


@compiled(fastmath=True)
def _thin_product(H: Array, Bt: Array) -> Array:
    """Return ``H @ Bt.T``, four rows at a time. On few columns BLAS spends its time copying H."""
    out = np.empty((len(H) + 3, len(Bt)))
    last = len(H) - 1
    for i in range(0, len(H), 4):
        h0, h1, h2, h3 = H[i], H[min(i + 1, last)], H[min(i + 2, last)], H[min(i + 3, last)]
        for j in range(len(Bt)):
            b, s0, s1, s2, s3 = Bt[j], 0.0, 0.0, 0.0, 0.0
            for k in range(len(b)):
                s0 += h0[k] * b[k]
                s1 += h1[k] * b[k]
                s2 += h2[k] * b[k]
                s3 += h3[k] * b[k]
            out[i, j], out[i + 1, j], out[i + 2, j], out[i + 3, j] = s0, s1, s2, s3
    return out[: len(H)]


class HiddenRows:
    """The matrix ``H = layer(X[rows])``, in batches, so that it need not fit in memory."""

    def __init__(self, layer: HiddenLayer, X: Matrix, rows: Array) -> None:
        self._layer, self._X, self._rows = layer, X, rows
        self.shape = n, L = len(rows), len(layer.b)
        self._parts = list(batches(n, L))
        room = KEPT_ENTRIES if n * L <= _SMALL else min(KEPT_ENTRIES, available_memory() / 32)
        self._kept = [layer(X[rows[part]]) for part in self._parts if part.stop * L <= room]

    def __iter__(self) -> Iterator[tuple[slice, Array]]:
        for i, part in enumerate(self._parts):
            kept = i < len(self._kept)
            yield part, self._kept[i] if kept else self._layer(self._X[self._rows[part]])

    def __matmul__(self, B: Array) -> Array:
        out, Bt = np.empty((self.shape[0], B.shape[1])), np.ascontiguousarray(B.T)
        for part, H in self:
            out[part] = _thin_product(H, Bt) if len(Bt) <= _FEW_COLUMNS else H @ B
        return out

    def whole(self) -> Array:
        """Return :math:`H` as one array."""
        n, L = self.shape
        require_memory(n * L, f"The outputs of {L:,} nodes on {n:,} rows", "Lower n_nodes.")
        return np.vstack([np.empty((0, L)), *(H for _, H in self)])

    def sums(self, Y: Array) -> Array:
        r"""Return :math:`H^\top Y`. Rows at which ``Y`` is all 0 cost nothing, if they are most."""
        used = np.flatnonzero(Y.any(axis=1))
        total = np.zeros((Y.shape[1], self.shape[1]))
        for i, part in enumerate(self._parts):
            some = used[(used >= part.start) & (used < part.stop)]
            if i >= len(self._kept):
                total += Y[some].T @ self._layer(self._X[self._rows[some]]) if len(some) else 0
            elif 2 * len(some) < len(self._kept[i]):
                total += Y[some].T @ self._kept[i][some - part.start]
            else:
                total += Y[part].T @ self._kept[i]
        return total.T

    def gram(self, weights: Array | float, onto: Array | None = None) -> Array:
        r"""Add the lower triangle of :math:`H^\top {\rm diag}(w) H` to ``onto``, or to 0."""
        G = np.zeros((self.shape[1],) * 2, order="F") if onto is None else onto
        for part, H in self:
            scale = weights
            if isinstance(weights, np.ndarray):
                H, scale = H * np.sqrt(weights[part])[:, None], 1.0
            G = blas.dsyrk(scale, H.T, 1.0, G, lower=True, overwrite_c=True)
        return G

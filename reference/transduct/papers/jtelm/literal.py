"""Equations (11) and (17) as written: two systems of size L are built and solved in each round."""

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.hidden import HiddenLayer
from transduct.blocks.neighbors import nearest_neighbors
from transduct.papers.jtelm import equations as eq
from transduct.scale.memory import require_memory


class LiteralRoute:
    """The steps of Algorithm 1 on dense matrices, for the rows ``X`` with the classes ``y``.

    ``h`` is the hidden layer, ``source`` marks the labelled source rows, and ``target`` the target.
    """

    approximation: str | None = None

    def __init__(
        self, h: HiddenLayer, X: Matrix, y: Array, source: Array, target: Array, s: eq.Settings
    ) -> None:
        n, L = len(y), len(h.b)
        require_memory(5 * (n + L) * L, f"The literal route on {n:,} rows", 'Use solver="auto".')
        self.H, self.y, self.settings = h(X), y, s
        self.Xs, self.Hs, self.ys = X[source], self.H[source], y[source]
        self.Xt, self.Ht = X[target], self.H[target]

    def learn_from(self, rows: Array, w: Array) -> None:
        """Weigh the rows of the loss, by scaling both sides of each with the root of its weight."""
        root, one_hot = np.sqrt(w)[:, None], np.eye(self.y.max() + 1)
        self.H_loss, self.Y_loss = root * self.H[rows], root * one_hot[self.y[rows]]

    def nearest_labels(self) -> Array:
        nearest, _ = nearest_neighbors(self.Xt, 1, among=self.Xs)
        return self.ys[nearest[:, 0]]

    def elm_weights(self) -> Array:
        return eq.elm_weights(self.H_loss, self.Y_loss, self.settings.C)

    def first_weights(self, yt: Array) -> Array:
        S = eq.conditional_scatter(self.Hs, self.ys, self.Ht, yt)
        S += self.settings.marginal * eq.marginal_scatter(self.Hs, self.Ht)
        return eq.cdma_weights(self.H_loss, self.Y_loss, S, self.settings.C, self.settings.alpha)

    def second_weights(self, B1: Array) -> Array:
        s = self.settings
        if s.alignment is None:
            return eq.unaligned_weights(B1, s.gamma, s.delta)
        P = eq.alignment_matrix(B1, s.alignment)
        return eq.aligned_weights(self.H_loss, self.Y_loss, P, s.gamma, s.delta)

    def target_labels(self, B: Array) -> Array:
        return (self.Ht @ B).argmax(axis=1)

    def scores(self, B: Array) -> Array:
        return self.H @ B

"""Equations (11) and (17) from one factorisation, with only small systems in each round."""

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.blocks.hidden import HiddenLayer
from transduct.blocks.labels import one_hot
from transduct.papers.jtelm import equations as eq
from transduct.scale.hidden import HiddenRows, score_all_rows
from transduct.scale.memory import batches
from transduct.scale.search import search_neighbors
from transduct.solvers.ridge import RidgeSystem, weighted_ridge, woodbury

#: The first pseudo-labels look at about this many source rows at most.
NEIGHBOR_CANDIDATES = 4000


def mean_terms(n_s: Array, n_t: Array) -> Array:
    r"""Return the M for which S = Hs'Hs + Ht'Ht + U M U', given the classes' counts.

    The columns of :math:`U` are the source's class means and then the target's.
    """
    cross = -np.diag(n_s + n_t)
    return np.block([[np.diag(n_t), cross], [cross, np.diag(n_s)]])


class FastRoute:
    """The literal route's steps. Pseudo-labels reach the scatter only through the class means."""

    approximation: str | None = None

    def __init__(
        self, layer: HiddenLayer, X: Matrix, y: Array, source: Array, target: Array, s: eq.Settings
    ) -> None:
        self.X, self.y, self.source, self.settings = X, y, source, s
        self.Ht = HiddenRows(layer, X, target, room=3)

    def learn_from(self, rows: Array, w: Array) -> None:
        """Factor the part A of equation (11)'s matrix that no pseudo-label changes."""
        s, Ht, c = self.settings, self.Ht, self.y.max() + 1
        self.H, self.w, self.Y = HiddenRows(Ht.layer, self.X, rows), w, one_hot(self.y[rows], c)
        in_source, cdma_weight = self.source[rows], s.alpha * (1 + s.marginal)
        G = self.H.gram(w + cdma_weight * in_source)
        self.system = RidgeSystem(Ht.gram(cdma_weight, onto=G) if cdma_weight else G, s.C)

        Ys = self.Y * in_source[:, None]
        sums = self.H.sums(np.hstack([w[:, None] * self.Y, Ys]))
        solved = self.system.solve(sums)
        self.HtY, self.base = sums[:, :c], solved[:, :c]
        # A sum h of rows is kept on top of A^-1 h, so that whatever is linear acts on both.
        self.sums_s, self.n_s = np.vstack([sums[:, c:], solved[:, c:]]), Ys.sum(axis=0)
        self.sums_t, self.Yt = np.zeros_like(self.sums_s), np.zeros((Ht.shape[0], c))

    def nearest_labels(self) -> Array:
        """Search a batch of target rows at a time, among every k-th row of a large source."""
        X, y = self.X, self.y
        rows, targets = np.flatnonzero(self.source), np.flatnonzero(self.Ht.mask)
        if len(targets) and (k := -(-len(rows) // NEIGHBOR_CANDIDATES)) > 1:
            rows = np.sort(np.concatenate([rows[y[rows] == j][::k] for j in range(y.max() + 1)]))
            self.approximation = f"first pseudo-labels from {len(rows):,} of the source rows"
        labels, candidates = np.empty(len(targets), dtype=int), X[rows]
        for part in batches(len(targets), min(X.shape[1], 1000)):
            labels[part] = y[rows[search_neighbors(X[targets[part]], 1, candidates)[0][:, 0]]]
        return labels

    def elm_weights(self) -> Array:
        return weighted_ridge(self.H, self.Y, self.settings.C * self.w)

    def first_weights(self, yt: Array) -> Array:
        """Update the target's class sums by the rows that moved, then apply Woodbury's identity."""
        if not self.settings.alpha:
            return self.base
        Yt = one_hot(yt, len(self.n_s))
        moved = self.Ht.sums(Yt - self.Yt)
        self.sums_t += np.vstack([moved, self.system.solve(moved)])
        self.Yt, n_s, n_t = Yt, self.n_s, Yt.sum(axis=0)

        Ms, Mt = self.sums_s / np.maximum(n_s, 1), self.sums_t / np.maximum(n_t, 1)
        means = np.hstack([np.where(n_s > 0, Ms, Mt), np.where(n_t > 0, Mt, Ms)])
        M = mean_terms(n_s, n_t)
        if self.settings.marginal:  # a domain's mean is a mixture of its class means
            s, t = n_s.sum(keepdims=True), n_t.sum(keepdims=True)
            shares = linalg.block_diag(n_s / s, n_t / t)
            M += self.settings.marginal * shares.T @ mean_terms(s, t) @ shares
        U, solved_U = np.split(means, 2)
        return woodbury(self.base, U, solved_U, self.settings.alpha * M)

    def second_weights(self, B1: Array) -> Array:
        """Write P as Q diag(e) Q', and solve within the columns of Q, where the solution lies."""
        s = self.settings
        if s.alignment is None:
            return eq.unaligned_weights(B1, s.gamma, s.delta)
        Q = linalg.orth(B1, eq.RANK_TOLERANCE)
        e = np.sum((Q.T @ B1) ** 2, axis=1) if s.alignment == "raw" else np.ones(Q.shape[1])
        F = self.H @ (Q * e)
        G = (F.T * self.w) @ F + np.diag(s.gamma * (1 - e) ** 2)
        return Q @ RidgeSystem(G, s.delta).solve((Q * e).T @ self.HtY)

    def target_labels(self, B: Array) -> Array:
        return (self.Ht @ B).argmax(axis=1)

    def scores(self, B: Array) -> Array:
        return score_all_rows(B, self.H, self.Ht)

"""Equations (11) and (17) as written: two systems of size L are built and solved in each round."""

import numpy as np

from transduct._types import Array
from transduct.blocks.labels import one_hot
from transduct.papers.jtelm import equations as eq
from transduct.scale.memory import require_memory
from transduct.solvers.ridge import ridge


class LiteralSteps:
    """Steps 1 and 2 of Algorithm 1, on dense matrices."""

    def __init__(self, problem: eq.Problem) -> None:
        self.p = p = problem
        n, L = len(p.y) + p.target.shape[0], p.target.shape[1]
        require_memory(5 * (n + L) * L, f"The literal route on {n:,} rows", 'Use solver="auto".')
        H, root = p.labeled.whole(), np.sqrt(p.w)[:, None]
        self.H, self.Y = root * H, root * one_hot(p.y, p.n_classes)  # weighted rows of the loss
        self.Hs, self.ys, self.Ht = H[p.source], p.y[p.source], p.target.whole()

    def first_weights(self, yt: Array) -> Array:
        """Solve equation (11) for the pseudo-labels ``yt``."""
        p = self.p
        S = eq.cdma_scatter(self.Hs, self.ys, self.Ht, yt, p.n_classes)
        if p.marginal:
            S += p.marginal * eq.cdma_scatter(self.Hs, 0 * self.ys, self.Ht, 0 * yt, 1)
        return eq.cdma_weights(self.H, self.Y, S, p.C, p.alpha)

    def second_weights(self, Q: Array, e: Array) -> Array:
        """Solve equation (17)."""
        A, T = eq.stacked_problem(self.H, self.Y, (Q * e) @ Q.T, self.p.gamma)
        return ridge(A, T, self.p.delta)

"""Label propagation by a harmonic function."""

from typing import Any, ClassVar, Self

import numpy as np

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.blocks.graphs import heat_weights, heat_width, symmetric_graph
from transduct.blocks.harmonic import harmonic_solution, neighbor_mean
from transduct.blocks.labels import one_hot
from transduct.parameters import FLAG
from transduct.scale.search import search_neighbors


def class_mass_scale(F_u: Array, Y: Array) -> Array:
    r"""Scale each class so that its mass on the unlabelled rows follows its labelled count.

    .. math:: s_j = (l_j + 1) \Big/ \sum_i (F_u)_{ij}
    """
    mass = F_u.sum(axis=0)
    # A class that no unlabelled row leans to has no mass to rescale; it gets the average factor.
    average = (Y.sum() + Y.shape[1]) / max(len(F_u), 1)
    return np.where(mass > 1e-9, (Y.sum(axis=0) + 1) / np.maximum(mass, 1e-9), average)


class HarmonicFunction(Classifier):
    """Spread the labels over a nearest-neighbour graph (Zhu, Ghahramani and Lafferty 2003).

    Rows that the graph cuts off from every label, and unseen rows, get the weighted mean of the
    nearest rows that have a value.

    Parameters
    ----------
    n_neighbors : int
    class_mass : bool
        Whether to apply class mass normalisation, which holds the classes' shares among the
        unlabelled rows near their shares among the labelled ones.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    label_distributions_ : ndarray of shape (n, n_classes)
        The harmonic function before any normalisation. Each row sums to 1.
    """

    _keeps_sparse = True
    _rules: ClassVar = {"class_mass": FLAG}

    def __init__(
        self, n_neighbors: int = 10, *, class_mass: bool = True, unlabeled: Any = "auto"
    ) -> None:
        self.n_neighbors = n_neighbors
        self.class_mass = class_mass
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Solve for the harmonic function."""
        data = self._read(X, y, sample_domain)
        X, Y = data.X.copy(), one_hot(data.y[data.labeled], data.n_classes)
        neighbors, d2 = search_neighbors(X, self.n_neighbors)
        h = heat_width(d2)
        F = harmonic_solution(symmetric_graph(neighbors, heat_weights(d2, h)), data.labeled, Y)
        reached = np.abs(F.sum(axis=1) - 1) < 1e-4
        if not reached.all():
            F[~reached] = neighbor_mean(
                F[reached], *search_neighbors(X[~reached], self.n_neighbors, X[reached]), h
            )
        self._X, self._h, self.label_distributions_ = X, h, F
        normalize = self.class_mass and not data.labeled.all()
        self._scale = class_mass_scale(F[~data.labeled], Y) if normalize else 1.0
        # A labelled row is clamped to its label, so its own opinion is that of its neighbours.
        rows, own = data.labeled, F.copy()
        own[rows] = neighbor_mean(F, neighbors[rows], d2[rows], h)
        return self._finish(data, own * self._scale)

    def _scores(self, X: Matrix, target: Array) -> Array:
        F = neighbor_mean(
            self.label_distributions_, *search_neighbors(X, self.n_neighbors, self._X), self._h
        )
        return F * self._scale

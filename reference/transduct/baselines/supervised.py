"""The nearest-neighbour classifier, which learns from the labelled rows alone."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.inputs import TrainingSet
from transduct.scale.memory import batches
from transduct.scale.search import nearest_by_class


def training_scores(
    score: Callable[[Matrix, Array], Array], data: TrainingSet, known: Matrix
) -> Array:
    """Apply a ``score`` that compares rows with ``known``, the labelled rows, to all rows.

    Where they fit in one batch it is given ``known`` itself, whose distances are half the work.
    """
    scores, width = np.empty((len(data.y), data.n_classes)), known.shape[0]
    for rows in (np.flatnonzero(data.labeled), np.flatnonzero(~data.labeled)):
        for part in (rows[batch] for batch in batches(len(rows), width)):
            whole = len(part) == width and data.labeled[part[0]]
            scores[part] = score(known if whole else data.X[part], data.target[part])
    return scores


class NearestNeighbor(Classifier):
    """The label of the nearest labelled row, the lowest index on a tie, as in MATLAB.

    A class's score is minus the squared distance to its nearest row. In ``fitted_labels_``, a
    labelled row is its own nearest row.

    Parameters
    ----------
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    """

    _learns_from = "nothing"
    _keeps_sparse = True

    def __init__(self, *, unlabeled: Any = "auto") -> None:
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Store the labelled rows."""
        data = self._read(X, y, sample_domain)
        self._X, self._y = data.X[data.labeled], data.y[data.labeled]
        return self._finish(data, training_scores(self._scores, data, self._X))

    def _scores(self, X: Matrix, target: Array) -> Array:
        least, nearest = nearest_by_class(X, self._X, self._y, len(self.classes_))
        scores = -least
        # Lift the winner by a hair, so that a tie between classes goes to the lowest index.
        best = scores.max(axis=1)
        scores[np.arange(len(least)), self._y[nearest]] = best - 1e-15 * best + np.finfo(float).tiny
        return scores

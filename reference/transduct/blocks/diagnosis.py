"""Questions to put to the labelled rows before trusting a method's usual assumptions.

Each compares rows with the labelled classes' means, or with a few hundred labelled rows at most.
Class numbers ``y`` are -1 on the rows whose class is not to be used.
"""

from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from transduct._types import Array, Matrix
from transduct.blocks.distances import ROUNDING, squared_distances, squared_norms
from transduct.blocks.labels import one_hot

#: A row is clearly of a class once it is this part of the way from the border to its prototype.
_CLEAR_MARGIN = 0.25
#: The classes count as separate if this share of the rows is clearly of one class.
_CLEAR_SHARE = 0.85
#: With more labelled rows than this, comparing every row with each of them would slow a fit down.
_MOST_PROTOTYPES = 200
#: Other shares do no harm while they move the mean by less than this part of a gap between classes.
_HARMLESS_CHANGE = 0.15
#: At this overlap, a class's rows are still four times as far from another class as from their own.
_HARMLESS_OVERLAP = 1 / 16
#: At this ratio, four fifths of the squared distance between two classes is a difference in length.
_LENGTH_DOMINATES = 4.0


def _class_means(X: Matrix, y: Array) -> Array:
    """Return the mean row of each class that occurs in ``y``."""
    members = one_hot(y, y.max() + 1)[:, np.unique(y[y >= 0])]
    return (X.T @ (members / members.sum(axis=0))).T


def far_rows(X: Matrix, y: Array) -> Array:
    """Mark the rows that a wide, empty gap parts from all labelled classes.

    Sorted by their distance to the nearest class mean, they come after a step at which that
    distance more than doubles. A chain of rows that leads away from a class has no such step.
    If every unlabelled row lies beyond it, the whole domain has moved, and no row is marked.
    """
    means = _class_means(X, y)
    distance = np.sqrt(squared_distances(X, means).min(axis=1))
    reach = max(distance[y >= 0].max(), np.sqrt(squared_distances(means).max()) / 2)
    outward = np.append(reach, np.sort(distance[distance > reach]))
    before_a_gap = outward[:-1][outward[1:] > 2 * outward[:-1]]
    far = distance > before_a_gap.min(initial=np.inf)
    return far & ~far[y < 0].all()


def without_far_rows(X: Matrix, y: Array) -> Matrix:
    """Leave out the :func:`far_rows`, which would make any measure of the data's scale too wide."""
    far = far_rows(X, y)
    return X[~far] if far.any() else X


class _Prototypes(NamedTuple):
    """Points that stand for the classes, and the class of each."""

    points: Matrix
    classes: Array

    def clear_classes(self, X: Matrix, leave_out: bool = False) -> Array:
        """Return the class of each row's nearest point, or -1 for a row near a border.

        With ``leave_out``, the rows are the points themselves, and none may use its own.
        """
        D2, gaps = squared_distances(X, self.points), squared_distances(self.points)
        if leave_out:
            np.fill_diagonal(D2, gaps.max())
        rows, nearest = np.arange(len(D2)), D2.argmin(axis=1)
        rival = np.where(self.classes == self.classes[nearest, None], np.inf, D2).argmin(axis=1)
        lead = D2[rows, rival] - D2[rows, nearest]  # at the point itself, this is the squared gap
        return np.where(lead > _CLEAR_MARGIN * gaps[nearest, rival], self.classes[nearest], -1)


def _separating_prototypes(X: Matrix, y: Array) -> _Prototypes | None:
    """Return prototypes that put nearly all labelled rows clearly in their own class, if any do.

    The class means are tried first. Curved classes, or those in parts, need the labelled rows.
    """
    X, y = X[y >= 0], np.unique(y[y >= 0], return_inverse=True)[1]
    if not y.any():
        return None
    means, rows = _Prototypes(_class_means(X, y), np.unique(y)), _Prototypes(X, y)
    if np.mean(means.clear_classes(X) == y) >= _CLEAR_SHARE:
        return means
    if len(y) <= _MOST_PROTOTYPES and np.mean(rows.clear_classes(X, True) == y) >= _CLEAR_SHARE:
        return rows
    return None


def classes_are_separate(X: Matrix, y: Array) -> bool:
    """Say whether nearly all labelled rows lie clearly nearer to their own class than to others."""
    return _separating_prototypes(X, y) is not None


def only_shares_differ(X: Matrix, y: Array, target: Array) -> bool:
    """Say whether the target differs from the source in its mix of classes, and not in their place.

    That is so if the source's classes are separate, the target's rows fall clearly into at least
    two of them, and either their shares are different or some rows are :func:`far_rows`. Matching
    the domains' means or densities would then pull one class onto another.
    """
    if not target.any() or (prototypes := _separating_prototypes(X, y)) is None:
        return False
    given, far = np.unique(y[y >= 0], return_counts=True)[1], far_rows(X, y)
    classes = prototypes.clear_classes(X)[target & ~far]
    found = np.bincount(classes[classes >= 0], minlength=len(given))
    if np.count_nonzero(found) < 2 or found.sum() < _CLEAR_SHARE * len(classes):
        return False
    change = np.linalg.norm(found / found.sum() - given / given.sum()) / np.sqrt(2)
    return bool(change > _HARMLESS_CHANGE or far[target].any())


def _class_overlaps(X: Matrix, y: Array) -> Array:
    """Divide the mean squared distance within class a by that from class a to class b."""
    means, counts = _class_means(X, y), np.bincount(y)
    to_own_mean = squared_distances(X, means)[np.arange(len(y)), y]
    variances = np.bincount(y, to_own_mean) / np.maximum(counts - 1, 1)
    between = variances[:, None] + variances + squared_distances(means)
    return 2 * variances[:, None] / np.maximum(between, np.finfo(float).tiny)


def length_tells_classes_apart(X: Matrix, y: Array) -> bool:
    """Say whether scaling the rows to length 1 would erase what tells two classes apart.

    Either of two signs is enough. Scaling multiplies the classes' overlap, to a level that
    matters; or they differ far more in length than in direction, which one row of each can show.
    """
    X, y = X[y >= 0], np.unique(y[y >= 0], return_inverse=True)[1]
    U = normalize(X)
    factor = 1.5 if classes_are_separate(X, y) else 2.5  # a plain signal needs less proof of harm
    if (
        _class_overlaps(U, y) > np.maximum(factor * _class_overlaps(X, y), _HARMLESS_OVERLAP)
    ).any():
        return True
    lengths = _class_means(np.sqrt(squared_norms(X))[:, None], y)
    by_direction = lengths * lengths.T * (squared_distances(_class_means(U, y)) + ROUNDING)
    return bool((squared_distances(lengths) > _LENGTH_DOMINATES * by_direction).any())

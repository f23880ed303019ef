"""What a candidate is, and how it is validated.

Each comes with scores for the labelled rows from fits that did not see those rows' labels. A
class's only row cannot be held out, so every candidate scores it from a fit that has seen it: a
model should at least be able to learn that class. Views and graphs use no label, so they need not
be refitted for any of this.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from transduct._types import Array, Matrix
from transduct.selection.splitters import LabeledKFold

#: Gives rows a score for each class.
Scorer = Callable[[Matrix], Array]

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model, its held-out scores, and how to fit it to any labelled rows and their classes.

    A ``steady`` model is one to fall back on when there are too few labels to compare any.
    """

    kind: str
    name: str
    held_out: Array
    fit: Callable[[Matrix, Array], Scorer]
    steady: bool = False


def keep(scorer: Scorer, X: Matrix, y: Array) -> Scorer:
    """Stand for the ``fit`` of a model that is not to be trained again."""
    return scorer


def is_alone(y: Array) -> Array:
    """Mark each row that is the only one of its class."""
    return np.bincount(y)[y] == 1


def cross_validate(score: Callable[[Array, Array], Array], y: Array) -> Array:
    """Collect the held-out scores that ``score(training rows, test rows)`` gives."""
    held_out, alone = np.empty((len(y), y.max() + 1)), is_alone(y)
    if alone.any():
        held_out[alone] = score(np.arange(len(y)), np.flatnonzero(alone))
    if testable := int(np.sum(~alone)):
        for train, test in LabeledKFold(min(_FOLDS, testable), unlabeled=None).split(y, y):
            held_out[test] = score(train, test)
    return held_out

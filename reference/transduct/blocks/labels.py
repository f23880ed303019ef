"""Class numbers as the matrices that the equations use. The number -1 means unlabelled."""

from itertools import combinations

import numpy as np

from transduct._types import Array


def one_hot(y: Array, n_classes: int) -> Array:
    """Return a 0/1 matrix with a column for each class. Unlabelled rows are all 0."""
    return (y[:, None] == np.arange(n_classes)).astype(float)


def one_against_rest(y: Array, n_classes: int) -> Array:
    """Return a -1/+1 matrix with a column for each binary problem. Unlabelled rows are all 0.

    Two classes make one problem, in which +1 is the second class.
    """
    signs = (2 * one_hot(y, n_classes) - 1) * (y >= 0)[:, None]
    return signs[:, 1:] if n_classes == 2 else signs


def votes(pairwise: Array, n_classes: int) -> Array:
    """Count each class's wins over the others. The summed margins break ties.

    Two classes make one pair, whose decision value is returned as it is.
    """
    if n_classes == 2:
        return pairwise
    first, second = np.eye(n_classes)[np.array(list(combinations(range(n_classes), 2))).T]
    margins = pairwise @ (second - first)
    return (pairwise > 0) @ second + (pairwise <= 0) @ first + margins / (3 * (1 + abs(margins)))

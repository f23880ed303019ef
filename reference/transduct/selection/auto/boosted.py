"""The probabilities of scikit-learn's boosted trees on many rows, with no walk down any tree.

A walk branches unpredictably at each node. Here every row keeps a bit for each leaf, and every
split at which it would go right clears the leaves on the left. The first leaf that remains is the
one that the walk reaches. These steps are the same for all rows, so many are done at once.
"""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

from transduct._jit import compiled
from transduct._types import Array

#: On fewer rows, the library is done before the compiled loop has loaded.
_FEWEST_ROWS = 5000
_ROWS_IN_CACHE = 512
_MOST_LEAVES = 62
#: The powers of two up to 2**65 leave different remainders when divided by this.
_PRIME = 67


def probabilities(model: Any, X: Array) -> Array:
    """Return ``model.predict_proba(X)`` for any classifier. The features must be finite."""
    rounds = getattr(model, "_predictors", None)  # the library has no public name for its trees
    if not rounds or X.shape[0] < _FEWEST_ROWS or (model.max_leaf_nodes or np.inf) > _MOST_LEAVES:
        return model.predict_proba(X)
    trees = [tree.nodes for one_round in rounds for tree in one_round]
    names = ("is_leaf", "feature_idx", "num_threshold", "right", "value")
    fields = (np.concatenate([nodes[name] for nodes in trees]) for name in names)
    starts = np.cumsum([0, *map(len, trees)])
    scores = _sum_of_trees(X, len(rounds[0]), starts, *fields).T + model._baseline_prediction
    return softmax(scores, axis=1) if len(rounds[0]) > 1 else expit(scores * [-1, 1])


@compiled()
def _sum_of_trees(
    X: Array,
    n_scores: int,
    starts: Array,
    is_leaf: Array,
    feature: Array,
    threshold: Array,
    right: Array,
    value: Array,
) -> Array:
    """Add up the trees, which take turns among the scores. A node's left child is the next node."""
    scores, values = np.zeros((n_scores, len(X))), np.zeros(_PRIME)
    leaves_before = np.cumsum(is_leaf) - is_leaf
    for first in range(0, len(X), _ROWS_IN_CACHE):
        columns = np.ascontiguousarray(X[first : first + _ROWS_IN_CACHE].T)
        remaining = np.empty(columns.shape[1], np.int64)
        for tree in range(len(starts) - 1):
            root, remaining[:] = starts[tree], -1
            for node in range(root, starts[tree + 1]):
                bit = 1 << np.int64(leaves_before[node] - leaves_before[root])
                if is_leaf[node]:
                    values[bit % _PRIME] = value[node]
                    continue
                end = 1 << np.int64(leaves_before[root + right[node]] - leaves_before[root])
                x, limit, not_left = columns[feature[node]], threshold[node], ~(end - bit)
                for i in range(len(x)):
                    remaining[i] &= not_left if x[i] > limit else -1
            total = scores[tree % n_scores, first:]
            for i in range(len(remaining)):
                total[i] += values[np.uint64(remaining[i] & -remaining[i]) % np.uint64(_PRIME)]
    return scores

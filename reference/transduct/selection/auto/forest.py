"""Random forests and extra trees for a table of few columns, which is sorted only once.

scikit-learn sorts a node's rows for each column that it tries. Here a node owns the same stretch of
every column's sorted list of rows, and a split deals those stretches out, in order, to its two
children. The trees are the usual ones: grown to purity on a bootstrap sample, by Gini's impurity.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator

from transduct._jit import compiled
from transduct._types import Array
from transduct.scale.threads import in_threads

#: So many rows walk down a tree side by side, so that none waits for its own last step.
_ABREAST = 16


class Tree(NamedTuple):
    """Node i sends a row to ``left[i]``, or to the next node if it is above the threshold.

    A leaf is its own left child, and has an infinite threshold. ``shares`` are its classes'.
    """

    left: Array
    column: Array
    threshold: Array
    shares: Array


@compiled(error_model="numpy")
def _best_cut(
    x: Array, rows: Array, y: Array, weight: Array, total: Array, above: Array, only_at: float
) -> tuple[float, int]:
    r"""Return the purest cut of ``rows``, sorted by ``x``: its purity, and the rows below it.

    .. math:: \text{purity} = \sum_c l_c^2 \big/ \sum_c l_c + \sum_c r_c^2 \big/ \sum_c r_c

    The classes weigh l below the cut and r above it, which makes ``total``. Unless ``only_at`` is
    NaN, the only cut that is tried is at that value. The search runs down from the top and ends at
    the least value, so a rare category's column of 0 and 1 costs only its few rows.
    """
    n_left = n_right = left_squares = right_squares = 0.0
    for c in range(len(total)):
        above[c] = 0
        n_left += total[c]
        left_squares += total[c] ** 2
    best, size, least = 0.0, 0, x[rows[0]]
    for k in range(len(rows) - 1, 0, -1):
        row, before = rows[k], x[rows[k - 1]]
        w, c = weight[row], y[row]
        right_squares += w * (2 * above[c] + w)
        left_squares -= w * (2 * (total[c] - above[c]) - w)
        above[c] += w
        n_left, n_right = n_left - w, n_right + w
        if before > only_at:
            continue
        purity = left_squares / n_left + right_squares / n_right
        if (purity > best) & (before < x[row]):
            best, size = purity, k
        if before == least or before <= only_at:
            break
    return best, size


@compiled()
def _deal(rows: Array, goes_right: Array, spare: Array) -> None:
    """Move the rows that go right behind the others, and keep the order of both groups."""
    n_left = n_right = np.uint64(0)
    for row in rows:
        rows[n_left] = spare[n_right] = row  # writing both is quicker than choosing
        n_right += np.uint64(goes_right[row])
        n_left += np.uint64(1 - goes_right[row])
    for k in range(n_right):
        rows[n_left + np.uint64(k)] = spare[k]


@compiled()
def _grow(
    columns: Array,
    lists: Array,
    y: Array,
    weight: Array,
    n_tried: int,
    random_cuts: bool,
    rng: Any,
    tree: Tree,
) -> int:
    """Fill in ``tree`` and count its nodes. ``lists`` holds its rows, sorted by each column."""
    d, n = lists.shape
    start, stop = np.zeros(2 * n, np.int64), np.zeros(2 * n, np.int64)
    goes_right, spare, above = np.zeros(len(y), np.uint8), lists[0].copy(), tree.shares[0].copy()
    untried, node, n_nodes, stop[0] = np.arange(d), 0, 1, n
    while node < n_nodes:
        first, last, total = start[node], stop[node], tree.shares[node]
        mass = 0.0
        for row in lists[0, first:last]:
            total[y[row]] += weight[row]
            mass += weight[row]
        is_pure = total[y[lists[0, first]]] == mass

        # Try columns in random order, and go on past n_tried if none of them could be cut.
        best, size = 0.0, 0
        tree.left[node], tree.threshold[node] = node, np.inf
        for k in range(0 if is_pure else d):
            if k >= n_tried and size:
                break
            pick = k + int(rng.random() * (d - k))
            j, untried[pick] = untried[pick], untried[k]
            untried[k], x, rows = j, columns[j], lists[j, first:last]
            low, high = np.float64(x[rows[0]]), np.float64(x[rows[-1]])
            if low == high:
                continue
            at = low + rng.random() * (high - low) if random_cuts else np.nan
            purity, cut = _best_cut(x, rows, y, weight, total, above, at)
            if purity > best:
                best, size, tree.column[node] = purity, cut, j
                between = (np.float64(x[rows[cut - 1]]) + x[rows[cut]]) / 2
                tree.threshold[node] = at if random_cuts else between

        if size:
            for k in range(first, last):
                goes_right[lists[tree.column[node], k]] = k >= first + size
            for j in range(d):  # a constant column stays so, and only the first list is read whole
                if j == 0 or columns[j, lists[j, first]] < columns[j, lists[j, last - 1]]:
                    _deal(lists[j, first:last], goes_right, spare)
            tree.left[node] = n_nodes
            start[n_nodes], stop[n_nodes] = first, first + size
            start[n_nodes + 1], stop[n_nodes + 1] = first + size, last
            n_nodes += 2
        for c in range(len(total)):
            total[c] /= mass
        node += 1
    return n_nodes


@compiled()
def _drawn(lists: Array, weight: Array, n_drawn: int) -> Array:
    """Keep in each list the rows that have any weight."""
    kept = np.zeros((len(lists), n_drawn + 1), lists.dtype)
    for j in range(len(lists)):
        k = 0
        for row in lists[j]:
            kept[j, k] = row
            k += weight[row] > 0
    return kept


@compiled()
def _add_votes(tree: Tree, X: Array, rows: Array, votes: Array) -> None:
    """Add to each of these rows' votes the class shares of its leaf."""
    nodes = np.zeros(_ABREAST, np.uint32)
    for first in range(0, len(rows), _ABREAST):
        group, moved = rows[first : first + _ABREAST], True
        nodes[:] = 0
        while moved:
            moved = False
            for k in range(len(group)):
                node = nodes[k]
                nodes[k] = tree.left[node] + (X[group[k], tree.column[node]] > tree.threshold[node])
                moved |= nodes[k] != node
        for k in range(len(group)):
            for c in range(votes.shape[1]):
                votes[group[k], c] += tree.shares[nodes[k], c]


class Forest(BaseEstimator):
    """Breiman's random forest or, with ``random_cuts``, extra trees on bootstrap samples.

    Parameters
    ----------
    max_features : float
        The share of the columns that each split tries.
    random_cuts : bool
        Whether a column is tried at one random threshold, and not at its best one.
    n_estimators, max_samples, oob_score, random_state
        As in scikit-learn, whose names the fitted attributes have too.
    """

    def __init__(
        self,
        max_features: float,
        random_cuts: bool = False,
        n_estimators: int = 100,
        max_samples: int | None = None,
        oob_score: bool = False,
        random_state: int = 0,
    ) -> None:
        self.max_features = max_features
        self.random_cuts = random_cuts
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.oob_score = oob_score
        self.random_state = random_state

    def fit(self, X: Array, y: Array) -> Self:
        """Grow the trees on dense, finite rows. Each has its own stream of random numbers."""
        X = np.ascontiguousarray(X, np.float32)
        self.classes_, y = np.unique(y, return_inverse=True)
        (n, d), y, columns = X.shape, y.astype(np.uint32), X.T.copy()
        lists = np.argsort(columns, axis=1, kind="stable").astype(np.uint32)
        n_tried = max(int(self.max_features * d), 1)

        def grow(rng: np.random.Generator) -> tuple[Tree, Array]:
            weight = np.bincount(rng.integers(n, size=self.max_samples or n), minlength=n) * 1.0
            m = np.count_nonzero(weight)
            left, column = np.zeros((2, 2 * m), np.uint32)
            tree = Tree(left, column, np.zeros(2 * m), np.zeros((2 * m, len(self.classes_))))
            own = _drawn(lists, weight, m)[:, :m].copy()
            n_nodes = _grow(columns, own, y, weight, n_tried, self.random_cuts, rng, tree)
            return Tree(*(field[:n_nodes].copy() for field in tree)), weight == 0

        grown = in_threads(grow, np.random.default_rng(self.random_state).spawn(self.n_estimators))
        self.estimators_ = [tree for tree, _ in grown]
        if self.oob_score:
            votes = np.zeros((n, len(self.classes_)))
            for tree, left_out in grown:
                _add_votes(tree, X, np.flatnonzero(left_out).astype(np.uint32), votes)
            self.oob_decision_function_ = votes / votes.sum(axis=1, keepdims=True).clip(1)
        return self

    def predict_proba(self, X: Array) -> Array:
        """Return the mean over the trees of the class shares in each row's leaf."""
        X, rows = np.ascontiguousarray(X, np.float32), np.arange(len(X), dtype=np.uint32)
        votes = np.zeros((len(X), len(self.classes_)))
        for tree in self.estimators_:
            _add_votes(tree, X, rows, votes)
        return votes / self.n_estimators

"""The compiled forest grows the trees that scikit-learn grows, and votes as well."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from transduct.selection.auto.forest import Forest


def table(n=300, seed=0):
    X, y = make_classification(n, 8, n_informative=5, n_classes=3, random_state=seed)
    return X.round(1), y


def first_bootstrap(n):
    return np.bincount(np.random.default_rng(0).spawn(1)[0].integers(n, size=n), minlength=n)


def gini(y, weight, goes_left):
    sides = [np.bincount(y[side], weight[side]) for side in (goes_left, ~goes_left)]
    return sum(side.sum() - side @ side / side.sum() for side in sides)


@pytest.mark.parametrize("seed", range(3))
def test_every_split_is_as_pure_as_the_librarys_best(seed):
    X, y = table(seed=seed)
    X, weight = X.astype(np.float32).astype(float), first_bootstrap(len(y))
    [tree] = Forest(1.0, n_estimators=1).fit(X, y).estimators_
    waiting = [(0, np.flatnonzero(weight))]
    for node, rows in waiting:
        labels, w = y[rows], weight[rows]
        assert_allclose(tree.shares[node], np.bincount(labels, w, 3) / w.sum())
        if tree.left[node] == node:
            assert len(set(labels)) == 1
            continue
        ours = X[rows, tree.column[node]] <= tree.threshold[node]
        theirs = DecisionTreeClassifier(max_depth=1).fit(X[rows], labels, w).apply(X[rows]) == 1
        assert gini(labels, w, ours) == pytest.approx(gini(labels, w, theirs), abs=1e-9)
        waiting += [(tree.left[node], rows[ours]), (tree.left[node] + 1, rows[~ours])]
    assert len(waiting) == len(tree.left) > 20


@pytest.mark.parametrize("library", [RandomForestClassifier, ExtraTreesClassifier])
def test_votes_differ_from_the_librarys_only_by_chance(library):
    X, y = table(600)
    ours = Forest(0.5, library is ExtraTreesClassifier, 400, oob_score=True).fit(X[:300], y[:300])
    one, other = (
        library(400, max_features=0.5, bootstrap=True, oob_score=True, random_state=seed).fit(
            X[:300], y[:300]
        )
        for seed in (0, 1)
    )
    for votes in (lambda m: m.predict_proba(X[300:]), lambda m: m.oob_decision_function_):
        chance = np.std(votes(one) - votes(other))
        assert np.std(votes(ours) - votes(one)) < 1.15 * chance


@pytest.mark.parametrize("random_cuts", [False, True])
def test_equal_rows_share_a_leaf_and_constant_columns_are_passed_over(random_cuts):
    x = np.repeat([0.0, 1.0], 200)
    y = np.where(x == 0, "a", np.where(np.arange(400) % 4, "b", "c"))
    X = np.column_stack([np.ones((400, 9)), x])
    P = Forest(0.1, random_cuts).fit(X, y).predict_proba(X[[0, -1]])
    assert_allclose(P, [[1, 0, 0], [0, 0.75, 0.25]], atol=0.02)


def test_threads_do_not_change_the_trees():
    X, y = table()
    alone = Forest(0.6, max_samples=100).fit(X, y).predict_proba(X)
    with threadpool_limits(2):
        assert_array_equal(Forest(0.6, max_samples=100).fit(X, y).predict_proba(X), alone)

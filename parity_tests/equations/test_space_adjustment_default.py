"""What the plain constructors of SpaceAdjustment and MMDE add to the paper, and its readings."""

import warnings

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, load_wine, make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize, scale
from sklearn.svm import SVC

from support import hidden
from transduct import SpaceAdjustment
from transduct.baselines import MMDE
from transduct.papers.space_adjustment import equations as eq
from transduct.scale.spanning import spanning_tree

pytestmark = pytest.mark.paper("azimifar")
both = pytest.mark.parametrize("make", [SpaceAdjustment, MMDE])


def first_of_each(y, counts):
    """Mark the first ``counts[j]`` rows of each class j."""
    rows = [np.flatnonzero(y == label)[:count] for label, count in enumerate(counts)]
    return np.isin(np.arange(len(y)), np.concatenate(rows))


def accuracy(model, X, y, labeled):
    scored = ~labeled & (y >= 0)
    return np.mean(model.fit(X, hidden(y, labeled)).transduction_[scored] == y[scored])


def test_shrinkage_mixes_the_two_kernels_and_keeps_the_distances():
    X, y = make_blobs(60, 4, random_state=0)
    y, X = hidden(y, np.arange(60) < 15), X - X.mean(axis=0)
    Z, mixed = (SpaceAdjustment(shrinkage=share).fit(X, y).embedding_ for share in (0, 0.3))
    t = (np.sum(Z**2) - np.sum(mixed**2)) / (np.sum(Z**2) - np.sum(X**2))
    np.testing.assert_allclose(mixed @ mixed.T, (1 - t) * Z @ Z.T + t * X @ X.T, atol=1e-6)
    assert t * np.sum(X**2) / np.sum(mixed**2) == pytest.approx(0.3)
    edges, d2 = spanning_tree(X)
    np.testing.assert_allclose(eq.squared_lengths(mixed @ mixed.T, edges), d2, rtol=1e-6)


def test_full_shrinkage_is_the_svm_on_unseen_rows_too():
    X, y = make_blobs(90, 4, centers=2, cluster_std=6, random_state=0)
    model = SpaceAdjustment(shrinkage=1).fit(X[:60], hidden(y[:60], np.arange(60) < 30))
    svm = SVC(C=3, gamma=1 / X[:30].var(axis=0).sum()).fit(X[:30], y[:30])
    np.testing.assert_allclose(model.decision_function(X), svm.decision_function(X), atol=1e-2)


@both
def test_the_default_still_follows_long_clusters(make):
    gains = []
    for seed in range(8):
        X, y = make_moons(300, noise=0.05, random_state=seed)
        labeled = first_of_each(y, [2, 2])
        plain = SVC().fit(X[labeled], y[labeled]).score(X[~labeled], y[~labeled])
        gains.append([accuracy(m, X, y, labeled) - plain for m in (make(), make.as_printed())])
    default, printed = np.mean(gains, axis=0)
    assert default > printed / 2 > 0.05


@both
def test_the_default_keeps_up_with_the_svm_on_seen_and_unseen_rows(make):
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    seen, unseen, labeled = order[:600], order[600:1200], np.arange(600) < 100
    model, svm = make(), SVC().fit(X[seen[:100]], y[seen[:100]])
    on_seen = accuracy(model, X[seen], y[seen], labeled)
    assert on_seen >= svm.score(X[seen[100:]], y[seen[100:]]) - 0.03
    assert model.score(X[unseen], y[unseen]) >= on_seen - 0.03


def test_the_choice_is_not_fooled_by_an_embedding_that_has_seen_the_labels():
    """A small beta draws the labelled rows to their classes, and leaves the others behind."""
    rng = np.random.default_rng(0)
    y = np.arange(400) % 4
    X = rng.normal(size=(400, 30)) + 2.5 * np.eye(30)[y]
    model = SpaceAdjustment(0.02, tol=0.01).fit(X, hidden(y, np.arange(400) < 200))
    assert model.shrinkage_ > 0.25


@both
def test_one_more_label_causes_no_collapse(make):
    X, y = make_blobs(320, 10, centers=8, random_state=0)
    assert accuracy(make(), X, y, first_of_each(y, [1] * 7 + [2])) >= 0.99
    X, y = make_blobs([60, 60, 60], centers=[[0, 0], [12, 0], [200, 200]], random_state=0)
    assert accuracy(make(), X, np.where(y == 2, -1, y), first_of_each(y, [3, 4])) >= 0.99


def test_wide_rows_give_one_result_whether_dense_sparse_or_shuffled():
    X, y = make_blobs(200, 300, centers=4, cluster_std=25, random_state=0)
    y, order = hidden(y, np.arange(200) < 40), np.random.default_rng(0).permutation(200)
    expected = SpaceAdjustment(tol=1e-7).fit(X, y).fitted_scores_[order]
    shuffled = SpaceAdjustment(tol=1e-7).fit(sparse.csr_array(X[order]), y[order])
    np.testing.assert_allclose(shuffled.fitted_scores_, expected, atol=1e-2)


def test_mmde_ignores_the_targets_labels():
    X, y = make_blobs(120, 4, cluster_std=5, random_state=0)
    domain = np.where(np.arange(120) < 40, 1, -1)
    few, more = (MMDE().fit(X, hidden(y, np.arange(120) < n), domain) for n in (40, 100))
    np.testing.assert_array_equal(few.embedding_, more.embedding_)


def test_on_unscaled_columns_the_routes_agree_or_one_warns():
    X, y = load_wine(return_X_y=True)
    rows = np.random.default_rng(1).permutation(len(y))[:45]
    X, y = X[rows], hidden(y[rows], np.arange(45) < 18)
    fast = MMDE.as_printed().fit(X, y)
    with warnings.catch_warnings(record=True, action="always") as caught:
        literal = MMDE.as_printed(solver="literal").fit(X, y)
    warned = any(warning.category is ConvergenceWarning for warning in caught)
    assert warned or np.array_equal(fast.fitted_labels_, literal.fitted_labels_)


def test_the_readings_of_the_text():
    X, y = load_wine(return_X_y=True)
    X, y = scale(X), hidden(y, np.arange(len(y)) % 3 == 0)
    scaled = SpaceAdjustment.as_printed(beta=0.1).fit(X, y).embedding_
    V = SpaceAdjustment.as_printed(beta=0.1, whiten=True).fit(X, y).embedding_
    leading = scaled[:, : V.shape[1]]
    np.testing.assert_allclose(V, leading / np.linalg.norm(leading, axis=0), atol=1e-9)

    inside = SpaceAdjustment.as_printed(normalize_input=True).fit(X, y)
    outside = SpaceAdjustment.as_printed().fit(normalize(X), y)
    np.testing.assert_allclose(pdist(inside.embedding_), pdist(outside.embedding_))
    np.testing.assert_allclose(inside.decision_function(5 * X), outside.fitted_scores_)
    assert SpaceAdjustment.as_printed(beta=0.01).fit(X[:, :2], y).embedding_.shape[1] == 2

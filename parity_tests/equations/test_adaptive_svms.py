"""ASVM, CDSVM and ATDK, by independent routes."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from support import blobs, hidden
from transduct.baselines import ASVM, ATDK, CDSVM, SVM
from transduct.baselines.active import query_probability

pytestmark = pytest.mark.paper("azimifar")


def shifted(n_classes=2, n=60, pool=20):
    X, y, source = blobs(n_classes, n, shift=np.array([3.0, -3, 0, 0, 0]))
    X += 2 * np.random.default_rng(1).normal(size=X.shape)
    return X, y, source, ~source & (np.arange(2 * n) < n + pool)


def fit(model, X, y, source, pool):
    return model.fit(X, hidden(y, source | pool), np.where(source, 1, -1))


def test_asvm_solves_its_primal():
    import cvxpy as cp

    X, y, source, pool = shifted()
    f = SVC(C=0.1, kernel="linear", tol=1e-8).fit(X[source], y[source]).decision_function(X)
    w = cp.Variable(5)
    hinge = cp.pos(1 - cp.multiply(2 * y[pool] - 1, f[pool] + X[pool] @ w))
    cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + 0.1 * cp.sum(hinge))).solve(cp.CLARABEL)
    model = fit(ASVM(0.1, kernel="linear", tol=1e-8), X, y, source, pool)
    assert np.linalg.norm(w.value) > 0.05
    np.testing.assert_allclose(model.fitted_scores_, f + X @ w.value, atol=1e-3)


@pytest.mark.parametrize("relative", [False, True])
def test_cdsvm_is_an_svm_on_weighted_support_vectors(relative):
    X, y, source, pool = shifted()
    support = SVC(gamma=0.02, tol=1e-8).fit(X[source], y[source]).support_
    sigma = rbf_kernel(X[support], X[pool], 0.02).mean(axis=1)
    if relative:
        sigma = np.minimum(sigma / rbf_kernel(X[pool], gamma=0.02).mean(), 1)
    weights = np.append(sigma, np.ones(pool.sum()))
    rows = np.append(support, np.flatnonzero(pool))
    expected = SVC(gamma=0.02, tol=1e-8).fit(X[rows], y[rows], weights).decision_function(X)
    model = fit(CDSVM(gamma=0.02, tol=1e-8, relative_nearness=relative), X, y, source, pool)
    np.testing.assert_allclose(model.fitted_scores_, expected, atol=1e-4)


@pytest.mark.parametrize("make", [ASVM, CDSVM, ATDK])
def test_without_target_labels_they_are_the_source_svm(make):
    X, y, source, pool = shifted(3, pool=0)
    expected = fit(SVM(), X, y, source, pool).fitted_scores_
    np.testing.assert_allclose(fit(make(), X, y, source, pool).fitted_scores_, expected, atol=1e-3)


@pytest.mark.parametrize("make", [ASVM, CDSVM, ATDK])
@pytest.mark.parametrize("in_source", [[0], [0, 2]])
def test_a_class_that_only_the_target_has_is_learned(make, in_source):
    X, y, source = blobs(3, 60)
    rows = ~source | np.isin(y, in_source)
    pool = ~source & (np.arange(120) < 90)
    model = fit(make(), X[rows], y[rows], source[rows], pool[rows])
    assert model.score(X[90:], y[90:]) >= 0.9


def test_atdk_asks_only_the_pool_and_saves_questions():
    X, y, source, pool = shifted(pool=40)
    model = fit(ATDK(), X, y, source, pool)
    np.testing.assert_array_equal(model.queried_ ^ model.transferred_, pool)
    assert pool.sum() / 2 < model.queried_.sum() < pool.sum()
    y[model.transferred_] ^= 1  # answers that were never asked for
    again = fit(ATDK(), X, y, source, pool)
    assert np.mean(again.fitted_labels_ == model.fitted_labels_) == 1


def test_atdk_translates_a_source_whose_classes_are_swapped():
    X, y, source = blobs(2, 100)
    swapped, pool = np.where(source, 1 - y, y), ~source & (np.arange(200) < 160)
    model = fit(ATDK(), X, swapped, source, pool)
    assert model.transferred_.sum() > 10 and model.score(X[160:], y[160:]) >= 0.95


def test_expert_is_always_asked_on_disagreement_and_at_least_half_the_time():
    theta = query_probability(np.array([1.0, 1.0, 0.5]), np.array([False, True, True]), 10**9)
    np.testing.assert_allclose(theta, [1, 1 / 2, 2 / 3])
    assert query_probability(1.0, True, 1) == pytest.approx(np.e / (np.e + 1))

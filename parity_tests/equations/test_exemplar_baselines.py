"""The exemplar SVM, its low-rank form and LSSA, each by an independent route."""

import numpy as np
import pytest
from scipy import linalg, sparse, stats
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from support import blobs, hidden
from transduct.baselines import LRESVM, LSSA, ExemplarSVM
from transduct.baselines.exemplar import low_rank_penalty
from transduct.baselines.landmarks import overlap
from transduct.solvers.lbfgs import minimize

pytestmark = pytest.mark.paper("he2018")

X, y, labeled = blobs(3, n=30)
X = X + 2 * np.random.default_rng(1).normal(size=X.shape)
Xs, ys = X[labeled], y[labeled]


def with_constant(rows):
    scaled = (rows - Xs.mean(axis=0)) / np.sqrt(Xs.var(axis=0).sum())
    return np.column_stack([scaled, np.ones(len(rows))])


def test_each_exemplar_is_a_weighted_svm_standardised_over_all_rows():
    model = ExemplarSVM(C1=5, C2=0.3, gamma=0.02, calibration="plain")
    P = model.fit(X, hidden(y, labeled)).exemplar_probabilities(X)
    for i in (0, 7, 29):
        rows = np.append(i, np.flatnonzero(ys != ys[i]))
        svm = SVC(gamma=0.02, class_weight={True: 5, False: 0.3}, tol=1e-8).fit(X[rows], rows == i)
        expected = stats.logistic.cdf(stats.zscore(svm.decision_function(X)))
        np.testing.assert_allclose(P[:, i], expected, atol=1e-3)


def test_lresvm_without_the_nuclear_norm_is_logistic_regression():
    model = LRESVM(C1=8, C2=0.5, lam1=0, tol=1e-13).fit(X, hidden(y, labeled))
    rows = np.append(4, np.flatnonzero(ys != ys[4]))
    peer = LogisticRegression(C=0.5, class_weight={1: 8, 0: 0.5}, fit_intercept=False, tol=1e-10)
    peer.fit(with_constant(X[rows]), (rows == 4).astype(int))
    expected = peer.predict_proba(with_constant(X))[:, 1]
    np.testing.assert_allclose(model.exemplar_probabilities(X)[:, 4], expected, atol=1e-5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_lresvm_is_the_same_in_a_wider_space(container):
    embedding = linalg.qr(np.random.default_rng(0).normal(size=(90, X.shape[1])), mode="economic")
    wide = container(X @ embedding[0].T + 1)
    expected = LRESVM(tol=1e-13).fit(Xs, ys).exemplar_probabilities(X)
    model = LRESVM(tol=1e-13).fit(wide, hidden(y, labeled))
    np.testing.assert_allclose(model.exemplar_probabilities(wide), expected, atol=1e-5)


def test_a_group_of_exemplars_is_trained_as_if_its_class_had_no_others():
    grouped = LRESVM(max_group=5, lam1=3, tol=1e-13).fit(Xs, ys)
    assert "groups of at most 5" in grouped.approximation_
    group, Z = np.flatnonzero(ys == 0)[::2], with_constant(Xs)

    def objective(W):
        scores = Z @ W
        loss = 100 * np.logaddexp(0, -scores[group].diagonal()).sum()
        loss += np.logaddexp(0, scores[ys != 0]).sum()
        return np.sum(W**2) + loss + low_rank_penalty(stats.logistic.cdf(scores[group]), 3, 1)[0]

    W = linalg.lstsq(Z, stats.logistic.ppf(grouped.exemplar_probabilities(Xs)[:, group]))[0]
    for step in 1e-5 * np.random.default_rng(0).normal(size=(3, *W.shape)):
        assert abs(objective(W + step) - objective(W - step)) < 1e-8


def test_low_rank_penalty_is_the_minimum_over_f():
    import cvxpy as cp

    G, F = np.random.default_rng(0).random((5, 5)), cp.Variable((5, 5))
    best = cp.Problem(cp.Minimize(2 * cp.normNuc(F) + 1.5 * cp.sum_squares(F - G)))
    value, gradient = low_rank_penalty(G, 2, 1.5)
    assert value == pytest.approx(best.solve(cp.SCS, eps=1e-8), rel=1e-6)
    np.testing.assert_allclose(gradient, 3 * (G - F.value), atol=1e-4)


def test_lresvm_is_stationary_and_lowers_the_nuclear_norm():
    own, Z = np.flatnonzero(ys == 0), with_constant(Xs)

    def objective(W):
        scores = Z @ W
        loss = 10 * np.log1p(np.exp(-scores[own].diagonal())).sum()
        loss += 0.1 * np.log1p(np.exp(scores[ys != 0])).sum()
        return np.sum(W**2) + loss + low_rank_penalty(stats.logistic.cdf(scores[own]), 3, 20)[0]

    fixed = {"C1": 10, "C2": 0.1, "lam2": 20, "tol": 1e-13}
    G = {
        lam1: LRESVM(lam1=lam1, **fixed).fit(Xs, ys).exemplar_probabilities(Xs)[:, own]
        for lam1 in (0, 3)
    }
    W = linalg.lstsq(Z, stats.logistic.ppf(G[3]))[0]
    for step in 1e-5 * np.random.default_rng(0).normal(size=(3, *W.shape)):
        assert abs(objective(W + step) - objective(W - step)) < 1e-8
    assert linalg.norm(G[3][own], "nuc") < linalg.norm(G[0][own], "nuc") - 0.01
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        LRESVM(max_iter=2).fit(Xs, ys)


def test_overlap_is_the_normalised_integral_of_two_densities():
    S, T, grid = X[:30, :1], 1.5 * X[30:, :1] + 3, np.linspace(-60, 60, 4001)
    source = stats.norm.pdf(grid, S.mean(), S.std())
    apart, together = (source @ stats.norm.pdf(grid, m, T.std()) for m in (T.mean(), S.mean()))
    assert overlap(S, T)[0] == pytest.approx(apart / together)


def test_lssa_aligns_the_similarities_to_its_landmarks():
    moved = X + 3.0 * ~labeled[:, None]
    model = LSSA(4, threshold=0.9).fit(moved, hidden(y, labeled))
    assert 4 < len(model.landmarks_) < 60
    D2, scales = cdist(moved, moved, "sqeuclidean"), pdist(moved, "sqeuclidean")
    similarities = [np.exp(-D2 / (2 * np.percentile(scales, q))) for q in range(10, 100, 10)]
    best = np.max([overlap(K[:30], K[30:]) for K in similarities], axis=0)
    np.testing.assert_array_equal(model.landmarks_, np.flatnonzero(best > 0.9))

    K = similarities[4][:, model.landmarks_]
    P, Q = PCA(4).fit(K[:30]), PCA(4).fit(K[30:])
    Z = np.vstack([P.transform(K[:30]) @ P.components_ @ Q.components_.T, Q.transform(K[30:])])
    np.testing.assert_allclose(pdist(model.embedding_), pdist(Z), atol=1e-8)
    np.testing.assert_allclose(model.transform(moved[30:]), model.embedding_[30:], atol=1e-10)


@pytest.mark.filterwarnings("ignore:.*score the same")
def test_lresvm_reports_a_failed_line_search(monkeypatch):
    def uphill(function, *arguments):
        return minimize(lambda W: (function(W)[0], -function(W)[1]), *arguments)

    monkeypatch.setattr("transduct.baselines.exemplar.minimize", uphill)
    with pytest.warns(ConvergenceWarning, match="line search failed"):
        LRESVM().fit(np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2)

"""Yang's method against a generic convex solver, its special cases and its other route."""

import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from support import blobs, hidden
from transduct import ManifoldMKL
from transduct.baselines import GMKL, LapRLS, LapSVM
from transduct.blocks.graphs import knn_graph, laplacian
from transduct.datasets import hide_labels, load_sslbook
from transduct.papers.manifold_mkl import equations as eq
from transduct.papers.manifold_mkl import fast

pytestmark = pytest.mark.paper("yang2025")
ROUTES = pytest.mark.parametrize("solver", ["auto", "literal"])


def overlapping(n_classes=2, n=20):
    X, y, labeled = blobs(n_classes, n)
    return X + 2.5 * np.random.default_rng(1).normal(size=X.shape), hidden(y, labeled), labeled


@ROUTES
@pytest.mark.parametrize("p", [1, 2, 4])
def test_objective_is_the_optimum_of_the_stated_problem(p, solver):
    X, y, labeled = overlapping()
    C, r_A, r_I = 2.0, 0.7, 0.05
    centred, sigma = X - X.mean(axis=0), pdist(X).mean()
    gaussians = [np.exp(-cdist(X, X, "sqeuclidean") / (w * sigma**2)) for w in (0.25, 1)]
    features = [*map(np.linalg.cholesky, gaussians), centred / np.sqrt(X.var(axis=0).sum())]
    w, d, b = [cp.Variable(F.shape[1]) for F in features], cp.Variable(3), cp.Variable()
    f = sum(F @ w_m for F, w_m in zip(features, w, strict=True)) + b
    cost = (
        C * cp.sum(cp.pos(1 - cp.multiply(2 * y[labeled] - 1, f[labeled])))
        + r_A / 2 * sum(cp.quad_over_lin(w_m, d[m]) for m, w_m in enumerate(w))
        + r_I / 2 * cp.quad_form(f, cp.psd_wrap(laplacian(knn_graph(X, 7)).toarray()))
    )
    optimum = cp.Problem(cp.Minimize(cost), [cp.norm(d, p) <= 1]).solve(cp.CLARABEL)

    model = ManifoldMKL(p, C=C, r_A=r_A, r_I=r_I, widths=(0.25, 1), tol=1e-5, solver=solver)
    model.fit(X, y)
    assert model.objective_ == pytest.approx(optimum, rel=1e-4)
    assert_allclose(model.kernel_weights_, d.value, atol=5e-3)
    assert_allclose(model.decision_function(X), f.value, atol=5e-3)


@given(st.integers(0, 10**6), st.floats(1, 20))
def test_theorem_2_beats_any_other_weights(seed, p):
    norms, other = np.random.default_rng(seed).exponential(size=(2, 5))
    d = eq.kernel_weights(norms, p)
    assert np.linalg.norm(d, p) == pytest.approx(1)
    assert np.sum(norms / d) == pytest.approx(np.sum(norms ** (p / (p + 1))) ** ((p + 1) / p))
    assert np.sum(norms / d) <= np.sum(norms / other) * np.linalg.norm(other, p)


@pytest.mark.parametrize(("p", "r_I"), [(1, 0.01), (2, 0.01), (4, 1.0)])
def test_routes_agree_on_real_data(p, r_I):
    X, y, labeled = load_sslbook("bci")
    fast, literal = (
        ManifoldMKL(p, r_I=r_I, tol=1e-5 if p > 1 else 1e-4, solver=solver, max_iter=2000).fit(
            X, hide_labels(y, labeled)
        )
        for solver in ("auto", "literal")
    )
    assert fast.objective_ == pytest.approx(literal.objective_, rel=1e-4)
    assert_array_equal(fast.transduction_, literal.transduction_)
    assert (np.diff(fast.objective_history_) <= 1e-4 * fast.objective_).all()


@pytest.mark.parametrize(
    "model",
    [
        ManifoldMKL(tol=1e-6),
        LapSVM(),
        LapRLS(normalized=True),
        LapRLS(kernel="linear", fit_intercept=False),
    ],
)
def test_routes_agree_on_several_classes(model):
    X, y, _ = overlapping(3, n=300)
    y[45:] = -1
    fast = model.set_params(solver="auto").fit(X, y).decision_function(X)
    assert_allclose(fast, model.fitted_scores_, atol=1e-8)
    assert_allclose(fast, model.set_params(solver="literal").fit(X, y).fitted_scores_, atol=1e-3)


def test_a_dual_that_starts_from_a_chunk_of_the_labels_ends_at_the_optimum():
    X, y, _ = overlapping(n=1100)
    model = ManifoldMKL(r_I=0, widths=[1], linear=False, tol=1e-6).fit(X[:1200], y[:1200])
    svm = SVC(C=10, gamma=pdist(X[:1200]).mean() ** -2, tol=1e-7).fit(X[:1100], y[:1100])
    assert_allclose(model.decision_function(X), svm.decision_function(X), atol=1e-3)


def test_one_kernel_and_no_graph_is_the_svm():
    X, y, labeled = overlapping()
    ours = ManifoldMKL(C=3, r_A=2, r_I=0, widths=[1], linear=False, tol=1e-7).fit(X, y)
    svm = SVC(C=1.5, gamma=pdist(X).mean() ** -2, tol=1e-9).fit(X[labeled], y[labeled])
    assert_allclose(ours.decision_function(X), svm.decision_function(X), atol=1e-5)


def test_groups_of_columns_reveal_the_one_that_matters():
    X, y, labeled = blobs(d=6)
    groups = [["a", "b"], ["c", "d"], [4, 5]]
    model = ManifoldMKL(1, widths=[], feature_groups=groups)
    model.fit(pd.DataFrame(X, columns=list("abcdef")), hidden(y, labeled))
    assert model.kernel_names_[0] == "group 0: linear"
    assert model.kernel_weights_[0] > 0.9
    both = ManifoldMKL(feature_groups=[[0, 1], [2, 3]]).fit(X, hidden(y, labeled))
    assert_allclose(pickle.loads(pickle.dumps(both)).decision_function(X), both.fitted_scores_)
    with pytest.raises(ValueError, match="'a', which is not a column"):
        model.fit(X, hidden(y, labeled))


@ROUTES
def test_adjacent_linear_kernels_are_summed_at_prediction(solver):
    X, y, _ = overlapping()
    model = ManifoldMKL(widths=[], feature_groups=[[0, 1], [0, 1], [2]], solver=solver).fit(X, y)
    assert_allclose(model.decision_function(X), model.fitted_scores_, atol=1e-9)


def test_as_printed_never_approximates_and_takes_changes():
    assert ManifoldMKL.as_printed().n_landmarks is None
    X, y, _ = overlapping()
    printed = ManifoldMKL.as_printed(p=4, solver="literal").fit(X, y)
    assert_allclose(printed.fitted_scores_, ManifoldMKL(4).fit(X, y).fitted_scores_, atol=1e-2)


@pytest.mark.parametrize("model", [ManifoldMKL(), LapSVM(), LapRLS(), GMKL()])
def test_a_far_unlabelled_cluster_does_not_blur_the_classes(model):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 5
    X = np.array([[0, 0], [9, 9], [9, -9], [-9, 9], [-9, -9]])[y] + rng.normal(size=(200, 2))
    X = np.vstack([X, 5000 + rng.normal(size=(200, 2))])
    model.fit(X, np.append(y[:15], np.full(385, np.nan)))
    assert np.mean(model.transduction_[:200] == y) > 0.98


def test_landmarks_cost_little_and_are_reported():
    X, y, labeled = load_sslbook("digit1")
    exact, rough = (ManifoldMKL(n_landmarks=m).fit(X, hide_labels(y, labeled)) for m in (None, 400))
    assert exact.approximation_ is None and "400 of 1,500" in rough.approximation_
    assert np.mean(exact.transduction_ == rough.transduction_) > 0.99
    assert_allclose(rough.decision_function(X), rough.fitted_scores_, atol=1e-7)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_least_squares_on_landmarks_that_span_the_kernel_is_exact(fit_intercept):
    X, y, _ = overlapping(3, n=300)
    rough, exact = (
        LapRLS(n_landmarks=300, fit_intercept=fit_intercept, solver=solver).fit(X[:, :1], y)
        for solver in ("auto", "literal")
    )
    assert "300 of" in rough.approximation_ and exact.approximation_ is None
    assert_allclose(rough.decision_function(X[:, :1]), exact.fitted_scores_, atol=1e-3)


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="still moved by"):
        ManifoldMKL(max_iter=2).fit(*overlapping()[:2])


def test_a_bank_that_cannot_fit_is_refused_at_once():
    n = 400_000
    with pytest.raises(MemoryError, match=r"GB.*n_landmarks"):
        ManifoldMKL(solver="literal").fit(np.ones((n, 1)), np.resize([2, 3, -1], n))


@pytest.mark.parametrize("p", [1, 4 / 3, 2, 10])
def test_risk_bound_is_above_the_complexity_and_not_far(p):
    rng = np.random.default_rng(0)
    features, signs = rng.normal(size=(20, 30, 2)), rng.choice([-1, 1], size=(30, 2000))
    u = ((features.transpose(0, 2, 1) @ signs) ** 2).sum(axis=1)
    complexity = np.sqrt(np.linalg.norm(u, p / (p - 1) if p > 1 else np.inf, axis=0)).mean() / 30
    assert complexity < eq.rademacher_bound((features**2).sum(axis=(1, 2)), 30, p) < 2 * complexity


@pytest.mark.parametrize("n_landmarks", [None, 60])
def test_the_dual_in_strips_equals_the_dual_in_one_piece(monkeypatch, n_landmarks):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    y = hide_labels((X[:, :3] + rng.normal(size=(200, 3))).argmax(axis=1), np.arange(200) < 120)
    model = ManifoldMKL(n_landmarks=n_landmarks, tol=1e-5)
    expected = model.fit(X, y).fitted_scores_
    monkeypatch.setattr(fast, "_CHUNK", 17)
    monkeypatch.setattr(fast, "STORED_ENTRIES", 5 * 50**2)  # room for the first strips alone
    np.testing.assert_allclose(model.fit(X, y).fitted_scores_, expected, atol=1e-3)

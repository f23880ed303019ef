"""The adaptation methods against their literal routes, their objectives and special cases."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, optimize, sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from support import blobs, hidden
from transduct.baselines import (
    ARRLS,
    CORAL,
    GFK,
    JDA,
    KLIEP,
    KMM,
    MEDA,
    SVM,
    TCA,
    TJM,
    SubspaceAlignment,
)
from transduct.baselines.adaptation_regularization import cosine_graph
from transduct.baselines.transfer_components import row_sparsity_weights
from transduct.blocks.graphs import laplacian
from transduct.blocks.mmd import mmd_factor
from transduct.datasets import load_task
from transduct.matlab import normr
from transduct.solvers.mixture import newton_ascent

pytestmark = pytest.mark.paper("baselines")


def task(d=5):
    X, y, source = blobs(3, n=24, d=d, shift=1.0)
    return X, hidden(y, source), source


ROUTES = [(m, k) for m in (TCA, JDA, TJM) for k in ("linear", "rbf", "primal")][:-1]


@pytest.mark.parametrize(("method", "kernel"), ROUTES)
@pytest.mark.parametrize("shape", ["tall", "wide", "deficient"])
def test_fast_route_equals_the_literal_one(method, kernel, shape):
    X, y, _ = task(70 if shape == "wide" else 6)
    X = np.hstack([X, X]) if shape == "deficient" else X
    literal = method(4, kernel=kernel, solver="literal").fit(X, y)
    for rows in (X, sparse.csr_array(X)):
        fast = method(4, kernel=kernel).fit(rows, y)
        assert_allclose(fast.eigenvalues_, literal.eigenvalues_, rtol=1e-6)
        assert_allclose(fast.eigenvectors_, literal.eigenvectors_, atol=1e-6)
        assert_allclose(fast.transform(rows), literal.embedding_, atol=1e-6)


def test_constraint_scaling_whitens_the_embedding():
    X, y, _ = task()
    Z = TCA(3, scaling="constraint", normalize_output=False).fit_transform(X, y)
    assert_allclose((len(Z) - 1) * np.cov(Z.T), np.eye(3), atol=1e-9)


def test_tjm_weights_give_the_slope_of_its_penalty():
    A, source = np.random.default_rng(0).normal(size=(6, 3)), np.arange(6) < 4

    def penalty(flat):
        lengths = np.linalg.norm(flat.reshape(6, 3), axis=1)
        return lengths[source].sum() + np.sum(lengths[~source] ** 2)

    slope = 2 * row_sparsity_weights(A, source, half=True)[:, None] * A
    assert_allclose(slope.ravel(), optimize.approx_fprime(A.ravel(), penalty), atol=1e-5)


def test_tjm_as_printed_descends_its_objective():
    X, y, source = task()
    e, objectives = mmd_factor(source), []
    for passes in range(1, 7):
        model = TJM(3, max_iter=passes, scaling="constraint", half_gradient=True).fit(X, y)
        A = model.eigenvectors_
        penalty = np.linalg.norm(A[source], axis=1).sum() + np.sum(A[~source] ** 2)
        objectives.append(np.sum((e.T @ model.embedding_) ** 2) + penalty)
    assert (np.diff(objectives) < 0).all()


@pytest.mark.parametrize("model", [TCA(10), JDA(10, max_iter=3), TJM(10, max_iter=2)], ids=repr)
def test_linear_kernel_forms_nothing_square_in_the_rows(model):
    rng = np.random.default_rng(0)
    X, y = (
        rng.normal(size=(20_000, 20)),
        np.where(np.arange(20_000) < 50, np.arange(20_000) % 2, -1),
    )
    model.fit(X[:100], y[:100])  # loads the compiled code
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * X.nbytes  # one n x n matrix would be 1,000 times X


@pytest.mark.parametrize(
    "model", [TCA(kernel="rbf"), JDA(solver="literal"), ARRLS(n_landmarks=None), KMM()], ids=repr
)
def test_a_kernel_too_large_is_refused(model):
    X = np.random.default_rng(0).normal(size=(600_000, 2))
    with pytest.raises(MemoryError, match="GB"):
        model.fit(X, np.tile([0, 1, np.nan], 200_000))


@pytest.mark.parametrize("d", [5, 70])
def test_coral_equals_the_formula_with_matrix_roots(d):
    X, y, source = task(d)
    Xs, Xt = X[source], X[~source]
    Rs, Rt = (linalg.sqrtm(np.cov(rows.T) + 0.3 * np.eye(d)).real for rows in (Xs, Xt))
    expected = (Xs - Xs.mean(axis=0)) @ np.linalg.solve(Rs, Rt) + Xt.mean(axis=0)
    assert_allclose(CORAL(0.3).fit_transform(X, y), np.vstack([expected, Xt]), atol=1e-9)
    from_sparse = CORAL(0.3).fit_transform(sparse.csr_array(X), y)
    assert_allclose(from_sparse, np.vstack([expected, Xt]), atol=1e-9)


def test_full_subspaces_leave_distances_alone():
    X, y, source = task()
    Z = GFK(5).fit_transform(X, y)
    assert_allclose(Z @ Z.T, X @ X.T, atol=1e-9)
    centred = np.vstack([rows - rows.mean(axis=0) for rows in (X[source], X[~source])])
    Z = SubspaceAlignment(5).fit_transform(X, y)
    assert_allclose(Z @ Z.T, centred @ centred.T, atol=1e-9)


@pytest.mark.parametrize(("kernel", "d"), [("rbf", 5), ("linear", 5), ("linear", 70)])
@pytest.mark.parametrize("solver", ["auto", "literal"])
def test_arrls_equals_the_dense_system(kernel, d, solver):
    X, y, source = task(d)
    y[-3:] = [0, 1, 2]
    model = ARRLS(sigma=0.2, lam=3, rho=2, kernel=kernel, self_loops=False, solver=solver)
    model.fit(X, y, sample_domain=np.where(source, 1, -1))
    assert model.n_iter_ < 10
    U, n = normr(X), len(X)
    K = np.exp(U @ U.T - 1) if kernel == "rbf" else U @ U.T
    E = mmd_factor(source, np.append(y[source], model.pseudo_labels_[-1]))
    P = np.diag(y >= 0) + 3 * E @ E.T + 2 * laplacian(cosine_graph(U, 10), True).toarray()
    F = K @ np.linalg.solve(P @ K + 0.2 * np.eye(n), y[:, None] == np.arange(3))
    assert_allclose(model.fitted_scores_, F, atol=1e-9)
    assert_allclose(model.decision_function(X), F, atol=1e-9)


def test_landmarks_cost_arrls_at_most_a_point():
    X, y, source = load_task("bundled_digits", "sharp->blurred")
    exact, rough = (ARRLS(n_landmarks=m).fit(X, hidden(y, source)) for m in ("auto", 500))
    assert exact.approximation_ is None and "500" in rough.approximation_
    assert_allclose(rough.decision_function(X), rough.fitted_scores_, atol=1e-8)
    assert rough.score(X[~source], y[~source]) >= exact.score(X[~source], y[~source]) - 0.01


@pytest.mark.parametrize(("B", "eps"), [(1000, None), (1.5, 0.01), (3, 0)])
def test_kmm_by_smo_equals_quadprog_and_is_feasible(B, eps):
    X, y, _ = task()
    fast, literal = (
        KMM(B, eps=eps, gamma=0.2, solver=solver, tol=1e-10).fit(X, y).weights_
        for solver in ("auto", "literal")
    )
    assert_allclose(fast, literal, atol=1e-4)
    assert fast.min() >= 0 and fast.max() <= B
    assert abs(fast.mean() - 1) <= (1 if eps is None else eps) + 1e-9


def test_kmm_counts_the_copies_in_a_resampled_target():
    X, y, source = task()
    copies = np.arange(24) % 4
    rows = np.vstack([X[source], np.repeat(X[source], copies, axis=0)])
    model = KMM(gamma=0.5, tol=1e-10).fit(rows, np.append(y[source], np.full(copies.sum(), -1)))
    assert_allclose(model.weights_, copies / copies.mean(), atol=1e-6)


def test_kliep_follows_a_known_density_ratio():
    rng = np.random.default_rng(0)
    xs, xt = rng.normal(0, 1, 500), rng.normal(0.5, 0.5, 500)
    y = np.append(xs > 0, np.full(500, np.nan))
    weights = KLIEP(2.0, random_state=0).fit(np.append(xs, xt)[:, None], y).weights_
    assert weights.mean() == pytest.approx(1)
    assert np.abs(weights - 2 * np.exp(xs**2 / 2 - 2 * (xs - 0.5) ** 2)).mean() < 0.15


@given(st.integers(0, 10_000), st.sampled_from([0.01, 0.3, 3, 100]))
@pytest.mark.filterwarnings("error")
def test_kliep_meets_its_optimality_conditions(seed, gamma):
    rng = np.random.default_rng(seed)
    Xs, Xt = rng.normal(size=(60, 2)), rng.standard_t(2, size=(200, 2)) + 1
    Ks, Kt = (np.maximum(rbf_kernel(rows, Xt[:30], gamma), 1e-100) for rows in (Xs, Xt))
    a = newton_ascent(Kt, m := Ks.mean(axis=0))
    assert a.min() >= 0 and m @ a == pytest.approx(1)
    assert ((1 / (Kt @ a)) @ Kt / 200 <= m * (1 + 2e-6)).all()


def test_kliep_refuses_a_width_that_reaches_nothing():
    with pytest.raises(ValueError, match="lower gamma"):
        KLIEP(1e6).fit(*task()[:2])


@pytest.mark.parametrize("final", [None, SVC(tol=1e-6, gamma=0.1)])
def test_weights_reach_the_final_classifier(final):
    X, y, source = blobs(shift=1.0)
    model = KMM(gamma=0.1, estimator=final or SVM(gamma=0.1)).fit(X, hidden(y, source))
    used = np.flatnonzero(model.weights_)
    peer = SVC(tol=1e-6, gamma=0.1).fit(X[used], y[used], sample_weight=model.weights_[used])
    assert_allclose(model.decision_function(X), peer.decision_function(X), atol=1e-3)


ADAPTED = {
    "embedding_": [TCA(), JDA(), TJM(), GFK(2), SubspaceAlignment(2), CORAL()],
    "weights_": [KMM(), KLIEP(random_state=0)],
    "pseudo_labels_": [ARRLS(), MEDA()],
}


@pytest.mark.parametrize(
    ("name", "model"), [(k, m) for k, models in ADAPTED.items() for m in models], ids=str
)
def test_target_labels_reach_the_final_classifier_alone(name, model):
    X, y, source = task()
    X[-8:, 4] += 12  # a class that only the target has
    domain, richer = np.where(source, 1, -1), y.copy()
    richer[-4:] = 3
    without, told = (clone(model).fit(X, labels, domain) for labels in (y, richer))
    assert_array_equal(getattr(told, name), getattr(without, name))
    if name != "pseudo_labels_":
        assert_array_equal(told.transduction_[-8:], 3)
    else:
        assert told.fitted_scores_[-8:, 3].min() > told.fitted_scores_[:24, 3].mean()


@pytest.mark.parametrize(
    "final",
    [LogisticRegression(), GaussianNB(), SVC(decision_function_shape="ovo"), SVM()],
    ids=repr,
)
def test_any_final_classifier(final):
    X, y, source = task()
    model = GFK(2, estimator=final).fit(X, y)
    Z = model.transform(X)
    assert_array_equal(model.predict(X), clone(final).fit(Z[source], y[source]).predict(Z))


def test_an_unfit_final_classifier_is_named():
    X, y, _ = task()
    for wrong in ("svm", SVM):
        with pytest.raises(ValueError, match="must be None or a classifier"):
            TCA(estimator=wrong).fit(X, y)
    with pytest.raises(ValueError, match="takes no sample_weight"):
        KMM(estimator=KNeighborsClassifier()).fit(X, y)

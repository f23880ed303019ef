"""The ELM baselines' closed forms against their objectives."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.class_weight import compute_sample_weight

from stationarity import assert_stationary
from support import blobs, hidden
from transduct.baselines import AELM, DAELM, ELM, SSELM, TELMOWA, CdELM
from transduct.blocks.graphs import knn_graph, laplacian
from transduct.scale.hidden import graph_scatter

pytestmark = pytest.mark.paper("zang2023")

X, y, source = blobs(3, shift=1.5)
X += np.random.default_rng(1).normal(size=X.shape)
labeled = np.arange(80) < 47
known, Y, DOMAIN = labeled & ~source, np.eye(3)[y], np.where(source, 1, -1)
T = 2 * Y - 1


def fit(model, rows=labeled):
    model.fit(X, hidden(y, rows), DOMAIN)
    np.testing.assert_allclose(model.fitted_scores_, model.decision_function(X), atol=1e-9)
    return model.hidden_layer_(X), model.output_weights_


def size(A):
    return np.sum(A**2)


def regress(H, targets, C):
    return Ridge(1 / C, fit_intercept=False).fit(H, targets).coef_.T


def roughness(F, rows):
    """The normalised Laplacian's quadratic form, link by link."""
    W = kneighbors_graph(rows, 4).toarray()
    W = np.maximum(W, W.T)
    G = F / np.sqrt(W.sum(axis=1, keepdims=True))
    return sum(size(G[i] - G[j]) for i, j in zip(*np.nonzero(np.triu(W)), strict=True))


def weighted_error(F, targets, rows):
    return compute_sample_weight("balanced", y[rows]) @ np.sum((F - targets)[rows] ** 2, axis=1)


@pytest.mark.parametrize("n_nodes", [10, 70])
def test_elm(n_nodes):
    H, B = fit(ELM(2.0, n_nodes=n_nodes))
    np.testing.assert_allclose(B, regress(H[labeled], T[labeled], 2), atol=1e-9)
    H, B = fit(ELM(2.0, n_nodes=n_nodes, balanced=True))
    assert_stationary(lambda B: size(B) + 2 * weighted_error(H @ B, T, labeled), B)


def test_kernel_elm_is_kernel_ridge_regression():
    model = ELM(2.0, kernel="rbf", gamma=0.03, balanced=True).fit(X, hidden(y, labeled))
    weights = compute_sample_weight("balanced", y[labeled])
    peer = KernelRidge(0.5, kernel="rbf", gamma=0.03).fit(X[labeled], T[labeled], weights)
    np.testing.assert_allclose(model.fitted_scores_, peer.predict(X), atol=1e-9)
    exact = model.set_params(C=None).fit(X, hidden(y, labeled))
    np.testing.assert_allclose(exact.fitted_scores_[labeled], T[labeled], atol=1e-6)


def test_sselm():
    H, B = fit(SSELM(2.0, r_I=0.7, n_neighbors=4, n_nodes=10))
    assert_stationary(
        lambda B: size(B) + 2 * weighted_error(H @ B, T, labeled) + 0.7 * roughness(H @ B, X), B
    )


@pytest.mark.parametrize("n_nodes", [10, 70])
def test_daelm(n_nodes):
    settings = {"C": 2.0, "C_target": 5.0, "C_unlabeled": 0.3, "n_nodes": n_nodes}
    H, B = fit(DAELM("source", **settings))
    assert_stationary(
        lambda B: size(B) + 2 * size((H @ B - T)[source]) + 5 * size((H @ B - T)[known]), B
    )
    H, B = fit(DAELM("target", **settings))
    guide = H @ regress(H[source], T[source], 2)
    assert_stationary(
        lambda B: size(B) + 5 * size((H @ B - T)[known]) + 0.3 * size((H @ B - guide)[~labeled]), B
    )


def test_telmowa():
    H, B = fit(TELMOWA(2.0, C_target=5.0, gamma=3.0, n_nodes=10))
    B_s = regress(H[source], Y[source], 2)
    P = B_s @ np.linalg.pinv(B_s)

    def objective(B):
        errors = 5 * size((H @ B - Y)[known]) + 2 * size((H @ P @ B - Y)[source])
        return size(B) + errors + 3 * size(B - P @ B)

    assert_stationary(objective, B)


@pytest.mark.parametrize("rows", [source, labeled])
def test_cdelm(rows):
    model = CdELM(2.0, alpha=0.6, r_I=0.7, n_neighbors=4, n_nodes=10)
    fit(model, source)
    assert model.n_iter_ < model.max_iter
    z = model.transduction_
    H, B = fit(model, rows)

    def objective(B):
        F = H @ B
        groups = [z >= 0, z == 0, z == 1, z == 2]
        gaps = sum(size(F[g & source].mean(axis=0) - F[g & ~source].mean(axis=0)) for g in groups)
        smooth = roughness(F[~source], X[~source])
        return size(B) / 2 + weighted_error(F, Y, rows) + 0.6 * 40 / 3 * gaps + 0.7 * smooth

    assert_stationary(objective, B)


@pytest.mark.parametrize("n_nodes", [10, 70])
def test_aelm_scores_by_reconstruction_and_never_sees_the_target(n_nodes):
    model = AELM(2.0, n_nodes=n_nodes)
    H, _ = fit(model, source)
    centred = X - X[source].mean(axis=0)
    Z = np.hstack([centred, H @ regress(H[source], centred[source], 2)])
    for j in range(3):
        own = source & (y == j)
        errors = np.sum((Z - H @ regress(H[own], Z[own], 2)) ** 2, axis=1)
        np.testing.assert_allclose(model.fitted_scores_[:, j], -errors)
    blind = AELM(2.0, n_nodes=n_nodes).fit(X[source], y[source])
    np.testing.assert_allclose(blind.decision_function(X), model.fitted_scores_)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_aelm_on_more_columns_than_rows(container):
    wide = np.random.default_rng(0).poisson(0.3, (80, 200)) * 1.0
    model = AELM(2.0, n_nodes=20).fit(container(wide), hidden(y, source))
    H, centred, own = model.hidden_layer_(wide), wide - wide[source].mean(axis=0), source & (y == 1)
    Z = np.hstack([centred, H @ regress(H[source], centred[source], 2)])
    errors = np.sum((Z - H @ regress(H[own], Z[own], 2)) ** 2, axis=1)
    np.testing.assert_allclose(model.fitted_scores_[:, 1], -errors)


def test_the_graph_term_across_several_panels():
    H, W = np.random.default_rng(0).normal(size=(80, 300)), knn_graph(X, 4)
    L = csgraph.laplacian(W.toarray(), normed=True)
    np.testing.assert_allclose(
        graph_scatter(H, laplacian(W, True), 3), H.T @ L @ L @ L @ H, atol=1e-10
    )

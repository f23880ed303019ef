"""Distances, kernels and graphs against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

from transduct.blocks.distances import mean_distance, squared_distances
from transduct.blocks.graphs import knn_graph, laplacian
from transduct.blocks.kernels import Kernel, make_kernel
from transduct.blocks.neighbors import nearest_neighbors
from transduct.scale import kernels, memory
from transduct.scale.kernels import nystroem
from transduct.scale.search import search_neighbors

RNG = np.random.default_rng(0)
X, Z = RNG.normal(size=(30, 4)), RNG.normal(size=(7, 4))


@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([np.asarray, sparse.csr_array]))
def test_ties_go_to_the_lowest_index(seed, k, container):
    grid = np.random.default_rng(seed).integers(0, 3, size=(25, 3))
    D2 = cdist(grid, grid, "sqeuclidean") + np.diag(np.full(25, np.inf))
    neighbors, _ = nearest_neighbors(container(0.1 * grid), k)
    assert_array_equal(neighbors, np.argsort(D2, axis=1, kind="stable")[:, :k])


def test_neighbours_in_batches(monkeypatch):
    whole = nearest_neighbors(X, 3)[0]
    monkeypatch.setattr(memory, "_BATCH_ENTRIES", 100)
    assert_array_equal(nearest_neighbors(X, 3)[0], whole)


WIDE_ROWS = {
    "spread": lambda rng: rng.normal(size=(400, 130)),
    "tied": lambda rng: 1.0 * (rng.random((400, 130)) < 0.03),
    "repeated": lambda rng: rng.normal(size=(40, 130))[rng.integers(40, size=400)],
    "closer than single precision": lambda rng: (
        rng.normal(size=(10, 130))[rng.integers(10, size=400)] + 1e-4 * rng.normal(size=(400, 130))
    ),
    "beyond single precision": lambda rng: 1e60 * rng.normal(size=(400, 130)),
}


@pytest.mark.parametrize("kind", WIDE_ROWS)
@pytest.mark.parametrize("own", [True, False])
def test_the_single_precision_shortlist_loses_no_neighbour(kind, own):
    rows = WIDE_ROWS[kind](np.random.default_rng(0))
    queries = rows if own else rows[:120] + rows[120:240]
    D2 = cdist(queries, rows, "sqeuclidean")
    np.fill_diagonal(D2, np.inf if own else D2.diagonal())
    neighbors, d2 = search_neighbors(queries, 4, None if own else rows)
    assert_allclose(d2, np.sort(D2)[:, :4], rtol=1e-5)
    if own or kind != "closer than single precision":  # a far query is equally far from a clump
        assert_array_equal(neighbors, np.argsort(D2, kind="stable")[:, :4])


def test_a_date_among_sparse_columns_costs_no_digits():
    dated = [np.column_stack([rows.clip(1) - 1, 20_240_101 + rows[:, 0]]) for rows in (X, Z)]
    found = squared_distances(*map(sparse.csr_array, dated))
    assert_allclose(found, cdist(*dated, "sqeuclidean"), atol=1e-6)


def test_an_offset_costs_no_digits():
    assert_allclose(squared_distances(X + 1e8, Z + 1e8), cdist(X, Z, "sqeuclidean"), atol=1e-6)


def test_default_widths():
    assert make_kernel(X, "rbf", "mean").gamma == pytest.approx(pdist(X).mean() ** -2)
    assert make_kernel(X, "rbf", "scale").gamma == pytest.approx(1 / X.var(axis=0).sum())


def test_mean_distance_of_many_rows_ignores_their_order():
    many = RNG.normal(size=(4000, 3))
    assert mean_distance(many) == pytest.approx(mean_distance(many[::-1]), rel=1e-12)
    assert mean_distance(many) == pytest.approx(pdist(many).mean(), rel=0.005)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_kernels(container):
    origin = X.mean(axis=0)
    linear = Kernel("linear", 0.5, origin)(container(X), container(Z))
    assert_allclose(linear, 0.5 * (X - origin) @ (Z - origin).T)
    rbf = Kernel("rbf", 0.3)(container(X), container(Z))
    assert_allclose(rbf, np.exp(-0.3 * cdist(X, Z, "sqeuclidean")))


def test_nystroem_is_exact_on_its_landmarks():
    kernel = Kernel("rbf", 0.2)
    Phi, T = nystroem(kernel, X, X[[0, 1, 2, 2, 5]])
    assert_allclose((Phi @ Phi.T)[:3], kernel(X)[:3], atol=1e-9)
    assert T.shape == (5, 4)


def test_laplacian_measures_roughness():
    W, f = knn_graph(X, 3), X[:, 0]
    roughness = (W.toarray() * np.subtract.outer(f, f) ** 2).sum() / 2
    assert f @ laplacian(W) @ f == pytest.approx(roughness)
    assert_allclose(laplacian(W, normalized=True) @ np.sqrt(W.sum(axis=1)), 0, atol=1e-12)


@pytest.mark.parametrize("rows_of_room", [0, 7, 100])
def test_the_kernel_cache_multiplies_alike_with_any_room(monkeypatch, rows_of_room):
    monkeypatch.setattr(kernels, "CACHED_ENTRIES", rows_of_room * len(X))
    K, rng = kernels.Cached([Kernel("rbf", 0.1)], X, np.ones(1)), np.random.default_rng(0)
    exact = np.exp(-0.1 * cdist(X, X, "sqeuclidean"))
    for a in rng.normal(size=(6, len(X))) * (rng.random((6, len(X))) < 0.4):
        assert_allclose(K @ a, exact @ a, atol=1e-6)

"""The MMD, the subspaces and the eigenproblem, each by an independent route."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn.decomposition import PCA

from transduct.blocks.mmd import marginal_vector, mmd_factor, squared_mmd
from transduct.blocks.subspaces import geodesic, geodesic_flow_factor
from transduct.solvers.eigen import solve_pencil
from transduct.solvers.pca import principal_components
from transduct.solvers.spectra import eigenpairs_until, leading_eigenpairs

pytestmark = pytest.mark.paper("baselines")
seeds = st.integers(0, 10_000)


@given(seeds)
def test_linear_mmd_is_the_distance_between_means(seed):
    rng = np.random.default_rng(seed)
    X, order = rng.normal(size=(30, 4)), rng.permutation(30)
    source, y = order < 12, order % 3

    def gap(rows):
        return np.sum((X[rows & source].mean(axis=0) - X[rows & ~source].mean(axis=0)) ** 2)

    overall, within = gap(y >= 0), sum(gap(y == j) for j in range(3))
    assert squared_mmd(X @ X.T, marginal_vector(source)) == pytest.approx(overall)
    E = mmd_factor(source, y, mu=0.25, normalize=False)
    assert squared_mmd(X @ X.T, E) == pytest.approx(1.5 * overall + 0.5 * within)


def test_matlab_scaling_and_a_class_that_the_target_lacks():
    source, y = np.array([True, True, False]), np.array([0, 1, 0])
    e0, e1, e2 = np.array([[0.5, 0.5, -1], [1, 0, -1], [0, 1, 0]])
    M = 2 * np.outer(e0, e0) + np.outer(e1, e1) + np.outer(e2, e2)
    E = mmd_factor(source, y)
    assert_allclose(E @ E.T, M / np.linalg.norm(M))


@pytest.mark.parametrize("shape", [(40, 6), (6, 40), (400, 350)])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_principal_components_equal_scikit_learns(shape, container):
    X = np.random.default_rng(0).normal(size=shape) + 3
    variances, P = principal_components(container(X), 4)
    pca = PCA(4, svd_solver="full").fit(X)
    assert_allclose(variances, pca.explained_variance_)
    assert_allclose(np.abs(pca.components_ @ P), np.eye(4), atol=1e-7)


def test_components_stop_at_the_rank():
    assert principal_components(np.random.default_rng(0).normal(size=(4, 9)), 8)[1].shape == (9, 3)
    assert leading_eigenpairs(np.zeros((400, 400)), 2)[0].size == 0


def test_lanczos_finds_every_copy_of_a_repeated_eigenvalue():
    values = np.concatenate([np.full(8, 5.0), np.linspace(4.9, 0, 392)])
    assert_allclose(leading_eigenpairs(np.diag(values), 10)[0], values[:10])


@given(seeds, st.integers(4, 9))
def test_geodesic_flow_kernel_equals_its_integral(seed, d):
    rng = np.random.default_rng(seed)
    P, Q = (linalg.orth(rng.normal(size=(d, 3))) for _ in range(2))  # under 6 columns they meet
    path = geodesic(P, Q)
    for t, end in ((0, P), (1, Q)):
        assert_allclose(path.at(t) @ path.at(t).T, end @ end.T, atol=1e-6)
    nodes, weights = np.polynomial.legendre.leggauss(12)
    bases = [path.at((t + 1) / 2) for t in nodes]
    R = geodesic_flow_factor(path)
    integral = sum(w / 2 * B @ B.T for w, B in zip(weights, bases, strict=True))
    assert_allclose(R @ R.T, integral, atol=1e-10)


@pytest.mark.parametrize("r", [12, 320])
@pytest.mark.parametrize("diagonal", [False, True])
def test_pencil_equals_lapacks(r, diagonal):
    rng = np.random.default_rng(0)
    G, ridge, F = rng.normal(size=(r, 3)), rng.uniform(0.5, 2, r), rng.normal(size=(r - 2, r))
    B = np.diag(rng.uniform(size=r)) if diagonal else F.T @ F
    left = G @ G.T + np.diag(ridge)
    values, A = solve_pencil(G, ridge, B.diagonal() if diagonal else B, 5)
    assert_allclose(1 / values, linalg.eigvalsh(B, left)[::-1][:5])
    assert_allclose(left @ A, B @ A * values, atol=1e-8)
    assert_allclose(np.linalg.norm(A, axis=0), 1)


@given(seeds, st.integers(1, 40))
def test_eigenpairs_until_the_first_that_is_negative(seed, n):
    A = np.random.default_rng(seed).normal(size=(n, n))
    A += A.T
    values, V = eigenpairs_until(A, lambda all_values: int(np.sum(all_values > 0)))
    assert_allclose(values, [v for v in linalg.eigvalsh(A)[::-1] if v > 0], atol=1e-12)
    assert_allclose(A @ V, V * values, atol=1e-12)
    assert_allclose(V.T @ V, np.eye(len(values)), atol=1e-12)

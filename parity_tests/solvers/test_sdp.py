"""The spanning tree, the low-rank solvers and their bounds, against dense routes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist, squareform

from transduct.papers.space_adjustment import equations as eq
from transduct.papers.space_adjustment.estimator import find_links
from transduct.papers.space_adjustment.fast import FastRoute, factored_problem
from transduct.scale.spanning import adjacency, spanning_tree
from transduct.solvers import sdp
from transduct.solvers.tree_sdp import rooted

pytestmark = pytest.mark.paper("azimifar")
seeds = st.integers(0, 10**6)


def posed(seed, n=24, k=1, beta=1.0):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, 6)), np.append([0, 1], rng.integers(-1, 3, n - 2))
    X[-1] = X[0]
    return eq.Terms(np.arange(n) < n // 2, y, 5.0, 1.0, beta), find_links(FastRoute(1, 1, 0), X, k)


@given(seeds, st.integers(2, 150), st.sampled_from(["smooth", "tied", "clusters"]), st.booleans())
def test_spanning_tree_is_as_short_as_scipys(seed, n, kind, as_sparse):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (n, 2)).astype(float) if kind == "tied" else rng.normal(size=(n, 2))
    if kind == "clusters":
        X += 50 * rng.normal(size=(5, 2))[rng.integers(0, 5, n)]
    edges, d2 = spanning_tree(sparse.csr_array(X) if as_sparse else X)
    assert len(edges) == n - 1
    assert csgraph.connected_components(adjacency(edges, n), directed=False)[0] == 1
    D = squareform(pdist(X) + 1)  # SciPy takes 0 for no edge
    np.testing.assert_allclose(np.sqrt(d2) + 1, D[tuple(edges.T)], atol=1e-6)
    assert np.sum(np.sqrt(d2) + 1) == pytest.approx(csgraph.minimum_spanning_tree(D).sum())


def dense_Q(tree):
    """Return Q and the paths from the root, by inverting the tree's incidence matrix."""
    m = len(tree.d)
    steps = (np.eye(m) - np.eye(m)[tree.parent])[1:, 1:]
    paths = np.vstack([np.zeros(m - 1), np.linalg.inv(steps) * tree.d[1:]])
    return paths.T @ np.asarray(tree.M) @ paths, paths


@given(seeds, st.sampled_from([0.0, 0.5, 8.0]))
def test_the_sweeps_apply_and_test_the_dense_matrix(seed, beta):
    tree, _ = rooted(factored_problem(*posed(seed, beta=beta)))
    Q, rng = dense_Q(tree)[0], np.random.default_rng(seed)
    U, y = rng.normal(size=(len(tree.d), 2)), 30 * rng.normal(size=len(tree.d))
    np.testing.assert_allclose(tree.times_Q(U)[1:], Q @ U[1:], atol=1e-8)
    least = np.linalg.eigvalsh(Q - np.diag(y[1:]))[0]
    assert tree.proves(y + least - 1e-4) and not tree.proves(y + least + 1e-4)


def test_preconditioner_inverts_the_trees_part():
    tree, _ = rooted(factored_problem(*posed(0)))
    paths, rng, m = dense_Q(tree)[1], np.random.default_rng(0), len(tree.d)
    tension, G = rng.uniform(1, 2, m), rng.normal(size=(m, 2))
    hessian = 2 * (paths.T * np.maximum(tree.M.a, 0) @ paths + np.diag(tension[1:]))
    moved = tree.preconditioner(np.zeros((m, 2)), tension)(G)
    np.testing.assert_allclose(hessian @ moved[1:], G[1:], atol=1e-9)


@pytest.mark.parametrize(("k", "beta"), [(1, 0.2), (1, 3.0), (3, 1.0)])
def test_bounds_hold_against_an_interior_point_solver_even_when_stopped_early(k, beta):
    import cvxpy as cp

    terms, links = posed(1, k=k, beta=beta)
    problem = factored_problem(terms, links)
    C = cp.Variable((len(problem.mass),) * 2, PSD=True)
    cost = cp.Minimize(cp.trace(C @ np.asarray(problem.M)))
    best = cp.Problem(cost, [eq.squared_lengths(C, links.edges) == links.d2]).solve(cp.CLARABEL)
    for max_iter in (2, 10, 40, 20_000):
        found = FastRoute(1e-4, max_iter, 0).solve(terms, links)
        assert found.objective - found.gap * problem.size(found.objective) <= best + 1e-6 * abs(
            best
        )
    assert found.converged and found.objective == pytest.approx(best, rel=1e-3)
    assert found.gap <= (1e-4 if k == 1 else 0.05)


def test_lanczos_gives_the_dense_bound(monkeypatch):
    terms, links = posed(0, n=80, k=3)
    problem = factored_problem(terms, links)
    y = np.random.default_rng(0).normal(size=len(problem.d2))
    dense = sdp.dual_bound(problem, y)
    assert dense == pytest.approx(eq.dual_bound(np.asarray(problem.M), problem.mass, links, y))
    monkeypatch.setattr(sdp, "_DENSE_POINTS", 10)
    assert sdp.dual_bound(problem, y) == pytest.approx(dense, rel=1e-3)


@pytest.mark.parametrize("n", [9, 601])
def test_trace_bound_is_tight_on_a_line(n):
    x = np.arange(n, dtype=float)
    edges = np.column_stack([np.arange(n - 1), np.arange(1, n)])
    problem = sdp.DistanceSDP(None, np.ones(n), edges, np.ones(n - 1))
    assert sdp.trace_bound(problem) == pytest.approx(n * x.var())

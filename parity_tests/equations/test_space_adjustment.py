"""The equations of Azimifar et al., the printed problem's two failures, and the estimator."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import triu
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import kneighbors_graph
from sklearn.svm import SVC

from support import blobs, hidden, need
from transduct import SpaceAdjustment
from transduct.baselines import MMDE
from transduct.experiments.protocols.azimifar.splits import one_draw
from transduct.papers.space_adjustment import equations as eq
from transduct.papers.space_adjustment.estimator import find_links
from transduct.papers.space_adjustment.fast import FastRoute, factored_problem
from transduct.papers.space_adjustment.literal import LiteralRoute, printed_problem
from transduct.scale.spanning import adjacency

pytestmark = pytest.mark.paper("azimifar")
printed = partial(SpaceAdjustment.as_printed, n_components=None)


def links_of(X, n_neighbors=1):
    return find_links(FastRoute(1, 1, 0), X, n_neighbors)


def printed_edges(X, k=1):
    """Link each row to its k nearest, as the paper does."""
    graph = kneighbors_graph(X, k, mode="distance")
    graph = triu(graph.maximum(graph.T))
    return np.column_stack([graph.row, graph.col]), graph.data**2


def small(n=10, d=5, n_classes=2):
    """Overlapping classes, with two of the target rows labelled."""
    X, y, source = blobs(n_classes, n, d)
    X = X + 2 * np.random.default_rng(1).normal(size=X.shape)
    return X, hidden(y, source | (np.arange(2 * n) >= 2 * n - 2)), np.where(source, 1, -1)


def test_equation_5_is_equation_2_and_the_printed_4_rescales_it():
    Z, source = np.random.default_rng(0).normal(size=(9, 3)), np.arange(9) < 4
    assert np.trace(Z @ Z.T @ eq.domain_matrix(source)) == pytest.approx(eq.mean_gap(Z, source))
    Z -= Z.mean(axis=0)
    v = np.where(source, 1 / 4, -1 / 9)
    as_given = np.trace(Z @ Z.T @ np.outer(v, v))
    factor = ((1 / 4 + 1 / 9) / (1 / 4 + 1 / 5)) ** 2
    assert as_given == pytest.approx(factor * eq.mean_gap(Z, source))


def test_equation_8_sums_over_ordered_pairs():
    Z, y = np.random.default_rng(0).normal(size=(8, 3)), np.array([0, 1, -1, 0, 1, 1, -1, 2])
    total = sum(2 * pdist(Z[y == j], "sqeuclidean").sum() for j in range(3))
    assert eq.class_spread(Z @ Z.T, y) == pytest.approx(total)


@given(st.integers(0, 10**6), *[st.sampled_from([0.0, 0.3, 2.0])] * 3)
def test_both_costs_are_the_three_terms(seed, domain_weight, label_weight, beta):
    rng = np.random.default_rng(seed)
    y, source = np.append([0, 1], rng.integers(-1, 3, 10)), np.arange(12) < 5
    links = links_of(rng.integers(0, 3, (12, 2)).astype(float))
    terms = eq.Terms(source, y, domain_weight, label_weight, beta)
    problem = factored_problem(terms, links)
    points = rng.normal(size=(len(problem.mass), 2))
    Z = problem.centred(points)[links.point]
    within = sum(pdist(Z[y == j], "sqeuclidean").sum() for j in range(3))
    expected = domain_weight * eq.mean_gap(Z, source) + label_weight * within - beta * np.sum(Z**2)
    assert np.trace(Z @ Z.T @ eq.cost_matrix(terms)) == pytest.approx(expected, abs=1e-9)
    assert problem.objective(points) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("beta", "epsilon", "code"), [(0, 1, 1), (5, 0, 2), (0, 0, 0)])
def test_printed_problem_is_infeasible_or_unbounded(beta, epsilon, code):
    X, y, domain = small(6)
    edges, d2 = printed_edges(X)
    assert d2.min() > 2 * epsilon
    assert connected_components(adjacency(edges, len(X)), directed=False)[0] > 1
    M = eq.cost_matrix(eq.Terms(domain > 0, y, 1, 1, beta))
    assert printed_problem(M, edges, d2, epsilon).problem == code


@pytest.mark.parametrize("k", [1, 3])
def test_repaired_links_contain_the_printed_ones(k):
    X = small(20)[0]
    links = links_of(X, k)
    assert set(map(tuple, printed_edges(X, k)[0])) <= set(map(tuple, np.sort(links.edges)))
    np.testing.assert_allclose(eq.squared_lengths(X @ X.T, links.edges), links.d2)


@pytest.mark.parametrize(
    ("make", "parameters", "n_classes"),
    [
        (SpaceAdjustment, {}, 2),
        (SpaceAdjustment.as_printed, {}, 3),
        (printed, {"whiten": True, "normalize_input": True}, 2),
        (printed, {"beta": 0.1}, 3),
        (printed, {"n_neighbors": 2}, 2),
        (printed, {"n_neighbors": 3, "domain_weight": 50}, 3),
        (printed, {"epsilon": 0.5}, 2),
        (MMDE, {}, 2),
    ],
)
def test_the_routes_agree(make, parameters, n_classes):
    X, y, domain = small(n_classes=n_classes)
    fast = make(**parameters).fit(X, y, domain)
    literal = make(solver="literal", tol=1e-4, **parameters).fit(X, y, domain)
    assert fast.objective_ == pytest.approx(literal.objective_, rel=1e-3)
    assert max(fast.constraint_residual_, literal.constraint_residual_) <= 1e-3
    assert abs(literal.duality_gap_) <= 1e-3
    assert fast.objective_ - fast.duality_gap_ * abs(fast.objective_) <= literal.objective_ * 0.9999
    np.testing.assert_array_equal(fast.transduction_, literal.transduction_)
    np.testing.assert_array_equal(fast.predict(X + 0.1), literal.predict(X + 0.1))


@pytest.mark.parametrize("k", [1, 3, 60])
def test_the_routes_find_the_same_links_among_repeated_rows(k):
    X = small(20)[0][np.arange(55) % 40]
    fast, literal = links_of(X, k), find_links(LiteralRoute(1, 1), X, k)
    np.testing.assert_array_equal(fast.point, literal.point)
    ours, scipys = (
        dict(zip(map(frozenset, links.edges), links.d2, strict=True)) for links in (fast, literal)
    )
    assert ours == pytest.approx(scipys)


def test_variance_alone_straightens_a_curve():
    angle = np.cumsum(np.linspace(0.1, 0.2, 30))
    X, y = np.column_stack([np.cos(angle), np.sin(angle)]), np.r_[0, [-1] * 28, 1]
    model = printed(beta=3, beta_scale="absolute", domain_weight=0, tol=1e-7).fit(X, y)
    along = np.cumsum(np.r_[0, np.linalg.norm(np.diff(X, axis=0), axis=1)])
    np.testing.assert_allclose(pdist(model.embedding_), pdist(along[:, None]), atol=1e-3)
    assert model.objective_ == pytest.approx(-3 * 30 * along.var())
    shortened = np.cumsum(np.r_[0, np.sqrt(np.diff(along) ** 2 - 2 * 0.004)])
    model.set_params(epsilon=0.004).fit(X, y)
    assert model.objective_ == pytest.approx(-3 * 30 * shortened.var())


def test_all_neighbours_freeze_the_rows_and_leave_the_svm():
    X, y, domain = small(d=3)
    model = printed(n_neighbors=19, tol=1e-5).fit(X, y, domain)
    np.testing.assert_allclose(pdist(model.embedding_), pdist(X), rtol=1e-2)
    svm = SVC(gamma=1 / X.var(axis=0).sum()).fit(X[y >= 0], y[y >= 0])
    np.testing.assert_allclose(model.fitted_scores_, svm.decision_function(X), atol=1e-2)


def test_components_are_kernel_pca_and_epsilon_restores_the_distances():
    X, y, domain = small()
    whole = printed(beta=0.1, epsilon=0.0).fit(X, y, domain).embedding_
    C = whole @ whole.T + 0.7 * (np.eye(20) - 1 / 20)
    expected = KernelPCA(2, kernel="precomputed").fit_transform(C)
    np.testing.assert_allclose(
        abs(eq.principal_components(whole, 2, 0.7)), abs(expected), atol=1e-6
    )
    Z = printed(epsilon=0.5).fit(X, y, domain).embedding_
    links = links_of(X)
    assert (eq.squared_lengths(Z @ Z.T, links.edges) <= links.d2 + 1e-9).all()
    with pytest.raises(ValueError, match="no room"):
        printed(epsilon=1e-9).fit(np.vstack([X, X[:1]]), np.append(y, -1))


def test_beta_is_relative_to_the_class_size():
    X, y, domain = small()
    relative = printed(beta=0.5).fit(X, y, domain)
    absolute = printed(beta=3.0, beta_scale="absolute").fit(X, y, domain)
    assert relative.beta_ == 3 and relative.objective_ == absolute.objective_


def test_mmde_ignores_the_labels():
    X, y, domain = small()
    other = np.where(y >= 0, np.arange(20) // 3 % 2, -1)
    np.testing.assert_array_equal(
        *(MMDE(shrinkage=0).fit(X, v, domain).embedding_ for v in (y, other))
    )


def test_unseen_rows_take_the_harmonic_value_and_seen_rows_their_own():
    X, y, domain = small()
    model = printed(n_harmonic=20).fit(X, y, domain)
    np.testing.assert_allclose(model.decision_function(X), model.fitted_scores_)
    query, width = X[:2].mean(axis=0), np.sqrt(links_of(X).d2).mean()
    w = np.exp(-((X - query) ** 2).sum(axis=1) / (2 * width**2))
    assert model.decision_function([query])[0] == pytest.approx(w @ model.fitted_scores_ / w.sum())
    np.testing.assert_allclose(model.transform([query])[0], w @ model.embedding_ / w.sum())


@pytest.mark.parametrize("parameters", [{}, {"n_neighbors": 3}, {"solver": "literal"}])
def test_stopping_early_warns_with_the_gap(parameters):
    with pytest.warns(ConvergenceWarning, match="residual of .* gap of"):
        printed(beta=0.1, max_iter=5, **parameters).fit(*small())


def test_literal_route_refuses_what_scs_cannot_solve():
    with pytest.raises(ValueError, match=r'at most 150 distinct rows.*solver="auto"'):
        printed(solver="literal").fit(*small(76))


@pytest.mark.parametrize(
    ("task", "data", "k"),
    [
        ("two Gaussians", (), 1),
        ("Breast cancer", ("breast_cancer_wisconsin",), 1),
        ("D3", ("landmine",), 1),
        ("W->D", ("office_caltech_surf",), 1),
        ("SA-Heart", ("saheart",), 5),
    ],
)
def test_real_problems_are_solved(task, data, k):
    need(*data)
    X, y, labeled, source = one_draw(task, 30, 0)[:4]
    model = printed(n_neighbors=k).fit(X, hidden(y, labeled), np.where(source, 1, -1))
    links, Z = links_of(X, k), model.embedding_
    i, j = np.unique(links.point, return_index=True)[1][links.edges].T
    kept, given = (((V[i] - V[j]) ** 2).sum(axis=1) for V in (Z, X))
    residual = np.linalg.norm(kept - given) / np.linalg.norm(given)
    assert residual <= 1e-3 and residual == pytest.approx(model.constraint_residual_, abs=1e-6)
    assert k > 1 or model.duality_gap_ <= 1e-2

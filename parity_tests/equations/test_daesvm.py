"""DAESVM's equations, its two routes and its ensemble, each by an independent route."""

import numpy as np
import pytest
from scipy import linalg
from sklearn.datasets import make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from support import blobs, hidden, need
from transduct import DAESVM
from transduct.baselines import ExemplarSVM
from transduct.blocks.kernels import Kernel, make_kernel
from transduct.datasets.domains import load_task
from transduct.papers.daesvm import equations as eq
from transduct.papers.daesvm.ensemble import draw_exemplars
from transduct.papers.daesvm.literal import LiteralRoute

pytestmark = pytest.mark.paper("he2018")
SOLVERS = ["auto", "literal"]


def clouds(n=160, d=12, seed=0):
    X, y = make_classification(n, d, n_informative=5, n_classes=3, random_state=seed)
    source = np.arange(n) < n // 2
    return X + 0.4 * ~source[:, None], y, source


def setting(X, y, source, solver, i=0, **changes):
    """Return a route, the parameters, an exemplar, the plain kernel, and the map of M to K's."""
    kernel, model = make_kernel(X, "rbf", "scale"), DAESVM(solver=solver)
    route = model._route(kernel, X)
    p = eq.Parameters(m=8, C1=3.0, C2=0.03, lam=2.0, mu=0.7, sign=1.0)._replace(**changes)
    U = np.eye(len(X)) if solver == "literal" else route.eigen.U
    return route, p, model._exemplar(i, y, ~source), kernel(X), U


def objective(p, K, exemplar, M, a):
    return eq.machine(p, M, exemplar.v @ K @ M, a @ K @ M, a).objective


def second_round(route, p, exemplar):
    problem = route.construct(p, exemplar)
    a = route.svm(problem, route.transformation(problem, 0 * exemplar.y)).a
    return problem, a, route.transformation(problem, a)


def check_eigenproblem(route, p, exemplar, K, U):
    _, a, M = second_round(route, p, exemplar)
    M, n = U @ M, len(K)
    B = K @ (np.eye(n) - 1 / n) @ K
    L = np.outer(exemplar.v, exemplar.v)
    A = p.mu * np.eye(n) + K @ (p.lam * L + p.sign * np.outer(a, a) / 2) @ K
    nu = np.diag(M.T @ A @ M)
    assert np.abs(M.T @ B @ M - np.eye(p.m)).max() < 1e-8
    assert linalg.norm(A @ M - B @ M * nu) < 1e-8 * linalg.norm(A @ M)
    return nu, A, B


def test_mmd_vector_measures_both_distances_to_the_target_mean():
    X, y, source = clouds()
    v = eq.mmd_vector(3, y, ~source)
    centre = X[~source].mean(axis=0)
    expected = (X[3] - centre) + (X[source & (y != y[3])].mean(axis=0) - centre)
    np.testing.assert_allclose(v @ X, expected)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("sign", "mu"), [(1, 0.7), (-1, 0.7), (1, 1e-3), (-1, 1e-3), (1, 1e3)])
def test_m_meets_its_constraint_and_has_the_least_eigenvalues(solver, sign, mu):
    nu, A, B = check_eigenproblem(*setting(*clouds(), solver, sign=sign, mu=mu))
    every = linalg.eigvals(A, B).real  # by the QZ algorithm, which needs nothing definite
    np.testing.assert_allclose(nu, np.sort(every[np.abs(every) < 1e9 * mu])[:8], rtol=1e-6)
    if mu < 0.01:
        assert np.sign(nu[0]) == sign


@pytest.mark.parametrize(
    "X",
    [
        make_moons(160, noise=0.1, random_state=0)[0],
        np.eye(160),
        np.repeat(clouds(16)[0], 10, axis=0),
        np.column_stack([f(np.arange(160) * np.pi / 80) for f in (np.cos, np.sin)]),
    ],
    ids=["a steep spectrum", "a flat one", "repeated rows", "double eigenvalues"],
)
def test_fast_eigenproblem_on_awkward_spectra(X):
    check_eigenproblem(*setting(X, *clouds()[1:], "auto", m=5))


@pytest.mark.parametrize("solver", SOLVERS)
def test_eigenproblem_on_dslr_to_webcam(solver):
    need("office_caltech_surf")
    check_eigenproblem(*setting(*load_task("office_caltech_surf", "D->W"), solver, m=30))


@pytest.mark.parametrize("sign", [1, -1])
def test_m_minimises_the_objective_among_feasible_neighbours(sign):
    route, p, exemplar, K, _ = setting(*clouds(), "literal", sign=sign)
    _, a, M = second_round(route, p, exemplar)
    least = objective(p, K, exemplar, M, a)
    for nudge in 1e-5 * np.random.default_rng(0).normal(size=(5, *M.shape)):
        for other in (M + nudge, M - nudge):
            other = other @ linalg.inv(linalg.cholesky(other.T @ eq.scatter_matrix(K) @ other))
            assert objective(p, K, exemplar, other, a) > least


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("C1", "C2"), [(3.0, 0.03), (0.1, 0.001), (2.0, 0.1), (1.0, 0.001)])
def test_svm_step_is_scikit_learns_svm_on_the_embedded_rows(solver, C1, C2):
    route, p, exemplar, K, U = setting(*clouds(400), solver, i=2, C1=C1, C2=C2)
    problem, _, M = second_round(route, p, exemplar)
    w = route.svm(problem, M).w
    Z, used = np.sqrt(400 / 8) * K @ U @ M, exemplar.y != 0
    svm = SVC(kernel="linear", class_weight={1: C1, -1: C2}, tol=1e-8)
    f = svm.fit(Z[used], exemplar.y[used]).decision_function(Z)
    assert np.std(K @ U @ w - f) < 0.005 * np.std(f)
    assert route.spread(problem, w) == pytest.approx(np.std(f), rel=0.005)


def test_joint_rounds_descend_and_both_routes_agree():
    paths = {}
    for solver in SOLVERS:
        route, p, exemplar, K, U = setting(*clouds(), solver)
        problem, a, paths[solver] = route.construct(p, exemplar), np.zeros(160), []
        for _ in range(4):
            M = route.transformation(problem, a)
            paths[solver].append(objective(p, K, exemplar, U @ M, a))
            a, _, value = route.svm(problem, M)
            paths[solver].append(value)
    assert np.diff(paths["auto"]).max() < 1e-5 and paths["auto"][2] < paths["auto"][1] - 0.01
    np.testing.assert_allclose(paths["auto"], paths["literal"], rtol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("coupling", eq.SIGNS)
def test_routes_give_the_same_scores_on_seen_and_unseen_rows(coupling):
    X, y, source = clouds(100)
    fast, literal = (
        DAESVM(10, coupling=coupling, solver=s, max_iter=2).fit(X, hidden(y, source))
        for s in SOLVERS
    )
    np.testing.assert_allclose(fast.objective_, literal.objective_, rtol=1e-5)
    np.testing.assert_allclose(fast.fitted_scores_, literal.fitted_scores_, atol=2e-3)
    np.testing.assert_allclose(fast.decision_function(X), fast.fitted_scores_, atol=1e-9)
    np.testing.assert_allclose(*(m.decision_function(X + 0.3) for m in (fast, literal)), atol=2e-3)


def test_pseudo_labels_come_from_an_svm_or_from_the_caller():
    X, y, source = clouds(100)
    model = DAESVM(5, gamma=0.05).fit(X, hidden(y, source))
    svm = OneVsRestClassifier(SVC(gamma=0.05, tol=1e-6)).fit(X[source], y[source])
    np.testing.assert_array_equal(model.pseudo_labels_, np.where(source, y, svm.predict(X)))

    refined = DAESVM(5, gamma=0.05, n_refinements=1).fit(X, hidden(y, source))
    given = DAESVM(5, gamma=0.05).fit(X, hidden(y, source), pseudo_labels=model.fitted_labels_)
    np.testing.assert_array_equal(refined.pseudo_labels_, model.transduction_)
    np.testing.assert_allclose(refined.fitted_scores_, given.fitted_scores_)
    assert np.abs(refined.fitted_scores_ - model.fitted_scores_).max() > 1e-3
    for wrong, words in [(y[1:], "each of the 100 rows"), (y + 5, r"\[50\] is none of")]:
        with pytest.raises(ValueError, match=words):
            DAESVM().fit(X, hidden(y, source), pseudo_labels=wrong)


def test_class_scores_by_hand():
    P = np.array([[0.9, 0.1, 0.5, 0.6, 0.8]])
    np.testing.assert_allclose(eq.class_scores(P, np.array([0, 0, 0, 1, 0]), 2), [[0.85, 0.6]])


def test_outputs_are_standardised_and_the_explanation_adds_up_to_the_score():
    X, y, source = clouds(100)
    names = np.array(["ant", "bee", "cat"], dtype=object)[y]
    model = DAESVM(10, calibration="plain").fit(X[::-1], np.where(source, names, None)[::-1])
    P = model.exemplar_probabilities(X)
    logits = np.log(P / (1 - P))
    np.testing.assert_allclose([logits.mean(axis=0) + 1, logits.std(axis=0)], 1, atol=1e-6)

    why = model.explain(X[-20:])
    assert why["label"].tolist() == names[::-1][why["exemplar"]].tolist()
    assert why.groupby("row")["label"].first().tolist() == model.predict(X[-20:]).tolist()
    scores = model.decision_function(X[-20:]).max(axis=1)
    np.testing.assert_allclose(why.groupby("row")["probability"].mean(), scores)


def test_a_class_with_one_exemplar_is_explained_by_it_alone():
    X, y, _ = blobs(3)
    why = DAESVM(3).fit(X, hidden(y, np.arange(80) < 3)).explain(X[:3])
    assert why["exemplar"].tolist() == [0, 1, 2]


def test_each_target_gets_exemplars_of_its_own():
    X, y, source = clouds(80)
    domains = np.where(source, 1, -1 - np.arange(80) % 2)
    several = DAESVM(5).fit(X, hidden(y, source), sample_domain=domains)
    rows = domains != -2
    alone = DAESVM(5).fit(X[rows], hidden(y, source)[rows])
    np.testing.assert_allclose(several.fitted_scores_[domains == -1], alone.fitted_scores_[40:])


def test_jobs_change_nothing_and_the_bar_counts_exemplars(capsys):
    from joblib import parallel_config

    X, y, source = clouds(120)
    alone = DAESVM(5).fit(X, hidden(y, source))
    assert not capsys.readouterr().err
    with parallel_config("threading"):
        shared = DAESVM(5, n_jobs=2, verbose=True).fit(X, hidden(y, source))
    assert "60/60" in capsys.readouterr().err
    np.testing.assert_allclose(shared.fitted_scores_, alone.fitted_scores_)


def test_stopping_early_warns_and_equal_rows_are_refused():
    X, y, source = clouds(60)
    with pytest.warns(ConvergenceWarning, match="of 30 exemplars.*Raise max_iter"):
        DAESVM(5, max_iter=1).fit(X, hidden(y, source))
    with pytest.raises(ValueError, match="tells no rows apart"):
        DAESVM().fit(np.ones_like(X), hidden(y, source))


def test_the_literal_route_refuses_what_cannot_fit():
    X = np.arange(300_000.0)[:, None]
    with pytest.raises(MemoryError, match="n_landmarks"):
        LiteralRoute(Kernel("rbf"), X)


def test_sample_of_exemplars_keeps_proportions_and_rare_classes():
    y = np.repeat([-1, 0, 1, 2], [50, 600, 300, 1])
    assert np.bincount(y[draw_exemplars(y, 91, 0)]).tolist() == [60, 30, 1]
    assert np.bincount(y[draw_exemplars(y, 1, 0)]).tolist() == [1, 1, 1]


def test_nystroem_features_on_every_distinct_row_are_exact():
    X, y, source = (np.repeat(v, 8, axis=0) for v in clouds(24))
    exact, factored = (
        DAESVM(5, n_landmarks=k, max_exemplars=20).fit(X, hidden(y, source)) for k in (None, 191)
    )
    np.testing.assert_allclose(
        *(m.decision_function(X + 0.1) for m in (exact, factored)), atol=2e-3
    )


def test_nystroem_features_cost_at_most_a_point_and_approximations_are_reported():
    X, y, source = (v[400:] for v in load_task("bundled_digits", "sharp->blurred"))
    exact, rough = (DAESVM(n_landmarks=k).fit(X, hidden(y, source)) for k in ("auto", 250))
    assert exact.approximation_ is None and "250 of 700 rows" in rough.approximation_
    assert rough.score(X[200:], y[200:]) >= exact.score(X[200:], y[200:]) - 0.01
    assert "20 of 200" in DAESVM(max_exemplars=20).fit(X, hidden(y, source)).approximation_


def test_the_printed_exemplar_by_hand():
    labels, target = np.array([0, 0, 1, 1, 0, 1]), np.arange(6) >= 4
    rows, y, v = DAESVM.as_printed()._exemplar(1, labels, target)
    assert rows.tolist() == [1, 2, 3, 4, 5] and y.tolist() == [1, -1, -1, 1, -1]
    assert v.tolist() == [1, 0.5, 0.5, -1, -1]
    assert DAESVM()._exemplar(1, labels, target).y.tolist() == [0, 1, -1, -1, 0, -1]
    P = np.array([[0.9, 0.5, 0.6]])
    np.testing.assert_allclose(eq.class_scores(P, np.array([0, 1, 1]), 2, "sum"), [[0.9, 1.1]])


@pytest.mark.parametrize(
    ("n", "changes"),
    [
        (130, {}),
        (130, {"target_positives": False}),
        (60, {"shared_kernel": True}),
        (60, {"C1": 10, "C2": 1, "max_iter": 1, "tol": 2}),  # many negatives leave the margin
        (24, {}),
    ],
)
def test_the_routes_agree_as_printed(n, changes):
    X, y, source = clouds(n)
    fast, literal = (
        DAESVM.as_printed(solver=s, **changes).fit(X, hidden(y, source)) for s in SOLVERS
    )
    np.testing.assert_allclose(fast.objective_, literal.objective_, rtol=1e-5)
    np.testing.assert_allclose(*(m.decision_function(X + 0.1) for m in (fast, literal)), atol=1e-3)


@pytest.mark.parametrize("estimator", [DAESVM, ExemplarSVM])
@pytest.mark.parametrize(
    ("sizes", "far", "n_columns"),
    [
        ([190, 10], 0, 3),
        ([570, 30], 0, 20),
        ([15, 15], 0, 5),
        ([50, 50], 40, 2),
        ([40, 40], 200, 9),
    ],
)
def test_the_defaults_solve_uneven_small_and_far_flung_problems(estimator, sizes, far, n_columns):
    rng, y = np.random.default_rng(3), np.repeat([0, 1], sizes)
    X = rng.normal(size=(len(y) + far, n_columns))
    X[: len(y), 0] += 15 * y
    X[len(y) :] += 1000
    labels = np.full(len(X), -1)
    labels[:3], labels[sizes[0] : sizes[0] + 3] = 0, 1
    right = estimator(unlabeled=-1).fit(X, labels).transduction_[: len(y)] == y
    assert min(right[y == 0].mean(), right[y == 1].mean()) >= 0.95

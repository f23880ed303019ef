"""pin-TSVM and its baselines against closed forms, cvxpy, LIBSVM and each other."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from transduct import PinTSVM
from transduct.baselines import TSVM, RampTSVM
from transduct.datasets import draw_labeled, hide_labels, load_table
from transduct.inputs import LabelWarning
from transduct.matlab import svmpredict, svmtrain, zscore
from transduct.papers.pin_tsvm import equations as eq
from transduct.papers.pin_tsvm import gram
from transduct.scale import policy

pytestmark = pytest.mark.paper("singla2021")
unsettled = pytest.mark.filterwarnings("ignore:CCCP had not settled")


def pinball_by_cases(z, tau, s):
    return np.select([z <= 1, z <= 1 + s], [1 - z, tau * (z - 1)], tau * s)


def ramp_by_cases(z, s):
    return np.clip(1 - z, 0, 1 - s)


PINBALL, RAMP = partial(pinball_by_cases, tau=0.7, s=0.4), partial(ramp_by_cases, s=-0.3)
#: Each method, with its losses of a labelled and of an unlabelled sample written out by cases.
METHODS = {
    "pin": (partial(PinTSVM, tau=0.7, s=0.4), PINBALL, PINBALL),
    "pin-ramp": (partial(PinTSVM, tau=0.7, s=0.4, unlabeled_loss="ramp"), PINBALL, RAMP),
    "tsvm": (TSVM, lambda z: np.maximum(1 - z, 0), RAMP),
    "ramp": (RampTSVM, RAMP, RAMP),
}
every_method = pytest.mark.parametrize("method", METHODS)


def overlapping(n=60, seed=0, d=3):
    """Two unequal classes off the origin; the first half is labelled, the rest NaN."""
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 3, 1.0, -1.0)
    return rng.normal(size=(n, d)) + 0.7 * y[:, None] + 2, hide_labels(y, np.arange(n) < n // 2)


@given(st.floats(0, 1), st.floats(0.01, 3))
def test_losses_match_their_cases(tau, s):
    z = np.linspace(-5, 5, 201)
    assert eq.truncated_pinball(tau, s)(z) == pytest.approx(pinball_by_cases(z, tau, s))
    assert eq.ramp(-tau)(z) == pytest.approx(ramp_by_cases(z, -tau))


@given(st.integers(0, 1000))
def test_the_bound_lies_above_the_objective_and_touches_it(seed):
    X, y = overlapping(20, seed)
    problem = eq.pose(np.nan_to_num(y), 2, 0.3, eq.truncated_pinball(0.7, 0.4), eq.ramp(-0.3), 0.5)
    w = np.random.default_rng(seed).normal(size=3)
    thetas = [eq.plane(X, scale * w, 0.1) for scale in (1, 1.001, 0.999, 3, -1)]
    beta = eq.tangent(problem, thetas[0].f)
    gaps = [eq.convex_bound(problem, beta, t) - eq.objective(problem, t) for t in thetas]
    assert min(gaps) == pytest.approx(gaps[0])


@every_method
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n", [60, 210])  # past 200 rows the linear kernel takes the low-rank route
def test_the_dual_descends_keeps_the_balance_and_agrees_with_quadprog(method, kernel, n):
    X, y = overlapping(n)
    make = partial(METHODS[method][0], C=2, C_star=0.4, kernel=kernel, max_iter=30)
    make = partial(make, class_shares="labeled")
    fast, literal = make().fit(X, y), make(solver="literal").fit(X, y)
    for model in (fast, literal):
        J = model.objective_history_
        assert model.converged_ and (np.diff(J) <= 1e-6 * J[0]).all()
        f = model.decision_function(X)
        assert f[np.isnan(y)].mean() == pytest.approx(np.nanmean(y), abs=1e-6)
        np.testing.assert_allclose(f, model.fitted_scores_, atol=1e-8)
    np.testing.assert_allclose(fast.objective_history_, literal.objective_history_, rtol=1e-4)
    np.testing.assert_allclose(fast.fitted_scores_, literal.fitted_scores_, atol=2e-3)


@every_method
def test_the_answer_is_a_local_minimum_of_the_objective_written_by_cases(method):
    X, y = overlapping()
    make, labeled_loss, unlabeled_loss = METHODS[method]
    model = make(C=2, C_star=0.4, kernel="linear", max_iter=30, tol=1e-7).fit(X, y)

    def J(w):
        f = (X - X[30:].mean(axis=0)) @ w + y[:30].mean()
        both_signs = unlabeled_loss(f[30:]) + unlabeled_loss(-f[30:])
        return w @ w / 2 + 2 * labeled_loss(y[:30] * f[:30]).sum() + 0.4 * both_signs.sum()

    w, nudges = model.coef_[0], 1e-4 * np.random.default_rng(0).normal(size=(200, 3))
    assert model.objective_ == pytest.approx(J(w))
    assert min(J(w + nudge) for nudge in nudges) > J(w)


@unsettled
def test_the_first_round_solves_the_primal_bound_as_cvxpy_does():
    import cvxpy as cp

    X, y = overlapping()
    start = svmpredict(y[:30].repeat(2), X, svmtrain(y[:30], X[:30], "-t 0 -c 2 -e 1e-8"))[2][:, 0]
    rows, signs = np.r_[0:60, 30:60], np.r_[y[:30], np.ones(30), -np.ones(30)]
    C = np.repeat([2, 0.4], [30, 60])
    w, b = cp.Variable(3), cp.Variable()
    z, beta = cp.multiply(signs, X[rows] @ w + b), 0.7 * C * (signs * start[rows] < 1.4)
    bound = cp.sum_squares(w) / 2 + 1.7 * C @ cp.pos(1 - z) + beta @ z
    cp.Problem(cp.Minimize(bound), [cp.mean(X[30:] @ w) + b == y[:30].mean()]).solve(cp.CLARABEL)
    for route, atol in [({"kernel": "linear"}, 1e-4), ({"formulation": "primal"}, 0.02)]:
        model = METHODS["pin"][0](C=2, C_star=0.4, max_iter=1, **route).fit(X, y)
        np.testing.assert_allclose(model.coef_[0], w.value, atol=atol)


@pytest.mark.parametrize(
    ("route", "options", "n", "atol"),
    [
        ({"gamma": 0.5}, "-t 2 -g 0.5", 60, 1e-3),
        ({"gamma": 0.5, "solver": "literal"}, "-t 2 -g 0.5", 60, 1e-3),
        ({"kernel": "linear"}, "-t 0", 60, 1e-3),
        ({"kernel": "linear"}, "-t 0", 500, 1e-3),
        ({"formulation": "primal"}, "-t 0", 500, 0.2),
    ],
)
def test_tau_0_with_no_unlabelled_rows_is_svmtrain(route, options, n, atol):
    X, y = (part[: n // 2] for part in overlapping(n))
    with pytest.warns(LabelWarning, match="supervised special case"):
        model = PinTSVM(2, tau=0, **route).fit(X, y)
    expected = svmpredict(y, X, svmtrain(y, X, f"{options} -c 2 -e 1e-8"))[2][:, 0]
    np.testing.assert_allclose(model.decision_function(X), expected, atol=atol)


@unsettled
def test_the_primal_is_within_a_point_of_the_linear_dual():
    X, y = load_table("wdbc")
    X, gaps = zscore(X), []
    for seed in range(4):
        labeled = draw_labeled(y, 313, seed)
        dual, primal = (
            PinTSVM(C_star=0.1, kernel="linear", formulation=name).fit(X, hide_labels(y, labeled))
            for name in ("dual", "primal")
        )
        assert primal.objective_ == pytest.approx(dual.objective_, rel=0.02)
        assert primal.decision_function(X[~labeled]).mean() == pytest.approx(
            2 * y[labeled].mean() - 1
        )
        gaps.append(primal.score(X[~labeled], y[~labeled]) - dual.score(X[~labeled], y[~labeled]))
    assert abs(np.mean(gaps)) <= 0.01


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_primal_reaches_the_dual_on_columns_of_unlike_scales(container):
    X, y = overlapping(300, d=6)
    X = X * np.geomspace(0.3, 3000, 6)
    dual, primal = PinTSVM(kernel="linear").fit(X, y), PinTSVM(formulation="primal")
    assert primal.fit(container(X), y).objective_ == pytest.approx(dual.objective_, rel=0.01)


@every_method
def test_both_primal_routes_reach_the_duals_objective(method):
    X, y = overlapping()
    make = partial(METHODS[method][0], C=0.2, C_star=0.05, kernel="linear", max_iter=50)
    expected = make().fit(X - 2, y).objective_
    for solver in ("auto", "literal"):
        model = make(formulation="primal", solver=solver).fit(X - 2, y)
        assert model.objective_ == pytest.approx(expected, rel=0.02)


def test_the_primal_takes_the_same_steps_on_sparse_rows():
    X, y = overlapping(d=20)
    X[X < 2.5] = 0
    on_dense, on_sparse = (
        TSVM(formulation="primal").fit(rows, y) for rows in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(on_sparse.coef_, on_dense.coef_, atol=1e-8)


def test_large_features_cost_the_low_rank_route_no_digits():
    X, y = overlapping(300)
    plain = TSVM(1e4, kernel="linear").fit(X, y)
    large = TSVM(1, kernel="linear").fit(100 * X + 1e6, y)  # the same problem in other units
    np.testing.assert_allclose(large.fitted_scores_, plain.fitted_scores_, atol=1e-3)


def test_precomputed_and_on_demand_kernels_give_the_stored_ones_answer(monkeypatch):
    X, y = overlapping()
    make, queries = partial(TSVM, 2, gamma=0.5), X[::5] + 0.3
    expected = make().fit(X, y).decision_function(queries)
    model = make(kernel="precomputed").fit(rbf_kernel(X, gamma=0.5), y)
    found = model.decision_function(rbf_kernel(queries, X, gamma=0.5))
    np.testing.assert_allclose(found, expected, atol=1e-3)
    monkeypatch.setattr(gram, "CCCP_ROUNDS", policy.Work(0, copies=1, cached=True))
    np.testing.assert_allclose(make().fit(X, y).decision_function(queries), expected, atol=5e-3)


def test_several_classes_go_one_against_the_rest():
    X, _ = overlapping()
    y, labeled = np.arange(60) % 3, np.arange(60) < 30
    make = partial(PinTSVM, class_shares="labeled", gamma="scale")
    scores = make().fit(X, hide_labels(y, labeled)).fitted_scores_
    for j in range(3):
        alone = make().fit(X, hide_labels(1 * (y == j), labeled))
        np.testing.assert_allclose(scores[:, j], alone.fitted_scores_)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [({"max_iter": 1}, "CCCP"), ({"formulation": "primal", "max_epochs": 1}, "SGD")],
)
def test_stopping_early_warns(parameters, words):
    with pytest.warns(ConvergenceWarning) as caught:
        TSVM(5, **parameters).fit(*overlapping())
    assert any(words in str(warning.message) for warning in caught)


def test_impossible_requests_are_named():
    X, y = overlapping()
    with pytest.raises(ValueError, match="primal is linear"):
        PinTSVM(formulation="primal", kernel="rbf").fit(X, y)
    with pytest.raises(ValueError, match="coef_init"):
        PinTSVM().fit(X, y, coef_init=np.ones(3))
    with pytest.raises(ValueError, match="indefinite"):
        PinTSVM(kernel="precomputed").fit(-X @ X.T, y)

"""JTELM: its closed forms against the objectives as sums over rows, and route against route."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.class_weight import compute_sample_weight

from stationarity import assert_stationary
from support import hidden, need
from transduct import JTELM
from transduct.blocks.hidden import draw_layer
from transduct.datasets import load_task
from transduct.papers.jtelm import equations as eq
from transduct.papers.jtelm import fast
from transduct.scale import hidden as hidden_module
from transduct.scale import memory
from transduct.scale.hidden import HiddenRows
from transduct.solvers.ridge import RidgeSystem, ridge

pytestmark = pytest.mark.paper("zang2023")

SETTINGS = {"C": 0.7, "alpha": 0.4, "gamma": 3.0, "delta": 5.0, "n_nodes": 12}


def shifted(seed=0, c=3, s=45, t=35):
    """Overlapping classes of unequal sizes, and a shifted target."""
    rng = np.random.default_rng(seed)
    y = np.r_[np.arange(c), rng.binomial(c - 1, 0.4, s + t - c)]
    X = 2 * np.eye(c, 5)[y] + rng.normal(size=(s + t, 5))
    X[s:] += 0.6
    return X, y, np.arange(s + t) < s


def cdma(Fs, ys, Ft, yt):
    """Each row's squared distance to its class's mean in the other domain, summed."""
    total = 0.0
    for F, y, G, z in ((Fs, ys, Ft, yt), (Ft, yt, Fs, ys)):
        for f, j in zip(F, y, strict=True):
            others = G[z == j] if (z == j).any() else F[y == j]
            total += np.sum((f - others.mean(axis=0)) ** 2)
    return total


@pytest.mark.parametrize("solver", ["auto", "literal"])
@pytest.mark.parametrize(
    ("alignment", "marginal", "balanced"),
    [("orthonormal", 0, True), ("raw", 0.6, False), ("raw", 0, True), (None, 1, True)],
)
def test_both_weights_zero_their_objectives_gradients(solver, alignment, marginal, balanced):
    X, y, source = shifted()
    model = JTELM(
        **SETTINGS, solver=solver, alignment=alignment, marginal=marginal, balanced=balanced
    ).fit(X, hidden(y, source))
    assert model.n_iter_ > 1
    H = expit(X @ model.hidden_layer_.W + model.hidden_layer_.b)
    Hs, Ht, ys, yt = H[source], H[~source], y[source], model.label_history_[-2]
    w = compute_sample_weight("balanced" if balanced else None, ys)
    B1, B2 = model.first_weights_, model.second_weights_

    def error(B):
        return w @ np.sum((Hs @ B - np.eye(3)[ys]) ** 2, axis=1)

    def first(B):
        gap = cdma(Hs @ B, ys, Ht @ B, yt) + marginal * cdma(Hs @ B, 0 * ys, Ht @ B, 0 * yt)
        return error(B) + np.sum(B**2) / 0.7 + 0.4 * gap

    def second(B):
        maps = {"raw": B1.T, "orthonormal": np.linalg.pinv(B1)}
        aligned = B1 @ maps[alignment] @ B if alignment else B1
        return error(aligned) + 3 * np.sum((B - aligned) ** 2) + np.sum(B**2) / 5

    assert_stationary(first, B1)
    assert_stationary(second, B2)
    np.testing.assert_allclose(model.decision_function(X), H @ (B1 + B2), atol=1e-10)
    np.testing.assert_allclose(model.fitted_scores_, H @ (B1 + B2), atol=1e-10)


def test_scatter_with_a_class_that_one_domain_lacks():
    H = np.random.default_rng(0).normal(size=(12, 4))
    ys, yt = np.array([0, 0, 1, 1, 1, 2, 2]), np.array([0, 3, 3, 1, 1])
    S = eq.conditional_scatter(H[:7], ys, H[7:], yt)
    assert np.trace(S) == pytest.approx(cdma(H[:7], ys, H[7:], yt))


@given(
    seed=st.integers(0, 999),
    c=st.integers(2, 5),
    t=st.integers(1, 30),
    n_nodes=st.sampled_from([2, 10, 70]),
    alpha=st.sampled_from([0, 0.1, 5]),
    marginal=st.sampled_from([0, 1]),
    alignment=st.sampled_from(["orthonormal", "raw"]),
    init=st.sampled_from(["neighbor", "elm"]),
    target_labels=st.integers(0, 2),
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_routes_agree_in_every_round(seed, c, t, target_labels, **changes):
    X, y, source = shifted(seed, c, t=t)
    labeled = source.copy()
    labeled[45 : 45 + target_labels], labeled[10] = True, False
    fast, literal = (
        JTELM(**SETTINGS | changes, max_iter=6, solver=solver).fit(
            X, np.where(labeled, y, np.nan), np.where(source, 1, -1)
        )
        for solver in ("auto", "literal")
    )
    np.testing.assert_array_equal(fast.label_history_, literal.label_history_)
    np.testing.assert_allclose(fast.fitted_scores_, literal.fitted_scores_, atol=1e-7)


@pytest.mark.parametrize(
    ("family", "task"), [("bundled_digits", "sharp->blurred"), ("office_caltech_surf", "D->W")]
)
def test_routes_agree_on_real_data(family, task):
    need(*[family] * (family != "bundled_digits"))
    X, y, source = load_task(family, task)
    fast, literal = (JTELM(solver=s).fit(X, hidden(y, source)) for s in ("auto", "literal"))
    np.testing.assert_array_equal(fast.label_history_, literal.label_history_)


def test_with_every_mechanism_off_it_is_ridge_regression():
    X, y, source = shifted()
    model = JTELM(2.0, alpha=0, gamma=0, alignment=None, balanced=False, n_nodes=20)
    H = model.fit(X, hidden(y, source)).hidden_layer_(X)
    expected = Ridge(0.5, fit_intercept=False).fit(H[source], np.eye(3)[y[source]]).predict(H)
    np.testing.assert_allclose(model.fitted_scores_, expected, atol=1e-9)
    np.testing.assert_array_equal(
        model.set_params(init="elm").fit(X, hidden(y, source)).label_history_[0],
        expected[~source].argmax(axis=1),
    )


def test_switches():
    X, y, source = shifted()

    def fit(**changes):
        return JTELM(**SETTINGS | changes).fit(X, hidden(y, source))

    whole, once, alone = fit(), fit(refine=False), fit(joint=False)
    nearest = KNeighborsClassifier(1).fit(X[source], y[source]).predict(X[~source])
    np.testing.assert_array_equal(whole.label_history_[0], nearest)
    np.testing.assert_array_equal(whole.label_history_[-1], whole.label_history_[-2])
    np.testing.assert_array_equal(once.label_history_, whole.label_history_[:2])
    np.testing.assert_allclose(alone.fitted_scores_, alone.hidden_layer_(X) @ alone.second_weights_)
    np.testing.assert_allclose(fit(gamma=0).fitted_scores_, whole.fitted_scores_)
    raw = [fit(gamma=gamma, alignment="raw").second_weights_ for gamma in (0, 3)]
    assert not np.allclose(*raw, rtol=0.01)
    with pytest.raises(ValueError, match="every weight is 0"):
        fit(alignment=None, gamma=0, joint=False)
    with pytest.warns(ConvergenceWarning, match=r"\d+ of 35 pseudo-labels"):
        fit(max_iter=1)


def test_as_printed_follows_the_text_on_both_routes():
    X, y, source = shifted()
    fast, literal, without_approximation = (
        JTELM.as_printed(**SETTINGS | changes).fit(X, hidden(y, source))
        for changes in ({}, {"solver": "literal"}, {"gamma": 0})
    )
    assert (fast.marginal, fast.balanced, fast.tol) == (1, False, 0)
    assert np.abs(fast.hidden_layer_.W).max() == pytest.approx(1, abs=0.1)
    np.testing.assert_allclose(fast.output_weights_, literal.output_weights_, atol=1e-9)
    assert not np.allclose(fast.second_weights_, without_approximation.second_weights_, rtol=0.01)


def test_target_labels_reach_only_the_last_solve():
    X, y, source = shifted()
    labeled, domain = np.arange(80) < 60, np.where(source, 1, -1)
    blind = JTELM(**SETTINGS).fit(X, hidden(y, source), domain)
    told = JTELM(**SETTINGS).fit(X, hidden(y, labeled), domain)
    np.testing.assert_array_equal(told.label_history_, blind.label_history_)
    H, w = told.hidden_layer_(X), compute_sample_weight("balanced", y[labeled])

    def first(B):
        F = H @ B
        gap = cdma(F[source], y[source], F[~source], blind.label_history_[-1])
        error = w @ np.sum((F[labeled] - np.eye(3)[y[labeled]]) ** 2, axis=1)
        return error + np.sum(B**2) / 0.7 + 0.4 * gap

    assert_stationary(first, told.first_weights_)


def test_a_rare_class_does_not_move_the_boundary():
    rng = np.random.default_rng(0)
    y = (rng.random(1000) < 0.05).astype(int)
    X = rng.normal(size=(1000, 4)) + 3.0 * y[:, None]
    model = JTELM(n_nodes=300).fit(X, hidden(y, np.arange(1000) < 500))
    assert all(np.mean(model.transduction_[500:][y[500:] == j] == j) > 0.95 for j in (0, 1))


@pytest.mark.parametrize("far_rows", [0, 60])
def test_the_default_ridge_lets_it_shape_classes_that_lie_between_others(far_rows):
    rng = np.random.default_rng(0)
    y = np.arange(300) % 5
    X = (y[:, None] + 1) * [10, 20] * (1 + 0.02 * rng.normal(size=(300, 2)))
    X = np.vstack([X, 500 + rng.normal(size=(far_rows, 2))])
    partial = np.append(y[:25], np.full(len(X) - 25, np.nan))
    assert np.mean(JTELM(0.01).fit(X, partial).transduction_[:300] == y) < 0.9
    assert np.mean(JTELM().fit(X, partial).transduction_[:300] == y) > 0.98


def test_the_default_ridge_stays_at_its_floor_on_rows_of_many_columns():
    X, y, source = load_task("bundled_digits", "sharp->blurred")
    assert JTELM().fit(X, hidden(y, source)).C_ == 0.01


def test_rows_that_are_not_kept_give_the_same_model(monkeypatch):
    X, y, source = shifted()
    expected = JTELM(**SETTINGS).fit(X, hidden(y, source))
    monkeypatch.setattr(memory, "_BATCH_ENTRIES", 12 * 7)
    monkeypatch.setattr(hidden_module, "KEPT_ENTRIES", 12 * 15)
    streamed = JTELM(**SETTINGS).fit(X, hidden(y, source))
    np.testing.assert_allclose(streamed.fitted_scores_, expected.fitted_scores_, atol=1e-9)


def test_thinning_the_first_neighbours_costs_under_a_point(monkeypatch):
    X, y, source = load_task("bundled_digits", "sharp->blurred")
    exact = JTELM().fit(X, hidden(y, source))
    monkeypatch.setattr(fast, "NEIGHBOR_CANDIDATES", 200)
    thinned = JTELM().fit(X, hidden(y, source))
    assert exact.approximation_ is None and "source rows" in thinned.approximation_
    assert thinned.score(X[~source], y[~source]) >= exact.score(X[~source], y[~source]) - 0.01


@given(n=st.integers(0, 9), columns=st.sampled_from([1, 3, 20]))
def test_hidden_rows_act_as_their_matrix(n, columns):
    rng = np.random.default_rng(n)
    X, B = rng.normal(size=(10, 3)), rng.normal(size=(6, columns))
    layer = draw_layer(X, 6, 2.0, "relu", np.random.RandomState(0))
    H = np.maximum(X[:n] @ layer.W + layer.b, 0)
    np.testing.assert_allclose(HiddenRows(layer, X, np.arange(10) < n) @ B, H @ B, atol=1e-12)


def test_gain_centres_and_scales_the_rows():
    X = 50 + 7 * np.random.default_rng(0).normal(size=(20, 3))
    Z = X - X.mean(axis=0)
    Z *= 2 / np.sqrt(np.mean(np.sum(Z**2, axis=1)))
    scaled, plain = (draw_layer(X, 5, g, "sigmoid", np.random.RandomState(0)) for g in (2, None))
    np.testing.assert_allclose(scaled(X), plain(Z))


@pytest.mark.parametrize("n", [4, 30])
def test_ridge_in_either_form(n):
    H, Y = np.split(np.random.default_rng(0).normal(size=(n, 12)), [10], axis=1)
    np.testing.assert_allclose(ridge(H, Y, 4), Ridge(0.25, fit_intercept=False).fit(H, Y).coef_.T)


def test_a_ridge_below_rounding_is_named():
    with pytest.raises(ValueError, match="Lower C"):
        RidgeSystem(np.ones((3, 3)), 1e30)


@pytest.mark.parametrize("changes", [{"n_nodes": 10**6}, {"solver": "literal", "n_nodes": 2000}])
def test_refusal_past_memory(monkeypatch, changes):
    monkeypatch.setattr(memory, "available_memory", lambda: 1.5e8)
    X, y, source = shifted()
    with pytest.raises(MemoryError, match=r"n_nodes|solver"):
        JTELM(**changes).fit(X, hidden(y, source))

"""Joachims's label switching against LIBSVM, an exhaustive search and quadprog."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from estimators.test_easy_data import PROBLEMS, problem
from transduct.baselines import TSVM, RampTSVM
from transduct.baselines.label_switching import pairs_to_switch
from transduct.datasets import hide_labels

pytestmark = pytest.mark.paper("singla2021")


def switching(**parameters):
    return TSVM(algorithm="switching", **parameters)


def misleading_labels(n):
    """Two long classes with a gap between them, and four labels that suggest a slanted boundary."""
    y = np.arange(n) % 2
    X = np.random.default_rng(0).normal(size=(n, 2)) * [0.2, 1.2]
    X[:, 0] += 2.4 * y - 1.2
    X[:4, 1] = 2 * y[:4] - 1
    return X, y, np.arange(n) < 4


@given(st.integers(0, 1000))
def test_switching_keeps_the_count_and_lowers_the_loss(seed):
    rng = np.random.default_rng(seed)
    labels, f = rng.choice([-1.0, 1.0], 30), 1.5 * rng.normal(size=30)
    rows, after = pairs_to_switch(labels, f), labels.copy()
    after[rows] *= -1
    old, new = (np.where(v > 0, 3, 1) @ np.maximum(0, 1 - v * f) for v in (labels, after))
    assert after.sum() == labels.sum() and (new < old if len(rows) else new == old)


@pytest.mark.parametrize(("n", "solver"), [(40, "literal"), (40, "auto"), (240, "auto")])
def test_it_finds_the_gap_and_ends_as_libsvm_on_its_own_labels(n, solver):
    X, y, labeled = misleading_labels(n)
    model = switching(kernel="linear", solver=solver).fit(X, hide_labels(y, labeled))
    assert SVC(kernel="linear").fit(X[labeled], y[labeled]).score(X, y) < 1
    assert model.transduction_.tolist() == y.tolist()
    expected = SVC(kernel="linear", tol=1e-8).fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.fitted_scores_, expected, atol=1e-3)


def test_it_reaches_the_best_of_all_labellings_of_a_small_problem():
    X, y, labeled = misleading_labels(12)

    def objective(positives):
        signs = np.where(np.isin(np.arange(12), [1, 3, *positives]), 1, -1)
        svm = SVC(kernel="linear", tol=1e-8).fit(X, signs)
        return np.sum(svm.coef_**2) / 2 + np.maximum(0, 1 - signs * svm.decision_function(X)).sum()

    best = min(map(objective, combinations(range(4, 12), 4)))
    model = switching(kernel="linear", class_shares=0.5).fit(X, hide_labels(y, labeled))
    assert model.objective_ == pytest.approx(best, rel=1e-4)


def test_both_solvers_agree_on_three_overlapping_classes():
    y = np.arange(45) % 3
    X, known = np.random.default_rng(0).normal(size=(45, 3)) + 2 * np.eye(3)[y], np.arange(45) < 9
    fast, literal = (switching(solver=s).fit(X, hide_labels(y, known)) for s in ("auto", "literal"))
    np.testing.assert_allclose(fast.fitted_scores_, literal.fitted_scores_, atol=1e-3)


@pytest.mark.parametrize("name", PROBLEMS)
def test_it_solves_the_easy_problems(name):
    X, y, labeled, scored = problem(name)
    assert np.mean((switching().fit(X, hide_labels(y, labeled)).transduction_ == y)[scored]) >= 0.9


def test_stopping_early_warns(monkeypatch):
    monkeypatch.setattr("transduct.baselines.label_switching.FIRST_COST", 1)
    X, y, labeled = misleading_labels(100)
    with pytest.warns(ConvergenceWarning, match="still switching"):
        switching(kernel="linear", C_star=0.1, max_iter=1).fit(X, hide_labels(y, labeled))


def test_the_ramp_loss_has_no_label_switching():
    X, y, labeled = misleading_labels(12)
    with pytest.raises(ValueError, match="algorithm must be 'cccp'"):
        RampTSVM(algorithm="switching").fit(X, hide_labels(y, labeled))

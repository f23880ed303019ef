"""SMO against an interior-point solver, LIBSVM and the optimality conditions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from transduct.blocks.kernels import Kernel
from transduct.matlab.libsvm import svmtrain
from transduct.matlab.optim import quadprog
from transduct.scale.kernels import OnDemand
from transduct.solvers.dual import Dual, Solution, svm_dual, without_bias
from transduct.solvers.smo import smo


def solve_by_quadprog(dual, tol=1e-9):
    H, ones = dual.K[np.ix_(dual.rows, dual.rows)], np.ones(len(dual.zeta))
    a, _, _, multipliers = quadprog(H, -dual.zeta, [], [], ones, 0, dual.lower, dual.upper, tol=tol)
    return Solution(a, multipliers.eqlin[0])


def solve_by_svmtrain(dual, tol):
    y, C = dual.zeta, dual.upper.max()
    serial = np.arange(1, len(y) + 1)
    model = svmtrain(y, np.column_stack([serial, dual.K]), f"-t 4 -c {C} -e {tol}")
    a = np.zeros(len(y))
    a[model.sv_indices - 1] = model.sv_coef[:, 0]  # +1 is always LIBSVM's first label here
    return Solution(a, -model.rho[0])


def noisy_problem(n, kernel, C=1.0, d=3):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d))
    return X, svm_dual(kernel(X), np.sign(X[:, 0] + rng.normal(size=n)), C)


@given(st.integers(0, 10**6), st.integers(2, 40), st.integers(1, 8), st.booleans())
def test_any_box_linear_term_shared_rows_and_start(seed, m, rank, warm):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(m // 2 + 1, rank))
    lower, upper = -rng.exponential(size=m), rng.exponential(size=m)
    lower[rng.random(m) < 0.3] = 0
    lower[0], upper[0] = -np.inf, np.inf
    dual = Dual(X @ X.T, rng.normal(size=m), lower, upper, rng.integers(len(X), size=m))
    a, b = smo(dual, 3 * rng.normal(size=m) if warm else None, tol=1e-9)
    assert abs(a.sum()) < 1e-9 and (lower <= a).all() and (a <= upper).all()
    assert dual.objective(a) == pytest.approx(dual.objective(solve_by_quadprog(dual).a), abs=1e-6)
    residual = dual.zeta - (dual.K @ dual.by_row(a))[dual.rows] - b
    assert (residual[a < upper] < 1e-7).all() and (residual[a > lower] > -1e-7).all()


@pytest.mark.parametrize("solve", [solve_by_svmtrain, solve_by_quadprog])
def test_three_solvers_give_one_classifier(solve):
    _, dual = noisy_problem(120, Kernel("rbf"))
    (a, b), (a_other, b_other) = smo(dual, tol=1e-9), solve(dual, tol=1e-9)
    assert_allclose(dual.K @ a + b, dual.K @ a_other + b_other, atol=1e-5)


def test_two_points_by_hand():
    a, b = smo(svm_dual(np.outer([1.0, 3], [1, 3]), np.array([-1.0, 1]), 10))
    assert_allclose([*a, b], [-0.5, 0.5, -2])


def test_without_bias():
    _, dual = noisy_problem(40, Kernel("rbf"))
    a, b = smo(without_bias(dual), tol=1e-9)
    free = (a[:-1] > dual.lower) & (a[:-1] < dual.upper)
    assert b == pytest.approx(0, abs=1e-8)
    assert_allclose((dual.K @ a[:-1])[free], dual.zeta[free], atol=1e-8)


def test_ill_conditioned_kernel_needs_few_steps():
    _, dual = noisy_problem(200, Kernel("linear"), C=1e4)
    a, _ = smo(dual, max_steps=100_000)
    assert dual.objective(a) == pytest.approx(dual.objective(solve_by_quadprog(dual).a), rel=1e-7)


def test_kernel_rows_on_demand():
    X, dual = noisy_problem(2600, Kernel("rbf"))
    a, b = smo(replace(dual, K=OnDemand(Kernel("rbf"), X)), tol=1e-5)
    a_stored, b_stored = smo(dual, tol=1e-5)
    assert_allclose(dual.K @ a + b, dual.K @ a_stored + b_stored, atol=1e-3)


def test_a_solution_as_the_start_needs_no_step():
    _, dual = noisy_problem(80, Kernel("rbf"))
    a, _ = smo(dual, tol=1e-9)
    assert_allclose(smo(dual, a, max_steps=0).a, a)


def test_failures_are_never_silent():
    _, dual = noisy_problem(200, Kernel("rbf"))
    with pytest.warns(ConvergenceWarning, match="gap"):
        smo(dual, max_steps=1)
    with pytest.raises(ValueError, match="infeasible"):
        smo(Dual(np.eye(2), np.ones(2), np.ones(2), 2 * np.ones(2)))

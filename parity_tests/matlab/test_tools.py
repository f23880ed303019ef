"""svmtrain, svmpredict and quadprog against their outputs under Octave."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.exceptions import ConvergenceWarning

from support import oracle
from transduct.matlab import quadprog, rand, svmpredict, svmtrain, zscore

TOOLS = oracle("matlab_tools")


def split(case):
    if case.startswith("wdbc"):
        X, y = load_breast_cancer(return_X_y=True)
        X, y = zscore(X), 2 * y - 1
        return X[:300], y[:300], X[300:], y[300:]
    X, y = load_wine(return_X_y=True)
    X, y = zscore(np.roll(X, -100, axis=0)), np.roll(y, -100) + 1
    return X[::2], y[::2], X[1::2], y[1::2]


@pytest.mark.parametrize("case", TOOLS["options"])
def test_libsvm(case, capfd):
    X, y, X_test, y_test = split(case)
    expected = TOOLS[case]
    model = pickle.loads(pickle.dumps(svmtrain(y, X, TOOLS["options"][case])))
    for field in ("Label", "nSV", "sv_indices"):
        assert_array_equal(getattr(model, field), expected[field])
    assert_array_equal(model.SVs, X[model.sv_indices - 1])
    assert_allclose(model.rho, expected["rho"], atol=1e-6)
    assert_allclose(model.sv_coef.squeeze(), expected["sv_coef"], atol=1e-6)
    label, accuracy, decision = svmpredict(y_test, X_test, model)
    assert_array_equal(label, expected["predicted"])
    assert accuracy == pytest.approx(100 * np.mean(expected["predicted"] == y_test))
    assert_allclose(decision[:20].squeeze(), expected["decision_first20"], atol=1e-5)
    assert capfd.readouterr().out == ""


def test_precomputed_kernel_with_zeros_equals_the_linear_one():
    X = np.random.default_rng(0).integers(-1, 2, size=(40, 4)).astype(float)
    y = np.where(X[:, 0] + X[:, 1] > 0, 7, 3)
    K = np.column_stack([np.arange(1, 41), X @ X.T])
    linear, precomputed = svmtrain(y, X, "-t 0 -e 1e-9"), svmtrain(y, K, "-t 4 -e 1e-9")
    assert_allclose(svmpredict(y, K, precomputed)[2], svmpredict(y, X, linear)[2], atol=1e-7)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [([0.2, 0.7], "", "whole"), ([1, 2], "-t 4", "first column"), ([1, 2], "-z 3", "options")],
)
def test_svmtrain_refuses(y, options, message):
    with pytest.raises(ValueError, match=message):
        svmtrain(y, np.eye(2), options)


def test_quadprog():
    case = TOOLS["quadprog"]
    arguments = [case[name] for name in ("H", "f", "A", "b", "Aeq", "beq", "lb", "ub")]
    x, fval, exitflag, multipliers = quadprog(*arguments)
    assert_allclose(x, case["x"], atol=1e-7)
    assert (fval, exitflag) == (pytest.approx(case["fval"]), case["exitflag"])
    for name, expected in case["lambda"].items():
        assert_allclose(getattr(multipliers, name), expected, atol=1e-6)


def test_quadprog_without_constraints_is_a_linear_solve():
    H, f = TOOLS["quadprog"]["H"], TOOLS["quadprog"]["f"]
    assert_allclose(quadprog(H, f, [], []).x, -np.linalg.solve(H, f), atol=1e-7)


def test_quadprog_never_fails_silently():
    with pytest.warns(ConvergenceWarning, match="infeasible"):
        assert quadprog(np.eye(2), [0, 0], [], [], [1, 1], 5, [0, 0], [1, 1]).exitflag == -2
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        assert quadprog(np.diag([1.0, 0]), [0, -1], lb=[0, 0]).exitflag == -3
    with pytest.raises(ValueError, match="not convex"):
        quadprog(np.diag([1.0, -1]), [0, 0], lb=[0, 0], ub=[1, 1])


def test_zscore_divisors_and_constant_columns():
    X = [[1, 0.1], [2, 0.1], [3, 0.1]]
    assert_allclose(zscore(X), [[-1, 0], [0, 0], [1, 0]])
    assert_allclose(zscore(X, 1)[:, 0], np.sqrt(1.5) * np.array([-1, 0, 1]))


def test_rand_fills_columns_first():
    drawn = rand(np.random.RandomState(1), 2, 2)
    assert_allclose(drawn, [[0.4170, 0.0001], [0.7203, 0.3023]], atol=5e-5)

"""L-BFGS says why it stopped."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import rosen, rosen_der

from transduct.solvers.lbfgs import minimize


def rosenbrock(x):
    return rosen(x), rosen_der(x)


def test_it_converges_to_rosenbrocks_minimum():
    x, _, status = minimize(rosenbrock, np.zeros(6), lambda g: g, 500, 1e-20)
    assert status == "converged"
    assert_allclose(x, 1, atol=1e-6)


def test_it_runs_out_of_steps():
    assert minimize(rosenbrock, np.zeros(6), lambda g: g, 3)[1:] == (3, "out of steps")


@pytest.mark.parametrize("enough", [0, 1e-3])
@pytest.mark.parametrize(
    "function", [lambda x: (x @ x, -2 * x), lambda x: (np.nan, x), lambda x: (np.inf, x)]
)
def test_a_wrong_gradient_or_value_is_not_called_convergence(function, enough):
    assert minimize(function, np.ones(3), lambda g: g, 50, enough).status == "line search failed"

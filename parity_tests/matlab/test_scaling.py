"""quadprog and optimize in any units: the right answer, or a flag that says otherwise."""

import warnings

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from sklearn.exceptions import ConvergenceWarning

from transduct.matlab import dual, optim, optimize, quadprog, sdpvar, trace, value, yalmip

SCALES = [1e-9, 1e-3, 1, 1e3, 1e9]


def factors(rng, size=None):
    return 10 ** rng.uniform(-9, 9, size)


def planted_programme(rng):
    """Choose a solution and multipliers, and then the data for which they meet the conditions."""
    n, m, p = rng.integers(3, 12), rng.integers(0, 6), rng.integers(0, 3)
    root = rng.normal(size=(n, n + 2))
    H, A, Aeq = root @ root.T, rng.normal(size=(m, n)), rng.normal(size=(p, n))
    x = rng.normal(size=n) * (rng.random(n) < 0.8)
    tight, side = rng.random(m) < 0.4, rng.integers(0, 5, n)
    lb = np.select([side == 0, side < 3], [x, x - 1], -np.inf)
    ub = np.select([side == 1, side < 4], [x, x + 1], np.inf)
    pull = rng.random(n) * ((side == 1) * 1.0 - (side == 0)) * (rng.random(n) < 0.8)
    f = -(H @ x + A.T @ (tight * rng.random(m)) + Aeq.T @ rng.normal(size=p) + pull)
    return (H, f, A, A @ x + ~tight, Aeq, Aeq @ x, lb, ub), x


@pytest.mark.parametrize("s", SCALES)
def test_quadprog_on_a_box_with_each_part_scaled_alone(s):
    H, f, lb, ub = np.eye(2), np.array([-0.2, -3]), np.zeros(2), np.ones(2)
    for a, b, c in [(s, s, 1), (s, 1, 1), (1, s, 1), (1, 1, s), (s, 1 / s, 1), (1, 1 / s, s)]:
        x, _, exitflag, _ = quadprog(a * H, b * f, lb=lb, ub=c * ub)
        assert exitflag == 1
        assert_allclose(x, np.minimum(-b * f / a, c), rtol=1e-7)


@pytest.mark.parametrize("seed", range(60))
def test_quadprog_finds_a_planted_solution_in_any_units(seed):
    rng = np.random.default_rng(seed)
    (H, f, A, b, Aeq, beq, lb, ub), expected = planted_programme(rng)
    cost, d, r, q = factors(rng), factors(rng, len(f)), factors(rng, len(b)), factors(rng, len(beq))
    H, f = cost * H * np.outer(d, d), cost * f * d
    A, Aeq = A * np.outer(r, d), Aeq * np.outer(q, d)
    x, _, exitflag, found = quadprog(H, f, A, r * b, Aeq, q * beq, lb / d, ub / d)
    assert exitflag == 1
    assert_allclose(d * x, expected, atol=1e-6)
    gradient = H @ x + f + A.T @ found.ineqlin + Aeq.T @ found.eqlin - found.lower + found.upper
    assert_allclose(gradient / (cost * d), 0, atol=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_quadprog_projects_on_a_simplex_of_any_size_or_says_that_it_failed(seed):
    rng = np.random.default_rng(seed)
    h, v, total = factors(rng), factors(rng) * rng.normal(size=6), factors(rng)
    below = (v - v.max()) / h
    ordered = np.sort(below)[::-1]
    expected = np.maximum(below - np.max((ordered.cumsum() - total) / np.arange(1, 7)), 0)
    with warnings.catch_warnings(record=True, action="always") as caught:
        x, _, exitflag, _ = quadprog(h * np.eye(6), -v, [], [], np.ones(6), total, np.zeros(6))
    assert bool(caught) == (exitflag != 1)
    assert exitflag != 1 or np.allclose(x / total, expected / total, atol=1e-6)


@pytest.mark.parametrize("s", SCALES)
def test_quadprog_names_what_has_no_solution_at_any_scale(s):
    with pytest.warns(ConvergenceWarning, match="infeasible"):
        quadprog(np.eye(2), [0, 0], [], [], [1, 1], 5 * s, [0, 0], [s, s])
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        quadprog(s * np.diag([1.0, 0]), [0, -s], lb=[0, 0])
    with pytest.raises(ValueError, match="not convex"):
        quadprog(np.diag([s**2, -1]), [0, 0], lb=[0, 0], ub=[1 / s, 1])


@pytest.mark.parametrize("far", [1e6, 1e10, 1e20, 1e100])
@pytest.mark.parametrize("seed", range(3))
def test_a_far_bound_is_as_good_as_none(far, seed):
    (*terms, lb, ub), expected = planted_programme(np.random.default_rng(seed))
    assert_allclose(quadprog(*terms, lb.clip(-far), ub.clip(max=far)).x, expected, atol=1e-6)


def test_quadprog_does_not_take_the_solvers_word(monkeypatch):
    monkeypatch.setattr(optim, "_polished", lambda qp, x, multipliers: [(0.999 * x, multipliers)])
    with pytest.warns(ConvergenceWarning, match="optimality conditions"):
        assert quadprog(np.eye(2), [-0.2, -3], lb=[0, 0], ub=[1, 1]).exitflag == -8


def unfold(distance=1.0, cost=1.0, rows=1.0, **options):
    """Unfold a chain of 20 points. Its solution is the straight line."""
    steps = np.random.default_rng(0).uniform(0.5, 1.5, 19)
    d2 = squareform(pdist(np.append(0, steps.cumsum())[:, None], "sqeuclidean"))
    C, E = sdpvar(20), np.diff(np.eye(20), axis=0)
    lengths = cp.multiply(rows, cp.diag(E @ C @ E.T)) == rows * (distance * steps) ** 2
    result = optimize([C >> 0, C.sum() == 0, lengths], -cost * trace(C), **options)
    return result, value(C) / distance**2, d2.sum() / 40


@pytest.mark.parametrize(
    "scales",
    [
        {"distance": 1e-9},
        {"distance": 1e-3, "cost": 1e9},
        {"distance": 1e9, "cost": 1e-9},
        {"rows": np.logspace(-9, 9, 19)},
    ],
)
def test_optimize_unfolds_a_chain_in_any_units(scales):
    result, C, expected = unfold(**scales)
    assert result.problem == 0
    assert np.trace(C) == pytest.approx(expected, rel=1e-3)
    assert np.linalg.eigvalsh(C)[0] > -1e-5 * expected


@pytest.mark.parametrize("seed", range(12))
def test_optimize_finds_a_least_eigenvalue_in_any_units(seed):
    rng = np.random.default_rng(seed)
    M = rng.normal(size=(5, 5))
    M, d, cost, row, total = M + M.T, np.sqrt(factors(rng, 5)), *factors(rng, 3)
    C = sdpvar(5)
    budget = row * trace(np.diag(d**2) @ C) == row * total
    assert optimize([C >> 0, budget], cost * trace((M * np.outer(d, d)) @ C)).problem == 0
    values, vectors = np.linalg.eigh(M)
    expected = np.outer(vectors[:, 0], vectors[:, 0])
    assert_allclose(value(C) * np.outer(d, d) / total, expected, atol=1e-4)
    assert dual(budget) * row / cost == pytest.approx(-values[0], rel=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_optimize_finds_a_planted_solution_in_any_units_or_says_that_it_failed(seed):
    rng = np.random.default_rng(seed)
    (H, f, A, b, Aeq, beq, lb, ub), expected = planted_programme(rng)
    cost, d = factors(rng), factors(rng, len(f))
    z = sdpvar(len(f), 1)
    x = cp.multiply(d, z)
    F = [s * row @ x <= s * limit for s, row, limit in zip(factors(rng, len(b)), A, b, strict=True)]
    F += [row @ x == limit for row, limit in zip(Aeq, beq, strict=True)]
    far = 10 ** rng.uniform(1, 9)
    F += [x >= np.maximum(lb, -far), x <= np.minimum(ub, far)]
    result = optimize(F, cost * (cp.quad_form(x, H) / 2 + f @ x), max_iters=5000)
    assert result.problem != 0 or np.allclose(d * value(z), expected, atol=1e-3)


@pytest.mark.parametrize("s", SCALES)
def test_optimize_with_one_part_scaled_alone(s):
    x = sdpvar(2, 1)
    for F, cost, expected in [
        ([x >= 0, x <= 1], cp.sum_squares(x) / 2 - s * x.sum(), min(s, 1)),
        ([x >= s, x <= 1e9], x.sum(), s),
        ([cp.norm(x) <= s], -x.sum(), s / np.sqrt(2)),
        ([cp.sum_squares(x) <= s**2], -x.sum(), s / np.sqrt(2)),
    ]:
        problem = optimize(F, cost, max_iters=5000).problem
        assert problem == 0 or s != 1
        assert problem != 0 or np.allclose(value(x) / expected, 1, atol=1e-3)
    C = sdpvar(2)
    assert optimize([C >> 0, trace(C) == -s]).problem == 1
    assert optimize([C >> 0, C[0, 0] == s], -s * trace(C)).problem == 2


def test_optimize_does_not_take_the_solvers_word(monkeypatch):
    def as_given(conic):
        return conic, np.ones(len(conic.c)), np.ones(len(conic.b)), 1.0

    monkeypatch.setattr(yalmip, "_rescale", as_given)
    assert unfold(distance=1e-9, max_iters=2000)[0].problem in (3, 4)

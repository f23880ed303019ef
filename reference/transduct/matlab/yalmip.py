"""YALMIP's way of stating a semidefinite programme, on cvxpy and SCS.

cvxpy reduces a model to: minimise x'Px / 2 + c'x with b - Ax in a cone. SCS's tolerances suit
numbers near 1, so it gets that problem in units that bring the data near 1, and its answer is
checked before it is called a solution.
"""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import lsqr

from transduct._types import Array

#: YALMIP's code for each outcome. Any other is 3: the solver ran out of iterations.
_CODES = {"optimal": 0, "infeasible": 1, "unbounded": 2, "numerical problems": 4}
_SCS_SOLVED = 1
_WITHOUT_EFFECT = ("solver", "cachesolvers", "debug", "showprogress", "warning")


class Diagnostics(NamedTuple):
    """What ``optimize`` returns: YALMIP's code, the solver's word for it, and the steps taken."""

    problem: int
    info: str
    iterations: int


class _Conic(NamedTuple):
    """A problem in SCS's form. ``dims`` gives the sizes of the cones, in the order of the rows."""

    P: Any
    c: Array
    A: Any
    b: Array
    dims: Any


def sdpvar(n: int, m: int | None = None, kind: str | None = None) -> Any:
    """Declare an n x m variable, as a cvxpy expression.

    A square one is symmetric unless ``kind`` is ``"full"``, and YALMIP's ``C >= 0`` is then
    written ``C >> 0``. ``sdpvar(n, 1)`` and ``sdpvar(1, n)`` are flat, as NumPy's vectors are.

    Parameters
    ----------
    n, m : int
        The numbers of rows and columns. By default ``m`` is ``n``.
    kind : {"symmetric", "full"}, optional
        Whether a square variable equals its transpose.
    """
    import cvxpy as cp

    m = n if m is None else m
    if isinstance(m, str) or kind not in (None, "full", "symmetric"):
        raise ValueError('Write sdpvar(n, m), sdpvar(n, m, "full") or sdpvar(n, n, "symmetric").')
    if n == m:
        return cp.Variable((n, n), symmetric=kind != "full")
    if kind == "symmetric":
        raise ValueError(f"A symmetric variable is square, and this one is {n} x {m}.")
    return cp.Variable(n * m if 1 in (n, m) else (n, m))


def trace(M: Any) -> Any:
    """Add up the diagonal of a matrix of numbers or of variables.

    Parameters
    ----------
    M : square array or expression
        The matrix.
    """
    return np.trace(M) if isinstance(M, list) else M.trace()


def value(expression: Any) -> Any:
    """Return an expression's value after :func:`optimize`, or NaN if it has none.

    Parameters
    ----------
    expression : expression
        A variable, or anything computed from variables.
    """
    return _numbers(getattr(expression, "value", expression), np.shape(expression))


def dual(constraint: Any) -> Any:
    """Return a constraint's multiplier after :func:`optimize`, or NaN if it has none.

    That of an inequality is nonnegative, and that of ``C >> 0`` is positive semidefinite. That of
    ``left == right`` multiplies ``left - right`` in the Lagrangian.

    Parameters
    ----------
    constraint : constraint
        One of those that were passed to :func:`optimize`.
    """
    return _numbers(constraint.dual_value, constraint.shape)


def _numbers(found: Any, shape: tuple[int, ...]) -> Any:
    numbers = np.full(shape, np.nan) if found is None else np.asarray(found, dtype=float)
    return numbers.item() if numbers.size == 1 else numbers


def sdpsettings(*pairs: Any, **named: Any) -> dict[str, Any]:
    """Collect options for :func:`optimize`, as ``sdpsettings('verbose', 0, 'scs.eps', 1e-8)``.

    The solver is always SCS, whichever ``'solver'`` names. ``'scs.NAME'`` sets any of its options,
    and another solver's ``eps`` or ``maxiter`` is not passed on, since its steps are not SCS's.
    Earlier settings may come first.

    Parameters
    ----------
    *pairs
        Names and values in turn.
    **named
        The same, as keywords.
    """
    settings: dict[str, Any] = {}
    if pairs and isinstance(pairs[0], Mapping):
        settings, pairs = dict(pairs[0]), pairs[1:]
    if len(pairs) % 2:
        raise ValueError("Settings come in pairs of a name and a value.")
    for name, setting in [*zip(pairs[::2], pairs[1::2], strict=True), *named.items()]:
        solver, _, option = name.lower().partition(".")
        if solver == "verbose":
            settings["verbose"] = bool(setting)
        elif solver == "scs" and option:
            settings[option] = setting
        elif not option and solver not in _WITHOUT_EFFECT:
            raise ValueError(f"sdpsettings has no option {name!r}. See help(sdpsettings).")
    return settings


def optimize(
    constraints: Any, objective: Any = None, settings: Mapping[str, Any] | None = None, **scs: Any
) -> Diagnostics:
    """Minimise, as ``optimize(constraints, objective, sdpsettings('solver', 'scs'))`` does.

    Parameters
    ----------
    constraints : a constraint, or a list of them, which may be nested or empty
    objective : expression, optional
        Without one, any feasible point is a solution.
    settings : dict, optional
        From :func:`sdpsettings`.
    **scs
        Options of SCS, such as ``max_iters`` (100,000) and the relative tolerance ``eps`` (1e-6).

    Returns
    -------
    Diagnostics
        As in YALMIP, failure raises nothing. ``problem`` is 0 only if the residuals, the duality
        gap and the least eigenvalues are within ``10 * eps`` of the size of their terms. It is 1
        if the problem is infeasible, 2 if it is unbounded, 3 if the iterations ran out and 4 after
        numerical problems. Read the answer with :func:`value` and :func:`dual`.
    """
    import cvxpy as cp

    problem = _model(constraints, objective)
    options = {**(settings or {}), **scs}
    verbose, budget = options.pop("verbose", False), int(options.pop("max_iters", 100_000))
    asked = [options.pop(name) for name in ("eps", "eps_abs", "eps_rel") if name in options]
    eps = tol = max(asked, default=0) or 1e-6
    data, chain, inverse = problem.get_problem_data(cp.SCS)
    n = len(data["c"])
    P = sparse.csc_array(data.get("P", (n, n)))
    given = _Conic(P, data["c"], sparse.csc_array(data["A"]), data["b"], data["dims"])
    conic, unit, row, cost = _rescale(given)
    scaled = {**data, "A": sparse.csc_matrix(conic.A), "b": conic.b, "c": conic.c}
    if "P" in data:
        scaled["P"] = sparse.csc_matrix(conic.P)

    steps = 0
    while True:  # Where SCS stops too soon, it goes on from there with a tighter tolerance.
        limits = {"eps_abs": eps, "eps_rel": eps, "max_iters": budget - steps}
        found = chain.solve_via_data(problem, scaled, True, verbose, options | limits)
        steps += found["info"]["iter"]
        answer = {"x": unit * found["x"], "y": cost * row * found["y"], "s": found["s"] / row}
        info = {**found["info"], "pobj": cost * found["info"]["pobj"]}
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Solution may be inaccurate")  # the code says so
                problem.unpack_results({**answer, "info": info}, chain, inverse)
        except cp.SolverError:
            return Diagnostics(4, "numerical problems", steps)
        if info["status_val"] != _SCS_SOLVED or (
            _is_optimal(conic, found["x"], found["y"], found["s"], 10 * tol)
            and all(_holds(constraint, 10 * tol) for constraint in problem.constraints)
        ):
            return Diagnostics(_CODES.get(problem.status, 3), problem.status, steps)
        if steps >= budget:
            return Diagnostics(3, "optimal_inaccurate", steps)
        if (eps := eps / 10) < 1e-14:
            return Diagnostics(4, "numerical problems", steps)


def _model(constraints: Any, objective: Any) -> Any:
    """Hand the model to cvxpy, and refuse what YALMIP would read in another way."""
    import cvxpy as cp

    listed = list(_flatten(constraints)) or [cp.Variable() == 0]  # SCS needs at least one
    if not all(isinstance(constraint, cp.Constraint) for constraint in listed):
        raise TypeError(
            "Write optimize(constraints, objective), with the constraints first. Each compares an "
            "expression in an sdpvar by ==, <=, >=, << or >>."
        )
    for constraint in listed:
        if isinstance(constraint, cp.constraints.Inequality) and _is_symmetric(constraint.expr):
            raise ValueError(
                "Between symmetric matrices, YALMIP's >= means semidefinite and Python's means "
                'entry by entry. Write C >> 0 for the first, or C.flatten("F") >= 0 for the second.'
            )
    absent = objective is None or (isinstance(objective, list) and not objective)
    problem = cp.Problem(cp.Minimize(0 if absent else objective), listed)
    if not problem.is_dcp():
        raise ValueError(
            "cvxpy cannot tell that this problem is convex. Write x'*Q*x as cvxpy.quad_form(x, Q). "
            "Other products of variables are not supported."
        )
    return problem


def _flatten(constraints: Any) -> Iterator[Any]:
    if isinstance(constraints, list | tuple | Iterator):
        for item in constraints:
            yield from _flatten(item)
    elif constraints is not None:
        yield constraints


def _is_symmetric(expression: Any) -> bool:
    """Tell whether an expression is a symmetric matrix, by trying it at a random point."""
    if expression.ndim != 2 or not 1 < expression.shape[0] == expression.shape[1]:
        return False
    rng = np.random.default_rng(0)
    before = [(variable, variable.value) for variable in expression.variables()]
    for variable, _ in before:
        variable.project_and_assign(rng.random(variable.shape))
    M = expression.value
    for variable, held in before:
        variable.save_value(held)
    return bool(abs(M - M.T).max() <= 1e-12 * abs(M).max())


def _semidefinite_blocks(dims: Any) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the rows of each semidefinite cone, and their places (i, j) in its matrix."""
    start = dims.zero + dims.nonneg + sum(dims.soc)
    for size in dims.psd:
        i, j = np.triu_indices(size)
        yield start + np.arange(len(i)), i, j
        start += len(i)


def _row_freedoms(dims: Any, n_rows: int) -> Any:
    """Return F such that multiplying the rows by exp(F p) keeps every cone, for any p.

    A linear row has a factor of its own, a matrix S may become D S D for a diagonal D, and the
    rows of any other cone share one factor.
    """
    blocks = [sparse.eye_array(dims.zero + dims.nonneg), *(np.ones((k, 1)) for k in dims.soc)]
    for _, i, j in _semidefinite_blocks(dims):
        identity = sparse.eye_array(i.max() + 1, format="csr")
        blocks.append((identity[i] + identity[j]) / 2)
    blocks += [np.ones((3, 1))] * ((n_rows - sum(block.shape[0] for block in blocks)) // 3)
    return sparse.block_diag([sparse.csr_array(block) for block in blocks], format="csr")


def _rescale(given: _Conic) -> tuple[_Conic, Array, Array, float]:
    """Substitute ``x = unit * z``, multiply each row by ``row`` and divide the cost by ``cost``.

    The factors bring the nonzero entries nearest to 1 by least squares on their logarithms, so
    they follow any change of units in the data.
    """
    P, c, A, b, dims = given
    m, n = A.shape
    # Under [A b] stand c and the square root of P's diagonal, each with a factor of its own.
    objective = sparse.csr_array(np.vstack([c, np.sqrt(np.abs(P.diagonal()))]))
    entries = sparse.block_array([[A, sparse.csr_array(b[:, None])], [objective, None]]).tocoo()
    entries.eliminate_zeros()
    F = sparse.block_diag([_row_freedoms(dims, m), sparse.eye_array(2)], format="csr")
    columns = sparse.eye_array(n + 1, format="csr")
    design = sparse.hstack([columns[entries.col], F[entries.row]], format="csr")
    logs, p = np.log(np.abs(entries.data)), np.zeros(design.shape[1])
    weight = say = np.where(entries.row == m, 0.01, 1)  # c decides only what is left open
    for _ in range(6):
        weighted = sparse.diags_array(weight) @ design
        step = 1 / np.sqrt(np.maximum(weighted.power(2).sum(axis=0), 1e-30))
        residual = -weight * (logs + design @ p)
        p += step * lsqr(weighted @ sparse.diags_array(step), residual, atol=1e-9, btol=1e-9)[0]
        weight = say / (1 + np.minimum(logs + design @ p, 0) ** 2)  # a tiny entry may be rounding
    unit, row = np.exp(p[:n] - p[n]), np.exp(F[:m] @ p[n + 1 :] + p[n])

    length = np.abs(row * b).max(initial=0)
    if not length and P.diagonal().any() and c.any():
        length = np.abs(unit * c).max() / (unit**2 * P.diagonal()).max()
    unit, row = unit * (length or 1), row / (length or 1)
    cost = float(max(np.abs(unit * c).max(), (unit**2 * P.diagonal()).max())) or 1.0
    D, R = sparse.diags_array(unit), sparse.diags_array(row)
    return _Conic(D @ P @ D / cost, unit * c / cost, R @ A @ D, row * b, dims), unit, row, cost


def _is_optimal(conic: _Conic, x: Array, y: Array, s: Array, tol: float) -> bool:
    """Hold the residuals, the gap and the least eigenvalues to ``tol`` times their terms' size."""
    P, c, A, b, dims = conic
    by_row, by_column, curvature = abs(A).sum(axis=1), abs(A).sum(axis=0), abs(P).sum(axis=0)
    # A solution may be 0. It is then measured by the least size that the data could give it.
    least_x = _least_ratio(np.append(b, c), np.append(by_row, curvature))
    least_y = _least_ratio(np.append(c, curvature * least_x), np.tile(by_column, 2))
    in_matrix = np.zeros(len(b), dtype=bool)
    for rows, _, _ in _semidefinite_blocks(dims):
        in_matrix[rows] = True
    size_x = _sizes(x, abs(A).T @ in_matrix > 0, least_x)
    size_y = _sizes(y, in_matrix, least_y)

    slack, slack_size = b - A @ x, abs(A) @ size_x + np.abs(b)
    feasible = np.abs(slack - s) <= tol * np.where(slack_size > 0, slack_size, size_x.max())
    gradient_size = abs(P) @ size_x + abs(A).T @ size_y + np.abs(c)
    stationary = np.abs(P @ x + c + A.T @ y) <= tol * gradient_size
    gap_size = x @ P @ x + np.abs(c) @ np.abs(x) + np.abs(b) @ np.abs(y) + least_x * least_y
    closed = abs(x @ P @ x + c @ x + b @ y) <= tol * gap_size
    for rows, i, j in _semidefinite_blocks(dims):
        S = np.zeros((i.max() + 1,) * 2)
        S[j, i] = slack[rows] / np.where(i == j, 1, np.sqrt(2))
        eigenvalues = linalg.eigvalsh(S)
        if eigenvalues[0] < -tol * max(eigenvalues[-1], slack_size[rows].max()):
            return False
    return bool(feasible.all() and stationary.all() and closed)


def _sizes(v: Array, in_matrix: Array, least: float) -> Array:
    """Measure each entry by itself, but an entry of a semidefinite matrix by the largest such."""
    size = np.abs(v)
    size[in_matrix] = size[in_matrix].max(initial=0)
    return np.maximum(size, max(1e-6 * size.max(), least))


def _least_ratio(top: Array, bottom: Array) -> float:
    both = (top != 0) & (bottom != 0)
    return float(np.abs(top[both] / bottom[both]).min()) if both.any() else 1.0


def _holds(constraint: Any, tol: float) -> bool:
    """Check a nonlinear inequality as it was written: its conic form brings in constants near 1."""
    if constraint.args[0].is_affine() and constraint.args[-1].is_affine():
        return True
    left, right = np.abs(constraint.args[0].value), np.abs(constraint.args[-1].value)
    return bool(np.all((constraint.violation() <= tol * (left + right)) | (left * right == 0)))

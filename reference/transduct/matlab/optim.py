"""MATLAB's ``quadprog``, on the interior-point solver PIQP.

A solver's tolerances suit numbers near 1. So the problem is solved in units that bring its data
near 1, and the answer counts only if it meets the optimality conditions of the problem as given.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import piqp
from scipy import linalg, sparse
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array
from transduct._warn import warn
from transduct.scale.memory import dense, require_memory


class Multipliers(NamedTuple):
    """MATLAB's ``lambda``: ``H x + f + A' ineqlin + Aeq' eqlin - lower + upper = 0``."""

    lower: Array
    upper: Array
    eqlin: Array
    ineqlin: Array


class QuadprogResult(NamedTuple):
    """The solution ``x``, its value ``fval``, MATLAB's ``exitflag`` and the multipliers."""

    x: Array
    fval: float
    exitflag: int
    multipliers: Multipliers


class _Programme(NamedTuple):
    """A quadratic programme whose first ``n_eq`` rows of ``A x <= b`` hold with equality.

    Its multipliers are one vector: those of the rows, the lower bounds and the upper bounds.
    """

    H: Array
    f: Array
    A: Array
    b: Array
    n_eq: int
    lb: Array
    ub: Array

    def split(self, multipliers: Array) -> list[Array]:
        return np.split(multipliers, [len(self.b), len(self.b) + len(self.f)])


_EXITFLAGS = {"PIQP_MAX_ITER_REACHED": 0, "PIQP_PRIMAL_INFEASIBLE": -2, "PIQP_DUAL_INFEASIBLE": -3}
_REASONS = {
    0: "it ran out of iterations",
    -2: "the problem is infeasible",
    -3: "the problem is unbounded",
    -8: "it found no point that meets the optimality conditions",
}
_ITERATIONS = ("maxiterations", "maxiter")
_TOLERANCES = ("optimalitytolerance", "tolfun", "constrainttolerance", "tolcon")
_WITHOUT_EFFECT = (
    *("algorithm", "diagnostics", "display", "largescale", "linearsolver"),
    *("maxfunevals", "steptolerance", "tolx"),
)


def quadprog(
    H: Any,
    f: Any,
    A: Any = None,
    b: Any = None,
    Aeq: Any = None,
    beq: Any = None,
    lb: Any = None,
    ub: Any = None,
    x0: Any = None,
    options: Mapping[str, Any] | None = None,
    *,
    tol: float = 1e-9,
) -> QuadprogResult:
    r"""Solve a convex quadratic programme, with MATLAB's order of arguments.

    .. math:: \min_x \tfrac12 x^\top H x + f^\top x \quad \text{subject to} \quad
              A x \le b, \; A_{eq} x = b_{eq}, \; lb \le x \le ub

    Pass ``None`` or ``[]`` for anything that is absent.

    Parameters
    ----------
    H, f : arrays of shapes (n, n) and (n,)
        Either may be absent. An indefinite ``H`` raises ``ValueError``.
    A, b : arrays of shapes (m, n) and (m,)
    Aeq, beq : arrays of shapes (p, n) and (p,)
    lb, ub : arrays of shape (n,)
        As in MATLAB, a shorter one bounds only the first variables, with a warning.
    x0 : array of shape (n,)
        Not used, as in MATLAB's default algorithm: an interior-point method picks its own start.
    options : dict
        From :func:`optimoptions` or :func:`optimset`.
    tol : float
        The solver's relative tolerance, unless ``options`` has one.

    Returns
    -------
    x, fval, exitflag, multipliers
        ``exitflag`` is 1 only if ``x`` and the multipliers meet each optimality condition to within
        ``max(tol, 1e-7)`` of the size of its terms. It is 0 if the iterations ran out, -2 if the
        problem is infeasible, -3 if it is unbounded and -8 after a numerical failure. Anything
        but 1 comes with a ``ConvergenceWarning``.
    """
    if isinstance(x0, Mapping):
        raise TypeError("The options are quadprog's tenth argument. Pass [] for x0 before them.")
    qp = _read(H, f, A, b, Aeq, beq, lb, ub)
    if not _absent(x0) and np.size(x0) != len(qp.f):
        raise ValueError(f"x0 has {np.size(x0)} entries, for {len(qp.f)} variables.")
    chosen = optimset(**(options or {}))
    tol = min((chosen[name] for name in _TOLERANCES if name in chosen), default=tol)
    max_iter = min((chosen[name] for name in _ITERATIONS if name in chosen), default=250)

    x, multipliers, exitflag = _solve(qp, tol, int(max_iter))
    if exitflag != 1:
        warn(f"quadprog stopped because {_REASONS[exitflag]}.", ConvergenceWarning)
    rows, lower, upper = qp.split(multipliers)
    named = Multipliers(lower, upper, rows[: qp.n_eq], rows[qp.n_eq :])
    return QuadprogResult(x, float(x @ qp.H @ x / 2 + qp.f @ x), exitflag, named)


def optimset(*pairs: Any, **named: Any) -> dict[str, Any]:
    """Collect options for :func:`quadprog`, as ``optimset('MaxIter', 50)`` or ``MaxIter=50``.

    ``MaxIterations`` (``MaxIter``) limits the steps. The smaller of ``OptimalityTolerance``
    (``TolFun``) and ``ConstraintTolerance`` (``TolCon``) is the tolerance. ``Algorithm``,
    ``Display`` and the like are accepted and change nothing. Earlier options may come first.

    Parameters
    ----------
    *pairs
        Names and values in turn.
    **named
        The same, as keywords.
    """
    earlier: Mapping[str, Any] = {}
    if pairs and isinstance(pairs[0], Mapping):
        earlier, pairs = pairs[0], pairs[1:]
    elif pairs[:1] == ("quadprog",):
        pairs = pairs[1:]
    if len(pairs) % 2:
        raise ValueError("Options come in pairs of a name and a value, and are for quadprog.")
    given = [*earlier.items(), *zip(pairs[::2], pairs[1::2], strict=True), *named.items()]
    for name, _ in given:
        if name.lower() not in _ITERATIONS + _TOLERANCES + _WITHOUT_EFFECT:
            raise ValueError(f"quadprog has no option {name!r}. See help(optimset).")
    return {name.lower(): value for name, value in given}


def optimoptions(solver: str | Mapping[str, Any], *pairs: Any, **named: Any) -> dict[str, Any]:
    """Collect the options of :func:`optimset`, as ``optimoptions('quadprog', ...)`` does.

    Parameters
    ----------
    solver : "quadprog" or dict
        The solver's name, or earlier options to change.
    *pairs
        Names and values in turn.
    **named
        The same, as keywords.
    """
    return optimset(solver, *pairs, **named)


def _absent(value: Any) -> bool:
    return value is None or 0 in np.shape(value)


def _read(H: Any, f: Any, A: Any, b: Any, Aeq: Any, beq: Any, lb: Any, ub: Any) -> _Programme:
    if _absent(H) and _absent(f):
        raise ValueError("H and f are both empty. For a feasible point, pass zeros as f.")
    n = (np.shape(H) or (1,))[0] if _absent(f) else dense(f).size
    require_memory(8 * n * n, f"quadprog on {n:,} variables", 'Use solver="auto".')
    H = np.zeros((n, n)) if _absent(H) else np.atleast_2d(dense(H)).astype(float, copy=False)
    f = np.zeros(n) if _absent(f) else dense(f).ravel().astype(float)
    if H.shape != (n, n):
        raise ValueError(f"H has shape {H.shape}, for {n} variables.")
    A, b = _constraints(A, b, n, "A and b")
    Aeq, beq = _constraints(Aeq, beq, n, "Aeq and beq")
    for name, value in {"H": H, "f": f, "A": A, "Aeq": Aeq, "beq": beq}.items():
        if not np.isfinite(value).all():
            raise ValueError(f"{name} holds NaN or an infinite value.")
    if not (b > -np.inf).all():
        raise ValueError("b holds NaN or -inf.")
    A, b = np.where(b[:, None] < np.inf, A, 0), np.where(b < np.inf, b, 1)  # these always hold
    lb, ub = _bound(lb, n, -np.inf, "lb"), _bound(ub, n, np.inf, "ub")
    return _Programme((H + H.T) / 2, f, np.vstack([Aeq, A]), np.append(beq, b), len(beq), lb, ub)


def _constraints(M: Any, v: Any, n: int, names: str) -> tuple[Array, Array]:
    M = np.zeros((0, n)) if _absent(M) else np.atleast_2d(dense(M))
    v = np.zeros(0) if _absent(v) else dense(v).ravel()
    if M.shape != (len(v), n):
        raise ValueError(f"{names} have shapes {M.shape} and {v.shape}, for {n} variables.")
    return M.astype(float), v.astype(float)


def _bound(value: Any, n: int, none: float, name: str) -> Array:
    given = np.zeros(0) if _absent(value) else dense(value).ravel().astype(float)
    if np.isnan(given).any() or (given == -none).any():
        raise ValueError(f"{name} holds NaN or {-none}. Write {none} where there is no bound.")
    if len(given) > n:
        raise ValueError(f"{name} has {len(given)} entries, for {n} variables.")
    if 0 < len(given) < n:
        warn(
            f"{name} bounds only the first {len(given)} of {n} variables, as in MATLAB. "
            f"To bound them all, pass np.full({n}, bound).",
            UserWarning,
        )
    return np.append(given, np.full(n - len(given), none))


def _solve(qp: _Programme, tol: float, max_iter: int) -> tuple[Array, Array, int]:
    """Try one choice of units after another, until an answer passes the check."""
    failures = []
    for unit in _units(qp):
        scaled, multiplier_unit = _rescale(qp, unit)
        _require_convex(scaled.H)
        z, w, exitflag = _interior_point(scaled, tol, max_iter)
        candidates = [(z, w)] if exitflag in (0, -2, -3) else _polished(scaled, z, w)
        for x, multipliers in candidates:
            if _is_optimal(scaled, x, multipliers, max(tol, 1e-7)):
                return np.clip(unit * x, qp.lb, qp.ub), multiplier_unit * multipliers, 1
        failures.append((unit * z, multiplier_unit * w, exitflag))
    return next((failure for failure in failures if failure[2] in (-2, -3)), failures[0])


def _units(qp: _Programme) -> Iterator[Array]:
    """Propose units for the variables: the constraints' own, the objective's, and those given.

    The first bring the nonzero entries of each row nearest to one size, by least squares on
    their logarithms. So they follow any change of units in the data exactly.
    """
    n = len(qp.f)
    objective = np.vstack([np.sqrt(np.abs(qp.H.diagonal())), qp.f])
    entries = np.block([[objective, np.zeros((2, 1))], [qp.A, qp.b[:, None]]])
    weight = (entries != 0).astype(float)
    weight[:2] *= 1e-3  # the objective decides only what the constraints leave open
    logs = weight * np.log(np.abs(np.where(entries != 0, entries, 1)))
    share = weight / np.maximum(weight.sum(axis=1, keepdims=True), 1e-9)
    normal = (np.diag(weight.sum(axis=0)) - weight.T @ share)[:n, :n]
    target = (share.T @ logs.sum(axis=1) - logs.sum(axis=0))[:n]
    bounds = np.abs([qp.lb, qp.ub])
    telling = np.isfinite(bounds) & (bounds > 0)
    normal[np.diag_indices(n)] += telling.sum(axis=0) + 1e-9
    target += np.log(np.where(telling, bounds, 1)).sum(axis=0)
    unit = np.exp(linalg.cho_solve(linalg.cho_factor(normal), target))

    if telling.any() or qp.b.any():
        yield unit
    curvature, slope = np.abs(qp.H.diagonal() * unit**2).max(), np.abs(qp.f * unit).max()
    yield unit * slope / curvature if curvature and slope else unit
    reach = np.abs(qp.A * unit).max(axis=1)
    lengths = np.append(np.abs(qp.b[reach > 0]) / reach[reach > 0], (bounds / unit)[telling])
    if lengths.any():  # some limits may be far too loose to tell the solution's size
        yield unit * lengths[lengths > 0].min()
        yield unit * lengths.max()
    yield np.ones(n)


def _rescale(qp: _Programme, unit: Array) -> tuple[_Programme, Array]:
    """Substitute ``x = unit * z``, and make 1 the largest entry of the objective and each row."""
    H, f, A = qp.H * unit * unit[:, None], qp.f * unit, qp.A * unit
    cost = max(np.abs(H).max(), np.abs(f).max()) or 1.0
    row = np.maximum(np.abs(A).max(axis=1), np.abs(qp.b))
    row[row == 0] = 1
    scaled = _Programme(
        H / cost, f / cost, A / row[:, None], qp.b / row, qp.n_eq, qp.lb / unit, qp.ub / unit
    )
    return scaled, cost / np.concatenate([row, unit, unit])


def _require_convex(H: Array) -> None:
    rounding = 1e-8 * np.abs(H.diagonal()).sum() + np.finfo(float).tiny
    try:
        linalg.cholesky(H + rounding * np.eye(len(H)), overwrite_a=True)
    except linalg.LinAlgError:
        raise ValueError("H has a negative eigenvalue, so the problem is not convex.") from None


def _interior_point(qp: _Programme, tol: float, max_iter: int) -> tuple[Array, Array, int]:
    """Return PIQP's point, its multipliers, and the exit flag that they get if they are wrong."""
    solver = piqp.DenseSolver()
    settings = solver.settings
    settings.eps_abs = settings.eps_duality_gap_abs = min(tol, 1e-9) / 10
    settings.eps_rel = settings.eps_duality_gap_rel = tol
    settings.max_iter = max_iter
    (Aeq, A), (beq, b) = np.split(qp.A, [qp.n_eq]), np.split(qp.b, [qp.n_eq])
    H, Aeq, A = map(np.asfortranarray, (qp.H, Aeq, A))
    # A bound this far off, such as 1e20 written for none, would only spoil the solver's start.
    lb, ub = np.where(qp.lb < -1e8, -np.inf, qp.lb), np.where(qp.ub > 1e8, np.inf, qp.ub)
    solver.setup(H, qp.f, Aeq, beq, A, np.full(len(b), -np.inf), b, lb, ub)
    exitflag = _EXITFLAGS.get(solver.solve().name, -8)
    found = solver.result
    return np.array(found.x), np.concatenate([found.y, found.z_u, found.z_bl, found.z_bu]), exitflag


def _polished(qp: _Programme, x: Array, multipliers: Array) -> Iterator[tuple[Array, Array]]:
    """Guess the active constraints and solve them as equations, a few times. Last, yield ``x``.

    An interior point only nears its bounds. This puts it on them, as the check needs.
    """
    if np.isfinite(x).all() and np.isfinite(multipliers).all():
        z, (y, lower, upper) = x.copy(), qp.split(multipliers.copy())
        for _ in range(8):
            low, high = lower > z - qp.lb, upper > qp.ub - z
            active = (y > qp.b - qp.A @ z) | (np.arange(len(y)) < qp.n_eq)
            z, y, free = np.select([low, high], [qp.lb, qp.ub], z), y * active, ~(low | high)
            A, k = qp.A[np.ix_(active, free)], free.sum()
            kkt = np.block([[qp.H[np.ix_(free, free)], A.T], [A, np.zeros((len(A), len(A)))]])
            # The shift lets a singular system be solved, and repeating the step removes its bias.
            shift = np.where(np.arange(len(kkt)) < k, 1e-12, -1e-12)
            factors = linalg.lu_factor(kkt + np.diag(shift))
            for _ in range(5):
                gradient, excess = qp.H @ z + qp.f + qp.A.T @ y, qp.A @ z - qp.b
                step = linalg.lu_solve(factors, np.append(gradient[free], excess[active]))
                z[free] -= step[:k]
                y[active] -= step[k:]
            z[free & (np.abs(z) < 1e-13 * np.abs(z).max() + 1e-24)] = 0
            y[np.abs(y) < 1e-13 * np.abs(y).max(initial=0) + 1e-24] = 0
            gradient = qp.H @ z + qp.f + qp.A.T @ y
            lower, upper = gradient * (z == qp.lb), -gradient * (z == qp.ub)
            signed = np.maximum(np.concatenate([y[qp.n_eq :], lower, upper]), 0)
            yield z, np.append(y[: qp.n_eq], signed)
    yield x, multipliers


def _is_optimal(qp: _Programme, x: Array, multipliers: Array, tol: float) -> bool:
    """Hold each KKT condition to ``tol`` times the size of its own terms, whatever the units."""
    identity = sparse.eye_array(len(x))
    G = sparse.vstack([sparse.csr_array(qp.A), -identity, identity], format="csr")
    h = np.concatenate([qp.b, -qp.lb, qp.ub])
    finite = np.flatnonzero(np.isfinite(h))
    G, h, y = G[finite], h[finite], multipliers[finite]
    Hx, Hx_size = qp.H @ x, np.abs(qp.H) @ np.abs(x)

    excess = G @ x - h
    excess[: qp.n_eq] = np.abs(excess[: qp.n_eq])
    feasible = excess <= tol * (abs(G) @ np.abs(x) + np.abs(h))
    gradient = Hx + qp.f + G.T @ y
    stationary = np.abs(gradient) <= tol * (Hx_size + np.abs(qp.f) + abs(G).T @ np.abs(y))
    gap = x @ Hx + qp.f @ x + h @ y
    gap_size = abs(x @ Hx) + np.abs(qp.f) @ np.abs(x) + np.abs(h) @ np.abs(y)
    closed = abs(gap) <= tol * gap_size + np.finfo(float).eps * np.abs(x) @ Hx_size
    return bool(feasible.all() and stationary.all() and closed and (y[qp.n_eq :] >= 0).all())

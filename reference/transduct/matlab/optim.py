"""MATLAB's ``quadprog``, on the interior-point solver PIQP."""

from typing import Any, NamedTuple

import numpy as np
import piqp
from scipy import linalg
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


_OUTCOMES = {
    "PIQP_SOLVED": (1, ""),
    "PIQP_MAX_ITER_REACHED": (0, "it ran out of iterations"),
    "PIQP_PRIMAL_INFEASIBLE": (-2, "the problem is infeasible"),
    "PIQP_DUAL_INFEASIBLE": (-3, "the problem is unbounded"),
}


def _absent(value: Any) -> bool:
    return value is None or 0 in np.shape(value)


def _constraints(M: Any, v: Any, n: int, names: str) -> tuple[Array, Array]:
    M = np.zeros((0, n)) if _absent(M) else np.atleast_2d(dense(M))
    v = np.zeros(0) if _absent(v) else np.ravel(v)
    if M.shape != (len(v), n):
        raise ValueError(f"{names} have shapes {M.shape} and {v.shape}, for {n} variables.")
    return np.asfortranarray(M, dtype=float), v.astype(float)


def _bound(value: Any, n: int, default: float) -> Array:
    return np.broadcast_to(default if _absent(value) else np.ravel(value), n).astype(float)


def quadprog(
    H: Any,
    f: Any,
    A: Any = None,
    b: Any = None,
    Aeq: Any = None,
    beq: Any = None,
    lb: Any = None,
    ub: Any = None,
    *,
    tol: float = 1e-9,
) -> QuadprogResult:
    r"""Solve a convex quadratic programme, with MATLAB's order of arguments.

    .. math:: \min_x \tfrac12 x^\top H x + f^\top x \quad \text{subject to} \quad
              A x \le b, \; A_{eq} x = b_{eq}, \; lb \le x \le ub

    Pass ``None`` or ``[]`` for an absent constraint. ``exitflag`` is 1 at a solution, 0 if the
    iterations ran out, -2 if the problem is infeasible, -3 if it is unbounded and -8 after a
    numerical failure. Anything but 1 comes with a ``ConvergenceWarning``. An indefinite ``H``
    raises ``ValueError``.
    """
    f = np.ravel(f).astype(float)
    n = len(f)
    require_memory(5 * n * n, f"quadprog on {n:,} variables", 'Use solver="auto".')
    H = np.atleast_2d(dense(H)).astype(float, copy=False)
    if H.shape != (n, n):
        raise ValueError(f"H has shape {H.shape}, but f has {n} entries.")
    H = np.asfortranarray((H + H.T) / 2)
    try:
        linalg.cholesky(H + 1e-8 * (np.abs(np.trace(H)) + 1) * np.eye(n), overwrite_a=True)
    except linalg.LinAlgError:
        raise ValueError("H has a negative eigenvalue, so the problem is not convex.") from None
    A, b = _constraints(A, b, n, "A and b")
    Aeq, beq = _constraints(Aeq, beq, n, "Aeq and beq")

    solver = piqp.DenseSolver()
    settings = solver.settings
    settings.eps_abs = settings.eps_rel = tol
    settings.eps_duality_gap_abs = settings.eps_duality_gap_rel = tol
    lower, upper = _bound(lb, n, -np.inf), _bound(ub, n, np.inf)
    solver.setup(H, f, Aeq, beq, A, np.full(len(b), -np.inf), b, lower, upper)
    exitflag, why = _OUTCOMES.get(solver.solve().name, (-8, "of a numerical failure"))
    result = solver.result
    if exitflag != 1:
        warn(
            f"quadprog stopped because {why} (duality gap {result.info.duality_gap:.2g}).",
            ConvergenceWarning,
        )
    x = np.array(result.x)
    multipliers = Multipliers(*map(np.array, (result.z_bl, result.z_bu, result.y, result.z_u)))
    return QuadprogResult(x, float(x @ H @ x / 2 + f @ x), exitflag, multipliers)

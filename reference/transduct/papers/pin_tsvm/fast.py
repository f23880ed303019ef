"""The same steps through their structure: warm-started SMO, low rank, and SGD on centred rows."""

from dataclasses import dataclass, replace

import numpy as np

from transduct._types import Array, Matrix
from transduct.papers.pin_tsvm import equations as eq
from transduct.papers.pin_tsvm.literal import LiteralDual
from transduct.scale.memory import dense, require_memory
from transduct.solvers.dual import svm_dual
from transduct.solvers.interior import interior_point
from transduct.solvers.sgd import Rows, Schedule, sgd
from transduct.solvers.smo import smo


class FastDual(LiteralDual):
    """Algorithms 3 and 4 by SMO. A row's two samples share one row of the kernel."""

    def start(self, problem: eq.Problem) -> eq.Iterate:
        """Train an SVM on the labelled rows."""
        l = problem.l
        svm = replace(svm_dual(self.K, problem.y[:l], problem.C[:l]), index=problem.rows[:l] + 1)
        theta = eq.from_dual(problem, svm, *smo(svm, tol=self.tol))
        # Inside the margin a row's two samples sit at opposite bounds, where they cancel.
        twins = (problem.y * problem.C)[l:]
        return theta._replace(a=np.concatenate([[0.0], theta.a, twins]))

    def minimize(self, problem: eq.Problem, beta: Array, theta: eq.Iterate) -> eq.Iterate:
        """Solve problem (25), starting from the last round's variables."""
        dual = eq.dual_problem(problem, beta, self.K)
        start = np.clip(theta.a, dual.lower, dual.upper)
        start[0] = -start[1:].sum()
        return eq.from_dual(problem, dual, *smo(dual, start, self.tol))


class LowRankDual(LiteralDual):
    """Algorithm 3 for many rows with few columns, which never forms the kernel matrix."""

    def __init__(self, X: Matrix, unlabeled: Array, tol: float) -> None:
        n, d = X.shape
        require_memory(5 * n * d, f"The dual on {n:,} rows", 'Use formulation="primal".')
        self.Phi = np.vstack([X.T @ unlabeled / max(unlabeled.sum(), 1), dense(X)])
        self.tol = max(tol / 10, 1e-10)

    def start(self, problem: eq.Problem) -> eq.Iterate:
        """Train an SVM on the labelled rows."""
        l, X = problem.l, self.Phi[1:]
        svm = svm_dual(None, problem.y[:l], problem.C[:l])
        return eq.from_primal(X, *interior_point(svm, X[problem.rows[:l]], self.tol))

    def minimize(self, problem: eq.Problem, beta: Array, theta: eq.Iterate) -> eq.Iterate:
        """Solve problem (25) afresh."""
        w, b = interior_point(eq.dual_problem(problem, beta, None), self.Phi, self.tol)
        b = problem.balance - self.Phi[0] @ w if len(problem.unlabeled) else b
        return eq.from_primal(self.Phi[1:], w, b)


@dataclass
class FastPrimal:
    """Algorithm 2. One step takes both samples of an unlabelled row, so their noise cancels."""

    data: Rows
    schedule: Schedule

    def start(self, problem: eq.Problem) -> eq.Iterate:
        """Train a linear SVM on the labelled rows, also by SGD. As a start, it may be rough."""
        cost = problem.C * (np.arange(len(problem.y)) < problem.l)
        terms, w = _by_row(problem, cost, 0 * cost), np.zeros(len(self.data.mean))
        return self._iterate(*sgd(self.data, *terms, w, 0.0, True, self.schedule, warn=False))

    def minimize(self, problem: eq.Problem, beta: Array, theta: eq.Iterate) -> eq.Iterate:
        """Minimise the bound (13). On centred rows, balance just fixes the offset."""
        free = not (len(problem.unlabeled) and self.schedule.project)
        offset = theta.b + self.data.mean @ theta.coef if free else problem.balance
        terms = _by_row(problem, problem.loss.p * problem.C, beta)
        once = self.schedule.single_pass
        schedule = self.schedule._replace(max_epochs=1) if once else self.schedule
        return self._iterate(*sgd(self.data, *terms, theta.coef, offset, free, schedule, not once))

    def settled(self, before: eq.Iterate, after: eq.Iterate, same_beta: bool) -> bool:
        """Stop when the bound is the same, or SGD has found nothing better."""
        return same_beta or np.array_equal(before.coef, after.coef)

    def _iterate(self, w: Array, offset: float, f: Array) -> eq.Iterate:
        return eq.Iterate(w, offset - self.data.mean @ w, f, float(w @ w))


def _by_row(problem: eq.Problem, cost: Array, beta: Array) -> tuple[Array, Array, Array]:
    """Collect the bound's terms by row: the costs of its two hinges, and its slope."""
    rows, y = problem.rows, problem.y
    up, down, tilt = (np.bincount(rows, v) for v in (cost * (y > 0), cost * (y < 0), beta * y))
    return up, down, tilt

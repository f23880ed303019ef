"""The same steps through their structure: warm-started SMO, low rank, and SGD on centred rows."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.kernels import Kernel
from transduct.papers.pin_tsvm import equations as eq
from transduct.papers.pin_tsvm.gram import bordered_gram
from transduct.papers.pin_tsvm.literal import Schedule
from transduct.scale.memory import dense, require_memory
from transduct.scale.threads import in_threads
from transduct.scale.tiles import tiled as tiled
from transduct.solvers.dual import Dual, svm_dual
from transduct.solvers.interior import interior_point
from transduct.solvers.sgd import SGD, Losses
from transduct.solvers.smo import smo

#: SMO is slow on a linear kernel once there are this many rows, in all and for each column.
_MANY_ROWS, _ROWS_PER_COLUMN = 200, 4
#: A kernel on demand is kept in single precision, so its dual is solved this much less exactly.
_ON_DEMAND_SLACK = 1000
#: With this many labels, the last digits of the margins take most of the time and move few rows
#: across the boundary. So the rounds of CCCP are solved this much less exactly again.
MANY_LABELS, _MANY_LABELS_SLACK = 8000, 100


def dual_route(kernel: Kernel, X: Matrix, labeled: Array, tol: float) -> "FastRoute | LowRankRoute":
    """Choose how to solve the dual, from the kernel's rank."""
    if kernel.name == "linear" and X.shape[0] > max(_MANY_ROWS, _ROWS_PER_COLUMN * X.shape[1]):
        return LowRankRoute(X, labeled, tol)
    return FastRoute(kernel, X, labeled, tol)


def _dual(problem: eq.Problem, beta: Array, K: Any) -> Dual:
    """Pose problem (25). Row 0 of ``K`` is the mean's, and a row's two samples share one."""
    return Dual(K, *eq.dual_problem(problem, beta), index=np.append(0, problem.rows + 1))


class FastRoute:
    """Algorithms 3 and 4 by SMO, each round starting from the last round's variables ``a``."""

    n_updates = 0

    def __init__(self, kernel: Kernel, X: Matrix, labeled: Array, tol: float) -> None:
        self.K = bordered_gram(kernel, X, ~labeled)
        self.stored = isinstance(self.K, np.ndarray)
        self.tol = tol if self.stored else _ON_DEMAND_SLACK * tol
        self.rough = not self.stored and MANY_LABELS < labeled.sum() < len(labeled)
        self.last = threading.local()  # each thread works on a class of its own

    def for_each(self, solve: Callable[[int], Any], classes: Sequence[int]) -> list[Any]:
        """Solve the classes' problems, on threads if the kernel is too large to store."""
        if self.stored or len(classes) == 1:
            return list(map(solve, classes))
        self.K.fill()
        return in_threads(solve, classes, "training the classes")

    def _solve(
        self, problem: eq.Problem, dual: Dual, start: Array | None
    ) -> tuple[Array, float, Array]:
        """Return the variables, the multiplier of the equality, and the rows' outputs Ka."""
        if self.stored:
            a, b = smo(dual, start, self.tol)
            return a, b, (self.K @ dual.by_row(a))[1:]
        slack = _MANY_LABELS_SLACK if self.rough and len(problem.unlabeled) else 1
        a, b = smo(dual, start, slack * self.tol, known=self.last.known)
        return a, b, self.last.known[1, 1:].copy()

    def train_svm(self, problem: eq.Problem) -> eq.KernelSum:
        """Train an SVM on the labelled rows."""
        l, self.last.known = problem.l, np.zeros((2, len(self.K)))
        svm = replace(svm_dual(self.K, problem.y[:l], problem.C[:l]), index=problem.rows[:l] + 1)
        a, b, outputs = self._solve(problem, svm, None)
        # Inside the margin a row's two samples sit at opposite bounds, where they cancel.
        self.last.a = np.concatenate([[0.0], a, (problem.y * problem.C)[l:]])
        return eq.KernelSum(svm.by_row(a)[1:], b, outputs + b)

    def minimize_bound(self, problem: eq.Problem, beta: Array, theta: eq.KernelSum) -> eq.KernelSum:
        """Solve problem (25)."""
        dual, last = _dual(problem, beta, self.K), self.last
        if not len(problem.unlabeled):  # each row is one sample, so its weight is its variable
            last.a = np.append(0.0, theta.c[problem.rows])
        start = np.clip(last.a, dual.lower, dual.upper)
        start[0] = -start[1:].sum()
        last.a, multiplier, outputs = self._solve(problem, dual, start)
        b = eq.bias(problem, outputs, multiplier)
        return eq.KernelSum(eq.row_weights(problem, last.a), b, outputs + b)

    def has_settled(self, old: eq.KernelSum, new: eq.KernelSum, same_beta: bool) -> bool:
        """With the same slopes, the next round would solve the same problem."""
        return same_beta


class LowRankRoute:
    """Algorithm 3 for many rows with few columns, which never forms the kernel matrix."""

    n_updates = 0

    def __init__(self, X: Matrix, labeled: Array, tol: float) -> None:
        n, d = X.shape
        require_memory(5 * n * d, f"The dual on {n:,} rows", 'Use formulation="primal".')
        self.Phi = np.vstack([X.T @ ~labeled / max(np.sum(~labeled), 1), dense(X)])
        self.X, self.tol = self.Phi[1:], max(tol / 10, 1e-10)

    def train_svm(self, problem: eq.Problem) -> eq.Plane:
        """Train an SVM on the labelled rows."""
        svm = svm_dual(None, problem.y[: problem.l], problem.C[: problem.l])
        return eq.plane(self.X, *interior_point(svm, self.X[problem.rows[: problem.l]], self.tol))

    def minimize_bound(self, problem: eq.Problem, beta: Array, theta: eq.Plane) -> eq.Plane:
        """Solve problem (25) afresh."""
        w, multiplier = interior_point(_dual(problem, beta, None), self.Phi, self.tol)
        return eq.plane(self.X, w, eq.bias(problem, self.X @ w, multiplier))

    def has_settled(self, old: eq.Plane, new: eq.Plane, same_beta: bool) -> bool:
        """With the same slopes, the next round would solve the same problem."""
        return same_beta


class FastPrimalRoute:
    """Algorithm 2. One step takes both samples of an unlabelled row, so their noise cancels."""

    def __init__(self, X: Matrix, labeled: Array, C: float, schedule: Schedule) -> None:
        centred_on = labeled if labeled.all() else ~labeled
        self.sgd = SGD(X, centred_on, C * labeled.sum(), schedule.learning_rate, schedule.stream)
        self.schedule, self.n_updates = schedule, 0

    def train_svm(self, problem: eq.Problem) -> eq.Plane:
        """Train a linear SVM on the labelled rows, also by SGD. As a start, it may be rough."""
        cost = np.where(np.arange(len(problem.y)) < problem.l, problem.C, 0.0)
        losses, w = _by_row(problem, cost, np.zeros_like(cost)), np.zeros(len(self.sgd.mean))
        return self._descend(losses, w, 0.0, free=True, max_epochs=self.schedule.max_epochs)[0]

    def minimize_bound(self, problem: eq.Problem, beta: Array, theta: eq.Plane) -> eq.Plane:
        """Minimise the bound (13). On centred rows, the balance constraint fixes the offset."""
        schedule, losses = self.schedule, _by_row(problem, problem.loss.p * problem.C, beta)
        free = not (schedule.project and len(problem.unlabeled))
        offset = theta.b + self.sgd.mean @ theta.w if free else problem.balance
        max_epochs = 1 if schedule.single_pass else schedule.max_epochs
        theta, change = self._descend(losses, theta.w, offset, free, max_epochs)
        if change and not schedule.single_pass:
            schedule.warn_of_epochs(change)
        return theta

    def has_settled(self, old: eq.Plane, new: eq.Plane, same_beta: bool) -> bool:
        """Stop when the bound is the same, or SGD has found nothing better."""
        return same_beta or np.array_equal(old.w, new.w)

    def _descend(
        self, losses: Losses, w: Array, offset: float, free: bool, max_epochs: int
    ) -> tuple[eq.Plane, float]:
        best, change = self.sgd.minimize(losses, w, offset, free, max_epochs, self.schedule.tol)
        self.n_updates = self.sgd.n_updates
        return eq.Plane(best.w, best.c - self.sgd.mean @ best.w, best.f), change


def _by_row(problem: eq.Problem, cost: Array, beta: Array) -> Losses:
    """Collect the bound's terms by row: the costs of its two hinges, and its slope."""
    rows, y = problem.rows, problem.y
    return Losses(*(np.bincount(rows, term) for term in (cost * (y > 0), cost * (y < 0), beta * y)))

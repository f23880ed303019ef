"""The steps of Algorithms 2, 3 and 4 by the paper's tools: svmtrain, quadprog and plain SGD."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from transduct._jit import compiled
from transduct._types import Array
from transduct.matlab.libsvm import svmtrain
from transduct.matlab.random import randperm
from transduct.papers.pin_tsvm import equations as eq
from transduct.scale.memory import require_memory
from transduct.solvers.dual import Dual, solve_by_quadprog, solve_by_svmtrain, svm_dual
from transduct.solvers.sgd import Rows, Schedule, warn_of_epochs


@dataclass
class LiteralDual:
    """Algorithms 3 and 4, which differ only in the kernel behind ``K``."""

    K: Any
    tol: float

    def start(self, problem: eq.Problem) -> eq.Iterate:
        """Train an SVM on the labelled rows."""
        m, l = len(problem.y), problem.l
        require_memory(6 * m * m, f"quadprog on {m:,} variables", 'Use solver="auto".')
        rows = problem.rows[:l] + 1
        svm = svm_dual(self.K[np.ix_(rows, rows)], problem.y[:l], problem.C[:l])
        a, b = solve_by_svmtrain(svm, self.tol)
        return eq.from_dual(problem, Dual(self.K, svm.zeta, svm.lower, svm.upper, rows), a, b)

    def minimize(self, problem: eq.Problem, beta: Array, theta: eq.Iterate) -> eq.Iterate:
        """Solve problem (25) afresh."""
        dual = eq.dual_problem(problem, beta, self.K)
        return eq.from_dual(problem, dual, *solve_by_quadprog(dual))

    def settled(self, before: eq.Iterate, after: eq.Iterate, same_beta: bool) -> bool:
        """With the same slopes, the next round would solve the same problem."""
        return same_beta


@compiled()
def sgd_epoch(
    X: Array,
    rows: Array,
    y: Array,
    cost: Array,
    beta: Array,
    mean: Array,
    balance: float,
    w: Array,
    b: float,
    eta: float,
) -> float:
    """Step on each sample in turn, changing ``w`` in place, and return the new ``b``."""
    for i in range(len(rows)):
        x = X[rows[i]]
        g = len(rows) * y[i] * (cost[i] * (y[i] * (x @ w + b) < 1) - beta[i])
        w += eta * (g * x - w)
        b += eta * g
        if not np.isnan(balance):  # project (w, b) onto the plane mean @ w + b = balance
            r = (balance - b - mean @ w) / (1 + mean @ mean)
            w += r * mean
            b += r
    return b


@dataclass
class LiteralPrimal:
    """Algorithm 2, with the schedule and the stopping rules of Cevikalp and Franc's code."""

    data: Rows
    schedule: Schedule

    def start(self, problem: eq.Problem) -> eq.Iterate:
        """Train a linear SVM on the labelled rows."""
        X, l = self.data.X, problem.l
        options = f"-t 0 -c {float(problem.C[0])!r} -e {self.schedule.tol / 10!r}"
        model = svmtrain(problem.y[:l], X[problem.rows[:l]], options)
        return eq.from_primal(X, model.sv_coef[:, 0] @ model.SVs, -model.rho[0])

    def minimize(self, problem: eq.Problem, beta: Array, theta: eq.Iterate) -> eq.Iterate:
        """Run epochs with a step that falls as 1/epoch, until the bound stops falling."""
        X, mean, schedule = self.data.X, self.data.mean, self.schedule
        cost = problem.loss.p * problem.C
        balance = problem.balance if len(problem.unlabeled) and schedule.project else np.nan
        rate = schedule.learning_rate or 0.1 / (cost.max() * (1 + np.vdot(X, X) / len(X)))
        w, b, bound = theta.coef.copy(), theta.b, np.inf
        for epoch in range(1, schedule.max_epochs + 1):
            order = randperm(schedule.stream, len(cost))
            samples = (v[order] for v in (problem.rows, problem.y, cost, beta))
            b = sgd_epoch(X, *samples, mean, balance, w, b, rate / (epoch * len(X)))
            theta = eq.from_primal(X, w, b)
            self.data.n_updates += len(cost)
            previous, bound = bound, eq.convex_bound(problem, beta, theta)
            if schedule.single_pass or previous - bound < schedule.tol / 10:
                return theta
        warn_of_epochs(schedule, previous - bound)
        return theta

    def settled(self, before: eq.Iterate, after: eq.Iterate, same_beta: bool) -> bool:
        """Stop when a round has barely moved the weights."""
        return bool(np.linalg.norm(after.coef - before.coef) < self.schedule.tol)

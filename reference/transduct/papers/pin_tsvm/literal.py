"""The steps of Algorithms 2, 3 and 4 by the paper's tools: svmtrain, quadprog and plain SGD."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.blocks.kernels import Kernel
from transduct.matlab.libsvm import svmtrain, svmtrain_on_kernel
from transduct.matlab.random import randperm
from transduct.papers.pin_tsvm import equations as eq
from transduct.scale.memory import require_memory


class LiteralRoute:
    """The dual: Algorithm 3 with the linear kernel, and Algorithm 4 with any other."""

    n_updates = 0

    def __init__(self, kernel: Kernel, X: Matrix, labeled: Array, tol: float) -> None:
        m = len(labeled) + np.sum(~labeled)  # an unlabelled row gives two samples
        require_memory(7 * m * m, f"quadprog on {m:,} variables", 'Use solver="auto".')
        self.K, self.tol = kernel(X), tol

    def train_svm(self, problem: eq.Problem) -> eq.KernelSum:
        """Call ``svmtrain`` on the labelled rows."""
        rows, y = problem.rows[: problem.l], problem.y[: problem.l]
        options = f"-c {problem.C[0]} -e {self.tol}"
        c = np.zeros(len(self.K))
        c[rows], b = svmtrain_on_kernel(y, self.K[np.ix_(rows, rows)], options)
        return eq.KernelSum(c, b, self.K @ c + b)

    def minimize_bound(self, problem: eq.Problem, beta: Array, theta: eq.KernelSum) -> eq.KernelSum:
        """Call ``quadprog`` on problem (25). It minimises, so the objective changes sign."""
        from transduct.matlab.optim import quadprog

        G = eq.sample_kernel(problem, self.K)
        zeta, lower, upper = eq.dual_problem(problem, beta)
        a, _, _, multipliers = quadprog(G, -zeta, [], [], np.ones(len(zeta)), 0, lower, upper)
        c = eq.row_weights(problem, a)
        b = eq.bias(problem, self.K @ c, float(multipliers.eqlin[0]))
        return eq.KernelSum(c, b, self.K @ c + b)

    def has_settled(self, old: eq.KernelSum, new: eq.KernelSum, same_beta: bool) -> bool:
        """With the same slopes, the next round would solve the same problem."""
        return same_beta


class Schedule(NamedTuple):
    """The estimator's settings for SGD. A ``learning_rate`` of ``None`` follows the data.

    An *epoch* is one pass over the samples, in an order that is drawn from ``stream``.
    """

    learning_rate: float | None
    max_epochs: int
    tol: float
    project: bool
    single_pass: bool
    stream: np.random.RandomState

    def warn_of_epochs(self, change: float) -> None:
        """Say that SGD ran out of epochs."""
        warn(
            f"SGD was still changing its objective by {change:.2g} after {self.max_epochs} epochs. "
            "Standardise X, lower C or raise max_epochs.",
            ConvergenceWarning,
        )


@compiled()
def sgd_epoch(
    X: Array,
    rows: Array,
    y: Array,
    cost: Array,
    beta: Array,
    w: Array,
    b: float,
    eta: float,
    mean: Array | None,
    balance: float,
) -> float:
    """Take a step of length ``eta`` for each sample. Change ``w`` in place, and return the new b.

    A step goes down the bound (13), as if all m samples were like this one. Its hinge has the
    ``cost`` p C, so the bound's gradient is then ``w - g x`` for w, and ``-g`` for b.

    Given the ``mean`` unlabelled row, each step ends with a projection onto equation (4), which is
    the plane ``mean @ w + b = balance``.
    """
    for i in range(len(rows)):
        x = X[rows[i]]
        inside_margin = y[i] * (x @ w + b) < 1
        g = len(rows) * y[i] * (cost[i] * inside_margin - beta[i])
        w += eta * (g * x - w)
        b += eta * g
        if mean is not None:
            shortfall = (balance - b - mean @ w) / (1 + mean @ mean)
            w += shortfall * mean
            b += shortfall
    return b


@dataclass
class LiteralPrimalRoute:
    """The primal: Algorithm 2, with the step lengths and stopping rules of Cevikalp and Franc."""

    X: Array
    schedule: Schedule
    n_updates: int = 0

    def train_svm(self, problem: eq.Problem) -> eq.Plane:
        """Call ``svmtrain`` on the labelled rows."""
        rows, y = problem.rows[: problem.l], problem.y[: problem.l]
        model = svmtrain(y, self.X[rows], f"-t 0 -c {problem.C[0]} -e {self.schedule.tol / 10}")
        return eq.plane(self.X, model.sv_coef[:, 0] @ model.SVs, -model.rho[0])

    def minimize_bound(self, problem: eq.Problem, beta: Array, theta: eq.Plane) -> eq.Plane:
        """Run epochs with a step that falls as 1/epoch, until the bound (13) stops falling."""
        X, schedule, cost = self.X, self.schedule, problem.loss.p * problem.C
        projects = schedule.project and len(problem.unlabeled) > 0
        mean = X[problem.unlabeled].mean(axis=0) if projects else None
        # By default, one step moves the output of a typical sample by about a tenth of the margin.
        rate = schedule.learning_rate or 0.1 / (cost.max() * (1 + np.vdot(X, X) / len(X)))
        w, b, bound = theta.w.copy(), theta.b, np.inf
        for epoch in range(1, schedule.max_epochs + 1):
            order, eta = randperm(schedule.stream, len(cost)), rate / (epoch * len(X))
            rows, y = problem.rows[order], problem.y[order]
            b = sgd_epoch(X, rows, y, cost[order], beta[order], w, b, eta, mean, problem.balance)
            self.n_updates += len(order)
            theta = eq.plane(X, w, b)
            previous, bound = bound, eq.convex_bound(problem, beta, theta)
            if schedule.single_pass or previous - bound < schedule.tol / 10:
                return theta
        schedule.warn_of_epochs(previous - bound)
        return theta

    def has_settled(self, old: eq.Plane, new: eq.Plane, same_beta: bool) -> bool:
        """Stop when a round has barely moved the weights."""
        return bool(np.linalg.norm(new.w - old.w) < self.schedule.tol)

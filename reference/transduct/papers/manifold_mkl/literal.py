"""The classifier for fixed kernel weights, from dense matrices and ``svmtrain``."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.graphs import knn_graph, laplacian
from transduct.blocks.kernels import Kernel
from transduct.papers.manifold_mkl import equations as eq
from transduct.scale.memory import require_memory

Columns = Array | slice
#: One term of the classifier: the columns that it looks at, and its function of them.
Term = tuple[Columns, Callable[[Matrix], Array]]


class Setup(NamedTuple):
    """What steps 1 and 2 need to build ``M`` kernels and the graph on ``X``, labelled rows first.

    ``make_kernels`` gets each group of columns in turn, with its squared distances if they are at
    hand. A ``Kernel`` is a function from rows to their matrix. Only LapSVM and LapRLS may ask for
    the ``normalized`` Laplacian.
    """

    X: Matrix
    groups: list[Columns]
    make_kernels: Callable[[Matrix, Array | None], list[Kernel]]
    M: int
    n_neighbors: int
    normalized: bool = False


class LiteralRoute:
    """The steps of Algorithm 1, with an n x n linear system in every round."""

    approximation: str | None = None

    def __init__(self, problem: eq.Problem, setup: Setup, tol: float) -> None:
        X, n = setup.X, setup.X.shape[0]
        cure = 'Use solver="auto" with n_landmarks="auto".'
        require_memory((setup.M + 4) * n * n, f"The literal route on {n:,} rows", cure)
        self.problem, self.X, self.tol = problem, X, tol
        self.kernels = [
            (columns, kernel)
            for columns in setup.groups
            for kernel in setup.make_kernels(X[:, columns], None)
        ]
        self.grams = [kernel(X[:, columns]) for columns, kernel in self.kernels]
        self.L = laplacian(knn_graph(X, setup.n_neighbors), setup.normalized)

    def classifier(self, d: Array) -> eq.Solution:
        """Find the best classifier for the weights ``d``, with one dual for each column of Y."""
        Y, r_A, r_I = self.problem.Y, self.problem.r_A, self.problem.r_I
        K = eq.combined_kernel(self.grams, d)
        Q, G = eq.deformed_kernel(K, self.L, len(Y), r_A, r_I)
        v, b = zip(*(self._solve_dual(Q, y) for y in Y.T), strict=True)
        a = G @ np.column_stack(v)
        return eq.Solution(a, np.array(b), np.stack([K_m @ a for K_m in self.grams]))

    def _solve_dual(self, Q: Array, y: Array) -> tuple[Array, float]:
        """Solve problem (24), and return its variables and the bias."""
        C, loss, bias = float(self.problem.C), self.problem.loss, self.problem.bias
        H, lower, upper = eq.dual_problem(Q, y, C, loss)
        if loss == "hinge" and bias:  # the one form that LIBSVM takes
            from transduct.matlab.libsvm import svmtrain_on_kernel

            return svmtrain_on_kernel(y, H, f"-c {C} -e {self.tol / 10}")
        from transduct.matlab.optim import quadprog

        Aeq, beq = (np.ones(len(y)), 0) if bias else ([], [])
        v, _, _, multipliers = quadprog(H, -y, [], [], Aeq, beq, lower, upper)
        return v, multipliers.eqlin[0] if bias else 0.0

    def terms(self, d: Array, a: Array) -> list[Term]:
        """Return each kernel's part of the classifier: d_m times the sum of a_i k_m(x, x_i)."""
        return [
            (columns, kernel.expansion(self.X[:, columns], d_m * a))
            for d_m, (columns, kernel) in zip(d, self.kernels, strict=True)
        ]

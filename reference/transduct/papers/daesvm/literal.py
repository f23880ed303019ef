"""The steps of Algorithm 1, from dense matrices, ``eig`` and ``svmtrain``."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.blocks.kernels import Expansion, Kernel
from transduct.papers.daesvm import equations as eq
from transduct.scale.memory import require_memory


class Matrices(NamedTuple):
    """What line 2 of Algorithm 1 constructs for one exemplar."""

    p: eq.Parameters
    exemplar: eq.Exemplar
    K: Array
    KHK: Array


class LiteralRoute:
    """An n x n eigenproblem and a call of LIBSVM, for each exemplar in each round."""

    approximation: str | None = None

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        n, cure = X.shape[0], 'Use solver="auto" with n_landmarks="auto".'
        require_memory(12 * n * n, f"The literal route on {n:,} rows", cure)
        self.kernel, self.X, self.K = kernel, X, kernel(X)
        self.spectrum = linalg.eigvalsh(eq.scatter_matrix(self.K))[::-1]

    @staticmethod
    def plain_svm(K: Array, y: Array) -> tuple[Array, float]:
        from transduct.matlab.libsvm import svmtrain_on_kernel  # LIBSVM is slow to import

        return svmtrain_on_kernel(y, K, "-c 1 -e 1e-6")

    def construct(self, p: eq.Parameters, exemplar: eq.Exemplar) -> Matrices:
        K = self.K[np.ix_(exemplar.rows, exemplar.rows)]
        return Matrices(p, exemplar, K, eq.scatter_matrix(K))

    def transformation(self, problem: Matrices, a: Array) -> Array:
        p, exemplar, K, KHK = problem
        return eq.transformation(p, KHK, K @ exemplar.v, K @ a, a)

    def svm(self, problem: Matrices, M: Array) -> eq.Machine:
        from transduct.matlab.libsvm import svmtrain_on_kernel

        p, (_, y, v), K, _ = problem
        KM, used = K @ M, y != 0
        K_adapted = eq.adapted_kernel(KM[used], len(K))
        options = f"-c 1 -w1 {p.C1} -w-1 {p.C2} -e {eq.svm_tolerance(p.C1)}"
        a = np.zeros(len(K))
        a[used], _ = svmtrain_on_kernel(y[used], K_adapted, options)  # standardising removes b
        return eq.machine(p, M, v @ KM, a @ KM, a)

    def spread(self, problem: Matrices, w: Array) -> float:
        return float(np.std(problem.K @ w))

    def weights(self, problem: Matrices, w: Array) -> Array:
        column = np.zeros(len(self.K))
        column[problem.exemplar.rows] = w
        return column

    def expansion(self, W: Array) -> Expansion:
        return self.kernel.expansion(self.X, W)

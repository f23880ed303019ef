"""The fast route when each exemplar has a kernel matrix of its own, as in section 3.3.

The exemplars of one class have all their other rows in common. So KHK is decomposed once for
those, and the exemplar's own row and column add a term of rank three.
"""

from dataclasses import dataclass

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.kernels import Expansion, Kernel
from transduct.papers.daesvm import eigenbasis
from transduct.papers.daesvm import equations as eq
from transduct.papers.daesvm.fast import FastRoute, Features, Problem
from transduct.scale.policy import EIGENVECTORS, approximation, choose_landmarks


@dataclass
class OwnProblem:
    """An exemplar's SVM, in which K's first column is its own and the rest are ``eigen``'s."""

    svm: Problem
    rows: Array
    eigen: eigenbasis.Eigenbasis
    profiles: Array
    update: tuple[Array, Array]


class OwnKernelsRoute:
    """Decomposes KHK again whenever an exemplar's other rows differ from the last one's."""

    plain_svm = staticmethod(FastRoute.plain_svm)

    def __init__(
        self, kernel: Kernel, X: Matrix, n_landmarks: int | str | None, random_state: int | None
    ) -> None:
        self.kernel, self.X = kernel, X
        self.n_landmarks, self.random_state = n_landmarks, random_state
        n = X.shape[0]
        landmarks = choose_landmarks(EIGENVECTORS, n, n_landmarks, random_state)
        self.spectrum = eigenbasis.decompose(kernel, X, landmarks).d
        self.approximation = approximation(landmarks, n)
        self._last: tuple[Array, eigenbasis.Eigenbasis, Array] | None = None

    def _decompose(self, p: eq.Parameters, rows: Array) -> tuple[eigenbasis.Eigenbasis, Array]:
        last = self._last
        if last is None or not np.array_equal(last[0], rows):
            landmarks = choose_landmarks(
                EIGENVECTORS, len(rows), self.n_landmarks, self.random_state
            )
            eigen = eigenbasis.decompose(self.kernel, self.X[rows], landmarks)
            last = self._last = rows, eigen, eigenbasis.tail_profiles(eigen.d, p)
        return last[1], last[2]

    def construct(self, p: eq.Parameters, exemplar: eq.Exemplar) -> OwnProblem:
        rows = exemplar.rows
        eigen, profiles = self._decompose(p, rows[1:])
        k = self.kernel(self.X, self.X[rows[:1]])[rows, 0]
        K = np.empty((len(rows), 1 + len(eigen.d)))
        K[:, 0] = k - k[1:].mean()
        K[0, 1:] = k[1:][eigen.basis] @ eigen.U - eigen.mean
        K[1:, 1:] = eigen.features

        # The new column borders the diagonal scatter, and the new row adds its outer product.
        border, first = K[1:, 0] @ K[1:], np.eye(1, K.shape[1])[0]
        border[0] /= 2  # the corner is counted twice
        left = np.array([first, border, K[0] * (1 - 1 / len(rows))])
        right = np.array([border, first, K[0]])
        svm = Problem(p, exemplar, Features(K), exemplar.v @ K)
        return OwnProblem(svm, rows, eigen, profiles, (left, right))

    def transformation(self, problem: OwnProblem, a: Array) -> Array:
        svm, d = problem.svm, np.append(0.0, problem.eigen.d)
        Ka = a @ svm.K.exact if a.any() else np.zeros(len(d))
        return eigenbasis.transformation(svm.p, d, problem.profiles, svm.Kv, Ka, a, problem.update)

    def svm(self, problem: OwnProblem, M: Array) -> eq.Machine:
        return problem.svm.solve(M)

    def spread(self, problem: OwnProblem, w: Array) -> float:
        left, right = problem.update
        scatter = problem.eigen.d @ w[1:] ** 2 + (left @ w) @ (right @ w)
        return float(np.sqrt(max(scatter, 0) / len(problem.rows)))

    def weights(self, problem: OwnProblem, w: Array) -> Array:
        column = np.zeros(self.X.shape[0])
        column[problem.rows[0]] = w[0]
        column[problem.rows[1:][problem.eigen.basis]] = problem.eigen.U @ w[1:]
        return column

    def expansion(self, W: Array) -> Expansion:
        return self.kernel.expansion(self.X, W)

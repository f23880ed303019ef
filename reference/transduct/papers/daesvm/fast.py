"""The steps of Algorithm 1 from a small eigenproblem and an SVM on the hard negatives.

Reading the whole kernel matrix takes longer than the rest of a round, so these steps avoid it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from threading import get_ident

import numpy as np

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.blocks.distances import squared_norms
from transduct.blocks.kernels import Expansion, Kernel
from transduct.papers.daesvm import eigenbasis
from transduct.papers.daesvm import equations as eq
from transduct.scale.policy import EIGENVECTORS, approximation, choose_landmarks
from transduct.scale.threads import in_processes, in_threads
from transduct.solvers.dual import svm_dual
from transduct.solvers.smo import smo

#: So many leading features estimate an SVM's outputs; the length of the others bounds the error.
#: Of many rows fewer are read, so that they stay in the processor's cache.
_LEADING, _LEADING_OF_MANY_ROWS = 160, 64
#: Admitting a few negatives more than are known to be needed often saves solving again.
_SPARE_ROWS = 10
#: Past this many rows, the exemplars are trained side by side and scored through a shared basis.
MANY_ROWS = 5000
#: That basis misses this share of the outputs' variance, which is far less than ``tol`` allows.
_MISSED_VARIANCE = 1e-5
#: From this many exemplars, processes repay their start. Threads mostly wait for Python's lock.
_MANY_EXEMPLARS = 3000


@compiled(fastmath=True)
def _sum_of_rows(K: Array, weights: Array) -> Array:
    """Return ``weights @ K``, reading only the rows whose weight is not 0."""
    total = np.zeros(K.shape[1])
    for i in np.flatnonzero(weights):
        for j in range(len(total)):
            total[j] += weights[i] * K[i, j]
    return total


@compiled(fastmath=True)
def _outputs_of_rows(K: Array, rows: Array, w: Array) -> Array:
    """Return ``K[rows] @ w``, without copying the rows."""
    f = np.empty(len(rows), dtype=K.dtype)
    for k in range(len(rows)):
        row, total = K[rows[k]], np.float32(0)
        for j in range(len(w)):
            total += row[j] * w[j]
        f[k] = total
    return f


class Features:
    """The rows of K in the eigenbasis, in the forms that the SVMs read."""

    def __init__(self, K: Array) -> None:
        self.exact = K
        self.n_leading = _LEADING if len(K) <= MANY_ROWS else _LEADING_OF_MANY_ROWS

    @cached_property
    def single(self) -> Array:
        return self.exact.astype(np.float32)  # as precise as LIBSVM's own kernel cache

    @cached_property
    def leading(self) -> Array:
        return np.ascontiguousarray(self.single[:, : self.n_leading])

    @cached_property
    def trailing_length(self) -> Array:
        return np.sqrt(squared_norms(self.exact[:, self.n_leading :]))


class Problem:
    """One exemplar's problem, which remembers its last SVM as a warm start for the next."""

    def __init__(self, p: eq.Parameters, exemplar: eq.Exemplar, K: Features, Kv: Array) -> None:
        self.p, self.y, self.K, self.Kv = p, exemplar.y, K, Kv
        self.a = np.zeros(len(self.y))
        self.outputs: Array = np.zeros(len(self.y))

    def solve(self, M: Array) -> eq.Machine:
        """Solve the SVM, in the way that suits how many negatives are likely to be at the bound."""
        if self.p.C1 * np.sum(self.y > 0) > self.p.C2 * np.sum(self.y < 0):
            return self._with_merged_negatives(M)
        return self._with_hardest_negatives(M)

    def _with_merged_negatives(self, M: Array) -> eq.Machine:
        """Merge the negatives into their mean; take out any beyond the margin, and solve again.

        While they are all inside the margin, their losses add up to a multiple of their mean's.
        """
        p, y, K, tol = self.p, self.y, self.K.exact, eq.svm_tolerance(self.p.C1)
        merged = (y < 0) & ((self.a == -p.C2) | (not self.a.any()))
        while True:
            rows, count = np.flatnonzero((y != 0) & ~merged), merged.sum()
            shares = merged / max(count, 1)
            KM = np.vstack([K[rows], _sum_of_rows(K, shares)]) @ M
            cost = np.append(np.where(y[rows] > 0, p.C1, p.C2), count * p.C2)
            dual = svm_dual(eq.adapted_kernel(KM, len(y)), np.append(y[rows], -1), cost)
            a, b = smo(dual, np.append(self.a[rows], self.a[merged].sum()), tol)
            self.a = np.where(merged, -p.C2, 0.0) if a[-1] == -cost[-1] else a[-1] * shares
            self.a[rows] = a[:-1]
            machine = eq.machine(p, M, self.Kv @ M, a @ KM, self.a)
            beyond = merged & (K @ machine.w + b < -1 - tol)
            if not beyond.any():
                return machine
            merged &= ~beyond

    def _with_hardest_negatives(self, M: Array) -> eq.Machine:
        """Solve the SVM on the hardest negatives; add any inside the margin, and solve again."""
        p, y, K, tol = self.p, self.y, self.K, eq.svm_tolerance(self.p.C1)
        M_single, vKM = M.astype(np.float32), self.Kv @ M
        rows, outside = np.flatnonzero(y > 0), np.flatnonzero(y < 0)
        KM = K.exact[rows] @ M
        if self.a.any():
            count = int(np.count_nonzero(self.a))
        else:  # It takes C1/C2 negatives at their bound to offset a positive, and m to fix w.
            self.outputs = K.leading @ (M[: K.n_leading] @ KM.sum(axis=0)).astype(np.float32)
            count = int(1.5 * (len(rows) * min(p.C1 / p.C2, 200) + p.m))
        while count:
            count += _SPARE_ROWS
            if count < len(outside):
                outside = outside[np.argpartition(-self.outputs[outside], count)]
            new, outside = outside[:count], outside[count:]
            rows, KM = np.append(rows, new), np.vstack([KM, K.single[new] @ M_single])
            cost = np.where(y[rows] > 0, p.C1, p.C2)
            K_adapted = eq.adapted_kernel(KM, len(y))
            a, b = smo(svm_dual(K_adapted, y[rows], cost), self.a[rows], tol)
            self.a = np.zeros(len(y))
            self.a[rows] = a
            machine = eq.machine(p, M, vKM, a @ KM, self.a)
            count = min(self._count_above(tol - 1 - b, machine.w, outside), len(rows))
        self.outputs[rows] = K_adapted @ a
        return machine

    def _count_above(self, margin: float, w: Array, rows: Array) -> int:
        """Estimate the outputs Kw, and count exactly how many of ``rows`` pass ``margin``."""
        K, w = self.K, w.astype(np.float32)
        self.outputs = K.leading @ w[: K.n_leading]
        highest = self.outputs + K.trailing_length * np.linalg.norm(w[K.n_leading :])
        doubtful = rows[highest[rows] > margin]
        self.outputs[doubtful] = _outputs_of_rows(K.single, doubtful, w)
        return int(np.sum(self.outputs[doubtful] > margin))


@dataclass(frozen=True, eq=False)
class _Mixed(Expansion):
    """Many functions, as mixtures of the few in the expansion."""

    mixing: Array

    def __call__(self, X: Matrix) -> Array:
        return super().__call__(X).astype(np.float32) @ self.mixing


class FastRoute:
    """Decomposes KHK once. M and w are written in its eigenbasis until ``expansion``."""

    def __init__(
        self, kernel: Kernel, X: Matrix, n_landmarks: int | str | None, random_state: int | None
    ) -> None:
        n = X.shape[0]
        landmarks = choose_landmarks(EIGENVECTORS, n, n_landmarks, random_state)
        self.kernel, self.X, self.approximation = kernel, X, approximation(landmarks, n)
        self.eigen = eigenbasis.decompose(kernel, X, landmarks)
        self.K, self.spectrum = Features(self.eigen.features), self.eigen.d
        self._profiles: dict[eq.Parameters, Array] = {}
        self._last: dict[int, tuple[Array, Array]] = {}  # each thread's last v and Kv

    def side_by_side(self, train: Callable[[Array], list], jobs: list[Array]) -> list[list]:
        """Run the jobs so that their results do not depend on which worker takes which."""

        def afresh(job: Array) -> list:
            self._last.pop(get_ident(), None)
            return train(job)

        _ = self.K.leading, self.K.trailing_length  # made now, so that the workers share them
        share_out = in_processes if sum(map(len, jobs)) >= _MANY_EXEMPLARS else in_threads
        return share_out(afresh, jobs, "training the exemplars")

    @staticmethod
    def plain_svm(K: Array, y: Array) -> tuple[Array, float]:
        return smo(svm_dual(K, y, 1.0))

    def profiles(self, p: eq.Parameters) -> Array:
        if p not in self._profiles:
            self._profiles[p] = eigenbasis.tail_profiles(self.spectrum, p)
        return self._profiles[p]

    def construct(self, p: eq.Parameters, exemplar: eq.Exemplar) -> Problem:
        # The MMD vectors of one class's exemplars differ in two entries.
        v, Kv = self._last.get(get_ident(), (0.0, 0.0))
        Kv = Kv + _sum_of_rows(self.K.exact, exemplar.v - v)
        self._last[get_ident()] = exemplar.v, Kv
        return Problem(p, exemplar, self.K, Kv)

    def transformation(self, problem: Problem, a: Array) -> Array:
        p, Ka = problem.p, _sum_of_rows(self.K.exact, a)
        return eigenbasis.transformation(p, self.spectrum, self.profiles(p), problem.Kv, Ka, a)

    def svm(self, problem: Problem, M: Array) -> eq.Machine:
        return problem.solve(M)

    def spread(self, problem: Problem, w: Array) -> float:
        return float(np.sqrt(self.spectrum @ w**2 / len(problem.y)))

    def weights(self, problem: Problem, w: Array) -> Array:
        return w

    def expansion(self, W: Array) -> Expansion:
        basis, U = self.X[self.eigen.basis], self.eigen.U
        if self.X.shape[0] <= MANY_ROWS or W.shape[1] <= len(W) or self.approximation is None:
            return self.kernel.expansion(basis, U @ W)
        # Thousands of outputs have few principal components, so compute those first.
        outputs = np.sqrt(self.spectrum)[:, None] * W
        standard = outputs / np.maximum(np.linalg.norm(outputs, axis=0), np.finfo(float).tiny)
        variances, axes = np.linalg.eigh(standard @ standard.T)
        axes = axes[:, np.cumsum(variances) > _MISSED_VARIANCE * variances.sum()]
        mixing = axes.T @ outputs
        few = W @ np.linalg.pinv(mixing)  # the weights of each component
        f = self.kernel.expansion(basis, U @ few, -self.eigen.mean @ few)
        return _Mixed(**vars(f), mixing=mixing.astype(np.float32))

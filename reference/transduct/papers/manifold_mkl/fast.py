r"""The classifier for fixed kernel weights, without an n x n linear system.

The graph matters only along the few directions in which the classifier is tempted to be rough.
Given directions :math:`V` with :math:`V^\top L V = I`, put :math:`B = LV` and replace :math:`L` by
:math:`BB^\top`, which is below :math:`L` and equal to it on the span of :math:`V`. By Woodbury's
identity, problem (24) then needs only :math:`K_m B`. If the solution :math:`f` is rougher than
:math:`BB^\top` can see, it becomes a new direction. The unseen roughness is the duality gap, so the
answer is certified, and the directions carry over from one set of weights to the next.

Labelled rows beyond the margin do not matter either. Where there are many, the dual starts with a
chunk of them, and takes in the others only as they turn out to violate the margin.
"""

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.papers.manifold_mkl import equations as eq
from transduct.papers.manifold_mkl.bank import Bank
from transduct.papers.manifold_mkl.literal import Setup
from transduct.scale.kernels import STORED_ENTRIES, Factored
from transduct.scale.memory import require_memory
from transduct.scale.threads import in_threads
from transduct.solvers.dual import Dual, without_bias
from transduct.solvers.smo import smo

#: A dense solve on n rows costs about as much as n / 40 new directions.
_ROWS_PER_DIRECTION = 40
#: This many labelled rows make a dual, or a strip of its kernel, that takes almost no time.
_CHUNK = 500
#: A relative duality gap below this is rounding error.
_LEAST_GAP = 1e-13
#: Rows with a margin below this join the dual with the violators, as they are likely to follow.
_NEAR_MARGIN = 1.1
#: A direction with less than this share of the largest roughness is not worth its products.
_LEAST_ROUGHNESS = 1e-4


class FastRoute(Bank):
    """The steps of Algorithm 1, with each classifier found to a relative gap of tol²."""

    def __init__(
        self, problem: eq.Problem, setup: Setup, tol: float, n_landmarks: Any, random_state: Any
    ) -> None:
        n, l, M = setup.X.shape[0], len(problem.Y), setup.M
        self._build(setup, l, n_landmarks, random_state)
        self.problem, self.tol = problem, tol
        self.V = self.B = np.zeros((0, n))  # a direction to a row
        self.KB, self.BKB = np.zeros((M, 0, n)), np.zeros((M, 0, 0))
        self.strips: list[tuple[slice, list]] = []
        self.duals = np.zeros(problem.Y.shape)  # the last solution, which starts the next
        self.rows = self._first_rows()

    def _first_rows(self) -> Array:
        """Choose the labelled rows with which the dual starts."""
        Y, l = self.problem.Y, len(self.problem.Y)
        if l <= 2 * _CHUNK or self.problem.loss == "squared":
            return np.arange(l)
        both_signs = np.append(Y.argmax(axis=0), Y.argmin(axis=0))
        return np.union1d(np.arange(0, l, l // _CHUNK), both_signs)

    def _allowed_gap(self) -> float:
        return max(self.tol**2, _LEAST_GAP)

    def classifier(self, d: Array) -> eq.Solution:
        problem, n, stored = self.problem, self.V.shape[1], self.stored
        if problem.loss == "squared" and not stored:  # LapRLS, which has one kernel
            return _least_squares_in_features(problem, self.grams[0].left, self.L)
        budget = n // _ROWS_PER_DIRECTION + 1 if stored else n
        K_ll = self._dual_kernel(d)
        while True:
            f = self._solve_relaxed(d, K_ll)
            F = eq.outputs(d, f)
            unseen = self._unseen_part(F - f.b)
            gap = problem.r_I / 2 * np.sum(unseen * (self.L @ unseen))
            smooth = gap <= self._allowed_gap() * eq.objective(problem, self.L, d, f)
            if not smooth:
                budget -= 1
                if budget < 0 or (stored and 3 * len(self.V) > n) or not self._add(unseen):
                    break
            if len(missing := self._missing_rows(F)):
                del K_ll
                self.rows, self.strips = np.union1d(self.rows, missing), []
                K_ll = self._dual_kernel(d)
            elif smooth:
                return f
        if stored:  # a stiff problem, with r_I far above r_A, or a tiny one
            return self._solve_densely(d)
        warn(
            f"The graph term has not converged (duality gap {gap:.2g}). Lower r_I or raise tol.",
            ConvergenceWarning,
        )
        return f

    def _dual_kernel(self, d: Array) -> Array:
        """Combine the kernels among the dual's rows, from strips of their lower triangles.

        Strips of Nyström kernels are multiplied out once while they fit, and the rest each time.
        """
        l, r = len(self.problem.Y), len(self.rows)
        if not self.strips:
            require_memory(3 * r * r, f"The dual on {r:,} labelled rows", "Label fewer rows.")
            blocks = [_among(K_m[:l, :l], self.rows) for K_m in self.grams]
            for start in range(0, r, _CHUNK):
                part = slice(start, min(start + _CHUNK, r))
                strips = [block[part, : part.stop] for block in blocks]
                fits = len(blocks) * part.stop**2 < STORED_ENTRIES
                self.strips.append((part, list(map(np.asarray, strips)) if fits else strips))
        K = np.zeros((r, r))
        for part, strips in self.strips:
            for d_m, strip in zip(d, strips, strict=True):
                K[part, : part.stop] += d_m * np.asarray(strip)
            K[: part.start, part] = K[part, : part.start].T
        return K

    def _missing_rows(self, F: Array) -> Array:
        """Find the labelled rows left out of the dual that fall inside the margin, and near it."""
        margins = (self.problem.Y * F[: len(self.problem.Y)]).min(axis=1)
        margins[self.rows] = np.inf
        if margins.min() >= 1 - self.tol / 10:
            return self.rows[:0]
        nearest = np.argsort(margins)[: max(len(self.rows) // 2, _CHUNK)]
        return nearest[margins[nearest] < _NEAR_MARGIN]

    def _solve_relaxed(self, d: Array, K_ll: Array) -> eq.Solution:
        """Solve problem (24) with BB' in the place of L."""
        problem, rows, l = self.problem, self.rows, len(self.problem.Y)
        BK_l = np.tensordot(d, self.KB[:, :, rows], axes=1)
        small = problem.r_A * np.eye(len(self.V)) + problem.r_I * np.tensordot(d, self.BKB, axes=1)
        E = problem.r_I * np.linalg.solve(small, BK_l)
        v, b = self._solve_duals(self._deformed(K_ll, BK_l, E), rows)
        c = v / problem.r_A
        e = E @ c[rows]
        a = -self.B.T @ e
        a[:l] += c
        return eq.Solution(a, b, self._products(c) - self.KB.transpose(0, 2, 1) @ e)

    def _deformed(self, K: Any, U: Array, E: Array) -> Any:
        Q = -U.T @ E
        Q += K
        Q /= self.problem.r_A
        return Q

    def _solve_densely(self, d: Array) -> eq.Solution:
        """Solve problem (24) through the literal route's n x n system."""
        problem, l, n = self.problem, len(self.problem.Y), self.V.shape[1]
        require_memory(3 * n * (n + l), f"A dense solve on {n:,} rows", "Use n_landmarks=1200.")
        K = eq.combined_kernel(map(np.asarray, self.grams), d)
        Q, G = eq.deformed_kernel(K, self.L, l, problem.r_A, problem.r_I)
        v, b = self._solve_duals(Q, np.arange(l))
        a = G @ v
        return eq.Solution(a, b, self._products(a))

    def _solve_duals(self, Q: Array, rows: Array) -> tuple[Array, Array]:
        """Solve each class's dual on these rows. Return its variables, 0 on other rows, and b."""
        Y, C, _, _, loss, bias = self.problem
        if loss == "squared":  # the dual has no bounds, so it is a linear system
            H, _, _ = eq.dual_problem(Q, Y[:, 0], C, loss)
            solved = np.linalg.solve(H, np.column_stack([Y, np.ones(len(H))]))
            v, u = solved[:, :-1], solved[:, -1:]
            b = v.sum(axis=0) / u.sum() if bias else np.zeros(Y.shape[1])
            return v - u * b, b
        v, b = np.zeros(Y.shape), np.empty(Y.shape[1])

        def solve(j: int) -> None:
            y = Y[rows, j]
            H, lower, upper = eq.dual_problem(Q, y, C, loss)
            dual, start = Dual(H, y, lower, upper), self.duals[rows, j]
            if not bias:
                dual, start = without_bias(dual), np.append(start, -start.sum())
            solution, b[j] = smo(dual, start, self.tol / 10)
            v[rows, j] = self.duals[rows, j] = solution[: len(rows)]

        in_threads(solve, range(Y.shape[1]), "solving the duals")
        return v, b

    def _unseen_part(self, F: Array) -> Array:
        """Remove the span of V from each column. The second pass removes the first's rounding."""
        for _ in range(2):
            F = F - self.V.T @ (self.B @ F)
        return F

    def _add(self, unseen: Array) -> bool:
        """Append the columns of ``unseen`` to V, made orthonormal under L; say if any were new."""
        L = self.L
        roughness, mix = np.linalg.eigh(unseen.T @ (L @ unseen))
        new = roughness > max(_LEAST_ROUGHNESS * roughness[-1], 0.0)
        V = unseen @ (mix[:, new] / np.sqrt(roughness[new]))
        B = L @ V
        KB = self._products(B).transpose(0, 2, 1)
        self.V, self.B = np.vstack([self.V, V.T]), np.vstack([self.B, B.T])
        self.KB = np.concatenate([self.KB, KB], axis=1)
        border, k = KB @ self.B.T, self.BKB.shape[1]
        BKB = np.empty((len(KB), len(self.V), len(self.V)))
        BKB[:, :k, :k], BKB[:, k:], BKB[:, :, k:] = self.BKB, border, border.transpose(0, 2, 1)
        self.BKB = BKB
        return bool(new.any())


def _among(K: Array | Factored, rows: Array) -> Array | Factored:
    """Return a kernel's block on some of its rows. Its two factors, if it has any, are equal."""
    if isinstance(K, Factored):
        return Factored(*2 * [K.left[rows]])
    return K if len(rows) == len(K) else K[np.ix_(rows, rows)]


def _least_squares_in_features(problem: eq.Problem, Phi: Array, L: Matrix) -> eq.Solution:
    r"""Solve LapRLS for :math:`f = \Phi w` when :math:`K = \Phi\Phi^\top` has few columns.

    .. math:: (2C\, \Phi_l^\top \Phi_l + r_A I + r_I \Phi^\top L \Phi)\, w = 2C\, \Phi_l^\top y

    With a bias, :math:`\Phi_l` is centred on the labelled rows first.
    """
    Y, C, r_A, r_I, _, bias = problem
    l = len(Y)
    centred = Phi[:l] - Phi[:l].mean(axis=0) if bias else Phi[:l]
    system = 2 * C * (centred.T @ centred) + r_A * np.eye(Phi.shape[1]) + r_I * (Phi.T @ (L @ Phi))
    Ka = Phi @ np.linalg.solve(system, 2 * C * (centred.T @ Y))
    b = (Y - Ka[:l]).mean(axis=0) if bias else np.zeros(Y.shape[1])
    a = -r_I * (L @ Ka)
    a[:l] += 2 * C * (Y - Ka[:l] - b)
    return eq.Solution(a / r_A, b, Ka[None])

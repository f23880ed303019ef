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

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array
from transduct._warn import warn
from transduct.papers.manifold_mkl import equations as eq
from transduct.papers.manifold_mkl.literal import dense_step
from transduct.scale.kernels import STORED_ENTRIES, Factored
from transduct.scale.memory import require_memory
from transduct.solvers.dual import Solution
from transduct.solvers.smo import smo

#: A dense solve on n rows costs about as much as n / 40 new directions.
_ROWS_PER_DIRECTION = 40
_CHUNK = 500


class FastStep:
    """Call it on weights ``d`` to get the best classifier for them, to a relative gap of tol²."""

    def __init__(self, problem: eq.Problem, tol: float) -> None:
        self.problem, self.tol = problem, tol
        n, l, M = problem.L.shape[0], len(problem.Y), len(problem.grams)
        self.V = self.B = np.zeros((0, n))  # a direction to a row
        self.KB, self.BKB = np.zeros((M, 0, n)), np.zeros((M, 0, 0))
        self.strips: list[tuple[slice, list]]
        self.duals = np.zeros(problem.Y.shape)  # the last solution, which starts the next
        rows = np.arange(l)
        if l > 2 * _CHUNK and problem.loss != "squared":
            both_signs = np.append(problem.Y.argmax(axis=0), problem.Y.argmin(axis=0))
            rows = np.union1d(rows[:: l // _CHUNK], both_signs)
        self._use_rows(rows)

    def __call__(self, d: Array) -> eq.Expansion:
        problem, n = self.problem, self.V.shape[1]
        stored = not all(isinstance(K_m, Factored) for K_m in problem.grams)
        budget = n // _ROWS_PER_DIRECTION + 1 if stored else n
        K_ll = self._dual_kernel(d)
        while True:
            f = self._solve_relaxed(d, K_ll)
            F = eq.outputs(d, f)
            unseen = self._unseen_part(F - f.b)
            gap = problem.r_I / 2 * np.sum(unseen * (problem.L @ unseen))
            smooth = gap <= max(self.tol**2, 1e-13) * eq.objective(problem, d, f)
            if not smooth:
                budget -= 1
                if budget < 0 or (stored and 3 * len(self.V) > n) or not self._add(unseen):
                    break
            if len(missing := self._missing_rows(F)):
                del K_ll
                self._use_rows(np.union1d(self.rows, missing))
                K_ll = self._dual_kernel(d)
            elif smooth:
                return f
        if stored:  # a stiff problem, with r_I far above r_A, or a tiny one
            return dense_step(problem, d, lambda Q: self._solve_duals(Q, np.arange(len(Q))))
        warn(
            f"The graph term has not converged (duality gap {gap:.2g}). Lower r_I or raise tol.",
            ConvergenceWarning,
        )
        return f

    def _use_rows(self, rows: Array) -> None:
        """Pose the dual on these labelled rows only, with the kernels' lower triangles in strips.

        Strips of Nyström kernels are multiplied out while they fit, and the rest when needed.
        """
        l, r = len(self.problem.Y), len(rows)
        self.rows, self.strips = rows, []
        require_memory(3 * r * r, f"The dual on {r:,} labelled rows", "Label fewer rows.")
        blocks = [_among(K_m[:l, :l], rows) for K_m in self.problem.grams]
        for start in range(0, r, _CHUNK):
            part = slice(start, min(start + _CHUNK, r))
            strips = [block[part, : part.stop] for block in blocks]
            fits = len(blocks) * part.stop**2 < STORED_ENTRIES
            self.strips.append((part, list(map(np.asarray, strips)) if fits else strips))

    def _dual_kernel(self, d: Array) -> Array:
        """Combine the kernels among the dual's rows."""
        K = np.empty((len(self.rows),) * 2)
        for part, strips in self.strips:
            K[part, : part.stop] = eq.combined_kernel(strips, d)
            K[: part.start, part] = K[part, : part.start].T
        return K

    def _missing_rows(self, F: Array) -> Array:
        """Find the labelled rows left out of the dual that fall inside the margin, and near it."""
        margins = (self.problem.Y * F[: len(self.problem.Y)]).min(axis=1)
        margins[self.rows] = np.inf
        if margins.min() >= 1 - self.tol / 10:
            return self.rows[:0]
        nearest = np.argsort(margins)[: max(len(self.rows) // 2, _CHUNK)]
        return nearest[margins[nearest] < 1.1]

    def _solve_relaxed(self, d: Array, K_ll: Array) -> eq.Expansion:
        """Solve problem (24) with BB' in the place of L."""
        problem, rows, l = self.problem, self.rows, len(self.problem.Y)
        BK_l = np.tensordot(d, self.KB[:, :, rows], axes=1)
        small = problem.r_A * np.eye(len(self.V)) + problem.r_I * np.tensordot(d, self.BKB, axes=1)
        E = problem.r_I * np.linalg.solve(small, BK_l)
        Q = -BK_l.T @ E
        Q += K_ll
        Q /= problem.r_A
        solutions = self._solve_duals(Q, rows)
        c = np.zeros(problem.Y.shape)
        c[rows] = np.column_stack([solution.a[: len(rows)] for solution in solutions]) / problem.r_A
        e = E @ c[rows]
        a = -self.B.T @ e
        a[:l] += c
        Ka = [K_m[:, :l] @ c - BK_m.T @ e for K_m, BK_m in zip(problem.grams, self.KB, strict=True)]
        return eq.Expansion(a, np.array([solution.b for solution in solutions]), np.stack(Ka))

    def _solve_duals(self, Q: Array, rows: Array) -> list[Solution]:
        p = self.problem
        if p.loss == "squared":
            return _solve_unconstrained(Q, p)
        solutions = []
        for y, last in zip(p.Y.T, self.duals.T, strict=True):
            start = last[rows] if p.bias else np.append(last[rows], -last[rows].sum())
            dual = eq.dual_problem(Q, y[rows], p.C, p.loss, p.bias)
            solutions.append(smo(dual, start, self.tol / 10))
            last[rows] = solutions[-1].a[: len(rows)]
        return solutions

    def _unseen_part(self, F: Array) -> Array:
        """Remove the span of V from each column. The second pass removes the first's rounding."""
        for _ in range(2):
            F = F - self.V.T @ (self.B @ F)
        return F

    def _add(self, unseen: Array) -> bool:
        """Append the columns of ``unseen`` to V, made orthonormal under L; say if any were new."""
        L, grams = self.problem.L, self.problem.grams
        roughness, mix = np.linalg.eigh(unseen.T @ (L @ unseen))
        new = roughness > max(1e-4 * roughness[-1], 0.0)
        V = unseen @ (mix[:, new] / np.sqrt(roughness[new]))
        B = L @ V
        KB = np.stack([(K_m @ B).T for K_m in grams])
        self.V, self.B = np.vstack([self.V, V.T]), np.vstack([self.B, B.T])
        self.KB = np.concatenate([self.KB, KB], axis=1)
        border, k = KB @ self.B.T, self.BKB.shape[1]
        BKB = np.empty((len(grams), len(self.V), len(self.V)))
        BKB[:, :k, :k], BKB[:, k:], BKB[:, :, k:] = self.BKB, border, border.transpose(0, 2, 1)
        self.BKB = BKB
        return bool(new.any())


def _among(K: Array | Factored, rows: Array) -> Array | Factored:
    """Return a kernel's block on some of its rows. Its two factors, if it has any, are equal."""
    if isinstance(K, Factored):
        return Factored(*2 * [K.left[rows]])
    return K if len(rows) == len(K) else K[np.ix_(rows, rows)]


def _solve_unconstrained(Q: Array, problem: eq.Problem) -> list[Solution]:
    """With the squared error the dual has no bounds, so it is a linear system."""
    H = eq.dual_problem(Q, problem.Y[:, 0], problem.C, "squared").K
    solved = linalg.lu_solve(linalg.lu_factor(H), np.column_stack([problem.Y, np.ones(len(H))]))
    A, u = solved[:, :-1], solved[:, -1]
    b = A.sum(axis=0) / u.sum() if problem.bias else np.zeros(A.shape[1])
    return [Solution(a - b_j * u, b_j) for a, b_j in zip(A.T, b, strict=True)]

"""A target classifier that is held near a source classifier on the unlabelled rows."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.blocks.diagnosis import without_far_rows
from transduct.blocks.kernels import make_kernel
from transduct.blocks.labels import one_against_rest
from transduct.parameters import COUNT, NON_NEGATIVE, POSITIVE
from transduct.scale.memory import require_memory
from transduct.scale.policy import MANY_DUALS, store_or_stream
from transduct.solvers.dual import Dual, svm_dual
from transduct.solvers.smo import smo


def regression_dual(K: Array, z: Array, C: float, epsilon: float) -> Dual:
    r"""Pose the dual of support vector regression, with two variables to a row.

    .. math:: \max_a \; z^\top a - \epsilon \|a\|_1 - \tfrac12 a^\top K a, \qquad
              \mathbf 1^\top a = 0, \quad |a_i| \le C
    """
    n = len(z)
    zeta = np.concatenate([z - epsilon, z + epsilon])
    return Dual(K, zeta, np.repeat([0.0, -C], n), np.repeat([C, 0.0], n), np.tile(np.arange(n), 2))


class DDR(Classifier):
    r"""Domain-dependent regularisation (Duan, Xu and Tsang 2012), reconstructed.

    An SVM :math:`f^s` on the source gives the unlabelled target rows virtual labels. Then, for each
    class against the rest and with sums over target rows,

    .. math:: \min_{f, b, g} \; \tfrac12 \|f\|^2 + C \sum_i [|f(x_i) + b - g_i| - \epsilon]_+
              + \frac{\lambda_L}2 \sum_{\rm labelled} (g_i - y_i)^2
              + \frac{\lambda_D}2 \sum_{\rm unlabelled} (g_i - f^s(x_i))^2

    We could not get the paper. This is its fast domain adaptation machine as we know it, with all
    source rows as one domain; the defaults are ours.

    Parameters
    ----------
    C : float
        The cost, in the source SVM too.
    lambda_L, lambda_D : float
        The weights of true and of virtual labels.
    epsilon : float
    kernel : {"rbf", "linear"}
    gamma : float, "mean" or "scale"
        See :func:`~transduct.blocks.kernels.make_kernel`.
    max_virtual : int
        The most rows that get a virtual label. Past it they are drawn at random, and each weighs
        more in proportion.
    tol : float
        SMO's tolerance.
    random_state : int, RandomState or None
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    machines_ : list of (rows, coefficients, intercepts)
        The kernel expansions for source rows and, if any was given, for target rows.
    """

    _learns_from = "target"
    _keeps_sparse = True
    _rules: ClassVar = {
        "lambda_L": POSITIVE,
        "lambda_D": POSITIVE,
        "epsilon": NON_NEGATIVE,
        "max_virtual": COUNT,
    }

    def __init__(
        self,
        C: float = 1.0,
        *,
        lambda_L: float = 1.0,
        lambda_D: float = 1.0,
        epsilon: float = 0.1,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        max_virtual: int = 4000,
        tol: float = 1e-3,
        random_state: Any = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.lambda_L = lambda_L
        self.lambda_D = lambda_D
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.max_virtual = max_virtual
        self.tol = tol
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Train the source SVMs, then regress on true and virtual labels."""
        data = self._read(X, y, sample_domain)
        kernel = make_kernel(without_far_rows(data.X, data.y), self.kernel, self.gamma)
        Y = one_against_rest(data.y, data.n_classes)

        rows = np.flatnonzero(data.source & data.labeled)
        K = store_or_stream(MANY_DUALS, kernel, data.X[rows])
        A, b = self._solve([svm_dual(K, signs, self.C) for signs in Y[rows].T])
        self._functions = [kernel.expansion(data.X[rows], A, b)]
        scores = np.full(Y.shape, np.nan)
        scores[rows] = K @ A + b

        if data.target.any():
            virtual, share = self._draw(np.flatnonzero(data.target & ~data.labeled))
            rows = np.concatenate([np.flatnonzero(data.target & data.labeled), virtual])
            Xt, known, t = data.X[rows], data.labeled[rows], len(rows)
            Z = np.where(known[:, None], Y[rows], self._functions[0](Xt))
            require_memory(2 * t * t, f"The kernel of {t:,} rows", "Lower max_virtual, or use SVM.")
            K, ridge = kernel(Xt), np.where(known, 1 / self.lambda_L, share / self.lambda_D)
            K[np.diag_indices(t)] += ridge
            A, b = self._solve([regression_dual(K, z, self.C, self.epsilon) for z in Z.T])
            self._functions.append(kernel.expansion(Xt, A, b))
            scores[rows] = K @ A - ridge[:, None] * A + b

        self.machines_ = [(f.basis, f.a, f.b) for f in self._functions]
        rest = np.isnan(scores[:, 0])
        scores[rest] = self._scores(data.X[rest], data.target[rest])
        return self._finish(data, scores)

    def _draw(self, rows: Array) -> tuple[Array, float]:
        if len(rows) <= self.max_virtual:
            return rows, 1.0
        self.approximation_ = f"virtual labels on {self.max_virtual:,} of {len(rows):,} rows"
        drawn = check_random_state(self.random_state).choice(rows, self.max_virtual, replace=False)
        return drawn, len(drawn) / len(rows)

    def _solve(self, duals: list[Dual]) -> tuple[Array, Array]:
        solutions = [smo(dual, tol=self.tol) for dual in duals]
        A = np.column_stack([duals[0].by_row(a) for a, _ in solutions])
        return A, np.array([b for _, b in solutions])

    def _scores(self, X: Matrix, target: Array) -> Array:
        for_source, for_target = self._functions[0], self._functions[-1]
        scores = np.empty((X.shape[0], for_source.a.shape[1]))
        scores[~target], scores[target] = for_source(X[~target]), for_target(X[target])
        return scores

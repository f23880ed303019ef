"""The plain SVM, which every paper compares with."""

from typing import Any, ClassVar, Self

import numpy as np

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.blocks.diagnosis import without_far_rows
from transduct.blocks.kernels import Kernel, make_kernel
from transduct.blocks.labels import votes
from transduct.inputs import read_weights
from transduct.parameters import one_of
from transduct.scale.kernels import OnDemand
from transduct.scale.memory import require_memory
from transduct.scale.policy import ONE_DUAL, store_or_stream
from transduct.solvers.dual import Dual, Solution
from transduct.solvers.smo import smo
from transduct.solvers.svm import solve_pairs


class SVM(Classifier):
    r"""The support vector machine on the labelled rows. Classes meet in pairs, as in LIBSVM.

    .. math:: \min_{f, b} \; \tfrac12 \|f\|^2 + C \sum_i w_i\, [1 - y_i (f(x_i) + b)]_+

    Parameters
    ----------
    C : float
    kernel : {"rbf", "linear", "precomputed"}
        With ``"precomputed"``, ``X`` holds the kernel values to every training row.
    gamma : float, "mean" or "scale"
        See :func:`~transduct.blocks.kernels.make_kernel`. It is measured on all rows
        whose weight is not 0, less any unlabelled ones that lie far from every class.
    solver : {"auto", "literal"}
        SMO, or LIBSVM's ``svmtrain``.
    tol : float
        LIBSVM's ``-e``.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    support_ : ndarray
        The support vectors' rows in ``X``.
    dual_coef_ : ndarray of shape (len(support_), number of pairs of classes)
    intercept_ : ndarray of shape (number of pairs of classes,)
    """

    _learns_from = "nothing"
    _keeps_sparse = True
    _rules: ClassVar = {"kernel": one_of("rbf", "linear", "precomputed")}

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        solver: str = "auto",
        tol: float = 1e-4,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.solver = solver
        self.tol = tol
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None, sample_weight: Any = None) -> Self:
        """Solve the dual for each pair of classes. ``sample_weight`` multiplies each row's C."""
        data = self._read(X, y, sample_domain)
        cost = self.C * read_weights(sample_weight, data)
        rows = np.flatnonzero(data.labeled & (cost > 0))
        # A row of weight 0 is as good as deleted, so it has no say in the kernel's width either.
        measured = data.X
        if self.kernel == "rbf" and isinstance(self.gamma, str):
            measured = without_far_rows(data.X[cost > 0], data.y[cost > 0])
        kernel = make_kernel(measured, self.kernel, self.gamma)

        A = np.zeros((len(data.y), data.n_classes * (data.n_classes - 1) // 2))
        K = self._gram(kernel, data.X, rows)
        solve = _solve_by_libsvm if self.solver == "literal" else smo
        A[rows], self.intercept_ = solve_pairs(K, data.y[rows], cost[rows], self.tol, solve)
        self._function = kernel.expansion(data.X, A, self.intercept_)
        self.support_, self.dual_coef_ = self._function.support, self._function.a

        others, pairwise = np.ones(len(data.y), dtype=bool), np.empty(A.shape)
        if isinstance(K, np.ndarray):  # these rows' kernel values are at hand
            others[rows], pairwise[rows] = False, K @ A[rows] + self.intercept_
        pairwise[others] = self._function(data.X[others])
        return self._finish(data, votes(pairwise, data.n_classes))

    def _gram(self, kernel: Kernel, X: Matrix, rows: Array) -> Array | OnDemand:
        if self.kernel == "precomputed":
            return kernel(X[rows], rows)
        if self.solver == "auto":
            return store_or_stream(ONE_DUAL, kernel, X[rows])
        n = len(rows)
        require_memory(6 * n * n, f"LIBSVM on {n:,} rows", 'Use solver="auto".')
        return kernel(X[rows])

    def _scores(self, X: Matrix, target: Array) -> Array:
        return votes(self._function(X), len(self.classes_))


def _solve_by_libsvm(dual: Dual, tol: float) -> Solution:
    """Hand an SVM's dual to ``svmtrain``, which takes one cost for each class."""
    y, cost = dual.zeta, dual.upper - dual.lower
    if np.ptp(cost[y > 0]) or np.ptp(cost[y < 0]):
        raise ValueError(
            'With solver="literal" the rows of a class must all have one weight, because LIBSVM '
            'takes no weights for single rows. Use solver="auto".'
        )
    from transduct.matlab.libsvm import svmtrain_on_kernel

    options = f"-w1 {cost[y > 0][0]} -w-1 {cost[y < 0][0]} -e {tol}"
    return Solution(*svmtrain_on_kernel(y, dual.K, options))

"""SVMs that adapt a source SVM with a few labelled target rows."""

from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.baselines.svm import SVM
from transduct.blocks.diagnosis import without_far_rows
from transduct.blocks.kernels import Kernel, make_kernel
from transduct.blocks.labels import votes
from transduct.inputs import TrainingSet
from transduct.parameters import FLAG
from transduct.scale.memory import require_memory
from transduct.solvers.dual import Dual, svm_dual, without_bias
from transduct.solvers.smo import smo


class _FromSource(Classifier):
    _learns_from = "target"
    _keeps_sparse = True

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        tol: float = 1e-4,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.tol = tol
        self.unlabeled = unlabeled

    def _svm(self, kernel: Kernel) -> SVM:
        return SVM(self.C, kernel=kernel.name, gamma=kernel.gamma, tol=self.tol, unlabeled=-1)

    def _source_svm(self, data: TrainingSet, kernel: Kernel) -> tuple[Array, Array, Array]:
        """Return the source SVM's support rows, coefficients and biases, for all pairs of classes.

        A pair with a class that the source lacks gets the function 0.
        """
        rows = np.flatnonzero(data.source & data.labeled)
        known = np.unique(data.y[rows])
        pairs = np.array([{*pair} <= {*known} for pair in combinations(range(data.n_classes), 2)])
        if not pairs.any():
            return rows, np.zeros((len(rows), len(pairs))), np.zeros(len(pairs))
        svm = self._svm(kernel).fit(data.X[rows], data.y[rows])
        A, b = np.zeros((len(svm.support_), len(pairs))), np.zeros(len(pairs))
        A[:, pairs], b[pairs] = svm.dual_coef_, svm.intercept_
        return rows[svm.support_], A, b


class ASVM(_FromSource):
    r"""The adaptive SVM (Yang, Yan and Hauptmann 2007), reconstructed: the source SVM, changed.

    .. math:: \min_g \; \tfrac12 \|g\|^2 + C \sum_{i \text{ labelled target}}
              [1 - y_i (f_{\rm source}(x_i) + g(x_i))]_+

    The change has no bias. With no labelled target row it is 0. Classes meet in pairs.

    Parameters
    ----------
    C, kernel, gamma, tol, unlabeled
        As for :class:`~transduct.baselines.SVM`; they hold for both steps.

    Attributes
    ----------
    support_ : ndarray
        The source SVM's support rows in ``X``, and then the labelled target rows.
    dual_coef_ : ndarray of shape (len(support_), number of pairs of classes)
    intercept_ : ndarray of shape (number of pairs of classes,)
    """

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Train on the source, then correct on the labelled target rows."""
        data = self._read(X, y, sample_domain)
        kernel = make_kernel(without_far_rows(data.X, data.y), self.kernel, self.gamma)
        support, A, self.intercept_ = self._source_svm(data, kernel)

        rows = np.flatnonzero(data.target & data.labeled)
        change, y, n = np.zeros((len(rows), A.shape[1])), data.y[rows], len(rows)
        require_memory(3 * n * n, f"The kernel of {n:,} labelled target rows", "Use an SVM.")
        if n:
            K = kernel(data.X[rows])
            f = kernel.expansion(data.X[support], A, self.intercept_)(data.X[rows])
            for column, (first, second) in enumerate(combinations(range(data.n_classes), 2)):
                if len(pair := np.flatnonzero((y == first) | (y == second))):
                    signs = np.where(y[pair] == second, 1.0, -1.0)
                    box = svm_dual(K[np.ix_(pair, pair)], signs, self.C)
                    dual = Dual(box.K, signs - f[pair, column], box.lower, box.upper)
                    change[pair, column] = smo(without_bias(dual), tol=self.tol).a[:-1]

        self.support_, self.dual_coef_ = np.append(support, rows), np.vstack([A, change])
        self._function = kernel.expansion(data.X[self.support_], self.dual_coef_, self.intercept_)
        return self._finish(data, self._scores(data.X, data.target))

    def _scores(self, X: Matrix, target: Array) -> Array:
        return votes(self._function(X), len(self.classes_))


class CDSVM(_FromSource):
    r"""The cross-domain SVM (Jiang, Zavesky, Chang and Loui 2008), reconstructed.

    An SVM learns from the labelled target rows and from the source SVM's support vectors. The cost
    of a support vector :math:`v` is :math:`C` times its nearness to those target rows,

    .. math:: \sigma(v) = \operatorname{mean}_i \; e^{-\gamma \|v - x_i\|^2}

    With no labelled target row it is the source SVM.

    Parameters
    ----------
    C, kernel, gamma, tol, unlabeled
        As for :class:`~transduct.baselines.SVM`. ``gamma`` is also the nearness's, for any kernel.
    relative_nearness : bool
        Divide :math:`\sigma` by its mean over the labelled target rows, and cap it at 1. In many
        dimensions no two rows are near, so without this every support vector is nearly ignored.

    Attributes
    ----------
    weights_ : ndarray of shape (n,)
        Each row's cost, over ``C``.
    """

    _rules: ClassVar = {"relative_nearness": FLAG}

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        tol: float = 1e-4,
        unlabeled: Any = "auto",
        relative_nearness: bool = True,
    ) -> None:
        super().__init__(C, kernel=kernel, gamma=gamma, tol=tol, unlabeled=unlabeled)
        self.relative_nearness = relative_nearness

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Weigh the source's support vectors, and train on them and the labelled target rows."""
        data = self._read(X, y, sample_domain)
        nearness = make_kernel(without_far_rows(data.X, data.y), "rbf", self.gamma)
        kernel = nearness if self.kernel == "rbf" else Kernel("linear")
        known = data.target & data.labeled
        self.weights_ = (known if known.any() else data.labeled).astype(float)
        if known.any():
            support = self._source_svm(data, kernel)[0]
            mean = np.full(known.sum(), 1 / known.sum())
            sigma = nearness.expansion(data.X[known], mean)
            costs = sigma(data.X[support])
            if self.relative_nearness:
                costs = np.minimum(costs / sigma(data.X[known]).mean(), 1)
            self.weights_[support] = np.maximum(costs, 1e-12)  # at 0 a class could drop out
        self._final = self._svm(kernel).fit(data.X, data.y, sample_weight=self.weights_)
        return self._finish(data, self._final.fitted_scores_)

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._final._scores(X, target)

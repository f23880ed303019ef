"""Active learning that asks a source classifier before it asks an expert."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.baselines.svm import SVM
from transduct.blocks.diagnosis import without_far_rows
from transduct.blocks.kernels import make_kernel
from transduct.inputs import TrainingSet
from transduct.parameters import COUNT, FLAG, one_of

#: The score of a class that a model never saw, far enough down for a probability of about 0.
_UNSEEN = -50.0


@dataclass(frozen=True, eq=False)
class _Model:
    """An SVM that scores all classes, though it may have seen only some, or one."""

    svm: SVM | None
    seen: Array
    n_classes: int

    def __call__(self, X: Matrix) -> Array:
        n = X.shape[0]
        return self.widen(self.svm._scores(X, np.ones(n, bool)) if self.svm else np.zeros((n, 1)))

    def widen(self, f: Array) -> Array:
        """Give the SVM's scores ``f`` a column for every class."""
        scores, f = np.full((len(f), self.n_classes), _UNSEEN), f.reshape(len(f), -1)
        scores[:, self.seen] = np.hstack([-f, f]) if len(self.seen) == 2 else f
        return scores


def _train(svm: SVM, n_classes: int, X: Matrix, y: Array) -> _Model:
    seen = np.unique(y)
    return _Model(clone(svm).fit(X, y) if len(seen) > 1 else None, seen, n_classes)


def transfer_probabilities(
    train: Callable[[Matrix, Array], _Model], X: Matrix, P: Array, y: Array, rows: Array
) -> Array:
    r"""Translate the source classifier's probabilities ``P`` into the target's classes.

    .. math:: P_T(y \mid x) = \sum_j P(y \mid x, M_j)\, P(j \mid x, M_{\rm source})

    :math:`M_j` learns from the rows labelled so far (``y >= 0``) that the source classifier calls
    :math:`j`. If there are none, it answers :math:`j`.
    """
    called, result = P.argmax(axis=1), np.zeros((len(rows), P.shape[1]))
    for j in range(P.shape[1]):
        group = (y >= 0) & (called == j)
        if group.any():
            result += P[rows, j, None] * softmax(train(X[group], y[group])(X[rows]), axis=1)
        else:
            result[:, j] += P[rows, j]
    return result


def query_probability(confidence: Array, agrees: Array, n_labeled: int) -> Array:
    r"""Return the chance of asking the expert and not the transfer classifier.

    .. math:: \theta = 1 / (1 + \alpha), \quad
              \alpha = [\text{both classifiers agree}]\; P_T\, e^{-1 / n_{\rm labelled}}
    """
    return 1 / (1 + agrees * confidence * np.exp(-1 / n_labeled))


class ATDK(Classifier):
    """Actively transfer domain knowledge (Shi, Fan and Ren 2008), reconstructed.

    An SVM on the target picks the rows that it is least sure of. Each is labelled by the transfer
    classifier if that seems safe, and otherwise by the expert. Rows are picked only from the pool
    of labelled target rows, whose labels are the expert's answers. The final SVM learns from the
    pool as so labelled: the method saves questions, and does not aim to beat an SVM that knows
    every answer. If the pool lacks a class, the SVM learns from all labelled rows instead.

    We had the paper's abstract alone, and the rules are as we know them. The batches, the choice by
    margin and the probabilities (a softmax of the SVM's scores) are ours.

    Parameters
    ----------
    C, gamma : float
        Of every Gaussian SVM; see :class:`~transduct.baselines.SVM`.
    n_rounds : int
        The pool is used up in this many batches, which grow geometrically.
    random_state : int, optional
        Draws the first rows, and who is asked.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    keep_source : bool or "auto"
        Whether the final SVM also learns from the source, which is our addition: on a pool of a few
        rows to a class it would answer with the commonest class. ``"auto"`` keeps the source
        unless the pool's SVM foresaw clearly more of the expert's answers than the source's did.

    Attributes
    ----------
    queried_, transferred_ : ndarray of bool, shape (n,)
        The rows of the pool that the expert labelled, and those that the transfer classifier did.
    """

    _learns_from = "target"
    _keeps_sparse = True
    _rules: ClassVar = {"n_rounds": COUNT, "keep_source": FLAG | one_of("auto")}

    def __init__(
        self,
        C: float = 1.0,
        *,
        gamma: float | str = "scale",
        n_rounds: int = 6,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
        keep_source: bool | str = "auto",
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.n_rounds = n_rounds
        self.random_state = random_state
        self.unlabeled = unlabeled
        self.keep_source = keep_source

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Label the pool batch by batch, and train on it."""
        data = self._read(X, y, sample_domain)
        X, pool = data.X, data.target & data.labeled
        kernel = make_kernel(without_far_rows(X, data.y), "rbf", self.gamma)
        svm = SVM(self.C, gamma=kernel.gamma, unlabeled=-1)
        train = partial(_train, svm, data.n_classes)
        y, self.transferred_ = data.y, np.zeros(len(pool), dtype=bool)
        if len(np.unique(y[pool])) == data.n_classes:
            y, source_helps = self._label_pool(train, data)
            if source_helps if self.keep_source == "auto" else self.keep_source:
                y = np.where(data.source, data.y, y)
        self.queried_ = pool & ~self.transferred_
        self._final = _Model(svm.fit(X, y), np.arange(data.n_classes), data.n_classes)
        return self._finish(data, self._final.widen(svm.fitted_scores_))

    def _label_pool(
        self, train: Callable[[Matrix, Array], _Model], data: TrainingSet
    ) -> tuple[Array, bool]:
        """Return the pool's labels, and whether the source's SVM kept up with the pool's own."""
        X, rng = data.X, check_random_state(self.random_state)
        source, pool = data.source & data.labeled, data.target & data.labeled
        P = np.zeros((len(pool), data.n_classes))
        P[pool] = softmax(train(X[source], data.y[source])(X[pool]), axis=1)

        # Ask at random until every class has turned up.
        waiting = rng.permutation(np.flatnonzero(pool))
        last = np.unique(data.y[waiting], return_index=True)[1].max()
        first, waiting = np.split(waiting, [last + 1])
        y, foreseen = np.full((2, len(pool)), -1)
        y[first] = data.y[first]

        totals = np.geomspace(len(first), pool.sum(), self.n_rounds + 1).round().astype(int)
        for size in np.diff(np.unique(totals)):
            scores = train(X[y >= 0], y[y >= 0])(X[waiting])
            margins = np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)[:, 0]
            picked = np.argsort(margins, kind="stable")[:size]
            rows, waiting = waiting[picked], np.delete(waiting, picked)
            foreseen[rows] = scores[picked].argmax(axis=1)
            P_T = transfer_probabilities(train, X, P, y, rows)
            agrees = P_T.argmax(axis=1) == foreseen[rows]
            theta = query_probability(P_T.max(axis=1), agrees, np.sum(y >= 0))
            self.transferred_[rows] = trusted = rng.uniform(size=len(rows)) > theta
            y[rows] = np.where(trusted, P_T.argmax(axis=1), data.y[rows])

        # The pool's SVM had no guess for the first rows, and is credited with chance on them.
        asked = pool & ~self.transferred_
        by_pool = np.sum(foreseen[asked] == y[asked]) + len(first) / data.n_classes
        by_source = np.sum(P[asked].argmax(axis=1) == y[asked])
        return y, bool(by_pool - by_source < np.sqrt(asked.sum()))  # chance explains that much

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._final(X)

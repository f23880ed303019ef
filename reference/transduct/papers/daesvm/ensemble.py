"""Algorithm 2 of He et al. (2018): many exemplar classifiers make one classifier."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct.base import Classifier
from transduct.blocks.kernels import Kernel
from transduct.blocks.shares import class_shares
from transduct.inputs import TrainingSet
from transduct.papers.daesvm.equations import class_scores
from transduct.parameters import COUNT, POSITIVE, one_of
from transduct.scale.memory import batches

RULES = {
    "C1": POSITIVE,
    "C2": POSITIVE,
    "n_top": COUNT,
    "max_exemplars": COUNT | one_of(None),
    "calibration": one_of("reweighted", "plain"),
}


def draw_exemplars(y: Array, limit: int | None, random_state: Any) -> Array:
    """Pick ``limit`` labelled rows, in the classes' proportions, and at least one of each class."""
    rows = np.flatnonzero(y >= 0)
    if limit is None or len(rows) <= limit:
        return rows
    rows = check_random_state(random_state).permutation(rows)
    counts = np.bincount(y[rows])
    place = pd.Series(y[rows]).groupby(y[rows]).cumcount().to_numpy() / counts[y[rows]]
    return np.sort(rows[np.argsort(place, kind="stable")[: max(limit, len(counts))]])


class ExemplarEnsemble(Classifier):
    """A classifier that lets each class's most confident exemplars speak for it.

    A subclass's ``_outputs`` gives rows their output under every exemplar. Those are log-odds,
    unless ``_calibrate_and_score`` has set another slope and offset for each exemplar.
    """

    _keeps_sparse = True
    _threads_pay_from = np.inf  # each exemplar's problem is small, however many there are
    _slopes: Array | float = 1.0
    _offsets: Array | float = 0.0
    n_top: int
    pooling = "mean"

    def _choose_exemplars(self, data: TrainingSet, limit: int | None, random_state: Any) -> None:
        self.exemplars_ = draw_exemplars(data.y, limit, random_state)
        self._exemplar_classes = data.y[self.exemplars_]
        if (used := len(self.exemplars_)) < (given := data.labeled.sum()):
            self._approximate(f"{used:,} of {given:,} labelled rows as exemplars")

    def _outputs(self, X: Matrix) -> Array:
        raise NotImplementedError

    def _logits(self, X: Matrix) -> Array:
        return self._outputs(X) * self._slopes + self._offsets

    def _class_weights(self, calibration: str, kernel: Kernel, data: TrainingSet) -> Array:
        """Return the weights that give the unlabelled rows' classes the labelled rows' shares.

        Standardised over rows that are mostly of its own class, an exemplar would find that class
        merely average. The weights are 1 unless the data clearly show that the shares differ.
        """
        unlabeled = np.flatnonzero(~data.labeled)
        if calibration == "plain" or not len(unlabeled):
            return np.ones(data.n_classes)
        rows = np.append(self.exemplars_, unlabeled)
        shares = class_shares(kernel, data.X[rows], data.y[rows])
        given = np.bincount(self._exemplar_classes) / len(self.exemplars_)
        return given / np.maximum(shares, np.minimum(given, 1 / len(unlabeled)))

    def _calibrate_and_score(self, X: Matrix, weights: Array, least_spread: float) -> Array:
        """Standardise each exemplar's outputs over the weighted rows ``X``, and score those.

        Outputs that spread less than ``least_spread`` say nothing, and are not magnified.
        """
        weights = weights / weights.sum()
        parts = list(batches(X.shape[0], len(self.exemplars_)))
        outputs = lru_cache(maxsize=1)(lambda k: self._outputs(X[parts[k]]))
        mean, square = np.zeros((2, len(self.exemplars_)))
        for k, rows in enumerate(parts):
            mean += weights[rows] @ outputs(k)
            square += weights[rows] @ outputs(k) ** 2
        self._slopes = 1 / np.sqrt(np.maximum(square - mean**2, least_spread**2))
        self._offsets = -self._slopes * mean
        logits = (outputs(k) * self._slopes + self._offsets for k in range(len(parts)))
        return np.vstack([self._vote(part) for part in logits])

    def _vote(self, logits: Array) -> Array:
        """Score the classes. Only a class's highest outputs count, so the others are dropped."""
        tops, classes = [], []
        for c in range(len(self.classes_)):
            own = logits.compress(self._exemplar_classes == c, axis=1)
            k = min(self.n_top, own.shape[1])
            own.partition(-k, axis=1)
            tops.append(own[:, -k:])
            classes += [c] * k
        return class_scores(expit(np.hstack(tops)), np.array(classes), self.n_top, self.pooling)

    def _scores(self, X: Matrix, target: Array) -> Array:
        parts = batches(X.shape[0], len(self.exemplars_))
        return np.vstack([self._vote(self._logits(X[rows])) for rows in parts])

    def exemplar_probabilities(self, X: Any) -> Array:
        """Return the probability that each of ``exemplars_`` (a column) gives to each row."""
        return expit(self._logits(self._read_queries(X, None)[0]))

    def explain(self, X: Any) -> pd.DataFrame:
        """List the exemplars that decided each row's label, the most confident first.

        Returns
        -------
        DataFrame
            Up to ``n_top`` lines for each row: its position ``row`` in ``X``, its predicted
            ``label``, an ``exemplar``'s position among the rows given to ``fit``, and that
            exemplar's ``probability``. Their mean (or sum) is the winning class's score.

        Notes
        -----
        After a fit to several targets, this and :meth:`exemplar_probabilities` describe the fit
        on the pooled targets. Call them on one of ``target_models_`` for that target's labels.
        """
        X, _ = self._read_queries(X, None)
        tables = []
        for rows in batches(X.shape[0], len(self.exemplars_)):
            logits = self._logits(X[rows])
            winner = self._choose(self._as_decision(self._vote(logits)))
            own = self._exemplar_classes == winner[:, None]
            best = np.argsort(np.where(own, -logits, np.inf), axis=1)[:, : self.n_top]
            row, place = np.nonzero(np.take_along_axis(own, best, axis=1))
            columns = {
                "row": rows.start + row,
                "label": self.classes_[winner[row]],
                "exemplar": self.exemplars_[best[row, place]],
                "probability": expit(logits[row, best[row, place]]),
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

"""The interface that every estimator shares. No algorithm lives here."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from transduct._types import Array, Matrix
from transduct.blocks.memory import batches
from transduct.blocks.threads import with_useful_threads
from transduct.inputs import (
    LabelWarning,
    TrainingSet,
    is_unlabeled,
    read_domains,
    read_features,
    read_labels,
    read_training_set,
)
from transduct.parameters import Rule, check_parameters


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that also labels the rows that it was fitted on.

    A subclass's ``fit`` starts with ``data = self._read(X, y, sample_domain)`` and ends with
    ``return self._finish(data, scores)``, and its ``_scores`` scores unseen rows. Scores have a
    column for each class or, for two classes, may have one column that is positive for the second.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    transduction_ : ndarray of shape (n,)
        A label for every row given to ``fit``, in that order. Given labels are kept.
    fitted_labels_ : ndarray of shape (n,)
        The model's own label for every row. Where it differs from a given one, suspect that label.
    fitted_scores_ : ndarray of shape (n,) or (n, n_classes)
        The decision values behind ``fitted_labels_``.
    unlabeled_ : object
        The value that marked unlabelled rows, besides missing values.
    approximation_ : str or None
        What was approximated in order to handle the size of the data, if anything.
    """

    #: Rules for the parameters that ``transduct.parameters.COMMON`` does not cover.
    _rules: ClassVar[Mapping[str, Rule]] = {}
    #: What the method needs besides labels: "unlabeled" rows, a "target" domain, or "nothing".
    _learns_from: ClassVar[str] = "unlabeled"
    #: Whether the method works on sparse rows. If not, it gets a dense copy.
    _keeps_sparse: ClassVar[bool] = False
    #: ``fit`` uses one BLAS thread on fewer rows than this.
    _threads_pay_from: ClassVar[float] = 2000

    def __init_subclass__(cls, **kwargs: Any) -> None:
        if "fit" in vars(cls):
            cls.fit = with_useful_threads(cls.fit)
        super().__init_subclass__(**kwargs)

    def _read(self, X: Any, y: Any, sample_domain: Any) -> TrainingSet:
        check_parameters(self, self._rules)
        data = read_training_set(self, X, y, sample_domain, self._keeps_sparse)
        if self._learns_from == "target" and not (data.source & data.labeled).any():
            raise ValueError(
                "No source row has a label. Give the source rows a sample_domain of 0 or more."
            )
        rows = {"unlabeled": ~data.labeled, "target": data.target}.get(self._learns_from)
        if rows is not None and not rows.any():
            kind = "unlabelled" if self._learns_from == "unlabeled" else "unlabelled or target"
            warnings.warn(
                f"{type(self).__name__} was given no {kind} rows, so it fits its supervised "
                "special case. Mark unlabelled rows with NaN, or name a marker with unlabeled=.",
                LabelWarning,
                stacklevel=4,
            )
        self.classes_, self.unlabeled_ = data.classes, data.marker
        self.approximation_: str | None = None
        return data

    def _finish(self, data: TrainingSet, scores: Array) -> Self:
        self.fitted_scores_ = self._as_decision(scores)
        own = self._choose(self.fitted_scores_)
        self.fitted_labels_ = self.classes_[own]
        self.transduction_ = self.classes_[np.where(data.labeled, data.y, own)]
        return self

    def _scores(self, X: Matrix, target: Array) -> Array:
        """Score checked rows, of which ``target`` marks those from the target domain."""
        raise NotImplementedError

    def _read_queries(self, X: Any, sample_domain: Any) -> tuple[Matrix, Array]:
        check_is_fitted(self, "transduction_")
        X = read_features(self, X, self._keeps_sparse, reset=False)
        return X, read_domains(-1 if sample_domain is None else sample_domain, X.shape[0])

    def _as_decision(self, scores: Array) -> Array:
        if not np.isfinite(scores).all():
            raise FloatingPointError(
                f"{type(self).__name__} produced scores that are not finite. "
                "Standardise X, or use less extreme parameters."
            )
        if scores.ndim == 1 or len(self.classes_) > 2:
            return scores
        return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]

    def _choose(self, decision: Array) -> Array:
        undecided = decision == 0 if decision.ndim == 1 else np.ptp(decision, axis=1) == 0
        if undecided.any():
            warnings.warn(
                f"{undecided.sum()} row(s) score the same for every class, as rows far from all "
                f"training rows can. Their label, {self.classes_.tolist()[0]!r}, is arbitrary.",
                LabelWarning,
                stacklevel=4,
            )
        return (decision > 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)

    def decision_function(self, X: Any, sample_domain: Any = None) -> Array:
        """Score rows, taken as target rows unless ``sample_domain`` says otherwise.

        Returns
        -------
        ndarray of shape (n,) or (n, n_classes)
            For two classes, one value for each row, which is positive for ``classes_[1]``.
        """
        X, target = self._read_queries(X, sample_domain)
        width = min(max(len(self.transduction_), 256), 2048)
        parts = [self._scores(X[rows], target[rows]) for rows in batches(X.shape[0], width)]
        return self._as_decision(np.concatenate(parts))

    def predict(self, X: Any, sample_domain: Any = None) -> Array:
        """Label rows, taken as target rows unless ``sample_domain`` says otherwise."""
        decision = self.decision_function(X, sample_domain)
        return self.classes_[self._choose(decision)]

    def score(self, X: Any, y: Any, sample_weight: Any = None, sample_domain: Any = None) -> float:
        """Return the accuracy on the rows that have a label."""
        predicted = self.predict(X, sample_domain)
        labels = read_labels(y, len(predicted))
        known = ~is_unlabeled(labels, self.unlabeled_)
        if not known.any():
            raise ValueError("No row has a label, so there is nothing to score.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        right = predicted[known].astype(object) == labels[known].astype(object)
        return float(np.average(right, weights=weights))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "transduction_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = getattr(self, "kernel", None) == "precomputed"
        return tags

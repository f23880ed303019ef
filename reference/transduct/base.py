"""The interface that every estimator shares. No algorithm lives here."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
from sklearn import config_context
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.inputs import (
    LabelWarning,
    TrainingSet,
    has_several_domains,
    is_unlabeled,
    read_domains,
    read_features,
    read_labels,
    read_training_set,
)
from transduct.parameters import Rule, check_parameters
from transduct.scale.memory import batches
from transduct.scale.policy import sample_rows
from transduct.scale.progress import progress
from transduct.scale.threads import in_threads, useful_threads
from transduct.targets import apply_by_target, fit_targets_apart

Fit = TypeVar("Fit", bound=Callable[..., Any])
#: Rows are scored in batches that are sized for at most this many numbers a row.
_BATCH_WIDTH = 2048


def fitting(fit: Fit) -> Fit:
    """Decorate an estimator's ``fit``, which can then assume a fresh start and one target domain.

    This forgets any earlier fit, chooses the BLAS threads, shows progress, makes scikit-learn's
    transformers return arrays, and repeats the fit for each target if there are several.
    """

    @wraps(fit)
    def prepared(
        self: Any, X: Any, y: Any, sample_domain: Any = None, *more: Any, **named: Any
    ) -> Any:
        for name in {name for name in vars(self) if name.endswith("_")} - {*self.get_params()}:
            delattr(self, name)
        line: AbstractContextManager[None]
        if getattr(self, "solver", None) == "literal":
            threads, line = threadpool_limits(1, user_api="blas"), nullcontext()
        else:
            threads, line = useful_threads(X, self._threads_pay_from), progress(type(self).__name__)
        with threads, line, config_context(transform_output="default"):
            fit(self, X, y, sample_domain, *more, **named)
        if self._learns_from != "nothing" and has_several_domains(sample_domain):
            fit_targets_apart(self, X, y, sample_domain, *more, **named)
        return self

    return cast(Fit, prepared)


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that also labels the rows that it was fitted on.

    A subclass's ``fit`` is decorated with ``@fitting``, starts with
    ``data = self._read(X, y, sample_domain)`` and ends with ``return self._finish(data, scores)``.
    Its ``_scores`` scores unseen rows. Scores have a column for each class or, for two classes,
    may have one column that is positive for the second.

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
    target_models_ : dict
        If ``sample_domain`` names several targets, a model fitted for each, under its number.
        These label the targets' rows. A method's own attributes and ``transform`` belong to one
        more fit, on the pooled targets.
    """

    #: Rules for the parameters that ``transduct.parameters.COMMON`` does not cover.
    _rules: ClassVar[Mapping[str, Rule]] = {}
    #: What the method needs besides labels: "unlabeled" rows, a "target" domain, or "nothing".
    _learns_from: ClassVar[str] = "unlabeled"
    #: Whether the method works on sparse rows. If not, it gets a dense copy.
    _keeps_sparse: ClassVar[bool] = False
    #: ``fit`` uses one BLAS thread on fewer rows than this.
    _threads_pay_from: ClassVar[float] = 2000

    # With scikit-learn's metadata routing on, pipelines and searches pass the domains along.
    __metadata_request__fit: ClassVar = {"sample_domain": True}
    __metadata_request__predict: ClassVar = {"sample_domain": True}
    __metadata_request__decision_function: ClassVar = {"sample_domain": True}
    __metadata_request__score: ClassVar = {"sample_domain": True}

    def _read(self, X: Any, y: Any, sample_domain: Any) -> TrainingSet:
        check_parameters(self, self._rules)
        data = read_training_set(self, self._read_features(X, reset=True), y, sample_domain)
        if self._learns_from == "target" and not (data.source & data.labeled).any():
            raise ValueError(
                "No source row has a label. Give the source rows a sample_domain of 0 or more."
            )
        rows = {"unlabeled": ~data.labeled, "target": data.target}.get(self._learns_from)
        if rows is not None and not rows.any():
            kind = "unlabelled" if self._learns_from == "unlabeled" else "unlabelled or target"
            warn(
                f"{type(self).__name__} was given no {kind} rows, so it fits its supervised "
                "special case. Mark unlabelled rows with NaN, or name a marker with unlabeled=.",
                LabelWarning,
            )
        self.classes_, self.unlabeled_ = data.classes, data.marker
        self.approximation_: str | None = None
        self.target_models_: dict[Any, Any] = {}
        return data

    def _read_features(self, X: Any, reset: bool) -> Matrix:
        return read_features(self, X, self._keeps_sparse, reset)

    def _approximate(self, words: str | None) -> None:
        self.approximation_ = "; ".join(filter(None, (self.approximation_, words))) or None

    def _sample(self, data: TrainingSet, limit: int | None) -> tuple[TrainingSet, Array]:
        """Keep at most ``limit`` unlabelled rows of a domain. Also return the kept rows' places."""
        n, l = len(data.y), data.labeled.sum()
        if limit is None or n - l <= limit or getattr(self, "solver", None) == "literal":
            return data, np.arange(n)
        rows = sample_rows(data.X, data.labeled, data.target, limit)
        if len(rows) < n:
            self._approximate(f"fitted on {len(rows) - l:,} of {n - l:,} unlabelled rows")
        return replace(data, X=data.X[rows], y=data.y[rows], target=data.target[rows]), rows

    def _extend(self, known: Array, rows: Array, n: int, find: Callable[[Array], Array]) -> Array:
        """Return values for all ``n`` rows. Those of ``rows`` are known, and ``find`` the rest."""
        if len(known) == n:
            return known
        values, rest = np.empty((n, *known.shape[1:]), known.dtype), np.delete(np.arange(n), rows)
        parts = (rest[part] for part in batches(len(rest), _BATCH_WIDTH))
        values[rows] = known
        values[rest] = np.concatenate(in_threads(find, parts, "extending to the other rows"))
        return values

    def _finish(self, data: TrainingSet, scores: Array, rows: Array | None = None) -> Self:
        """Label the rows by their ``scores``. If just some ``rows`` have any, score the others."""
        if rows is not None:
            scores = self._extend(
                scores, rows, len(data.y), lambda i: self._scores(data.X[i], data.target[i])
            )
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
        X = self._read_features(X, reset=False)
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
            warn(
                f"{undecided.sum()} row(s) score the same for every class, as rows far from all "
                f"training rows can. Their label, {self.classes_.tolist()[0]!r}, is arbitrary.",
                LabelWarning,
            )
        return (decision > 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)

    def decision_function(self, X: Any, sample_domain: Any = None) -> Array:
        """Score rows, taken as target rows unless ``sample_domain`` says otherwise.

        Returns
        -------
        ndarray of shape (n,) or (n, n_classes)
            For two classes, one value for each row, which is positive for ``classes_[1]``.
        """
        rows, target = self._read_queries(X, sample_domain)
        width = min(max(len(self.transduction_), 256), _BATCH_WIDTH)

        def score(part: slice) -> Array:
            with config_context(transform_output="default"):
                return self._scores(rows[part], target[part])

        with progress(type(self).__name__):
            parts = in_threads(score, batches(len(target), width), "scoring")
        decision = self._as_decision(np.concatenate(parts))
        return apply_by_target(self, "decision_function", X, sample_domain, pooled=decision)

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


class EmbeddingMixin(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """Makes a classifier with ``embedding_`` and ``transform`` a scikit-learn transformer."""

    embedding_: Array
    __metadata_request__transform: ClassVar = {"sample_domain": True}

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

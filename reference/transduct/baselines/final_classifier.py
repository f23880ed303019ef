"""What the methods share that adapt the rows, or their weights, and then train any classifier."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from transduct._types import Array, Matrix
from transduct.base import Classifier, EmbeddingMixin
from transduct.baselines.supervised import NearestNeighbor
from transduct.baselines.svm import SVM
from transduct.blocks.labels import one_hot
from transduct.inputs import TrainingSet
from transduct.targets import apply_by_target

#: A class's rows keep this weight if they would have none, so that the classifier knows the class.
_LEAST_WEIGHT = 1e-6


class TwoStageClassifier(Classifier):
    """An adaptation followed by ``estimator``, which trains on every labelled row.

    Attributes
    ----------
    estimator_ : classifier
        The fitted final classifier. Its classes are positions in ``classes_``.
    """

    _learns_from = "target"
    #: The final classifier when ``estimator`` is None.
    _default_estimator: type[Classifier] = NearestNeighbor
    estimator: Any

    __metadata_request__predict_proba: ClassVar = {"sample_domain": True}

    def _read(self, X: Any, y: Any, sample_domain: Any) -> TrainingSet:
        given = self.estimator
        if given is not None and (
            isinstance(given, type) or not hasattr(given, "fit") or not is_classifier(given)
        ):
            raise ValueError(
                f"{type(self).__name__}: estimator must be None or a classifier such as SVM(), "
                f"not {given!r}."
            )
        return super()._read(X, y, sample_domain)

    def _classify(self, data: TrainingSet, Z: Matrix, weights: Array | None = None) -> Self:
        """End ``fit``: train on the adapted rows ``Z``, with a weight for each row if given."""
        model = self._default_estimator() if self.estimator is None else clone(self.estimator)
        ours = isinstance(model, Classifier)  # these take the unlabelled rows too
        if ours:
            options = {} if weights is None else {"sample_weight": weights}
            model.set_params(unlabeled=-1).fit(Z, data.y, np.where(data.target, -1, 1), **options)
        elif weights is None:
            model.fit(Z[data.labeled], data.y[data.labeled])
        else:
            rows = data.labeled & (weights > 0)  # some classifiers mishandle a weight of 0
            model.fit(Z[rows], data.y[rows], sample_weight=weights[rows])
        self.estimator_ = model
        return self._finish(data, model.fitted_scores_ if ours else self._final_scores(Z))

    def _embed(self, X: Matrix, target: Array) -> Matrix:
        """Map checked rows, of which ``target`` marks those from the target domain."""
        return X

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._final_scores(self._embed(X, target), target)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any, sample_domain: Any = None) -> Array:
        """Return the final classifier's probability of each class, if it gives probabilities."""
        with config_context(transform_output="default"):
            Z = self._embed(*self._read_queries(X, sample_domain))
            pooled = self.estimator_.predict_proba(Z)
        return apply_by_target(self, "predict_proba", X, sample_domain, pooled)

    def _final_scores(self, Z: Matrix, target: Array | None = None) -> Array:
        model = self.estimator_
        if isinstance(model, Classifier):
            return model.decision_function(Z, None if target is None else np.where(target, -1, 1))
        by_pairs = getattr(model, "decision_function_shape", None) == "ovo"
        if hasattr(model, "decision_function") and not by_pairs:
            return model.decision_function(Z)
        if hasattr(model, "predict_proba"):
            return model.predict_proba(Z)
        return one_hot(model.predict(Z), len(self.classes_))


class SubspaceClassifier(EmbeddingMixin, TwoStageClassifier):
    """Maps both domains to new features, and classifies there (by default with 1-NN).

    A subclass has an ``estimator`` parameter and defines ``_embed``. Its ``fit`` ends with
    ``return self._classify(data, self._embed(data.X, data.target))``.
    """

    def _embed(self, X: Matrix, target: Array) -> Array:
        """Map checked rows, of which ``target`` marks those from the target domain."""
        raise NotImplementedError

    def _classify(self, data: TrainingSet, Z: Matrix, weights: Array | None = None) -> Self:
        self.embedding_ = Z
        return super()._classify(data, Z, weights)

    def transform(self, X: Any, sample_domain: Any = None) -> Array:
        """Map rows, taken as target rows unless ``sample_domain`` says otherwise."""
        return self._embed(*self._read_queries(X, sample_domain))

    def fit_transform(self, X: Any, y: Any = None, sample_domain: Any = None) -> Array:
        """Fit, and return ``embedding_``: each row mapped as a member of its own domain."""
        return self.fit(X, y, sample_domain).embedding_.copy()


class WeightingClassifier(TwoStageClassifier):
    """Weights the source rows to resemble the target, and trains on them (by default an SVM).

    A subclass has an ``estimator`` parameter, and its ``fit`` ends with
    ``return self._weigh(data, weights of the source rows)``.
    """

    _default_estimator = SVM

    def _read(self, X: Any, y: Any, sample_domain: Any) -> TrainingSet:
        data = super()._read(X, y, sample_domain)
        if self.estimator is not None and not has_fit_parameter(self.estimator, "sample_weight"):
            raise ValueError(
                f"{type(self).__name__} weights the rows, but {type(self.estimator).__name__}.fit "
                "takes no sample_weight. Pass an estimator that does, such as SVM()."
            )
        if isinstance(self.estimator, SVM) and self.estimator.solver == "literal":
            raise ValueError(
                f"{type(self).__name__} weights each row, but LIBSVM takes only a weight for each "
                'class. Pass estimator=SVM(solver="auto"), which solves the same problem.'
            )
        return data

    def _weigh(self, data: TrainingSet, source_weights: Array) -> Self:
        """End ``fit``. Labelled target rows weigh 1, and no class is weighted out altogether."""
        self.weights_ = source_weights
        weights = np.ones(len(data.y))
        weights[data.source] = source_weights
        mass = np.bincount(data.y[data.labeled], weights[data.labeled])
        weights[np.isin(data.y, np.flatnonzero(mass < _LEAST_WEIGHT))] = _LEAST_WEIGHT
        return self._classify(data, data.X, weights)

"""What the methods share that adapt the rows, or their weights, and then train any classifier."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from transduct._types import Array, Matrix
from transduct.base import Classifier, EmbeddingMixin
from transduct.baselines.supervised import NearestNeighbor
from transduct.baselines.svm import SVM
from transduct.blocks.diagnosis import length_tells_classes_apart, only_shares_differ
from transduct.blocks.distances import column_means, total_variance
from transduct.blocks.labels import one_hot
from transduct.inputs import TrainingSet
from transduct.matlab.stats import normr
from transduct.parameters import FLAG, one_of
from transduct.scale.search import search_neighbors

#: The rules of the parameters that :func:`domains_to_match` and :func:`scale_rows` read.
ADAPT = one_of("auto", "always")
FLAG_OR_AUTO = FLAG | one_of("auto")


def domains_to_match(model: Any, data: TrainingSet) -> TrainingSet:
    """Return the rows as a method that matches the domains should see them.

    Such a method takes any difference between the domains for a shift. If the classes have stayed
    in place and :func:`~transduct.blocks.diagnosis.only_shares_differ`, matching would move one
    class onto another. With ``adapt="auto"`` all rows then count as one domain, which leaves
    nothing to match, and ``model.adapted_`` is set to false. ``"always"`` is the original method.
    """
    y = source_labels(data)
    model.adapted_ = model.adapt == "always" or not only_shares_differ(data.X, y, data.target)
    return data if model.adapted_ else replace(data, y=y, target=np.zeros(len(y), dtype=bool))


def unit_rows(X: Matrix) -> Matrix:
    """Scale training rows to length 1, unless rounding would then swamp their differences."""
    U = normr(X)
    if 1e-28 < total_variance(U) < 1e-12:
        raise ValueError(
            "This method scales each row to length 1, and these rows then agree to six digits. "
            "A column with a large offset, such as a date, does that. Standardise the columns."
        )
    return U


class RowScaling(NamedTuple):
    """Scales each row to length 1 or, given a ``divisor``, moves and scales all rows alike."""

    origin: Array | None = None
    divisor: float | None = None

    def __call__(self, X: Matrix) -> Matrix:
        if self.divisor is None:
            return normr(X)
        if self.origin is None:
            return X
        ones = sparse.csr_array(np.ones((X.shape[0], 1)))
        return (X - ones @ sparse.csr_array(self.origin[None])) / self.divisor


def scale_rows(data: TrainingSet, X: Matrix, normalize: bool | str) -> tuple[Matrix, RowScaling]:
    """Scale the training rows ``X`` to length 1 if ``normalize``. Return them, and their scaling.

    ``"auto"`` does so unless :func:`~transduct.blocks.diagnosis.length_tells_classes_apart` among
    the source's labelled rows. Then it centres the rows and gives them a total variance of 1, for
    which the same parameters are about right. Columns that hold zeros keep them.
    """
    if normalize == "auto" and length_tells_classes_apart(X, source_labels(data)):
        full = (X != 0).sum(axis=0) == X.shape[0]
        scaling = RowScaling(column_means(X) * full, np.sqrt(total_variance(X)))
        return scaling(X), scaling
    return (unit_rows(X), RowScaling()) if normalize else (X, RowScaling(divisor=1.0))


def source_labels(data: TrainingSet) -> Array:
    """Return the class numbers that an unsupervised adaptation may see: -1 on every target row."""
    return np.where(data.source, data.y, -1)


def pseudo_labels(data: TrainingSet, Z: Matrix) -> Array:
    """Return the source labels, and for each target row that of the nearest source row in ``Z``."""
    y = source_labels(data)
    if data.target.any():
        nearest = search_neighbors(Z[data.target], 1, among=Z[y >= 0])[0][:, 0]
        y[data.target] = y[y >= 0][nearest]
    return y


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
        rows = slice(None) if ours else data.labeled
        options = {} if weights is None else {"sample_weight": weights[rows]}
        if ours:
            model.set_params(unlabeled=-1)
            model.fit(Z, data.y, sample_domain=np.where(data.target, -1, 1), **options)
        else:
            if weights is not None:  # some classifiers mishandle a weight of 0
                rows = data.labeled & (weights > 0)
                options = {"sample_weight": weights[rows]}
            model.fit(Z[rows], data.y[rows], **options)
        self.estimator_ = model
        return self._finish(data, model.fitted_scores_ if ours else self._final_scores(Z))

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

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._final_scores(self._embed(X, target), target)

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
        weights[np.isin(data.y, np.flatnonzero(mass < 1e-6))] = 1e-6
        return self._classify(data, data.X, weights)

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._final_scores(X, target)

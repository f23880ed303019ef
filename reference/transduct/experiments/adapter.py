"""Anyone's classifier, made to look like one of this package's to ``label`` and ``compare``."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from transduct._types import Array, Matrix
from transduct.base import Classifier
from transduct.experiments.fitting import fit_estimator
from transduct.files.methods import make_method
from transduct.scale.memory import dense

FOREST = "RandomForest"


class Adapter(BaseEstimator):
    """Fits a copy of ``estimator`` as its kind expects, to labels that are text or None."""

    approximation_ = None

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Matrix, y: Any, sample_domain: Array | None = None) -> Self:
        y, source = np.array(y, dtype=object), None if sample_domain is None else sample_domain >= 0
        self.estimator_, self._X = clone(self.estimator, safe=False), X
        self.transduction_ = fit_estimator(self.estimator_, X, y, source)
        self.classes_ = np.unique(y[~pd.isna(y)])
        return self

    def predict(self, X: Matrix, sample_domain: Any = None) -> Array:
        found = np.asarray(self.estimator_.predict(self._readable(X)))
        return self.classes_[found.astype(int)] if found.dtype.kind in "iuf" else found

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Matrix) -> Array:
        return np.asarray(self.estimator_.predict_proba(self._readable(X)))

    @property
    def fitted_scores_(self) -> Array:
        """The estimator's scores for the fitted rows, or equal ones if it gives none."""
        for name in ("decision_function", "predict_proba"):
            if hasattr(self.estimator_, name):
                return np.asarray(getattr(self.estimator_, name)(self._readable(self._X)))
        return np.ones(self._X.shape[0])

    def _readable(self, X: Matrix) -> Matrix:
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        return X if has_tags and get_tags(self.estimator).input_tags.sparse else dense(X)


def as_method(method: Any, parameters: Mapping[str, Any] | None = None) -> tuple[str, Any]:
    """Return the name and the model for an estimator, or for the name of one that we know."""
    if isinstance(method, str) and method.casefold() in (FOREST.casefold(), "forest"):
        from sklearn.ensemble import RandomForestClassifier  # slow to import

        return FOREST, as_method(RandomForestClassifier(random_state=0), parameters)[1]
    if isinstance(method, str):
        model = make_method(method, parameters)
        return type(model).__name__, model
    if not hasattr(method, "fit") or isinstance(method, type):
        raise ValueError(f"{method!r} is neither a method's name nor an instance of an estimator.")
    model = clone(method, safe=False)
    if parameters:
        model.set_params(**parameters)
    is_ours = isinstance(model, Classifier) and "unlabeled" in model.get_params()
    return type(model).__name__, model.set_params(unlabeled=None) if is_ours else Adapter(model)

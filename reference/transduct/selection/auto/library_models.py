"""The candidates with scikit-learn's interface: forests, boosting and logistic regression."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array, Matrix
from transduct.selection.auto.boosted import probabilities
from transduct.selection.auto.candidates import Candidate, Scorer, cross_validate, is_alone
from transduct.selection.auto.forest import Forest
from transduct.selection.auto.views import View

#: Scores are log probabilities over this, which puts them on the scale of the kernel models'.
USUAL_SHARPNESS = 4.0
#: A tree is grown on at most this many rows, so a forest's time stops growing with the labels.
_ROWS_IN_A_TREE = 5000


def _as_scores(P: Array, floor: float) -> Array:
    return np.log(P + floor) / USUAL_SHARPNESS


def _floor(model: Any) -> float:
    """A forest's vote of 0 is no certainty, so it counts as a tenth of a vote by chance."""
    return 0.1 / len(model.classes_) if hasattr(model, "estimators_") else 1e-4


def _for_library(Z: Matrix) -> Matrix:
    """The trees take sparse rows only with 32-bit indices."""
    if sparse.issparse(Z):
        Z = sparse.csr_array((Z.data, *sparse.safely_cast_index_arrays(Z)), shape=Z.shape)
    return Z


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted scikit-learn classifier on a view, whose columns are moved by ``origin``."""

    view: View
    origin: Array | None
    model: Any

    def __call__(self, X: Matrix) -> Array:
        return _as_scores(probabilities(self.model, self.rows(X)), _floor(self.model))

    def rows(self, X: Matrix) -> Matrix:
        """Return what the model sees. Centring keeps a large offset from swamping its solver."""
        return _for_library(self.view(X)) if self.origin is None else self.view(X) - self.origin


def fit_model(model: Any, view: View, X: Matrix, y: Array) -> Fitted:
    """Fit a copy of a scikit-learn classifier."""
    Z = view(X)
    fitted = Fitted(view, None if sparse.issparse(Z) else Z.mean(axis=0), clone(model))
    if hasattr(model, "max_samples") and len(y) > _ROWS_IN_A_TREE:
        fitted.model.set_params(max_samples=_ROWS_IN_A_TREE)
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        # A logistic regression that stops early is judged by its held-out labels like any other.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings(
            "ignore", "The number of unique classes|Some inputs do not have OOB"
        )
        fitted.model.fit(fitted.rows(X), y)
    return fitted


def forest_models(narrow: bool) -> dict[str, Any]:
    """Return the forests by name. In a table, a split may choose among most of the columns."""
    if not narrow:
        return {"a random forest": RandomForestClassifier(random_state=0)}
    return {"a random forest": Forest(0.6), "extra trees": Forest(0.5, random_cuts=True)}


def forest(name: str, model: Any, view: View, X: Matrix, y: Array) -> Candidate:
    """Validate a forest on its out-of-bag votes, which cost no further fit."""
    fitted = fit_model(clone(model).set_params(oob_score=True), view, X, y)
    held_out = _as_scores(fitted.model.oob_decision_function_, _floor(fitted.model))
    if (alone := is_alone(y)).any():
        held_out[alone] = fitted(X[alone])
    return Candidate("forest", name, held_out, partial(_refit, model, view, fitted, y))


def _refit(model: Any, view: View, fitted: Scorer, seen: Array, X: Matrix, y: Array) -> Scorer:
    """Fit the model, unless these are the labels that ``fitted`` has ``seen``, in their order."""
    return fitted if np.array_equal(y, seen) else fit_model(model, view, X, y)


def cross_validated(kind: str, name: str, model: Any, view: View, X: Matrix, y: Array) -> Candidate:
    """Validate any other classifier on five folds."""
    fit = partial(fit_model, model, view)
    held_out = cross_validate(lambda train, test: fit(X[train], y[train])(X[test]), y)
    return Candidate(kind, name, held_out, fit)

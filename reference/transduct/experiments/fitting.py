"""Fit an estimator of any convention on a split whose test labels are hidden."""

import time
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from transduct._types import Array, Matrix
from transduct.base import Classifier
from transduct.experiments.protocol import Fit, Method, Split, with_parameters
from transduct.inputs import LabelWarning
from transduct.scale.memory import dense


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Return an estimator's parameters, nested ones included. A function has none."""
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def _final_step(estimator: Any) -> tuple[Any, str]:
    """Return the classifier inside pipelines and searches, and the prefix of its fit arguments."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        final, prefix = _final_step(last)
        return final, f"{name}__{prefix}"
    if isinstance(estimator, BaseSearchCV):
        return _final_step(getattr(estimator, "best_estimator_", estimator.estimator))
    return estimator, ""


def _uses_skada(estimator: Any) -> bool:
    parts = [estimator, *parameters_of(estimator).values()]
    return any(cls.__module__.startswith("skada") for part in parts for cls in type(part).__mro__)


def _sets_transduction(estimator: Any) -> bool:
    """Say whether a method of its class uses ``transduction_``, as semi-supervised ones do."""
    members = [member for cls in type(estimator).__mro__ for member in vars(cls).values()]
    functions = [getattr(member, "__wrapped__", member) for member in members]
    return any("transduction_" in f.__code__.co_names for f in functions if hasattr(f, "__code__"))


def is_transductive(estimator: Any, declared: bool | None = None) -> bool:
    """Say whether an estimator's ``fit`` takes unlabelled rows, unless that is ``declared``."""
    if declared is not None:
        return declared
    final, _ = _final_step(estimator)
    return (
        _uses_skada(estimator)
        or has_fit_parameter(final, "sample_domain")
        or _sets_transduction(final)
    )


def _own_copy(X: Matrix, estimator: Any) -> Matrix:
    """Copy the rows, which other runs share. They stay sparse if the estimator allows it."""
    takes_sparse = isinstance(estimator, Classifier) or (
        hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
    )
    return (X if takes_sparse else dense(X)).copy()


def _fit_on_labeled_rows(model: Any, X: Matrix, codes: Array, **arguments: Any) -> Array:
    labeled = codes >= 0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* was given no unlabelled", LabelWarning)
        model.fit(X[labeled], codes[labeled], **arguments)
    return model.predict(X[~labeled])


def _fit_on_all_rows(
    model: Any, X: Matrix, codes: Array, domains: Array, **arguments: Any
) -> Array:
    """Fit with -1 for unlabelled rows, as scikit-learn and skada expect, and label those rows."""
    unlabeled, routed = codes < 0, _uses_skada(model)
    final, prefix = _final_step(model)
    if routed or has_fit_parameter(final, "sample_domain"):
        arguments["sample_domain" if routed else f"{prefix}sample_domain"] = domains
    with config_context(enable_metadata_routing=routed):
        model.fit(X, codes.copy(), **arguments)
        found = np.asarray(getattr(_final_step(model)[0], "transduction_", []))
        if len(found) == len(codes) and (found[unlabeled] >= 0).all():
            return found[unlabeled]
        if routed:
            return model.predict(X[unlabeled], sample_domain=domains[unlabeled])
        return model.predict(X[unlabeled])


def fit_estimator(
    model: Any,
    X: Matrix,
    y: Array,
    source: Array | None = None,
    transductive: bool | None = None,
    **arguments: Any,
) -> Array:
    """Fit ``model`` in the way that its kind expects, and return a label for every row.

    ``y`` is NaN in the unlabelled rows. This package's estimators get it as it is. Others get the
    classes as 0, 1, 2 and so on: a transductive one with -1 for the unlabelled rows, and any
    other with the labelled rows alone.
    """
    labeled = ~pd.isna(y)
    transductive = is_transductive(model, transductive)
    domains = np.where(labeled if source is None else source, 1, -1)
    final, prefix = _final_step(model)
    if transductive and isinstance(final, Classifier):
        if source is not None:
            arguments[f"{prefix}sample_domain"] = domains
        with config_context(enable_metadata_routing=False):
            model.fit(X if model is final else _own_copy(X, model), y, **arguments)
        return _final_step(model)[0].transduction_

    codes = np.full(len(y), -1)
    classes, codes[labeled] = np.unique(y[labeled], return_inverse=True)
    if transductive:
        found = _fit_on_all_rows(model, _own_copy(X, model), codes, domains, **arguments)
    else:
        found = _fit_on_labeled_rows(model, _own_copy(X, model), codes, **arguments)
    if np.shape(found) != (np.sum(~labeled),) or not np.isin(found, codes[labeled]).all():
        raise ValueError(
            "predict must return, for each row, one of the classes that fit was given."
        )
    codes[~labeled] = found
    return classes[codes]


def fit_method(method: Method, split: Split, chosen: Mapping[str, Any]) -> Fit:
    """Fit a method with the ``chosen`` parameters. This is where the test labels are removed."""
    given = split.hidden()
    if method.rows:
        given = given._replace(X=method.rows(given))
    parameters = dict(method.derive(given)) if method.derive else {}
    if method.seeded:
        names = [n for n in parameters_of(method.estimator) if n.split("__")[-1] == "random_state"]
        parameters |= dict.fromkeys(names, split.seed)
    model = with_parameters(method.estimator, {**parameters, **chosen})
    arguments = method.fit_arguments(given) if method.fit_arguments else {}

    start = time.process_time()
    if hasattr(model, "fit"):
        X, y, _, source, *_ = given
        labels = fit_estimator(model, X, y, source, method.transductive, **arguments)
    else:
        labels = given.y.copy()
        labels[~given.labeled] = model(given, **arguments)
        labels = labels.astype(split.y.dtype)
    return Fit(model, labels, time.process_time() - start)


_last_embedding: dict[str, tuple[Matrix, Array]] = {}


def embedding(model: Any, given: Split) -> Array:
    """Embed a split's rows with a model that sees the source's labels alone.

    The last embedding is kept, since successive runs on one task often ask for the same one.
    """
    source = given.labeled if given.source is None else given.source
    key = repr((type(model), model.get_params(), np.flatnonzero(source).tolist()))
    if key not in _last_embedding or not np.array_equal(_last_embedding[key][0], given.X):
        fitted = with_parameters(model, {}).fit(given.X, np.where(source, given.y, np.nan))
        _last_embedding.clear()
        _last_embedding[key] = given.X, fitted.embedding_
    return _last_embedding[key][1]

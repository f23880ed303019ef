"""Any of the package's estimators, made by its name and fitted to a user's data."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

import transduct
from transduct import baselines
from transduct._types import Array
from transduct.files.problem import Problem
from transduct.parameters import check_parameters
from transduct.scale.threads import in_threads

#: ``AutoClassifier`` is fitted on every label and this many other rows, and then predicts all.
MOST_UNLABELED = 20_000
_ROWS_IN_A_BATCH = 10_000


def make_method(name: str, parameters: Mapping[str, Any] | None = None) -> Any:
    """Return the estimator with this name, in any case, seeded and with no marker but None."""
    homes = {n: package for package in (transduct, baselines) for n in package.__all__}
    known = {n.casefold(): n for n in homes} | {"auto": "AutoClassifier"}
    found = known.get(name.casefold().replace("-", ""))
    if found is None:
        raise ValueError(f"No method is called {name!r}. Try one of {', '.join(homes)}.")
    model = getattr(homes[found], found)(unlabeled=None)
    own = model.get_params()
    if unknown := [key for key in parameters or () if key not in own]:
        raise ValueError(f"{found} has no parameter {unknown[0]!r}, only {', '.join(own)}.")
    seed = {"random_state": 0} if "random_state" in own else {}
    model.set_params(**{**seed, **(parameters or {})})
    check_parameters(model, model._rules)
    return model


@contextmanager
def warnings_as_notes() -> Iterator[list[str]]:
    """Collect each distinct warning as a line of text, for a summary."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes += dict.fromkeys(" ".join(str(warning.message).split()) for warning in caught)


def is_automatic(model: Any) -> bool:
    return type(model).__name__ == "AutoClassifier"


def prepare(model: Any, problem: Problem) -> tuple[Any, Any]:
    """Return a fresh copy of the model, and the features that it should get.

    ``AutoClassifier`` encodes a table and chooses its scale. The others get a scaled matrix.
    """
    model = clone(model)
    if not is_automatic(model):
        return model, problem.X_scaled
    if problem.encoder is None or problem.options.scale == "standard":
        return model, problem.X
    return model.set_params(encoder=model.encoder or problem.encoder), problem.features


def fit_and_label(
    model: Any, X: Any, problem: Problem, with_probabilities: bool
) -> tuple[Array, Array, Array | None]:
    """Return the wanted rows' labels, their confidence, and any probabilities of the classes."""
    y, domain, rows = problem.y, problem.sample_domain, problem.wanted
    if is_automatic(model):
        P = _automatic_probabilities(model, X, problem)
        return model.classes_[P.argmax(axis=1)], P.max(axis=1), P if with_probabilities else None
    scores = model.fit(X, y, sample_domain=domain).fitted_scores_[rows]
    margins = abs(scores) if scores.ndim == 1 else np.diff(np.sort(scores)[:, -2:]).ravel()
    rank = np.sort(margins).searchsorted(margins, side="right") / len(margins)
    labels = model.transduction_[rows]
    return labels, rank, model.predict_proba(X[rows]) if with_probabilities else None


def _automatic_probabilities(model: Any, X: Any, problem: Problem) -> Array:
    """Fit ``AutoClassifier``. A long table is never encoded whole, which would double it."""
    y, domain, rows = problem.y, problem.sample_domain, problem.wanted
    if len(rows) <= MOST_UNLABELED:
        return model.fit(X, y, sample_domain=domain).label_distributions_[rows]
    left_out = np.random.default_rng(0).permutation(rows)[MOST_UNLABELED:]
    fitted = np.delete(np.arange(len(y)), left_out)
    take = X.take if isinstance(X, pd.DataFrame) else X.__getitem__
    model.fit(take(fitted), y[fitted], sample_domain=None if domain is None else domain[fitted])
    parts = np.array_split(rows, len(rows) // _ROWS_IN_A_BATCH + 1)
    return np.vstack(in_threads(lambda part: model.predict_proba(take(part)), parts, "labelling"))

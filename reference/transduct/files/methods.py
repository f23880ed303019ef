"""Any of the package's estimators, made by its name and fitted to a user's data."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

import transduct
from transduct import baselines
from transduct._types import Array, Matrix
from transduct.files.problem import Problem
from transduct.parameters import check_parameters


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


def _is_automatic(model: Any) -> bool:
    return type(model).__name__ == "AutoClassifier"


def features_for(model: Any, problem: Problem) -> Matrix:
    """Return the scaled features, except for ``AutoClassifier``, which chooses its own scale."""
    return problem.X if _is_automatic(model) else problem.X_scaled


def _is_shifted(model: Any) -> bool:
    """Say whether the model found a target on which figures from the source do not hold."""
    return getattr(model, "shift_", None) == "features"


def explanation(model: Any) -> str:
    """Say what a fitted model chose, if it chose anything."""
    if _is_shifted(model):
        return (
            f"The most weight went to {model.choice_}. The rows to label differ from the labelled "
            "ones, so no accuracy can be given for them. Label a few dozen of them to find out."
        )
    return getattr(model, "explanation_", "")


def confidence(model: Any, rows: Array) -> tuple[Array, str]:
    """Return a confidence between 0 and 1 for some fitted rows, and what it means."""
    if _is_automatic(model):
        sureness = model.label_distributions_[rows].max(axis=1)
        if not _is_shifted(model):
            return sureness, "the model's probability for the label"
    else:
        scores = model.fitted_scores_[rows]
        sureness = abs(scores) if scores.ndim == 1 else np.diff(np.sort(scores)[:, -2:]).ravel()
    rank = np.sort(sureness).searchsorted(sureness, side="right") / len(sureness)
    return rank, "a rank, not a probability: the share of predicted rows that are no surer"

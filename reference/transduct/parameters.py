"""What each parameter may be. A name means the same in every estimator, so it has one rule."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator


@dataclass(frozen=True)
class Rule:
    """A test of a value, and the words for what passes it. ``a | b`` passes what either does."""

    words: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.words} or {other.words}", lambda v: self.accepts(v) or other.accepts(v))


def _number(words: str, test: Callable[[Any], bool], kind: type = Real) -> Rule:
    return Rule(words, lambda v: isinstance(v, kind) and not isinstance(v, bool) and test(v))


def between(low: float, high: float) -> Rule:
    """Accept a number from ``low`` to ``high``, both included."""
    return _number(f"a number from {low} to {high}", lambda v: low <= v <= high)


def one_of(*choices: str | None) -> Rule:
    """Accept exactly these words, or ``None`` if it is listed."""
    words = " or ".join(map(repr, choices))
    return Rule(words, lambda v: (v is None or isinstance(v, str)) and v in choices)


POSITIVE = _number("a positive number", lambda v: 0 < v < math.inf)
NON_NEGATIVE = _number("a number of at least 0", lambda v: 0 <= v < math.inf)
COUNT = _number("a whole number of at least 1", lambda v: v >= 1, Integral)
WHOLE = _number("a whole number of at least 0", lambda v: v >= 0, Integral)
FLAG = Rule("True or False", lambda v: isinstance(v, bool | np.bool_))
POSITIVES = Rule(
    "a list of positive numbers", lambda v: np.ndim(v) == 1 and all(map(POSITIVE.accepts, v))
)

COMMON: dict[str, Rule] = {
    "C": POSITIVE,
    "adapt": one_of("auto", "always"),
    "gamma": POSITIVE | one_of("mean", "scale"),
    "kernel": one_of("rbf", "linear"),
    "max_iter": COUNT,
    "max_unlabeled": COUNT | one_of(None),
    "n_components": COUNT,
    "n_landmarks": COUNT | one_of("auto", None),
    "n_neighbors": COUNT,
    "solver": one_of("auto", "literal"),
    "tol": POSITIVE,
}


def check_parameters(estimator: BaseEstimator, own_rules: Mapping[str, Rule]) -> None:
    """Raise ``ValueError`` for the first parameter that breaks its own rule or the common one."""
    rules = {**COMMON, **own_rules}
    for name, value in estimator.get_params(deep=False).items():
        if name in rules and not rules[name].accepts(value):
            raise ValueError(
                f"{type(estimator).__name__}: {name} must be {rules[name].words}, not {value!r}."
            )

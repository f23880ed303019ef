"""The three ways in which a method's parameters are chosen on each split."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.model_selection._search import BaseSearchCV

from transduct._types import Array
from transduct.experiments.fitting import fit_method, parameters_of
from transduct.experiments.protocol import Method, Split
from transduct.selection.splitters import LabeledKFold

#: Each parameter's values, or a function that makes them from the hidden split.
Grid = Mapping[str, Sequence[Any] | Callable[[Split], Sequence[Any]]]


def candidates(grid: Grid, given: Split | None = None) -> list[dict[str, Any]]:
    """List a grid's points in its own order, with the last parameter changing fastest."""
    values = [v(given) if callable(v) else v for v in grid.values()]  # type: ignore[arg-type]
    return [dict(zip(grid, point, strict=True)) for point in product(*values)]


def _best(grid: Grid, split: Split, score: Callable[[dict[str, Any]], float]) -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # only the final fit's warnings are the run's
        return max(candidates(grid, split.hidden()), key=score)


def _take(split: Split, rows: Array) -> Split:
    source = None if split.source is None else split.source[rows]
    return Split(split.X[rows], split.y[rows], split.labeled[rows], source, seed=split.seed)


@dataclass(frozen=True)
class CrossValidated:
    """Choose the point of a grid that gets most held-out labelled rows right. The first wins a tie.

    Attributes
    ----------
    grid : dict
        Each parameter's values.
    n_folds : int
        Stratified folds of the labelled rows.
    sample : callable, optional
        Takes the hidden split, and returns the numbers of the rows to validate on.
    inductive : bool
        Whether a fold's rows are left out of the fit and then given to ``predict``. Otherwise they
        stay in it, unlabelled.
    """

    grid: Grid
    n_folds: int = 5
    sample: Callable[[Split], Array] | None = None
    inductive: bool = False

    def choose(self, method: Method, split: Split, score: Callable[..., float]) -> dict[str, Any]:
        """Return the best parameters. No test label is read."""
        given = split.hidden()
        if self.sample:
            given = _take(given, self.sample(given))
        folds = list(LabeledKFold(self.n_folds, unlabeled=np.nan).split(given.X, given.y))

        def hits(point: dict[str, Any]) -> int:
            found = [
                self._predict(method, given, *fold, point) == given.y[fold[1]] for fold in folds
            ]
            return np.concatenate(found).sum()

        return _best(self.grid, split, hits)

    def _predict(
        self, method: Method, given: Split, train: Array, test: Array, point: dict[str, Any]
    ) -> Array:
        if self.inductive:
            return fit_method(method, _take(given, train), point).model.predict(given.X[test])
        labeled = given.labeled.copy()
        labeled[test] = False
        return fit_method(method, given._replace(labeled=labeled), point).labels[test]


@dataclass(frozen=True)
class BestOnTestLabels:
    """Report the point of a grid with the best test score, as some papers do.

    No fit sees a test label, but the choice among the fits does, so the score is too high. Every
    table says so.

    Attributes
    ----------
    grid : dict
        Each parameter's values.
    """

    grid: Grid

    def choose(self, method: Method, split: Split, score: Callable[..., float]) -> dict[str, Any]:
        """Return the parameters with the highest test ``score``."""
        return _best(self.grid, split, score)


@dataclass(frozen=True)
class ChosenFor:
    """Take the parameters that another method of the same table chose on the same split."""

    method: Method

    @property
    def grid(self) -> Grid:
        """The other method's grid."""
        return self.method.tuning.grid if self.method.tuning else {}


Tuning = CrossValidated | BestOnTestLabels | ChosenFor


def how_tuned(method: Method) -> str:
    """Return "fixed", "cross-validated" or "chosen on test labels", as the ledger words it."""
    if isinstance(method.tuning, ChosenFor):
        return how_tuned(method.tuning.method)
    if isinstance(method.tuning, BestOnTestLabels):
        return "chosen on test labels"
    parts = [method.estimator, *parameters_of(method.estimator).values()]
    searches = method.tuning or any(isinstance(part, BaseSearchCV) for part in parts)
    return "cross-validated" if searches else "fixed"

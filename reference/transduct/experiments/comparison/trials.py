"""Three ways to try a method, of which the labels at hand allow one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from transduct._types import Array
from transduct.experiments.comparison.intervals import effective_size
from transduct.files.labels import hide
from transduct.files.methods import is_automatic, prepare
from transduct.files.problem import Problem
from transduct.selection.splitters import LabeledKFold
from transduct.selection.validation import CircularScorer, ImportanceWeightedScorer

#: Fewer target labels than this say less about the target than the source does.
FEWEST_TARGET_LABELS = 10
#: Weighted source rows give no figure if they are worth fewer equal rows than this, or if their
#: mean weight, which estimates the share of the target that the source covers, is under this.
_FEWEST_EFFECTIVE_ROWS, _LEAST_COVERAGE = 30, 0.5


@dataclass(frozen=True)
class Outcome:
    """A method's labels for the tested rows and for the rows to label, and its circular score."""

    tested: Array
    answers: Array
    circular: float | None = None


class Trial:
    """Some ``tested`` rows, whose labels a method must find, with ``weights``.

    ``y`` is what a method may see, and ``rows`` are those that the user wants labelled.
    """

    #: Whether the tested rows come from the domain that is to be labelled.
    direct = True
    #: Whether they are enough like that domain to give an accuracy.
    informative = True
    tested: Array

    def __init__(self, problem: Problem) -> None:
        self.problem, self.domain, self.truth = problem, problem.sample_domain, problem.written
        self.y, self.rows = problem.y, problem.wanted

    @property
    def weights(self) -> Array:
        return np.ones(len(self.tested))

    def _labels(self, model: Any, y: Array) -> Array:
        model, X = prepare(model, self.problem)
        return model.fit(X, y, sample_domain=self.domain).transduction_

    def _answers(self, model: Any) -> Array:
        return self._labels(model, self.y)[self.rows] if len(self.rows) else self.y[:0]

    def run(self, model: Any) -> Outcome:
        raise NotImplementedError

    def explain(self) -> list[str]:
        """Say how the estimates were made, and what they take for granted."""
        raise NotImplementedError


class HiddenTarget(Trial):
    """One fit that sees no target label, scored on the target's labels."""

    def __init__(self, problem: Problem, target: Array) -> None:
        super().__init__(problem)
        self.y, self.rows = hide(problem.y, target), np.flatnonzero(target)
        self.tested = np.flatnonzero(target & self.truth.astype(bool))

    def run(self, model: Any) -> Outcome:
        labels = self._labels(model, self.y)
        return Outcome(labels[self.tested], labels[self.rows])

    def explain(self) -> list[str]:
        return [
            f"Each method was fitted with no target label, and scored on the target's "
            f"{len(self.tested):,} labels. The intervals say how the figures could differ on other "
            "rows from the same target."
        ]


class HiddenFolds(Trial):
    """Cross-validation on the labels of the file that is to be labelled."""

    def __init__(self, problem: Problem, among: Array, n_folds: int) -> None:
        super().__init__(problem)
        self.folds = _folds(self.y, among, n_folds)
        self.tested = np.concatenate(self.folds)

    def run(self, model: Any) -> Outcome:
        found = [self._labels(model, hide(self.y, fold))[fold] for fold in self.folds]
        return Outcome(np.concatenate(found), self._answers(model))

    def explain(self) -> list[str]:
        whose = "" if self.domain is None else "target "
        return [
            f"{len(self.tested):,} {whose}labels were hidden, in {len(self.folds)} folds, and each "
            "method had to find them again. That estimates its accuracy on the unlabelled rows if "
            "the labelled ones are typical of them. If you labelled the easy or the odd cases, "
            "it does not."
        ]


class WeightedSource(Trial):
    """Cross-validation on the source, weighted towards rows that look like the target's."""

    direct = False

    def __init__(self, problem: Problem, target: Array, n_folds: int) -> None:
        super().__init__(problem)
        self.folds = _folds(self.y, ~target, n_folds)
        self.tested = np.concatenate(self.folds)
        scorer = ImportanceWeightedScorer(problem.X_scaled, self.y, self.domain, unlabeled=None)
        self._weights = scorer.weights(problem.X_scaled[self.tested])
        self.informative = (
            effective_size(self._weights) >= _FEWEST_EFFECTIVE_ROWS
            and self._weights.mean() >= _LEAST_COVERAGE
        )

    @property
    def weights(self) -> Array:
        return self._weights

    def run(self, model: Any) -> Outcome:
        X = self.problem.X if is_automatic(model) else self.problem.X_scaled
        found, returned = [], []
        round_trip = CircularScorer(X, self.y, self.domain, unlabeled=None)
        for fold in self.folds:
            rest = np.setdiff1d(np.arange(len(self.y)), fold)
            domain = np.asarray(self.domain)[rest]
            fitted = clone(model).fit(X[rest], self.y[rest], sample_domain=domain)
            found.append(fitted.predict(X[fold], sample_domain=1))
            returned.append(round_trip(fitted, X[fold], self.y[fold]))
        circular = float(np.average(returned, weights=list(map(len, self.folds))))
        return Outcome(np.concatenate(found), self._answers(model), circular)

    def explain(self) -> list[str]:
        weighting = (
            f"The accuracy is on {len(self.tested):,} held-out source rows, weighted towards those "
            f"that look like the target's. They are worth {effective_size(self.weights):,.0f} "
            "equal rows. It holds for the target only if the domains overlap and a row has the "
            "same class in both. Otherwise it is usually too high, and its interval does not "
            "show that."
        )
        if not self.informative:
            weighting = "No accuracy is given, since too few source rows look like the target's."
        return [
            f"The target has fewer than {FEWEST_TARGET_LABELS} labels to test on, so nothing here "
            "measures accuracy on it. A few dozen labelled target rows would tell you more than "
            "all these figures.",
            weighting,
            "The circular score is the accuracy on held-out source rows of a copy that learnt only "
            "from the method's labels for the target. A low score is a warning, but a high one "
            "proves nothing.",
        ]


def _testable(y: Array, among: Array) -> int:
    """Count the labels ``among`` that can be held out, since their class has a second one."""
    counts = np.unique(y[among & y.astype(bool)], return_counts=True)[1]
    return int(counts[counts > 1].sum()) if len(counts) > 1 else 0


def _folds(y: Array, among: Array, n_folds: int) -> list[Array]:
    if not (testable := _testable(y, among)):
        raise ValueError(
            "Each class has only one label, so none can be held out to test on. Label more rows."
        )
    splitter = LabeledKFold(min(n_folds, testable), unlabeled=None)
    return [test for _, test in splitter.split(y, hide(y, ~among))]


def choose_trial(problem: Problem, n_folds: int) -> Trial:
    """Return the trial that says most about the rows to be labelled."""
    if n_folds < 2:
        raise ValueError(f"--folds must be at least 2, not {n_folds}.")
    if problem.sample_domain is None:
        return HiddenFolds(problem, np.ones(len(problem.y), dtype=bool), n_folds)
    target = problem.sample_domain < 0
    given, written = problem.y[target].astype(bool), problem.written[target].astype(bool)
    if written.all() or (written.any() and not given.any()):
        return HiddenTarget(problem, target)
    if _testable(problem.y, target) >= FEWEST_TARGET_LABELS:
        return HiddenFolds(problem, target, n_folds)
    return WeightedSource(problem, target, n_folds)

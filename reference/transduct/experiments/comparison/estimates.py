"""Try each method on a user's data, and judge it against the plain SVM."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from transduct._types import Array
from transduct.experiments.adapter import FOREST, as_method
from transduct.experiments.comparison.intervals import Interval, accuracy, gain
from transduct.experiments.comparison.trials import Outcome, Trial, choose_trial
from transduct.files.methods import warnings_as_notes
from transduct.files.problem import Problem

BASELINE, COMMONEST = "SVM", "commonest class"
#: The methods that are tried unless others are named, on one file and with a target.
FOR_ONE_FILE = ("AutoClassifier", FOREST, "LapSVM", "HarmonicFunction", "PinTSVM", "ManifoldMKL")
FOR_A_TARGET = ("AutoClassifier", FOREST, "KMM", "CORAL", "JDA", "JTELM", "SpaceAdjustment")


@dataclass(frozen=True)
class Estimate:
    """What is known of one method. Accuracies are shares of 1.

    Attributes
    ----------
    accuracy, gain : Interval
        On the tested rows, and over the baseline on the same rows. These and ``balanced``
        are NaN where too few source rows look like the target's.
    balanced : float
        The mean of the classes' accuracies.
    circular : float or None
        The score of circular validation, where the target has no labels.
    answers : ndarray
        Its labels for the rows to label.
    differs : float or None
        The share of ``answers`` that are not the baseline's, which bounds its true gain or loss.
    seconds : float
        For all its fits.
    right : ndarray of bool
        Which tested rows it labelled rightly.
    """

    method: str
    accuracy: Interval
    gain: Interval
    balanced: float
    circular: float | None
    answers: Array
    differs: float | None
    seconds: float
    right: Array = field(repr=False)


@dataclass(frozen=True)
class Comparison:
    """The ``estimates``, with the baseline's first, and ``notes`` of warnings and failures.

    ``commonest`` is the estimate for always answering the commonest class, and ``in_commands``
    holds the methods whose names ``transduct label --method`` accepts.
    """

    problem: Problem
    trial: Trial
    estimates: list[Estimate]
    notes: list[str]
    commonest: Estimate
    in_commands: set[str]

    def verdict(self, estimate: Estimate) -> str:
        """Say what the interval of a method's gain allows one to claim."""
        if estimate.method == BASELINE:
            return "baseline"
        if not self.trial.direct:
            return "not measured"
        _, low, high = estimate.gain
        return "better" if low > 0 else "worse" if high < 0 else "unclear"

    def beats(self, estimate: Estimate, other: Estimate) -> bool:
        """Say whether the interval of one method's gain over another lies above zero."""
        return gain(estimate.right, other.right, self.trial.weights).low > 0

    def recommended(self) -> Estimate | None:
        """Return the method to use, or None if none is shown to beat the commonest class.

        That is the most accurate one, unless ``AutoClassifier`` is as good for all that the labels
        show: the best of several close estimates owes its place to chance.
        """
        useful = [e for e in self.estimates if self.beats(e, self.commonest)]
        if not self.trial.direct or not useful:
            return None
        best = max(useful, key=lambda estimate: estimate.accuracy.value)
        default = next((e for e in useful if e.method == "AutoClassifier"), best)
        return best if self.beats(best, default) else default


def compare(
    problem: Problem, methods: Sequence[Any] | Mapping[str, Any] = (), n_folds: int = 5
) -> Comparison:
    """Estimate the accuracy of the plain SVM and of some other methods.

    Parameters
    ----------
    problem : Problem
        From :func:`transduct.files.read_problem`.
    methods : sequence or dict
        Names of this package's estimators, or estimators of your own, which a dict can name. A
        plain scikit-learn classifier is fitted on the labelled rows. A method that cannot fit
        this data is reported in ``notes``.
    n_folds : int
    """
    usual = FOR_ONE_FILE if problem.sample_domain is None else FOR_A_TARGET
    models, in_commands = _name_models(methods or usual)
    with warnings_as_notes() as notes:
        trial = choose_trial(problem, n_folds)

    estimates: list[Estimate] = []
    for name, model in tqdm(models.items(), "Comparing", leave=False, disable=None):
        start = time.perf_counter()
        try:
            with warnings_as_notes() as warned:
                outcome = trial.run(model)
        except Exception as error:  # a user's own estimator can fail in any way
            if name == BASELINE:
                raise
            notes.append(f"{name} could not run: {' '.join(str(error).split())}")
            continue
        if name == BASELINE:
            baseline = outcome
        notes += [f"{name}: {warning}" for warning in warned[:1]]
        estimates.append(_estimate(name, trial, outcome, baseline, time.perf_counter() - start))

    seen = trial.y[trial.tested] if trial.y[trial.tested].all() else trial.y
    [(answer, _)] = Counter(filter(None, seen)).most_common(1)
    constant = Outcome(np.full(len(trial.tested), answer), np.full(len(trial.rows), answer))
    commonest = _estimate(COMMONEST, trial, constant, baseline, 0.0)
    return Comparison(problem, trial, estimates, notes, commonest, in_commands)


def _name_models(methods: Sequence[Any] | Mapping[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """Return the baseline and the methods under distinct names, and those that commands know."""
    models, in_commands = dict([as_method(BASELINE)]), {BASELINE}
    named = methods.items() if isinstance(methods, Mapping) else [(None, m) for m in methods]
    for given_name, method in named:
        name, model = as_method(method)
        if isinstance(method, str):
            in_commands.add(name)
        else:
            name = given_name or name
            if name in models:
                name = f"{name} {len(models) + 1}"
            if ":" in name:  # as in my_module:MyMethod
                in_commands.add(name)
        models[name] = model
    return models, in_commands


def _estimate(
    name: str, trial: Trial, outcome: Outcome, baseline: Outcome, seconds: float
) -> Estimate:
    truth, weights = trial.truth[trial.tested], trial.weights
    right, differs = outcome.tested == truth, outcome.answers != baseline.answers
    by_class = [np.average(right[truth == c], weights=weights[truth == c]) for c in set(truth)]
    unknown = Interval(np.nan, np.nan, np.nan)
    return Estimate(
        name,
        accuracy(right, weights) if trial.informative else unknown,
        gain(right, baseline.tested == truth, weights) if trial.informative else unknown,
        float(np.mean(by_class)) if trial.informative else np.nan,
        outcome.circular,
        outcome.answers,
        float(differs.mean()) if len(differs) else None,
        seconds,
        right,
    )

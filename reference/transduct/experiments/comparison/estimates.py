"""Try each method on a user's data, and judge it against the plain SVM."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from transduct._types import Array
from transduct.experiments.comparison.intervals import Interval, accuracy, gain
from transduct.experiments.comparison.trials import Trial, choose_trial
from transduct.files.methods import make_method, warnings_as_notes
from transduct.files.problem import Problem

BASELINE = "SVM"
#: The methods that are tried unless others are named, on one file and with a target.
FOR_ONE_FILE = ("AutoClassifier", "LapSVM", "HarmonicFunction", "PinTSVM", "ManifoldMKL")
FOR_A_TARGET = ("AutoClassifier", "KMM", "CORAL", "JDA", "JTELM", "SpaceAdjustment")


@dataclass(frozen=True)
class Estimate:
    """What is known of one method. Accuracies are shares of 1.

    Attributes
    ----------
    accuracy, gain : Interval
        On the tested rows, and over the baseline on the same rows.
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
    """

    method: str
    accuracy: Interval
    gain: Interval
    balanced: float
    circular: float | None
    answers: Array
    differs: float | None
    seconds: float


@dataclass(frozen=True)
class Comparison:
    """The ``estimates``, with the baseline's first, and ``notes`` of warnings and failures."""

    problem: Problem
    trial: Trial
    estimates: list[Estimate]
    notes: list[str]

    def verdict(self, estimate: Estimate) -> str:
        """Say what the interval of a method's gain allows one to claim."""
        if estimate.method == BASELINE:
            return "baseline"
        if not self.trial.direct:
            return "not measured"
        _, low, high = estimate.gain
        return "better" if low > 0 else "worse" if high < 0 else "unclear"


def compare(problem: Problem, methods: Sequence[str] = (), n_folds: int = 5) -> Comparison:
    """Estimate the accuracy of the plain SVM and of some other methods, with default parameters.

    Parameters
    ----------
    problem : Problem
        From :func:`transduct.files.read_problem`.
    methods : sequence of str
        Estimators' names. One that cannot fit this data is reported in ``notes``.
    n_folds : int
    """
    usual = FOR_ONE_FILE if problem.sample_domain is None else FOR_A_TARGET
    models = {type(m).__name__: m for m in map(make_method, [BASELINE, *(methods or usual)])}
    with warnings_as_notes() as notes:
        trial = choose_trial(problem, n_folds)
    truth, weights = trial.truth[trial.tested], trial.weights

    estimates: list[Estimate] = []
    for name, model in tqdm(models.items(), "Comparing", leave=False, disable=None):
        start = time.perf_counter()
        try:
            with warnings_as_notes() as warned:
                outcome = trial.run(model)
        except (ValueError, MemoryError, ArithmeticError, RuntimeError, ImportError) as error:
            if name == BASELINE:
                raise
            notes.append(f"{name} could not run: {' '.join(str(error).split())}")
            continue
        if name == BASELINE:
            baseline = outcome
        notes += [f"{name}: {warning}" for warning in warned[:1]]
        right = outcome.tested == truth
        by_class = [np.average(right[truth == c], weights=weights[truth == c]) for c in set(truth)]
        differs = outcome.answers != baseline.answers
        estimates.append(
            Estimate(
                name,
                accuracy(right, weights),
                gain(right, baseline.tested == truth, weights),
                float(np.mean(by_class)),
                outcome.circular,
                outcome.answers,
                float(differs.mean()) if len(differs) else None,
                time.perf_counter() - start,
            )
        )
    return Comparison(problem, trial, estimates, notes)

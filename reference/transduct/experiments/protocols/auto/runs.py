"""The protocol: one ``AutoClassifier()`` everywhere, beside scikit-learn's default SVM."""

import time
from functools import partial

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from transduct._types import Array
from transduct.experiments.experiment import Outcome, Run, fit_and_score
from transduct.experiments.protocols.auto.families import FAMILIES
from transduct.selection.auto.estimator import AutoClassifier

AUTO = "AutoClassifier"
#: The plain SVM has two readings. On each family, the better one is the one to match.
PLAIN = ("SVM, raw", "SVM, standardised")


def plain_svm(X: Array, y: Array, queries: Array, standardize: bool) -> Array:
    """Predict as ``SVC()`` does. Handing it the kernel is much quicker on wide rows."""
    if standardize:
        scaler = StandardScaler().fit(X)
        X, queries = scaler.transform(X), scaler.transform(queries)
    kernel = partial(rbf_kernel, gamma=1 / (X.shape[1] * X.var()))
    return SVC(kernel=kernel).fit(X, y).predict(queries)


def plan() -> list[Run]:
    """List the runs. A run's table is its family's role, and its parameters name the family."""
    return [
        Run(
            family.role,
            task,
            method,
            family.name,
            seed,
            needs=family.needs(task),
            quick=seed == 0 and task in ("wdbc", "wine", "g241c", "bci", "W->D"),
            slack=1.0,
        )
        for family in FAMILIES.values()
        for task in family.tasks
        for seed in range(family.n_seeds)
        for method in (AUTO, *PLAIN)
    ]


def perform(run: Run, earlier: Outcome | None) -> Outcome:
    """Fit one method on one problem."""
    X, y, labeled = FAMILIES[run.parameters].make(run.task, run.seed)
    if run.method == AUTO:
        model = AutoClassifier()
        outcome = fit_and_score(model, X, y, labeled)
        confidence = round(100 * model.label_distributions_[~labeled].max(axis=1).mean(), 1)
        return outcome | {"choice": model.choice_, "shift": model.shift_, "confidence": confidence}
    start = time.process_time()
    predicted = plain_svm(X[labeled], y[labeled], X[~labeled], run.method == PLAIN[1])
    score = 100 * float(np.mean(predicted == y[~labeled]))
    return {"score": score, "seconds": time.process_time() - start}

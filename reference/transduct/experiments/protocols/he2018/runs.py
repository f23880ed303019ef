"""The protocol: all source labels, no target label, accuracy on the whole target.

Each histogram is divided by its sum, and each domain is z-scored. Nothing in a fit is random at
these sizes, so one run stands for the paper's ten.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from transduct import DAESVM
from transduct import baselines as b
from transduct.blocks.kernels import Kernel
from transduct.experiments.experiment import Outcome
from transduct.experiments.fitting import fit_method
from transduct.experiments.protocol import Fit, Method, Protocol, Split, Table, by_label, percent
from transduct.experiments.protocols.domains import BUNDLED, DECAF, SURF, TASKS, standard
from transduct.papers.daesvm.estimator import svm_labels, wide_gamma
from transduct.papers.daesvm.fast import FastRoute

PAIRS = sorted(TASKS[SURF])
JOINED = ["A+D+W->C", "A+C->D+W"]
#: With the bundled digits, these SURF tasks chose the defaults and the SVM's kernel width.
DEVELOPMENT = ["A->W", "D->C", "W->A"]
HELD_OUT = [task for task in PAIRS if task not in DEVELOPMENT]


def _details(split: Split, fit: Fit) -> Outcome:
    return {
        "pseudo": round(percent((fit.model.pseudo_labels_ == split.y)[split.scored]), 2),
        "rounds": round(float(fit.model.rounds_.mean()), 2),
        "mu": float(f"{fit.model.mu_:.3g}"),
    }


method = partial(Method, slack=1.3)
PROPOSED = method("DAESVM", DAESVM(30, gamma="wide", calibration="plain"), details=_details)
#: Unless it is given an SVM, a subspace method ends with 1-NN.
METHODS = [
    method("SVM", b.SVM(10), derive=lambda given: {"gamma": wide_gamma(given.X)}),
    method(
        "KMM", b.KMM(), derive=lambda given: {"estimator": b.SVM(10, gamma=wide_gamma(given.X))}
    ),
    method("TCA", b.TCA()),
    method("TJM", b.TJM()),
    method("SA", b.SubspaceAlignment()),
    method("GFK", b.GFK()),
    method("LSSA", b.LSSA(estimator=b.SVM(10))),
    method("LRESVM", b.LRESVM()),
    method("ExemplarSVM", b.ExemplarSVM(gamma="scale", calibration="plain")),
    PROPOSED,
]
NAMES = [m.name for m in METHODS]

_comparison = partial(
    Table, methods=METHODS, quick=["D->W", "sharp->blurred"], rivals=["LSSA", "LRESVM", "DAESVM"]
)
_AT_HAND = ["D->W", "W->D"]
#: These need amazon_decaf.mat and caltech_decaf.mat, which the user supplies.
_NOT_AT_HAND = [task for task in PAIRS + JOINED if task not in _AT_HAND]
#: The tables in which all methods are compared, by their features.
COMPARISONS = {
    "SURF": [
        _comparison("SURF", standard(SURF, PAIRS)),
        _comparison("multi-domain", standard(SURF, JOINED)),
    ],
    "DeCAF6": [
        _comparison("DeCAF6", standard(DECAF, _AT_HAND)),
        _comparison("DeCAF6-all", standard(DECAF, _NOT_AT_HAND), optional=True),
    ],
    "digits": [_comparison("digits", standard(BUNDLED), rivals=NAMES)],
}

#: The studies of DAESVM alone use the tasks with few exemplars, named with their features.
_SURF = standard(SURF, [task for task in PAIRS if task[0] in "DW"]).tasks
_SMALL = [replace(task, name=f"SURF {task.name}") for task in _SURF]
_SMALL += [replace(task, name=f"DeCAF6 {task.name}") for task in standard(DECAF, _AT_HAND).tasks]
SMALL = Protocol("small tasks", _SMALL)
SWEPT = SMALL.only(["SURF D->W", "SURF D->C", "DeCAF6 D->W"])
SIGN_TASKS = ["SURF D->W", "DeCAF6 D->W"]

_swept = PROPOSED.vary(max_iter=3).vary
#: With a large lambda or a small mu many SVMs have w = 0, so that rounding decides many labels.
_COLLAPSED = ("lam=20", "lam=100", "mu=0.001", "mu=0.01", "mu=0.1")
#: Each sweep changes one thing, and maps its values to the methods that have them.
SWEEPS: dict[str, dict[float, Method]] = {
    "m": {m: _swept(n_components=m) for m in (5, 10, 20, 30, 50, 80)},
    "C2, with C1 = 100 C2": {c: _swept(C1=100 * c, C2=c) for c in (1e-4, 1e-3, 0.01, 0.1, 1)},
    "C1 / C2": {r: _swept(C1=0.1, C2=0.1 / r) for r in (1, 10, 100, 1000)},
    "lambda": {lam: _swept(lam=lam) for lam in (0.1, 1, 5, 20, 100)},
    "mu": {mu: _swept(mu=mu) for mu in (0.001, 0.01, 0.1, 1, 10)},
    "top scores": {k: _swept(n_top=k) for k in (1, 3, 10, 30)},
}
_POINTS = by_label(m for sweep in SWEEPS.values() for m in sweep.values()).values()
_SWEPT = [m.but(slack=10.0) if m.setting in _COLLAPSED else m for m in _POINTS]


def _stopped_after(rounds: int, coupling: str, C2: float) -> Method:
    stopped = PROPOSED.vary(coupling=coupling, C1=100 * C2, C2=C2, max_iter=rounds)
    return stopped.vary(f"{stopped.setting} tol=1e-9", tol=1e-9)


SIGN_ROUNDS = (1, 2, 3, 4, 5)
#: For each sign and size of the costs, DAESVM stopped after each round.
SIGNS = {
    (coupling, C2): [_stopped_after(rounds, coupling, C2) for rounds in SIGN_ROUNDS]
    for coupling in ("joint", "saddle")
    for C2 in (0.001, 0.1)
}


def _scrambled(share: float, given: Split) -> dict[str, Any]:
    """Start from the SVM's pseudo-labels, with about this ``share`` redrawn at random."""
    X, y, source, *_ = given
    classes, codes = np.unique(y[source], return_inverse=True)
    labels = svm_labels(FastRoute.plain_svm, Kernel("rbf", wide_gamma(X)), X, X[source], codes)
    rng = np.random.default_rng(given.seed)
    redrawn = rng.random(len(labels)) < share
    return {"pseudo_labels": np.where(redrawn, rng.choice(classes, len(labels)), classes[labels])}


def _agreement(split: Split, fit: Fit) -> Outcome:
    same = fit_method(PROPOSED, split, {}).labels == fit.labels
    return _details(split, fit) | {"agreement": percent(same[split.scored])}


SCRAMBLED = [
    PROPOSED.but(setting=f"scrambled={share}", fit_arguments=partial(_scrambled, share))
    for share in (0, 0.33, 0.67, 1)
]
_ON_ONE_TASK = [
    PROPOSED.vary(solver="literal").but(details=_agreement),
    PROPOSED.vary("own kernel", shared_kernel=False),
]
STUDIES = [
    Table("pseudo-labels", SMALL, [*SCRAMBLED, PROPOSED.vary(n_refinements=1)]),
    Table("variants", SMALL, [PROPOSED.vary(lam=0)]),
    Table("variants", SMALL.only(["SURF D->W"]), _ON_ONE_TASK),
    Table("sign", SMALL.only(SIGN_TASKS), [m for curve in SIGNS.values() for m in curve]),
    Table("sensitivity", SWEPT, _SWEPT),
]
TABLES = [table for tables in COMPARISONS.values() for table in tables] + STUDIES

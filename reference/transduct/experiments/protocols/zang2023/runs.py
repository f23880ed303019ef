"""The protocol: every source row is labelled, and the unlabelled target rows are scored.

The paper's parameters are lost. Ours were chosen on the tasks in ``DEVELOPMENT``, and not changed
after the other tasks were run.
"""

from collections.abc import Callable, Collection
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse

from transduct import JTELM
from transduct import baselines as b
from transduct._types import Matrix
from transduct.experiments.experiment import Outcome
from transduct.experiments.protocol import Fit, Method, Protocol, Split, Table, by_label, percent
from transduct.experiments.protocols import domains
from transduct.experiments.protocols.domains import (
    BEST,
    BUNDLED,
    DIGITS,
    OBJECTS,
    SURF,
    TASKS,
    TEXT,
)
from transduct.experiments.tuning import BestOnTestLabels, ChosenFor, CrossValidated
from transduct.matlab.stats import normr

FAMILY_NAMES = {SURF: "Office-Caltech", DIGITS: "USPS/MNIST", OBJECTS: "MSRC/VOC", TEXT: "Reuters"}
#: The paper does not say which family is in which table. This is the order in which it names them.
FAMILIES = {"Table 2": (SURF, DIGITS), "Table 3": (OBJECTS, TEXT)}
TASKS_OF = {table: TASKS[first] + TASKS[second] for table, (first, second) in FAMILIES.items()}
ALL_TASKS = TASKS_OF["Table 2"] + TASKS_OF["Table 3"]
DEVELOPMENT = ("C->A", "A->W", "W->C", "D->W", "USPS->MNIST", "VOC->MSRC", "people->places")
#: The tasks of the paper's figure 5. None is a development task.
FIGURE_TASKS = ("orgs->people", "MSRC->VOC", "MNIST->USPS", "A->D")

#: The seeds of each method that has a random layer, of those that the paper lacks, and of a study.
N_SEEDS, FEW_SEEDS, STUDY_SEEDS = 20, 3, 1
#: The paper sets its constants by family. These are the best of C in 0.01, 0.1, 1 and 10, and of
#: alpha in 0.003, 0.03, 0.3 and 3, on each family's development tasks.
C = {SURF: 0.1, DIGITS: 1.0, OBJECTS: 1.0, TEXT: 0.1, BUNDLED: 0.1}
ALPHA = {SURF: 0.03, DIGITS: 0.3, OBJECTS: 0.003, TEXT: 0.003, BUNDLED: 0.03}
PLAIN_C = {SURF: 0.1, DIGITS: 0.01, OBJECTS: 10.0, TEXT: 0.01, BUNDLED: 0.1}
#: The constants of the reweighted reading, which makes the plain constructor's choices.
REWEIGHTED_C = 0.003
REWEIGHTED_ALPHA = {SURF: 1.0, DIGITS: 3.0, OBJECTS: 0.03, TEXT: 0.3, BUNDLED: 1.0}
#: The paper takes the SVM's penalty and the regulariser of TCA and JDA from ranges, whose ends are
#: lost. This is the range of Long et al. (2013) for that regulariser.
RANGE = (0.01, 0.1, 1.0, 10.0, 100.0)
#: The values among which methods that are tuned alike choose, on two folds of the source.
ALIKE = (0.1, 1.0, 10.0)


def _rows(family: str, unit_length: bool, given: Split) -> Matrix:
    X = normr(given.X) if unit_length else given.X
    return sparse.csr_array(X) if family == TEXT else X


def _elm(family: str, name: str, estimator: Any, setting: str = "") -> Method:
    return Method(name, estimator, setting, rows=partial(_rows, family, True), n_seeds=N_SEEDS)


def _rounds(split: Split, fit: Fit) -> Outcome:
    right = fit.model.classes_[fit.model.label_history_] == split.y[split.scored]
    return {"rounds": fit.model.n_iter_, "curve": (100 * right.mean(axis=1)).round(2).tolist()}


def _largest(split: Split, fit: Fit) -> Outcome:
    """Measure the share of the target that is given to the source's largest class."""
    classes, counts = np.unique(split.y[split.labeled], return_counts=True)
    return {"largest": round(percent(fit.labels[split.scored] == classes[counts.argmax()]), 2)}


def jtelm(family: str) -> Method:
    """Return JTELM as printed, with a family's constants."""
    return _elm(family, "JTELM", JTELM.as_printed(C=C[family], alpha=ALPHA[family], max_iter=50))


def without_target_labels(family: str) -> dict[str, Method]:
    """Return most of the methods, by label. TCA, JDA and ARRLS have the settings of Long et al.

    "ELM" has its own best ridge. A "matched ELM" has a JTELM's layer, ridge and row weights.
    """
    # The slack allows for near ties between neighbours or votes.
    shallow = partial(Method, rows=partial(_rows, family, False), slack=0.7)
    elm, svm = partial(_elm, family), b.SVM(kernel="linear")
    subspace: dict[str, Any] = (
        {"kernel": "primal", "lam": 0.1} if family in (DIGITS, OBJECTS) else {}
    )
    reweighted = JTELM(REWEIGHTED_C, alpha=REWEIGHTED_ALPHA[family], tol=0, max_iter=50)
    methods = [
        shallow("1-NN", b.NearestNeighbor()),
        shallow("SVM", svm),
        shallow("TCA+1-NN", b.TCA(100, **subspace)),
        shallow("TCA+SVM", b.TCA(100, estimator=svm, **subspace)),
        shallow("JDA+1-NN", b.JDA(100, **subspace)),
        shallow("JDA+SVM", b.JDA(100, estimator=svm, **subspace)),
        shallow("ARRLS", b.ARRLS(kernel="linear", rho=10 if family == TEXT else 1, max_iter=1)),
        elm("ELM", b.ELM(PLAIN_C[family], gain=None)),
        elm("SSELM", b.SSELM(C=0.01)),
        elm("AELM", b.AELM()),
        elm("CdELM-C", b.CdELM(C=0.01)),
        elm("matched ELM", b.ELM(C[family], gain=None)).but(n_seeds=FEW_SEEDS),
        jtelm(family).but(details=_rounds),
        elm("matched ELM", b.ELM(REWEIGHTED_C, balanced=True), "reweighted"),
        elm("JTELM", reweighted, "reweighted").but(details=_rounds),
        shallow("JTELM", JTELM(), "default", n_seeds=FEW_SEEDS),
    ]
    return by_label(methods)


WITH_TARGET_LABELS = {
    "DAELM-S": b.DAELM("source", C=0.03),
    "DAELM-T": b.DAELM("target", C=0.03),
    "TELM-OWA": b.TELMOWA(C=0.01),
}


def with_target_labels(family: str, task: str, seed: int) -> Split:
    """Label the source and a random 1% (Office-Caltech) or 0.5% of the target, rounded up."""
    split = domains.standard_split(family, task, seed)
    target, labeled = np.flatnonzero(~split.labeled), split.labeled.copy()
    count = ceil(len(target) / (100 if family == SURF else 200))
    labeled[np.random.default_rng(seed).choice(target, count, replace=False)] = True
    return split._replace(labeled=labeled)


def _comparison(
    name: str, family: str, methods: Collection[Method], **fields: Any
) -> tuple[Table, Table]:
    few_labels = Protocol("target labels", domains.domain_tasks(family, (), with_target_labels))
    supervised = [_elm(family, *named) for named in WITH_TARGET_LABELS.items()]
    rivals = fields.pop("rivals", ())
    return (
        Table(name, domains.standard(family), list(methods), rivals=rivals, **fields),
        Table(name, few_labels, supervised, **fields),
    )


def _accuracy(name: str, family: str, n_seeds: int | None = None) -> tuple[Table, Table]:
    methods = without_target_labels(family).values()
    quick, rivals = (
        ["A->D", "D->W", "MSRC->VOC", *TASKS[BUNDLED]],
        ["ELM", "JTELM", "JTELM default"],
    )
    return _comparison(name, family, methods, n_seeds=n_seeds, quick=quick, rivals=rivals)


def _from_ranges(family: str) -> list[Method]:
    """Search the ranges. To save time, TCA and JDA do so in table 2 alone.

    JDA is the slowest, so it searches with the SVM, and 1-NN takes the value found there.
    """
    best = {label: m.but(setting=BEST) for label, m in without_target_labels(family).items()}
    searched = [
        best[name].but(tuning=BestOnTestLabels({"C" if name == "SVM" else "lam": RANGE}))
        for name in ("SVM", "TCA+1-NN", "TCA+SVM", "JDA+SVM")
    ]
    if family in FAMILIES["Table 3"]:
        return searched[:1]
    return [*searched, best["JDA+1-NN"].but(tuning=ChosenFor(searched[-1]))]


def _tuned_alike(family: str) -> list[Method]:
    methods = without_target_labels(family) | {"JTELM": jtelm(family).vary("", alpha=0.03)}
    searched = {"ELM": "C", "JTELM": "C", "SVM": "C", "JDA+SVM": "lam"}
    return [methods[m].but(tuning=CrossValidated({p: ALIKE}, 2)) for m, p in searched.items()]


def _both_routes(family: str) -> list[Method]:
    return [jtelm(family).vary("fast"), jtelm(family).vary("literal", solver="literal")]


#: Changes to JTELM as printed, by name.
ABLATION: dict[str, dict[str, Any]] = {
    "CDMA": {"alignment": None},
    "OWA": {"alpha": 0, "gamma": 0},
    "CDMA+OWA": {"gamma": 0},
}
READINGS: dict[str, dict[str, Any]] = {
    "as printed": {},
    "class weights": {"balanced": True},
    "no marginal terms": {"marginal": 0},
    "orthonormal alignment": {"alignment": "orthonormal"},
    "start from 1-NN": {"init": "neighbor"},
    "rows centred and scaled": {"gain": 2.0},
    "ReLU": {"activation": "relu"},
}
#: Three readings are followed as CDMA gets stronger, to see which choice brings the collapse.
COLLAPSE_ALPHAS, COLLAPSE_READINGS = (0.003, 0.03, 0.3, 3.0), list(READINGS)[:3]
COLLAPSE = {
    f"{reading}, alpha={alpha:g}": {**READINGS[reading], "C": 0.1, "alpha": alpha}
    for reading in COLLAPSE_READINGS
    for alpha in COLLAPSE_ALPHAS
}
GRIDS: dict[str, tuple[float, ...]] = {
    "C": (0.001, 0.01, 0.1, 1.0, 10.0),
    "alpha": (3e-4, 0.003, 0.03, 0.3, 3.0),
    "gamma": (0.01, 0.1, 1.0, 10.0, 100.0),
    "delta": (1e-4, 1e-3, 0.01, 0.1, 1.0),
    "n_nodes": (100, 300, 1000, 2000, 3000),
}
SWEEPS = {f"{name}={value:g}": {name: value} for name, grid in GRIDS.items() for value in grid}


def _varied(changes: dict[str, dict[str, Any]], family: str) -> list[Method]:
    return [jtelm(family).but(details=_largest).vary(s, **change) for s, change in changes.items()]


def _study(
    name: str, tasks: Collection[str], methods: Callable[[str], list[Method]], n_seeds: int
) -> list[Table]:
    protocols = {family: domains.standard(family).only(tasks) for family in C}
    return [Table(name, p, methods(f), n_seeds=n_seeds) for f, p in protocols.items() if p.tasks]


_ON_Z_SCORES = Method("ELM", b.ELM(0.01, gain=None), "z-scores", n_seeds=N_SEEDS)
# The ridge keeps its strength as the layer grows.
_WIDER = _ON_Z_SCORES.vary("z-scores, 4,000 nodes", n_nodes=4000, C=0.0025).but(n_seeds=1)
_TIMED = [
    method
    for label, method in without_target_labels(SURF).items()
    if label not in ("AELM", "CdELM-C", "matched ELM") and not method.setting
] + [jtelm(SURF).vary("CDMA alone", alignment=None)]

MAIN = [t for name, pair in FAMILIES.items() for family in pair for t in _accuracy(name, family)]
RANGES = _study("ranges", ALL_TASKS, _from_ranges, 1)
TUNED = _study("tuned alike", ALL_TASKS, _tuned_alike, 1)
TIMED = _comparison("Table 4", SURF, _TIMED, n_seeds=1)
TABLES = [
    *_accuracy("bundled", BUNDLED, n_seeds=1),
    *MAIN,
    *_study("ablation", ALL_TASKS, partial(_varied, ABLATION), STUDY_SEEDS),
    *_study("readings", DEVELOPMENT, partial(_varied, READINGS), STUDY_SEEDS),
    *_study("collapse", DEVELOPMENT, partial(_varied, COLLAPSE), STUDY_SEEDS),
    *_study("sensitivity", FIGURE_TASKS, partial(_varied, SWEEPS), STUDY_SEEDS),
    *_study("literal route", ["D->W", *TASKS[BUNDLED]], _both_routes, 10),
    Table("ELM's rows", domains.standard(SURF), [_ON_Z_SCORES, _WIDER]),
    *TIMED,
    *RANGES,
    *TUNED,
]

"""The protocol: every source row is labelled, and the unlabelled target rows are scored.

The paper's parameters are lost. Ours were chosen on the tasks in ``DEVELOPMENT`` and frozen before
any other task was run. Each run is a whole fit, which shares no work, so its time is the method's.
"""

from collections.abc import Collection
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse

from transduct import JTELM
from transduct import baselines as b
from transduct._types import Matrix
from transduct.experiments.experiment import Outcome
from transduct.experiments.protocol import Fit, Method, Protocol, Split, Table
from transduct.experiments.protocols import domains
from transduct.experiments.protocols.domains import BUNDLED, DIGITS, OBJECTS, SURF, TASKS, TEXT
from transduct.matlab.stats import normr

FAMILY_NAMES = {SURF: "Office-Caltech", DIGITS: "USPS/MNIST", OBJECTS: "MSRC/VOC", TEXT: "Reuters"}
#: The paper does not say which family is in which table. This is the order in which it names them.
FAMILIES = {"Table 2": (SURF, DIGITS), "Table 3": (OBJECTS, TEXT)}
TASKS_OF = {table: TASKS[first] + TASKS[second] for table, (first, second) in FAMILIES.items()}
ALL_TASKS = TASKS_OF["Table 2"] + TASKS_OF["Table 3"]
DEVELOPMENT = ("C->A", "A->W", "W->C", "D->W", "USPS->MNIST", "VOC->MSRC", "people->places")
#: The tasks of the paper's figure 5. None is a development task.
FIGURE_TASKS = ("orgs->people", "MSRC->VOC", "MNIST->USPS", "A->D")

#: The seeds of each method that has a random layer, and those of the smaller studies.
N_SEEDS, STUDY_SEEDS = 20, 2
C = 0.003
ALPHA = {SURF: 1.0, DIGITS: 3.0, OBJECTS: 0.03, TEXT: 0.3, BUNDLED: 1.0}
PLAIN_C = {SURF: 0.01, DIGITS: 0.01, OBJECTS: 10.0, TEXT: 0.01, BUNDLED: 0.01}


def _rows(family: str, unit_length: bool, given: Split) -> Matrix:
    X = normr(given.X) if unit_length else given.X
    return sparse.csr_array(X) if family == TEXT else X


def _elm(family: str, name: str, estimator: Any, unit_length: bool = True) -> Method:
    return Method(name, estimator, rows=partial(_rows, family, unit_length), n_seeds=N_SEEDS)


def _rounds(split: Split, fit: Fit) -> Outcome:
    right = fit.model.classes_[fit.model.label_history_] == split.y[split.scored]
    return {"rounds": fit.model.n_iter_, "curve": (100 * right.mean(axis=1)).round(2).tolist()}


def jtelm(family: str) -> Method:
    """Return JTELM with a family's parameters and the paper's stopping rule."""
    return _elm(family, "JTELM", JTELM(C, alpha=ALPHA[family], tol=0, max_iter=50))


def without_target_labels(family: str) -> list[Method]:
    """Return most of the methods. TCA, JDA and ARRLS have the settings of Long et al.

    "ELM" is the textbook's, and "matched ELM" has JTELM's rows, layer, ridge and class weights.
    """
    # The slack allows for near ties between neighbours or votes.
    shallow = partial(Method, rows=partial(_rows, family, False), slack=0.7)
    elm, svm = partial(_elm, family), b.SVM(kernel="linear")
    subspace: dict[str, Any] = (
        {"kernel": "primal", "lam": 0.1} if family in (DIGITS, OBJECTS) else {}
    )
    arrls = partial(b.ARRLS, kernel="linear", rho=10 if family == TEXT else 1)
    return [
        shallow("1-NN", b.NearestNeighbor()),
        shallow("SVM", svm),
        shallow("TCA+1-NN", b.TCA(100, **subspace)),
        shallow("TCA+SVM", b.TCA(100, estimator=svm, **subspace)),
        shallow("JDA+1-NN", b.JDA(100, **subspace)),
        shallow("JDA+SVM", b.JDA(100, estimator=svm, **subspace)),
        shallow("ARRLS", arrls(max_iter=1)),
        shallow("ARRLS+", arrls(max_iter=10)),
        elm("ELM", b.ELM(PLAIN_C[family], gain=None), unit_length=False),
        elm("matched ELM", b.ELM(C, balanced=True)),
        elm("SSELM", b.SSELM(C=0.01)),
        elm("AELM", b.AELM()),
        elm("CdELM-C", b.CdELM(C=0.01)),
        jtelm(family).but(details=_rounds),
    ]


NOT_IN_THE_PAPER = ["ARRLS+", "matched ELM"]
WITH_TARGET_LABELS = {
    "DAELM-S": b.DAELM("source", C=0.03),
    "DAELM-T": b.DAELM("target", C=0.03),
    "TELM-OWA": b.TELMOWA(C=0.01),
}
ELMS = [m.name for m in without_target_labels(SURF) if m.n_seeds] + list(WITH_TARGET_LABELS)


def with_target_labels(family: str, task: str, seed: int) -> Split:
    """Label the source and a random 1% (Office-Caltech) or 0.5% of the target, rounded up."""
    split = domains.standard_split(family, task, seed)
    target, labeled = np.flatnonzero(~split.labeled), split.labeled.copy()
    count = ceil(len(target) / (100 if family == SURF else 200))
    labeled[np.random.default_rng(seed).choice(target, count, replace=False)] = True
    return split._replace(labeled=labeled)


def _comparison(name: str, family: str, n_seeds: int | None = None) -> list[Table]:
    table = partial(
        Table, name, n_seeds=n_seeds, quick=["A->D", "D->W", "MSRC->VOC", *TASKS[BUNDLED]]
    )
    few_labels = Protocol("target labels", domains.domain_tasks(family, (), with_target_labels))
    return [
        table(domains.standard(family), without_target_labels(family), rivals=["ELM", "JTELM"]),
        table(few_labels, [_elm(family, *named) for named in WITH_TARGET_LABELS.items()]),
    ]


_RAW = {"alignment": "raw", "delta": 1.0}
#: Changes to JTELM, by name. Weight approximation can act only under the raw reading.
ABLATION: dict[str, dict[str, Any]] = {
    "CDMA": {"alignment": None},
    "OWA": {"alpha": 0, "gamma": 0},
    "CDMA+OWA": {"gamma": 0},
    "CDMA+OWA, raw": {**_RAW, "gamma": 0},
    "CDMA+OWA+WA, raw": _RAW,
    "no joint decision": {"joint": False},
    "no refinement": {"refine": False},
}
READINGS: dict[str, dict[str, Any]] = {
    "as chosen": {},
    "raw alignment": _RAW,
    "marginal terms too": {"marginal": 1.0},
    "start from an ELM": {"init": "elm"},
    "no class weights": {"balanced": False},
    "ReLU": {"activation": "relu", "gain": 1.0},
    "rows not rescaled": {"gain": None},
}
GRIDS: dict[str, tuple[float, ...]] = {
    "C": (3e-5, 3e-4, 0.003, 0.03, 0.3),
    "alpha": (0.003, 0.03, 0.3, 1.0, 3.0, 30.0),
    "gamma": (0.01, 0.1, 1.0, 10.0, 100.0),
    "delta": (1e-4, 1e-3, 0.01, 0.1, 1.0),
    "n_nodes": (100, 300, 1000, 2000, 3000),
}
SWEEPS: dict[str, dict[str, Any]] = {
    f"{name}={value:g}": {**(_RAW if name == "gamma" else {}), name: value}
    for name, grid in GRIDS.items()
    for value in grid
}


def _study(name: str, tasks: Collection[str], changes: dict[str, dict[str, Any]]) -> list[Table]:
    tables = []
    for family in FAMILY_NAMES:
        methods = [jtelm(family).vary(words, **change) for words, change in changes.items()]
        tables.append(
            Table(name, domains.standard(family).only(tasks), methods, n_seeds=STUDY_SEEDS)
        )
    return tables


MAIN = [t for name, pair in FAMILIES.items() for family in pair for t in _comparison(name, family)]
TABLES = [
    *_comparison("bundled", BUNDLED, n_seeds=1),
    *MAIN,
    *_study("ablation", ALL_TASKS, ABLATION),
    *_study("readings", DEVELOPMENT, READINGS),
    *_study("sensitivity", FIGURE_TASKS, SWEEPS),
    # Run after the tables, to explain them. The ridge keeps its strength as the layer grows.
    *_study("wider layer", TASKS[SURF], {"4,000 nodes": {"n_nodes": 4000, "C": C / 4}}),
]

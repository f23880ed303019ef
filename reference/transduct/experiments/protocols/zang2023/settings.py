"""The tasks, and every method's parameters.

The paper's parameters are lost. Ours were chosen on the tasks in ``DEVELOPMENT`` and frozen before
any other task was run.
"""

from collections.abc import Callable
from typing import Any

from transduct.baselines import (
    AELM,
    ARRLS,
    DAELM,
    ELM,
    JDA,
    SSELM,
    SVM,
    TCA,
    TELMOWA,
    CdELM,
    NearestNeighbor,
)
from transduct.datasets.domains import TASKS
from transduct.papers.jtelm.estimator import JTELM

OFFICE, DIGITS, OBJECTS, TEXT = "office_caltech_surf", "usps_mnist", "msrc_voc", "reuters"
BUNDLED = "bundled_digits"
FAMILY_NAMES = {
    OFFICE: "Office-Caltech",
    DIGITS: "USPS/MNIST",
    OBJECTS: "MSRC/VOC",
    TEXT: "Reuters",
}
FAMILY = {task: family for family in (*FAMILY_NAMES, BUNDLED) for task in TASKS[family]}
#: The paper does not say which family is in which table. This is the order in which it names them.
TABLES = {"Table 2": TASKS[OFFICE] + TASKS[DIGITS], "Table 3": TASKS[OBJECTS] + TASKS[TEXT]}
ALL_TASKS = TABLES["Table 2"] + TABLES["Table 3"]
DEVELOPMENT = ("C->A", "A->W", "W->C", "D->W", "USPS->MNIST", "VOC->MSRC", "people->places")
#: The tasks of the paper's figure 5. None is a development task.
FIGURE_TASKS = ("orgs->people", "MSRC->VOC", "MNIST->USPS", "A->D")

C = 0.003
ALPHA = {OFFICE: 1.0, DIGITS: 3.0, OBJECTS: 0.03, TEXT: 0.3, BUNDLED: 1.0}
PLAIN_C = {OFFICE: 0.01, DIGITS: 0.01, OBJECTS: 10.0, TEXT: 0.01, BUNDLED: 0.01}


def jtelm(family: str, **changes: Any) -> JTELM:
    """Return JTELM with a family's parameters and the paper's stopping rule."""
    return JTELM(C, alpha=ALPHA[family], tol=0, max_iter=50).set_params(**changes)


def _subspace(method: Any, family: str, estimator: Any = None) -> Any:
    """Long et al.'s (2013) settings: those for digits on short rows, those for objects on long."""
    settings = {"kernel": "primal", "lam": 0.1} if family in (DIGITS, OBJECTS) else {}
    return method(100, estimator=estimator, **settings)


def _arrls(family: str, passes: int) -> ARRLS:
    """Long et al.'s (2014) settings."""
    return ARRLS(kernel="linear", rho=10 if family == TEXT else 1, max_iter=passes)


#: Each method, built for a family. "ELM" is the textbook's, and "matched ELM" has JTELM's rows,
#: layer, ridge and class weights. ARRLS+ repeats ARRLS; neither it nor matched ELM is in the paper.
METHODS: dict[str, Callable[[str], Any]] = {
    "1-NN": lambda _: NearestNeighbor(),
    "SVM": lambda _: SVM(kernel="linear"),
    "TCA+1-NN": lambda family: _subspace(TCA, family),
    "TCA+SVM": lambda family: _subspace(TCA, family, SVM(kernel="linear")),
    "JDA+1-NN": lambda family: _subspace(JDA, family),
    "JDA+SVM": lambda family: _subspace(JDA, family, SVM(kernel="linear")),
    "ARRLS": lambda family: _arrls(family, 1),
    "ARRLS+": lambda family: _arrls(family, 10),
    "ELM": lambda family: ELM(PLAIN_C[family], gain=None),
    "matched ELM": lambda _: ELM(C, balanced=True),
    "SSELM": lambda _: SSELM(),
    "DAELM-S": lambda _: DAELM("source"),
    "DAELM-T": lambda _: DAELM("target"),
    "AELM": lambda _: AELM(),
    "TELM-OWA": lambda _: TELMOWA(),
    "CdELM-C": lambda _: CdELM(),
    "JTELM": jtelm,
}
NOT_IN_THE_PAPER = ("ARRLS+", "matched ELM")
WITH_TARGET_LABELS = ("DAELM-S", "DAELM-T", "TELM-OWA")
#: The number of seeds of each method that has a random layer.
SEEDS = dict.fromkeys(
    ("ELM", "matched ELM", "JTELM", "SSELM", "CdELM-C", *WITH_TARGET_LABELS, "AELM"), 20
)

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
#: The smaller studies: their tasks, their changes and their numbers of seeds.
STUDIES: dict[str, tuple[Any, dict[str, dict[str, Any]], int]] = {
    "ablation": (ALL_TASKS, ABLATION, 2),
    "readings": (DEVELOPMENT, READINGS, 2),
    "sensitivity": (FIGURE_TASKS, SWEEPS, 2),
    # Run after the tables, to explain them. The ridge keeps its strength as the layer grows.
    "wider layer": (TASKS[OFFICE], {"4,000 nodes": {"n_nodes": 4000, "C": C / 4}}, 2),
}

"""The protocol: all source labels, no target label, accuracy on the whole target.

Each histogram is divided by its sum, and each domain is z-scored. Nothing in a fit is random at
these sizes, so one run stands for the paper's ten.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from transduct._types import Array
from transduct.baselines.exemplar import LRESVM, ExemplarSVM
from transduct.baselines.landmarks import LSSA
from transduct.baselines.reweighting import KMM
from transduct.baselines.subspaces import GFK, SubspaceAlignment
from transduct.baselines.svm import SVM
from transduct.baselines.transfer_components import TCA, TJM
from transduct.datasets.domains import TASKS, load_task
from transduct.experiments.experiment import Outcome, Run, fit_and_score
from transduct.experiments.protocols.he2018 import variants
from transduct.papers.daesvm.estimator import DAESVM, wide_gamma

FAMILIES = {
    "SURF": "office_caltech_surf",
    "DeCAF6": "office_caltech_decaf6",
    "digits": "bundled_digits",
}
PAIRS = sorted(TASKS["office_caltech_surf"])
JOINED = ["A+D+W->C", "A+C->D+W"]
#: With the bundled digits, these SURF tasks chose the defaults and the SVM's kernel width.
DEVELOPMENT = ["A->W", "D->C", "W->A"]
HELD_OUT = [task for task in PAIRS if task not in DEVELOPMENT]

_AT_HAND = ["D->W", "W->D"]
#: This table needs amazon_decaf.mat and caltech_decaf.mat, which the user supplies.
OPTIONAL = "DeCAF6-all"
#: The features and tasks on which all methods are compared.
TABLES = {
    "SURF": ("SURF", PAIRS),
    "multi-domain": ("SURF", JOINED),
    "DeCAF6": ("DeCAF6", _AT_HAND),
    OPTIONAL: ("DeCAF6", [task for task in PAIRS + JOINED if task not in _AT_HAND]),
    "digits": ("digits", TASKS["bundled_digits"]),
}

#: Each method, built from the rows. Unless given an SVM, a subspace method ends with 1-NN.
METHODS: dict[str, Callable[[Array], Any]] = {
    "SVM": lambda X: SVM(10, gamma=wide_gamma(X)),
    "KMM": lambda X: KMM(estimator=SVM(10, gamma=wide_gamma(X))),
    "TCA": lambda _: TCA(),
    "TJM": lambda _: TJM(),
    "SA": lambda _: SubspaceAlignment(),
    "GFK": lambda _: GFK(),
    "LSSA": lambda _: LSSA(estimator=SVM(10)),
    "LRESVM": lambda _: LRESVM(),
    "ExemplarSVM": lambda _: ExemplarSVM(),
    "DAESVM": lambda _: DAESVM(),
}

#: The studies of DAESVM alone use the tasks with few exemplars, named with their features.
SMALL = [f"SURF {task}" for task in PAIRS if task[0] in "DW"] + ["DeCAF6 D->W", "DeCAF6 W->D"]
SWEPT = ["SURF D->W", "SURF D->C", "DeCAF6 D->W"]
#: Each sweep changes one thing, and maps its values to the parameters that they set.
SWEEPS: dict[str, dict[float, str]] = {
    "m": {m: f"n_components={m}" for m in (5, 10, 20, 30, 50, 80)},
    "C2, with C1 = 100 C2": {c: f"C1={100 * c:g} C2={c:g}" for c in (1e-4, 1e-3, 0.01, 0.1, 1)},
    "C1 / C2": {r: f"C1=0.1 C2={0.1 / r:g}" for r in (1, 10, 100, 1000)},
    "lambda": {lam: f"lam={lam:g}" for lam in (0.1, 1, 5, 20, 100)},
    "mu": {mu: f"mu={mu:g}" for mu in (0.001, 0.01, 0.1, 1, 10)},
    "top scores": {k: f"n_top={k}" for k in (1, 3, 10, 30)},
}
SWEEP_ROUNDS = 3
#: Here many SVMs have a weight vector of 0, so that rounding decides many labels.
_COLLAPSED = ("lam=20", "lam=100", "mu=0.001", "mu=0.01", "mu=0.1")
SIGN_TASKS, SIGN_COSTS, SIGN_ROUNDS = ["SURF D->W", "DeCAF6 D->W"], (0.001, 0.1), (1, 2, 3, 4, 5)
SCRAMBLED = (0, 0.33, 0.67, 1)


def sign_setting(coupling: str, C2: float, rounds: int) -> str:
    """Name the run that stops after ``rounds`` rounds."""
    return f"coupling={coupling} C1={100 * C2:g} C2={C2:g} max_iter={rounds} tol=1e-9"


def _run(table: str, features: str, task: str, method: str, parameters: str = "") -> Run:
    return Run(
        table,
        task if table in TABLES else f"{features} {task}",
        method,
        parameters,
        needs=() if features == "digits" else (FAMILIES[features],),
        quick=table in TABLES and task in ("D->W", "sharp->blurred"),
        optional=table == OPTIONAL,
        slack=10.0 if parameters in _COLLAPSED else 1.3,
    )


def plan() -> list[Run]:
    """List the comparisons, and then the studies of DAESVM alone."""
    runs = [
        _run(table, features, task, method)
        for table, (features, tasks) in TABLES.items()
        for task, method in product(tasks, METHODS)
    ]
    swept = dict.fromkeys(setting for sweep in SWEEPS.values() for setting in sweep.values())
    signs = [sign_setting(*s) for s in product(("joint", "saddle"), SIGN_COSTS, SIGN_ROUNDS)]
    studies = [
        ("pseudo-labels", SMALL, [f"scrambled={share}" for share in SCRAMBLED]),
        ("pseudo-labels", SMALL, ["n_refinements=1"]),
        ("variants", SMALL, ["lam=0"]),
        ("variants", ["SURF D->W"], ["solver=literal", "own kernel"]),
        ("sign", SIGN_TASKS, signs),
        ("sensitivity", SWEPT, list(swept)),
    ]
    for table, tasks, settings in studies:
        for name, setting in product(tasks, settings):
            features, task = name.split()
            runs.append(_run(table, features, task, "DAESVM", setting))
    return runs


def _parameters(setting: str) -> dict[str, Any]:
    """Read ``"a=1 b=0.5 c=word"``."""
    pairs = (word.split("=") for word in setting.split())
    return {k: v if v.isalpha() else int(v) if v.isdigit() else float(v) for k, v in pairs}


def perform(run: Run, earlier: Outcome | None) -> Outcome:
    """Fit one method on one task."""
    features, task = (TABLES[run.table][0], run.task) if run.table in TABLES else run.task.split()
    X, y, source = load_task(FAMILIES[features], task)
    if run.parameters == "own kernel":
        predicted = variants.with_own_kernels(X, y[source], source)
        return {"score": _percent(predicted[~source] == y[~source])}

    parameters, arguments = _parameters(run.parameters), {}
    if "scrambled" in parameters:
        share = parameters.pop("scrambled")
        arguments["pseudo_labels"] = variants.scrambled(X, y[source], source, share, run.seed)
    if run.table == "sensitivity":
        parameters["max_iter"] = SWEEP_ROUNDS
    model = METHODS[run.method](X).set_params(**parameters)
    outcome = fit_and_score(model, X, y, source, **arguments)
    if run.method == "DAESVM":
        outcome["pseudo"] = round(_percent((model.pseudo_labels_ == y)[~source]), 2)
        outcome["rounds"] = round(float(model.rounds_.mean()), 2)
        outcome["mu"] = float(f"{model.mu_:.3g}")
    if run.parameters == "solver=literal":
        fit_and_score(default := DAESVM(), X, y, source)
        outcome["agreement"] = _percent((default.transduction_ == model.transduction_)[~source])
    return outcome


def _percent(right: Array) -> float:
    return 100 * float(np.mean(right))

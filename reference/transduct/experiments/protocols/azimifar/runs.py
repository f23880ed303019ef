"""The protocol of Azimifar et al., section 4.

A run labels the source and a random share of the target, and scores the other target rows. Each
subspace or weighting method ends in the same Gaussian SVM. The paper averages 30 runs of ten folds
each; the tables named ``... 30x10`` do that, with ten draws of the labelled share as the folds.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from transduct import SpaceAdjustment
from transduct import baselines as b
from transduct._types import Array
from transduct.datasets import draw_labeled, load_shifted, load_task
from transduct.datasets.shifted import LANDMINE, two_gaussians
from transduct.experiments.experiment import Outcome
from transduct.experiments.fitting import embedding
from transduct.experiments.protocol import Fit, Method, Protocol, Split, Table, Task, accuracy
from transduct.experiments.protocols.domains import SURF, TASKS

PROPOSED, PLAIN, FULL, TOY = "SpaceAdjustment", "SVM", " 30x10", "two Gaussians"
UCI = {
    "SA-Heart": "saheart",
    "Liver": "liver",
    "Mushroom": "mushroom",
    "Breast cancer": "breast_cancer_wisconsin",
}
OFFICE = TASKS[SURF]
SHARES = (0, 10, 20, 30, 40, 50)
PERCENT = {f"{share}%": share for share in (*SHARES, 5)}
N_RUNS, MUSHROOM_RUNS, N_FOLDS = 10, 2, 10
_DATA_SETS = UCI | dict.fromkeys(OFFICE, SURF) | dict.fromkeys(LANDMINE, "landmine")


def load_split(task: str, share: str, draw: int) -> tuple[Array, Array, Array, Array]:
    """Return the rows, the true classes, the mask of labelled rows and the mask of source rows."""
    if task == TOY:  # it is drawn afresh, with the same share of each class labelled
        X, y, source = two_gaussians(draw)
        return X, y, source | (np.arange(len(y)) % 100 < PERCENT[share]), source
    X, y, source = load_task(SURF, task) if task in OFFICE else load_shifted(UCI.get(task, task))
    labeled = source.copy()
    if count := round(PERCENT[share] / 100 * np.sum(~source)):
        labeled[~source] = draw_labeled(y[~source], count, draw)
    return X, y, labeled, source


def _draw(task: str, share: int, seed: int, fold: int = 0) -> Split:
    draw = N_FOLDS * seed + fold
    return Split(*load_split(task, f"{share}%", draw), seed=draw)


def _all_folds(draw: Any, seed: int) -> list[Split]:
    return [draw(seed, fold) for fold in range(N_FOLDS)]


def _tasks(names: Iterable[str], *shares: int, n_runs: int = N_RUNS) -> list[Task]:
    """With no labelled target row there is nothing to draw, so one run is enough."""
    tasks = []
    for name, share in product(names, shares):
        count = 1 if share == 0 else MUSHROOM_RUNS if name == "Mushroom" else n_runs
        needs = () if name == TOY else (_DATA_SETS[name],)
        tasks.append(Task(name, partial(_draw, name, share), f"{share}%", count, needs))
    return tasks


def _measure_mines(split: Split, fit: Fit) -> Outcome:
    """6% of the rows are mines, so accuracy says little."""
    truth, guess = split.y[split.scored], fit.labels[split.scored]
    more = {"balanced": balanced_accuracy_score(truth, guess)}
    if hasattr(fit.model, "fitted_scores_"):
        more["auc"] = roc_auc_score(truth, fit.model.fitted_scores_[split.scored])
    return accuracy(split, fit) | {name: round(100 * value, 2) for name, value in more.items()}


def _certificate(split: Split, fit: Fit) -> Outcome:
    spread = fit.model.embedding_.var(axis=0)
    return {
        "gap": float(f"{fit.model.duality_gap_:.2g}"),
        "residual": float(f"{fit.model.constraint_residual_:.2g}"),
        "first_two": round(100 * float(spread[:2].sum() / spread.sum()), 1),
    }


#: The settings of space adjustment and of MMDE in every table.
SETTINGS: dict[str, Any] = {"shrinkage": 0, "gamma": "scale", "C": 1}
direct, iterative = partial(Method, slack=0.5), partial(Method, slack=2.0)
MAIN = [
    ADJUSTED := iterative(PROPOSED, SpaceAdjustment(**SETTINGS), details=_certificate),
    SVM := direct(PLAIN, b.SVM()),
    MMDE := iterative("MMDE", b.MMDE(**SETTINGS)),
    TCA := direct("TCA", b.TCA(estimator=b.SVM(), normalize_input=True, adapt="always")),
    direct("UVDASA", b.SubspaceAlignment(estimator=b.SVM(), adapt="always", match_spread=False)),
    direct("KLIEP", b.KLIEP(estimator=b.SVM(), adapt="always")),
    GFK := direct("GFK", b.GFK(estimator=b.SVM())),
    direct("DDR", b.DDR()),
    iterative("DLID", b.DLID(), extra="torch"),
    iterative("DDC", b.DDC(adapt="always"), extra="torch"),
    iterative("MICBCPSD", b.MICBCPSD(estimator=b.SVM(), adapt="always")),
    direct("CDSVM", b.CDSVM(relative_nearness=False)),
    direct("ASVM", b.ASVM()),
    iterative("ATDK", b.ATDK(keep_source=False)),
]
_FIGURE_8 = [
    *(ADJUSTED, SVM, TCA, GFK),
    direct("SGF", b.SGF(estimator=b.SVM())),
    direct("SSSGF", b.SGF(semi_supervised=True, estimator=b.SVM())),
    direct("SymML", b.SymML()),
    direct("AsymML", b.AsymML()),
]


def _embedded_once(method: Method) -> Method:
    """Share the embedding between draws, where it does not depend on the target's labels."""
    if method.name not in ("MMDE", "TCA", "UVDASA", "GFK", "MICBCPSD", "SGF"):
        return method
    return method.but(estimator=b.SVM(), rows=partial(embedding, method.estimator))


def _study(name: str, protocol: Protocol, methods: list[Method]) -> Table:
    quick, rivals = ["Liver, 30%", "D3, 30%", "W->D, 30%"], [m.name for m in methods]
    methods = [_embedded_once(m) for m in methods]
    return Table(name, protocol, methods, quick=quick, quick_seeds=2, rivals=rivals)


def _in_full(table: Table) -> Table:
    tasks = [replace(t, split=partial(_all_folds, t.split)) for t in table.protocol.tasks]
    protocol = replace(table.protocol, name=table.protocol.name + FULL, tasks=tasks)
    return Table(table.name + FULL, protocol, table.methods, n_seeds=30, optional=True)


MINES = Protocol("azimifar_landmine", _tasks(LANDMINE, 30), _measure_mines)
STUDIES = [
    _study("Land Mine", MINES, MAIN),
    _study("Office 30%", Protocol("azimifar_office", _tasks(OFFICE, 30)), MAIN),
    _study("Office 5%", Protocol("azimifar_office_5", _tasks(OFFICE, 5, n_runs=3)), _FIGURE_8),
    _study("UCI", Protocol("azimifar", _tasks(UCI, *SHARES)), MAIN[:-1]),
]

#: SpaceAdjustment with one thing changed. These explain the results and enter no verdict.
VARIANTS = [
    ADJUSTED.vary("whole"),
    ADJUSTED.vary("no domain term", domain_weight=0),
    ADJUSTED.vary("no label term", label_weight=0),
    ADJUSTED.vary("no variance term", beta=0, tol=0.01, max_iter=1000),
    ADJUSTED.vary("domain term x 1e6", domain_weight=1e6),
    ADJUSTED.vary("beta=0.1", beta=0.1, tol=0.01),
    ADJUSTED.vary(beta=1),
    ADJUSTED.vary("12 neighbours", n_neighbors=12, tol=0.01),
]
#: Could another beta have won on Office-Caltech? These runs, too, enter no verdict.
BETAS = [ADJUSTED.vary(f"beta={beta}", beta=beta, tol=0.01) for beta in (0.02, 0.05, 0.1, 0.25)]
ABLATION_TASKS = (TOY, "SA-Heart", "Liver", "Breast cancer", "D3", "W->D", "D->W")


def _at_30_percent(names: Iterable[str]) -> Protocol:
    return Protocol("30% labelled", [replace(task, condition="") for task in _tasks(names, 30)])


_NEAREST = direct("1-NN", b.NearestNeighbor())
_ON_TOY = [ADJUSTED.vary("", n_components=2), SVM, MMDE]
_TOY = Protocol("azimifar_toy", _tasks([TOY], 10, n_runs=30))
TABLES = [
    Table("toy", _TOY, _ON_TOY, quick=[TOY], quick_seeds=2, rivals=[m.name for m in _ON_TOY]),
    *STUDIES,
    Table("time", MINES.only(["D2"]), MAIN, n_seeds=3),
    Table("ablation", _at_30_percent(ABLATION_TASKS), [SVM, _NEAREST, *VARIANTS], n_seeds=3),
    Table("beta", _at_30_percent(OFFICE), BETAS, n_seeds=2),
    *map(_in_full, STUDIES),
]
TABLE = {table.name: table for table in TABLES}

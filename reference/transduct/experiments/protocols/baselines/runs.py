"""The protocol: every source label is given, no target label is, and the whole target is scored.

Every method is deterministic (KLIEP's centres are seeded), so each cell is one run.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV

from transduct._types import Array
from transduct.baselines.adaptation_regularization import ARRLS, MEDA
from transduct.baselines.reweighting import KLIEP, KMM
from transduct.baselines.subspaces import CORAL, GFK, SubspaceAlignment
from transduct.baselines.supervised import NearestNeighbor
from transduct.baselines.svm import SVM
from transduct.baselines.transfer_components import JDA, TCA, TJM
from transduct.datasets.domains import TASKS, load_task
from transduct.datasets.splits import hide_labels
from transduct.experiments.experiment import Outcome, Run, fit_and_score
from transduct.experiments.protocols.baselines.oracles import PLAIN, PRIMAL, oracles
from transduct.matlab.stats import normr, zscore
from transduct.scale.search import search_neighbors

FAMILIES = {
    "SURF": "office_caltech_surf",
    "DeCAF6": "office_caltech_decaf6",
    "digits": "usps_mnist",
    "COIL": "coil20",
    "MSRC/VOC": "msrc_voc",
    "Reuters": "reuters",
}
#: Only the DSLR and webcam files of DeCAF6 can be downloaded.
TABLES = {table: TASKS[family] for table, family in FAMILIES.items()} | {"DeCAF6": ["W->D", "D->W"]}


def _linear_svm() -> GridSearchCV:
    return GridSearchCV(SVM(kernel="linear"), {"C": 10.0 ** np.arange(-4, 2)}, cv=3)


Cell = tuple[str, str]

#: Each method and setting, with its defaults.
MODELS: dict[Cell, Callable[[], Any]] = {
    ("1-NN", ""): NearestNeighbor,
    ("GFK", ""): GFK,
    ("SubspaceAlignment", ""): SubspaceAlignment,
    ("CORAL", ""): CORAL,
    ("TCA", ""): TCA,
    ("JDA", ""): JDA,
    ("TJM", ""): TJM,
    ("ARRLS", ""): ARRLS,
    ("MEDA", ""): MEDA,
    ("SVM", ""): SVM,
    ("KMM", ""): KMM,
    ("KLIEP", ""): partial(KLIEP, random_state=0),
}

_GFK_DEMO = {"CA": 20, "DA": 20, "CW": 20, "WD": 10, "WA": 10, "CD": 10}
_CORAL = {("CORAL", "linear SVM"): lambda: CORAL(1.0, estimator=_linear_svm())}
_ARTL = partial(ARRLS, kernel="linear", max_iter=1)

#: The settings that the papers give for a family. They replace the defaults or join them.
PAPERS: dict[str, dict[Cell, Callable[[], Any]]] = {
    "SURF": _CORAL,
    "DeCAF6": _CORAL,
    "digits": {
        ("JDA", ""): partial(JDA, **PRIMAL),
        ("MEDA", ""): partial(MEDA, 30),
        ("ARRLS", "linear, one pass"): _ARTL,
        ("ARRLS", "linear"): partial(_ARTL, max_iter=10),
    },
    "COIL": {("JDA", "primal"): partial(JDA, **PRIMAL)},
    "MSRC/VOC": {},
    "Reuters": {("ARRLS", "linear, one pass"): partial(_ARTL, rho=10)},
}

#: Settings tried after seeing a miss, in order to explain it. They enter no verdict.
TRIED: dict[str, dict[Cell, Callable[[], Any]]] = {
    "DeCAF6": {("KMM", "linear SVM"): partial(KMM, estimator=SVM(kernel="linear"))},
    "digits": {
        ("GFK", "100 dimensions"): partial(GFK, 100),
        ("MEDA", "20 dimensions"): MEDA,
        ("ARRLS", "one pass"): partial(ARRLS, max_iter=1),
    },
    "COIL": {("GFK", "100 dimensions"): partial(GFK, 100)},
}

#: Long et al. (2013) print each baseline's best accuracy on the target over these grids.
BEST = "best on test labels"
DIMENSIONS, RIDGES = range(10, 201, 10), (0.01, 0.1, 1.0, 10.0, 100.0)
_SEARCHED = {"SURF": ["TCA"], "digits": ["GFK", "TCA"], "COIL": ["GFK", "TCA"]}

_SHARED: dict[str, dict[str, Any]] = {
    "eigenvectors scaled to the constraint": {"scaling": "constraint"},
    "rows of X not scaled": {"normalize_input": False},
    "M not scaled": {"normalize_mmd": False},
}

#: Changes of one thing at a time from the MATLAB code, on the SURF tasks. They enter no verdict.
DEPARTURES: dict[Cell, dict[str, Any]] = {
    **{
        (method, words): change
        for method in ("TCA", "JDA", "TJM")
        for words, change in _SHARED.items()
    },
    ("TCA", "rows of Z not scaled"): {"normalize_output": False},
    ("TCA", "as the paper"): PLAIN | {"scaling": "constraint"},
    ("JDA", "rows of Z not scaled"): {"normalize_output": False},
    ("JDA", "as the paper"): PLAIN | {"scaling": "constraint"},
    ("JDA", "primal"): {"kernel": "primal"},
    ("TJM", "subgradient with its 1/2"): {"half_gradient": True},
    ("TJM", "as the paper"): PLAIN | {"scaling": "constraint", "half_gradient": True},
    ("GFK", "20 dimensions on every task"): {"n_components": 20},
    ("SubspaceAlignment", "20 dimensions"): {"n_components": 20},
    ("SubspaceAlignment", "RBF SVM"): {"estimator": SVM()},
    ("ARRLS", "one pass"): {"max_iter": 1},
    ("ARRLS", "M not scaled"): {"normalize_mmd": False},
    ("ARRLS", "no self-loops"): {"self_loops": False},
    ("ARRLS", "linear kernel"): {"kernel": "linear"},
    ("MEDA", "mu=0"): {"mu": 0.0},
    ("MEDA", "mu=1"): {"mu": 1.0},
    ("KLIEP", "MATLAB's ascent"): {"ascent": "matlab"},
    ("KLIEP", "MATLAB's ascent and search"): {"ascent": "matlab", "gamma": "search"},
}

#: Slips in preparing the SURF histograms, each shown with 1-NN and JDA.
SLIPS: dict[str, Callable[[Array, Array], Array]] = {
    "divisor n - 1": lambda X, source: _by_domain(zscore, _shares(X), source),
    "rows not divided by their sums": lambda X, source: _by_domain(_zscore_n, X, source),
    "one z-score for both domains": lambda X, source: _zscore_n(_shares(X)),
}


def _zscore_n(X: Array) -> Array:
    return zscore(X, 1)


def _shares(X: Array) -> Array:
    return X / X.sum(axis=1, keepdims=True)


def _by_domain(scale: Callable[[Array], Array], X: Array, source: Array) -> Array:
    return np.vstack([scale(X[source]), scale(X[~source])])


def _models(table: str) -> dict[Cell, Callable[[], Any]]:
    return MODELS | PAPERS[table] | TRIED.get(table, {})


def plan() -> list[Run]:
    """List the runs. The quick ones are the oracles on the bundled digits and on W->D."""
    runs = [
        Run(
            "oracles",
            *key,
            needs=() if oracle.family == "bundled_digits" else (oracle.family,),
            quick=oracle.task in ("sharp->blurred", "W->D"),
        )
        for key, oracle in oracles().items()
    ]
    for table, tasks in TABLES.items():
        cells = [*(_models(table)), *((name, BEST) for name in _SEARCHED.get(table, ()))]
        runs += [
            Run(
                table,
                task,
                *cell,
                needs=(FAMILIES[table],),
                quick=task == "W->D",
                slack=_slack(cell),
            )
            for task in tasks
            for cell in cells
        ]
    slips = [(method, slip) for method in ("1-NN", "JDA") for slip in SLIPS]
    return runs + [
        Run(table, task, *cell, needs=(FAMILIES["SURF"],), slack=_slack(cell))
        for table, cells in (("departures", DEPARTURES), ("preprocessing", slips))
        for task in TABLES["SURF"]
        for cell in cells
    ]


def _slack(cell: Cell) -> float:
    """An SVM is solved to a tolerance, so rounding can move a row that lies on its boundary."""
    return 0.7 if cell[0] in ("SVM", "KMM", "KLIEP") or "SVM" in cell[1] else 1e-6


def _best_on_test_labels(run: Run, X: Array, y: Array, source: Array) -> Outcome:
    """The fits see no target label. Only the choice among them does, as in the paper."""

    def accuracy(Z: Array) -> float:
        nearest = search_neighbors(Z[~source], 1, among=Z[source])[0][:, 0]
        return 100 * float(np.mean(y[source][nearest] == y[~source]))

    given, scores = hide_labels(y, source), {}
    if run.method == "GFK":
        for k in DIMENSIONS:
            if 2 * k <= X.shape[1]:  # the MATLAB code's limit
                scores[f"k={k}"] = accuracy(GFK(k).fit_transform(X, given))
    else:
        kernel = "primal" if run.table == "digits" else "linear"
        for lam in RIDGES:
            model = TCA(max(DIMENSIONS), lam=lam, kernel=kernel, normalize_output=False)
            Z = model.fit_transform(X, given)
            scores |= {f"k={k} lam={lam:g}": accuracy(normr(Z[:, :k])) for k in DIMENSIONS}
    best = max(scores, key=scores.__getitem__)
    return {"score": scores[best], "best": best}


def perform(run: Run, earlier: Outcome | None) -> Outcome:
    """Fit one method on one task. For an oracle, the score is the share of rows that agree."""
    if run.table == "oracles":
        oracle = oracles()[run.task, run.method, run.parameters]
        model, _, source = oracle.fit()
        return {"score": oracle.agreement(model, source)}
    table = run.table if run.table in TABLES else "SURF"
    X, y, source = load_task(FAMILIES[table], run.task, raw=run.table == "preprocessing")
    if run.parameters == BEST:
        return _best_on_test_labels(run, X, y, source)
    if run.table == "preprocessing":
        X = SLIPS[run.parameters](X, source)
    cell = run.method, run.parameters if run.table in TABLES else ""
    model = _models(table)[cell]()
    if (table, run.method) == ("SURF", "GFK"):
        pair = run.task.replace("->", "")
        model.set_params(n_components=_GFK_DEMO.get(pair) or _GFK_DEMO[pair[::-1]])
    if run.table == "departures":
        model.set_params(**DEPARTURES[run.method, run.parameters])
    return fit_and_score(model, X, y, source)

"""The protocol, which is the same for all 14 data sets.

Columns are z-scored. Each of 12 splits has 100 labelled rows, and the other rows are scored. The
benchmarks use their official splits.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV

from transduct._types import Array
from transduct.baselines.harmonic import HarmonicFunction
from transduct.baselines.low_density import LDS
from transduct.baselines.manifold import LapSVM
from transduct.baselines.online_mkl import GMKL
from transduct.baselines.svm import SVM
from transduct.baselines.transductive import TSVM
from transduct.blocks.distances import mean_distance
from transduct.datasets.splits import draw_labeled, hide_labels
from transduct.datasets.sslbook import N_SPLITS, load_sslbook
from transduct.datasets.tables import load_table
from transduct.experiments.experiment import Outcome, Run, fit_and_score
from transduct.matlab.stats import zscore
from transduct.papers.manifold_mkl.estimator import ManifoldMKL
from transduct.selection.splitters import LabeledKFold

#: Each table's columns, as the paper names them, with the catalogue's names.
TABLES = {
    "UCI": {
        "Heart": "heart_statlog",
        "German": "german",
        "Iono": "ionosphere",
        "Vote": "vote",
        "Pima": "pima",
        "Liver": "liver",
        "Wdbc": "wdbc",
        "Vehicle": "vehicle",
    },
    "benchmarks": {
        "Digit": "sslbook_digit1",
        "USPS": "sslbook_usps",
        "COIL": "sslbook_coil2",
        "g241c": "sslbook_g241c",
        "g241n": "sslbook_g241n",
        "BCI": "sslbook_bci",
    },
}
DATA_SETS = TABLES["UCI"] | TABLES["benchmarks"]
NORMS = ("p=1", "p=4/3", "p=2", "p=3", "p=4", "p=8", "p=10")
N_LABELED = 100
GRAPH_WEIGHTS = (0.0, 0.001, 0.01, 0.1)
LAPSVM_WIDTHS = (0.5, 0.3, 0.1)

_table = cache(load_table)


def load_split(task: str, seed: int, standardize: bool = True) -> tuple[Array, Array, Array]:
    """Return the rows, the true classes and the mask of labelled rows of one split."""
    name = DATA_SETS[task]
    if name.startswith("sslbook_"):
        X, y, labeled = load_sslbook(name.removeprefix("sslbook_"), seed, N_LABELED)
    else:
        X, y = _table(name)
        y = np.isin(y, ["opel", "saab"]).astype(int) if task == "Vehicle" else y
        labeled = draw_labeled(y, N_LABELED, seed)
    return zscore(X) if standardize else X, y, labeled


def _cross_validate(model: Any, name: str, grid: Any, X: Array, y: Array, labeled: Array) -> float:
    """Choose one parameter by five folds of the labelled rows; the first of the grid wins a tie."""
    search = GridSearchCV(model, {name: list(grid)}, cv=LabeledKFold(5), refit=False)
    scores = search.fit(X, hide_labels(y, labeled)).cv_results_["mean_test_score"]
    return float(grid[np.argmax(scores.round(9))])


def _lapsvm(X: Array, y: Array, labeled: Array) -> LapSVM:
    """The paper's widths, as multiples of the mean distance; the rest as in lapsvmp's example."""
    model = LapSVM(loss="squared_hinge", C=1, r_A=2e-5, r_I=2, n_neighbors=6)
    gammas = 1 / (2 * (np.array(LAPSVM_WIDTHS) * mean_distance(X)) ** 2)
    return model.set_params(gamma=_cross_validate(model, "gamma", gammas, X, y, labeled))


#: Each baseline, built from the rows, the classes and the mask of those that it may see.
BASELINES: dict[str, Callable[[Array, Array, Array], Any]] = {
    "LapSVM": _lapsvm,
    "TSVM": lambda X, *_: TSVM(C=10, gamma=0.1 / mean_distance(X) ** 2),
    "LDS": lambda *_: LDS(),
    "GMKL": lambda *_: GMKL(),
    "harmonic": lambda *_: HarmonicFunction(10, class_mass=True),
    "SVM": lambda *_: SVM(C=1, gamma="mean"),
}

#: Changes of one thing at a time, run to explain the misses. They never enter a verdict.
VARIANTS: dict[tuple[str, str], Callable[[], Any]] = {
    ("ManifoldMKL", "p=2 r_I=0"): lambda: ManifoldMKL(r_I=0),
    ("ManifoldMKL", "p=2 r_I=0.01"): lambda: ManifoldMKL(r_I=0.01),
    ("ManifoldMKL", "p=2 r_I=0.1"): lambda: ManifoldMKL(r_I=0.1),
    ("ManifoldMKL", "p=2 r_I=0 C=1"): lambda: ManifoldMKL(r_I=0, C=1),
    ("ManifoldMKL", "p=2 r_I=0 raw"): lambda: ManifoldMKL(r_I=0),
    ("ManifoldMKL", "p=2 r_I=0 150 labels"): lambda: ManifoldMKL(r_I=0),
    ("ManifoldMKL", "p=1 r_I=0"): lambda: ManifoldMKL(1, r_I=0),
    ("ManifoldMKL", "p=1 r_I=0 wide kernels"): lambda: ManifoldMKL(1, r_I=0, widths=(1 / 4, 1, 4)),
    ("LapSVM", "defaults"): LapSVM,
    ("harmonic", "no class mass"): lambda: HarmonicFunction(10, class_mass=False),
    ("harmonic", "raw"): lambda: HarmonicFunction(10),
    ("TSVM", "C=10 gamma=0.1"): lambda: TSVM(C=10, gamma=0.1),
    ("LDS", "C=0.1"): lambda: LDS(0.1),
    ("GMKL", "authors' settings"): lambda: GMKL(
        50, widths=list(np.logspace(-4, 4, 17)), max_iter=1
    ),
    ("SVM", "C=10"): lambda: SVM(C=10, gamma="mean"),
    ("SVM", "raw"): lambda: SVM(C=1, gamma="mean"),
}


def plan() -> list[Run]:
    """List the runs. The graph's weight is cross-validated once for each split, at p = 2."""
    runs = []
    for table, tasks in TABLES.items():
        for task, name in tasks.items():
            for seed in range(N_SPLITS):
                common: dict[str, Any] = {"seed": seed, "needs": (name,), "quick": seed == 0}
                tuned = Run(table, task, "ManifoldMKL", "p=2", **common)
                runs.append(tuned)
                others = [p for p in NORMS if p != "p=2"]
                runs += [Run(table, task, "ManifoldMKL", p, after=tuned, **common) for p in others]
                runs += [Run(table, task, method, **common) for method in BASELINES]
                runs += [Run("variants", task, *v, seed=seed, needs=(name,)) for v in VARIANTS]
    return runs


def perform(run: Run, earlier: Outcome | None) -> Outcome:
    """Fit one method on one split."""
    split = load_split(run.task, run.seed, standardize=not run.parameters.endswith("raw"))
    if run.parameters.endswith("150 labels"):
        _, y, labeled = split
        labeled[~labeled] = draw_labeled(y[~labeled], 50, run.seed)
    if run.table == "variants":
        return fit_and_score(VARIANTS[run.method, run.parameters](), *split)
    if run.method in BASELINES:
        return fit_and_score(BASELINES[run.method](*split), *split)
    model = ManifoldMKL(float(Fraction(run.parameters.removeprefix("p="))))
    r_I = earlier["r_I"] if earlier else _cross_validate(model, "r_I", GRAPH_WEIGHTS, *split)
    outcome = fit_and_score(model.set_params(r_I=r_I), *split)
    return outcome | {"r_I": r_I, "d": model.kernel_weights_.round(3).tolist()}

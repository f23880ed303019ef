"""The protocol, which is the same for all 14 data sets.

Columns are z-scored. Each of 12 splits has 100 labelled rows, and the other rows are scored. The
benchmarks use their official splits.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from transduct import ManifoldMKL
from transduct.baselines import GMKL, LDS, SVM, TSVM, HarmonicFunction, LapSVM
from transduct.blocks.distances import mean_distance
from transduct.datasets import draw_labeled, load_sslbook, load_table
from transduct.experiments.protocol import Method, Protocol, Published, Split, Table, Task
from transduct.experiments.tuning import ChosenFor, CrossValidated
from transduct.matlab.stats import zscore

#: The data sets as the paper names them, with the catalogue's names.
UCI = {"Heart": "heart_statlog", "German": "german", "Iono": "ionosphere"}
UCI |= {name: name.lower() for name in ("Vote", "Pima", "Liver", "Wdbc", "Vehicle")}
BENCHMARKS = {"Digit": "sslbook_digit1", "USPS": "sslbook_usps", "COIL": "sslbook_coil2"}
BENCHMARKS |= {name: f"sslbook_{name.lower()}" for name in ("g241c", "g241n", "BCI")}
N_LABELED, N_SPLITS = 100, 12
NORMS = {"p=1": 1, "p=4/3": 4 / 3, "p=2": 2, "p=3": 3, "p=4": 4, "p=8": 8, "p=10": 10}

_table = cache(load_table)


def raw_split(name: str, seed: int) -> Split:
    """Draw one split of a data set, with its columns as they are."""
    if name.startswith("sslbook_"):
        return Split(*load_sslbook(name.removeprefix("sslbook_"), seed, N_LABELED))
    X, y = _table(name)
    y = np.isin(y, ["opel", "saab"]).astype(int) if name == "vehicle" else y
    return Split(X, y, draw_labeled(y, N_LABELED, seed))


def load_split(name: str, seed: int, more_labels: int = 0) -> Split:
    """Draw one split, with z-scored columns."""
    X, y, labeled, *_ = raw_split(name, seed)
    if more_labels:
        labeled[~labeled] = draw_labeled(y[~labeled], more_labels, seed)
    return Split(zscore(X), y, labeled)


def tasks(split: Callable[..., Split], condition: str = "") -> list[Task]:
    """Make the 14 tasks from ``split(name, seed)``."""
    sets = (UCI | BENCHMARKS).items()
    return [Task(task, partial(split, name), condition, N_SPLITS, (name,)) for task, name in sets]


def _lapsvm_gammas(given: Split) -> list[float]:
    """The paper's widths, as multiples of the mean distance."""
    return [1 / (2 * (width * mean_distance(given.X)) ** 2) for width in (0.5, 0.3, 0.1)]


method = partial(Method, seeded=False)
five_folds = partial(CrossValidated, n_folds=5, inductive=True)

MKL = method("ManifoldMKL", ManifoldMKL.as_printed())
#: The graph's weight is cross-validated once for each split, at p = 2.
AT_2 = MKL.vary(p=2).but(
    tuning=five_folds({"r_I": (0.0, 0.001, 0.01, 0.1)}),
    details=lambda _, fit: {"d": fit.model.kernel_weights_.round(3).tolist()},
)
PROPOSED = [
    AT_2 if p == 2 else AT_2.vary(setting, p=p).but(tuning=ChosenFor(AT_2))
    for setting, p in NORMS.items()
]
#: Apart from its widths, LapSVM is set as in lapsvmp's example.
_LAPSVM = LapSVM(loss="squared_hinge", C=1, r_A=2e-5, r_I=2, n_neighbors=6)
_TSVM = method("TSVM", TSVM(C=10, class_shares="labeled"))
BASELINES = [
    method("LapSVM", _LAPSVM, tuning=five_folds({"gamma": _lapsvm_gammas})),
    _SCALED := _TSVM.but(derive=lambda given: {"gamma": 0.1 / mean_distance(given.X) ** 2}),
    _LDS := method("LDS", LDS(gamma=0.1, safeguards=False)),
    _GMKL := method("GMKL", GMKL()),
    _HARMONIC := method("harmonic", HarmonicFunction(10, class_mass=True)),
    _SVM := method("SVM", SVM(C=1, gamma="mean")),
]
_MILD_LAPSVM = method("LapSVM", LapSVM())

#: Each method chooses among three values of one parameter, by three folds of the labelled rows.
_COSTS = CrossValidated({"C": (1.0, 10.0, 100.0)}, 3)
_TUNED_ALIKE = [
    *(m.but(tuning=_COSTS) for m in (MKL, _MILD_LAPSVM, _SCALED, _LDS, _SVM)),
    _GMKL.but(tuning=CrossValidated({"alpha": (1e-4, 1e-3, 1e-2)}, 3)),
    _HARMONIC.but(tuning=CrossValidated({"n_neighbors": (5, 10, 20)}, 3)),
]

_NO_GRAPH = MKL.vary(p=2, r_I=0)
_WIDTHS = list(np.logspace(-4, 4, 17))
#: Changes of one thing at a time, run to explain the misses. They never enter a verdict.
VARIANTS = [
    method(MKL.name, ManifoldMKL(), "default"),
    *(MKL.vary(p=2, r_I=r_I) for r_I in (0, 0.01, 0.1)),
    MKL.vary(p=2, r_I=0, C=1),
    MKL.vary(p=1, r_I=0),
    MKL.vary("p=1 r_I=0 wide kernels", p=1, r_I=0, widths=(1 / 4, 1, 4)),
    _MILD_LAPSVM.vary("defaults"),
    _HARMONIC.vary("no class mass", class_mass=False),
    _TSVM.vary(C=10, gamma=0.1),
    _LDS.vary("no kernel", gamma=None),
    _GMKL.vary("authors' settings", n_components=50, widths=_WIDTHS, max_iter=1),
    _SVM.vary(C=10),
]

_printed = partial(Published, "yang2025_lp_mkl_manifold")
PUBLISHED = [_printed({"method": "proposed", "setting": p}, MKL.name, p) for p in NORMS]
PUBLISHED += [_printed({"method": m.name}, m.name) for m in BASELINES]
PROTOCOL = Protocol("yang2025", tasks(load_split), published=PUBLISHED)
_RIVALS = [m.label for m in (AT_2, *BASELINES)]
MAIN = [
    Table(name, PROTOCOL.only(sets), PROPOSED + BASELINES, quick=sets, rivals=_RIVALS)
    for name, sets in (("UCI", UCI), ("benchmarks", BENCHMARKS))
]
_RAW = Protocol("raw columns", tasks(raw_split, "raw"))
_MORE_LABELS = Protocol("150 labels", tasks(partial(load_split, more_labels=50), "150 labels"))
_SMALL = PROTOCOL.only(["Heart", "Iono", "Vote", "Liver", "Wdbc"])
TABLES = [
    *MAIN,
    TUNED := Table("tuned alike", PROTOCOL, _TUNED_ALIKE, n_seeds=3),
    ROUTES := Table("routes", _SMALL, [MKL.vary(solver=s) for s in ("literal", "auto")]),
    Table("variants", PROTOCOL, VARIANTS),
    Table("variants", _RAW, [_NO_GRAPH, _HARMONIC, _SVM]),
    Table("variants", _MORE_LABELS, [_NO_GRAPH]),
]

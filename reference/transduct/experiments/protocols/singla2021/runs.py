"""The protocol: 55% of the rows are labelled, some of those wrongly, and the rest are scored.

The methods of one seed share its split and its flips, so their scores can be paired.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from transduct import PinTSVM
from transduct._types import Array
from transduct.baselines import TSVM, RampTSVM
from transduct.datasets import draw_labeled
from transduct.experiments.protocol import Method, Split, Table
from transduct.experiments.protocols.singla2021 import tasks
from transduct.experiments.tuning import ChosenFor, CrossValidated
from transduct.images.cnn import cnn_labels

BASELINES = ("SVM", "TSVM", "Ramp-TSVM")
PIN, PIN_PRIMAL = "pin-TSVM", "pin-TSVM-SG"
COSTS, UNLABELED_COSTS = (1, 2, 3, 4, 5), (0.1, 0.2, 0.3, 0.4, 0.5)
#: What the four methods share, unless a table changes it.
SETTINGS: dict[str, Any] = {"C": 1, "C_star": 0.1, "kernel": "linear", "max_iter": 5}
SETTINGS |= {"class_shares": "labeled", "gamma": "scale"}

method = partial(Method, slack=0.5)
#: The SVM is a TSVM that never sees the unlabelled rows, so it shares the solver and the classes
#: go one against the rest. TSVM has the paper's symmetric hinge; Ramp-TSVM has its authors' s.
FOUR = [
    method("SVM", TSVM(**SETTINGS), transductive=False),
    method("TSVM", TSVM(s=0, **SETTINGS)),
    method("Ramp-TSVM", RampTSVM(s=-0.2, **SETTINGS)),
    PROPOSED := method(PIN, PinTSVM(**SETTINGS)),
]


def a_tenth(given: Split) -> Array:
    """Draw the rows on which the costs are chosen: a tenth, with at least 10 labelled ones."""
    known, unknown, seed = np.flatnonzero(given.labeled), np.flatnonzero(~given.labeled), given.seed
    known = known[draw_labeled(given.y[known], max(10, len(known) // 10), seed or 0)]
    unknown = np.random.default_rng(seed).permutation(unknown)[: len(unknown) // 10]
    return np.concatenate([known, unknown])


def choose_costs(plain: Method) -> Method:
    """Cross-validate the paper's grid in two folds, on the labels as given, flips included."""
    grid = {"C": COSTS, "C_star": UNLABELED_COSTS[:1] if plain.name == "SVM" else UNLABELED_COSTS}
    return plain.but(tuning=CrossValidated(grid, n_folds=2, sample=a_tenth))


def _changed(methods: Iterable[Method], suffix: str = "", **parameters: Any) -> list[Method]:
    return [m.vary("", **parameters).but(name=m.name + suffix) for m in methods]


TUNED = [choose_costs(m) for m in FOUR]
#: The primal takes the costs chosen for the dual, so the two can be compared.
TUNED += [
    method(PIN_PRIMAL, PinTSVM(formulation="primal", **SETTINGS), tuning=ChosenFor(TUNED[-1]))
]
PRIMAL = _changed(FOUR, formulation="primal")
#: Changes of one thing at a time at the fixed costs, run to explain the verdicts.
VARIANTS = [
    *_changed(FOUR, ", fixed costs"),
    *_changed(FOUR, ", Gaussian kernel", kernel="rbf"),
    *(m for tau in (0.1, 1) for m in _changed([PROPOSED], f", tau={tau}", tau=tau)),
    *(m for s in (0.1, 2) for m in _changed([PROPOSED], f", s={s}", s=s)),
    *_changed([PROPOSED], ", ramp on unlabelled rows", unlabeled_loss="ramp"),
]


def _cnn(given: Split) -> Array:
    return cnn_labels(given.X, given.y, given.labeled, given.seed or 0)[~given.labeled]


def _on_features(methods: list[Method]) -> list[Method]:
    """A network's features differ a little from one machine to another."""
    return [m.but(slack=1.2, extra="transformers") for m in methods]


def _seeing(view: str) -> Method:
    """Return a pin-TSVM that sees one view of the X-rays. The task's rows are their numbers."""
    model = PinTSVM(class_shares="labeled", gamma="scale")
    plain = method(view, model, rows=lambda given: tasks.load_view(view)[given.X], seeded=False)
    return _on_features([plain])[0] if tasks.VIEWS[view] else plain


_compared = partial(Table, rivals=[m.name for m in TUNED])
TABLES = [
    _compared("synthetic", tasks.SYNTHETIC, TUNED, quick=["two Gaussians"]),
    _compared("small", tasks.SMALL_SETS, TUNED, quick=set(tasks.SMALL) - {"Spambase"}),
    Table("variants", tasks.SMALL_SETS.only(["30% flipped"]), VARIANTS, n_seeds=5),
    _compared("large", tasks.LARGE_SETS, PRIMAL),
    _compared("photographs", tasks.PHOTOGRAPH_SETS, _on_features(PRIMAL)),
    Table("CNN", tasks.THUMBNAILS, [Method("CNN", _cnn, slack=5, extra="torch")]),
    # On the X-rays the paper has C* = C.
    _compared("X-rays", tasks.X_RAY_SETS, _on_features(_changed(FOUR, C_star=1))),
    Table("confound", tasks.CONFOUND, [_seeing(view) for view in tasks.VIEWS]),
    Table("covertype", tasks.ALL_OF_COVER_TYPE, PRIMAL, optional=True),
]
TABLE = {table.name: table for table in TABLES}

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
from transduct.experiments.fitting import fit_method
from transduct.experiments.protocol import Method, Split, Table
from transduct.experiments.protocols.singla2021 import tasks
from transduct.experiments.tuning import ChosenFor, CrossValidated
from transduct.images.cnn import cnn_labels

BASELINES = ("SVM", "TSVM", "Ramp-TSVM")
PIN, PIN_PRIMAL = "pin-TSVM", "pin-TSVM-SG"
COSTS, UNLABELED_COSTS = (1, 2, 3, 4, 5), (0.1, 0.2, 0.3, 0.4, 0.5)
#: The rivals take every setting of the printed method, so that they differ from it in the loss.
SHARED = {
    name: value
    for name, value in PinTSVM.as_printed().get_params().items()
    if name in TSVM().get_params() and name != "s"
}

method = partial(Method, slack=0.5)
#: The SVM is a TSVM that never sees the unlabelled rows, so it shares the solver and the classes
#: go one against the rest. TSVM has the paper's symmetric hinge; Ramp-TSVM has its authors' s.
FOUR = [
    method("SVM", TSVM(**SHARED), transductive=False),
    method("TSVM", TSVM(s=0, **SHARED)),
    method("Ramp-TSVM", RampTSVM(s=-0.2, **SHARED)),
    PROPOSED := method(PIN, PinTSVM.as_printed()),
]
DEFAULT = method(PIN, PinTSVM(), "default")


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


def _with_equal_costs(plain: Method, given: Split, C: float) -> Array:
    return fit_method(plain, given, {"C": C, "C_star": C}).labels[~given.labeled]


def _choose_equal_costs(plain: Method) -> Method:
    """On the X-rays the paper has C* = C, so there is one cost to choose."""
    tuning = CrossValidated({"C": COSTS}, n_folds=2, sample=a_tenth)
    return plain.but(estimator=partial(_with_equal_costs, plain), tuning=tuning)


def _changed(methods: Iterable[Method], suffix: str = "", **parameters: Any) -> list[Method]:
    return [m.vary("", **parameters).but(name=m.name + suffix) for m in methods]


def quadratic_features(given: Split) -> Array:
    """Map rows of two columns to features whose inner product is (1 + x'z)^2 - 1."""
    u, v = given.X.T
    return np.column_stack([np.sqrt(2) * u, np.sqrt(2) * v, u**2, v**2, np.sqrt(2) * u * v])


#: Algorithm 2 as Cevikalp and Franc run theirs: each round converges, and keeps the balance.
CONVERGED = {"single_pass": False, "project": True}
PRIMAL = _changed(FOUR, formulation="primal")
STOCHASTIC = PRIMAL[-1].but(name=PIN_PRIMAL)
#: The five columns of the paper's tables 2 to 6, and the four of its table 8.
TUNED = [choose_costs(m) for m in (*FOUR, STOCHASTIC)]
TUNED_PRIMAL = [choose_costs(m) for m in PRIMAL]
#: With the dual's costs, a converged primal solves the dual's own problem.
BESIDE = [STOCHASTIC.vary("converged", **CONVERGED).but(tuning=ChosenFor(TUNED[3])), DEFAULT]
PRIMAL_DEFAULT = DEFAULT.vary("default", formulation="primal")

#: Changes of one thing at a time at the fixed costs, run to explain the verdicts.
VARIANTS = [
    *_changed(FOUR, ", fixed costs"),
    *_changed(FOUR, ", Gaussian kernel", kernel="rbf"),
    *(m for tau in (0.1, 1) for m in _changed([PROPOSED], f", tau={tau}", tau=tau)),
    *(m for s in (0.1, 2) for m in _changed([PROPOSED], f", s={s}", s=s)),
    *_changed([PROPOSED], ", ramp on unlabelled rows", unlabeled_loss="ramp"),
]
#: The readings of Algorithm 2, and the rivals as their own authors solve them, at the fixed costs.
READINGS = [
    PRIMAL[-1].vary("one pass"),
    PRIMAL[-1].vary("one pass, projected", project=True),
    PRIMAL[-1].vary("converged", single_pass=False),
    *(m.vary("converged, projected", **CONVERGED) for m in reversed(PRIMAL)),
]
ROUTES = [
    m.vary(route, solver=solver)
    for m in (PROPOSED, STOCHASTIC)
    for route, solver in {"literal": "literal", "fast": "auto"}.items()
]


def _cnn(given: Split) -> Array:
    return cnn_labels(given.X, given.y, given.labeled, given.seed or 0)[~given.labeled]


def _on_features(methods: Iterable[Method]) -> list[Method]:
    """A network's features differ a little between machines, which may move one of 96 X-rays."""
    return [m.but(slack=1.2, extra="transformers") for m in methods]


def _seeing(view: str) -> Method:
    """Return a pin-TSVM that sees one view of the X-rays. The task's rows are their numbers."""
    plain = method(view, PinTSVM(), rows=lambda given: tasks.load_view(view)[given.X], seeded=False)
    return _on_features([plain])[0] if tasks.VIEWS[view] else plain


_compared = partial(Table, rivals=[m.name for m in TUNED])
TABLES = [
    _compared("synthetic", tasks.SYNTHETIC, TUNED + BESIDE, quick=["two Gaussians"]),
    _compared("small", tasks.SMALL_SETS, TUNED + BESIDE, quick=set(tasks.SMALL) - {"Spambase"}),
    Table("literal", tasks.SMALL_SETS.only(["Sonar", "Cleveland", "Haberman"]), ROUTES),
    Table("variants", tasks.SMALL_SETS.only(["30% flipped"]), VARIANTS, n_seeds=5),
    Table("Gaussian kernel", tasks.SYNTHETIC, _changed(TUNED[:4], kernel="rbf")),
    Table("quadratic kernel", tasks.SYNTHETIC, [m.but(rows=quadratic_features) for m in TUNED]),
    _compared("X-rays", tasks.X_RAY_SETS, _on_features([*map(_choose_equal_costs, FOUR), DEFAULT])),
    Table("X-rays at C = 1", tasks.X_RAY_SETS, _on_features(_changed(FOUR, C_star=1))),
    Table("confound", tasks.CONFOUND, [_seeing(view) for view in tasks.VIEWS]),
    _compared("large", tasks.LARGE_SETS, [*TUNED_PRIMAL, PRIMAL_DEFAULT]),
    _compared("photographs", tasks.PHOTOGRAPH_SETS, _on_features([*TUNED_PRIMAL, PRIMAL_DEFAULT])),
    Table("Algorithm 2", tasks.LARGE_SETS, READINGS, n_seeds=3),
    Table("CNN", tasks.THUMBNAILS, [Method("CNN", _cnn, slack=2, extra="torch")]),
    Table("covertype", tasks.ALL_OF_COVER_TYPE, TUNED_PRIMAL, optional=True),
]
TABLE = {table.name: table for table in TABLES}

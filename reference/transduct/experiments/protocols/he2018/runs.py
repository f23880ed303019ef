"""The protocol: all source labels, no target label, accuracy on the whole target.

Each histogram is divided by its sum, and each domain is z-scored. Nothing in a fit is random at
these sizes, so one run stands for the paper's ten. The optional tables are those that were not
recorded, for want of the data or of the time.
"""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from transduct import DAESVM
from transduct import baselines as b
from transduct._types import Array
from transduct.blocks.kernels import Kernel
from transduct.datasets.splits import draw_labeled
from transduct.experiments.experiment import Outcome
from transduct.experiments.fitting import fit_method
from transduct.experiments.protocol import Fit, Method, Protocol, Split, Table, percent
from transduct.experiments.protocols.domains import (
    BUNDLED,
    DECAF,
    SURF,
    TASKS,
    domain_tasks,
    standard,
    standard_split,
)
from transduct.experiments.tuning import CrossValidated
from transduct.papers.daesvm.estimator import svm_labels, wide_gamma
from transduct.papers.daesvm.fast import FastRoute

PAIRS = sorted(TASKS[SURF])
JOINED = ["A+D+W->C", "A+C->D+W"]
#: With the bundled digits, these SURF tasks chose what the paper leaves open, and the SVM's width.
DEVELOPMENT = ["A->W", "D->C", "W->A"]
HELD_OUT = [task for task in PAIRS if task not in DEVELOPMENT]
#: The two quickest tasks, and the only ones whose DeCAF6 files we have.
SMALLEST = ["D->W", "W->D"]
_LARGER = [task for task in PAIRS + JOINED if task not in SMALLEST]


def _details(split: Split, fit: Fit) -> Outcome:
    return {
        "pseudo": round(percent((fit.model.pseudo_labels_ == split.y)[split.scored]), 2),
        "rounds": round(float(fit.model.rounds_.mean()), 2),
        "mu": float(f"{fit.model.mu_:.3g}"),
    }


#: Rounding can break a near tie, and two of DSLR's 157 rows are 1.3 points.
method = partial(Method, slack=1.3)
DEFAULT = method("DAESVM", DAESVM(), details=_details)
PRINTED = method("DAESVM", DAESVM.as_printed(), "as printed", details=_details)
VERSIONS = {"as printed": PRINTED, "default": DEFAULT}
_M = PRINTED.estimator.n_components  # section 6.3 gives TCA and GFK the same dimension
#: Unless it is given an SVM, a subspace method ends with 1-NN.
RIVALS = [
    method("SVM", b.SVM(10), derive=lambda given: {"gamma": wide_gamma(given.X)}),
    method(
        "KMM", b.KMM(), derive=lambda given: {"estimator": b.SVM(10, gamma=wide_gamma(given.X))}
    ),
    method("TCA", b.TCA(_M)),
    method("TJM", b.TJM()),
    method("SA", b.SubspaceAlignment()),
    method("GFK", b.GFK(_M)),
    method("LSSA", b.LSSA(estimator=b.SVM(10))),
    method("LRESVM", b.LRESVM()),
    method("ExemplarSVM", b.ExemplarSVM()),
]
NAMES = [rival.name for rival in RIVALS]


def varied(version: Method, **parameters: Any) -> Method:
    """Change some parameters of one of the ``VERSIONS``, and keep its name in the setting."""
    changed = version.vary(**parameters)
    return changed.but(setting=f"{version.setting} {changed.setting}".strip())


# All methods on the same rows.

_UNFETCHED = Protocol(
    DECAF, [replace(task, needs=(DECAF, f"{DECAF}_ac")) for task in domain_tasks(DECAF, _LARGER)]
)
_comparison = partial(
    Table,
    methods=[*RIVALS, DEFAULT, PRINTED],
    quick=["D->W", "sharp->blurred"],
    rivals=["LSSA", "LRESVM", "DAESVM"],
)
COMPARISONS = {
    "SURF": [
        _comparison("SURF", standard(SURF, PAIRS)),
        _comparison("multi-domain", standard(SURF, JOINED), methods=[*RIVALS, DEFAULT]),
        Table("SURF-all", standard(SURF, JOINED), [PRINTED], optional=True),
    ],
    "DeCAF6": [
        _comparison("DeCAF6", standard(DECAF, SMALLEST)),
        _comparison("DeCAF6-all", _UNFETCHED, optional=True),
    ],
    "digits": [_comparison("digits", standard(BUNDLED), rivals=[*NAMES, "DAESVM"])],
}

# The paper reports the best of a grid of C1 and C2. Its values are lost, so these are our guess.

COSTS_1, COSTS_2 = (0.1, 1.0, 10.0), (0.001, 0.01, 0.1)
GRID = {(C1, C2): varied(PRINTED, C1=C1, C2=C2) for C1, C2 in product(COSTS_1, COSTS_2)}
_grid = partial(Table, methods=list(GRID.values()))
GRIDS = {
    "SURF": [
        _grid("SURF grid", standard(SURF, SMALLEST)),
        _grid("SURF-grid-all", standard(SURF, _LARGER), optional=True),
    ],
    "DeCAF6": [
        _grid("DeCAF6-grid", standard(DECAF, SMALLEST), optional=True),
        _grid("DeCAF6-grid", _UNFETCHED, optional=True),
    ],
}

# Every method tuned alike: four settings, three folds, and the same sample of rows.


def _sample(n_source: int, n_target: int, given: Split, seed: int = 0) -> Array:
    """Draw at most so many rows of each domain, with every class among the source's."""
    source, target = np.flatnonzero(given.labeled), np.flatnonzero(~given.labeled)
    source = source[draw_labeled(given.y[source], min(n_source, len(source)), seed)]
    return np.sort(np.append(source, np.random.default_rng(seed).permutation(target)[:n_target]))


_C, _LAM = (0.1, 1.0, 10.0, 100.0), (0.01, 0.1, 1.0, 10.0)
_CHOICES: dict[str, dict[str, Any]] = {
    "SVM": {"C": _C},
    "KMM": {"estimator__C": _C},
    "TCA": {"lam": _LAM},
    "TJM": {"lam": _LAM},
    "SA": {"n_components": (20, 30, 50, 80)},
    "GFK": {"n_components": (10, 20, 30, 40)},
    "LSSA": {"estimator__C": _C},
    "LRESVM": {"C1": (10.0, 100.0), "C2": (0.1, 1.0)},
    "ExemplarSVM": {"C1": (1.0, 10.0), "C2": (0.01, 0.1)},
    "DAESVM": {"C1": (0.1, 1.0), "C2": (0.001, 0.01)},
}
_validated = partial(CrossValidated, n_folds=3, sample=partial(_sample, 150, 100))
ALIKE = Table(
    "tuned alike",
    standard(SURF, HELD_OUT),
    [m.but(tuning=_validated(_CHOICES[m.name])) for m in (*RIVALS, DEFAULT)],
)

# Studies of DAESVM alone. As printed it is slow, so most of them take a sample of each task.


def _reduced(n_source: int, n_target: int, family: str, task: str, seed: int) -> Split:
    whole = standard_split(family, task, seed)
    rows = _sample(n_source, n_target, whole.hidden(), seed)
    return Split(whole.X[rows], whole.y[rows], whole.labeled[rows], whole.labeled[rows])


def _partly_known(family: str, task: str, seed: int) -> Split:
    """Reveal the classes of two target rows in three. Only the third is scored."""
    split = _reduced(100, 200, family, task, seed)
    scored = np.random.default_rng(seed).permutation(np.flatnonzero(~split.labeled))[::3]
    return split._replace(labeled=~np.isin(np.arange(len(split.y)), scored))


def _sampled(name: str, split: Any, tasks: list[str] = HELD_OUT) -> Protocol:
    return Protocol(f"he2018, {name}", domain_tasks(SURF, tasks, split))


def _guesses(given: Split, redrawn: float, corrected: float) -> Array:
    """Take the SVM's pseudo-labels, redraw a share of them, and correct a share of the known."""
    X, y, source = given.X, given.y, np.asarray(given.source)
    classes, codes = np.unique(y[source], return_inverse=True)
    guesses = svm_labels(FastRoute.plain_svm, Kernel("rbf", wide_gamma(X)), X, X[source], codes)
    rng = np.random.default_rng(0)
    chance, at_random = rng.random(len(y)), rng.choice(classes, len(y))
    guesses = np.where(chance < redrawn, at_random, classes[guesses])
    return np.where(given.labeled & (chance < corrected), y, guesses)


def _from_guesses(version: Method, redrawn: float, corrected: float) -> Method:
    """Start from worse or better pseudo-labels. No target row is an exemplar."""

    def label(given: Split) -> Array:
        guesses = _guesses(given, redrawn, corrected)
        of_source = np.where(np.asarray(given.source), given.y, np.nan)
        model = version.vary().estimator.fit(given.X, of_source, pseudo_labels=guesses)
        return model.transduction_[~given.labeled]

    def details(split: Split, fit: Fit) -> Outcome:
        right = _guesses(split.hidden(), redrawn, corrected) == split.y
        return {"pseudo": round(percent(right[~np.asarray(split.source)]), 2)}

    setting = f"{version.setting} redrawn={redrawn:g} corrected={corrected:g}".strip()
    return Method("DAESVM", label, setting, details=details, slack=2.0)  # a row is up to 1.9


#: For each version, from random pseudo-labels, through the SVM's, to the best that can be had.
FIGURE_2 = {
    name: [_from_guesses(v, *shares) for shares in ((1, 0), (0.5, 0), (0, 0), (0, 0.5), (0, 1))]
    for name, v in VERSIONS.items()
}
PSEUDO_LABELS = Table(
    "pseudo-labels",
    _sampled("partly known", _partly_known),
    [point for curve in FIGURE_2.values() for point in curve],
)

#: What each version is compared with, to see what one part of the method is worth.
PARTS = {
    name: {"whole": v, "refined": varied(v, n_refinements=1), "no MMD": varied(v, lam=0)}
    for name, v in VERSIONS.items()
}
ABLATION = Table(
    "parts",
    _sampled("100 + 200 rows", partial(_reduced, 100, 200)),
    [part for parts in PARTS.values() for part in parts.values()],
)

#: The default with the paper's target positives. It lacks only the paper's own kernel matrices.
POSITIVES = varied(DEFAULT, target_positives=True)
READING = Table("readings", standard(SURF, [t for t in PAIRS if t[0] in "DW"]), [POSITIVES])


def _agreement(split: Split, fit: Fit) -> Outcome:
    same = fit_method(PRINTED, split, {}).labels == fit.labels
    return _details(split, fit) | {"agreement": percent(same[split.scored])}


LITERAL = varied(PRINTED, solver="literal").but(details=_agreement)
ROUTES = Table(
    "literal", _sampled("50 + 100 rows", partial(_reduced, 50, 100), PAIRS), [PRINTED, LITERAL]
)

_SWEPT = {
    "n_components": (5, 10, 20, 30, 50, 80),
    "lam": (0.1, 1, 5, 20, 100),
    "mu": (0.001, 0.01, 0.1, 1, 10),
}
#: For each parameter and version, the method that has each value.
SWEEPS = {
    parameter: {
        name: {x: varied(v.vary(v.setting, max_iter=3), **{parameter: x}) for x in values}
        for name, v in VERSIONS.items()
    }
    for parameter, values in _SWEPT.items()
}
# At these values the default has collapsed so far that rounding decides many of its labels.
del SWEEPS["lam"]["default"][100], SWEEPS["mu"]["default"][0.001], SWEEPS["mu"]["default"][0.01]
#: For each sign, the default with large costs, stopped after each of five rounds.
SIGNS = {
    sign: [DEFAULT.vary(coupling=sign, C1=10.0, C2=0.1, max_iter=k, tol=1e-9) for k in range(1, 6)]
    for sign in ("joint", "saddle")
}
SENSITIVITY = Table(
    "sensitivity",
    standard(SURF, ["D->W"]),
    [m for sweep in SWEEPS.values() for curve in sweep.values() for m in curve.values()],
)
SIGN = Table("sign", standard(SURF, ["D->W"]), [m for curve in SIGNS.values() for m in curve])

TABLES = [table for tables in (*COMPARISONS.values(), *GRIDS.values()) for table in tables]
TABLES += [ROUTES, PSEUDO_LABELS, ABLATION, READING, ALIKE, SENSITIVITY, SIGN]

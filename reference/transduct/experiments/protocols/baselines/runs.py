"""The classic methods under each family's standard protocol.

Every method is deterministic (KLIEP's centres are seeded), so each cell is one run.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV

from transduct import baselines as b
from transduct._types import Array
from transduct.datasets import load_task
from transduct.experiments.fitting import embedding
from transduct.experiments.protocol import Method, Protocol, Split, Table, by_label
from transduct.experiments.protocols import domains
from transduct.experiments.protocols.baselines.oracles import PLAIN, PRIMAL, oracles
from transduct.experiments.protocols.domains import BEST, SURF, domain_tasks, standard
from transduct.experiments.tuning import BestOnTestLabels
from transduct.matlab.stats import normr, zscore

#: An SVM is solved to a tolerance, so rounding can move a row that lies on its boundary.
SVM_SLACK = 0.7
#: By default these steps are left out where they would erase a signal. The MATLAB code has them.
_AS_THE_CODE: dict[str, Any] = {"normalize_input": True, "adapt": "always"}
DEFAULTS = [
    NN := Method("1-NN", b.NearestNeighbor()),
    GFK := Method("GFK", b.GFK()),
    SA := Method("SubspaceAlignment", b.SubspaceAlignment()),
    CORAL := Method("CORAL", b.CORAL()),
    TCA := Method("TCA", b.TCA(normalize_output=True, **_AS_THE_CODE)),
    JDA := Method("JDA", b.JDA(normalize_output=True, **_AS_THE_CODE)),
    TJM := Method("TJM", b.TJM(**_AS_THE_CODE)),
    ARRLS := Method("ARRLS", b.ARRLS(**_AS_THE_CODE)),
    MEDA := Method("MEDA", b.MEDA(**_AS_THE_CODE)),
    Method("SVM", b.SVM(), slack=SVM_SLACK),
    KMM := Method("KMM", b.KMM(), slack=SVM_SLACK),
    KLIEP := Method("KLIEP", b.KLIEP(), slack=SVM_SLACK),
]

#: Long et al. (2013) print each baseline's best accuracy on the target over these grids.
DIMENSIONS, RIDGES = range(10, 201, 10), (0.01, 0.1, 1.0, 10.0, 100.0)


def _leading_components(given: Split, k: int, lam: float, kernel: str = "linear") -> Array:
    """Label the target by TCA and 1-NN. One embedding serves every number of components k."""
    Z = embedding(b.TCA(max(DIMENSIONS), lam=lam, kernel=kernel, normalize_output=False), given)
    return b.NearestNeighbor().fit(normr(Z[:, :k]), given.y).transduction_[~given.labeled]


def _gfk_dimensions(given: Split) -> list[int]:
    return [k for k in DIMENSIONS if 2 * k <= given.X.shape[1]]  # the MATLAB code's limit


_TCA_GRID = BestOnTestLabels({"lam": RIDGES, "k": DIMENSIONS})
_BEST_TCA = Method("TCA", _leading_components, BEST, tuning=_TCA_GRID)
_BEST_GFK = GFK.but(setting=BEST, tuning=BestOnTestLabels({"n_components": _gfk_dimensions}))
_LINEAR_SVM = GridSearchCV(b.SVM(kernel="linear"), {"C": 10.0 ** np.arange(-4, 2)}, cv=3)
_CORAL_SVM = CORAL.vary("linear SVM", lam=1.0, estimator=_LINEAR_SVM).but(slack=SVM_SLACK)
_ARTL = ARRLS.vary("linear, one pass", kernel="linear", max_iter=1)
_WIDE_GFK = GFK.vary("100 dimensions", n_components=100)


def _table(name: str, protocol: Protocol, papers: list[Method], *tried: Method) -> Table:
    """Join the defaults with the papers' settings, which replace those of the same label.

    Settings that were ``tried`` after seeing a miss, in order to explain it, enter no verdict.
    """
    methods = by_label([*DEFAULTS, *papers, *tried])
    rivals = [method.label for method in DEFAULTS]
    return Table(name, protocol, list(methods.values()), quick=["W->D"], rivals=rivals)


def _on_surf(task: str) -> Table:
    """GFK's demo has 10 dimensions on three pairs of domains, and 20 on the others."""
    small = set(task.split("->")) in ({"W", "D"}, {"W", "A"}, {"C", "D"})
    gfk = GFK.vary("", n_components=10 if small else 20)
    return _table("SURF", standard(SURF, [task]), [gfk, _CORAL_SVM, _BEST_TCA])


_ON_DIGITS = [
    JDA.vary("", **PRIMAL),
    MEDA.vary("", n_components=30),
    _ARTL,
    _ARTL.vary("linear", max_iter=10),
    _BEST_GFK,
    _BEST_TCA.vary(BEST, kernel="primal"),
]
_ONE_PASS = ARRLS.vary("one pass", max_iter=1)
_TRIED_ON_DIGITS = [_WIDE_GFK, MEDA.vary("20 dimensions"), _ONE_PASS]
_ON_COIL = [JDA.vary("primal", **PRIMAL), _BEST_GFK, _BEST_TCA]
_LINEAR_KMM = KMM.vary("linear SVM", estimator=b.SVM(kernel="linear"))
MAIN = [
    *map(_on_surf, domains.TASKS[SURF]),
    # Only the DSLR and webcam files of DeCAF6 can be downloaded.
    _table("DeCAF6", standard(domains.DECAF, ["W->D", "D->W"]), [_CORAL_SVM], _LINEAR_KMM),
    _table("digits", standard(domains.DIGITS), _ON_DIGITS, *_TRIED_ON_DIGITS),
    _table("COIL", standard(domains.COIL), _ON_COIL, _WIDE_GFK),
    _table("MSRC/VOC", standard(domains.OBJECTS), []),
    _table("Reuters", standard(domains.TEXT), [_ARTL.vary(_ARTL.setting, rho=10)]),
]

_AS_THE_PAPER = PLAIN | {"scaling": "constraint"}
_SHARED: dict[str, dict[str, Any]] = {
    "eigenvectors scaled to the constraint": {"scaling": "constraint"},
    "rows of X not scaled": {"normalize_input": False},
    "M not scaled": {"normalize_mmd": False},
}
#: Changes of one thing at a time from the MATLAB code, on the SURF tasks. They enter no verdict.
DEPARTURES = [
    *(m.vary(words, **change) for m in (TCA, JDA, TJM) for words, change in _SHARED.items()),
    *(m.vary("rows of Z not scaled", normalize_output=False) for m in (TCA, JDA)),
    *(m.vary("as the paper", **_AS_THE_PAPER) for m in (TCA, JDA)),
    JDA.vary("primal", kernel="primal"),
    TJM.vary("subgradient with its 1/2", half_gradient=True),
    TJM.vary("as the paper", **_AS_THE_PAPER, half_gradient=True),
    GFK.vary("20 dimensions on every task", n_components=20),
    SA.vary("20 dimensions", n_components=20),
    SA.vary("RBF SVM", estimator=b.SVM(), match_spread=False).but(slack=SVM_SLACK),
    _ONE_PASS,
    ARRLS.vary("M not scaled", normalize_mmd=False),
    ARRLS.vary("no self-loops", self_loops=False),
    ARRLS.vary("linear kernel", kernel="linear"),
    *(MEDA.vary(mu=mu) for mu in (0.0, 1.0)),
    KLIEP.vary("MATLAB's ascent", ascent="matlab"),
    KLIEP.vary("MATLAB's ascent and search", ascent="matlab", gamma="search"),
]


def _slip(
    family: str, task: str, seed: int, by_sum: bool = True, apart: bool = True, flag: int = 1
) -> Split:
    """Prepare the SURF histograms, perhaps wrongly. The ``flag`` is that of MATLAB's zscore."""
    X, y, source = load_task(family, task, raw=True)
    X = X / X.sum(axis=1, keepdims=True) if by_sum else X
    parts = [X[source], X[~source]] if apart else [X]
    return Split(np.vstack([zscore(part, flag) for part in parts]), y, source, source)


SLIPS = [
    *domain_tasks(SURF, (), partial(_slip, flag=0), "divisor n - 1"),
    *domain_tasks(SURF, (), partial(_slip, by_sum=False), "rows not divided by their sums"),
    *domain_tasks(SURF, (), partial(_slip, apart=False), "one z-score for both domains"),
]
TABLES = [
    *(oracle.table() for oracle in oracles().values()),
    *MAIN,
    Table("departures", standard(SURF), DEPARTURES),
    Table("preprocessing", Protocol("slips", SLIPS), [NN, JDA]),
]

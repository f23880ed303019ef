"""The runs: a few labels of each class in the source, three in the target, the rest scored.

The paper states the label counts and the 20 trials. We infer the rest and fixed it before the first
run: every row of both domains shapes the subspaces, and each method has its default parameters.
"""

from functools import partial

import numpy as np

from transduct import baselines
from transduct.datasets import load_task
from transduct.experiments.protocol import Method, Protocol, Published, Split, Table
from transduct.experiments.protocols.domains import BUNDLED, SURF, domain_tasks


def load_split(family: str, task: str, seed: int, source_labels: bool = True) -> Split:
    """Label 3 target rows of each class, and 20 (Amazon) or 8 source rows of each."""
    X, y, source = load_task(family, task)
    rng, labeled = np.random.default_rng(seed), np.zeros(len(y), dtype=bool)
    in_source = (20 if task.startswith("A") else 8) if source_labels else 0
    for rows, count in ((~source, 3), (source, in_source)):
        for label in np.unique(y):
            labeled[rng.permutation(np.flatnonzero(rows & (y == label)))[:count]] = True
    return Split(X, y, labeled, source)


method = partial(Method, slack=0.4)
SVM = method("SVM", baselines.SVM(kernel="linear"))
SGF = method("SGF", baselines.SGF(semi_supervised=True))
GFK = method("GFK", baselines.GFK())
#: These two end in an SVM, as in their own papers.
SA = method("SubspaceAlignment", baselines.SubspaceAlignment(estimator=SVM.estimator))
CORAL = method("CORAL", baselines.CORAL(estimator=SVM.estimator))
#: The methods with a published figure, under the paper's names.
PRINTED = {"SVM": SVM, "SGF": SGF, "GFK": GFK, "SA": SA, "CORAL": CORAL}
#: One other reading of each method, added to explain the misses. No verdict rests on these.
VARIANTS = [
    SGF.vary("unsupervised", semi_supervised=False),
    GFK.vary("10 dimensions", n_components=10),
    SA.vary("1-NN", estimator=None),
    CORAL.vary("1-NN", estimator=None),
]
_OTHERS = ("NearestNeighbor", "SymML", "AsymML", "MICBCPSD", "DDR", "DLID", "DDC")
OTHERS = [method(name, getattr(baselines, name)(), slack=2) for name in _OTHERS]

METHODS = list(PRINTED.values())
PUBLISHED = [Published("liu2020_hca", {"method": name}, m.name) for name, m in PRINTED.items()]
PROTOCOL = Protocol("liu2020", domain_tasks(SURF, (), load_split, n_splits=20), published=PUBLISHED)
MAIN = Table("SURF", PROTOCOL, METHODS + VARIANTS, quick=["D->W"], rivals=[m.name for m in METHODS])
_TARGET_ONLY = domain_tasks(
    SURF, (), partial(load_split, source_labels=False), "target labels only"
)
_DIGITS = Protocol("bundled", domain_tasks(BUNDLED, (), load_split))
TABLES = [
    MAIN,
    Table("SURF", Protocol("target only", _TARGET_ONLY), [SVM], n_seeds=20, quick=["D->W"]),
    Table("others", PROTOCOL, OTHERS, n_seeds=3),
    Table("digits", _DIGITS, METHODS, quick=["sharp->blurred"]),
]

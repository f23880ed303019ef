"""SpaceAdjustment and the baselines that came with it."""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from harness import Case
from transduct import SpaceAdjustment
from transduct.baselines import ASVM, ATDK, CDSVM, MMDE
from transduct.experiments.experiment import fit_and_score
from transduct.experiments.protocols.azimifar.splits import one_draw


def fitting(make, task, step=1):
    def side():
        X, y, labeled, source = (v[::step] for v in one_draw(task, 30, 0)[:4])

        def work():
            model = make()
            outcome = fit_and_score(model, X, y, labeled, sample_domain=np.where(source, 1, -1))
            if getattr(model, "solver", None) == "auto":  # ours must be feasible, and proved good
                assert model.constraint_residual_ < 1e-9 and model.duality_gap_ <= 1e-3
            return outcome["score"]

        return work

    return side


def neighbors_and_svc():
    """What comes before and after the SDP: each row's neighbours, the components and an SVM."""
    X, y, labeled = one_draw("Mushroom", 30, 0)[:3]

    def work():
        NearestNeighbors(algorithm="brute").fit(X).kneighbors()
        Z = PCA(min(100, X.shape[1])).fit_transform(X)
        return 100 * np.mean((SVC().fit(Z[labeled], y[labeled]).predict(Z) == y)[~labeled])

    return work


def two_svcs():
    """The least that a scikit-learn version of these methods would do."""
    X, y, labeled, source = one_draw("C->A", 30, 0)[:4]

    def work():
        SVC().fit(X[source], y[source]).predict(X[~source])
        guess = SVC().fit(X[labeled & ~source], y[labeled & ~source]).predict(X)
        return 100 * np.mean(guess[~labeled] == y[~labeled])

    return work


CASES = [
    *(
        Case(
            make.__name__,
            f"two Gaussians, {400 // step} rows, as printed",
            fitting(make.as_printed, "two Gaussians", step),
            "cvxpy with SCS, for at most 20,000 steps",
            fitting(partial(make.as_printed, solver="literal"), "two Gaussians", step),
            100,
        )
        for make, step in ((SpaceAdjustment, 4), (MMDE, 8))
    ),
    Case(
        "SpaceAdjustment",
        "Mushroom, 8,124 rows",
        fitting(SpaceAdjustment, "Mushroom"),
        "scikit-learn's neighbours, PCA and one SVC, with no SDP",
        neighbors_and_svc,
        2 / 3,
        memory_goal=2,
    ),
    *(
        Case(
            make.__name__,
            "Office-Caltech C->A",
            fitting(make, "C->A"),
            "scikit-learn's SVC, trained on each domain and applied to the target",
            two_svcs,
            2,
        )
        for make in (ASVM, CDSVM, ATDK)
    ),
]

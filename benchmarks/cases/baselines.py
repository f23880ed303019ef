"""The classic domain adaptation methods, beside skada or their literal routes."""

from functools import partial

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from harness import Case, fitting
from transduct import baselines as ours
from transduct.datasets import load_task
from transduct.matlab import normr

caltech_amazon = partial(load_task, "office_caltech_surf", "C->A")
C_A = "Office-Caltech C->A"


def hundred_thousand():
    """The 1-NN search costs source times target rows, so the source is the smaller part."""
    rng = np.random.default_rng(0)
    y, source = rng.integers(10, size=100_000), np.arange(100_000) < 2000
    X = rng.normal(size=(100_000, 100))
    X += 0.5 * rng.normal(size=(10, 100))[y]
    X[~source] += 0.3
    return X, y, source


def peer(adapter, unit_rows=False, **parameters):
    """Time one of skada's adapters, then scikit-learn's 1-NN or, given weights, its SVM."""

    def side():
        import skada

        X, y, source = caltech_amazon()
        X, domain = normr(X) if unit_rows else X, np.where(source, 1, -2)

        def work():
            model = getattr(skada, adapter)(**parameters)
            if "Reweight" in adapter:
                model.fit(X, sample_domain=domain)
                weights = model.compute_weights(X, sample_domain=domain)[source]
                Z, final = X, SVC().fit(X[source], y[source], sample_weight=weights)
            else:
                Z = model.fit_transform(X, np.where(source, y, -1), sample_domain=domain)
                final = KNeighborsClassifier(1).fit(Z[source], y[source])
            return 100 * final.score(Z[~source], y[~source])

        return work

    return side


def scikit_learn_nearest():
    X, y, source = caltech_amazon()
    model = KNeighborsClassifier(1, algorithm="brute")
    return lambda: 100 * model.fit(X[source], y[source]).score(X, y, sample_weight=~source)


def floor(*steps):
    """Time the bare BLAS and LAPACK calls of these steps on C->A."""

    def side():
        X, _, source = caltech_amazon()

        def work():
            for step in steps:
                step(X, X[source], X[~source])

        return work

    return side


def two_eigh(k):
    """Both domains' ``k`` principal directions. For a few, ARPACK is faster than LAPACK."""
    from scipy.linalg import eigh
    from scipy.sparse.linalg import eigsh

    def step(X, Xs, Xt):
        for rows in (Xs, Xt):
            if k <= 40:
                eigsh(rows.T @ rows, k, which="LA")
            else:
                eigh(rows.T @ rows, subset_by_index=(800 - k, 799), check_finite=False)

    return step


def kernel_system(columns, passes):
    """The kernel, its LU factors, and a solve and a product in each pass that our fit needs."""
    from scipy.linalg import lu_factor, lu_solve

    def step(X, Xs, Xt):
        U = normr(X[:, :columns])
        K = np.exp(U @ U.T)
        lu = lu_factor(K.T, check_finite=False)
        for _ in range(passes):
            lu_solve(lu, U[:, :11], check_finite=False).T @ K

    return step


def recolor(X, Xs, Xt):
    """Two covariances and their eigenvectors, four products, and the 1-NN search's one."""
    V, W = (np.linalg.eigh(rows.T @ rows)[1] for rows in (Xs, Xt))
    Xt @ (Xs @ V @ V.T @ W @ W.T).T


def case(method, against, other, goal, **parameters):
    model = partial(getattr(ours, method), **parameters)
    return Case(method, C_A, fitting(model, caltech_amazon), against, other, goal)


literal_jda = fitting(partial(ours.JDA, solver="literal"), caltech_amazon)
linear = {"kernel": "linear", "unit_rows": True}
BARE = "bare BLAS and LAPACK"

CASES = [
    case(
        "TCA",
        "skada",
        peer("TransferComponentAnalysisAdapter", n_components=30, mu=1, **linear),
        20,
    ),
    case(
        "TJM",
        "skada",
        peer("TransferJointMatchingAdapter", n_components=20, tradeoff=1, **linear),
        2,
    ),
    case("JDA", "the literal route", literal_jda, 8),
    case("SubspaceAlignment", "skada", peer("SubspaceAlignmentAdapter", n_components=80), 2),
    case("SubspaceAlignment", BARE, floor(two_eigh(80)), 2 / 3),
    case("CORAL", "skada", peer("CORALAdapter"), 2),
    case("CORAL", BARE, floor(recolor), 2 / 3),
    case("KMM", "skada", peer("KMMReweightAdapter"), 2),
    case(
        "KLIEP",
        "skada",
        peer("KLIEPReweightAdapter", gamma="scale", random_state=0),
        2,
        random_state=0,
    ),
    case("GFK", BARE, floor(two_eigh(20)), 2 / 3),
    case("ARRLS", BARE, floor(kernel_system(800, 7)), 2 / 3),
    case("MEDA", BARE, floor(two_eigh(20), kernel_system(40, 6)), 2 / 3),
    case("NearestNeighbor", "scikit-learn's BLAS search", scikit_learn_nearest, 2),
    *(
        Case(name, "100,000 x 100", fitting(getattr(ours, name), hundred_thousand), memory_goal=1)
        for name in ("TCA", "JDA")
    ),
]

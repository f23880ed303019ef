"""JTELM and the other extreme learning machines."""

from functools import cache, partial

import numpy as np
from scipy import linalg

from harness import Case, fitting
from transduct import JTELM
from transduct.baselines import AELM, DAELM, ELM, SSELM, TELMOWA, CdELM
from transduct.datasets import load_task

digits = partial(load_task, "usps_mnist", "USPS->MNIST")
ten_rounds = partial(JTELM, 0.003, alpha=3, max_iter=10, tol=0)  # these digits need more than ten
S, T, D, L, C = 1800, 2000, 256, 1000, 10


def many_rows():
    """Ten overlapping Gaussian classes in 100 columns; the second half is shifted."""
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=200_000)
    X = rng.normal(size=(200_000, 100))
    X += 0.3 * rng.normal(size=(10, 100))[y]
    X[100_000:] += 0.3 * rng.normal(size=100)
    return X, y, np.arange(200_000) < 100_000


def bare(products=(), grams=(), factorisations=1):
    """The hidden layer on all rows, then products (m, k, n), Gram matrices and Cholesky factors.

    A Gram matrix (k, n) is A'A for an A of that shape.
    """

    def side():
        draw = cache(np.random.default_rng(0).random)
        X, W = draw((S + T, D)), draw((D, L)) - 0.5
        pairs = [(draw((m, k)), draw((k, n))) for m, k, n in products]
        tall, G = [draw(shape) for shape in grams], np.eye(L) + 1.0

        def work():
            H = X @ W
            np.tanh(H, out=H)
            for A, B in [*pairs, *((A.T, A) for A in tall)]:
                A @ B
            for _ in range(factorisations):
                linalg.cho_factor(G.T, lower=True, check_finite=False)

        return work

    return side


def kernel_ridge():
    from sklearn.kernel_ridge import KernelRidge

    X, y, source = digits()
    classes = np.unique(y)

    def work():
        peer = KernelRidge(1.0, kernel="rbf", gamma=1.0)
        peer.fit(X[source], 2.0 * (y[source, None] == classes) - 1)
        return 100 * np.mean(classes[peer.predict(X).argmax(axis=1)][~source] == y[~source])

    return work


def kernel_floor():
    """The kernel among the source rows and from the target to them, and one Cholesky factor."""
    X, _, source = digits()
    Xs, Xt = X[source], X[~source]

    def work():
        K = np.exp(Xs @ Xs.T)
        K[np.diag_indices(S)] += 1
        np.exp(Xt @ Xs.T)
        linalg.cho_factor(K.T, lower=True, overwrite_a=True, check_finite=False)

    return work


kernel_elm = fitting(partial(ELM, 1.0, kernel="rbf", gamma=1.0), digits)
SCORES = (S + T, L, C)
FLOORS = {
    "ELM": (ELM, bare([SCORES], [(S, L)])),
    "SSELM": (SSELM, bare([SCORES], [(S, L), (S + T, L), (D, S + T)])),
    "DAELM": (partial(DAELM, "target"), bare([SCORES], [(S, L), (T, L)], 2)),
    "TELMOWA": (TELMOWA, bare([SCORES], [(S, L)], 2)),
    "CdELM": (CdELM, bare([SCORES] * 20, [(S, L), (T, L), (D, T)])),
    "AELM": (
        AELM,
        bare(
            [(L, S, D), (S + T, L, D), (S + T, L, S), (S + T, S, 2 * D), (S, D, L)],
            [(S, L)],
        ),
    ),
}
DATA = "USPS->MNIST"
CASES = [
    Case(
        "JTELM", DATA, fitting(ten_rounds, digits), "one plain ELM", fitting(ELM, digits), 1 / 2.5
    ),
    Case(
        "JTELM",
        DATA,
        fitting(ten_rounds, digits),
        "the literal route",
        fitting(partial(ten_rounds, solver="literal"), digits),
        4,
    ),
    Case("JTELM", "200,000 rows", fitting(JTELM, many_rows), memory_goal=2),
    Case("ELM, kernel form", DATA, kernel_elm, "scikit-learn's KernelRidge", kernel_ridge, 2),
    Case("ELM, kernel form", DATA, kernel_elm, "its bare BLAS calls", kernel_floor, 2 / 3),
    *(
        Case(name, DATA, fitting(model, digits), "its bare BLAS calls", floor, 2 / 3)
        for name, (model, floor) in FLOORS.items()
    ),
]

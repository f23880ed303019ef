"""SMO, ManifoldMKL and the graph baselines."""

from functools import partial

import numpy as np
from scipy import linalg
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from harness import Case, allow_lamda_ssl, fitting
from transduct import ManifoldMKL
from transduct.baselines import GMKL, LDS, SVM, HarmonicFunction, LapRLS, LapSVM
from transduct.blocks.graphs import knn_graph
from transduct.blocks.kernels import make_kernel
from transduct.datasets import load_sslbook
from transduct.solvers.dual import svm_dual
from transduct.solvers.smo import smo

digit1 = partial(load_sslbook, "digit1")


def dual_side(solve):
    def side():
        X, y, _ = load_sslbook("g241c")
        K = make_kernel(X, "rbf", "mean")(X)
        dual = svm_dual(K[:1000, :1000].copy(), y[:1000].astype(float), 1.0)

        def work():
            a, b = solve(dual)
            return 100 * np.mean(np.sign(K[1000:, :1000] @ a + b) == y[1000:])

        return work

    return side


def clarabel(dual):
    import cvxpy as cp

    a = cp.Variable(len(dual.zeta))
    balance = cp.sum(a) == 0
    gain = cp.Maximize(dual.zeta @ a - cp.quad_form(a, cp.psd_wrap(dual.K)) / 2)
    cp.Problem(gain, [balance, a >= dual.lower, a <= dual.upper]).solve(cp.CLARABEL)
    return a.value, balance.dual_value


def lamda_lapsvm():
    """The problem that LapSVM() solves, in LAMDA-SSL's scaling."""
    allow_lamda_ssl()
    from LAMDA_SSL.Algorithm.Classification.LapSVM import LapSVM as Peer

    X, y, labeled = digit1()
    gamma, n, scale = make_kernel(X, "rbf", "mean").gamma, len(y), 10 * labeled.sum()

    def work():
        model = Peer(
            distance_function=lambda X, _: knn_graph(X, 7).toarray(),
            kernel_function="rbf",
            gamma_k=gamma,
            gamma_A=0.5 / scale,
            gamma_I=5 * n / scale,
        )
        model.fit(X[labeled], y[labeled], X[~labeled])
        return 100 * np.mean(model.predict(X[~labeled]) == y[~labeled])

    return work


def graphlearning_laplace():
    import graphlearning as gl

    X, y, labeled = digit1()
    classes = (y > 0).astype(int)

    def work():
        neighbors = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X)[::-1]
        model = gl.ssl.laplace(gl.weightmatrix.knn(None, 10, knn_data=neighbors))
        predicted = model.fit_predict(np.flatnonzero(labeled), classes[labeled])
        return 100 * np.mean((predicted == classes)[~labeled])

    return work


def mklpy_easymkl():
    import torch
    from MKLpy.algorithms import EasyMKL
    from MKLpy.metrics.pairwise import rbf_kernel

    X, y, labeled = half_labeled_g241c()
    gamma = make_kernel(X, "rbf", "mean").gamma
    train, test = torch.tensor(X[labeled]), torch.tensor(X[~labeled])

    def bank(rows):
        return [rbf_kernel(rows, train, gamma=gamma / w) for w in (1 / 16, 1 / 4, 1, 4)]

    def work():
        model = EasyMKL(lam=0.1).fit(bank(train), y[labeled])
        return 100 * np.mean(np.asarray(model.predict(bank(test))) == y[~labeled])

    return work


def half_labeled_g241c():
    X, y, _ = load_sslbook("g241c")
    return X, y, np.arange(len(y)) < 750


def supervised(make_model, load):
    def side():
        X, y, labeled = load()
        return lambda: (
            100 * make_model().fit(X[labeled], y[labeled]).score(X[~labeled], y[~labeled])
        )

    return side


def lds_floor():
    X = digit1()[0]
    return lambda: linalg.eigh(X @ X.T, driver="evd") and None


def gmkl_floor():
    """The random features of every row under every kernel."""
    X = digit1()[0]
    psi = np.random.default_rng(0).normal(size=(X.shape[1], 500)) / np.sqrt(X.var(axis=0).sum())

    def work():
        angles = X @ psi
        for scale in (0.5, 1, 2, 4):
            np.sin(scale * angles), np.cos(scale * angles)

    return work


CASES = [
    Case("LapSVM", "Digit1", fitting(LapSVM, digit1), "LAMDA-SSL", lamda_lapsvm, 2),
    Case(
        "LapRLS",
        "Digit1",
        fitting(LapRLS, digit1),
        "the literal route",
        fitting(partial(LapRLS, solver="literal"), digit1),
        2,
    ),
    Case(
        "HarmonicFunction",
        "Digit1",
        fitting(HarmonicFunction, digit1),
        "graphlearning, given scikit-learn's neighbours",
        graphlearning_laplace,
        2,
    ),
    Case(
        "ManifoldMKL(r_I=0)",
        "g241c, 750 labels",
        fitting(partial(ManifoldMKL, r_I=0, linear=False), half_labeled_g241c),
        "MKLpy's EasyMKL",
        mklpy_easymkl,
        2,
    ),
    Case(
        "SVM",
        "g241c, 750 labels",
        fitting(SVM, half_labeled_g241c),
        "scikit-learn",
        supervised(SVC, half_labeled_g241c),
        2,
    ),
    Case("LDS", "Digit1", fitting(LDS, digit1), "bare LAPACK (one eigh)", lds_floor, 2 / 3),
    Case("GMKL", "Digit1", fitting(GMKL, digit1), "its bare random features", gmkl_floor, 2 / 3),
    Case("SMO", "1,000 variables", dual_side(smo), "cvxpy with Clarabel", dual_side(clarabel), 30),
    Case(
        "ManifoldMKL",
        "Digit1",
        fitting(ManifoldMKL, digit1),
        "the literal route",
        fitting(partial(ManifoldMKL, solver="literal"), digit1),
        3,
    ),
]

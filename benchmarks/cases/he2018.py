"""DAESVM, the exemplar baselines and LSSA."""

from functools import partial

import numpy as np
from scipy import linalg
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from harness import Case, fitting
from transduct import DAESVM
from transduct.baselines import LRESVM, LSSA, ExemplarSVM
from transduct.blocks.kernels import Kernel
from transduct.datasets.domains import load_task
from transduct.papers.daesvm import equations as eq
from transduct.papers.daesvm.estimator import algorithm_1, svm_labels, wide_gamma
from transduct.papers.daesvm.literal import LiteralRoute

a_to_c = partial(load_task, "office_caltech_surf", "A->C")
AMAZON_ROWS = 958


def literal_rounds():
    """Train ten exemplars, evenly spaced. What all exemplars share is built beforehand, untimed."""
    X, y, source = a_to_c()
    model, kernel = DAESVM(), Kernel("rbf", wide_gamma(X))
    route = LiteralRoute(kernel, X)
    guesses = svm_labels(route.plain_svm, kernel, X, X[source], y[source] - 1)
    labels, p = (
        np.where(source, y - 1, guesses),
        model._parameters(route.spectrum, np.where(source, y - 1, -1)),
    )

    def work():
        for i in np.linspace(0, AMAZON_ROWS - 1, 10).astype(int):
            algorithm_1(route, p, model._exemplar(i, labels, ~source), model.max_iter, model.tol)

    return work


def one_peer_for_each_exemplar(kernelised):
    """Fit scikit-learn's SVC or logistic regression for every source row, and score the target."""

    def side():
        X, y, source = a_to_c()
        ys = y[source]

        def work():
            if kernelised:
                Z = rbf_kernel(X, X[source], gamma=1 / X.var(axis=0).sum())
            else:
                Z = np.column_stack([X / np.sqrt(X[source].var(axis=0).sum()), np.ones(len(X))])
            W, b, costs = np.zeros((Z.shape[1], len(ys))), np.zeros(len(ys)), {1: 10, 0: 0.1}
            for i in range(len(ys)):
                rows = np.append(i, np.flatnonzero(ys != ys[i]))
                positive = (rows == i).astype(int)
                if kernelised:
                    svm = SVC(kernel="precomputed", class_weight=costs, tol=1e-4)
                    svm.fit(Z[np.ix_(rows, rows)], positive)
                    W[rows[svm.support_], i], b[i] = svm.dual_coef_[0], svm.intercept_[0]
                else:
                    peer = LogisticRegression(C=5, class_weight=costs, fit_intercept=False)
                    W[:, i] = peer.fit(Z[rows], positive).coef_[0]
            F = Z @ W + b
            F = (F - F.mean(axis=0)) / F.std(axis=0) if kernelised else F
            scores = eq.class_scores(expit(F[~source]), ys - 1, 5)
            return 100 * np.mean(scores.argmax(axis=1) + 1 == y[~source])

        return work

    return side


def lssa_floor():
    """The distances, ten Gaussians of them, and the two domains' leading eigenvectors."""
    X, _, source = a_to_c()

    def work():
        P = X @ X.T / -1e4
        K = [np.exp(P) for _ in range(10)][-1]
        for rows in (K[source], K[~source]):
            linalg.eigh(rows @ rows.T, subset_by_index=(len(rows) - 80, len(rows) - 1))

    return work


CASES = [
    Case(
        "DAESVM",
        "SURF A->C",
        fitting(DAESVM, a_to_c),
        f"the literal route, timed on 10 exemplars and scaled to {AMAZON_ROWS}",
        literal_rounds,
        goal=200,
        memory_goal=2,
        other_scale=AMAZON_ROWS / 10,
    ),
    Case(
        "ExemplarSVM",
        "SURF A->C",
        fitting(ExemplarSVM, a_to_c),
        "scikit-learn's SVC for each exemplar",
        one_peer_for_each_exemplar(kernelised=True),
        2,
    ),
    Case(
        "LRESVM",
        "SURF A->C",
        fitting(LRESVM, a_to_c),
        "scikit-learn's logistic regression for each exemplar, without the nuclear norm",
        one_peer_for_each_exemplar(kernelised=False),
        2,
    ),
    Case("LSSA", "SURF A->C", fitting(LSSA, a_to_c), "its bare BLAS calls", lssa_floor, 2 / 3),
]

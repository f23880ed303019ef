"""pin-TSVM, TSVM and Ramp-TSVM. The peer comes from `pip install --no-deps semisupervised`."""

import warnings
from functools import partial

import numpy as np
from scipy import optimize
from sklearn.linear_model import SGDClassifier

from harness import Case, allow_lamda_ssl, fitting
from transduct import PinTSVM
from transduct.baselines import TSVM, RampTSVM
from transduct.datasets import draw_labeled, hide_labels, load_sslbook, load_table
from transduct.matlab import zscore

g241c = partial(load_sslbook, "g241c")
primal = partial(PinTSVM, formulation="primal")
switching = partial(TSVM, algorithm="switching")


def semisupervised():
    # It needs shims for what `from numpy import *` and L-BFGS-B have since changed.
    minimize = optimize.fmin_l_bfgs_b
    optimize.fmin_l_bfgs_b = lambda *args, iprint, **options: minimize(*args, **options)
    from semisupervised import S3VM, qns3vm

    qns3vm.mat, qns3vm.min, qns3vm.max = np.asmatrix, min, max
    warnings.simplefilter("ignore")  # importing it turns them back on
    X, y, labeled = g241c()

    def work():
        model = S3VM(kernel="linear", C=1.0, probability=False)
        model.fit(X, np.where(labeled, (y + 1) // 2, -1))
        return 100 * np.mean(model.predict(X[~labeled]) == (y[~labeled] > 0))

    return work


def lamda_tsvm():
    allow_lamda_ssl()
    from LAMDA_SSL.Algorithm.Classification.TSVM import TSVM as Peer

    X, y, labeled = g241c()

    def work():
        model = Peer().fit(X[labeled], y[labeled], X[~labeled])
        return 100 * np.mean(model.predict() == y[~labeled])

    return work


def spambase():
    X, y = load_table("spambase")
    return zscore(X), y, draw_labeled(y, round(0.55 * len(y)), 0)


def cover_type_sized():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(581_012, 54))
    y = (X @ rng.normal(size=54) + 4 * rng.normal(size=len(X)) > 0).astype(int)
    return X, y, rng.random(len(X)) < 0.55


def sgd_classifier():
    """Take as many steps as pin-TSVM does, rounded down to whole epochs."""
    X, y, labeled = cover_type_sized()
    steps = primal().fit(X, hide_labels(y, labeled)).n_updates_
    model = SGDClassifier(max_iter=steps // labeled.sum(), tol=None, random_state=0)
    train, test = (X[labeled], y[labeled]), (X[~labeled], y[~labeled])
    return lambda: 100 * model.fit(*train).score(*test)


PEER = "S3VM of semisupervised"
CASES = [
    Case("TSVM", "g241c", fitting(TSVM, g241c), "LAMDA-SSL", lamda_tsvm, 2),
    Case("TSVM, label switching", "g241c", fitting(switching, g241c), "LAMDA-SSL", lamda_tsvm, 2),
    Case("TSVM, label switching", "Spambase", fitting(switching, spambase)),
    Case("TSVM (C=3)", "g241c", fitting(partial(TSVM, C=3), g241c), PEER, semisupervised, 10),
    Case(
        "RampTSVM (C=3)", "g241c", fitting(partial(RampTSVM, C=3), g241c), PEER, semisupervised, 2
    ),
    Case(
        "PinTSVM, one round",
        "Spambase",
        fitting(partial(PinTSVM, max_iter=1), spambase),
        "the literal route",
        fitting(partial(PinTSVM, max_iter=1, solver="literal"), spambase),
        20,
    ),
    Case(
        "PinTSVM, primal",
        "581,012 x 54 synthetic rows",
        fitting(primal, cover_type_sized),
        "SGDClassifier, for as many updates",
        sgd_classifier,
        2,
        memory_goal=2,
    ),
]

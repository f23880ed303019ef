"""The transductive SVM of SVMlight: Joachims's (1999) search over the unlabelled rows' labels."""

import numpy as np

from transduct._types import Array
from transduct.papers.pin_tsvm import equations as eq
from transduct.papers.pin_tsvm.estimator import Result, Route, Theta

#: The unlabelled rows' cost starts at this share of its final value, and grows by this factor.
FIRST_COST, GROWTH = 1e-5, 1.5
#: A pair is switched only if it gains more than this, so that rounding cannot switch it back.
LEAST_GAIN = 1e-4


def pairs_to_switch(labels: Array, f: Array) -> Array:
    """Return the rows whose guessed ``labels`` should change, given their outputs ``f``.

    Exchanging the labels of a positive and a negative row lowers the objective if both have a
    positive slack and the slacks add up to more than 2. The largest slacks are paired first.
    """
    slack = 1 - labels * f
    order = np.argsort(-slack, kind="stable")
    positive, negative = (order[(labels[order] == sign) & (slack[order] > 0)] for sign in (1, -1))
    n_pairs = min(len(positive), len(negative))
    pairs = np.column_stack([positive[:n_pairs], negative[:n_pairs]])
    return pairs[slack[pairs].sum(axis=1) > 2 + LEAST_GAIN].ravel()


def svm_with_guesses(
    problem: eq.Problem, labels: Array, C_plus: float, C_minus: float
) -> eq.Problem:
    """Pose an ordinary SVM in which the unlabelled rows have these ``labels`` and costs."""
    l = problem.l
    return eq.Problem(
        rows=np.append(problem.rows[:l], problem.unlabeled),
        y=np.append(problem.y[:l], labels),
        C=np.append(problem.C[:l], np.where(labels > 0, C_plus, C_minus)),
        loss=eq.HINGE,
        unlabeled=np.zeros(0, dtype=int),
        balance=0.0,
    )


def switch_labels(
    route: Route[Theta], problem: eq.Problem, theta: Theta, C_star: float, max_iter: int
) -> Result:
    """Run Joachims's algorithm from ``theta``, which is the SVM of the labelled rows.

    At each cost there are at most ``max_iter`` rounds of training and switching.
    """
    # The rows that the SVM scores highest get the label +1. Switching keeps their number.
    u = len(problem.unlabeled)
    n_positive = round(u * (1 + problem.balance) / 2)
    labels = np.full(u, -1.0)
    labels[np.argsort(-theta.f[problem.unlabeled], kind="stable")[:n_positive]] = 1.0

    C_minus = FIRST_COST * C_star
    C_plus = min(C_minus * max(n_positive, 1) / max(u - n_positive, 1), C_star)
    history = []
    while True:
        for _ in range(max_iter):
            svm = svm_with_guesses(problem, labels, C_plus, C_minus)
            theta = route.minimize_bound(svm, np.zeros(len(svm.y)), theta)
            switched = pairs_to_switch(labels, theta.f[problem.unlabeled])
            if not len(switched):
                break
            labels[switched] *= -1
        history.append(eq.objective(svm, theta))
        if C_plus == C_minus == C_star:
            break
        C_plus, C_minus = min(GROWTH * C_plus, C_star), min(GROWTH * C_minus, C_star)
    return Result(theta, history, settled=not len(switched))

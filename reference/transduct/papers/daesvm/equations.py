"""The equations of He et al. (2018), reconstructed from its prose and from TCA.

They describe the SVM of one labelled row, its exemplar. ``K`` is the n x n Gaussian kernel matrix,
``H`` the centring matrix, and ``M`` the n x m map whose product ``KM`` holds the rows' new
features. ``y`` is +1 or -1, and the SVM's multipliers carry those signs: ``a = y * alpha``.
``labels`` has each row's class or guessed class (pseudo-label), and ``target`` marks the target.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from transduct._types import Array

#: The sign of the SVM's term in the step for M. The paper's is "joint".
SIGNS = {"joint": 1.0, "saddle": -1.0}
#: An eigenvalue below this share of the largest is rounding error.
ROUNDING = 1e-12


class Parameters(NamedTuple):
    """The input of Algorithm 1, and one of ``SIGNS``."""

    m: int  # the number of new features
    C1: float  # the cost of a positive's slack
    C2: float  # the cost of a negative's slack
    lam: float  # the weight of the distance between the domains
    mu: float  # the weight of M's squared size
    sign: float


class Exemplar(NamedTuple):
    """The ``rows`` of one exemplar's kernel matrix, their signs ``y`` and the MMD vector ``v``."""

    rows: Array
    y: Array
    v: Array


class Machine(NamedTuple):
    """A solved SVM: its multipliers ``a``, its weights ``w``, and the value of problem (12)."""

    a: Array
    w: Array
    objective: float


def own_rows(i: int, labels: Array, target: Array) -> Array:
    """List the rows of the kernel matrix (6): exemplar ``i``, its source negatives, the target."""
    others = np.flatnonzero(target | (labels != labels[i]))
    return np.append(i, others[others != i])


def label_vector(i: int, labels: Array, may_be_positive: Array | bool = False) -> Array:
    """Return the diagonal y of the label matrix (11) for the exemplar in row ``i``.

    It is +1 on the exemplar, and -1 on the rows with another label or pseudo-label. Of the rows
    with the exemplar's label, those that ``may_be_positive`` get +1: in the paper, the target's.
    The rest get 0, and take no part in the SVM.
    """
    y = np.where(labels == labels[i], np.where(may_be_positive, 1.0, 0.0), -1.0)
    y[i] = 1.0
    return y


def mmd_vector(i: int, labels: Array, target: Array) -> Array:
    r"""Return the vector :math:`v` of the coefficient matrix :math:`vv^\top`, equation (7).

    :math:`v^\top KM` adds two differences from the target's mean: that of the exemplar ``i``, and
    that of its source negatives' mean. Its length is their maximum mean discrepancy (MMD).
    """
    v = np.zeros(len(labels))
    negatives = ~target & (labels != labels[i])
    if negatives.any() and target.any():
        v[negatives] = 1 / negatives.sum()
        v[target] = -2 / target.sum()
        v[i] += 1
    return v


def scatter_matrix(K: Array) -> Array:
    """Return KHK. Multiplying by H subtracts each column's mean."""
    HK = K - K.mean(axis=0)
    return HK.T @ HK


def transformation(p: Parameters, KHK: Array, Kv: Array, Ka: Array, a: Array) -> Array:
    r"""Find the best M for fixed multipliers, problem (14).

    Its columns are the m leading eigenvectors of :math:`A^{-1} KHK`, scaled to
    :math:`M^\top KHK M = I`, where

    .. math:: A = \mu I + \lambda Kvv^\top K \pm \tfrac12 Kaa^\top K

    Notes
    -----
    With the minus sign :math:`A` can be indefinite. Adding :math:`\tfrac12 \|a\|^2 KHK` makes it
    definite, and changes the objective only by a constant, since M meets the constraint.
    """
    A = p.mu * np.eye(len(KHK)) + p.lam * np.outer(Kv, Kv) + p.sign / 2 * np.outer(Ka, Ka)
    if p.sign < 0:
        A += (a @ a / 2) * KHK
    eigenvalues, eigenvectors = linalg.eigh(KHK, A)
    leading = np.argsort(-eigenvalues)[: p.m]
    leading = leading[eigenvalues[leading] > ROUNDING * eigenvalues.max()]  # K's rank may be low
    return eigenvectors[:, leading] / np.sqrt(eigenvalues[leading])


def adapted_kernel(KM: Array, n: int) -> Array:
    r"""Return the SVM's kernel matrix among some of the n rows, from those rows of KM.

    .. math:: \tilde K = \tfrac nm K M M^\top K

    The constraint on M makes a row's squared length about m/n, which the factor undoes.
    """
    return n / KM.shape[1] * (KM @ KM.T)


def machine(p: Parameters, M: Array, vKM: Array, aKM: Array, a: Array) -> Machine:
    r"""Return the weights w, for which the SVM's outputs are Kw + b, and evaluate problem (12).

    .. math:: w = \tfrac nm M M^\top K a

    .. math:: \pm \bigl(\tfrac12 a^\top \tilde K a - \mathbf 1^\top \alpha\bigr)
              + \tfrac nm \bigl(\lambda \|M^\top K v\|^2 + \mu \|M\|^2\bigr)

    ``vKM`` and ``aKM`` are the products :math:`v^\top KM` and :math:`a^\top KM`.
    """
    n, m = len(a), M.shape[1]
    w = n / m * (M @ aKM)
    dual = n / m * (aKM @ aKM) / 2 - np.abs(a).sum()
    adaptation = n / m * (p.lam * (vKM @ vKM) + p.mu * np.linalg.norm(M) ** 2)
    return Machine(a, w, float(p.sign * dual + adaptation))


def svm_tolerance(C1: float) -> float:
    """Return LIBSVM's ``-e``. An exemplar's outputs spread in proportion to a small C1."""
    return 1e-6 * min(C1, 1.0)


def least_spread(C1: float) -> float:
    """Return the standard deviation below which an SVM's outputs are taken to say nothing."""
    return 1e-2 * min(C1, 1.0)


def class_scores(P: Array, classes: Array, n_top: int, pooling: str = "mean") -> Array:
    """Give each class the sum or mean of its ``n_top`` largest probabilities: Algorithm 2.

    ``P`` has a column for each exemplar, and ``classes`` has that exemplar's class number.
    The paper's sum ranks the classes as the mean does, unless one has under ``n_top`` exemplars.
    """
    pool = np.sum if pooling == "sum" else np.mean
    best = [np.sort(P[:, classes == c], axis=1)[:, -n_top:] for c in range(classes.max() + 1)]
    return np.column_stack([pool(top, axis=1) for top in best])

"""Whether the target rows differ from the source rows, and how."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse
from sklearn.preprocessing import StandardScaler

from transduct._types import Array, Matrix
from transduct.blocks.kernels import make_kernel
from transduct.blocks.labels import one_hot
from transduct.scale.search import search_neighbors
from transduct.selection.auto.views import stack

#: A gap of more than this many standard errors is taken as real.
_SIGNIFICANT = 5.0
_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Gap:
    """The squared MMD between the target and the nearest mixture of the source's classes.

    ``size`` is that as a share of the variance within groups, and ``z`` is in standard errors.
    """

    size: float = 0.0
    z: float = 0.0

    @property
    def real(self) -> bool:
        return self.z > _SIGNIFICANT


def unexplained_gap(source: Matrix, y: Array, target: Matrix) -> Gap:
    r"""Measure the part of the shift that no change of the class proportions explains.

    .. math:: \min_{\pi \ge 0,\; \sum \pi_j = 1} \Big\| \mu_t - \sum_j \pi_j \mu_j \Big\|^2

    The :math:`\mu` are the means of the target and of each class in the Gaussian kernel's space.
    Their sampling noise is subtracted, so the result is near 0 if only the proportions change.
    """
    if min(len(y), target.shape[0]) < _FEWEST_ROWS:
        return Gap()
    X = stack(source, target)
    K = make_kernel(X, "rbf", "scale")(X)
    y = np.unique(y, return_inverse=True)[1]
    groups = np.append(y, np.full(target.shape[0], y.max() + 1))
    counts = np.bincount(groups)
    averaging = one_hot(groups, len(counts)) / counts
    to_means = K @ averaging
    means = averaging.T @ to_means

    differences = np.vstack([np.eye(len(counts) - 1), -np.ones(len(counts) - 1)])
    values, vectors = np.linalg.eigh(differences.T @ means @ differences)
    root = np.vstack([(vectors * np.sqrt(values.clip(0))).T, np.ones(len(values))])
    pi = optimize.nnls(root, np.eye(len(root))[-1])[0]
    weights = differences @ (pi / pi.sum())

    K -= to_means[:, groups]  # centre each row on its own group's mean, on both sides
    K -= (to_means.T - means[:, groups])[groups]
    within = K.diagonal().copy()
    np.fill_diagonal(K, 0)
    pooled = within.sum() / (len(K) - len(counts))
    variances = np.where(counts > 1, np.bincount(groups, within) / (counts - 1).clip(1), pooled)
    gap = weights @ means @ weights - weights**2 @ (variances / counts)
    noise = (weights / counts)[groups] ** 2
    error = np.sqrt(2 * noise @ np.square(K, out=K) @ noise)
    return Gap(float(gap / pooled), float(gap / error)) if error > 1e-12 else Gap()


def whole_gap(source: Matrix, target: Matrix) -> Gap:
    """Measure the whole shift, with that of the class proportions."""
    return unexplained_gap(source, np.zeros(source.shape[0], dtype=int), target)


def find_offset(source: Matrix, y: Array, target: Matrix) -> Array | None:
    """Return the step from the source to a target that lies away from it but has its shape."""
    if sparse.issparse(source) or min(len(source), len(target)) < _FEWEST_ROWS:
        return None
    offset, scaler = target.mean(axis=0) - source.mean(axis=0), StandardScaler().fit(source)
    S, T, moved = map(scaler.transform, (source, target, target - offset))
    before, after = (np.median(search_neighbors(Z, 1, S)[1]) for Z in (T, moved))
    if before <= 2 * after or not (gap := unexplained_gap(S, y, T)).real:
        return None
    left = unexplained_gap(S, y, moved)
    return offset if not left.real and left.size < 0.05 * gap.size else None


def proportions_changed(held_out: Array, P: Array) -> bool:
    """Return whether the target's mean probabilities ``P`` are over 2 standard errors away."""
    variance = held_out.var(axis=0) * (1 / len(held_out) + 1 / len(P))
    return bool(np.mean((P.mean(axis=0) - held_out.mean(axis=0)) ** 2 / (variance + 1e-12)) > 4)


def reweigh(P: Array, ratios: Array) -> Array:
    """Apply Bayes' rule for classes that have become ``ratios`` times as common."""
    return P * ratios / (P @ ratios)[:, None]


def target_proportions(P: Array, prior: Array, caution: float) -> Array:
    r"""Estimate the target's class proportions by EM (Saerens, Latinne and Decaestecker 2002).

    .. math:: \pi \leftarrow \frac{\operatorname{mean}_i q_i + \kappa p}{1 + \kappa}, \qquad
              q_{ij} \propto P_{ij}\, \pi_j / p_j

    ``P`` holds the target's probabilities under the source's proportions :math:`p`, the ``prior``.
    The ``caution`` :math:`\kappa` pulls the estimate towards them.
    """
    pi = prior
    for _ in range(100):
        pi = (reweigh(P, pi / prior).mean(axis=0) + caution * prior) / (1 + caution)
    return pi

"""How far a target lies from every mixture of the source's classes."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from transduct._types import Array
from transduct.blocks.labels import one_hot

#: A gap of more than this many standard errors is taken as real.
_SIGNIFICANT = 5.0
#: A source or a target with fewer rows than this shows no gap.
FEWEST_ROWS = 20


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


def gap_to_mixture(K: Array, y: Array) -> Gap:
    r"""Measure the part of the shift that no change of the class proportions explains.

    .. math:: \min_{\pi \ge 0,\; \sum \pi_j = 1} \Big\| \mu_t - \sum_j \pi_j \mu_j \Big\|^2

    The :math:`\mu` are the means of the target and of each class in the kernel's space.
    Their sampling noise is subtracted, so the result is near 0 if only the proportions change.
    The first rows of ``K``, which is overwritten, are the source's, and have the classes ``y``.
    """
    n_target = len(K) - len(y)
    if min(len(y), n_target) < FEWEST_ROWS:
        return Gap()
    y = np.unique(y, return_inverse=True)[1]
    groups = np.append(y, np.full(n_target, y.max() + 1))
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

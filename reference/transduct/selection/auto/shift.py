"""Whether the target rows differ from the source rows, and how."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from transduct._types import Array, Matrix
from transduct.blocks.gap import FEWEST_ROWS, Gap, gap_to_mixture
from transduct.blocks.kernels import make_kernel
from transduct.scale.search import search_neighbors
from transduct.selection.auto.views import stack


def unexplained_gap(source: Matrix, y: Array, target: Matrix) -> Gap:
    """Measure, in a Gaussian kernel, the shift that no change of the class proportions explains."""
    if min(len(y), target.shape[0]) < FEWEST_ROWS:
        return Gap()
    X = stack(source, target)
    return gap_to_mixture(make_kernel(X, "rbf", "scale")(X), y)


def whole_gap(source: Matrix, target: Matrix) -> Gap:
    """Measure the whole shift, with that of the class proportions."""
    return unexplained_gap(source, np.zeros(source.shape[0], dtype=int), target)


def find_offset(source: Matrix, y: Array, target: Matrix) -> Array | None:
    """Return the step from the source to a target that lies away from it but has its shape."""
    if sparse.issparse(source) or min(len(source), len(target)) < FEWEST_ROWS:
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

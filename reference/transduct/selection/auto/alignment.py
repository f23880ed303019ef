"""The route for a target whose rows look different from the source's.

It joins the ideas of JDA, ARRLS and MEDA in one linear system on a few hundred features: ridge
regression on the source, a graph over the target, and matching of the classes' means.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler, normalize

from transduct._types import Array, Matrix
from transduct.blocks.graphs import laplacian, neighbor_graph
from transduct.blocks.kernels import Kernel
from transduct.blocks.labels import one_hot
from transduct.scale.kernels import nystroem
from transduct.scale.memory import dense
from transduct.scale.search import search_neighbors
from transduct.selection.auto.kernel_models import class_targets
from transduct.selection.auto.shift import reweigh
from transduct.selection.auto.views import (
    MOST_NARROW,
    View,
    column_floors,
    has_two_values,
    principal_axes,
    stack,
)

_KERNEL = Kernel("rbf", 0.5)
_FEWEST_AXES, _MOST_AXES = 48, 128
_FEWEST_COLUMNS = 40
_LANDMARKS = 400
_NEIGHBORS = 7
_PENALTY = 0.5
_ROUNDS = 10
_TEMPERATURE = 0.3
_BALANCE = 0.6


@dataclass(frozen=True, eq=False)
class Centred:
    """One domain's way into the common space: its view, its mean, and the shared axes."""

    view: View
    mean: Array
    axes: Array

    def __call__(self, X: Matrix) -> Array:
        return normalize(dense(self.view(X) @ self.axes) - self.mean @ self.axes)


def can_align(X: Matrix, n_text: int) -> bool:
    """Say whether rows have enough measurements for their directions to tell the classes apart.

    Columns of 0 and 1 do not count, unless they are as many as the words of a vocabulary.
    """
    if n_text or X.shape[1] > MOST_NARROW:
        return True
    return bool(np.sum(~has_two_values(dense(X))) >= _FEWEST_COLUMNS)


def common_space(
    source: Matrix, weights: Array, target: Matrix, standardize: bool
) -> tuple[Centred, Centred]:
    """Take square roots and centre each domain apart, then find the axes of both together.

    The source's mean uses ``weights`` that give it the target's class proportions. Otherwise
    centring would take a change in the proportions for a change in the features.
    """
    views, rows = [], []
    for X, w in ((source, weights), (target, np.ones(target.shape[0]))):
        view = View("square roots", column_floors(X))
        if standardize:
            view = replace(view, scale=StandardScaler(with_mean=False).fit(view(X)).scale_)
        Z = view(X)
        views.append((view, w @ Z / w.sum()))
        rows.append(normalize(Z if sparse.issparse(Z) else Z - views[-1][1]).astype(np.float32))
    axes = principal_axes(stack(*rows), _MOST_AXES).astype(float)
    return Centred(*views[0], axes), Centred(*views[1], axes)


def _features(S: Array, T: Array) -> tuple[Array, Array, Array, Array]:
    """Return both domains' Nyström features, the landmarks, and the map to the features."""
    Z = np.vstack([S, T])
    landmarks = Z[np.linspace(0, len(Z) - 1, min(_LANDMARKS, len(Z))).astype(int)]
    Phi, to_features = nystroem(_KERNEL, Z, landmarks)
    return Phi[: len(S)], Phi[len(S) :], landmarks, to_features


class _Trial(NamedTuple):
    """Both domains in a common space, and how ridge regression does there with no adaptation."""

    embed: Centred
    S: Array
    T: Array
    loss: float
    accuracy: float
    guesses: Array


def _try_space(
    labeled: Matrix, y: Array, in_target: Array, target: Matrix, prior: Array, standardize: bool
) -> _Trial:
    weights = (prior / np.bincount(y))[y[~in_target]]
    from_source, from_target = common_space(labeled[~in_target], weights, target, standardize)
    S, T, Y = from_source(labeled), from_target(target), class_targets(y)
    if in_target.any():
        S[in_target] = from_target(labeled[in_target])
    Phi_s, Phi_t, *_ = _features(normalize(S[:, :64]), normalize(T[:, :64]))
    system = Phi_s.T @ Phi_s + _PENALTY * np.eye(Phi_s.shape[1])
    solved = linalg.solve(system, Phi_s.T, assume_a="pos")
    leverage, B = np.einsum("ij,ji->i", Phi_s, solved)[:, None], solved @ Y
    held_out = (Phi_s @ B - leverage * Y) / (1 - leverage)
    loss, accuracy = np.sum((held_out - Y) ** 2), np.mean(held_out.argmax(axis=1) == y)
    return _Trial(from_target, S, T, float(loss), float(accuracy), (Phi_t @ B).argmax(axis=1))


def agreement(labels: Array, neighbors: Array) -> float:
    """Return how often neighbours share a label, from 0 (as by chance) to 1 (always)."""
    chance = np.sum((np.bincount(labels) / len(labels)) ** 2)
    return float((np.mean(labels[neighbors] == labels[:, None]) - chance) / max(1 - chance, 1e-9))


def soft_balance(P: Array, prior: Array, strength: float) -> Array:
    """Return factors for the classes that move ``P``'s proportions part of the way to ``prior``.

    This is Sinkhorn's iteration with a relaxed marginal; ``strength=1`` would enforce it.
    """
    factors = np.ones(len(prior))
    for _ in range(20):
        factors = (factors * prior / reweigh(P, factors).mean(axis=0).clip(1e-9)) ** strength
    return factors


def match_classes(
    Phi_s: Array, y: Array, Phi_t: Array, W: Matrix, prior: Array, alpha: float, rho: float
) -> tuple[Array, Array, Array]:
    r"""Alternate between the regression and the target's soft labels.

    .. math:: \min_B \; \|\Phi_s B - Y\|^2 + \lambda \|B\|^2
              + \rho \tfrac st \operatorname{tr}(B^\top \Phi_t^\top L \Phi_t B)
              + \tfrac sc \sum_j \|B^\top (m_{s,j} - m_{t,j})\|^2

    The soft labels, which give the target's class means :math:`m_{t,j}`, are its scores smoothed
    over the graph ``W`` with the strength ``alpha``, and balanced towards ``prior``.

    Returns
    -------
    B, smoothed, factors : ndarray
        The coefficients and the smoothed scores, both scaled to log odds, and the classes' factors.
    """
    Y, walk = one_hot(y, len(prior)), normalize(W, "l1")
    (s, c), t = Y.shape, len(Phi_t)
    roughness = Phi_t.T @ (laplacian(W, normalized=True) @ Phi_t)
    system = Phi_s.T @ Phi_s + _PENALTY * np.eye(len(roughness)) + rho * s / t * roughness
    source_means, fit = Phi_s.T @ (Y / Y.sum(axis=0)), Phi_s.T @ class_targets(y)
    gaps = np.zeros_like(source_means)
    for _ in range(_ROUNDS + 1):
        B = linalg.cho_solve(linalg.cho_factor(system + s / c * gaps @ gaps.T), fit)
        smoothed = F = Phi_t @ B
        for _ in range(10):
            smoothed = (1 - alpha) * F + alpha * (walk @ smoothed)
        sharpness = 1 / max(_TEMPERATURE * smoothed.std(), 1e-12)
        P = softmax(sharpness * smoothed, axis=1)
        factors = soft_balance(P, prior, _BALANCE)
        P = reweigh(P, factors)
        gaps = source_means - Phi_t.T @ (P / P.sum(axis=0).clip(1e-9))
    return sharpness * B, sharpness * smoothed, factors


@dataclass(frozen=True, eq=False)
class Alignment:
    """The fitted route. Call it on target rows to get their class probabilities."""

    embed: Centred
    landmarks: Array
    A: Array
    rows: Array
    smoothed: Array
    alpha: float
    factors: Array
    source_accuracy: float

    def __call__(self, X: Matrix) -> Array:
        Z = self.embed(X)
        own = _KERNEL.expansion(self.landmarks, self.A)(Z)
        neighbors, d2 = search_neighbors(Z, _NEIGHBORS, self.rows)
        F = (1 - self.alpha) * own + self.alpha * self.smoothed[neighbors].mean(axis=1)
        F = np.where(d2[:, :1] == 0, self.smoothed[neighbors[:, 0]], F)
        return softmax((F + np.log(self.factors)) / 2, axis=1)  # the rounds' odds are too bold


def align(labeled: Matrix, y: Array, in_target: Array, target: Matrix, prior: Array) -> Alignment:
    """Fit the route, taking ``prior`` for the class proportions of the ``target`` rows.

    ``in_target`` marks the ``labeled`` rows that come from the target. The more the target's
    neighbours agree before any adaptation, the more axes are kept and the more the graph counts.
    Text, which is sparse, needs every axis, and a light penalty: a heavy one can pull a whole
    topic into the wrong class.
    """
    choices = (False,) if sparse.issparse(target) else (False, True)
    trials = [_try_space(labeled, y, in_target, target, prior, choice) for choice in choices]
    best = min(trials, key=lambda trial: trial.loss)

    if sparse.issparse(target):
        trust, rho = 1.0, 0.5
    else:
        agreed = agreement(best.guesses, search_neighbors(best.T, _NEIGHBORS)[0])
        trust = float(np.interp(agreed, (0.5, 0.65), (0, 1)))
        rho = 3 * trust
    alpha = 0.45 + 0.4 * trust
    k = round(_FEWEST_AXES + trust * (_MOST_AXES - _FEWEST_AXES))

    S, T = normalize(best.S[:, :k]), normalize(best.T[:, :k])
    Phi_s, Phi_t, landmarks, to_features = _features(S, T)
    W = neighbor_graph(*search_neighbors(T, _NEIGHBORS), "binary")
    B, smoothed, factors = match_classes(Phi_s, y, Phi_t, W, prior, alpha, rho)
    embed = replace(best.embed, axes=best.embed.axes[:, :k])
    return Alignment(embed, landmarks, to_features @ B, T, smoothed, alpha, factors, best.accuracy)

"""Weigh the candidates by how well they predict held-out labels, and pool the best."""

from dataclasses import dataclass, replace
from statistics import median_low

import numpy as np
from scipy.special import softmax

from transduct._types import Array, Matrix
from transduct.selection.auto.candidates import Candidate, Scorer
from transduct.selection.auto.library_models import USUAL_SHARPNESS
from transduct.selection.auto.shift import reweigh

_SHARPNESS = np.geomspace(0.5, 40, 24)
#: The log odds in favour of a kind of model before any label is seen. On real tables, trees and
#: ranks are good more often than the many kernels on distances, which are also much alike.
_FAVOUR = {"forest": 1.0, "rank ridge": 0.5}
#: The most members that are kept: fewer with many labels, which make the best clear and all slow.
_MOST_MEMBERS, _MOST_LARGE_MEMBERS, _MANY_LABELS = 8, 3, 1500
#: A count of 1 or 3 labels says little of a class's size, so each class is credited with more.
_UNSEEN_LABELS = 2


def calibrate(held_out: Array, y: Array) -> tuple[float, float]:
    """Find the factor on the scores whose softmax best predicts ``y``; return it and the log loss.

    A weak prior keeps the factor near 4 when there are few rows.
    """
    behind = np.ascontiguousarray(held_out.T) - held_out.max(axis=1)  # so that exp cannot overflow
    normalisers = [np.log(np.exp(t * behind).sum(axis=0)).sum() for t in _SHARPNESS]
    losses = normalisers - _SHARPNESS * behind[y, np.arange(len(y))].sum()
    best = np.argmin(losses + np.log(_SHARPNESS / USUAL_SHARPNESS) ** 2)
    return float(_SHARPNESS[best]), float(losses[best])


def prior_odds(candidate: Candidate, labels_per_class: float) -> float:
    """Return the log odds in a candidate's favour. With a few labels, steady models have most."""
    return _FAVOUR.get(candidate.kind, 0.0) + candidate.steady * (4 / labels_per_class) ** 3


def weigh(losses: Array, prior: Array, n_rows: int, most: int) -> Array:
    r"""Share a weight of 1 among at most ``most`` candidates.

    .. math:: w_k \propto \exp(\text{prior}_k - 3\, \text{loss}_k / \sqrt l)

    The summed losses of two equally good models differ by chance by a multiple of :math:`\sqrt l`.
    """
    weights = softmax(prior - 3 * losses / np.sqrt(n_rows))
    weights[np.argsort(-weights, kind="stable")[most:]] = 0
    weights[weights < 0.03 * weights.max()] = 0
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A weighted mean of probabilities. Call it on rows.

    A member is a weight, the factor on its scores, and its scorer. ``ratios`` favour the classes
    with few labels. ``held_out`` holds the probabilities of the validated rows, of classes ``y``.
    ``chosen`` holds the candidates that the members were fitted from.
    """

    members: list[tuple[float, float, Scorer]]
    ratios: Array
    held_out: Array
    y: Array
    report: list[dict[str, str | float]]
    chosen: list[tuple[float, float, Candidate]]

    def __call__(self, X: Matrix) -> Array:
        return reweigh(_pool([(w, t * f(X)) for w, t, f in self.members]), self.ratios)

    def refit(self, X: Matrix, y: Array) -> "Ensemble":
        """Train the same models, with the same weights, on other rows."""
        return replace(self, members=[(w, t, c.fit(X, y)) for w, t, c in self.chosen])

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.held_out.argmax(axis=1) == self.y))


def _pool(terms: list[tuple[float, Array]]) -> Array:
    """No class is ruled out altogether, so that Bayes' rule can still be applied."""
    return np.sum([w * softmax(scores, axis=1) for w, scores in terms], axis=0).clip(1e-12)


def combine(
    candidates: list[Candidate], validated: Array, X: Matrix, y: Array, hedge: bool
) -> Ensemble:
    """Weigh candidates by their scores for the classes ``validated``; fit the best to ``X, y``.

    Held-out labels say little about another domain. To ``hedge``, a plain SVM gets a third.
    """
    sharpness, losses = np.transpose([calibrate(c.held_out, validated) for c in candidates])
    counts = np.bincount(y)  # a few large classes do not make up for the others' lack of labels
    labels_per_class = np.sqrt(median_low(counts.tolist()) * counts.mean())
    prior = np.array([prior_odds(c, labels_per_class) for c in candidates])
    most = _MOST_MEMBERS if len(y) <= _MANY_LABELS else _MOST_LARGE_MEMBERS
    weights = weigh(losses, prior, len(validated), most)
    plain = np.array([c.kind == "plain SVM" for c in candidates])
    if hedge and plain.any():
        weights = 2 / 3 * weights
        weights[np.argmin(np.where(plain, losses, np.inf))] += 1 / 3
    report: list[dict[str, str | float]] = [
        {
            "candidate": c.name,
            "kind": c.kind,
            "accuracy": float(np.mean(c.held_out.argmax(axis=1) == validated)),
            "log_loss": loss / len(validated),
            "weight": weight,
        }
        for c, loss, weight in zip(candidates, losses, weights, strict=True)
    ]
    chosen = [(w, t, c) for w, t, c in zip(weights, sharpness, candidates, strict=True) if w]
    held_out = _pool([(w, t * c.held_out) for w, t, c in chosen])
    members = [(w, t, c.fit(X, y)) for w, t, c in chosen]
    ratios = 1 + _UNSEEN_LABELS / counts
    return Ensemble(members, ratios, reweigh(held_out, ratios), validated, report, chosen)

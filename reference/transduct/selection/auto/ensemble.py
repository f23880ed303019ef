"""List the candidates, weigh them by how well they predict held-out labels, and average them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from transduct._types import Array, Matrix
from transduct.selection.auto.candidates import Candidate, Scorer, graph_ridge, ridges, svms
from transduct.selection.auto.views import View, component_views

#: Past this many labelled rows only SVMs compete, as they need not store the kernel.
MOST_FOR_RIDGE = 3000
_SHARPNESS = np.geomspace(0.5, 40, 24)
_PLAIN = (1, 1)


def list_candidates(
    views: list[View], X: Matrix, y: Array, n_labeled: int, shifted: bool
) -> list[Candidate]:
    """Validate the candidates on the rows ``X``, a sample from ``n_labeled`` labelled rows.

    Those that use unlabelled rows join only if these are not ``shifted``, and if no label is left
    out of the sample: with so many labels, unlabelled rows add little.
    """
    raw, standardized, roots = views
    if n_labeled > MOST_FOR_RIDGE:
        settings = (_PLAIN, (1, 10), (3, 3))
        return [candidate for view in views for candidate in svms(view, X, y, settings)]
    found = [
        *svms(raw, X, y, (_PLAIN,)),
        *svms(standardized, X, y, (_PLAIN, (1, 10))),
        *ridges(raw, X, y, ((0, 0.003), (0.3, 0.03), (1, 0.1))),
        *ridges(
            standardized, X, y, ((0, 0.1), (0, 1), (0.3, 0.03), (0.3, 0.3), (1, 0.1), (4, 0.3))
        ),
        *ridges(roots, X, y, ((0, 0.1), (0.3, 0.03), (1, 0.1), (1, 1))),
    ]
    if not shifted and (y >= 0).sum() == n_labeled < len(y):
        for view in (raw, standardized):
            reduced = component_views(view, X, (2, 6, 24))
            found += [c for few in reduced for c in ridges(few, X, y, ((1, 0.5),))]
            found.append(graph_ridge(reduced[2] if len(reduced) == 3 else view, X, y))
    return found


def calibrate(held_out: Array, y: Array) -> tuple[float, float]:
    """Find the factor on the scores whose softmax best predicts ``y``; return it and the log loss.

    A weak prior keeps the factor near 4 when there are few rows.
    """
    rows = np.arange(len(y))
    losses = np.array([-log_softmax(t * held_out, axis=1)[rows, y].sum() for t in _SHARPNESS])
    best = np.argmin(losses + np.log(_SHARPNESS / 4) ** 2)
    return float(_SHARPNESS[best]), float(losses[best])


def weigh(losses: Array, plain: Array, n_rows: int, most: int) -> Array:
    r"""Share a weight of 1 among at most ``most`` candidates. A plain SVM counts twice.

    .. math:: w_k \propto \exp(-4\, \text{loss}_k / \sqrt l)

    The summed losses of two equally good models differ by chance by a multiple of :math:`\sqrt l`.
    """
    weights = softmax(-4 * losses / np.sqrt(n_rows) + np.log(2) * plain)
    weights[np.argsort(-weights, kind="stable")[most:]] = 0
    weights[weights < 0.03 * weights.max()] = 0
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A weighted mean of probabilities. ``held_out`` is that mean on the held-out labelled rows."""

    members: list[tuple[float, float, Scorer]]
    held_out: Array
    accuracy: float
    report: list[dict[str, str | float]]

    def __call__(self, X: Matrix) -> Array:
        return np.sum([w * softmax(t * f(X), axis=1) for w, t, f in self.members], axis=0)


def combine(
    candidates: list[Candidate], validated: Array, X: Matrix, y: Array, shifted: bool
) -> Ensemble:
    """Weigh candidates by their scores for the classes ``validated``; fit the best to ``X, y``.

    Held-out labels say less about ``shifted`` rows, so the better plain SVM then gets a third.
    """
    sharpness, losses = np.transpose([calibrate(c.held_out, validated) for c in candidates])
    plain = np.array([c.kind == "plain SVM" for c in candidates])
    weights = weigh(losses, plain, len(validated), 8 if len(y) <= 1500 else 3)
    if shifted:
        weights = 2 / 3 * weights
        weights[np.argmin(np.where(plain, losses, np.inf))] += 1 / 3
    chosen = [(w, t, c) for w, t, c in zip(weights, sharpness, candidates, strict=True) if w]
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
    held_out = np.sum([w * softmax(t * c.held_out, axis=1) for w, t, c in chosen], axis=0)
    accuracy = float(np.mean(held_out.argmax(axis=1) == validated))
    return Ensemble([(w, t, c.fit(X, y)) for w, t, c in chosen], held_out, accuracy, report)

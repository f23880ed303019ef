"""How ``AutoClassifier`` treats target rows, given what the ensemble makes of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from transduct._types import Array, Matrix
from transduct.selection.auto.alignment import Alignment
from transduct.selection.auto.ensemble import Ensemble
from transduct.selection.auto.shift import proportions_changed, reweigh, target_proportions

#: How far EM's estimate of the target's proportions is pulled back to the labelled ones.
_CAUTION = 0.15
#: An ensemble is unsure of the target below the first mean confidence, and sure above the second.
_UNSURE, _SURE = 0.7, 0.8
#: A bias alone moves the estimated proportions by up to the first distance, rarely by the second.
_BIAS, _CHANGE = 0.1, 0.25
#: An alignment is dropped if its features predict the held-out labels this much worse.
_TOLERATED_LOSS = 0.05

_DIFFERS = "The target differs from the labelled rows by more than its class proportions"


@dataclass(frozen=True, eq=False)
class Plan:
    """Reweigh the ensemble's classes by ``ratios``, and give ``share`` to an ``alignment``.

    Their pooled log probabilities are multiplied by ``sharpness``, which changes no label.
    """

    shift: str
    reason: str
    ratios: Array | None = None
    alignment: Alignment | None = None
    share: float = 0.0
    sharpness: float = 1.0

    def __call__(self, P: Array, X: Matrix) -> Array:
        """Turn the ensemble's probabilities ``P`` for the target rows ``X`` into the final ones."""
        if self.ratios is not None:
            P = reweigh(P, self.ratios)
        if self.alignment is None:
            return P
        pooled = (1 - self.share) * np.log(P) + self.share * np.log(self.alignment(X).clip(1e-12))
        return softmax(self.sharpness * pooled, axis=1)


def for_like_rows(ensemble: Ensemble, P: Array, rows_differ: bool) -> Plan:
    """Plan for a target whose classes look like the source's: only their proportions can differ.

    Both the rows themselves (``rows_differ``) and the probabilities ``P`` must show the change.
    """
    if not (rows_differ and proportions_changed(ensemble.held_out, P)):
        return Plan("none", "The target's classes and proportions look like the labelled rows'.")
    prior = ensemble.held_out.mean(axis=0)
    caution = _CAUTION + 2 * len(prior) / len(ensemble.held_out)
    pi = target_proportions(P, prior, caution)
    reason = (
        "The classes look the same in the target, but about "
        f"{abs(pi - prior).sum() / 2:.0%} of its rows would have to change class to match the "
        "labelled proportions, so the probabilities were corrected by Bayes' rule."
    )
    return Plan("proportions", reason, pi / prior)


def for_unlike_table() -> Plan:
    """Plan for a shifted table of few measurements, on which aligning does more harm than good."""
    return Plan("features", f"{_DIFFERS}, but it has too few number columns to align safely.")


def for_unlike_rows(ensemble: Ensemble, X: Matrix, align: Callable[[Array], Alignment]) -> Plan:
    """Plan for the target rows ``X``, which differ from the source by more than their proportions.

    ``align`` fits the alignment for assumed class proportions, and a wrong assumption is what makes
    adaptation hurt. Two numbers from 0 to 1 decide everything: how ``sure`` the ensemble still is
    on the target, and how clearly the target's proportions have ``changed``.
    """
    P, prior = ensemble(X), ensemble.held_out.mean(axis=0)
    confidence, n_classes = P.max(axis=1).mean(), len(prior)
    sure = np.interp(confidence + 0.2 / n_classes, (_UNSURE, _SURE), (0, 1))
    by_em = target_proportions(P, prior, _CAUTION)  # this magnifies an unsure ensemble's bias
    estimated = sure * by_em + (1 - sure) * P.mean(axis=0)
    changed = np.interp(np.abs(estimated - prior).sum() / 2, (_BIAS, _CHANGE), (0, 1))

    unchanged = (prior + 1 / n_classes) / 2
    alignment = align(changed * estimated + (1 - changed) * unchanged)
    if alignment.source_accuracy < ensemble.accuracy - _TOLERATED_LOSS:
        reason = (
            f"{_DIFFERS}, but the alignment was not used: its features get only "
            f"{alignment.source_accuracy:.0%} of the held-out labels right."
        )
        return Plan("features", reason)
    share = float(0.5 + 0.2 * (1 - changed) + 0.2 * (1 - sure))
    reason = (
        f"{_DIFFERS}, and the models' mean confidence there is {confidence:.0%}. So the two "
        f"domains were aligned, assuming that the class proportions have "
        f"{'changed' if changed > 0.5 else 'stayed about the same'}. The aligned model counts for "
        f"{share:.0%} of each prediction."
    )
    plan = Plan("features", reason, (by_em / prior) ** (sure * changed), alignment, share)
    return replace(plan, sharpness=_sharpness_for(confidence, plan(P, X)))


def _sharpness_for(confidence: float, P: Array) -> float:
    """Find the power of ``P`` that has this mean confidence.

    An alignment is sure of its own pseudo-labels, right or wrong, so it cannot judge itself.
    """
    powers = np.geomspace(0.1, 2, 40)
    reached = [
        softmax(power * np.log(P.clip(1e-300)), axis=1).max(axis=1).mean() for power in powers
    ]
    return float(np.interp(confidence, reached, powers))

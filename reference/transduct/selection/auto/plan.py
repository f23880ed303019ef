"""How ``AutoClassifier`` treats target rows, given what the ensemble makes of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from transduct._types import Array, Matrix
from transduct.selection.auto.alignment import Alignment
from transduct.selection.auto.ensemble import Ensemble
from transduct.selection.auto.shift import proportions_changed, reweigh, target_proportions

#: With fewer columns, the directions between rows say too little for the alignment.
FEWEST_COLUMNS = 50
_CAUTION = 0.15


@dataclass(frozen=True, eq=False)
class Plan:
    """Reweigh the ensemble's classes by ``ratios``, and give ``share`` to an ``alignment``."""

    shift: str
    reason: str
    ratios: Array | None = None
    alignment: Alignment | None = None
    share: float = 0.0

    def __call__(self, P: Array, X: Matrix) -> Array:
        """Turn the ensemble's probabilities ``P`` for the target rows ``X`` into the final ones."""
        if self.ratios is not None:
            P = reweigh(P, self.ratios)
        return (
            P if self.alignment is None else (1 - self.share) * P + self.share * self.alignment(X)
        )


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


def for_unlike_rows(
    ensemble: Ensemble, P: Array, n_columns: int, align: Callable[[Array], Alignment]
) -> Plan:
    """Plan for a target that differs by more than its proportions.

    ``align`` fits the alignment for assumed class proportions. A wrong assumption is what makes
    adaptation hurt, so the more the ensemble's mean probabilities move, the smaller its vote.
    """
    differs = "The target differs from the labelled rows by more than its class proportions"
    if n_columns < FEWEST_COLUMNS:
        return Plan("features", f"{differs}, but {n_columns} columns are too few to align safely.")
    at_home, away = (float(Q.max(axis=1).mean()) for Q in (ensemble.held_out, P))
    prior = ensemble.held_out.mean(axis=0)
    moved = np.abs(P.mean(axis=0) - prior).sum() / 2
    ratios = None
    if away >= (0.65 if len(prior) == 2 else 0.75):
        pi, assumed = target_proportions(P, prior, _CAUTION), "the estimated class proportions"
        ratios, share = pi / prior, 0.9 if moved < 0.12 and away < at_home - 0.05 else 0.5
    elif moved < 0.2:
        pi, assumed, share = (prior + 1 / len(prior)) / 2, "about the labelled proportions", 0.9
    else:  # EM would magnify the ensemble's bias
        pi, assumed, share = P.mean(axis=0), "the predicted class proportions", 0.5

    alignment = align(pi)
    if alignment.source_accuracy < ensemble.accuracy - 0.05:
        reason = (
            f"{differs}, but the alignment was not used: its features get only "
            f"{alignment.source_accuracy:.0%} of the held-out labels right."
        )
        return Plan("features", reason)
    reason = (
        f"{differs}, and the mean confidence goes from {at_home:.0%} to {away:.0%}. The two were "
        f"aligned, assuming {assumed}, and the alignment has {share:.0%} of the vote. "
        "No label checks it."
    )
    return Plan("features", reason, ratios, alignment, share)

"""What the held-out labels say about the predictions, and the account that is given of a fit."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import beta

from transduct._types import Array

#: With fewer held-out labels than this, an interval would cover nearly every accuracy.
_FEWEST_LABELS = 10


class Estimate(NamedTuple):
    """An accuracy between 0 and 1, with the ends of its 95% interval."""

    accuracy: float
    low: float
    high: float


def estimate_accuracy(right: Array, weights: Array) -> Estimate | None:
    """Average which held-out rows were ``right``, with Jeffreys's interval for the mean.

    The ``weights`` give the rows the target's class proportions, and make the sample smaller.
    """
    if len(right) < _FEWEST_LABELS:
        return None
    accuracy, n = np.average(right, weights=weights), weights.sum() ** 2 / (weights @ weights)
    low, high = beta.interval(0.95, n * accuracy + 0.5, n * (1 - accuracy) + 0.5)
    return Estimate(float(accuracy), float(min(low, accuracy)), float(max(high, accuracy)))


def describe_choice(candidates: pd.DataFrame, n_validated: int) -> str:
    """Say which models were kept, given their table with the heaviest first."""
    first = candidates.iloc[0]
    kept = f"The most weight, {first['weight']:.0%}, went to {first['candidate']}."
    if not n_validated:
        return f"With one label for each class, nothing could be validated. {kept}"
    return (
        f"It validated {len(candidates)} models on {n_validated:,} labelled rows and kept "
        f"{np.count_nonzero(candidates['weight'])}. {kept}"
    )


def describe_estimate(estimate: Estimate | None, shift: str) -> str:
    """Give the expected accuracy, or the reason that there is none."""
    if estimate:
        return (
            f"Expect about {estimate.accuracy:.0%} of the predicted labels to be right (95% "
            f"interval {estimate.low:.0%} to {estimate.high:.0%}). The labels behind that figure "
            "also chose the models, so it may be a little high."
        )
    if shift == "features":
        return (
            "No estimate of the accuracy can be given, because the labelled rows do not stand for "
            "the target. Label a few dozen random target rows to get one."
        )
    return "There are too few labels to estimate the accuracy."

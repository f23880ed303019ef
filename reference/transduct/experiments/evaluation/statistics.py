"""Compare methods over several data sets, as Demšar (2006) recommends.

Each function takes scores with a row for each data set and a column for each method.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from transduct._types import Array
from transduct.experiments.verdicts import SIGNIFICANCE

#: Scores that agree to this many decimals are tied. The results file holds about eight.
DECIMALS = 6
#: Up to this many data sets, Wilcoxon's test tries every pattern of signs, as SciPy's does.
_MOST_ENUMERATED = 13


class Friedman(NamedTuple):
    """Friedman's chi-squared statistic, corrected for ties, and its p-value."""

    statistic: float
    pvalue: float


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Rank the methods on each data set from 1, the best, and average. Ties share their ranks."""
    ranks = scores.round(DECIMALS).rank(axis=1, ascending=False)
    return ranks.mean().sort_values(kind="stable").rename("mean rank")


def friedman(scores: pd.DataFrame) -> Friedman:
    """Test whether all methods have the same mean rank. It needs 3 methods and 2 data sets."""
    if len(scores) < 2 or scores.shape[1] < 3:
        return Friedman(np.nan, np.nan)
    rounded = scores.round(DECIMALS)
    if (rounded.nunique(axis=1) == 1).all():
        return Friedman(0.0, 1.0)
    return Friedman(*map(float, stats.friedmanchisquare(*rounded.to_numpy().T)))


def holm(p: Array) -> Array:
    """Adjust p-values by Holm's step-down rule: the i-th smallest of m counts m - i + 1 times."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def signed_rank_p(lead: Array) -> float:
    """Return the two-sided p-value of Wilcoxon's test, with ties split between the sides.

    SciPy gives the same, but one tie among a dozen data sets costs it seconds.
    """
    if len(lead) > _MOST_ENUMERATED and lead.any():
        return float(stats.wilcoxon(lead, zero_method="zsplit").pvalue)
    ranks = (np.sign(lead) * stats.rankdata(np.abs(lead)))[lead != 0]
    signs = 1 - 2 * (np.arange(2 ** len(ranks))[:, None] >> np.arange(len(ranks)) & 1)
    return float(np.mean(np.abs(signs @ ranks) >= abs(ranks.sum())))


def against_the_rest(scores: pd.DataFrame, method: str) -> pd.DataFrame:
    """Set one method against each other one, with two-sided Wilcoxon signed-rank tests.

    The ranks of tied data sets are split evenly between the two sides.
    """
    leads = scores.drop(columns=method).rsub(scores[method], axis=0).round(DECIMALS)
    table = pd.DataFrame({"lead": leads.mean()})
    table["wins"], table["ties"], table["losses"] = (
        outcome.sum() for outcome in (leads > 0, leads == 0, leads < 0)
    )
    table["p"] = [signed_rank_p(lead.to_numpy(float)) for _, lead in leads.items()]
    table["Holm p"] = holm(table["p"].to_numpy(float))
    return table


def critical_difference(n_methods: int, n_data_sets: int) -> float:
    """Return the gap between two mean ranks that Nemenyi's test finds significant at 5%."""
    q = stats.studentized_range.ppf(1 - SIGNIFICANCE, n_methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(n_methods * (n_methods + 1) / (6 * n_data_sets)))


def groups_alike(ranks: pd.Series, gap: float) -> list[tuple[float, float]]:
    """Return the first and last rank of each longest run of methods that span less than ``gap``."""
    starts: dict[float, float] = {}
    for i, rank in enumerate(ranks):
        if len(alike := [other for other in ranks.iloc[i:] if other - rank < gap]) > 1:
            starts.setdefault(alike[-1], rank)
    return [(start, end) for end, start in starts.items()]

"""The statistics of `evaluate`, on the worked example of Demšar (2006), JMLR 7, tables 2 and 6."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from transduct.experiments.evaluation import statistics

# The table prints 0.975 twice for the 13th data set but ranks the first higher, so we add a digit.
AUC = pd.DataFrame(
    [
        [0.763, 0.768, 0.771, 0.798],
        [0.599, 0.591, 0.590, 0.569],
        [0.954, 0.971, 0.968, 0.967],
        [0.628, 0.661, 0.654, 0.657],
        [0.882, 0.888, 0.886, 0.898],
        [0.936, 0.931, 0.916, 0.931],
        [0.661, 0.668, 0.609, 0.685],
        [0.583, 0.583, 0.563, 0.625],
        [0.775, 0.838, 0.866, 0.875],
        [1.000, 1.000, 1.000, 1.000],
        [0.940, 0.962, 0.965, 0.962],
        [0.619, 0.666, 0.614, 0.669],
        [0.972, 0.981, 0.9751, 0.975],
        [0.957, 0.978, 0.946, 0.970],
    ],
    columns=["C4.5", "+m", "+cf", "+m+cf"],
)


def test_mean_ranks_and_the_critical_difference():
    ranks = statistics.mean_ranks(AUC)
    assert ranks.round(3).to_dict() == {"+m+cf": 1.964, "+m": 2.0, "+cf": 2.893, "C4.5": 3.143}
    assert statistics.critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)
    # At 10% the paper's critical difference is 1.12, and its figure 1 has these two groups.
    groups = statistics.groups_alike(ranks, 1.12)
    assert groups == [(ranks["+m+cf"], ranks["+cf"]), (ranks["+cf"], ranks["C4.5"])]


def test_friedman_is_the_printed_statistic_corrected_for_ties():
    ties = 3 * (2**3 - 2) + (4**3 - 4)
    correction = 1 - ties / (14 * 4 * (4**2 - 1))
    assert statistics.friedman(AUC).statistic * correction == pytest.approx(9.28, abs=0.005)


def test_wilcoxon_has_the_printed_rank_sum():
    row = statistics.against_the_rest(AUC[["C4.5", "+m"]], "+m").iloc[0]
    assert list(row[["wins", "ties", "losses"]]) == [10, 2, 2]
    z = (12 - 14 * 15 / 4) / np.sqrt(14 * 15 * 29 / 24)  # the paper's smaller sum is T = 12
    assert row["p"] == pytest.approx(math.erfc(-z / np.sqrt(2)), rel=0.01)


def test_holm_rejects_what_the_paper_does():
    adjusted = statistics.holm(np.array([0.607, 0.016, 0.019]))
    np.testing.assert_allclose(adjusted, [0.607, 0.048, 0.048])


def test_methods_that_always_tie_do_not_differ():
    same = pd.DataFrame(np.ones((5, 3)), columns=list("abc"))
    assert statistics.friedman(same).pvalue == 1
    assert (statistics.against_the_rest(same, "a")["Holm p"] == 1).all()


@pytest.mark.parametrize("n", [2, 5, 8, 20])
@pytest.mark.parametrize("decimals", [0, 6])
def test_the_signed_rank_test_is_scipys_with_and_without_ties(n, decimals):
    lead = np.random.default_rng(n).normal(1, 2, size=n).round(decimals)
    expected = stats.wilcoxon(lead, zero_method="zsplit").pvalue
    assert statistics.signed_rank_p(lead) == pytest.approx(expected)

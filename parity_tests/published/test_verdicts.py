"""The rules that give a row its verdict."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from transduct.experiments.ledger import counts
from transduct.experiments.verdicts import Entry, claim, judge, measured, paired_test


@pytest.mark.parametrize(
    ("published", "ours", "verdict"),
    [
        ("44.78", 44.7808, "exact"),
        ("44.78", 44.786, "close"),
        ("72.0", 72.04, "exact"),
        ("72.0", 72.4, "close"),
        ("72.0", 74.0, "close"),
        ("72.0", 74.01, "above"),
        ("72.0", 69.99, "below"),
    ],
)
def test_judge(published, ours, verdict):
    assert judge(published, ours) == verdict


def test_no_runs_is_not_run():
    assert measured(Entry("t", "a", "m", published="50"), [], "lost").verdict == "not run"


def test_claims_follow_the_paired_t_test():
    a, b = np.random.default_rng(0).normal(size=(2, 20))
    assert paired_test(a - b)[1] == pytest.approx(stats.ttest_rel(a, b).pvalue)
    verdicts = [claim(Entry("t", "a", "m"), a - b + gain).verdict for gain in (-3, 0, 3)]
    assert verdicts == ["fails", "undecided", "holds"]


def test_more_splits_of_the_same_tasks_do_not_decide_a_claim():
    index = pd.MultiIndex.from_product(
        [list("abc"), [""], range(50)], names=["task", "condition", "seed"]
    )
    gains = pd.Series(np.repeat([3.0, -1.0, 1.0], 50) + np.tile([-0.1, 0.1], 75), index)
    entry = claim(Entry("t", "a", "m"), gains)
    assert (entry.verdict, entry.runs, entry.ours) == ("undecided", 3, pytest.approx(1))
    assert f"{stats.ttest_1samp([3, -1, 1], 0).pvalue:.2g}" in entry.note
    single = claim(Entry("t", "a", "m"), gains.loc[["b"]])
    assert (single.verdict, single.runs) == ("fails", 50)


def test_own_figures_are_counted_apart_from_the_baselines():
    rows = pd.DataFrame(
        [
            ("SVM", "accuracy", "close", False),
            ("DAESVM", "accuracy", "below", False),
            ("DAESVM", "accuracy", "close", True),
            ("DAESVM beats SVM", "claim", "holds", False),
        ],
        columns=["method", "metric", "verdict", "calibrated"],
    ).assign(paper="he2018", runs=5)
    assert counts(rows).loc["he2018"].stack().loc[lambda n: n > 0].to_dict() == {
        ("own", "below"): 1,
        ("own", "calibrated"): 1,
        ("baselines", "close"): 1,
        ("claims", "holds"): 1,
    }

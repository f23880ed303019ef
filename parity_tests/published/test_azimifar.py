"""The data, the printed signs and the test behind tables 3 and 4 of Azimifar et al."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from support import need
from transduct.baselines import SVM
from transduct.datasets.shifted import load_shifted
from transduct.experiments.experiment import Run, fit_and_score, load_experiment
from transduct.experiments.protocols.azimifar import runs, verdicts
from transduct.experiments.results import recorded
from transduct.experiments.verdicts import read_published

pytestmark = pytest.mark.paper("azimifar")


@pytest.mark.parametrize(
    ("name", "rows", "in_source"),
    [
        ("breast_cancer_wisconsin", 699, 579),
        ("mushroom", 8124, 3516),
        ("liver", 345, 179),
        ("saheart", 462, 270),
    ],
)
def test_table_2_and_the_domains(name, rows, in_source):
    need(name)
    X, y, source = load_shifted(name)
    assert (len(X), set(y), source.sum()) == (rows, {0, 1}, in_source)


def test_land_mine_tasks_share_their_target():
    need("landmine")
    targets = [y[~source] for _, y, source in map(load_shifted, ("D2", "D7"))]
    np.testing.assert_array_equal(*targets)
    assert 0.04 < targets[0].mean() < 0.08


@pytest.mark.parametrize("share", ["0%", "10%", "50%"])
def test_share_of_the_target_that_is_labelled(share):
    need("saheart")
    for task in ("two Gaussians", "SA-Heart"):
        _, _, labeled, source = runs.load_split(task, share, 3)
        assert labeled[source].all()
        assert 100 * labeled[~source].mean() == pytest.approx(int(share[:-1]), abs=0.3)


def test_printed_signs_add_up_to_the_printed_counts():
    counts = read_published("azimifar_space_adjustment").query("table != 'Figure 3'")
    printed = counts.groupby(["table", "method"])["value"].agg("-".join)
    signs = read_published("azimifar_signs").groupby(["table", "method"])["sign"]
    assert {(t, f"proposed vs {m}"): verdicts.tally(s) for (t, m), s in signs} == printed.to_dict()


def test_sign_is_scipys_two_sample_test():
    rng, found = np.random.default_rng(0), set()
    for shift in np.linspace(-2, 2, 41):
        a, b = pd.Series(rng.normal(shift, size=10)), pd.Series(rng.normal(size=10))
        test = ttest_ind(a, b)
        found.add(sign := verdicts.two_sample_sign(a, b))
        assert sign == np.sign(test.statistic) * (test.pvalue < 0.05)
    assert found == {-1, 0, 1}
    constant = pd.Series([90.0] * 3)
    assert [verdicts.two_sample_sign(constant + d, constant) for d in (-1, 0, 1)] == [-1, 0, 1]


def test_a_full_run_is_the_mean_of_ten_draws():
    need("liver")
    full = load_experiment("azimifar").perform(Run("UCI 30x10", "Liver", "SVM", "30%", 1))
    splits = [runs.load_split("Liver", "30%", draw) for draw in range(10, 20)]
    each = [fit_and_score(SVM(), X, y, labeled)["score"] for X, y, labeled, _ in splits]
    assert full["score"] == pytest.approx(np.mean(each)) and np.ptp(each) > 0


def test_every_recorded_default_fit_is_certified():
    fits = (
        recorded("azimifar")
        .frame()
        .query("method == 'SpaceAdjustment' and parameters.str.endswith('%')")
    )
    assert len(fits) and fits["residual"].max() <= 1e-3 and fits["gap"].max() <= 1e-2

"""The data, the printed signs and the test behind tables 3 and 4 of Azimifar et al."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from sklearn.svm import SVC

from support import need
from transduct.datasets.shifted import load_shifted
from transduct.experiments.experiment import Run, load_experiment
from transduct.experiments.protocols.azimifar import runs, splits, verdicts
from transduct.experiments.results import Results, recorded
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


@pytest.mark.parametrize("share", [0, 10, 50])
def test_share_of_the_target_that_is_labelled(share):
    need("saheart")
    for task in ("two Gaussians", "SA-Heart"):
        _, _, labeled, source, *_ = splits.one_draw(task, share, 3)
        assert labeled[source].all()
        assert 100 * labeled[~source].mean() == pytest.approx(share, abs=0.3)


def test_printed_signs_add_up_to_the_printed_counts():
    counts = read_published("azimifar_space_adjustment").query("table != 'Figure 3'")
    printed = counts.groupby(["table", "task", "method"])["value"].agg("-".join)
    totals = [e for e in verdicts.entries(Results({})) if e.table.endswith("totals")]
    assert len(totals) == len(printed) == 36
    for entry in totals:
        rival = entry.setting.replace("vs SVM", "vs Non-SA").removesuffix(" rivals")
        key = entry.table[:7], entry.task.removesuffix(" tasks"), f"proposed {rival}"
        assert f" {printed[key]} printed" in entry.note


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


def test_ten_folds_score_each_target_row_once_and_never_label_it():
    need("liver")
    folds = splits.ten_folds("Liver", 30, 1)
    target = ~folds[0].source
    np.testing.assert_array_equal(sum(fold.scored for fold in folds), target)
    assert len(folds) == 10 and not any((fold.test & fold.labeled).any() for fold in folds)
    assert {fold.labeled[target].sum() for fold in folds} == {round(0.3 * target.sum())}

    each = []
    for X, y, labeled, _, test, _ in folds:
        svm = SVC(gamma=1 / X.var(axis=0).sum(), tol=1e-4).fit(X[labeled], y[labeled])
        each.append(100 * svm.score(X[test], y[test]))
    run = load_experiment("azimifar").perform(Run("UCI", "Liver", "SVM", "30%", 1))
    assert run["score"] == pytest.approx(np.mean(each)) and np.ptp(each) > 0


def test_the_recorded_literal_runs_reach_the_fast_routes_objective():
    objectives = recorded("azimifar").by_seed(*runs.parts("literal"), of="objective")
    literal, fast = objectives["SpaceAdjustment literal"], objectives["SpaceAdjustment fast"]
    assert len(literal) == 20
    np.testing.assert_allclose(literal, fast, rtol=2e-3)


def test_the_recorded_fits_of_the_main_tables_are_certified():
    tables = ["toy", *verdicts.FIGURES.values()]
    fits = recorded("azimifar").frame().dropna(subset="gap")
    fits = fits[fits["table"].isin(tables)]
    assert len(fits) > 200 and fits["residual"].max() <= 1e-3 and fits["gap"].max() <= 1e-2

"""What the chapters on pin-TSVM say of the recorded runs."""

import pytest

from support import blobs
from transduct.experiments.experiment import load_experiment
from transduct.experiments.protocols.singla2021 import tasks
from transduct.experiments.protocols.singla2021.figures import summary
from transduct.experiments.protocols.singla2021.runs import TABLE, quadratic_features
from transduct.experiments.protocols.singla2021.verdicts import NOISY, leads
from transduct.experiments.results import Results, recorded
from transduct.experiments.verdicts import paired_test

pytestmark = pytest.mark.paper("singla2021")


@pytest.fixture(scope="module")
def results():
    return recorded("singla2021")


@pytest.mark.parametrize("table", ["synthetic", "small"])
def test_the_converged_primal_is_within_a_point_of_the_dual_in_every_cell(results, table):
    means = summary(results, table)
    assert (means["pin-TSVM-SG converged"] - means["pin-TSVM"]).abs().max(skipna=False) <= 1


def test_no_setting_of_pin_tsvm_passes_the_svm_with_its_kernel(results):
    means = summary(results, "variants").mean()
    for name, score in means.filter(like="pin-TSVM").items():
        assert score < means["SVM, Gaussian kernel" if "Gaussian" in name else "SVM, fixed costs"]


def test_the_literal_dual_gives_the_fast_duals_accuracy_in_every_run(results):
    scores = results.by_seed(TABLE["literal"])
    assert scores["pin-TSVM literal"].to_numpy() == pytest.approx(scores["pin-TSVM fast"], abs=1e-6)


def test_no_reading_of_algorithm_2_reaches_the_svm(results):
    means = summary(results, "Algorithm 2").groupby("condition").mean()
    assert (means.filter(like="pin-TSVM").max(axis=1) < means["SVM converged, projected"]).all()


@pytest.mark.parametrize(("table", "over_svm"), [("X-rays", 0), ("X-rays at C = 1", 1)])
def test_the_post_hoc_leads_on_noisy_x_rays(results, table, over_svm):
    by_split = leads(results.by_seed(TABLE[table]), NOISY).groupby("seed").mean()
    assert [paired_test(by_split[rival])[0] for rival in ("SVM", "TSVM")] == [over_svm, -1]


def test_the_quadratic_features_give_the_quadratic_kernel():
    split = tasks.SYNTHETIC.tasks[0].split(0)
    features = quadratic_features(split)
    assert features @ features.T + 1 == pytest.approx((1 + split.X @ split.X.T) ** 2)


def test_covid_is_found_almost_as_well_without_the_lungs(results):
    means = summary(results, "confound").loc["COVID-19 or not"].iloc[0]
    assert min(means["centre blanked"], means["size"]) > means["whole image"] - 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_full_cover_type_comes_from_scikit_learns_loader(monkeypatch, request):
    X, y, _ = blobs(3)
    monkeypatch.setattr(tasks, "fetch_covtype", lambda return_X_y: (X, y))
    request.addfinalizer(tasks.load.cache_clear)
    experiment = load_experiment("singla2021")
    runs = [run for run in experiment.plan() if run.optional and run.parameters == "0% flipped"]
    outcomes = {run: experiment.perform(run) for run in runs}
    assert min(outcome["score"] for outcome in outcomes.values()) > 90
    timings = [entry for entry in experiment.entries(Results(outcomes)) if entry.table == "time"]
    assert len(timings) == 4 and all("all 581,012 rows" in entry.note for entry in timings)

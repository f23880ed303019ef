"""What the chapters on pin-TSVM say of the recorded runs."""

import pytest

from support import blobs
from transduct.experiments.experiment import load_experiment
from transduct.experiments.protocols.singla2021 import tasks
from transduct.experiments.protocols.singla2021.figures import summary
from transduct.experiments.results import Results, recorded

pytestmark = pytest.mark.paper("singla2021")


@pytest.fixture(scope="module")
def results():
    return recorded("singla2021")


@pytest.mark.parametrize("table", ["synthetic", "small"])
def test_the_primal_is_within_a_point_of_the_dual_in_every_cell(results, table):
    means = summary(results, table)
    assert (means["pin-TSVM-SG"] - means["pin-TSVM"]).abs().max(skipna=False) <= 1


def test_no_setting_of_pin_tsvm_passes_the_svm_with_its_kernel(results):
    means = summary(results, "variants").mean()
    for name, score in means.filter(like="pin-TSVM").items():
        assert score < means["SVM, Gaussian kernel" if "Gaussian" in name else "SVM, fixed costs"]


def test_covid_is_found_almost_as_well_without_the_lungs(results):
    means = summary(results, "confound").loc["COVID-19 or not"].iloc[0]
    assert min(means["centre blanked"], means["size"]) > means["whole image"] - 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_full_cover_type_comes_from_scikit_learns_loader(monkeypatch, request):
    X, y, _ = blobs(3)
    monkeypatch.setattr(tasks, "fetch_covtype", lambda return_X_y: (X, y))
    request.addfinalizer(tasks.load.cache_clear)
    experiment = load_experiment("singla2021")
    outcomes = {run: experiment.perform(run) for run in experiment.plan() if run.optional}
    assert min(o["score"] for run, o in outcomes.items() if run.parameters == "0% flipped") > 90
    timings = [entry for entry in experiment.entries(Results(outcomes)) if entry.table == "time"]
    assert len(timings) == 4 and all("all 581,012 rows" in entry.note for entry in timings)

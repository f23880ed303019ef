"""What the transductive SVMs expect of the class shares, and pin-TSVM as it is printed."""

import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_files
from sklearn.svm import SVC

from transduct import PinTSVM
from transduct.baselines import TSVM, RampTSVM
from transduct.datasets import hide_labels, load_sslbook

pytestmark = pytest.mark.paper("singla2021")
every_estimator = pytest.mark.parametrize("make", [PinTSVM, TSVM, RampTSVM])


def blobs(centres, sizes, n_labels, spread=1.0):
    """Return rows, their classes, and the same with all but a few of each class hidden."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.asarray(centres)[y]
    X = X + spread * np.random.default_rng(0).normal(size=X.shape)
    return X, y, hide_labels(y, np.concatenate([np.arange(n) < n_labels for n in sizes]))


@every_estimator
@pytest.mark.parametrize("n_labels", [1, 5])
@pytest.mark.parametrize("route", [{}, {"formulation": "primal"}])
def test_a_rare_class_with_as_many_labels_stays_rare(make, n_labels, route):
    X, y, known = blobs([[0, 0, 0], [12, 0, 0]], [285, 15], n_labels)
    assert np.mean(make(**route).fit(X, known).transduction_ == y) >= 0.97


@every_estimator
def test_many_classes_in_a_plane_are_told_apart(make):
    centres = np.random.default_rng(1).permutation(np.indices((5, 4)).reshape(2, -1).T)
    X, y, known = blobs(centres, [10] * 20, 3, spread=0.05)
    assert np.mean(make().fit(X, known).transduction_ == y) >= 0.99


def test_the_balance_still_gains_where_the_shares_agree():
    X, y, labeled = load_sslbook("g241c")
    svm = SVC().fit(X[labeled], y[labeled]).score(X[~labeled], y[~labeled])
    assert TSVM().fit(X, hide_labels(y, labeled)).score(X[~labeled], y[~labeled]) > svm + 0.03


@every_estimator
@pytest.mark.parametrize("stated", [0.2, [0.8, 0.2], (4, 1)])
def test_a_stated_share_is_met(make, stated):
    X, _, known = blobs([[0, 0], [2, 0]], [55, 55], 5)
    model = make(class_shares=stated).fit(X, known)
    assert model.predict(X[np.isnan(known)]).sum() == 20


def test_one_share_cannot_describe_three_classes():
    X, _, known = blobs([[0], [2], [4]], [10] * 3, 2)
    with pytest.raises(ValueError, match="each of the 3 classes"):
        TSVM(class_shares=0.3).fit(X, known)


@pytest.mark.parametrize("solver", ["auto", "literal"])
def test_as_printed_trusts_the_labelled_shares(solver):
    X, _, known = blobs([[0, 0], [8, 0]], [60, 15], 5)
    model = PinTSVM.as_printed(solver=solver).fit(X, known)
    assert model.decision_function(X[np.isnan(known)]).mean() == pytest.approx(0, abs=1e-6)


@pytest.mark.filterwarnings("ignore:CCCP had not settled")
@pytest.mark.parametrize("solver", ["auto", "literal"])
def test_algorithm_2_keeps_the_balance_only_by_projection(solver):
    X, _, known = blobs([[0, 0], [8, 0]], [60, 15], 5)
    printed = PinTSVM.as_printed(formulation="primal", solver=solver)
    assert printed.fit(X, known).fitted_scores_[np.isnan(known)].mean() < -0.3
    if solver == "literal":
        assert printed.n_updates_ == printed.n_iter_ * (10 + 2 * 65)
    printed.set_params(project=True).fit(X, known)
    assert printed.fitted_scores_[np.isnan(known)].mean() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("parameters", [{}, {"kernel": "linear"}, {"algorithm": "switching"}])
def test_svmlights_example_is_labelled_as_well_as_by_the_linear_svm(parameters):
    folder = Path(os.environ.get("TRANSDUCT_DATA", ""), "svmlight_example")
    if not folder.is_dir():
        pytest.skip("Put SVMlight's example2 in $TRANSDUCT_DATA/svmlight_example.")
    X, y, _, truth = load_svmlight_files([folder / "train_transduction.dat", folder / "test.dat"])
    svm = SVC(kernel="linear").fit(X[y != 0].toarray(), y[y != 0])
    least = 0.95 if "algorithm" in parameters else svm.score(X[y == 0].toarray(), truth)
    assert TSVM(unlabeled=0, **parameters).fit(X, y).score(X[y == 0], truth) >= least


@every_estimator
@pytest.mark.parametrize("distance", [100, 1000])
def test_a_far_unlabelled_cluster_does_not_blur_the_kernel(make, distance):
    X, y, known = blobs([[0, 0], [8, 0], [distance, 0]], [60] * 3, 3)
    known[y == 2] = np.nan
    assert np.mean((make().fit(X, known).transduction_ == y)[y < 2]) >= 0.99


def test_the_ramp_does_not_give_up_the_rows_of_one_class_in_fifty():
    X, y, known = blobs(1.6 * np.random.default_rng(1).normal(size=(50, 20)), [6] * 50, 3)
    labeled = ~np.isnan(known)
    svm = SVC().fit(X[labeled], y[labeled]).score(X[~labeled], y[~labeled])
    assert RampTSVM().fit(X, known).score(X[~labeled], y[~labeled]) >= svm - 0.02
    published = RampTSVM(class_shares="labeled").fit(X, known)
    assert published.score(X[~labeled], y[~labeled]) < svm - 0.05

"""Several source or target domains, and how ``sample_domain`` reaches an estimator."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from support import blobs, hidden
from transduct.baselines import CORAL, SVM, TCA, TSVM
from transduct.inputs import LabelWarning


def two_targets(step=8.0):
    """Three classes in a source, and in two targets that are shifted in opposite directions."""
    X, y, _ = blobs(3, n=54, shift=0)
    domain = np.repeat([1, -1, -2], 36)
    X[domain == -1, 0] += step
    X[domain == -2, 0] -= step
    return X, y, domain


def test_each_target_gets_what_it_gets_alone(make):
    X, y, domain = two_targets(step=1.0)
    labels = hidden(y, domain > 0)
    model = make().fit(X, labels, sample_domain=domain)
    if model._learns_from == "nothing":
        assert not model.target_models_
        return
    rows = domain != -1
    alone = make().fit(X[rows], labels[rows], sample_domain=domain[rows])
    np.testing.assert_array_equal(model.fitted_scores_[domain == -2], alone.fitted_scores_[36:])
    queries = X[domain == -2]
    expected = alone.decision_function(queries)
    np.testing.assert_array_equal(model.decision_function(queries, sample_domain=-2), expected)
    np.testing.assert_array_equal(model.decision_function(queries), expected)


def test_targets_with_opposite_shifts_are_both_right():
    X, y, domain = two_targets()
    labels = pd.Series(np.array(["a", "b", "c"])[y]).where(domain > 0)
    apart = CORAL().fit(pd.DataFrame(X), labels, sample_domain=domain)
    pooled = CORAL().fit(X, labels)
    truth = np.array(["a", "b", "c"])[y]
    assert np.mean(apart.transduction_ == truth) >= 0.97 > np.mean(pooled.transduction_ == truth)


def test_a_class_labelled_only_in_another_target_is_kept():
    X, y, domain = two_targets(step=0.0)
    labeled = np.where(y == 2, domain == -1, domain == 1)
    model = TCA().fit(X, hidden(y, labeled), sample_domain=domain)
    assert np.mean(model.transduction_[domain == -2] == y[domain == -2]) >= 0.9


def test_pooling_is_announced():
    X, y, domain = two_targets()
    labels = hidden(y, domain > 0)
    with pytest.warns(LabelWarning, match="pools its 2 source domains") as caught:
        TCA().fit(X, labels, sample_domain=np.where(domain > 0, 1 + y % 2, -1))
    assert caught[0].filename == __file__
    with pytest.warns(LabelWarning, match="labels 1 of its 3 target domains by a fit on"):
        TCA().fit(X, labels, sample_domain=np.append(domain[:-3], [-3] * 3))


def test_a_pipeline_routes_the_domains_unasked(make):
    X, y, labeled = blobs()
    domain = np.where(labeled, 1, -1)
    labeled[-6:] = True
    Z, labels = StandardScaler().fit_transform(X), hidden(y, labeled)
    expected = make().fit(Z, labels, sample_domain=domain).predict(Z, sample_domain=domain)
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), make()).fit(X, labels, sample_domain=domain)
        np.testing.assert_array_equal(pipeline.predict(X, sample_domain=domain), expected)
        assert pipeline.score(X, y, sample_domain=domain) == np.mean(expected == y)


def test_pandas_output_changes_only_what_transform_returns(make):
    X, y, labeled = blobs()
    frame = pd.DataFrame(X, columns=list("abcde"), index=range(100, 180))
    with config_context(transform_output="pandas"):
        model = make().fit(frame, hidden(y, labeled))
        assert model.score(frame, y) >= 0.9
        if hasattr(model, "transform"):
            Z = model.transform(frame)
            assert Z.index.equals(frame.index)
            assert Z.columns.tolist() == model.get_feature_names_out().tolist()


def test_a_second_fit_forgets_the_first():
    X, y, labeled = blobs()
    model = TSVM(kernel="linear").fit(X, hidden(y, labeled))
    assert hasattr(model, "coef_")
    assert not hasattr(model.set_params(kernel="rbf").fit(X, hidden(y, labeled)), "coef_")


def test_a_warning_points_at_the_callers_line():
    X, y, _ = blobs()
    for model in (TCA(), make_pipeline(StandardScaler(), TCA())):
        with pytest.warns(LabelWarning, match="supervised special case") as caught:
            model.fit(X, y)
        assert {warning.filename for warning in caught} == {__file__}


def test_rows_of_weight_0_are_as_good_as_deleted():
    X, y, _ = blobs()
    spoiled, weights = np.vstack([X, np.full((10, 5), -999)]), np.repeat([1, 0], [80, 10])
    weighted = SVM().fit(spoiled, np.append(y, [0] * 10), sample_weight=weights)
    np.testing.assert_allclose(weighted.decision_function(X), SVM().fit(X, y).decision_function(X))


def test_a_far_unlabelled_cluster_does_not_widen_the_svms_kernel():
    X, y, labeled = blobs()
    with_far = SVM().fit(np.vstack([X, X[:20] + 1e4]), np.append(hidden(y, labeled), [-1] * 20))
    np.testing.assert_allclose(
        with_far.fitted_scores_[:80], SVM().fit(X, hidden(y, labeled)).fitted_scores_
    )

"""What awkward and bad input must get, from every estimator."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from support import blobs, hidden
from transduct.inputs import LabelWarning


def accuracy(model, X, y, labeled, **arguments):
    model.fit(X, hidden(y, labeled), **arguments)
    assert np.isrealobj(model.fitted_scores_) and np.isfinite(model.fitted_scores_).all()
    return np.mean(model.transduction_[~labeled] == y[~labeled])


def test_order_of_rows_does_not_matter(make):
    X, y, labeled = blobs(3)
    domain = np.where(labeled, 1, -1)
    labeled[-6:] = True
    order = np.random.default_rng(1).permutation(len(y))
    plain = make().fit(X, hidden(y, labeled), sample_domain=domain)
    shuffled = make().fit(X[order], hidden(y, labeled)[order], sample_domain=domain[order])
    np.testing.assert_array_equal(shuffled.transduction_, plain.transduction_[order])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_date_among_the_columns(make, container):
    X, y, labeled = blobs()
    X, model = container(np.column_stack([X * (X > 0), 20_240_101 + X[:, 0]])), make()
    if type(model).__name__ in ("TCA", "JDA", "TJM", "ARRLS", "MEDA"):  # these need unit rows
        with pytest.raises(ValueError, match="large offset"):
            model.fit(X, hidden(y, labeled))
    else:
        assert accuracy(model, X, y, labeled) >= 0.9


def test_any_kind_of_label(make):
    X, y, labeled = blobs()
    reference = make().fit(X, hidden(y, labeled))
    expected = reference.predict(X)
    np.testing.assert_array_equal(reference.decision_function(X) > 0, expected == 1)
    for names, marker, dtype, declared in [
        (["cat", "dog"], None, object, "auto"),
        (["cat", "dog"], -1, object, "auto"),
        ([False, True], pd.NA, "boolean", "auto"),
        ([0.5, 1.5], np.nan, float, "auto"),
        ([3, 7], 255, np.uint8, 255),
        ([-1, 1], np.nan, float, "auto"),
        ([-1, 1], 0, int, 0),
    ]:
        labels = [names[j] if known else marker for j, known in zip(y, labeled, strict=True)]
        model = make(unlabeled=declared).fit(X, pd.Series(labels, dtype=dtype))
        assert model.classes_.tolist() == names
        assert model.predict(X).tolist() == [names[j] for j in expected]
        assert model.transduction_.tolist() == [names[j] for j in reference.transduction_]


def test_several_classes_and_given_labels_are_kept(make):
    X, y, labeled = blobs(4, n=60)
    y[0] = 1  # a wrong label
    model = make()
    assert accuracy(model, X, y, labeled) >= 0.9
    np.testing.assert_array_equal(model.transduction_[labeled], y[labeled])
    np.testing.assert_array_equal(model.transduction_[~labeled], model.fitted_labels_[~labeled])
    unseen, truth, _ = blobs(4, n=60, seed=1)
    assert model.score(unseen[60:], truth[60:]) >= 0.9


def test_any_container(make):
    X, y, labeled = blobs()
    X, y = np.round(100 * X), hidden(y, labeled)
    expected = make().fit(X, y).predict(X)
    for convert in (pd.DataFrame, np.float32, np.int32, sparse.csr_matrix, sparse.coo_array):
        np.testing.assert_array_equal(make().fit(convert(X), y).predict(convert(X)), expected)
    np.testing.assert_array_equal(make().fit(sparse.csr_array(X), y).predict(X), expected)
    np.testing.assert_array_equal(make().fit(X, y).predict(sparse.csr_array(X)), expected)


def test_reordered_columns_are_an_error(make):
    X, y, labeled = blobs()
    frame = pd.DataFrame(X, columns=list("abcde"))
    with pytest.raises(ValueError, match="order"):
        make().fit(frame, hidden(y, labeled)).predict(frame[list("bacde")])


def test_repeated_rows(make):
    X, y, labeled = (np.repeat(v, 15, axis=0) for v in blobs(n=10))
    assert accuracy(make(), X, y, labeled) >= 0.8


def test_constant_columns(make):
    X, y, labeled = blobs()
    assert accuracy(make(), np.column_stack([X, np.ones(80), np.zeros(80)]), y, labeled) >= 0.9


def test_rank_3_in_10_columns(make):
    X, y, labeled = blobs(d=3)
    embedding = np.linalg.qr(np.random.default_rng(0).normal(size=(10, 3)))[0]
    assert accuracy(make(), X @ embedding.T, y, labeled) >= 0.9


def test_target_equal_to_source(make):
    X, y, labeled = blobs()
    X[~labeled] = X[labeled]
    assert accuracy(make(), X, y, labeled) >= 0.9


def test_far_rows_get_no_silent_vote_for_the_first_class(make):
    X, y, labeled = blobs()
    X[-12:] += 1e3
    queries = np.full((1, X.shape[1]), 1e6)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LabelWarning)
        model = make().fit(X, hidden(y, labeled))
        model.predict(queries)
    decisions = np.append(model.fitted_scores_, model.decision_function(queries))
    assert np.isfinite(decisions).all()
    assert decisions.all() or any("arbitrary" in str(w.message) for w in caught)


def test_class_missing_from_the_target(make):
    X, y, labeled = blobs(4, n=60)
    rows = labeled | (y != 2)
    assert accuracy(make(), X[rows], y[rows], labeled[rows]) >= 0.7


def test_one_label_for_each_class(make):
    X, y, _ = blobs(3)
    assert accuracy(make(), X, y, np.arange(len(y)) < 3) >= 0.6


def test_no_unlabelled_rows(make):
    X, y, _ = blobs()
    model = make()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LabelWarning)
        model.fit(X, y)
    warned = any("supervised special case" in str(w.message) for w in caught)
    assert warned == (model._learns_from != "nothing")
    assert model.score(*blobs(seed=1)[:2]) >= 0.9


def test_scale_of_features_does_not_matter(make):
    X, y, labeled = blobs()
    X += 2 * np.random.default_rng(2).normal(size=X.shape)  # so that some rows are in doubt
    scores = [accuracy(make(), scale * X, y, labeled) for scale in (1e-3, 1, 1e3)]
    assert np.ptp(scores) <= 0.026


def test_one_row_gets_what_it_gets_in_a_batch(make):
    X, y, labeled = blobs(3)
    model = make().fit(X, hidden(y, labeled))
    queries = blobs(3, n=3, seed=1)[0]
    for method in ("decision_function", "transform"):
        if hasattr(model, method):
            alone = [getattr(model, method)(row[None])[0] for row in queries]
            np.testing.assert_allclose(alone, getattr(model, method)(queries), rtol=1e-5, atol=1e-6)


def test_bad_input_is_named(make):
    X, y, labeled = blobs()
    y = hidden(y, labeled)
    for value in (np.nan, np.inf):
        spoiled = X.copy()
        spoiled[3, 2] = value
        with pytest.raises(ValueError, match=r"row 3, column 2.*SimpleImputer"):
            make().fit(spoiled, y)
    with pytest.raises(ValueError, match="only one class"):
        make().fit(X, np.where(labeled, 5, -1))
    with pytest.raises(ValueError, match="80 rows but y has 79"):
        make().fit(X, y[1:])
    with pytest.raises(ValueError, match="sample_domain"):
        make().fit(X, y, sample_domain=[1, -1])

"""The baselines keep a signal that the labelled rows show, and still adapt to a real shift."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from estimators.test_easy_data import problem, separate_classes
from support import blobs, hidden, need
from transduct import baselines as b
from transduct.blocks.diagnosis import far_rows, length_tells_classes_apart, only_shares_differ
from transduct.datasets import load_task
from transduct.datasets.shifted import load_shifted
from transduct.datasets.splits import draw_labeled

pytestmark = pytest.mark.paper("baselines")


def accuracy(model, X, y, labeled, scored, domain=None):
    return np.mean(model.fit(X, hidden(y, labeled), domain).transduction_[scored] == y[scored])


@pytest.mark.parametrize(
    ("model", "name", "original"),
    [
        (b.TCA(), "size carries the class", {"normalize_input": True}),
        (b.ARRLS(), "size carries the class", {"normalize_input": True}),
        (b.CORAL(), "95 to 5", {"adapt": "always"}),
        (b.LDS(), "95 to 5", {"safeguards": False}),
        (b.LDS(), "far cluster", {"safeguards": False}),
    ],
    ids=str,
)
def test_the_original_method_fails_where_the_default_does_not(model, name, original):
    data = problem(name, seed=1)
    assert accuracy(clone(model).set_params(**original), *data) < 0.9 < accuracy(model, *data)


@pytest.mark.parametrize(
    "model", [b.TCA(), b.JDA(), b.TJM(), b.ARRLS(), b.MEDA(), b.LDS()], ids=str
)
@pytest.mark.parametrize(("n_classes", "n_columns", "n_labels"), [(5, 30, 5), (3, 2, 1), (2, 1, 3)])
def test_any_number_of_sizes(model, n_classes, n_columns, n_labels):
    rng, y = np.random.default_rng(0), np.arange(40 * n_classes) % n_classes
    X = (y[:, None] + 1) * rng.uniform(5, 30, n_columns) * rng.normal(1, 0.03, (len(y), n_columns))
    labeled = np.arange(len(y)) < n_labels * n_classes
    assert accuracy(model, X, y, labeled, ~labeled) >= 0.9
    assert model.score(X[~labeled], y[~labeled]) >= 0.9


def test_rows_are_still_scaled_where_length_is_noise():
    X, y, _ = blobs(3)
    assert not length_tells_classes_apart(X * np.geomspace(1, 100, len(X))[:, None], y)


@pytest.mark.parametrize("part_of_gap", [0, 0.5, 1, 5])
def test_a_shift_along_the_classes_is_not_taken_for_other_shares(part_of_gap):
    X, y, source = blobs(shift=part_of_gap * np.array([-6, 6, 0, 0, 0]))
    model = b.CORAL()
    assert accuracy(model, X, y, source, ~source) >= 0.95 and model.adapted_


def test_a_rare_class_is_taken_for_other_shares():
    X, y = separate_classes(np.random.default_rng(0), [200, 60, 15], 8)
    source = np.isin(np.arange(len(y)), [0, 1, 200, 201, 260, 261])
    assert only_shares_differ(X, hidden(y, source), ~source)


def test_a_gap_makes_rows_far_and_a_chain_does_not():
    y = np.array([0, 1] + [-1] * 50)
    chain = np.arange(52.0)[:, None]
    assert not far_rows(chain, y).any()
    chain[40:] += 100
    np.testing.assert_array_equal(np.flatnonzero(far_rows(chain, y)), np.arange(40, 52))


@pytest.mark.parametrize("method", [b.KMM, b.KLIEP])
def test_libsvm_cannot_take_the_weights(method):
    X, y, source = blobs()
    with pytest.raises(ValueError, match=r'estimator=SVM\(solver="auto"\)'):
        method(estimator=b.SVM(solver="literal")).fit(X, hidden(y, source))


@pytest.mark.parametrize(
    ("model", "task", "original"),
    [
        (b.CDSVM(), "W->D", {"relative_nearness": False}),
        (b.ATDK(), "W->D", {"keep_source": False}),
        (b.SubspaceAlignment(estimator=b.SVM()), "W->D", {"match_spread": False}),
        (b.SubspaceAlignment(estimator=b.SVM()), "breast_cancer_wisconsin", {"adapt": "always"}),
        (b.DDC(), "breast_cancer_wisconsin", {"adapt": "always"}),
    ],
    ids=str,
)
def test_no_collapse_below_the_plain_svm(model, task, original):
    if isinstance(model, b.DDC):
        pytest.importorskip("torch", reason='needs `pip install ".[images]"`')
    need("office_caltech_surf" if task == "W->D" else task)
    X, y, source = load_task("office_caltech_surf", task) if task == "W->D" else load_shifted(task)
    labeled = source.copy()
    labeled[~source] = draw_labeled(y[~source], round(0.3 * np.sum(~source)), 0)
    data = X, y, labeled, ~labeled, np.where(source, 1, -1)
    floor = accuracy(b.SVM(), *data) - 0.08
    assert accuracy(clone(model).set_params(**original), *data) < floor < accuracy(model, *data)


@pytest.mark.parametrize("model", [b.KMM(), b.KLIEP(), b.ARRLS()], ids=str)
def test_a_rare_class_in_two_parts_is_kept(model):
    y, side = np.repeat([0, 1], [380, 26]), np.resize([-1, 1], 406)
    X = 5 * np.column_stack([side, side * (2 * y - 1)])
    X = X + np.random.default_rng(0).normal(size=X.shape)
    labeled = (np.arange(406) < 6) | (np.arange(406) >= 400)
    assert accuracy(model, X, y, labeled, ~labeled & (y == 1)) >= 0.9


@pytest.mark.parametrize("method", [b.SymML, b.AsymML])
def test_a_failed_line_search_is_reported(method, monkeypatch):
    def failing(objective, W, *_):
        return W, 1, "line search failed"

    monkeypatch.setattr("transduct.baselines.metric_learning.minimize", failing)
    X, y, source = blobs()
    with pytest.warns(ConvergenceWarning, match="line search failed"):
        method().fit(X, y, np.where(source, 1, -1))

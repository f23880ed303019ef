"""What large inputs meet: a sample of the unlabelled rows, threads, and a line of progress."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from support import blobs
from transduct import DAESVM, ManifoldMKL, PinTSVM, SpaceAdjustment
from transduct.blocks.distances import inner_products
from transduct.blocks.kernels import Kernel
from transduct.blocks.neighbors import nearest_neighbors
from transduct.datasets import hide_labels
from transduct.papers import daesvm
from transduct.papers.manifold_mkl import streamed
from transduct.papers.pin_tsvm import fast as pin_fast
from transduct.papers.pin_tsvm import gram
from transduct.scale import search
from transduct.scale.kernels import Cached
from transduct.scale.policy import Work, sample_rows
from transduct.scale.search import nearest_by_class, search_neighbors
from transduct.scale.threads import in_threads
from transduct.scale.tiles import products

X, TRUTH, LABELED = (part[::-1] for part in blobs(n_classes=3, n=60))
Y = hide_labels(TRUTH, LABELED)


@pytest.mark.parametrize("Estimator", [DAESVM, ManifoldMKL, PinTSVM, SpaceAdjustment])
def test_a_sampled_fit_is_the_fit_on_its_sample(Estimator):
    settings = {"gamma": 0.1} if Estimator is PinTSVM else {}
    rows = sample_rows(X, LABELED, ~LABELED, 20)
    sampled = Estimator(max_unlabeled=20, **settings).fit(X, Y)
    direct = Estimator(**settings).fit(X[rows], Y[rows])
    assert "20 of 60 unlabelled" in sampled.approximation_ and direct.approximation_ is None
    assert_allclose(sampled.fitted_scores_, direct.decision_function(X), atol=1e-6)
    assert Estimator.as_printed().max_unlabeled is None


def test_attributes_refer_to_the_rows_that_were_given():
    pin = PinTSVM(max_unlabeled=20, gamma=0.1).fit(X, Y)
    by_hand = Kernel("rbf", 0.1)(X, X[pin.support_]) @ pin.dual_coef_ + pin.intercept_
    assert_allclose(by_hand, pin.fitted_scores_, atol=1e-8)
    exemplar = DAESVM(max_unlabeled=20).fit(X, Y, pseudo_labels=TRUTH)
    assert_array_equal(exemplar.exemplars_, np.flatnonzero(LABELED))
    assert exemplar.pseudo_labels_.shape == Y.shape
    for shrinkage in (0, 0.5):
        space = SpaceAdjustment(max_unlabeled=20, shrinkage=shrinkage).fit(X, Y)
        assert_allclose(space.embedding_, space.transform(X), atol=1e-8)
        assert_allclose(space.fitted_scores_, space.decision_function(X), atol=1e-8)


def test_the_sample_ignores_the_order_and_keeps_a_small_target():
    labeled, target = np.arange(120) < 10, np.arange(120) >= 115
    rows = sample_rows(X, labeled, target, 20)
    assert (labeled[rows].sum(), target[rows].sum(), len(set(rows))) == (10, 5, 35)
    assert_array_equal(119 - sample_rows(X[::-1], labeled[::-1], target[::-1], 20)[::-1], rows)


@pytest.mark.parametrize("limit", [1, 2])
def test_batches_keep_their_order_and_the_users_limit(limit):
    meeting = threading.Barrier(limit, timeout=10)

    def work(part):
        meeting.wait()
        return part, set(in_threads(lambda _: threading.get_ident(), range(3)))

    with threadpool_limits(limit):
        parts, threads = zip(*in_threads(work, range(6)), strict=True)
    assert parts == tuple(range(6)) and len(set.union(*threads)) == limit


def overlapping(n=600, container=np.asarray):
    rng = np.random.default_rng(1)
    y = np.arange(n) % 3
    rows = rng.normal(size=(n, 6)) + 1.5 * np.eye(3, 6)[y]
    return container(rows), y, hide_labels(y, np.arange(n) < n // 2)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("outlier", [0, 1e4])
def test_tiles_multiply_as_the_whole_kernels_do(container, outlier):
    rows = overlapping(1100)[0] + 50
    rows[0] += outlier
    kernels = [Kernel("rbf", 5.0), Kernel("rbf", 0.01), Kernel("linear", 0.2, rows[1])]
    d, A = np.array([0.5, 2, 1]), np.cos(np.arange(2200)).reshape(-1, 2)
    K, rows = np.stack([kernel(rows) for kernel in kernels]), container(rows)
    assert_allclose(products(kernels, np.eye(3), rows, rows, A), K @ A, rtol=1e-6, atol=1e-4)
    some = np.arange(0, 1100, 7)
    block = np.tensordot(d, K, axes=1)[np.ix_(some, some)]
    assert_allclose(Cached(kernels, rows, d).block(some), block, rtol=1e-6, atol=1e-4)


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize("levels", [3, 10**6])
def test_neighbours_among_many_narrow_rows_are_exact(monkeypatch, own, levels):
    monkeypatch.setattr(search, "_MANY_CANDIDATES", 3000)
    rows = 1.0 * np.random.default_rng(0).integers(levels, size=(3100, 7))
    queries, among = (rows, None) if own else (rows[:200] + 1, rows)
    found, expected = search_neighbors(queries, 3, among), nearest_neighbors(queries, 3, among)
    assert_array_equal(found[0], expected[0])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_streamed_kernels_give_the_stored_ones_classifier(monkeypatch, container):
    rows, _, y = overlapping(container=container)
    stored = ManifoldMKL(r_I=0.1).fit(rows, y)
    monkeypatch.setattr(streamed, "kernel_bank", lambda *_: Work(0, copies=1))
    monkeypatch.setattr(streamed, "ONE_DUAL", Work(200, copies=1))
    model = ManifoldMKL(r_I=0.1).fit(rows, y)
    assert model.approximation_ is None
    assert_allclose(model.kernel_weights_, stored.kernel_weights_, atol=2e-3)
    assert_allclose(model.decision_function(rows), stored.fitted_scores_, atol=0.02)

    monkeypatch.setattr(streamed, "MANY_LABELS", 200)
    monkeypatch.setattr(streamed, "WEIGHING_LABELS", 150)
    weighed = ManifoldMKL(r_I=0.1).fit(rows, y)
    assert "kernel weights from 153 of 300" in weighed.approximation_
    assert stored.objective_ < weighed.objective_ < 1.05 * stored.objective_


def test_many_exemplars_are_scored_alike_through_their_components(monkeypatch):
    rows, _, y = overlapping(240)
    plain = DAESVM(n_landmarks=60).fit(rows, y)
    for module in (daesvm.fast, daesvm.estimator):
        monkeypatch.setattr(module, "MANY_ROWS", 100)
    monkeypatch.setattr(DAESVM, "_threads_pay_from", 100)
    with threadpool_limits(2):
        large = DAESVM(n_landmarks=60).fit(rows, y)
    assert_allclose(large.fitted_scores_, plain.fitted_scores_, atol=5e-3)

    monkeypatch.setattr(daesvm.fast, "_MANY_EXEMPLARS", 100)
    with threadpool_limits(2):
        on_processes = DAESVM(n_landmarks=60).fit(rows, y)
    assert_allclose(on_processes.fitted_scores_, large.fitted_scores_, atol=1e-9)


def test_classes_on_threads_share_a_cached_kernel(monkeypatch):
    rows, _, y = overlapping(300)
    stored = PinTSVM().fit(rows, y)
    monkeypatch.setattr(gram, "CCCP_ROUNDS", Work(0, copies=1, cached=True))
    monkeypatch.setattr(PinTSVM, "_threads_pay_from", 100)
    scores = []
    for limit in (1, 2):
        with threadpool_limits(limit):
            model = PinTSVM().fit(rows, y)
        scores.append(model.fitted_scores_)
    assert_array_equal(*scores)
    assert_allclose(scores[0], model.decision_function(rows), atol=1e-4)
    assert_allclose(scores[0], stored.fitted_scores_, atol=0.03)

    monkeypatch.setattr(pin_fast, "MANY_LABELS", 100)
    rough = PinTSVM().fit(rows, y)
    assert "100 times tol" in rough.approximation_ and model.approximation_ is None
    assert np.mean(rough.transduction_ == stored.transduction_) > 0.98


@pytest.mark.parametrize("twist", ["none", "near ties", "all alike", "one far row"])
def test_screening_finds_each_classs_nearest_row(twist):
    rng = np.random.default_rng(0)
    Z, y = rng.normal(size=(600, 130)) + 100, rng.integers(3, size=600)
    if twist == "near ties":  # single precision cannot tell these rows apart
        Z[300:] = Z[:300] + 1e-7 * rng.normal(size=(300, 130))
    if twist == "all alike":
        Z[:] = Z[:2].repeat(300, axis=0)
    Z[0] *= 1e3 if twist == "one far row" else 1
    X = Z[1:201] + rng.normal(size=(200, 130))
    D2 = cdist(X, Z, "sqeuclidean")
    least, nearest = nearest_by_class(X, Z, y, 3)
    assert_allclose(least, np.transpose([D2[:, y == c].min(axis=1) for c in range(3)]), rtol=1e-9)
    assert nearest.tolist() == D2.argmin(axis=1).tolist()


def test_sparse_products_add_the_full_columns_to_the_nearly_empty_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 200)) * (rng.random((300, 200)) < np.geomspace(1e-3, 1, 200))
    P = inner_products(sparse.csr_array(X[:100]), sparse.csc_array(X[100:]))
    assert_allclose(P, X[:100] @ X[100:].T, atol=1e-12)

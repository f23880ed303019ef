"""What large inputs meet: a sample of the unlabelled rows, threads, and a line of progress."""

import io
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from support import blobs
from transduct import DAESVM, ManifoldMKL, PinTSVM, SpaceAdjustment
from transduct.blocks.kernels import Kernel
from transduct.datasets import hide_labels
from transduct.scale import progress
from transduct.scale.policy import sample_rows
from transduct.scale.threads import in_threads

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


@pytest.mark.parametrize(("terminal", "silent"), [(True, 0.01), (True, 60), (False, 0.01)])
def test_only_long_work_on_a_terminal_shows_progress(monkeypatch, terminal, silent):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "SILENT_SECONDS", silent)
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 0.01)
    with progress.progress("outer"), progress.progress("inner"):
        in_threads(time.sleep, [0, 0.6], "waiting")
    assert ("waiting (50%)" in screen.getvalue()) == (terminal and silent < 1)
    assert "inner" not in screen.getvalue()

"""The unlabelled rows' class shares, on data whose shares are known."""

import numpy as np
import pytest
from scipy import sparse

from transduct.blocks.kernels import Kernel, make_kernel
from transduct.blocks.shares import class_shares


def classes(sizes, n_labels, gap, n_columns=10, seed=0):
    """Draw Gaussian classes whose centres are ``gap`` apart, and hide all but a few labels."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), n_columns)) + 3
    X[np.arange(len(y)), y] += gap / np.sqrt(2)
    return X, np.where(np.concatenate([np.arange(size) < n_labels for size in sizes]), y, -1)


@pytest.mark.parametrize("name", ["rbf", "linear"])
@pytest.mark.parametrize("sizes", [(380, 20), (120, 280), (320, 40, 40)])
def test_unequal_shares_are_noticed(name, sizes):
    X, y = classes(sizes, 5, gap=15)
    expected = (np.array(sizes) - 5) / np.sum(y < 0)
    assert class_shares(make_kernel(X, name, "scale"), X, y) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_overlapping_classes_keep_the_labelled_shares(seed):
    X, y = classes((200, 200), 10, gap=2.5, n_columns=100, seed=seed)
    assert class_shares(make_kernel(X, "rbf", "scale"), X, y) == pytest.approx([0.5, 0.5])


def test_sparse_rows_and_a_precomputed_kernel_give_the_same_shares():
    X, y = classes((380, 20), 5, gap=15)
    expected = class_shares(Kernel("linear"), X, y)
    assert class_shares(Kernel("linear"), sparse.csr_array(X), y) == pytest.approx(expected)
    assert class_shares(Kernel("precomputed"), X @ X.T, y) == pytest.approx(expected)


def test_many_labels_give_the_shares_in_any_order_of_the_rows():
    X, y = classes((1300, 700), 500, gap=3)
    shares, order = class_shares(Kernel("rbf", 0.1), X, y), np.argsort(X[:, -1])
    assert shares == pytest.approx([0.8, 0.2], abs=0.06)
    assert class_shares(Kernel("rbf", 0.1), X[order], y[order]) == pytest.approx(shares)


def test_rows_that_are_all_equal_keep_the_labelled_shares():
    X, y = np.ones((12, 2)), np.array([0, 1, 1, 1, *[-1] * 8])
    assert class_shares(Kernel("rbf"), X, y) == pytest.approx([0.25, 0.75])


def shifted_clusters(target_shares, seed):
    """Draw 1,000 labelled rows and 1,000 shifted ones, of classes that are three clusters each."""
    rng, k = np.random.default_rng(seed), len(target_shares)
    y = np.append(np.arange(1000) % k, rng.choice(k, 1000, p=target_shares))
    X = 1.5 * rng.normal(size=(k, 3, 10))[y, rng.integers(3, size=2000)]
    X += rng.normal(size=X.shape)
    X[1000:] += 0.5 * rng.normal(size=10)
    return X, np.where(np.arange(2000) < 1000, y, -1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_classes", [2, 5, 20])
def test_a_shift_of_the_features_is_not_taken_for_other_shares(n_classes, seed):
    equal = np.full(n_classes, 1 / n_classes)
    X, y = shifted_clusters(equal, seed)
    assert np.abs(class_shares(make_kernel(X, "rbf", "scale"), X, y) - equal).sum() / 2 < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_other_shares_are_noticed_beside_a_shift_of_the_features(seed):
    X, y = shifted_clusters([0.85, 0.15], seed)
    found = class_shares(make_kernel(X, "rbf", "scale"), X, y)[0]
    assert abs(found - 0.85) < abs(found - 0.5)


@pytest.mark.parametrize("seed", range(6))
def test_labelled_rows_that_are_all_equal_give_shares_beside_a_shift(seed):
    rng = np.random.default_rng(seed)
    X = np.vstack([np.tile(rng.normal(size=3), (40, 1)), rng.normal(size=(200, 3)) + 2])
    y = np.append(rng.integers(2, size=40), np.full(200, -1))
    assert class_shares(Kernel("linear"), X, y).sum() == pytest.approx(1)

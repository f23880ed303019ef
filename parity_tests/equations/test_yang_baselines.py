"""The pieces of LDS and GMKL, each by another route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import check_grad
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.decomposition import KernelPCA

from transduct.baselines import GMKL, LDS
from transduct.baselines.low_density import path_distances, smooth_tsvm
from transduct.baselines.online_mkl import choose_kernels, random_features
from transduct.datasets import hide_labels

pytestmark = pytest.mark.paper("yang2025")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(70, 2))


@pytest.mark.parametrize(("n", "d"), [(4, 2), (70, 2), (300, 3), (300, 12)])
def test_path_lengths_among_training_rows_and_from_an_unseen_one(n, d):
    rows = np.random.default_rng(0).normal(size=(n, d)) / d
    D = cdist(rows, rows)
    lengths = path_distances(D[1:, 1:], 3)[1]
    assert_allclose(lengths, shortest_path(np.expm1(3 * D[1:, 1:])))
    unseen = path_distances(D[:1, 1:], 3, lengths)[1]
    assert_allclose(unseen[0], shortest_path(np.expm1(3 * D))[0, 1:])


def test_gradient_of_the_smooth_objective():
    y = np.resize([1.0, -1, 0, 0, 1], len(X))
    parts = [lambda w, i=i: smooth_tsvm(w, X, y, 2, 0.5, 0.3)[i] for i in (0, 1)]
    assert check_grad(*parts, np.array([0.3, -0.2])) < 1e-4


def test_lds_landmarks_cost_little():
    rows, y = make_moons(600, noise=0.08, random_state=0)
    partial = hide_labels(y, np.arange(600) < 20)
    exact, rough = (LDS(rho=8, n_landmarks=m).fit(rows, partial) for m in (None, 300))
    assert rough.approximation_ and not exact.approximation_
    assert np.mean(exact.transduction_ == rough.transduction_) >= 0.99


def test_lds_with_a_gaussian_kernel_embeds_its_kernel_principal_components():
    model = LDS(gamma=0.5, safeguards=False).fit(X, hide_labels(X[:, 0] > 0, np.arange(70) < 20))
    D = cdist(X, X)
    K = np.exp(-0.5 * np.log1p(shortest_path(np.expm1(D / D.mean()))) ** 2)
    expected = KernelPCA(model.embedding_.shape[1], kernel="precomputed").fit_transform(K)
    assert_allclose(np.abs(model.embedding_), np.abs(expected), atol=1e-6)
    assert_allclose(model.predict(X[20:]), model.transduction_[20:])


def test_random_features_approximate_the_gaussian():
    z = random_features(X @ RNG.normal(size=(2, 20_000)))
    assert_allclose(z @ z.T, np.exp(-cdist(X, X, "sqeuclidean") / 2), atol=0.03)


def test_q_is_the_chance_of_being_chosen():
    w, stream = np.array([0.7, 0.2, 0.1]), np.random.RandomState(0)
    used, q = zip(*(choose_kernels(w, 0.3, 2, 1, stream) for _ in range(3000)), strict=True)
    assert_allclose(np.mean(used, axis=0), q[0], atol=0.03)


def test_gmkl_prefers_narrow_kernels_for_a_fine_pattern():
    line = np.linspace(0, 1, 300)[:, None]
    coarse, fine = (
        GMKL(50, widths=np.logspace(0, -4, 5)).fit(line, np.sin(k * np.pi * line[:, 0]) > 0)
        for k in (2, 24)
    )
    assert fine.kernel_weights_.argmax() > coarse.kernel_weights_.argmax()

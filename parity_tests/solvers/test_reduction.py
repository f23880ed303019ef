"""Kron reduction against the dense inverse."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from transduct.blocks.graphs import knn_graph, laplacian
from transduct.solvers.reduction import kron_reduction


@given(st.integers(0, 10**6), st.integers(2, 80), st.floats(0, 1))
def test_it_gives_the_kept_columns_of_the_inverse(seed, n, share):
    rng = np.random.default_rng(seed)
    M = laplacian(knn_graph(rng.normal(size=(n, 5)), 4)) + 0.01 * sparse.eye_array(n)
    kept = (rng.random(n) < share) | (np.arange(n) == 1)
    S, extend = kron_reduction(M, kept)
    assert_allclose(extend(np.linalg.inv(S)), np.linalg.inv(M.toarray())[:, kept], atol=1e-8)

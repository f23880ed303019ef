"""A fit gives threads to one BLAS or to none, and leaves the caller's setting as it was."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from transduct.base import Classifier, fitting


def threaded_pools():
    return sum(p["num_threads"] > 1 for p in threadpool_info() if p["user_api"] == "blas")


class Probe(Classifier):
    @fitting
    def fit(self, X, y, sample_domain=None):
        self.pools_ = threaded_pools()


@pytest.mark.parametrize(("shape", "expected"), [((100, 1), 0), ((10_000, 1), 1), ((500, 5000), 1)])
def test_threads_inside_and_after_fit(shape, expected):
    with threadpool_limits(2):
        before = threaded_pools()
        assert Probe().fit(np.zeros(shape), None).pools_ == expected
        assert threaded_pools() == before > 0

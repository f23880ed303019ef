"""A method that ends in any classifier gives probabilities exactly where that classifier does."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from transduct import baselines
from transduct.datasets import hide_labels
from transduct.datasets.shifted import two_gaussians

NAMES = [n for n in baselines.__all__ if "estimator" in getattr(baselines, n)().get_params()]


@pytest.mark.parametrize("name", NAMES)
def test_probabilities_are_the_final_classifiers(name):
    X, y, source = two_gaussians(n=20)
    X = np.column_stack([X, np.random.default_rng(0).normal(size=(len(X), 4))])
    model = getattr(baselines, name)()
    assert not hasattr(model, "predict_proba")
    model.set_params(estimator=LogisticRegression()).fit(X, hide_labels(y, source))
    for domain in (None, 1):
        P = model.predict_proba(X, sample_domain=domain)
        odds = np.exp(model.decision_function(X, sample_domain=domain))
        np.testing.assert_allclose(P, np.column_stack([1 / (1 + odds), odds / (1 + odds)]))

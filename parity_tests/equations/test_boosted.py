"""The compiled sum of boosted trees gives the library's own probabilities."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from transduct.selection.auto.boosted import probabilities


@pytest.mark.parametrize(("n_classes", "n_leaves"), [(2, 62), (4, 31), (3, 2)])
def test_it_agrees_with_the_library(monkeypatch, n_classes, n_leaves):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-20, 20, (5200, 5)) / 2, rng.integers(n_classes, size=2000)
    model = HistGradientBoostingClassifier(max_iter=5, max_leaf_nodes=n_leaves)
    model.fit(np.floor(X[:2000]), y)  # so that half of the values lie on a threshold
    expected = model.predict_proba(X)
    monkeypatch.delattr(HistGradientBoostingClassifier, "predict_proba")
    np.testing.assert_allclose(probabilities(model, X), expected, atol=1e-12)

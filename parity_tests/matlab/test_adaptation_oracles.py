"""The adaptation methods against their public MATLAB code under Octave."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import need
from transduct.blocks.neighbors import nearest_neighbors
from transduct.experiments.protocols.baselines.oracles import oracles

pytestmark = pytest.mark.paper("baselines")


def nearest_distances(model, y, source):
    Z = model.embedding_ if hasattr(model, "embedding_") else None
    return None if Z is None else nearest_neighbors(Z[~source], 1, among=Z[source])[1][:50, 0]


def accuracy_by_pass(model, y, source):
    if not hasattr(model, "pseudo_labels_"):
        return None
    passes = np.mean(model.pseudo_labels_ == y[~source], axis=1)
    return np.pad(passes, (0, 10 - len(passes)), mode="edge")


def cosines(model, *_):
    if hasattr(model, "angles_"):
        return np.cos(model.angles_)
    return np.linalg.svd(model.alignment_, compute_uv=False)


#: How to get each stored quantity from our model. None means that the model does not keep it.
QUANTITIES = {
    "eigenvalues": lambda m, *_: m.eigenvalues_[:20],
    "eigenvalues_last_iteration": lambda m, *_: m.eigenvalues_[:20],
    "nearest_sq_distance_first50": nearest_distances,
    "accuracy_per_iteration": accuracy_by_pass,
    "principal_cosines": cosines,
    "G_diagonal_first50": lambda m, *_: np.sum(m.projection_[:50] ** 2, axis=1),
    "aligned_source_frobenius": lambda m, y, source: np.linalg.norm(m.embedding_[source]),
    "coefficient_frobenius": lambda m, *_: np.linalg.norm(m.coefficients_),
    "decision_first50": lambda m, y, source: m.fitted_scores_[~source][:50],
    "sigma": lambda m, *_: m.sigma_,
    "weights": lambda m, *_: m.weights_,
}


@pytest.mark.parametrize("oracle", oracles().values(), ids=[" ".join(k).strip() for k in oracles()])
def test_same_label_on_every_row_and_same_numbers(oracle):
    if oracle.family != "bundled_digits":
        need(oracle.family)
    model, y, source = oracle.fit()
    if "predicted" in oracle.stored:
        assert_array_equal(model.transduction_[~source], oracle.stored["predicted"])
    for name in QUANTITIES.keys() & oracle.stored.keys():
        if (ours := QUANTITIES[name](model, y, source)) is not None:
            assert_allclose(ours, oracle.stored[name], rtol=1e-6, atol=1e-9, err_msg=name)
    assert oracle.agreement(model, source) == 100

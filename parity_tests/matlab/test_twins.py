"""Each paper's MATLAB twin, its literal route and its fast route give one answer.

MATLAB itself is not run. Octave's outputs are recorded, and computed afresh if it is installed.
"""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from octave import needs_octave, run, run_twin
from support import oracle
from transduct.matlab import MATLAB_FILES, listing
from twins import PROBLEMS, fitted, problem

#: Each paper's experiment, and the relative tolerance of the objective, which its solvers set.
PAPERS = {
    "SpaceAdjustment": ("azimifar", 1e-3),
    "DAESVM": ("he2018", 1e-7),
    "JTELM": ("zang2023", 1e-7),
    "ManifoldMKL": ("yang2025", 1e-5),
    "PinTSVM": ("singla2021", 1e-5),
}
METHODS = [pytest.param(name, marks=pytest.mark.paper(PAPERS[name][0])) for name in PAPERS]
afresh = cache(run_twin)


def jtelm_objectives(model, X, y, source):
    """At its minimum, a ridge problem's value is |Y|^2 less the inner product of Y and the fit."""
    Hs, Y = model.hidden_layer_(X[source]), y[source, None] == model.classes_
    B1, B2 = model.first_weights_, model.second_weights_
    return [Y.sum() - (Hs @ B)[Y].sum() for B in (B1, B1 @ B1.T @ B2)]


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("octave", ["recorded", pytest.param("afresh", marks=needs_octave)])
def test_twin_literal_and_fast_agree(octave, method, name):
    twin = (oracle("twins")[method] if octave == "recorded" else afresh(method))[name]
    assert len(np.unique(twin["labels"])) > 1
    for solver in ("literal", "auto"):
        model = fitted(method, name, solver)
        assert_array_equal(model.fitted_labels_, twin["labels"], err_msg=solver)
        found = (
            jtelm_objectives(model, *problem(method, name))
            if method == "JTELM"
            else model.objective_
        )
        assert_allclose(found, twin["objective"], rtol=PAPERS[method][1], err_msg=solver)
        if "scores" in twin:
            scores = np.array(twin["scores"])
            scores = scores @ [-1, 1] if scores.shape[1:] == (2,) else scores
            X = problem(method, name)[0]
            assert_allclose(model.decision_function(X[1::4]), scores, atol=1e-3, err_msg=solver)


@needs_octave
def test_the_demo_labels_the_wines():
    lines = run("out.printed = evalc('demo_twins')")["printed"].splitlines()
    accuracies = [float(line.partition("%")[0].split()[-1]) for line in lines]
    assert len(accuracies) == 5 and min(accuracies) >= 80


def test_a_listing_is_the_whole_file():
    pytest.importorskip("IPython", reason="listings are for notebooks")
    assert (MATLAB_FILES / "jtelm.m").read_text() in listing("jtelm.m").data

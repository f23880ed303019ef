"""A literal fit of each paper is short enough to read, and runs every equation."""

import inspect
import sys
from importlib import import_module
from pathlib import Path

import pytest

import transduct
from support import blobs
from transduct.datasets import hide_labels

PACKAGE = Path(transduct.__file__).parent
#: Each paper's folder, and settings that between them reach all of its equations.
PAPERS = {
    "DAESVM": ("daesvm", [{"n_components": 4}]),
    "JTELM": ("jtelm", [{"n_nodes": 30}, {"n_nodes": 30, "alignment": None}]),
    "ManifoldMKL": ("manifold_mkl", [{}]),
    "PinTSVM": ("pin_tsvm", [{}, {"formulation": "primal"}, {"unlabeled_loss": "ramp"}]),
    "SpaceAdjustment": ("space_adjustment", [{}, {"n_neighbors": 2}]),
}


def code_run_by(model):
    """Return the package's functions that a fit calls, once its imports are done."""
    X, y, labeled = blobs(n=8)
    y = hide_labels(y, labeled)
    model.fit(X, y)
    called = set()
    sys.setprofile(lambda frame, event, _: called.add(frame.f_code))
    try:
        model.fit(X, y)
    finally:
        sys.setprofile(None)
    return {code for code in called if Path(code.co_filename).is_relative_to(PACKAGE)}


@pytest.mark.parametrize("name", PAPERS)
def test_a_literal_fit(name):
    folder, settings = PAPERS[name]
    Estimator, all_called = getattr(transduct, name), set()
    for make in (Estimator, Estimator.as_printed):
        for setting in settings:
            called = code_run_by(make(solver="literal", **setting))
            files = {Path(code.co_filename).relative_to(PACKAGE).as_posix() for code in called}
            assert len(files) <= 12, " ".join(files)
            fast = {f for f in files if f.startswith(("solvers/", "scale/")) or "fast" in f}
            assert fast <= {"scale/memory.py"}
            all_called |= called

    equations = import_module(f"transduct.papers.{folder}.equations")
    used, _, _ = inspect.getsource(equations).partition("# Checks")
    for function in vars(equations).values():
        if inspect.isfunction(function) and f"\ndef {function.__name__}(" in used:
            assert function.__code__ in all_called, function.__name__

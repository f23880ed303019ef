"""Small real problems, and each paper's estimator beside the call of its MATLAB twin."""

from functools import cache

import numpy as np
from sklearn.datasets import load_breast_cancer, load_wine

import transduct
from transduct.datasets import load_sslbook, load_task
from transduct.matlab import zscore

PROBLEMS = ("wdbc", "wine", "usps", "digits")

#: Each twin's call. The struct o holds the estimator's numeric parameters.
CALLS = {
    "SpaceAdjustment": "space_adjustment(X, y, source, o.beta * class_size, o.C)",
    "DAESVM": "daesvm(X, y, o.n_components, o.C1, o.C2, o.lam, o.n_top, o.tol)",
    "JTELM": "jtelm(X, y, given.W, given.b, o.C, o.alpha, o.gamma, o.delta)",
    "ManifoldMKL": "manifold_mkl(X, y, o.p, o.C, o.r_A, 10 / numel(y), o.n_neighbors, o.tol)",
    "PinTSVM": "pin_tsvm(X, y, o.C, o.C_star, o.tau, o.s)",
}
#: A smaller hidden layer is quicker, and a tighter tolerance makes the comparison sharper.
CHANGES = {"JTELM": {"n_nodes": 200}, "ManifoldMKL": {"tol": 1e-6}}


def as_printed(method, **changes):
    return getattr(transduct, method).as_printed(**CHANGES.get(method, {}), **changes)


@cache
def problem(method, name):
    """Return about 60 rows, their labels with NaN on the target, and the mask of source rows."""
    if name == "digits":
        X, y, source = load_task("bundled_digits", "sharp->blurred")
        rows = np.concatenate([np.flatnonzero((y < 4) & (source == s))[:32] for s in (True, False)])
        X, y, source = X[rows], y[rows], source[rows]
    else:
        if name == "usps":
            X, y = (part[:60] for part in load_sslbook("usps")[:2])
        else:
            load, step = (load_wine, 3) if name == "wine" else (load_breast_cancer, 9)
            X, y = (part[::step] for part in load(return_X_y=True))
        X, source = zscore(X), np.arange(len(y)) % 2 == 0
    if method == "SpaceAdjustment":  # SCS takes thousands of steps, so it gets two rows in three
        X, y, source = (part[np.arange(len(X)) % 6 < 4] for part in (X, y, source))
    return X, np.where(source, y, np.nan), source


@cache
def fitted(method, name, solver):
    X, y, _ = problem(method, name)
    return as_printed(method, solver=solver).fit(X, y)


def twin_call(method):
    """Return the code that runs a twin on every problem, and the variables that it needs."""
    problems = {}
    for name in PROBLEMS:
        problems[name] = dict(zip(("X", "y", "source"), problem(method, name), strict=True))
        if method == "JTELM":  # the one thing taken from Python: the random layer
            layer = fitted(method, name, "literal").hidden_layer_
            problems[name] |= {"W": layer.W, "b": layer.b}
    code = f"""
        for name = fieldnames(problems)'
            given = problems.(name{{1}});
            X = given.X;  y = given.y;  source = logical(given.source);
            class_size = sum(source) / numel(unique(y(source)));
            [labels, objective, scores] = {CALLS[method]};
            out.(name{{1}}) = struct('labels', int32(labels), 'objective', objective);
            if {int(method != "SpaceAdjustment")}  % its third result is an embedding
                out.(name{{1}}).scores = scores(2:4:end, :);
            end
        end"""
    parameters = as_printed(method).get_params().items()
    o = {name: float(value) for name, value in parameters if isinstance(value, int | float)}
    return code, {"problems": problems, "o": o}

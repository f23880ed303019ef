"""The domain adaptation benchmarks, with the preprocessing of the papers' MATLAB scripts."""

from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from sklearn.datasets import load_digits

from transduct._types import Array
from transduct.datasets.catalogue import find, locate
from transduct.matlab.stats import normr, zscore
from transduct.scale.memory import dense

Domain = tuple[Array, Array]

_OFFICE = {"C": "caltech", "A": "amazon", "W": "webcam", "D": "dslr"}
_REUTERS = {
    ("orgs", "people"): "org_vs_people",
    ("orgs", "places"): "org_vs_place",
    ("people", "places"): "people_vs_place",
}
_PAIRS = {
    "usps_mnist": [("USPS", "MNIST")],
    "msrc_voc": [("MSRC", "VOC")],
    "coil20": [("COIL1", "COIL2")],
    "reuters": list(_REUTERS),
}

#: The standard tasks of each family, in the order of the published tables.
TASKS: dict[str, list[str]] = {
    "office_caltech_surf": [f"{s}->{t}" for s, t in permutations(_OFFICE, 2)],
    "office_caltech_decaf6": [f"{s}->{t}" for s, t in permutations(_OFFICE, 2)],
    **{
        family: [task for s, t in pairs for task in (f"{s}->{t}", f"{t}->{s}")]
        for family, pairs in _PAIRS.items()
    },
    "bundled_digits": ["sharp->blurred"],
}


def histogram_zscores(X: Array) -> Array:
    """Divide each row by its sum, then z-score each column with the divisor n."""
    X = np.asarray(X, dtype=float)
    return zscore(X / X.sum(axis=1, keepdims=True), 1)


def _file(family: str, start: str) -> Path | None:
    return next((path for path in locate(family) if path.name.lower().startswith(start)), None)


@cache
def _office(family: str, letter: str) -> Domain:
    name = _OFFICE[letter]
    if family == "office_caltech_decaf6" and letter in "AC":
        # A user's own copy is taken as it is, since several versions of these files circulate.
        path = find(f"{family}/{name}_decaf.mat") or _file(f"{family}_ac", name)
    else:
        path = _file(family, name)
    content = loadmat(path)
    features = content["fts" if "fts" in content else "feas"]
    return features, content["labels"].ravel().astype(int)


@cache
def _pair(family: str, pair: tuple[str, str]) -> dict[str, Domain]:
    content = loadmat(_file(family, _REUTERS.get(pair, "")))
    keys = (
        (("Xs", "Ys"), ("Xt", "Yt"))
        if "Xs" in content
        else (("X_src", "Y_src"), ("X_tar", "Y_tar"))
    )
    domains = {}
    for name, (features, labels) in zip(pair, keys, strict=True):
        X = dense(content[features]).astype(float)
        rows = X if family == "msrc_voc" else X.T
        domains[name] = rows, dense(content[labels]).ravel().astype(int)
    return domains


def _bundled_digits() -> dict[str, Domain]:
    X, y = load_digits(return_X_y=True)
    images = X[1000:1500].reshape(-1, 8, 8)
    blurred = (images + np.roll(images, 1, axis=2)).reshape(-1, 64) / 2
    return {
        "sharp": (X[:600], y[:600]),
        "blurred": (blurred, y[1000:1500]),
    }


def load_task(family: str, task: str, raw: bool = False) -> tuple[Array, Array, Array]:
    """Load the source rows and then the target rows of a task, in the files' order.

    Parameters
    ----------
    family : str
        ``"office_caltech_surf"``, ``"office_caltech_decaf6"`` and ``"bundled_digits"`` (which
        needs no download) get :func:`histogram_zscores` within each domain. In ``"usps_mnist"``,
        ``"msrc_voc"``, ``"coil20"`` and ``"reuters"`` each row is scaled to length 1.
    task : str
        Such as ``"C->A"``; ``TASKS`` lists them. Office-Caltech domains can be joined, as in
        ``"A+C->D+W"``.
    raw : bool
        Leave out the preprocessing.

    Returns
    -------
    X : ndarray of shape (n, d)
    y : ndarray of shape (n,)
        Every row's true class.
    source : ndarray of bool, shape (n,)
    """
    if family not in TASKS:
        raise ValueError(f"No family is called {family!r}: try {', '.join(TASKS)}.")
    sources, targets = (side.split("+") for side in task.partition("->")[::2])
    names = [*sources, *targets]
    if family.startswith("office") and len(set(names) & set(_OFFICE)) == len(names):
        domains = {name: _office(family, name) for name in names}
    elif task not in TASKS[family]:
        raise ValueError(f"{family} has no task {task!r}: try {', '.join(TASKS[family])}.")
    elif family == "bundled_digits":
        domains = _bundled_digits()
    else:
        domains = _pair(family, next(pair for pair in _PAIRS[family] if set(pair) == set(names)))
    prepare = normr if family in _PAIRS else histogram_zscores
    X = np.vstack([domains[n][0] if raw else prepare(domains[n][0]) for n in names], dtype=float)
    y = np.concatenate([domains[name][1] for name in names])
    return X, y, np.arange(len(y)) < sum(len(domains[name][1]) for name in sources)

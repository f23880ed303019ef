"""Which rows are labelled, and which are scored, in the experiments of Azimifar et al.

The source is always labelled, and so is a given share of the target, with every class in it.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product

import numpy as np
from sklearn.model_selection import StratifiedKFold

from transduct._types import Array
from transduct.datasets import draw_labeled, load_shifted, load_task
from transduct.datasets.shifted import LANDMINE, two_gaussians
from transduct.experiments.protocol import Split, Task
from transduct.experiments.protocols.domains import SURF, TASKS

TOY = "two Gaussians"
UCI = {
    "SA-Heart": "saheart",
    "Liver": "liver",
    "Mushroom": "mushroom",
    "Breast cancer": "breast_cancer_wisconsin",
}
OFFICE = TASKS[SURF]
N_FOLDS = 10
#: SCS converges in a few thousand steps on a sample with this many rows of each domain.
SAMPLED = 20
_DATA_SETS = UCI | dict.fromkeys(OFFICE, SURF) | dict.fromkeys(LANDMINE, "landmine")


def load_rows(task: str) -> tuple[Array, Array, Array]:
    """Return a real task's rows, their true classes and the mask of source rows."""
    return load_task(SURF, task) if task in OFFICE else load_shifted(UCI.get(task, task))


def _label(y: Array, source: Array, candidates: Array, percent: int, seed: int) -> Array:
    """Label the source, and as many of the ``candidates`` as make ``percent`` of the target."""
    labeled = source.copy()
    if count := round(percent / 100 * np.sum(~source)):
        labeled[candidates] = draw_labeled(y[candidates], count, seed)
    return labeled


def one_draw(task: str, percent: int, seed: int) -> Split:
    """Label a random share of the target, and score the rest of it."""
    seed *= N_FOLDS
    if task == TOY:  # it is drawn afresh, with the same share of each class labelled
        X, y, source = two_gaussians(seed)
        return Split(X, y, source | (np.arange(len(y)) % 100 < percent), source, seed=seed)
    X, y, source = load_rows(task)
    return Split(X, y, _label(y, source, ~source, percent, seed), source, seed=seed)


def ten_folds(task: str, percent: int, seed: int) -> Split | list[Split]:
    """Cut the target into ten stratified folds, and score each fold once.

    The labelled share is drawn from the other nine folds, and the remaining rows stay in the fit
    without labels. With no label to draw, all ten fits would be the same, so one is made.
    """
    if percent == 0:
        return one_draw(task, percent, seed)
    X, y, source = load_rows(task)
    target, splits = np.flatnonzero(~source), []
    folds = StratifiedKFold(N_FOLDS, shuffle=True, random_state=seed).split(target, y[target])
    for draw, (others, fold) in enumerate(folds, start=N_FOLDS * seed):
        labeled = _label(y, source, target[others], percent, draw)
        splits.append(Split(X, y, labeled, source, np.isin(np.arange(len(y)), target[fold]), draw))
    return splits


def small_sample(task: str, percent: int, seed: int) -> Split:
    """Draw a few rows of each domain, and then the labels among them."""
    X, y, source = load_rows(task)
    rows = np.zeros(len(y), dtype=bool)
    for domain in (source, ~source):
        rows[domain] = draw_labeled(y[domain], SAMPLED, seed)
    X, y, source = X[rows], y[rows], source[rows]
    return Split(X, y, _label(y, source, ~source, percent, seed), source)


def tasks(
    names: Iterable[str],
    shares: Iterable[int],
    split: Callable[[str, int, int], Split | list[Split]],
    n_runs: int = 1,
) -> list[Task]:
    """Make a task for each data set and share. With no labelled target row, one run is enough."""
    return [
        Task(
            name,
            partial(split, name, share),
            f"{share}%",
            n_runs if share else 1,
            needs=() if name == TOY else (_DATA_SETS[name],),
        )
        for name, share in product(names, shares)
    ]

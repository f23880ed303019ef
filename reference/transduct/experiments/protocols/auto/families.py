"""The families of problems on which ``AutoClassifier`` is judged, fixed before it was designed.

A *benchmark* has an accuracy aim, and a *guard* is a way in which unlabelled rows can mislead.
Both guided the design. The *held-out* families did not. No family may suffer harm. Two guards,
"wide data, biased labelling" and "domains, classes missing", were added during the design, to
try the route that aligns the domains harder.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.io import loadmat
from sklearn import datasets
from sklearn.decomposition import PCA

from transduct._types import Array
from transduct.datasets import draw_labeled, load_sslbook, load_table, load_task, locate
from transduct.datasets.domains import TASKS
from transduct.experiments.protocol import Protocol, Split, Task
from transduct.matlab.stats import zscore

#: The rows, the true classes and the mask of labelled rows.
Problem = tuple[Array, Array, Array]

MOST_ROWS = 1200
DESIGN_TABLES = (
    *("australian", "banana", "digits", "german", "heart_statlog"),
    *("ionosphere", "pima", "spambase", "vehicle", "wdbc"),
)
HELD_OUT_TABLES = (
    *("breast_cancer_wisconsin", "cleveland", "cmc", "covertype", "haberman", "iris", "liver"),
    *("mushroom", "musk2", "page_blocks", "saheart", "sonar", "vote", "wine"),
)
_IN_SCIKIT_LEARN = ("digits", "iris", "wine")


@dataclass(frozen=True)
class Family:
    """Some tasks, how to make a problem from a task and a seed, and the data that a task reads."""

    name: str
    role: str
    tasks: tuple[str, ...]
    make: Callable[[str, int], Problem]
    n_seeds: int = 1
    #: The catalogue's name of a task's data set, in which ``{}`` stands for the task's first word.
    data_set: str = "{}"

    def protocol(self) -> Protocol:
        """Return the tasks, with the family's name as their condition."""
        tasks = []
        for task in self.tasks:
            needs = {self.data_set.format(task.split()[0])} - {*_IN_SCIKIT_LEARN, "bundled_digits"}
            tasks.append(Task(task, partial(self._split, task), self.name, self.n_seeds, (*needs,)))
        return Protocol(self.name, tasks)

    def _split(self, task: str, seed: int) -> Split:
        return Split(*self.make(task, seed))


@cache
def _whole_table(name: str) -> tuple[Array, Array]:
    if name in _IN_SCIKIT_LEARN:
        return getattr(datasets, f"load_{name}")(return_X_y=True)
    X, y = load_table(name)
    return X, np.unique(y, return_inverse=True)[1]


def _table(name: str, seed: int) -> tuple[Array, Array, np.random.Generator]:
    """Return at most ``MOST_ROWS`` unscaled rows of a table, and a generator for further draws."""
    X, y = _whole_table(name)
    rng = np.random.default_rng([seed, 1])
    rows = rng.permutation(len(y))[:MOST_ROWS]
    return X[rows], y[rows], rng


def _thin(y: Array, rng: np.random.Generator, rarest: float = 0.15) -> Array:
    """Keep all of one class, ``rarest`` of another, and shares in between of the rest."""
    codes = np.unique(y, return_inverse=True)[1]
    kept = rng.permutation(np.geomspace(1, rarest, codes.max() + 1))
    return rng.random(len(y)) < kept[codes]


def random_labels(name: str, seed: int, n_labeled: int | None = None) -> Problem:
    """Label ``n_labeled`` random rows, or half of them. Nothing shifts."""
    X, y, _ = _table(name, seed)
    return X, y, draw_labeled(y, n_labeled or len(y) // 2, seed)


def imbalanced(name: str, seed: int) -> Problem:
    """Make some classes rare, then label a fifth of the rows."""
    X, y, rng = _table(name, seed)
    keep = _thin(y, rng)
    return X[keep], y[keep], draw_labeled(y[keep], keep.sum() // 5, seed)


def equal_labels(name: str, seed: int) -> Problem:
    """Make some classes rare, then label ten rows of each, as a person might."""
    X, y, rng = _table(name, seed)
    keep = _thin(y, rng)
    X, y = X[keep], y[keep]
    labeled = np.zeros(len(y), dtype=bool)
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        labeled[rows[: min(10, (len(rows) + 1) // 2)]] = True
    return X, y, labeled


def _with_thinned_target(problem: Problem, rng: np.random.Generator) -> Problem:
    X, y, labeled = problem
    keep = labeled | _thin(y, rng)
    return X[keep], y[keep], labeled[keep]


def shifted_proportions(name: str, seed: int) -> Problem:
    """Label a third of the rows, then make some classes rare among the others."""
    X, y, rng = _table(name, seed)
    return _with_thinned_target((X, y, draw_labeled(y, len(y) // 3, seed)), rng)


def biased_labels(name: str, seed: int) -> Problem:
    """Label a third of the rows, mostly those with high values in a random column."""
    X, y, rng = _table(name, seed)
    column = rng.choice(np.flatnonzero(X.std(axis=0) > 0))
    return _labeled_by(X[:, column], X, y, rng, seed)


def _labeled_by(value: Array, X: Array, y: Array, rng: np.random.Generator, seed: int) -> Problem:
    ranks = zscore(np.argsort(np.argsort(value, kind="stable")).astype(float)[:, None])
    appeal = 2 * ranks[:, 0] + rng.logistic(size=len(y))
    return X, y, (appeal > np.quantile(appeal, 2 / 3)) | draw_labeled(y, 0, seed)


def noisy_labels(name: str, seed: int) -> Problem:
    """Label a third of the rows, and give a fifth of those the label of another."""
    X, y, rng = _table(name, seed)
    labeled = draw_labeled(y, len(y) // 3, seed)
    spoiled = np.flatnonzero(labeled & (rng.random(len(y)) < 0.2))
    y[spoiled] = rng.permutation(y[spoiled])
    return X, y, labeled


def _named_task(name: str) -> Problem:
    family, task = name.split()
    return load_task(family, task)


def _domains_and_proportions(task: str, seed: int) -> Problem:
    return _with_thinned_target(_named_task(task), np.random.default_rng([seed, 2]))


def _classes_missing(task: str, seed: int) -> Problem:
    """Keep only five, four or three of the target's ten classes."""
    X, y, source = _named_task(task)
    kept = np.random.default_rng([seed, 4, len(y)]).permutation(np.unique(y))[: 5 - seed]
    rows = source | np.isin(y, kept)
    return X[rows], y[rows], source[rows]


def _biased_within_a_domain(task: str, seed: int) -> Problem:
    """Label mostly the source rows that lie far along the principal axis number ``seed``."""
    X, y, source = _named_task(task)
    X, y = X[source][:MOST_ROWS], y[source][:MOST_ROWS]
    value = PCA(seed + 1, svd_solver="randomized", random_state=0).fit_transform(X)[:, seed]
    return _labeled_by(value, X, y, np.random.default_rng([seed, 3]), seed)


def _landmine(task: str, seed: int) -> Problem:
    """Learn from fields 1 to 5, which have foliage, and label one of the bare fields."""
    content = loadmat(locate("landmine")[0])
    fields = [0, 1, 2, 3, 4, int(task.removeprefix("field ")) - 1]
    X, y = (np.vstack(content[key][0, fields]) for key in ("feature", "label"))
    return X, y.ravel(), np.arange(len(y)) < len(y) - len(content["label"][0, fields[-1]])


def _of_domains(name: str, role: str, family: str, tasks: tuple[str, ...] = ()) -> Family:
    tasks = tasks or tuple(TASKS[family])
    return Family(name, role, tasks, lambda task, _: load_task(family, task), data_set=family)


def _of_sslbook(name: str, role: str, tasks: tuple[str, ...], n_labeled: int, n: int) -> Family:
    return Family(name, role, tasks, partial(load_sslbook, n_labeled=n_labeled), n, "sslbook_{}")


_CONDITIONS: dict[str, Callable[[str, int], Problem]] = {
    "20 labels": partial(random_labels, n_labeled=20),
    "100 labels": partial(random_labels, n_labeled=100),
    "half labelled": random_labels,
    "imbalanced": imbalanced,
    "ten labels a class": equal_labels,
    "shifted proportions": shifted_proportions,
    "biased labelling": biased_labels,
}
_SSL = ("g241c", "g241n", "digit1", "usps", "bci")
_SKEWED = (
    *(f"office_caltech_surf {task}" for task in ("C->A", "A->W", "W->D", "D->C")),
    *("usps_mnist USPS->MNIST", "reuters orgs->people", "bundled_digits sharp->blurred"),
)
_WIDE = (*_SKEWED[:2], "usps_mnist MNIST->USPS", *_SKEWED[4:])
_TEN_CLASSES = tuple(task for task in dict.fromkeys(_SKEWED + _WIDE) if "reuters" not in task)
_SKEWED_HELD_OUT = ("coil20 COIL1->COIL2", "msrc_voc VOC->MSRC", "office_caltech_decaf6 D->W")
_FIELDS = tuple(f"field {number}" for number in range(20, 25))

FAMILIES = {
    family.name: family
    for family in (
        _of_domains("Office-Caltech SURF", "benchmark", "office_caltech_surf"),
        _of_domains("USPS and MNIST", "benchmark", "usps_mnist"),
        _of_domains("Reuters", "benchmark", "reuters"),
        _of_sslbook("SSL book, 100 labels", "benchmark", _SSL, 100, 12),
        _of_sslbook("SSL book, 10 labels", "guard", _SSL, 10, 4),
        *(
            Family(f"tables, {name}", "guard", DESIGN_TABLES, make, 4)
            for name, make in _CONDITIONS.items()
        ),
        Family("domains and proportions", "guard", _SKEWED, _domains_and_proportions, 2),
        Family("wide data, biased labelling", "guard", _WIDE, _biased_within_a_domain, 3),
        Family("domains, classes missing", "guard", _TEN_CLASSES, _classes_missing, 3),
        _of_domains("COIL-20", "held out", "coil20"),
        _of_domains("MSRC and VOC", "held out", "msrc_voc"),
        _of_domains("Office DeCAF6", "held out", "office_caltech_decaf6", ("W->D", "D->W")),
        Family("landmines", "held out", _FIELDS, _landmine, data_set="landmine"),
        _of_sslbook("SSL book COIL, 100 labels", "held out", ("coil", "coil2"), 100, 6),
        _of_sslbook("SSL book COIL, 10 labels", "held out", ("coil", "coil2"), 10, 6),
        *(
            Family(f"other tables, {name}", "held out", HELD_OUT_TABLES, make, 3)
            for name, make in (_CONDITIONS | {"noisy labels": noisy_labels}).items()
        ),
        Family(
            "other domains and proportions",
            "held out",
            _SKEWED_HELD_OUT,
            _domains_and_proportions,
            3,
        ),
    )
}

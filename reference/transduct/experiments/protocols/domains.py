"""The standard protocol of each family of ``load_task``, which several experiments share.

Every source label is given, no target label is, and the whole target is scored.
"""

from collections.abc import Callable, Sequence
from functools import partial

from transduct.datasets.domains import TASKS, load_task
from transduct.experiments.protocol import Protocol, Published, Split, Task

SURF, DECAF, BUNDLED = "office_caltech_surf", "office_caltech_decaf6", "bundled_digits"
DIGITS, COIL, OBJECTS, TEXT = "usps_mnist", "coil20", "msrc_voc", "reuters"
#: The setting of the methods for which Long et al. (2013) print the best accuracy over a grid.
BEST = "best on test labels"

_LONG, _ARTL, _ZHANG = "long2013_jda", "long2014_artl", "zhang2017_jgsa"
_WANG, _CAO = "wang2018_meda", "cao2018_dmm"
#: The earliest published column that we have for each method, and Wang's for TCA at its defaults:
#: the file, its name for the method, our method and setting, the families for which the paper or
#: its code gives all the settings, and those for which we infer some.
_COLUMNS: list[tuple[str, str, str, str, list[str], list[str]]] = [
    (_LONG, "NN", "1-NN", "", [SURF, DIGITS, COIL], []),
    (_LONG, "GFK", "GFK", BEST, [DIGITS, COIL], []),
    (_LONG, "GFK", "GFK", "", [SURF], [DIGITS, COIL]),
    (_LONG, "TCA", "TCA", BEST, [], [SURF, DIGITS, COIL]),
    (_LONG, "TCA", "TCA", "", [], [DIGITS, COIL]),
    (_WANG, "1NN", "1-NN", "", [DECAF], []),
    (_WANG, "GFK", "GFK", "", [], [DECAF]),
    (_WANG, "TCA", "TCA", "", [], [SURF, DECAF]),
    (_LONG, "JDA", "JDA", "", [SURF, DIGITS], [COIL]),
    (_WANG, "JDA", "JDA", "", [], [DECAF]),
    (_ZHANG, "TJM", "TJM", "", [SURF], [DIGITS]),
    (_WANG, "TJM", "TJM", "", [], [DECAF]),
    (_ZHANG, "SA", "SubspaceAlignment", "", [], [SURF, DIGITS]),
    (_WANG, "CORAL", "CORAL", "linear SVM", [], [SURF, DECAF]),
    (_WANG, "ARTL", "ARRLS", "", [], [SURF, DECAF, DIGITS]),
    (_ARTL, "ARRLS", "ARRLS", "linear, one pass", [], [DIGITS, TEXT]),
    (_ARTL, "ARRLS+", "ARRLS", "linear", [], [DIGITS]),
    (_WANG, "MEDA", "MEDA", "", [], [SURF, DECAF, DIGITS]),
    (_CAO, "KMM", "KMM", "", [], [DECAF, TEXT]),
]


def standard_split(family: str, task: str, seed: int) -> Split:
    """Load a task with its source labelled. Nothing is drawn, so the seed has no effect."""
    X, y, source = load_task(family, task)
    return Split(X, y, source, source)


def _needs(family: str, task: str) -> tuple[str, ...]:
    if family == DECAF and set(task) & set("AC"):  # Amazon and Caltech are catalogued apart
        return DECAF, f"{DECAF}_ac"
    return () if family == BUNDLED else (family,)


def domain_tasks(
    family: str,
    names: Sequence[str] = (),
    split: Callable[..., Split] = standard_split,
    condition: str = "",
    n_splits: int = 1,
) -> list[Task]:
    """Make a family's tasks, or some of them, from ``split(family, task, seed)``."""
    return [
        Task(name, partial(split, family, name), condition, n_splits, _needs(family, name))
        for name in names or TASKS[family]
    ]


def standard(family: str, names: Sequence[str] = ()) -> Protocol:
    """Return a family's protocol, on its usual tasks or on these."""
    dataset = "reuters-21578" if family == TEXT else family.replace("_", "-")
    published = [
        Published(source, {"dataset": dataset, "method": name}, method, setting, family in stated)
        for source, name, method, setting, stated, inferred in _COLUMNS
        if family in stated + inferred
    ]
    return Protocol(family, domain_tasks(family, names), published=published)

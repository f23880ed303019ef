"""The one shape of an experiment: tasks make a protocol, and methods on a protocol make a table.

Everything here is data. ``fitting`` and ``jobs`` turn it into runs.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.base import clone

from transduct._types import Array, Matrix
from transduct.datasets.splits import hide_labels
from transduct.experiments.experiment import Outcome

if TYPE_CHECKING:
    from transduct.experiments.tuning import Tuning


class Split(NamedTuple):
    """The rows of one run, ready for a method.

    Attributes
    ----------
    X : array or sparse matrix of shape (n, d)
    y : ndarray of shape (n,)
        Every row's class. Only the ``labeled`` rows' classes reach a method.
    labeled : ndarray of bool, shape (n,)
    source : ndarray of bool, shape (n,), optional
        The rows of the source domain, if there are domains.
    test : ndarray of bool, shape (n,), optional
        The rows to score. By default they are the unlabelled rows outside the source.
    seed : int, optional
        The ``random_state`` of the methods. By default it is the run's seed.
    """

    X: Matrix
    y: Array
    labeled: Array
    source: Array | None = None
    test: Array | None = None
    seed: int | None = None

    @property
    def scored(self) -> Array:
        """The mask of the rows that count towards the score. None of them is labelled."""
        if self.test is not None:
            return self.test & ~self.labeled
        return ~self.labeled if self.source is None else ~self.labeled & ~self.source

    def hidden(self) -> "Split":
        """Return what a method may see: the same split, with NaN for every hidden label."""
        return self._replace(y=hide_labels(self.y, self.labeled))


class Fit(NamedTuple):
    """A fitted model, its label for every row of the split, and the CPU time that both took."""

    model: Any
    labels: Array
    seconds: float


#: Measures a fit against the split's true classes.
Measure = Callable[[Split, Fit], Outcome]


def accuracy(split: Split, fit: Fit) -> Outcome:
    """Score a fit by the percentage of the scored rows that it labels correctly."""
    return {"score": percent((fit.labels == split.y)[split.scored])}


def percent(right: Array) -> float:
    """Return the percentage of true values."""
    return 100 * float(np.mean(right))


@dataclass(frozen=True)
class Task:
    """A data set under one condition: one row of a table of results.

    Attributes
    ----------
    name : str
    split : callable
        Takes a seed, loads and preprocesses the rows, and returns a :class:`Split`. It may return
        a list of folds instead, and the run's score is then their mean.
    condition : str
        Such as a level of noise, where a data set is run under several.
    n_splits : int
        How many seeds are run. With 1, the split is taken to be the same for every seed.
    needs : tuple of str
        The catalogue's names of the data sets that it reads.
    extra : str
        A module of the optional extra ``images`` that it imports.
    """

    name: str
    split: Callable[[int], Split | list[Split]]
    condition: str = ""
    n_splits: int = 1
    needs: tuple[str, ...] = ()
    extra: str = ""

    @property
    def label(self) -> str:
        """The name and the condition."""
        return f"{self.name}, {self.condition}" if self.condition else self.name

    def is_among(self, names: Collection[str]) -> bool:
        """Say whether ``names`` holds this task's name, its condition or its label."""
        return any(word in names for word in (self.name, self.condition, self.label) if word)


class Published(NamedTuple):
    """A column of printed figures, and the method of ours that should match it.

    Attributes
    ----------
    source : str
        The file in ``data/published``, whose name starts with the first author and the year.
    where : dict
        The values, by column, that pick this method's rows from the file.
    method, setting : str
        Our method.
    stated : bool
        Whether the paper or its code gives all the settings.
    """

    source: str
    where: Mapping[str, str]
    method: str
    setting: str = ""
    stated: bool = False


@dataclass(frozen=True)
class Protocol:
    """What is the same for every method: the tasks, the metric and the published columns.

    Attributes
    ----------
    name : str
        Tables whose protocols share a name share their splits, so their runs can be paired.
    tasks : list of Task
    measure : callable
        Takes the :class:`Split` and the fit, and returns a ``score``, of which more is better,
        and any other measures.
    published : list of Published
    """

    name: str
    tasks: Sequence[Task]
    measure: Measure = accuracy
    published: Sequence[Published] = ()

    def only(self, names: Collection[str]) -> "Protocol":
        """Keep the tasks with these names, conditions or labels."""
        return replace(self, tasks=[task for task in self.tasks if task.is_among(names)])


def describe(parameters: Mapping[str, Any]) -> str:
    """Spell parameters for people to read, as in ``"C=10 kernel=rbf"``. Nothing parses this."""
    return " ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in parameters.items()
    )


def with_parameters(estimator: Any, parameters: Mapping[str, Any]) -> Any:
    """Return an unfitted copy of an estimator, or of a function, with these parameters."""
    if not hasattr(estimator, "fit"):
        return partial(estimator, **parameters)
    copy = clone(estimator, safe=False)
    if parameters:
        copy.set_params(**clone(dict(parameters), safe=False))
    return copy


@dataclass(frozen=True)
class Method:
    """An estimator with its parameters: one column of a table of results.

    Attributes
    ----------
    name : str
    estimator : estimator or callable
        It is cloned for each fit. A function takes the hidden :class:`Split`, and returns the
        labels of the unlabelled rows.
    setting : str
        Tells methods of one name apart. It is only ever displayed.
    tuning : CrossValidated, BestOnTestLabels or ChosenFor, optional
        How parameters are chosen on each split.
    transductive : bool, optional
        Whether ``fit`` gets the unlabelled rows too. By default the estimator's kind decides.
    rows, derive, fit_arguments : callable, optional
        Each takes the hidden :class:`Split`. They return the rows as this method wants them,
        parameters that depend on the rows, and further arguments of ``fit``.
    details : callable, optional
        Measures more of this method's fits, as ``Protocol.measure`` does.
    n_seeds : int, optional
        How many seeds are run, if not the task's number of splits.
    seeded : bool
        Whether every ``random_state`` in the estimator is set to the run's seed.
    slack : float
        How far another machine's rounding may move a score.
    extra : str
        A module of the optional extra ``images`` that it imports.
    """

    name: str
    estimator: Any
    setting: str = ""
    _: KW_ONLY
    tuning: "Tuning | None" = None
    transductive: bool | None = None
    rows: Callable[[Split], Matrix] | None = None
    derive: Callable[[Split], Mapping[str, Any]] | None = None
    fit_arguments: Callable[[Split], Mapping[str, Any]] | None = None
    details: Measure | None = None
    n_seeds: int | None = None
    seeded: bool = True
    slack: float = 1e-6
    extra: str = ""

    @property
    def label(self) -> str:
        """The name and the setting."""
        return f"{self.name} {self.setting}".strip()

    def vary(self, setting: str | None = None, /, **parameters: Any) -> "Method":
        """Return this method with other parameters. By default they spell its new setting."""
        estimator = with_parameters(self.estimator, parameters)
        setting = describe(parameters) if setting is None else setting
        return replace(self, estimator=estimator, setting=setting)

    def but(self, **fields: Any) -> "Method":
        """Return this method with other fields, such as another ``tuning``."""
        return replace(self, **fields)


@dataclass(frozen=True)
class Table:
    """Every method, run on every task of a protocol.

    Attributes
    ----------
    name : str
        Its name in the results file. The parts of a table that differ in protocol share a name.
    protocol : Protocol
    methods : list of Method
    n_seeds : int, optional
        How many seeds are run, whatever the tasks and the methods say.
    quick : list of str
        The tasks whose first ``quick_seeds`` seeds are part of ``--quick``.
    optional : bool
        Whether it is left out unless it is asked for by name. Such tables are not recorded.
    rivals : list of str
        The labels of the methods whose recorded runs ``evaluate`` sets beside a user's.
    """

    name: str
    protocol: Protocol
    methods: Sequence[Method]
    _: KW_ONLY
    n_seeds: int | None = None
    quick: Collection[str] = ()
    quick_seeds: int = 1
    optional: bool = False
    rivals: Collection[str] = ()

    def cells(self) -> list[tuple[Task, Method]]:
        """Pair each task with each method."""
        return [(task, method) for task in self.protocol.tasks for method in self.methods]

    def key(self, task: Task, method: Method) -> tuple[str, str, str, str]:
        """Return a cell's first four columns in the results file."""
        return self.name, task.name, method.name, f"{method.setting} {task.condition}".strip()


def by_label(methods: Iterable[Method]) -> dict[str, Method]:
    """Index methods by their labels. Of two with one label, the later replaces the earlier."""
    return {method.label: method for method in methods}

"""What a reader returns, a :class:`Table` or :class:`Samples`, and what a writer adds to it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from transduct._types import Array, Matrix
from transduct.files.cells import Cell, Column, name_key, tidy, value_key

#: What a mark of predicted rows can hold, also after a spreadsheet or a person has edited it.
_YES, _NO = {"yes", "true", "1"}, {"no", "false", "0", ""}


@dataclass(eq=False)
class Table:
    """Every row of a file as it was saved, and where in them the data is.

    Attributes
    ----------
    rows : sequence of lists of cells
        With the title, the header and the empty rows.
    header : int or None
        The header's position in ``rows``.
    names : list of str
        The columns' names.
    body : ndarray of int
        The samples' positions in ``rows``.
    label : int or None
        The label column's position; a target may have none.
    lines : ndarray of int
        The number that the user's editor shows for each of ``rows``.
    layout : object
        What the writer of the same format needs in order to keep the file's habits.
    decimal : str
        ``"."`` or ``","``, once the numbers have been read.
    declared : dict
        ``"nominal"`` or ``"numeric"``, for each column whose type the file itself states.
    measurements : set of int
        The columns that were read as numbers.
    numbers : dict
        For each column that the reader has already converted, its decimal mark and its values.
    cells : dict
        The columns whose cells have been gathered.
    """

    path: Path
    rows: Sequence[list[Cell]]
    header: int | None
    names: list[str]
    body: Array
    label: int | None
    lines: Array
    layout: Any = None
    decimal: str = "."
    declared: dict[int | None, str] = field(default_factory=dict)
    measurements: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    numbers: dict[int, tuple[str, Array]] = field(default_factory=dict)
    cells: dict[int, Column] = field(default_factory=dict)

    def column(self, j: int) -> Column:
        """Return the samples' cells in one column."""
        if j not in self.cells:
            wanted = [j] if self.numbers else range(len(self.names))
            samples = compress(self.rows, np.bincount(self.body))
            picked = ([row[k] if k < len(row) else "" for k in wanted] for row in samples)
            self.cells.update(zip(wanted, map(Column.of, zip(*picked, strict=True)), strict=True))
        return self.cells[j]

    @cached_property
    def keys(self) -> list[str]:
        """A distinct key for each column, which is the same in a source and in its target."""
        loose = [name_key(name) for name in self.names]
        uses, seen, keys = Counter(loose), Counter[str](), []
        for name, key in zip(self.names, loose, strict=True):
            key = key if uses[key] == 1 else tidy(name)  # X and x are two columns
            keys.append(key + "\n" * seen[key])
            seen[key] += 1
        return keys

    @cached_property
    def labels(self) -> list[Cell]:
        return [""] * len(self.body) if self.label is None else list(self.column(self.label).map())

    @property
    def declares_classes(self) -> bool:
        return self.declared.get(self.label) == "nominal"

    @cached_property
    def added(self) -> dict[str, int]:
        """Where an earlier run put its "confidence", "predicted", "probability 0" and so on."""
        if self.label is None:
            return {}
        if self.header is not None:
            name = self.names[self.label]
            found = find_added(name, self.labels, self.names, lambda j: self.column(j).distinct)
            start = name_key(f"{name} probability") + " "
            others = [j for j, own in enumerate(self.names) if name_key(own).startswith(start)]
        else:  # they are known by their shape: only the rows marked yes have numbers in them
            last = len(self.names) - 1
            if last in self.numbers or set(self.column(last).distinct) != {"yes", "no"}:
                return {}
            yes, first = is_marked(self.column(last).map()), last
            while first - 1 > self.label:
                given = self.column(first - 1).map(lambda cell: cell not in ("", "?")).astype(bool)
                if not given[yes].all() or given[~yes].all():
                    break
                first -= 1
            found = {"confidence": last - 1, "predicted": last} if first < last else {}
            others = list(range(first, last - 1))
        return found and found | {f"probability {k}": j for k, j in enumerate(others)}

    @property
    def predicted(self) -> Array:
        """Which samples an earlier run marked as predicted."""
        if not self.added:
            return np.zeros(len(self.body), dtype=bool)
        return is_marked(self.column(self.added["predicted"]).map())

    def place(self, sample: int) -> str:
        """Say where a sample is, for a message."""
        return f"row {self.lines[self.body[sample]]} of {self.path.name}"


@dataclass(eq=False)
class Samples:
    """A matrix with a sample in each row, and a label (``""`` for none) for each.

    The other attributes are as in :class:`Table`.
    """

    path: Path
    X: Matrix
    labels: list[Cell]
    predicted: Array
    layout: Any = None
    declares_classes: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Answers:
    """The predicted samples' positions, with a label and a confidence for each.

    ``label_name`` names the label column of a file that has none yet. ``probabilities`` is empty,
    or has each class's probability for these samples.
    """

    samples: Array
    labels: Array
    confidence: Array
    label_name: str
    probabilities: dict[str, Array]


def added_names(label_name: str, taken: list[str]) -> list[str]:
    """Name the confidence and the mark so that they hide none of the user's columns."""
    used, stem = set(map(name_key, taken)), label_name.strip()
    names, n = [f"{stem}_confidence", f"{stem}_predicted"], 1
    while not used.isdisjoint(map(name_key, names)):
        n += 1
        names = [f"{stem}_confidence_{n}", f"{stem}_predicted_{n}"]
    return names


def find_added(
    label_name: str, labels: list[Cell], names: list[str], cells: Callable[[int], Any]
) -> dict[str, int]:
    """Return the positions in ``names`` of the confidence and the mark of an earlier run.

    ``cells(j)`` gives a column's cells. A mark may have lost its confidence, but then it must not
    hold the classes, as a column of the user's own predictions would.
    """
    keys, stem = list(map(name_key, names)), name_key(label_name)
    for j, key in enumerate(keys):
        match = re.fullmatch(rf"{re.escape(stem)} predicted( \d+)?", key)
        if match and (marks := set(map(value_key, set(cells(j))))) <= _YES | _NO:
            if (confidence := f"{stem} confidence{match[1] or ''}") in keys:
                return {"confidence": keys.index(confidence), "predicted": j}
            if not marks <= {"", *map(value_key, set(labels))}:
                return {"predicted": j}
    return {}


def is_marked(marks: Any) -> Array:
    """Say which cells of a mark say "predicted"."""
    yes = {mark for mark in set(marks) if value_key(mark) in _YES}
    return np.array([mark in yes for mark in marks])

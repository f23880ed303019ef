"""Which rows of a file are unlabelled, and which spellings are one class."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transduct._types import Array
from transduct.files.cells import (
    Cell,
    case_may_count,
    group_spellings,
    listing,
    quote,
    show_joined,
    text,
    tidy,
    value_key,
)
from transduct.files.contents import Samples, Table
from transduct.files.numerals import MISSING
from transduct.files.options import Options

_SODIUM = "Na"  # a class, unlike NA and na
#: Marks of a missing label that are also names of classes: North America, not applicable.
_MAY_BE_CLASSES = {"na", "n/a", "null"}
#: More distinct labels than these suggest a measurement: fractions, numbers that are not
#: consecutive, and anything at all. The last admits Caltech-256, with its class for clutter.
_MOST_FRACTIONS, _MOST_NUMBERS, _MOST_CLASSES = 20, 100, 257
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?")


@dataclass(frozen=True)
class Labels:
    """Each row's class, by the name of its commonest spelling, or None; and each name's cell.

    ``exact`` says that the file or the user vouches for the classes as they are written.
    """

    names: Array
    cells: dict[str, Cell]
    exact: bool
    notes: list[str]


def read_labels(contents: Sequence[Table | Samples], options: Options) -> Labels:
    """Read the labels of a file and its target. Those that an earlier run predicted are none."""
    exact = options.exact_labels or contents[0].declares_classes
    key = tidy if exact else value_key
    cells = [cell for content in contents for cell in content.labels]
    named_marks = {"", *map(key, options.unlabeled)}
    marks = {cell for cell in set(cells) if key(cell) in named_marks}
    notes = []
    if not options.exact_labels:
        undeclared = [cell for c in contents if not c.declares_classes for cell in c.labels]
        declared = {cell for c in contents if c.declares_classes for cell in c.labels} - {""}
        usual_marks = _usual_marks([c for c in undeclared if c not in declared], named_marks)
        marks |= set(usual_marks)
        if usual_marks:
            counts = listing(f"{quote(mark)} ({n:,})" for mark, n in usual_marks.items())
            notes.append(f"Read as unlabelled (see --exact-labels): {counts}.")
    if not exact and not options.ignore_case:
        for content in contents:
            _check_case([cell for cell in content.labels if cell not in marks], content.path.name)

    groups = group_spellings((cell for cell in cells if cell not in marks), key)
    if joined := show_joined(groups):
        notes.append(f"Read as one class (see --exact-labels): {joined}.")
    name_of, cell_of = {}, {}
    for group in groups:
        usual = group[0].strip() if isinstance(group[0], str) else group[0]
        name_of.update(dict.fromkeys(group, text(usual)))
        cell_of[text(usual)] = usual

    predicted = np.concatenate([content.predicted for content in contents])
    if predicted.any():
        notes.append(
            f"Read as unlabelled: {predicted.sum():,} rows that an earlier run marked as "
            "predicted. Change the mark of any whose label you have checked."
        )
    names = np.array([name_of.get(cell) for cell in cells], dtype=object)
    return Labels(hide(names, predicted), cell_of, exact, notes)


def _usual_marks(cells: list[Cell], named_marks: set[str]) -> dict[Cell, int]:
    """Count the labels such as ``?`` and ``NA``, unless one of them may be a class."""
    counts = Counter(cells)
    marks = {
        cell: count
        for cell, count in counts.items()
        if value_key(cell) in MISSING - named_marks and tidy(cell) != _SODIUM
    }
    doubtful = [cell for cell in marks if value_key(cell) in _MAY_BE_CLASSES]
    if doubtful and any(not tidy(cell) for cell in counts):
        raise ValueError(
            f"Some rows have no label and others have {quote(doubtful[0])}, which may therefore "
            "be a class. If it is, pass --exact-labels. If it marks unlabelled rows too, pass "
            f"--unlabeled {tidy(doubtful[0])}."
        )
    return marks


def _check_case(cells: list[Cell], where: str) -> None:
    if spellings := case_may_count(cells):
        raise ValueError(
            f"The labels {listing(map(quote, spellings))} of {where} differ only in case. If they "
            "are different classes, pass --exact-labels. If they are one, pass --ignore-case."
        )


def hide(labels: Array, rows: Array) -> Array:
    """Return a copy of the labels in which ``rows`` are unlabelled."""
    hidden = labels.copy()
    hidden[rows] = None
    return hidden


def check_classes(names: Array, where: str, exact: bool) -> None:
    """Refuse labels from which nothing can be learnt, or that are hardly classes."""
    counts = Counter(filter(None, names))
    if len(counts) < 2:
        found = f"only the class {quote(next(iter(counts)))}" if counts else "no label"
        raise ValueError(f"{where} has {found}. Label rows of at least two classes.")
    if not exact and _is_measurement([value_key(name) for name in counts]):
        raise ValueError(
            f"The labels of {where} look like a measurement or identifiers: {len(counts):,} "
            f"values in {counts.total():,} rows. Check --label-column, or cut the values into "
            "classes. If they are classes, pass --exact-labels."
        )
    if len(counts) > max(_MOST_NUMBERS, 0.9 * counts.total()):
        raise ValueError(
            f"The labels of {where} look like identifiers: {len(counts):,} values in "
            f"{counts.total():,} rows. Check --label-column."
        )


def _is_measurement(values: list[str]) -> bool:
    numbers = np.array([float(v.replace(",", ".")) for v in values if _NUMBER.fullmatch(v)])
    return bool(
        np.count_nonzero(numbers % 1) > _MOST_FRACTIONS
        or (len(numbers) > _MOST_NUMBERS and np.ptp(numbers) >= len(numbers))
        or len(values) > _MOST_CLASSES
    )


def suspected_mark(names: Array) -> str:
    """Say which class may really mark the unlabelled rows, as a sentence, if any does."""
    classes = {value_key(name) for name in set(names) if name}
    if classes == {"-1", "0", "1"}:
        return (
            "If 0 marks the unlabelled rows, as in SVMlight, pass --unlabeled 0. If -1 does, as "
            "in scikit-learn, name that."
        )
    if "-1" in classes and classes != {"-1", "1"}:
        return "If -1 marks the unlabelled rows, pass --unlabeled -1."
    return ""

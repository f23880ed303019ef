"""A cell's spelling, and when two spellings mean the same."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import numpy as np

from transduct._types import Array

#: Text from a text file; also a number, a truth value or a date from a workbook.
Cell: TypeAlias = Any

#: Text that a spreadsheet would run: it starts a formula, or calls a function or a program.
FORMULA = re.compile(r"\s*(=.|[-+@].*(\w\(|\||[\w']![$\w]))", re.DOTALL)

_WHOLE_NUMBER = re.compile(r"([-+]?\d{1,30})([.,]0+)?", re.ASCII)
_EXPONENT = re.compile(r"[-+]?\d(\.\d+)?e[-+]\d\d", re.ASCII)  # as numpy.savetxt writes 1
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
#: Shorter ones are symbols, such as the genotypes AA and Aa, in which case may count.
_LETTERS_IN_A_WORD = 3


@dataclass(frozen=True)
class Column:
    """A column's distinct cells, and which of them each row holds. A rule reads each just once."""

    distinct: list[Cell]
    codes: Array

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Column":
        cells = list(cells)
        index = {cell: k for k, cell in enumerate(dict.fromkeys(cells))}
        return cls(list(index), np.fromiter(map(index.__getitem__, cells), np.int32, len(cells)))

    def counts(self) -> Counter[Cell]:
        return Counter(dict(zip(self.distinct, np.bincount(self.codes).tolist(), strict=True)))

    def map(self, function: Callable[[Cell], Any] = lambda cell: cell) -> Array:
        """Return the function's value for every row."""
        return np.array(list(map(function, self.distinct)), dtype=object)[self.codes]


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Open a text file, with its own line ends and any byte-order mark."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except (UnicodeError, LookupError):
        raise ValueError(
            f"{path.name} is not {encoding} text. Name its encoding: --encoding cp1252 for a plain "
            'Windows CSV, or --encoding utf-16 for "Unicode text".'
        ) from None


def read_text(path: Path, encoding: str) -> str:
    with open_text(path, encoding) as file:
        return file.read().lstrip("\ufeff")


def text(cell: Cell) -> str:
    """Spell a cell as a spreadsheet would."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def tidy(cell: Cell) -> str:
    """Spell a cell without the differences that nobody sees: spaces, and forms of Unicode."""
    return " ".join(unicodedata.normalize("NFKC", text(cell)).translate(_INVISIBLE).split())


def name_key(cell: Cell) -> str:
    """Return what two spellings of a column's name share: ``Body mass`` is ``body_mass``."""
    return " ".join(tidy(cell).casefold().replace("_", " ").lstrip("#").split())


def value_key(cell: Cell) -> str:
    """Return what two spellings of a category share: ``Cat.`` is ``cat``, and ``+1.0`` is ``1``."""
    key = tidy(cell).casefold().replace("−", "-")
    if key.startswith("'") and FORMULA.match(key, 1):
        key = key[1:]
    key = key.rstrip(".") or key
    if _EXPONENT.fullmatch(key):
        key = text(float(key))
    whole = _WHOLE_NUMBER.fullmatch(key)
    return str(int(whole[1])) if whole else key


def group_spellings(cells: Iterable[Cell], key: Callable[[Cell], str]) -> list[list[Cell]]:
    """Group the distinct cells that share a key, with the commonest spelling first."""
    groups = defaultdict(list)
    for cell, _ in Counter(cells).most_common():
        groups[key(cell)].append(cell)
    return list(groups.values())


def show_joined(groups: Iterable[list[Cell]]) -> str:
    """List the groups whose spellings differ in a way that a reader would see."""
    shown = (dict.fromkeys(quote(text(cell)) for cell in group) for group in groups)
    return listing(" = ".join(spellings) for spellings in shown if len(spellings) > 1)


def case_may_count(cells: Iterable[Cell]) -> list[str]:
    """Return spellings that differ only in case and may yet mean different things, if any.

    ``cat``, ``Cat`` and ``CAT`` are ways to type one word, and a spelling that occurs once beside
    a common one is a slip. Neither can be said of ``AA`` and ``Aa``, or of ``hid`` and ``hId``.
    """
    counts = Counter[str]()
    for cell, count in Counter(cells).items():
        counts[tidy(cell)] += count
    for group in group_spellings(counts, str.casefold):
        usual = group[0]
        spellings = [s for s in group if counts[s] > 1 or counts[usual] <= 2]
        is_word = sum(map(str.isalpha, usual)) >= _LETTERS_IN_A_WORD or value_key(usual) == "no"
        typed = {usual.lower(), usual.upper(), usual.capitalize(), usual.title()}
        if len(spellings) > 1 and not (is_word and typed.issuperset(spellings)):
            return spellings
    return []


def quote(cell: Cell) -> str:
    """Show a cell in a message: short, on one line, and with control characters spelt out."""
    spelt = text(cell).strip()
    return repr(spelt if len(spelt) <= 40 else spelt[:37] + "...")


def listing(items: Iterable[str], most: int = 8) -> str:
    """Join the first few of ``items``, and count the rest."""
    items = list(items)
    if len(items) <= most:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"

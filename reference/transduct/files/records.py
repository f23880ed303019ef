"""The rows of a delimited text file, which stay on disk if the file is large."""

import csv
import io
from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from transduct.files.cells import Column, open_text
from transduct.files.contents import Table
from transduct.files.grids import TOP, is_sample
from transduct.files.numerals import MISSING, read_numbers
from transduct.scale.progress import report

#: A file of more bytes than this is read again when it is needed, and not kept in memory.
KEPT_BYTES = 2**25
#: In a table of more rows, this many show which columns pandas can convert.
FIRST_ROWS = 1000
_CELLS_IN_A_BLOCK = 2**19


@dataclass(frozen=True)
class Dialect:
    """How a file is written. ``start`` is its byte-order mark and Excel's ``sep=`` line, if any."""

    delimiter: str
    line_end: str = "\r\n"
    start: str = "\ufeff"  # without it, Excel does not take a file for UTF-8
    encoding: str = "utf-8"

    def prepared(self, lines: Iterable[str]) -> Iterator[str]:
        """Where spaces part the cells, tabs do too, and those around a line do not."""
        if self.delimiter != " ":
            return iter(lines)
        return (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)

    def split(self, record: str) -> list[str]:
        """Return the cells of one row."""
        if '"' not in record and self.delimiter != " ":
            return record.split(self.delimiter) if record else []
        skip = self.delimiter == " " or ' "' in record
        return next(csv.reader([record], delimiter=self.delimiter, skipinitialspace=skip))


class Records(Sequence[list[str]]):
    """A file's rows. One pass finds where each starts, its width, and whether it is a sample.

    Attributes
    ----------
    lines, samples : ndarray
        Each row's first line, and what :func:`is_sample` says of it.
    widths, used : ndarray
        Each row's number of cells, with and without the empty ones at its end.
    """

    def __init__(self, path: Path, dialect: Dialect, header: int | None) -> None:
        self.path, self.dialect, self._stamp = path, dialect, _stamp(path)
        delimiter, lines, names, parts = dialect.delimiter, self._lines(), [], ["\n"]
        padding, blanks = delimiter + ' "+-.', delimiter + " \t\xa0"
        facts, kept, last = array("i"), list[str](), deque[str](maxlen=TOP)
        n_kept = FIRST_ROWS + TOP if self._stamp[0] > KEPT_BYTES else np.inf
        for i, line in enumerate(lines):
            if '"' in line or delimiter == " ":
                record, row, n_lines = self._quoted(line, lines, facts)
                width = used = len(row)
                while used and not row[used - 1].strip():
                    used -= 1
            else:
                record, n_lines = line.rstrip("\r\n"), 1
                width = record.count(delimiter) + 1
                used = width - record.count(delimiter, len(record.rstrip(blanks)))
            if i == header:
                names = dialect.split(record)
                parts = [name.partition('"')[0] for name in names]
            # A row that starts with a letter or a number is neither empty nor a comment, and one
            # that lacks a name is not the header again. So most rows need not be split.
            sample = record.lstrip(padding)[:1].isalnum()
            if not sample or all(map(record.__contains__, parts)):
                sample = is_sample(dialect.split(record), names)
            facts.extend((n_lines, width, used, sample))
            (kept if i < n_kept else last).append(record)
        self._n_lines, self.widths, self.used, self.samples = np.reshape(facts, (-1, 4)).T
        self.lines = np.cumsum(self._n_lines) - self._n_lines + 1 + ("sep=" in dialect.start)
        self._kept = dict(chain(enumerate(kept), enumerate(last, len(self) - len(last))))

    def _quoted(self, line: str, lines: Iterator[str], facts: Any) -> tuple[str, list[str], int]:
        """Read on to the end of the row that starts at ``line``. Return its text, cells, lines."""
        taken: list[str] = []

        def take() -> Iterator[str]:
            for each in chain([line], lines):
                taken.append(each)
                yield each

        delimiter = self.dialect.delimiter
        try:
            row = next(csv.reader(take(), delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error as error:
            number = sum(facts[::4]) + 1 + ("sep=" in self.dialect.start)
            raise ValueError(
                f"Cannot read row {number} of {self.path.name}: {error}. Is a quotation mark "
                "unclosed? Inside a quoted cell, each must be doubled."
            ) from None
        return "".join(taken).rstrip("\r\n"), row, len(taken)

    def _lines(self) -> Iterator[str]:
        if _stamp(self.path) != self._stamp:
            raise ValueError(f"{self.path.name} has changed since it was read. Run this again.")
        with open_text(self.path, self.dialect.encoding) as file:
            file.read(len(self.dialect.start))
            yield from self.dialect.prepared(file)

    def texts(self) -> Iterator[str]:
        """Return each row as it was written, without its line end."""
        if len(self._kept) == len(self):
            return iter(self._kept.values())
        lines = self._lines()
        rows = (
            next(lines) if n == 1 else "".join(islice(lines, n)) for n in self._n_lines.tolist()
        )
        return (row.rstrip("\r\n") for row in rows)

    def __len__(self) -> int:
        return len(self.widths)

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.dialect.split, self.texts())

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            return [self[each] for each in range(len(self))[i]]
        record = self._kept[i] if i in self._kept else next(islice(self.texts(), i, None))
        return self.dialect.split(record)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def gather_columns(table: Table, records: Records, missing: Sequence[str]) -> None:
    """Fill a long table's ``numbers`` and ``cells`` with pandas' parser, a block at a time.

    pandas converts a column only if its first rows are fractions with a clear decimal mark and
    every other cell is a number or a gap. All other columns are left as text for the usual rules.
    """
    width, marks = len(table.names), {}
    top = [records[i] + [""] * width for i in table.body[:FIRST_ROWS]]
    for j in set(range(width)) - {table.label}:
        (mark, reading), *others = read_numbers([row[j] for row in top], MISSING).items()
        values = reading.values[np.isfinite(reading.values)]
        if not others and set(reading.units) == {""} and (values % 1).any():
            marks[j] = mark
    mark = next(iter(marks.values()), ".")
    fractions = {j for j in marks if marks[j] == mark}
    gaps = [*MISSING, *map(str.upper, MISSING), "NaN", *missing]
    _gather(table, records, fractions, set(range(width)) - fractions, mark, gaps)
    if failed := fractions - table.numbers.keys():
        _gather(table, records, set(), failed, mark, gaps)


def _gather(
    table: Table, records: Records, fractions: set[int], texts: set[int], mark: str, gaps: list[str]
) -> None:
    n, delimiter = len(table.body), records.dialect.delimiter
    numbers = {j: np.empty(n) for j in fractions}
    codes, known = {j: np.empty(n, np.int32) for j in texts}, defaultdict[int, dict[str, int]](dict)
    samples = compress(records.texts(), np.bincount(table.body).tolist())
    header = delimiter.join(map(str, range(max(records.widths.max(), len(table.names)))))
    step = max(_CELLS_IN_A_BLOCK // len(table.names), FIRST_ROWS)
    for start in range(0, n, step):
        report(f"the columns of {table.path.name} ({start / n:.0%})")
        block = pd.read_csv(
            io.BytesIO("\n".join([header, *islice(samples, step)]).replace("\0", "").encode()),
            sep=delimiter,
            decimal=mark,
            skipinitialspace=True,
            usecols=[*numbers, *texts],
            dtype=dict.fromkeys(map(str, texts), object),
            na_values=dict.fromkeys(map(str, numbers), gaps),
            keep_default_na=False,
            low_memory=False,
        )
        for name, column in block.items():
            if (j := int(str(name))) in texts:
                own, distinct = pd.factorize(column.fillna(""))
                found = [known[j].setdefault(cell, len(known[j])) for cell in distinct.tolist()]
                codes[j][start : start + step] = np.array(found)[own]
            elif column.dtype.kind in "fi":
                numbers[j][start : start + step] = column
            else:
                del numbers[j]
    table.numbers |= {j: (mark, values) for j, values in numbers.items()}
    table.cells |= {j: Column(list(known[j]), codes[j]) for j in texts}

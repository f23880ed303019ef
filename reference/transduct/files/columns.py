"""Decide what each column of a table means, and return the useful ones as typed columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from transduct._types import Array
from transduct.files.cells import Cell, listing, name_key, quote, tidy, value_key
from transduct.files.contents import Table
from transduct.files.delimited import Dialect
from transduct.files.grids import second_header
from transduct.files.numerals import MISSING, Reading, read_limit, read_numbers
from transduct.files.options import Options
from transduct.files.spellings import case_may_count, group_spellings, show_joined

#: A text column may have this many distinct numbers among its values, such as 1, 2 and "more".
_FEW_NUMBERS = 5

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z]I[Dd]$")
_SERIAL_NAME = re.compile(
    r"(^|\W)(no|nr|num|number|code|key|idx)\.?$|^(index|row|sample|subject|patient|case|record)$"
)
_DATE_NAME = re.compile(r"^date\b|\b(date|datetime|timestamp)$")
_OUR_NAME = re.compile(r"(.*) (confidence|predicted)( \d+)?")
_PADDED = re.compile(r"\s*0\d+\s*")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d\d?[- ][a-z]{3,9}[- ]\d{2,4})"
    r"([ t]\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?"
)


@dataclass(frozen=True)
class _Column:
    """One column of one table, with its readings as numbers."""

    table: Table
    position: int
    readings: dict[str, Reading]

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    @property
    def cells(self) -> Sequence[Cell]:
        return self.table.columns[self.position]

    @property
    def reading(self) -> Reading:
        return self.readings.get(self.table.decimal) or next(iter(self.readings.values()))

    @property
    def declared(self) -> str | None:
        return self.table.declared.get(self.position)

    def show(self, sample: int) -> str:
        return f"{quote(self.cells[sample])} in {self.table.place(sample)}"


def read_columns(tables: Sequence[Table], options: Options) -> tuple[pd.DataFrame, list[str]]:
    """Return the features of a table's rows and then of its target's, and notes on them.

    Each column of the result holds floats or categories, with NaN for a gap.
    """
    source, missing = tables[0], MISSING | {tidy(word).casefold() for word in options.missing}
    dropped, kept, categorical = (
        _named(source, names) for names in (options.drop, options.keep, options.categorical)
    )
    keys = [key for j, key in enumerate(source.keys) if j != source.label and key not in dropped]
    read = [_read_columns(table, set(keys), missing) for table in tables]

    numbers: dict[str, list[_Column]] = {}
    typed: dict[str, Array | pd.Categorical] = {}
    left_out, notes = defaultdict(list), []
    for key in keys:
        parts = [columns[key] for columns in read if key in columns]
        first, name = parts[0], quote(parts[0].name or f"column {parts[0].position + 1}")
        forced = key in kept | categorical
        is_text = key in categorical or _is_text(parts) or (not forced and _is_codes(parts))
        exact = key in categorical
        values, joined = _categories(parts, missing, options, exact) if is_text else ([], False)
        if not forced and (why := _why_left_out(first, values)):
            left_out[why].append(name)
        elif len(set(values)) == 1:
            left_out["constant"].append(name)
        elif len(parts) < len(tables):
            raise ValueError(
                f"{tables[1].path.name} has no column {name}, which {source.path.name} has. "
                "Add it, or leave it out with --drop."
            )
        elif is_text and len(parts) == 2 and not forced and _disjoint(values, len(source.body)):
            left_out["having no value in both files"].append(name)
        elif is_text:
            typed[key] = pd.Categorical([value or None for value in values])
            if joined:
                notes.append(f"Joined spellings of the same word in {name} (see --categorical).")
        else:
            numbers[key] = parts

    notes = [f"Left out as {why}: {listing(names)}." for why, names in left_out.items()] + notes
    if not numbers and not typed:
        raise ValueError(
            " ".join([f"{source.path.name} has no column to learn from.", *notes, "See --keep."])
        )
    known = set(source.keys)
    for i, table in enumerate(tables):
        table.decimal = _decimal_mark(table, [parts[i] for parts in numbers.values()], options)
        table.measurements = {parts[i].position for parts in numbers.values()}
        if extra := [table.names[j] for j, k in enumerate(table.keys) if k not in known]:
            notes.append(f"Left out as only in {table.path.name}: {listing(map(quote, extra))}.")
    for key, parts in numbers.items():
        typed[key], n_limits = _checked_numbers(parts)
        if n_limits:
            name = quote(parts[0].name)
            notes.append(f"Read {n_limits:,} cell(s) of {name} as values beyond a limit.")
    frame = pd.DataFrame({key: typed[key] for key in keys if key in typed})
    return frame.set_axis([read[0][key].name for key in frame], axis="columns"), notes


def _categories(
    parts: Sequence[_Column], missing: frozenset[str], options: Options, exact: bool
) -> tuple[list[str], bool]:
    """Return each row's category, or "" for a gap, and whether any spellings were joined."""
    if parts[0].declared == "nominal":
        exact, missing = True, missing - MISSING
    exact = exact or any(case_may_count(part.cells) for part in parts)
    key = tidy if exact and not options.ignore_case else value_key
    cells = [cell for part in parts for cell in part.cells]
    groups = [g for g in group_spellings(cells, key) if tidy(g[0]).casefold() not in missing]
    category = {cell: key(group[0]) for group in groups for cell in group}
    return [category.get(cell, "") for cell in cells], bool(show_joined(groups))


def _disjoint(categories: list[str], n_source: int) -> bool:
    return not set(categories[:n_source]) & set(categories[n_source:]) - {""}


def _named(table: Table, names: Sequence[str]) -> set[str]:
    """Return the keys of the columns that an option names."""
    keys = set()
    for name in names:
        pairs = list(zip(table.names, table.keys, strict=True))
        found = {key for own, key in pairs if tidy(own) == tidy(name)}
        found = found or {key for own, key in pairs if name_key(own) == name_key(name)}
        if not found:
            raise ValueError(
                f"{table.path.name} has no column {quote(name)}, only "
                f"{listing(map(quote, table.names), 12)}."
            )
        keys |= found
    return keys


def _read_columns(table: Table, keys: set[str], missing: frozenset[str]) -> dict[str, _Column]:
    return {
        key: _Column(table, j, read_numbers(table.columns[j], missing))
        for j, key in enumerate(table.keys)
        if key in keys
    }


def _decimal_mark(table: Table, columns: list[_Column], options: Options) -> str:
    """Settle a file's decimal mark by the columns that show it, which 1,234 does not."""
    if options.decimal:
        return {"point": ".", "comma": ","}[options.decimal]
    shown = {mark for column in columns if len(column.readings) == 1 for mark in column.readings}
    if len(shown) == 1:
        return shown.pop()
    semicolons = isinstance(table.layout, Dialect) and table.layout.delimiter == ";"
    for column in (c for c in columns if len(c.readings) == 2 and not c.reading.words):
        point, comma = (np.nan_to_num(column.readings[mark].values) for mark in ".,")
        for i in np.flatnonzero(point != comma)[:1]:
            if semicolons or shown or "," in column.cells[i]:
                raise ValueError(
                    f"{column.show(i)}, column {quote(column.name)}, can be {point[i]:g} or "
                    f"{comma[i]:g}. Say which: --decimal point, or --decimal comma."
                )
    return "."


def _why_left_out(column: _Column, categories: list[str]) -> str | None:
    """Say why a column is left out, if it is. ``categories`` is empty for a number column."""
    table, name, values = column.table, tidy(column.name), column.reading.values
    if not name or re.fullmatch(r"Unnamed: \d+", name):  # the index that pandas writes
        return "unnamed"
    ours = _OUR_NAME.fullmatch(name_key(name))
    after_label = ours and ours[1] == name_key(table.names[table.label or 0])
    if after_label or column.position in table.added.values():
        return "added by an earlier run"
    if np.isnan(values).all() and not column.reading.words and not any(categories):
        return "empty"
    values = values[np.isfinite(values)]
    if _ID_NAME.search(name) and (categories or not (values % 1).any()):
        return "identifiers"
    if categories:
        return None if column.declared == "nominal" else _why_not_categories(categories)
    if _DATE_NAME.search(name_key(name)):
        return "dates or times"
    return "identifiers" if _is_serial(values, name) else None


def _is_text(parts: Sequence[_Column]) -> bool:
    """Say whether a column holds text, and not numbers with some stray words among them."""
    if parts[0].declared:
        return parts[0].declared == "nominal"
    words = [part.cells[i] for part in parts for i in part.reading.words]
    units = {unit for part in parts for unit in part.reading.units}
    if not words and len(units) < 2:
        return False
    values = np.concatenate([part.reading.values for part in parts])
    values = values[np.isfinite(values)]
    distinct = len(np.unique(values))
    if len(units) > 1 and "" not in units and (distinct <= 10 or len(units) > 5):
        return True  # 1st, 2nd and 3rd, or seats such as 12C
    could_be_codes = distinct <= len(set(words)) and not (values % 1).any()
    return len(words) > len(values) and (distinct <= _FEW_NUMBERS or could_be_codes)


def _is_codes(parts: Sequence[_Column]) -> bool:
    """Say whether whole numbers are padded with zeros, as barcodes are and measurements are not."""
    for part in parts:
        values = part.reading.values
        if part.declared or part.reading.words or (values[np.isfinite(values)] % 1).any():
            return False
    cells = {cell for part in parts for cell in part.cells if isinstance(cell, str)}
    return any(map(_PADDED.fullmatch, cells))


def _why_not_categories(values: list[str]) -> str | None:
    """Say why a text column holds no categories, if so."""
    given = list(filter(None, values))
    distinct = set(given)
    if sum(bool(_DATE.fullmatch(value)) for value in distinct) > len(distinct) / 2:
        return "dates or times"
    return "identifiers or free text" if len(distinct) > max(len(given) / 2, 2) else None


def _is_serial(values: Array, name: str) -> bool:
    """Say whether a column numbers the rows: whole, distinct, and close-packed or so named."""
    if len(values) < 5 or (values % 1).any() or len(np.unique(values)) < len(values):
        return False
    # A measurement with so narrow a range would repeat some value.
    narrow_range = len(values) * (2 if len(values) >= 30 else 1)
    return np.ptp(values) < narrow_range or bool(_SERIAL_NAME.search(name_key(name)))


def _checked_numbers(parts: Sequence[_Column]) -> tuple[Array, int]:
    """Return a number column's values, and how many of its cells are limits such as ``<0.5``.

    Such a cell lies beyond its limit by half, as is the custom for a limit of detection, or by one
    standard deviation if that is less. Any other word is an error, as is a second unit.
    """
    values = np.concatenate([part.reading.values for part in parts])
    measured = values[np.isfinite(values)]
    spread = measured.std() if len(np.unique(measured)) > 1 else np.inf
    units = {unit: part.show(i) for part in parts for unit, i in part.reading.units.items()}
    strays, start = [], 0
    for part in parts:
        for i in (*part.reading.words, *np.flatnonzero(np.isinf(part.reading.values))):
            marks = (part.table.decimal, *part.readings)
            if limit := next(filter(None, (read_limit(part.cells[i], m) for m in marks)), None):
                side, bound, unit = limit
                values[start + i] = bound + side * min(abs(bound) / 2 or spread, spread)
                units.setdefault(unit, part.show(i))
            else:
                strays.append((part, i))
        start += len(part.cells)

    if not strays and len(units) < 2:
        return values, sum(len(part.reading.words) for part in parts)
    if len(strays) == 1 and _is_second_header(*strays[0]):
        raise second_header(strays[0][0].table.place(0))
    if strays:
        problem = "also " + listing((part.show(i) for part, i in strays), 1)
    else:
        problem = "in different units: " + " and ".join(list(units.values())[:2])
    name = quote(parts[0].name)
    raise ValueError(
        f"Column {name} holds numbers, but {problem}. Correct that (a value under a limit is "
        f"written as in <0.5), or pass --missing WORD to put the median there, --categorical "
        f"{name} or --drop {name}."
    )


def _is_second_header(column: _Column, sample: int) -> bool:
    """Say whether a stray word is in the first row, and that row holds no number."""
    first_row = [cells[0] for cells in column.table.columns]
    _, reading = read_numbers(first_row, MISSING).popitem()
    return sample == 0 and bool(np.isnan(reading.values).all())

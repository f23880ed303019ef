"""Decide what each column of a table means, and return the useful ones as typed columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from transduct._types import Array
from transduct.encoding import as_dates, column_kind, date_format, evenly_spaced
from transduct.files.cells import (
    Column,
    case_may_count,
    group_spellings,
    listing,
    name_key,
    quote,
    show_joined,
    text,
    tidy,
    value_key,
)
from transduct.files.contents import Table
from transduct.files.grids import second_header
from transduct.files.numerals import MISSING, Reading, blank_markers, read_limit, read_numbers
from transduct.files.options import Options
from transduct.files.records import Dialect

#: A text column may have this many distinct numbers among its values, such as 1, 2 and "more".
_FEW_NUMBERS = 5

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^row.?names?$)|[a-z]I[Dd]$")
_SERIAL_NAME = re.compile(
    r"(^|\W)(no|nr|num|number|code|key|idx)\.?$|^(index|row|sample|subject|patient|case|record)$"
)
_OUR_NAME = re.compile(r"(.*) (confidence|predicted)( \d+)?")
_PADDED = re.compile(r"\s*0\d+\s*")
_TAKEN_FOR = {
    "number": "Read as numbers",
    "date": "Read as dates",
    "category": "Encoded as categories",
    "text": "Read as free text",
}


@dataclass(frozen=True)
class _Part:
    """One column of one table, with the readings of its distinct cells as numbers."""

    table: Table
    position: int
    readings: dict[str, Reading]

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    @property
    def cells(self) -> Column:
        return self.table.column(self.position)

    @property
    def reading(self) -> Reading:
        return self.readings.get(self.table.decimal) or next(iter(self.readings.values()))

    @property
    def declared(self) -> str | None:
        return self.table.declared.get(self.position)

    def by_row(self, values: Array) -> Array:
        """Spread values that go with a reading over the rows."""
        return values if self.position in self.table.numbers else values[self.cells.codes]

    def show(self, k: int) -> str:
        """Quote a reading's cell ``k``, with the first row that holds it."""
        sample = k if self.position in self.table.numbers else int(np.argmax(self.cells.codes == k))
        cell = self.table.rows[self.table.body[sample]][self.position]
        return f"{quote(cell)} in {self.table.place(sample)}"


def read_columns(
    tables: Sequence[Table], options: Options
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """Return the features of a table's rows and then of its target's, their kinds, and notes.

    Each column of the result holds floats, dates, categories or text, and may have gaps.
    """
    source, missing = tables[0], MISSING | {tidy(word).casefold() for word in options.missing}
    dropped, kept = _named(source, options.drop), _named(source, options.keep)
    stated = dict.fromkeys(_named(source, options.text), "text")
    stated |= dict.fromkeys(_named(source, options.categorical), "category")
    keys = [key for j, key in enumerate(source.keys) if j != source.label and key not in dropped]
    read = [_read_parts(table, set(keys), missing) for table in tables]
    parts = {key: [columns[key] for columns in read if key in columns] for key in keys}
    kinds = {key: stated.get(key) or _kind(parts[key], missing, key in kept) for key in keys}
    if _TAKEN_FOR.keys().isdisjoint(kinds.values()):  # such as a file of surnames
        kinds |= {key: "text" for key in keys if kinds[key] == "identifiers or names"}

    names = {key: parts[key][0].name or f"column {parts[key][0].position + 1}" for key in keys}
    uses = Counter(names.values())
    names |= {k: f"{n} ({parts[k][0].position + 1})" for k, n in names.items() if uses[n] > 1}
    typed: dict[str, Any] = {}
    details, notes = defaultdict[str, str](str), []
    for key in (key for key in keys if kinds[key] in _TAKEN_FOR):
        name, own = quote(names[key]), parts[key]
        if kinds[key] == "category":
            typed[key], joined = _categories(own, missing, options, exact=key in stated)
            details[key], codes = f" ({len(typed[key].categories):,})", typed[key].codes
            shared = np.intersect1d(codes[: len(source.body)], codes[len(source.body) :])
            if not np.ptp(codes):
                kinds[key] = "constant"
            elif len(own) == 2 and key not in {*kept, *stated} and not (shared >= 0).any():
                kinds[key] = "having no value in both files"
            elif joined:
                notes.append(f"Joined spellings of the same word in {name} (see --categorical).")
        elif kinds[key] == "text":
            typed[key] = pd.concat([_words(part, missing) for part in own], ignore_index=True)
            kinds[key] = "empty" if typed[key].isna().all() else "text"
        elif kinds[key] == "date":
            typed[key], details[key] = _dates(own, missing) or (None, "")
        if len(own) < len(tables) and kinds[key] not in ("constant", "empty"):
            raise ValueError(
                f"{tables[1].path.name} has no column {name}, which {source.path.name} has. "
                "Add it, or leave it out with --drop."
            )

    numbers = [key for key in keys if kinds[key] == "number"]
    known = set(source.keys)
    for i, table in enumerate(tables):
        table.decimal = _decimal_mark(table, [parts[key][i] for key in numbers], options)
        table.measurements = {parts[key][i].position for key in numbers}
        if extra := [table.names[j] for j, k in enumerate(table.keys) if k not in known]:
            notes.append(f"Left out as only in {table.path.name}: {listing(map(quote, extra))}.")
    for key in numbers:
        typed[key], n_limits = _checked_numbers(parts[key])
        if n_limits:
            name = quote(names[key])
            notes.append(f"Read {n_limits:,} cell(s) of {name} as values beyond a limit.")

    taken = defaultdict(list)
    for key in sorted(keys, key=lambda key: kinds[key] not in _TAKEN_FOR):
        heading = _TAKEN_FOR.get(kinds[key], f"Left out as {kinds[key]}")
        taken[heading].append(quote(names[key]) + details[key] * (kinds[key] in _TAKEN_FOR))
    notes = [f"{heading}: {listing(columns)}." for heading, columns in taken.items()] + notes
    if not (used := [key for key in keys if kinds[key] in _TAKEN_FOR]):
        raise ValueError(
            " ".join([f"{source.path.name} has no column to learn from.", *notes, "See --keep."])
        )
    frame = pd.DataFrame({names[key]: typed[key] for key in used}, copy=False)
    return frame, {names[key]: kinds[key] for key in used}, notes


def _kind(parts: Sequence[_Part], missing: frozenset[str], kept: bool) -> str:
    """Return one of the encoder's kinds, or the reason for leaving the column out."""
    first, name = parts[0], tidy(parts[0].name)
    is_text = _is_text(parts) or (not kept and _is_codes(parts))
    if not kept:
        if not name or re.fullmatch(r"Unnamed: \d+", name):  # the index that pandas writes
            return "unnamed"
        ours, table = _OUR_NAME.fullmatch(name_key(name)), first.table
        after_label = ours and ours[1] == name_key(table.names[table.label or 0])
        if after_label or first.position in table.added.values():
            return "added by an earlier run"
        values = first.by_row(first.reading.values)
        if np.isnan(values).all() and not first.reading.words and not is_text:
            return "empty"
        values = values[np.isfinite(values)]
        if _ID_NAME.search(name) and (is_text or not _has_fractions(values)):
            return "identifiers"
        if not is_text and _is_serial(values, name):
            return "identifiers"
    if not is_text or first.declared:
        return "category" if is_text else "number"

    words = pd.concat([_words(part, missing, sample=True) for part in parts]).dropna()
    if _dates(parts, missing):
        return "date"
    if column_kind(words) == "text":
        return "text"
    mostly_distinct = len(set(map(value_key, set(words)))) > max(len(words) / 2, 2)
    return "identifiers or names" if mostly_distinct and not kept else "category"


def _words(part: _Part, missing: frozenset[str], sample: bool = False) -> pd.Series:
    """Return a column, or a sample of its rows, as text with None for a gap."""
    used, codes = np.unique(
        evenly_spaced(part.cells.codes) if sample else part.cells.codes, return_inverse=True
    )
    cells = Column([part.cells.distinct[k] for k in used], codes)
    words = cells.map(lambda cell: None if tidy(cell).casefold() in missing else text(cell).strip())
    return pd.Series(words, dtype=object)


def _dates(parts: Sequence[_Part], missing: frozenset[str]) -> tuple[pd.Series, str] | None:
    """Return a column as dates, and how they were read, if every cell of it is a date or a gap."""
    if not all(date_format(_words(part, missing, sample=True)) for part in parts):
        return None
    words = [_words(part, missing) for part in parts]
    shared = date_format(pd.concat(words))
    forms = [shared or date_format(own) for own in words]
    if not all(forms):
        return None
    dates = pd.concat(map(as_dates, words, forms), ignore_index=True)
    orders = {"%d": " (day first)", "%m": " (month first)"}
    return dates, "".join(dict.fromkeys(orders.get(str(form)[:2], "") for form in forms))


def _categories(
    parts: Sequence[_Part], missing: frozenset[str], options: Options, exact: bool
) -> tuple[pd.Categorical, bool]:
    """Return each row's category, and whether any spellings were joined."""
    if parts[0].declared == "nominal":
        exact, missing = True, missing - MISSING
    counts = [part.cells.counts() for part in parts]
    key = (
        tidy
        if (exact or any(map(case_may_count, counts))) and not options.ignore_case
        else value_key
    )
    groups = group_spellings(sum(counts, Counter()), key)
    groups = [group for group in groups if tidy(group[0]).casefold() not in missing | {""}]
    code = defaultdict(lambda: -1, {cell: k for k, group in enumerate(groups) for cell in group})
    codes = np.concatenate([part.cells.map(code.__getitem__).astype(int) for part in parts])
    categories = pd.Index([key(group[0]) for group in groups])
    return pd.Categorical.from_codes(codes, categories), bool(show_joined(groups))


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


def _read_parts(table: Table, keys: set[str], missing: frozenset[str]) -> dict[str, _Part]:
    parts = {}
    for j, key in enumerate(table.keys):
        if key in keys:
            if j in table.numbers:
                mark, values = table.numbers[j]
                readings = {mark: Reading(values, [], {"": int(np.isnan(values).argmin())})}
            else:
                readings = read_numbers(table.column(j).distinct, missing)
            for reading in readings.values():
                blank_markers(reading.values, missing)
            parts[key] = _Part(table, j, readings)
    return parts


def _decimal_mark(table: Table, columns: list[_Part], options: Options) -> str:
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
            if semicolons or shown or "," in column.cells.distinct[i]:
                raise ValueError(
                    f"{column.show(i)}, column {quote(column.name)}, can be {point[i]:g} or "
                    f"{comma[i]:g}. Say which: --decimal point, or --decimal comma."
                )
    return "."


def _is_text(parts: Sequence[_Part]) -> bool:
    """Say whether a column holds text, and not numbers with some stray words among them."""
    if parts[0].declared:
        return parts[0].declared == "nominal"
    words = {part.cells.distinct[k] for part in parts for k in part.reading.words}
    units = {unit for part in parts for unit in part.reading.units}
    if not words and len(units) < 2:
        return False
    values = np.concatenate([part.by_row(part.reading.values) for part in parts])
    values = values[np.isfinite(values)]
    distinct = len(np.unique(values))
    if len(units) > 1 and "" not in units and (distinct <= 10 or len(units) > 5):
        return True  # 1st, 2nd and 3rd, or seats such as 12C
    n_words = sum(np.isin(part.cells.codes, part.reading.words).sum() for part in parts)
    # Among codes there may be many whole numbers, and among free texts a few numbers of any kind.
    are_few = distinct * (20 if _has_fractions(values) else 1) <= len(words)
    return n_words > len(values) and (distinct <= _FEW_NUMBERS or are_few)


def _has_fractions(values: Array) -> bool:
    return bool((np.floor(values) < values).any())


def _is_codes(parts: Sequence[_Part]) -> bool:
    """Say whether whole numbers are padded with zeros, as barcodes are and measurements are not."""
    if any(p.declared or p.reading.words or _has_fractions(p.reading.values) for p in parts):
        return False
    return any(_PADDED.fullmatch(str(cell)) for part in parts for cell in part.cells.distinct)


def _is_serial(values: Array, name: str) -> bool:
    """Say whether a column numbers the rows: whole, distinct, and close-packed or so named."""
    if len(values) < 5 or _has_fractions(values) or len(np.unique(values)) < len(values):
        return False
    # A measurement with so narrow a range would repeat some value.
    narrow_range = len(values) * (2 if len(values) >= 30 else 1)
    return np.ptp(values) < narrow_range or bool(_SERIAL_NAME.search(name_key(name)))


def _checked_numbers(parts: Sequence[_Part]) -> tuple[Array, int]:
    """Return a number column's values, and how many of its cells are limits such as ``<0.5``.

    Such a cell lies beyond its limit by half, as is the custom for a limit of detection, or by one
    standard deviation if that is less. Any other word is an error, as is a second unit.
    """

    def joined(values: list[Array]) -> Array:
        return values[0] if len(values) == 1 else np.concatenate(values)

    values = joined([part.by_row(part.reading.values) for part in parts])
    units = {unit: (part, k) for part in parts for unit, k in part.reading.units.items()}
    odd = [
        (p, k)
        for p in parts
        for k in (*p.reading.words, *np.flatnonzero(np.isinf(p.reading.values)))
    ]
    if not odd and len(units) < 2:
        return values, 0

    measured = values[np.isfinite(values)]
    spread = measured.std() if len(np.unique(measured)) > 1 else np.inf
    strays = []
    for part, k in odd:
        cell, marks = (
            part.cells.distinct[k] if part.reading.words else "",
            (part.table.decimal, *part.readings),
        )
        if limit := next(filter(None, (read_limit(cell, mark) for mark in marks)), None):
            side, bound, unit = limit
            part.reading.values[k] = bound + side * min(abs(bound) / 2 or spread, spread)
            units.setdefault(unit, (part, k))
        else:
            strays.append((part, k))
    if not strays and len(units) < 2:
        filled = joined([part.by_row(part.reading.values) for part in parts])
        return filled, int(np.isfinite(filled).sum()) - len(measured)
    if len(strays) == 1 and _is_second_header(*strays[0]):
        raise second_header(strays[0][0].table.place(0))
    if strays:
        more = f" and {len(strays) - 1:,} more" if len(strays) > 1 else ""
        problem = f"also {strays[0][0].show(strays[0][1])}{more}"
    else:
        shown = (part.show(k) for part, k in list(units.values())[:2])
        problem = "in different units: " + " and ".join(shown)
    name = quote(parts[0].name)
    raise ValueError(
        f"Column {name} holds numbers, but {problem}. Correct that (a value under a limit is "
        f"written as in <0.5), or pass --missing WORD to put the median there, --categorical "
        f"{name}, --text {name} or --drop {name}."
    )


def _is_second_header(part: _Part, k: int) -> bool:
    """Say whether a stray word is in the first row, and that row holds no number."""
    _, reading = read_numbers(part.table.rows[part.table.body[0]], MISSING).popitem()
    return k == 0 and bool(np.isnan(reading.values).all())

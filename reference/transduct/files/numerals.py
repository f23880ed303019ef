"""Read a column's cells as numbers, the ways that people write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transduct._types import Array
from transduct.files.cells import Cell, tidy

#: What stands for a missing feature value, in lower case, with the spreadsheets' error values.
MISSING = frozenset(
    {"", "?", "na", "n/a", "nan", "null", "<na>"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)


def _quantity_pattern(mark: str, group: str) -> re.Pattern[str]:
    """Match a sign, a currency, a number with this decimal mark, and a unit."""
    whole = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+"
    number = rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"(-?)([$€£¥]?) ?({number}) ?([%$€£¥]|[°μa-z][a-z/]{{0,5}})?", re.ASCII)


_QUANTITY = {".": _quantity_pattern(".", ","), ",": _quantity_pattern(",", ".")}
_LIMIT = re.compile(r"([<≤>≥])=? ?(.+)")
_LIKE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")


@dataclass(frozen=True)
class Reading:
    """A column under one decimal mark.

    ``values`` is NaN where a cell is missing or is one of the ``words``, which are the positions
    of the cells that are no numbers. ``units`` has the first position of each unit, or of none.
    """

    values: Array
    words: list[int]
    units: dict[str, int]


def read_numbers(cells: Sequence[Cell], missing: frozenset[str]) -> dict[str, Reading]:
    """Return the readings, under ``"."`` and ``","``, that leave the fewest words."""
    readings = _plain(cells, missing) or {mark: _read(cells, mark, missing) for mark in ".,"}
    fewest = min(len(reading.words) for reading in readings.values())
    return {mark: reading for mark, reading in readings.items() if len(reading.words) == fewest}


def blank_markers(values: Array, missing: frozenset[str]) -> None:
    """Put NaN in the place of the numbers that mark a gap: --missing -999 also means -999.0."""
    for word in missing - MISSING:
        if (marker := _quantity(word, ".", MISSING)) and not marker[1]:
            values[values == marker[0]] = np.nan


def read_limit(cell: Cell, mark: str) -> tuple[int, float, str] | None:
    """Read a cell such as ``<0.5 mg`` as a side (-1 for below), a limit and a unit, or as None."""
    match = _LIMIT.fullmatch(tidy(cell))
    if match and (quantity := _quantity(match[2], mark, frozenset())):
        return -1 if match[1] in "<≤" else 1, *quantity
    return None


def _plain(cells: Sequence[Cell], missing: frozenset[str]) -> dict[str, Reading]:
    """Convert at once a column of bare numbers whose decimal mark is clear, as most are."""
    texts = cells if set(map(type, cells)) == {str} else [c for c in cells if isinstance(c, str)]
    joined = "".join(texts)
    marks = [mark for mark in ".," if mark in joined]
    if len(marks) == 2 or "_" in joined:  # float reads 1_2 as 12
        return {}
    if marks and all(_LIKE_THOUSANDS.fullmatch(cell) for cell in texts if marks[0] in cell):
        return {}
    gaps = missing | {word.upper() for word in missing}
    if not gaps.isdisjoint(cells):
        cells = ["nan" if cell in gaps else cell for cell in cells]
    if marks == [","]:
        cells = [cell.replace(",", ".") if isinstance(cell, str) else cell for cell in cells]
    try:
        values = np.fromiter(map(float, cells), float, len(cells))
    except (ValueError, TypeError):
        return {}
    given = np.flatnonzero(~np.isnan(values))
    reading = Reading(values, [], {"": int(given[0])} if len(given) else {})
    return dict.fromkeys(marks or ".,", reading)


def _read(cells: Sequence[Cell], mark: str, missing: frozenset[str]) -> Reading:
    values, words, units = np.full(len(cells), np.nan), [], dict[str, int]()
    for i, cell in enumerate(cells):
        if (quantity := _quantity(cell, mark, missing)) is None:
            words.append(i)
        elif quantity[0] == quantity[0]:
            values[i] = quantity[0]
            units.setdefault(quantity[1], i)
    return Reading(values, words, units)


def _quantity(cell: Cell, mark: str, missing: frozenset[str]) -> tuple[float, str] | None:
    """Return a cell's number and unit, NaN if it is missing, and None if it is a word."""
    spelt = tidy(cell).casefold().replace("−", "-")
    if spelt in missing:
        return np.nan, ""
    if isinstance(cell, int | float):
        return float(cell), ""
    if spelt in ("true", "false"):
        return float(spelt == "true"), ""
    match = _QUANTITY[mark].fullmatch(spelt)
    if not match or (match[1] and match[3][0] in "+-"):
        return None
    digits = re.sub(rf"[^-+\de{mark}]", "", match[3]).replace(mark, ".")
    return float(match[1] + digits), match[2] + (match[4] or "")

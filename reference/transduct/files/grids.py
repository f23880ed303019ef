"""Find the table in a grid of cells, and put the answers back into that grid."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from transduct._types import Array
from transduct.files.cells import Cell, listing, name_key, quote, text, tidy, value_key
from transduct.files.contents import Answers, Samples, Table, added_names
from transduct.files.options import Options
from transduct.scale.memory import dense, require_memory

#: The header is looked for in this many rows.
TOP = 100
#: At most this many rows of statistics, and footnotes to them, end a table.
BOTTOM = 20
#: Words that start a row of statistics. Those of the second kind could also name a sample.
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average|median|standard \w+)( ?[:(±].*)?")
_STATISTIC = re.compile(
    r"(n|count|avg|s\.?d|st\.?d?\.? ?(dev|err)?|se|sem|cv|var|variance|min|minimum|max|maximum"
    r"|range|mode|iqr|q[13]|\d\d%( ci)?)( ?[:(].*)?"
)


def filled(row: Sequence[Cell]) -> int:
    """Count the cells that hold something."""
    return sum(not isinstance(cell, str) or bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[list[Cell]], wanted: set[str]) -> int | None:
    """Return the row that holds the most of the ``wanted`` names, and is too wide for a title."""
    top = rows[:TOP]
    widths = [filled(row) for row in top]
    # A target, of which several names are wanted, may be one column of text.
    least = max(2 if len(wanted) < 2 else 1, max(widths, default=0) // 2 + 1)
    header, most = None, 0
    for i, row in enumerate(top):
        if widths[i] >= least and most < len(wanted):
            names = list(map(name_key, row))
            found = wanted.intersection(names)
            if len(found) > most and not _by_chance(found, names, wanted):
                header, most = i, len(found)
    return header


def _by_chance(found: set[str], names: list[str], wanted: set[str]) -> bool:
    """Say whether a row of data merely holds a number that is also the name of a column."""
    if not all(name.replace(".", "").isdecimal() for name in found):
        return False
    counted = any(names == list(map(str, range(i, i + len(names)))) for i in (0, 1))
    return not counted and len(found) <= max(len(wanted) / 2, 1)


def wanted_names(options: Options, source: Table | None) -> set[str]:
    """Return the names by which a header is known: the label's, or in a target the source's."""
    return set(map(name_key, source.names if source else [options.label_column or ""])) - {""}


def no_header(
    path: Path, rows: Sequence[list[Cell]], options: Options, source: Table | None
) -> ValueError:
    """Explain that no row holds the names looked for."""
    top = [row for row in rows[:TOP] if filled(row)]
    if not top:
        return ValueError(f"{path.name} is empty.")
    widest, wanted = max(top, key=filled), wanted_names(options, source)
    for i, row in enumerate(rows[: rows.index(widest)]):
        if filled(row) > 1 and wanted.intersection(map(name_key, row)):
            return second_header(f"row {i + 2} of {path.name}")
    if filled(widest) < 2:
        return ValueError(
            f"{path.name} has only one column, which starts {quote(max(widest, key=bool))}. "
            "Separate the columns with commas, semicolons, tabs, spaces or |."
        )
    if source:
        problem = f"{path.name} has none of the columns of {source.path.name}"
    elif options.label_column:
        problem = f"{path.name} has no column {quote(options.label_column)}"
    else:
        problem = f"Name the column of labels in {path.name} with --label-column"
    return ValueError(
        f"{problem}. Its header seems to be {listing(map(quote, widest), 12)}. "
        "If it has none, pass --no-header, and the columns are called 1, 2 and so on."
    )


def second_header(place: str) -> ValueError:
    """Explain that the row at ``place`` belongs to the header."""
    return ValueError(
        f"It seems that {place} is a second header row, of names or units, and not a sample. "
        "Join the header into one row that names every column."
    )


def make_table(
    path: Path,
    rows: Sequence[list[Cell]],
    header: int | None,
    options: Options,
    source: Table | None,
    lines: Array | None = None,
    samples: Array | None = None,
) -> Table:
    """Find the samples between the titles and the totals. ``samples`` is :func:`is_sample`."""
    if samples is None:
        samples = np.array([is_sample(row, [] if header is None else rows[header]) for row in rows])
    body = np.flatnonzero(samples)
    body = body[body > (-1 if header is None else header)]
    n_rows = len(body)
    while header is None and len(body) > 1 and filled(rows[body[0]]) == 1:
        body = body[1:]
    if not len(body):
        raise ValueError(f"{path.name} has no rows of data.")
    if header is None:
        names = [str(j + 1) for j in range(max(len(rows[i]) for i in body[:TOP]))]
    else:
        names = list(map(text, rows[header]))
        while not names[-1].strip():
            names.pop()
    label = find_label(path, names, options, required=source is None)
    lines = np.arange(1, len(rows) + 1) if lines is None else lines
    table = Table(path, rows, header, names, body, label, lines)
    if header and any(map(filled, rows[:header])):
        table.notes.append(f"Took row {table.lines[header]} of {path.name} as its header.")
    if len(body) < n_rows:
        table.notes.append(f"Took row {table.lines[body[0]]} of {path.name} as its first sample.")
    if _continues_header(rows[body[0]], names):
        raise second_header(table.place(0))
    if n := _count_summary_rows(table):
        table.notes.append(
            f"Passed over {n} row(s) of totals or statistics, from {table.place(-n)}."
        )
        table.body = body[:-n]
    return table


def _continues_header(row: list[Cell], names: list[str]) -> bool:
    """Say whether a row has cells only under names that span several columns."""
    spanned = set()
    for j in range(1, len(names)):
        if not names[j].strip() or names[j] == names[j - 1]:
            spanned |= {j - 1, j}
    given = {j for j, cell in enumerate(row) if text(cell).strip()}
    return given == spanned and len(spanned) < len(names)


def is_sample(row: list[Cell], header: list[Cell]) -> bool:
    """Say whether a row holds data, and is not empty, a comment or the header again."""
    first = next((spelt for cell in row if (spelt := text(cell).strip())), "")
    if first.startswith(("#", "```")) and filled(row) == 1:
        # In a table of texts and their labels, a text may start with a hashtag.
        return len(row) == len(header) <= 2 and first[1:2].isalnum()
    return bool(first) and row != header


def find_label(path: Path, names: list[str], options: Options, required: bool) -> int | None:
    """Return the label column's position, or None if a target lacks it."""
    wanted = options.label_column or ""
    found = [j for j, name in enumerate(names) if name_key(name) == name_key(wanted)]
    found = [j for j in found if tidy(names[j]) == tidy(wanted)] or found
    if len(found) > 1:
        raise ValueError(
            f"{path.name} has {len(found)} columns called {quote(wanted)}. Rename one."
        )
    if required and not found:
        raise ValueError(
            f"The columns of {path.name} are called 1 to {len(names)}. "
            "Give --label-column one of those numbers."
        )
    return found[0] if found else None


def _count_summary_rows(table: Table) -> int:
    """Count the last rows that start with a word such as Total or SD, and any footnotes below.

    The word must be in no other row of its column. One such as Max or SD could name a sample, so
    it counts only in an unlabelled row, and beside a total or after an empty row.
    """
    count, beside_total = 0, False
    for sample in range(len(table.body) - 1, 1, -1)[:BOTTOM]:
        i = table.body[sample]
        row = table.rows[i]
        j, word = next((j, value_key(cell)) for j, cell in enumerate(row) if text(cell).strip())
        labeled = table.label not in (None, j) and filled(row[table.label :][:1])
        is_total = bool(_TOTAL.fullmatch(word))
        if not is_total and (labeled or not _STATISTIC.fullmatch(word)):
            if filled(row) == 1:
                continue
            break
        if len(table.names) <= 2 and any(" " in tidy(table.rows[k][0]) for k in table.body[:2]):
            break  # a column of texts, of which one is "Average"
        above = itertools.compress(table.rows, np.bincount(table.body[:sample]))
        if word in map(value_key, {other[j] for other in above if j < len(other)}):
            break
        beside_total = beside_total or is_total
        if beside_total or not filled(table.rows[i - 1]):
            count = len(table.body) - sample
    return count


def as_table(samples: Samples, label_name: str) -> Table:
    """Lay a matrix out as a table, with its labels in the last column."""
    n, d = samples.X.shape
    require_memory(12 * n * d, f"A table of {n:,} x {d:,} cells", "Write the input's own format.")
    names = [*map(str, range(1, d + 1)), label_name]
    values = dense(samples.X).astype(float).tolist()
    rows = [names, *([*row, label] for row, label in zip(values, samples.labels, strict=True))]
    return plain_table(samples.path, rows, d)


def plain_table(path: Path, rows: list[list[Cell]], label: int | None = None) -> Table:
    """Make a table of a header and the samples below it."""
    lines = np.arange(1, len(rows) + 1)
    return Table(path, rows, 0, rows[0], lines[:-1], label, lines)


def new_columns(table: Table, answers: Answers | None) -> dict[int, Array]:
    """Return what the answers put into each row of some columns, with None for no change."""
    if answers is None:
        return {}
    width = len(table.names)
    if isinstance(table.rows, list):  # a sheet may have notes beside its table
        below = table.rows[table.header or 0 :]
        width = max((len(row) for row in below if filled(row[width:])), default=width)
    name = answers.label_name if table.label is None else table.names[table.label]
    others = [other for j, other in enumerate(table.names) if j not in table.added.values()]
    confidence, mark = added_names(name, others)
    roles: dict[str, tuple[str | None, Array | str]] = {"label": (name, answers.labels)}
    # An earlier run's probabilities would not match the new labels.
    roles |= {role: (None, "") for role in table.added if role.startswith("probability")}
    for k, (label, values) in enumerate(answers.probabilities.items()):
        roles[f"probability {k}"] = f"{name.strip()}_probability_{label}", values
    roles |= {"confidence": (confidence, answers.confidence), "predicted": (mark, "yes")}

    places, free, columns = table.added | {"label": table.label}, itertools.count(width), {}
    for role, (title, cells) in roles.items():
        j = next(free) if (place := places.get(role)) is None else place
        columns[j] = np.full(len(table.rows), None)
        if role == "predicted":
            columns[j][table.body] = "no"
        columns[j][table.body[answers.samples]] = cells
        if table.header is not None and (place is None or role.startswith("probability")):
            columns[j][table.header] = title
    return columns


def with_columns(table: Table, columns: dict[int, Array]) -> list[list[Cell]]:
    """Return a copy of a table's rows with :func:`new_columns` put in."""
    n, d = len(table.rows), len(table.names)
    require_memory(8 * n * d, f"A table of {n:,} x {d:,} cells", "Write the input's own format.")
    return [put_cells(list(row), columns, i) for i, row in enumerate(table.rows)]


def put_cells(row: list[Cell], columns: dict[int, Array], i: int, first: int = 0) -> list[Cell]:
    """Put the new cells into row ``i``, which is given from its column ``first`` on."""
    for j, cells in columns.items():
        if (cell := cells[i]) is not None:
            row += [""] * (j - first - len(row))
            row[j - first : j - first + 1] = (cell,)
    return row

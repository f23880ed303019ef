"""Find the table in a grid of cells, and put the answers back into that grid."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from transduct.files.cells import Cell, listing, name_key, quote, text, tidy, value_key
from transduct.files.contents import Answers, Samples, Table, added_names
from transduct.files.options import Options
from transduct.scale.memory import dense, require_memory

#: The header is looked for in this many rows.
TOP = 100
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
    least = max(2, max(widths, default=0) // 2 + 1)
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
    rows: list[list[Cell]],
    header: int | None,
    options: Options,
    source: Table | None,
    lines: list[int] | None = None,
) -> Table:
    """Tell the samples from the empty rows, comments, repeated headers and totals around them."""
    below = range(0 if header is None else header + 1, len(rows))
    body = [
        i for i in below if _holds_data(rows[i]) and (header is None or rows[i] != rows[header])
    ]
    titles = []
    while header is None and len(body) > 1 and filled(rows[body[0]]) == 1:
        titles.append(body.pop(0))
    if not body:
        raise ValueError(f"{path.name} has no rows of data.")
    if header is None:
        names = [str(j + 1) for j in range(max(len(rows[i]) for i in body[:TOP]))]
    else:
        names = list(map(text, rows[header]))
        while not names[-1].strip():
            names.pop()
    label = find_label(path, names, options, required=source is None)
    table = Table(path, rows, header, names, body, label, lines or list(range(1, len(rows) + 1)))
    if header and any(map(filled, rows[:header])):
        table.notes.append(f"Took row {table.lines[header]} of {path.name} as its header.")
    if titles:
        table.notes.append(f"Took row {table.lines[body[0]]} of {path.name} as its first sample.")
    if _continues_header(rows[body[0]], names):
        raise second_header(table.place(0))
    if n := _count_summary_rows(table):
        table.notes.append(
            f"Passed over {n} row(s) of totals or statistics, from {table.place(-n)}."
        )
        del body[-n:]
    return table


def _continues_header(row: list[Cell], names: list[str]) -> bool:
    """Say whether a row has cells only under names that span several columns."""
    spanned = set()
    for j in range(1, len(names)):
        if not names[j].strip() or names[j] == names[j - 1]:
            spanned |= {j - 1, j}
    given = {j for j, cell in enumerate(row) if text(cell).strip()}
    return given == spanned and len(spanned) < len(names)


def _holds_data(row: list[Cell]) -> bool:
    first = next((spelt for cell in row if (spelt := text(cell).strip())), "")
    return bool(first) and not (first.startswith(("#", "```")) and filled(row) == 1)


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
    for sample in range(len(table.body) - 1, 1, -1):
        i = table.body[sample]
        row = table.rows[i]
        j, word = next((j, value_key(cell)) for j, cell in enumerate(row) if text(cell).strip())
        labeled = table.label not in (None, j) and filled(row[table.label :][:1])
        is_total = bool(_TOTAL.fullmatch(word))
        if not is_total and (labeled or not _STATISTIC.fullmatch(word)):
            if filled(row) == 1:
                continue
            break
        above = (table.rows[other] for other in table.body[:sample])
        if any(value_key(other[j]) == word for other in above if j < len(other)):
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
    return Table(samples.path, rows, 0, names, list(range(1, n + 1)), d, list(range(n + 1)))


def new_cells(table: Table, answers: Answers) -> Iterator[tuple[int, int, Cell]]:
    """Yield the row, column and content of each cell that the answers add to a table."""
    used = (len(row) for row in table.rows[table.header or 0 :] if filled(row[len(table.names) :]))
    free = itertools.count(max(used, default=len(table.names)))
    label = next(free) if table.label is None else table.label
    confidence, mark = (
        table.added[role] if role in table.added else next(free)
        for role in ("confidence", "predicted")
    )
    if table.header is not None:
        name = answers.label_name if table.label is None else table.names[label]
        others = [other for j, other in enumerate(table.names) if j not in table.added.values()]
        names = [name, *added_names(name, others)]
        for j, new_name in zip((label, confidence, mark), names, strict=True):
            if j >= len(table.names):
                yield table.header, j, new_name
    predicted = answers.by_sample()
    for sample, i in enumerate(table.body):
        if sample in predicted:
            yield i, label, predicted[sample][0]
            yield i, confidence, predicted[sample][1]
        yield i, mark, "yes" if sample in predicted else "no"


def with_cells(rows: list[list[Cell]], cells: list[tuple[int, int, Cell]]) -> list[list[Cell]]:
    """Return a copy of ``rows`` with ``cells`` put in."""
    rows = [list(row) for row in rows]
    for i, j, cell in cells:
        rows[i] += [""] * (j + 1 - len(rows[i]))
        rows[i][j] = cell
    return rows

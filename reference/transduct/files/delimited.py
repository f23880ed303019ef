"""CSV and TSV files."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np

from transduct.files import records
from transduct.files.cells import FORMULA, Cell, Column, open_text, text
from transduct.files.contents import Answers, Table
from transduct.files.grids import (
    TOP,
    filled,
    find_header,
    make_table,
    new_columns,
    no_header,
    put_cells,
    wanted_names,
)
from transduct.files.options import Options
from transduct.files.records import Dialect, Records
from transduct.scale.memory import require_memory
from transduct.scale.progress import report

#: In this order, because a comma may also be a decimal mark.
_DELIMITERS = "\t;|,"
_STARTS_WITH_NUMBERS = re.compile(r"\s*([-+]?[\d.]+ +){2}[-+]?\d*\.\d+")


def read_delimited(path: Path, options: Options, source: Table | None) -> Table:
    """Read a table whose delimiter is the one that makes a header of some row."""
    with open_text(path, options.encoding) as file:
        content = file.read(2**22)
    start = re.findall(r"\A\ufeff?(?:sep=.(?:\r\n|\r|\n))?", content)[0]
    content, wanted = content[len(start) :], wanted_names(options, source)
    tops = {d: _top(content, d) for d in _DELIMITERS}
    widths = {d: median([len(r) for r in top if filled(r)] or [0]) for d, top in tops.items()}
    if _is_spaced(tops["\t"], widths) and find_header(tops[","], wanted) is None:
        tops = {" ": _top(content, " ")}
        widths = {" ": max(map(len, tops[" "]), default=0)}
    if options.no_header:
        headers: dict[str, int | None] = {d: None for d in tops if widths[d] > 1}
        delimiter = next(iter(headers), None)
    else:
        headers = {d: i for d, top in tops.items() if (i := find_header(top, wanted)) is not None}
        sizes = {d: len(tops[d][i or 0]) for d, i in headers.items()}
        delimiter = max(sizes, key=lambda d: (sizes[d], sizes[d] == 1 and d == ","), default=None)
    if delimiter is None:
        likeliest = next((d for d in tops if widths[d] > 1), next(iter(tops)))
        raise no_header(path, tops[likeliest], options, source)

    line_end = re.search(r"\r\n|\r|\n", content)
    dialect = Dialect(delimiter, line_end[0] if line_end else "\n", start, options.encoding)
    report(f"the rows of {path.name}")
    rows = Records(path, dialect, header := headers[delimiter])
    table = make_table(path, rows, header, options, source, rows.lines, rows.samples)
    table.layout, n, d = dialect, len(table.body), len(table.names)
    require_memory(1.5 * n * d, f"Reading {path.name}", "Use fewer rows or columns.")
    if n > records.FIRST_ROWS:
        records.gather_columns(table, rows, options.missing)
    _check_widths(table, rows)
    return table


def _is_spaced(between_tabs: list[list[Cell]], widths: dict[str, float]) -> bool:
    """Say whether spaces part the cells: nothing else does, or only a tab after several numbers."""
    if max(widths.values()) <= 1:
        return True
    firsts = [row[0] for row in between_tabs if len(row) > 1]
    return bool(firsts) and all(map(_STARTS_WITH_NUMBERS.match, firsts))


def _top(content: str, delimiter: str) -> list[list[Cell]]:
    """Return the first rows as they are under this delimiter, as far as they can be read."""
    lines, rows = Dialect(delimiter).prepared(io.StringIO(content, newline="")), list[list[Cell]]()
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), TOP))
    return rows


def _check_widths(table: Table, rows: Records) -> None:
    """Refuse a row whose cells may have slipped into their neighbours' columns."""
    width, widths = len(table.names), rows.widths[table.body]
    least = width - (table.label == width - 1)  # people leave off an empty last label
    for sample in np.flatnonzero((widths < least) | (rows.used[table.body] > width))[:1]:
        raise ValueError(
            f"The table has {width} columns, but {table.place(sample)} has {widths[sample]} "
            "cell(s). Give every column a name and every row a cell for each, and put quotation "
            f"marks around any cell that holds {table.layout.delimiter!r}."
        )
    short = widths < width
    if short.any() and (rows.used[table.body][~short] < width).any():
        raise ValueError(
            f"A cell is missing from {table.place(int(short.argmax()))}, and it may not be the "
            "label, since other unlabelled rows end with an empty cell. Add the cell that is "
            "missing."
        )


def write_delimited(table: Table, answers: Answers | None, out: Path) -> list[str]:
    """Write the table in its own dialect, if it has one and the name of ``out`` allows.

    The cells of a text file are copied as they are. Any other text that a spreadsheet would run as
    a formula gets an apostrophe in front.
    """
    rows, suffix = table.rows, out.suffix.lower()
    dialect = rows.dialect if isinstance(rows, Records) else Dialect(",")
    delimiter = dialect.delimiter
    if suffix != table.path.suffix.lower() and suffix in (".csv", ".tsv", ".tab"):
        delimiter = "\t" if suffix != ".csv" else ";" if table.decimal == "," else ","
    needs_quotes = re.compile(f'[{delimiter}"\\r\\n]').search

    def quoted(cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell

    def spell(cell: Cell) -> str:
        if isinstance(cell, float):
            return quoted(text(cell).replace(".", table.decimal))
        return quoted("'" + cell if isinstance(cell, str) and FORMULA.match(cell) else text(cell))

    new = new_columns(table, answers)
    for j, cells in new.items():
        new[j] = Column.of(cells).map(lambda cell: cell if cell is None else spell(cell))
    live = 0
    with out.open("w", encoding=dialect.encoding, newline="") as file:

        def write(row: list[str]) -> None:
            if delimiter == " " and filled(row):  # an empty cell would vanish between two spaces
                row = [cell or "?" for cell in row]
            file.write(delimiter.join(row) + dialect.line_end)

        file.write(dialect.start.replace(dialect.delimiter, delimiter))
        if not isinstance(rows, Records):
            for i, row in enumerate(rows):
                write(put_cells(list(map(spell, row)), new, i))
            return []
        first, alike = min(new), delimiter == dialect.delimiter != " "
        for i, (record, width) in enumerate(zip(rows.texts(), rows.widths.tolist(), strict=True)):
            if "=" in record or "(" in record or "|" in record or "!" in record:
                live += sum(bool(FORMULA.match(cell)) for cell in dialect.split(record))
            if alike and ('"' not in record or record.count(delimiter) == width - 1):
                row = record.rsplit(delimiter, max(width - first, 0))  # the rest stays in one piece
                write(put_cells(row, new, i, width - len(row)))
            else:
                write(put_cells(list(map(quoted, dialect.split(record))), new, i))
    advice = (
        f"{live:,} of your own cells would run as formulas in a spreadsheet, as they would in "
        f"{table.path.name}. An output that ends in .xlsx holds them as text."
    )
    return [advice] if live else []

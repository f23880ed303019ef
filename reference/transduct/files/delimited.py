"""CSV and TSV files."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median

from transduct.files.cells import FORMULA, Cell, read_text, text
from transduct.files.contents import Answers, Table
from transduct.files.grids import (
    TOP,
    filled,
    find_header,
    make_table,
    new_cells,
    no_header,
    wanted_names,
    with_cells,
)
from transduct.files.options import Options

#: In this order, because a comma may also be a decimal mark.
_DELIMITERS = "\t;|,"
_STARTS_WITH_NUMBERS = re.compile(r"\s*([-+]?[\d.]+ +){2}[-+]?\d*\.\d+")


@dataclass(frozen=True)
class Dialect:
    """How a file is written. ``start`` is its byte-order mark and Excel's ``sep=`` line, if any."""

    delimiter: str
    line_end: str = "\r\n"
    start: str = "\ufeff"  # without it, Excel does not take a file for UTF-8
    encoding: str = "utf-8"


def read_delimited(path: Path, options: Options, source: Table | None) -> Table:
    """Read a table whose delimiter is the one that makes a header of some row."""
    content = read_text(path, options.encoding)
    start = re.findall(r"\A\ufeff?(?:sep=.(?:\r\n|\r|\n))?", content)[0]
    content = content[len(start) :]
    tops = {d: _parse(path, content, d, trial=True)[0] for d in _DELIMITERS}
    widths = {d: median([len(r) for r in top if filled(r)] or [0]) for d, top in tops.items()}
    if _is_spaced(tops["\t"], widths):
        content = re.sub(r"(?m)[ \t]+(?=\r?$)", "", content).replace("\t", " ")
        tops = {" ": _parse(path, content, " ", trial=True)[0]}
        widths = {" ": max(map(len, tops[" "]), default=0)}
    if options.no_header:
        headers: dict[str, int | None] = {d: None for d in tops if widths[d] > 1}
        delimiter = next(iter(headers), None)
    else:
        wanted = wanted_names(options, source)
        headers = {d: i for d, top in tops.items() if (i := find_header(top, wanted)) is not None}
        delimiter = max(headers, key=lambda d: len(tops[d][headers[d] or 0]), default=None)
    if delimiter is None:
        likeliest = next((d for d in tops if widths[d] > 1), next(iter(tops)))
        raise no_header(path, tops[likeliest], options, source)

    rows, lines = _parse(path, content, delimiter)
    lines = [line + ("sep=" in start) for line in lines]
    table = make_table(path, rows, headers[delimiter], options, source, lines)
    line_end = re.search(r"\r\n|\r|\n", content)
    table.layout = Dialect(delimiter, line_end[0] if line_end else "\n", start, options.encoding)
    _check_widths(table)
    return table


def _is_spaced(between_tabs: list[list[Cell]], widths: dict[str, float]) -> bool:
    """Say whether spaces part the cells: nothing else does, or only a tab after several numbers."""
    if max(widths.values()) <= 1:
        return True
    firsts = [row[0] for row in between_tabs if len(row) > 1]
    return bool(firsts) and all(map(_STARTS_WITH_NUMBERS.match, firsts))


def _parse(
    path: Path, content: str, delimiter: str, trial: bool = False
) -> tuple[list[list[Cell]], list[int]]:
    """Return the rows and their first lines. A ``trial`` reads only the top, and ignores errors."""
    reader = csv.reader(
        io.StringIO(content[: 2**22] if trial else content, newline=""),
        delimiter=delimiter,
        skipinitialspace=delimiter == " " or f'{delimiter} "' in content,
        strict=not trial,
    )
    rows, lines = [], [1]
    try:
        for row in islice(reader, TOP if trial else None):
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        if not trial:
            raise ValueError(
                f"Cannot read row {lines[-1]} of {path.name}: {error}. Is a quotation mark "
                "unclosed? Inside a quoted cell, each must be doubled."
            ) from None
    return rows, lines[:-1]


def _check_widths(table: Table) -> None:
    """Refuse a row whose cells may have slipped into their neighbours' columns."""
    width = len(table.names)
    least = width - (table.label == width - 1)  # people leave off an empty last label
    for sample, i in enumerate(table.body):
        row = table.rows[i]
        if len(row) < least or filled(row[width:]):
            raise ValueError(
                f"The table has {width} columns, but {table.place(sample)} has {len(row)} cell(s). "
                "Give every column a name and every row a cell for each, and put quotation marks "
                f"around any cell that holds {table.layout.delimiter!r}."
            )
    short = [sample for sample, i in enumerate(table.body) if len(table.rows[i]) < width]
    whole = (table.rows[i] for i in table.body if len(table.rows[i]) >= width)
    if short and not all(filled(row[least:]) for row in whole):
        raise ValueError(
            f"A cell is missing from {table.place(short[0])}, and it may not be the label, "
            "since other unlabelled rows end with an empty cell. Add the cell that is missing."
        )


def write_delimited(table: Table, answers: Answers, out: Path) -> list[str]:
    """Write the table in its own dialect, if it has one and the name of ``out`` allows.

    A cell of a text file is copied as it is. Any other text that a spreadsheet would run as a
    formula gets an apostrophe in front.
    """
    own = isinstance(table.layout, Dialect)
    dialect = table.layout if own else Dialect(",")
    delimiter, suffix = dialect.delimiter, out.suffix.lower()
    if suffix != table.path.suffix.lower() and suffix in (".csv", ".tsv", ".tab"):
        delimiter = "\t" if suffix != ".csv" else ";" if table.decimal == "," else ","

    def spell(cell: Cell) -> str:
        if isinstance(cell, float):
            return text(cell).replace(".", table.decimal)
        return "'" + cell if isinstance(cell, str) and FORMULA.match(cell) else text(cell)

    rows = table.rows if own else [list(map(spell, row)) for row in table.rows]
    rows = with_cells(rows, [(i, j, spell(cell)) for i, j, cell in new_cells(table, answers)])
    if delimiter == " ":  # an empty cell would vanish between two spaces
        rows = [[cell or "?" for cell in row] if filled(row) else [] for row in rows]
    with out.open("w", encoding=dialect.encoding, newline="") as file:
        file.write(dialect.start.replace(dialect.delimiter, delimiter))
        csv.writer(file, delimiter=delimiter, lineterminator=dialect.line_end).writerows(rows)
    suspects = (row for row in rows if any(map("".join(row).__contains__, "=(|!")))
    live = sum(bool(FORMULA.match(cell)) for row in suspects for cell in row)
    advice = (
        f"{live:,} of your own cells would run as formulas in a spreadsheet, as they would in "
        f"{table.path.name}. An output that ends in .xlsx holds them as text."
    )
    return [advice] if live else []

"""Excel and OpenDocument workbooks, read by calamine and written by openpyxl."""

import re
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import python_calamine as calamine

from transduct.files.cells import Cell, listing, name_key, quote, text
from transduct.files.contents import Answers, Table
from transduct.files.grids import (
    filled,
    find_header,
    make_table,
    new_columns,
    no_header,
    wanted_names,
    with_columns,
)
from transduct.files.options import Options

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 2**20, 2**14, 2**15 - 1  # Excel's limits
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(?:([.,])(\d{1,20}))?", re.ASCII)
#: A formula and its stored value, in a sheet's XML. One that gives text may rightly give none.
_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*>\s*<f[^>]*>(?:[^<]*</f>)?\s*(?:<v>([^<]*))?')
_PADDED_FORMAT = re.compile(r'(?:"([^"]*)")?(0{2,})')
_OPEN_XML = (".xlsx", ".xlsm")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Sheet:
    """The sheet that holds the table."""

    name: str


def read_workbook(path: Path, options: Options, source: Table | None) -> Table:
    """Read the one sheet that holds the label column, or the one that ``options`` names."""
    grids, merges = _read_sheets(path, options.sheet)
    if options.no_header:
        headers: dict[str, int | None] = {n: None for n, g in grids.items() if any(map(filled, g))}
    else:
        wanted = wanted_names(options, source)
        found = {name: _find_header(grid, merges[name], wanted) for name, grid in grids.items()}
        headers = {name: i for name, i in found.items() if i is not None}
    if not headers:
        raise no_header(path, max(grids.values(), key=len, default=[]), options, source)
    if len(headers) > 1:
        raise ValueError(
            f"{path.name} has a table on several sheets: {listing(map(quote, headers))}. "
            "Choose one with --sheet."
        )
    [(name, header)] = headers.items()
    rows = grids[name]
    if path.suffix.lower() in _OPEN_XML:
        _check_formulas(path)
        _pad_numbers(path, name, rows)
    for (top, left), (bottom, right) in merges[name]:  # each of its rows gets its value
        if left == right and top > (-1 if header is None else header):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    table = make_table(path, rows, header, options, source)
    table.layout = Sheet(name)
    if any(filled(table.rows[i][len(table.names) :]) for i in table.body):
        table.notes.append(f"Left out the cells of {path.name} beyond its last named column.")
    return table


def _find_header(rows: list[list[Cell]], merges: list[Any], wanted: set[str]) -> int | None:
    """Return the header's last row. If it is merged over several, name every column there."""
    for (top, left), (bottom, right) in merges:
        is_tall = left == right and bottom < len(rows) and left < len(rows[top])
        if is_tall and name_key(rows[top][left]) in wanted:
            for j, cells in enumerate(zip(*rows[top : bottom + 1], strict=True)):
                rows[bottom][j] = next((cell for cell in reversed(cells) if cell != ""), "")
            return bottom
    return find_header(rows, wanted)


def _check_formulas(path: Path) -> None:
    """Refuse formulas that a script wrote and no spreadsheet has calculated, which read as gaps."""
    with zipfile.ZipFile(path) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        parts = (part for part in map(archive.read, sheets) if b"</f>" in part)
        values = {value for part in parts for value in _FORMULA.findall(part)}
        zeros = values == {b"0"} and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    if b"" in values or zeros:  # XlsxWriter stores 0, and asks for a calculation
        raise ValueError(
            f"{path.name} has formulas whose values were never calculated. Open it in a "
            "spreadsheet program and save it, which stores them."
        )


def _pad_numbers(path: Path, sheet: str, rows: list[list[Cell]]) -> None:
    """Spell numbers with a format such as 00000 as the user sees them, since they are codes."""
    with zipfile.ZipFile(path) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    if re.search(rb'formatCode="(&quot;[^"]*)?00+"', styles):  # calamine does not read formats
        for cells in _open(path)[sheet].iter_rows():
            for cell in cells:
                padded = _PADDED_FORMAT.fullmatch(cell.number_format)
                if padded and isinstance(cell.value, int):
                    digits = str(cell.value).zfill(len(padded[2]))
                    rows[cell.row - 1][cell.column - 1] = (padded[1] or "") + digits


def _open(path: Path) -> Any:
    """Open a workbook with its formats. openpyxl keeps a formula or its value, never both."""
    import openpyxl  # slow to import, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            return openpyxl.load_workbook(file, data_only=True)
    except Exception as error:  # it reads parts that calamine skips, and fails in many ways
        raise ValueError(
            f"Cannot copy the workbook {path.name}: {error}. Write a .csv file."
        ) from None


def _read_sheets(
    path: Path, chosen: str | None
) -> tuple[dict[str, list[list[Cell]]], dict[str, Any]]:
    """Return the cells and the merged ranges of the chosen sheet, or of each visible one."""
    has_merges = path.suffix.lower() != ".ods"  # calamine does not read those
    try:
        with path.open("rb") as file:
            book = calamine.load_workbook(file)
        sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
        if chosen is not None and len(sheets) > 1:
            names = [s.name for s in sheets if name_key(s.name) == name_key(chosen)]
            if not names:
                found = listing(quote(s.name) for s in sheets)
                raise ValueError(f"{path.name} has no sheet {quote(chosen)}, only {found}.")
        grids: dict[str, list[list[Cell]]] = {}
        merges = {}
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merges[name] = sheet.merged_cell_ranges if has_merges else []
            grids[name] = [
                [c.value if isinstance(c, calamine.CellError) else c for c in row] for row in rows
            ]
    except calamine.CalamineError as error:
        raise ValueError(f"Cannot read {path.name} as a workbook: {error}.") from None
    return grids, merges


def write_workbook(table: Table, answers: Answers | None, out: Path) -> list[str]:
    """Add the answers to a copy of the user's workbook, or else to a new one."""
    import openpyxl

    new = new_columns(table, answers)
    if len(table.rows) > _MOST_ROWS or max(new, default=0) >= _MOST_COLUMNS:
        raise ValueError(
            f"A sheet holds at most {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns. "
            "Write a .csv file."
        )
    notes = []
    if isinstance(table.layout, Sheet) and table.path.suffix.lower() in _OPEN_XML:
        book = _open(table.path)
        sheet = book[table.layout.name]
        cells = [(i, j, c) for j in new for i, c in enumerate(new[j]) if c is not None]
        places = {(i + 1, j + 1) for i, j, _ in cells}
        for merged in list(sheet.merged_cells.ranges):
            if not places.isdisjoint(merged.cells):
                sheet.unmerge_cells(merged.coord)
        new_names = {
            j + 1: text(cell) for i, j, cell in cells if i == table.header and j >= len(table.names)
        }
        notes = _widen_tables(sheet, (table.header or 0) + 1, new_names)
        numeric = set()
    else:
        book = openpyxl.Workbook()
        sheet, rows = book.active, with_columns(table, new)
        cells = [(i, j, c) for i, row in enumerate(rows) for j, c in enumerate(row) if c != ""]
        codes = {j for _, j, cell in cells if _is_code(cell)} - table.measurements
        numeric = set() if isinstance(table.layout, Sheet) else {j for _, j, _ in cells} - codes
    for i, j, cell in cells:
        _put(sheet.cell(i + 1, j + 1), cell, table.decimal if j in numeric else None)
    book.save(out)
    return notes


def _is_code(cell: Cell) -> bool:
    """Say whether a spelling such as 1.10 or 007 would be lost in a number."""
    return isinstance(cell, str) and bool(re.fullmatch(r"0\d+|-?\d+[.,]\d*0", cell))


def _widen_tables(sheet: Any, header: int, new_names: dict[int, str]) -> list[str]:
    """Take the new columns into Excel's table or filter, so that sorting moves them too."""
    from openpyxl.worksheet.cell_range import CellRange
    from openpyxl.worksheet.table import TableColumn

    notes = []
    for owner in [sheet.auto_filter, *sheet.tables.values()]:
        if not new_names or not owner.ref or (cells := CellRange(owner.ref)).min_row != header:
            continue
        if cells.max_col + 1 != min(new_names):
            notes.append(f"The new columns lie apart from {owner.ref}, and will not sort with it.")
            continue
        cells.expand(right=len(new_names))
        owner.ref = cells.coord
        if owner is not sheet.auto_filter:
            last = max(column.id for column in owner.tableColumns)
            for number, name in enumerate(new_names.values(), last + 1):
                owner.tableColumns.append(TableColumn(id=number, name=name))
            if owner.autoFilter:
                filtered = CellRange(owner.autoFilter.ref)
                filtered.expand(right=len(new_names))
                owner.autoFilter.ref = filtered.coord
    return notes


def _put(place: Any, cell: Cell, decimal: str | None) -> None:
    """Store a cell. Text stays text, unless it spells a number that Excel can show the same way."""
    if not isinstance(cell, str) or not cell:
        place.value = None if cell == "" else cell
    elif decimal and (number := _PLAIN_NUMBER.fullmatch(cell)) and number[2] in (None, decimal):
        place.value = float(cell.replace(",", "."))
        if (cell.endswith("0") and number[2]) or len(number[1]) > 11:
            place.number_format = "0" + ("." + "0" * len(number[3]) if number[2] else "")
    elif len(cell) > _MOST_CHARACTERS or _CONTROL.search(cell):
        raise ValueError(
            f"Excel cannot hold {quote(cell)} in cell {place.coordinate}: it has control "
            f"characters, or more than {_MOST_CHARACTERS:,} characters. Write a .csv file."
        )
    else:
        place.value, place.data_type = cell, "s"

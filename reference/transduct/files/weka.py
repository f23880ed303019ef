"""Weka's ARFF files, through liac-arff."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import arff
import numpy as np

from transduct.files.cells import Cell, name_key, read_text, text
from transduct.files.contents import Answers, Table
from transduct.files.grids import (
    find_label,
    new_columns,
    no_header,
    plain_table,
    wanted_names,
    with_columns,
)
from transduct.files.options import Options
from transduct.scale.memory import require_memory

_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+))\s+(?:%s)\b.*$"""
_QUOTED = r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
_COMMENT = re.compile(_QUOTED + r"|\s+%.*")
_SEPARATOR = re.compile(_QUOTED + r"|\s*,\s*|\s+")
_NOMINAL = re.compile(r"(?im)^([ \t]*@attribute\s.*?\s*)\{(.*)\}[ \t]*$")
#: liac-arff would write the value '?' without its quotation marks, and so as a missing one.
_QUESTION_MARK = "\ue000"


@dataclass(frozen=True)
class Declarations:
    """The file's description, relation and attributes, as liac-arff gives them."""

    header: dict[str, Any]
    encoding: str


def read_arff(path: Path, options: Options, source: Table | None) -> Table:
    """Read every value as text, which keeps its spelling. Nominal attributes are categories."""
    content = "\n".join(read_text(path, options.encoding).splitlines())
    content = re.sub(r"(?im)^([ \t]*@(?:relation|attribute))\t", r"\1 ", content)
    head, *data = re.split(r"(?im)^[ \t]*@data\b", content, maxsplit=1)
    # Weka reads more than liac-arff does: dates, ranges after a type, and spaces for commas.
    head = re.sub(_ATTRIBUTE % "date", r"\1 string", head)
    head = re.sub(_ATTRIBUTE % "(numeric|real|integer)", r"\1 \2", head)
    head = _NOMINAL.sub(lambda found: f"{found[1].rstrip()} {{{_with_commas(found[2])}}}", head)
    lines = list(map(_with_commas, "".join(data).split("\n")))
    try:
        header = arff.loads(head + "@data")
        n, d = len(lines), len(header["attributes"])
        require_memory(8 * n * d, f"A table of {n:,} x {d:,} cells", "Save it as LIBSVM text.")
        as_text = re.sub(_ATTRIBUTE % "numeric|real|integer", r"\1 string", head)
        values = arff.loads(as_text + "@data" + "\n".join(lines))["data"]
    except (arff.ArffException, ValueError, IndexError) as error:
        raise ValueError(f"Cannot read {path.name} as ARFF: {error}") from None
    names = [name for name, _ in header["attributes"]]
    if wanted_names(options, source).isdisjoint(map(name_key, names)):
        raise no_header(path, [names], options, source)
    if not values:
        raise ValueError(f"{path.name} has no rows of data.")
    rows = [names, *(["" if value is None else value for value in row] for row in values)]
    first = head.count("\n") + 1
    numbers = [first, *(first + i for i, line in enumerate(lines) if line[:1] not in ("", "%"))]
    table = plain_table(path, rows, find_label(path, names, options, required=source is None))
    table.layout, table.lines = Declarations(header, options.encoding), np.array(numbers)
    for j, (_, kind) in enumerate(header["attributes"]):
        if kind != "STRING":
            table.declared[j] = "nominal" if isinstance(kind, list) else "numeric"
    return table


def _with_commas(line: str) -> str:
    """Put one comma between the values of a line, unless it is a comment or a sparse row."""
    line = line.strip()
    if line.startswith(("%", "{")) or len(line.split()) < 2:
        return line
    line = _COMMENT.sub(lambda found: found[1] or "", line)
    return _SEPARATOR.sub(lambda found: found[1] or ",", line)


def write_arff(table: Table, answers: Answers, out: Path) -> list[str]:
    """Write the same relation, with the added attributes and any class that it did not declare."""
    new = new_columns(table, answers)
    names, *rows = with_columns(table, new)
    types = [kind for _, kind in table.layout.header["attributes"]]
    label, *_, mark = new
    for j in range(len(types), len(names)):
        types.append({label: [], mark: ["no", "yes"]}.get(j, "NUMERIC"))
    if isinstance(types[label], list):
        types[label] = list(dict.fromkeys([*types[label], *map(text, answers.labels)]))
    types = [list(map(_spell, kind)) if isinstance(kind, list) else kind for kind in types]
    content = table.layout.header | {
        "attributes": list(zip(names, types, strict=True)),
        "data": [[*map(_spell, row), *["?"] * (len(names) - len(row))] for row in rows],
    }
    written = arff.dumps(content).replace(_QUESTION_MARK, "'?'")
    out.write_text(written, encoding=table.layout.encoding)
    return []


def _spell(cell: Cell) -> str:
    if cell is None:  # declared as a value, without quotation marks
        return "?"
    return _QUESTION_MARK if cell == "?" else text(cell)

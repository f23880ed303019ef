"""Weka's ARFF files, through liac-arff."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import arff

from transduct.files.cells import name_key, read_text, text
from transduct.files.contents import Answers, Table
from transduct.files.grids import make_table, new_cells, no_header, wanted_names, with_cells
from transduct.files.options import Options
from transduct.scale.memory import require_memory

_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+))\s+(?:%s)\b.*$"""


@dataclass(frozen=True)
class Declarations:
    """The file's description, relation and attributes, as liac-arff gives them."""

    header: dict[str, Any]
    encoding: str


def read_arff(path: Path, options: Options, source: Table | None) -> Table:
    """Read every value as text, which keeps its spelling. Nominal attributes are categories."""
    content = "\n".join(read_text(path, options.encoding).lstrip("\ufeff").splitlines())
    content = re.sub(r"(?im)^([ \t]*@(?:relation|attribute))\t", r"\1 ", content)
    head, *data = re.split(r"(?im)^[ \t]*@data\b", content, maxsplit=1)
    head = re.sub(_ATTRIBUTE % "date", r"\1 string", head)  # liac-arff knows no dates
    try:
        header = arff.loads(head + "@data")
        n, d = content.count("\n"), len(header["attributes"])
        require_memory(8 * n * d, f"A table of {n:,} x {d:,} cells", "Save it as LIBSVM text.")
        as_text = re.sub(_ATTRIBUTE % "numeric|real|integer", r"\1 string", head)
        values = arff.loads("@data".join([as_text, *data]))["data"]
    except (arff.ArffException, ValueError, IndexError) as error:
        raise ValueError(f"Cannot read {path.name} as ARFF: {error}") from None
    names = [name for name, _ in header["attributes"]]
    rows = [names, *(["?" if value is None else value for value in row] for row in values)]
    if wanted_names(options, source).isdisjoint(map(name_key, names)):
        raise no_header(path, [names], options, source)
    first = head.count("\n") + 1
    lines = "".join(data).split("\n")
    numbers = [first + i for i, line in enumerate(lines) if line.strip()[:1] not in ("", "%")]
    table = make_table(path, rows, 0, options, source, [first, *numbers])
    table.layout = Declarations(header, options.encoding)
    table.categorical = {j for j, (_, t) in enumerate(header["attributes"]) if isinstance(t, list)}
    return table


def write_arff(table: Table, answers: Answers, out: Path) -> list[str]:
    """Write the same relation, with the added attributes and any class that it did not declare."""
    names, *rows = with_cells(table.rows, list(new_cells(table, answers)))
    types = [kind for _, kind in table.layout.header["attributes"]]
    label = len(types) if table.label is None else table.label
    types += [[]] * (table.label is None) + ["NUMERIC", ["no", "yes"]]
    if isinstance(types[label], list):
        types[label] = list(dict.fromkeys([*types[label], *map(text, answers.labels)]))
    data = [[text(c) for c in row] + ["?"] * (len(names) - len(row)) for row in rows]
    content = table.layout.header | {
        "attributes": list(zip(names, types, strict=True)),
        "data": data,
    }
    out.write_text(arff.dumps(content), encoding=table.layout.encoding)
    return []

"""Rank the given labels of your own file by how likely they are to be wrong."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from transduct.cli import _reading

if TYPE_CHECKING:
    import pandas as pd

    from transduct.files.problem import Problem


def add_arguments(parser: ArgumentParser) -> None:
    _reading.add_input(parser)
    parser.add_argument(
        "-o", "--out", "--output", type=Path, help="write the whole ranking: .csv, .tsv or .xlsx"
    )
    parser.add_argument(
        "--top", type=int, default=10, metavar="N", help="rows to show (default: %(default)s)"
    )
    _reading.add_reading_options(parser)
    parser.set_defaults(target=None, hide_target_labels=False)


def run(arguments: Namespace) -> None:
    from transduct.files.cells import quote
    from transduct.files.formats import table_writer, whole_file
    from transduct.files.grids import plain_table
    from transduct.files.labels import suspected_mark
    from transduct.files.methods import make_method, prepare, warnings_as_notes
    from transduct.scale.progress import progress
    from transduct.selection import check_labels

    if arguments.top < 0:
        raise ValueError(f"--top must be 0 or more, not {arguments.top}.")
    if arguments.out:
        table_writer(arguments.out)  # refuses a wrong name before any work is done
    problem = _reading.read(arguments)
    print(*problem.notes, sep="\n", flush=True)
    with progress("Checking", logged=True), warnings_as_notes() as warned:
        model, X = prepare(make_method("AutoClassifier"), problem)
        doubts = check_labels(X, problem.y, model).round(3)
    ranking = _places(problem).join(doubts, how="right")
    judged = ranking.dropna(subset="doubt")

    if arguments.out:
        rows = [list(ranking), *ranking.astype(object).fillna("").to_numpy().tolist()]
        with whole_file(arguments.out) as draft:
            table_writer(draft)(plain_table(draft, rows), None, draft)
    for note in filter(None, [*warned, problem.y.all() and suspected_mark(problem.y)]):
        print(f"Note: {note}")
    if alone := len(ranking) - len(judged):
        print(f"{alone:,} label(s) cannot be judged, since no other row has their class.")
    disputed = (judged["given"] != judged["suggested"]).sum()
    print(f"For {disputed:,} of {len(judged):,} labels, another class is likelier.")
    if len(top := judged.head(arguments.top)):
        words = dict.fromkeys(("given", "suggested"), quote) | {"file": repr}
        print("", top.to_string(index=False, formatters=words), "", sep="\n")
    print(
        "The doubt is the probability of the other classes, from models that never saw the label."
    )
    if arguments.out:
        print(f"Wrote {arguments.out}: all {len(ranking):,} labels, the most doubtful first.")


def _places(problem: "Problem") -> "pd.DataFrame":
    """Say where the user finds each row: as a spreadsheet, an editor or a folder shows it."""
    import numpy as np
    import pandas as pd

    from transduct.files.contents import Table
    from transduct.files.records import Records
    from transduct.files.svmlight import Lines

    first = problem.contents[0]
    places: dict[str, Any]
    if first.path.is_dir():
        places = {"file": first.column(0).map()}
    elif isinstance(first, Table):
        places = {"row": first.lines[first.body]}
        if isinstance(first.rows, Records) and (np.diff(first.lines) > 1).any():
            places = {"row": first.body + 1, "line": places["row"]}  # a cell spans several lines
    elif isinstance(first.layout, Lines):
        places = {"line": np.array(first.layout.body) + 1}
    else:
        sizes = [len(content.labels) for content in problem.contents]
        places = {"sample": np.concatenate([np.arange(n) + 1 for n in sizes])}
        if len(sizes) == 2:
            places["of"] = np.repeat(["source", "target"], sizes)
    return pd.DataFrame(places)

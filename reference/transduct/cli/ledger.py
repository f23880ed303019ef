"""Show which published numbers hold."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="list these experiments' rows")
    parser.add_argument("--verdict", help='list only the rows with this verdict, such as "below"')
    parser.add_argument("--results", type=Path, metavar="DIR", help="judge your own runs")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--csv", action="store_true", help="print every column of the rows as CSV")
    form.add_argument(
        "--unexplained", action="store_true", help="print the misses that data/misses lacks"
    )


def run(arguments: Namespace) -> None:
    from transduct.experiments.ledger import counts, known_misses, ledger, number
    from transduct.experiments.verdicts import MISSES, VERDICTS

    if arguments.verdict not in (None, *VERDICTS):
        raise ValueError(f"--verdict must be one of: {', '.join(VERDICTS)}.")
    if arguments.results and not arguments.results.is_dir():
        raise ValueError(f"{arguments.results} is not a folder. Name the --out of `reproduce`.")
    everything = ledger(arguments.names, arguments.results)
    rows = everything.query("verdict == @arguments.verdict") if arguments.verdict else everything
    if arguments.csv:
        print(rows.drop(columns="key").to_csv(index=False), end="")
    elif arguments.unexplained:
        for paper, missed in rows[rows["verdict"].isin(MISSES)].groupby("paper"):
            for row in missed[~missed["key"].isin(known_misses(paper))].itertuples():
                print(f"{json.dumps(row.key)} = {row.ours:.2f}  # {row.verdict} {row.published}")
    else:
        for row in rows.itertuples() if arguments.names or arguments.verdict else ():
            figures = f"ours {number(row.ours) or '-'}, published {row.published or '-'}"
            verdict = f"{row.verdict}, calibrated" if row.calibrated else row.verdict
            print(f"{row.paper} | {row.key}: {figures}: {verdict}")
            if arguments.verdict and row.note:
                print(f"    {row.note}")
        print(counts(everything).to_string(index_names=False))

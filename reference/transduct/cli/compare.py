"""Compare methods with the supervised baseline on your own file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from transduct.cli import _reading
from transduct.cli._estimators import load_estimator


def add_arguments(parser: ArgumentParser) -> None:
    _reading.add_files(
        parser, "the HTML report (default: %(default)s)", Path("transduct-comparison.html")
    )
    parser.add_argument(
        "--method",
        action="append",
        default=[],
        metavar="NAME",
        help="an estimator to compare with SVM in place of the usual ones, by its name or as "
        "my_module:MyMethod; repeatable",
    )
    parser.add_argument(
        "--folds",
        type=int,
        default=5,
        metavar="N",
        help="of cross-validation (default: %(default)s)",
    )
    _reading.add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from transduct.experiments.comparison.estimates import compare
    from transduct.experiments.comparison.report import as_html, as_text
    from transduct.files.formats import whole_file
    from transduct.scale.progress import progress

    if arguments.out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so end {arguments.out} in .html.")
    methods = {name: load_estimator(name) if ":" in name else name for name in arguments.method}
    problem = _reading.read(arguments)
    with progress("Comparing", logged=True):
        comparison = compare(problem, methods, arguments.folds)
    with whole_file(arguments.out) as draft:
        draft.write_text(as_html(comparison), encoding="utf-8", errors="xmlcharrefreplace")
    print(as_text(comparison), f"Report: {arguments.out}", sep="\n\n")

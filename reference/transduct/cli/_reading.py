"""The arguments by which the commands name a user's files and say how to read them."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from transduct.files.options import Options

if TYPE_CHECKING:
    from transduct.files.problem import Problem


def add_input(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="CSV, TSV, Excel, ARFF, LIBSVM text, .mat, .npz, or a folder of images",
    )
    parser.add_argument(
        "--label-column",
        metavar="NAME",
        help="the labels' column, or their variable in a matrix file",
    )


def add_files(parser: ArgumentParser, output: str, default: Path | None = None) -> None:
    """Add the input, its target, and ``-o`` with the help ``output``."""
    add_input(parser)
    parser.add_argument(
        "--hide-target-labels",
        action="store_true",
        help="label every target row, and score against its labels",
    )
    parser.add_argument(
        "--target",
        type=Path,
        metavar="FILE",
        help="the rows to label, if they are in a second file",
    )
    parser.add_argument(
        "-o", "--out", "--output", type=Path, default=default, required=not default, help=output
    )


def add_reading_options(parser: ArgumentParser) -> None:
    labels = parser.add_argument_group("labels", "An empty label, ? or NA is unlabelled.")
    columns = parser.add_argument_group("features")
    formats = parser.add_argument_group("formats")
    for group, option, value, purpose in (
        (labels, "--unlabeled", "VALUE", "a further mark of unlabelled rows, such as -1"),
        (columns, "--drop", "NAME", "leave this column out"),
        (columns, "--keep", "NAME", "use this column although it looks like an identifier"),
        (columns, "--categorical", "NAME", "read this column as categories, as written"),
        (columns, "--text", "NAME", "read this column as free text"),
        (columns, "--missing", "WORD", "a further mark of a missing value, such as -999"),
    ):
        group.add_argument(
            option, action="append", default=[], metavar=value, help=purpose + "; repeatable"
        )
    for group, option, purpose in (
        (labels, "--exact-labels", "take labels as written: case counts, and ? and NA are classes"),
        (labels, "--ignore-case", "join spellings such as M and m, in labels and in categories"),
        (formats, "--no-header", "the table has no header; its columns are called 1, 2, ..."),
    ):
        group.add_argument(option, action="store_true", help=purpose)
    columns.add_argument(
        "--embed",
        metavar="MODEL",
        help="a pretrained model for free text or images: its name on Hugging Face, or its folder",
    )
    columns.add_argument(
        "--scale",
        choices=("auto", "standard", "none"),
        default=Options.scale,
        help="auto standardises numbers, unless most are zeros or the method is AutoClassifier",
    )
    formats.add_argument(
        "--encoding", default=Options.encoding, help="of a text file (default: %(default)s)"
    )
    formats.add_argument("--decimal", choices=("point", "comma"), help="what 1,234 and 1.234 mean")
    formats.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")
    formats.add_argument(
        "--features", metavar="NAME", help="the features' variable in a matrix file"
    )
    formats.add_argument(
        "--samples-in", choices=("rows", "columns"), help="where a square matrix has its samples"
    )


def read(arguments: Namespace) -> "Problem":
    """Check that the output can be written, and then read the files."""
    from transduct.files.formats import check_output
    from transduct.files.problem import read_problem
    from transduct.scale.progress import progress

    if arguments.out:
        check_output(arguments.out, [arguments.file, arguments.target])
    options = Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    with progress("Reading", logged=True):
        if arguments.file.is_dir():
            from transduct.cli._folders import read_folders

            return read_folders(arguments.file, arguments.target, options)
        return read_problem(arguments.file, arguments.target, options)

"""Run your own method under a paper's protocol, beside the recorded ones."""

import json
import warnings
from argparse import ArgumentParser, Namespace
from typing import Any

from transduct.cli._estimators import load_estimator
from transduct.cli.reproduce import add_running_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "methods", nargs="+", metavar="module:Name", help="an estimator or its class"
    )
    parser.add_argument(
        "--protocol",
        required=True,
        metavar="NAME",
        help="such as office_caltech_surf; a wrong name gets the list",
    )
    parser.add_argument(
        "--task", action="append", metavar="NAME", help="only this task; repeatable"
    )
    parser.add_argument("--seeds", type=int, metavar="N", help="splits, or repeats of a fixed one")
    parser.add_argument(
        "--recorded", action="append", metavar="NAME", help="only this rival; repeatable"
    )
    parser.add_argument(
        "--grid",
        action="append",
        default=[],
        metavar="NAME=1,2,3",
        help="also run these values of a parameter; repeatable",
    )
    parser.add_argument(
        "--choose",
        choices=["cross-validation", "test-labels"],
        help="choose from the grid on each split",
    )
    add_running_options(parser)


def _value(word: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(word, word))
    except ValueError:
        return word


def _read_grid(options: list[str]) -> dict[str, list[Any]]:
    grid = {}
    for option in options:
        name, _, values = option.partition("=")
        if not values:
            raise ValueError(f"Write a grid as NAME=1,2,3, not as {option!r}.")
        grid[name] = [_value(word.strip()) for word in values.split(",")]
    return grid


def run(arguments: Namespace) -> None:
    import matplotlib as mpl

    from transduct.experiments.evaluation.running import evaluate, file_stem
    from transduct.experiments.plots import STYLE
    from transduct.files.formats import whole_file

    names = [reference.rpartition(":")[2] for reference in arguments.methods]
    names = names if len(set(names)) == len(names) else arguments.methods
    methods = dict(zip(names, map(load_estimator, arguments.methods), strict=True))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the notes under the table say the same
        result = evaluate(
            methods,
            arguments.protocol,
            tasks=arguments.task,
            seeds=arguments.seeds,
            recorded=arguments.recorded or True,
            grid=_read_grid(arguments.grid),
            choose={"test-labels": "test labels"}.get(arguments.choose, arguments.choose),
            out=arguments.out,
            n_jobs=arguments.jobs,
            scheduler=arguments.scheduler,
            download=arguments.download,
        )
    print(result)

    stem = arguments.out / file_stem(arguments.protocol)
    result.to_latex(f"{stem}-table.tex")
    result.to_markdown(f"{stem}-table.md")
    result.to_csv(f"{stem}-table.csv")
    mpl.use("agg")
    plots = {
        "ranks": (result.plot, len(result.ranks()) > 1),
        "sensitivity": (result.plot_sensitivity, result.swept),
    }
    for name, (draw, possible) in plots.items():
        picture = stem.with_name(f"{stem.name}-{name}.png")
        picture.unlink(missing_ok=True)  # an earlier call's picture would not match this table
        if possible:
            with mpl.rc_context(STYLE), whole_file(picture) as draft:
                draw().savefig(draft, format="png", dpi=200)
    print(f"\nRuns: {stem}.csv\nTables and figures: {stem}-*")
    if len(result.failures):
        raise RuntimeError(f"{len(result.failures)} run(s) failed; the notes above say why.")

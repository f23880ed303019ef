"""Run a paper's experiment, and print our figures beside the published ones."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

from transduct.experiments.experiment import experiment_names, load_experiment


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=experiment_names())
    parser.add_argument("--quick", action="store_true", help="do a small part of the runs")
    parser.add_argument(
        "--table", action="append", metavar="NAME", help="do only this table's runs; repeatable"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("transduct-results"),
        metavar="DIR",
        help="where the runs and the figure go; runs already there are kept (default: %(default)s)",
    )
    parser.add_argument(
        "--jobs", type=int, default=-1, metavar="N", help="processes (default: one for each core)"
    )
    parser.add_argument(
        "--download", action="store_true", help="fetch the data sets that are absent"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="do the runs on this Dask cluster, and not here"
    )


def run(arguments: Namespace) -> None:
    import matplotlib as mpl

    from transduct.datasets import DataUnavailable, download
    from transduct.datasets.catalogue import require
    from transduct.experiments.cluster import on_cluster
    from transduct.experiments.ledger import ledger, side_by_side
    from transduct.experiments.plots import STYLE
    from transduct.experiments.runner import absent_data, on_this_machine, run_experiment

    experiment = load_experiment(arguments.name)
    runs = experiment.plan()
    tables = list(dict.fromkeys(r.table for r in runs))
    if unknown := set(arguments.table or ()) - set(tables):
        raise ValueError(
            f"{arguments.name} has no table {min(unknown)!r}: try {', '.join(tables)}."
        )
    runs = [r for r in runs if (r.table in arguments.table if arguments.table else not r.optional)]
    runs = [r for r in runs if r.quick or not arguments.quick]

    reasons = {}
    for name in absent_data(runs):
        try:
            (download if arguments.download else require)(name)
        except DataUnavailable as error:
            reasons[name] = str(error)
    for module in {r.extra for r in runs} - {""}:
        if find_spec(module) is None:
            methods = ", ".join(sorted({r.method for r in runs if r.extra == module}))
            reasons[module] = (
                f'Runs of {methods} need {module}. Get it with `pip install ".[images]"`.'
            )
    runs = [r for r in runs if not reasons.keys() & {*r.needs, r.extra}]
    local = nullcontext(on_this_machine(arguments.jobs))
    with on_cluster(arguments.scheduler) if arguments.scheduler else local as execute:
        results = run_experiment(experiment, runs, arguments.out, execute)

    rows = ledger(arguments.name, arguments.out).query("runs > 0")
    print(f"\n{experiment.title}: ours (published); ^ and v mark a gap of more than 2 points")
    for table, group in rows.query("metric != 'claim'").groupby("table", sort=False):
        n_runs = " or ".join(map(str, sorted(set(group["runs"]))))
        cells = side_by_side(group).to_string(line_width=120)
        print(f"\n{table}, {n_runs} run(s) a cell\n{cells.translate(str.maketrans('↑↓–', '^v-'))}")
    for row in rows.query("metric == 'claim'").itertuples():
        print(f"{row.key}: {row.verdict} ({row.ours:+.2f} over {row.runs} pairs)")

    picture = arguments.out / f"{experiment.name}.png"
    with mpl.rc_context(STYLE):
        experiment.figure(results).savefig(picture)
    print(f"\nRuns: {picture.with_suffix('.csv')}\nFigure: {picture}")
    if reasons:
        print(f"\nNot run, for want of: {', '.join(reasons)}", *reasons.values(), sep="\n  ")

"""Run a paper's experiment, and print our figures beside the published ones."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from transduct.experiments.experiment import Run, experiment_names, load_experiment

if TYPE_CHECKING:
    from transduct.experiments.results import Results


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=experiment_names())
    parser.add_argument("--quick", action="store_true", help="do a small part of the runs")
    for column in ("table", "task", "method"):
        explanation = f"do only this {column}'s runs; repeatable"
        parser.add_argument(f"--{column}", action="append", metavar="NAME", help=explanation)
    parser.add_argument("--seeds", type=int, metavar="N", help="do only the first N seeds")
    add_running_options(parser)


def add_running_options(parser: ArgumentParser) -> None:
    """Add the options that ``evaluate`` shares."""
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


def _select(runs: Sequence[Run], arguments: Namespace) -> list[Run]:
    """Keep the runs that the options ask for. To ask for none is an error."""
    chosen = [run for run in runs if arguments.table or not run.optional]
    for column in ("table", "task", "method"):
        if wanted := getattr(arguments, column):
            known = list(dict.fromkeys(getattr(run, column) for run in chosen))
            if unknown := set(wanted) - set(known):
                raise ValueError(
                    f"These runs of {arguments.name} have no {column} {min(unknown)!r}: "
                    f"try {', '.join(known)}."
                )
            chosen = [run for run in chosen if getattr(run, column) in wanted]
    if arguments.quick and not (chosen := [run for run in chosen if run.quick]):
        raise ValueError("None of these runs is part of --quick. Use --seeds 1 in its place.")
    if arguments.seeds is not None and arguments.seeds < 1:
        raise ValueError("--seeds must be at least 1.")
    return [run for run in chosen if arguments.seeds is None or run.seed < arguments.seeds]


def _print_beside_recorded(name: str, runs: Sequence[Run], results: "Results") -> None:
    from transduct.experiments.results import recorded

    known = recorded(name).outcomes
    for cell in dict.fromkeys(run.cell for run in runs if run in results.outcomes):
        done = [run for run in runs if run.cell == cell and run in results.outcomes]
        text = f"{fmean(results.outcomes[run]['score'] for run in done):.2f}"
        if all(run in known for run in done):
            text += f", recorded {fmean(known[run]['score'] for run in done):.2f}"
        print(f"{' | '.join(filter(None, cell))}, {len(done)} run(s): {text}")


def run(arguments: Namespace) -> None:
    import matplotlib as mpl

    from transduct.experiments.cluster import executor
    from transduct.experiments.ledger import ledger, side_by_side
    from transduct.experiments.plots import STYLE
    from transduct.experiments.runner import (
        describe_failures,
        leave_out_unavailable,
        run_experiment,
    )
    from transduct.files.formats import whole_file

    experiment = load_experiment(arguments.name)
    runs, reasons = leave_out_unavailable(_select(experiment.plan(), arguments), arguments.download)
    if not runs:
        raise FileNotFoundError(" ".join(reasons.values()))
    with executor(arguments.jobs, arguments.scheduler) as execute:
        results = run_experiment(experiment, runs, arguments.out, execute)
    if arguments.task or arguments.method:
        _print_beside_recorded(arguments.name, runs, results)

    rows = ledger(arguments.name, arguments.out).query("runs > 0")
    print(f"\n{experiment.title}: ours (published); ^ and v mark a gap of more than 2 points")
    for table, group in rows.query("metric != 'claim'").groupby("table", sort=False):
        n_runs = " or ".join(map(str, sorted(set(group["runs"]))))
        cells = side_by_side(group).to_string(line_width=120)
        print(f"\n{table}, {n_runs} run(s) a cell\n{cells.translate(str.maketrans('↑↓–', '^v-'))}")
    for row in rows.query("metric == 'claim'").itertuples():
        print(f"{row.key}: {row.verdict} ({row.ours:+.2f} over {row.runs} pairs)")

    picture = arguments.out / f"{experiment.name}.png"
    with mpl.rc_context(STYLE), whole_file(picture) as draft:
        experiment.figure(results).savefig(draft, format="png")
    print(f"\nRuns: {picture.with_suffix('.csv')}\nFigure: {picture}")
    if reasons:
        print(f"\nNot run, for want of: {', '.join(reasons)}", *reasons.values(), sep="\n  ")
    if results.failures:
        raise RuntimeError(" ".join(describe_failures(results.failures)))

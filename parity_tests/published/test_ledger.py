"""Every printed number is matched, or is a known miss with a cause and a pinned value."""

from collections import Counter, defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from support import need
from transduct.experiments.experiment import experiment_names, load_experiment
from transduct.experiments.jobs import list_jobs
from transduct.experiments.ledger import known_misses, recorded_entries
from transduct.experiments.overview import headline
from transduct.experiments.results import recorded
from transduct.experiments.runner import absent_data, perform
from transduct.experiments.verdicts import AGREEMENTS, MISSES, VERDICTS

NAMES = experiment_names()
PAPERS = [pytest.param(name, marks=pytest.mark.paper(name)) for name in NAMES]
#: A recomputed run is drawn among those that took at most this long, or nearly the least time.
QUICK_SECONDS = 0.05

outcomes = cache(lambda name: recorded(name).outcomes)


def judged_rows():
    for name in NAMES:
        misses = known_misses(name)
        for entry in recorded_entries(name):
            if entry.verdict in AGREEMENTS + MISSES:
                marks = [pytest.mark.paper(name)]
                if entry.key in misses:
                    marks.append(pytest.mark.xfail(reason=misses[entry.key].cause, strict=True))
                yield pytest.param(entry, id=f"{name} | {entry.key}", marks=marks)


@pytest.mark.parametrize("entry", list(judged_rows()))
def test_published_figure_holds(entry):
    if entry.verdict not in AGREEMENTS:
        pytest.fail(f"{entry.verdict}: ours {entry.ours:.2f}, printed {entry.published}", False)


@pytest.mark.parametrize("name", PAPERS)
def test_our_value_of_each_miss_is_pinned(name):
    ours = {e.key: e.ours for e in recorded_entries(name) if e.verdict in MISSES}
    pinned = {key: miss.ours for key, miss in known_misses(name).items()}
    assert ours == pytest.approx(pinned, abs=0.0051)


@pytest.mark.parametrize("name", PAPERS)
def test_rows_are_well_formed(name):
    entries = recorded_entries(name)
    assert not [key for key, n in Counter(e.key for e in entries).items() if n > 1]
    for entry in entries:
        assert entry.verdict in VERDICTS
        assert entry.protocol in ("stated", "inferred")
        assert entry.tuning in ("fixed", "cross-validated", "chosen on test labels")
        assert entry.note or entry.verdict in (*AGREEMENTS, "lost"), entry.key


@pytest.mark.parametrize("name", PAPERS)
def test_every_planned_run_is_recorded(name):
    plan = [run for run, _ in list_jobs(load_experiment(name).tables)]
    assert len(set(plan)) == len(plan)
    assert set(outcomes(name)) <= set(plan)
    assert not [run for run in plan if run not in outcomes(name) and not run.optional]


def test_the_readme_repeats_the_ledger():
    assert headline() in (Path(__file__).resolve().parents[2] / "README.md").read_text("utf-8")


def is_literal(job):
    return getattr(job.method.estimator, "solver", None) == "literal"


@cache
def recorded_groups(name):
    """Group the recorded runs by table, and then by method and route."""
    tables = defaultdict(lambda: defaultdict(list))
    for run, job in load_experiment(name).jobs.items():
        if run in outcomes(name):
            tables[run.table][run.method, is_literal(job)].append(run)
    return tables


@pytest.mark.parametrize("name", ["azimifar", "he2018", "singla2021", "yang2025", "zang2023"])
def test_each_paper_has_a_table_on_the_literal_route(name):
    literal_runs = [
        sum(len(runs) for (_, literal), runs in groups.items() if literal)
        for groups in recorded_groups(name).values()
    ]
    assert max(literal_runs) >= 10


@pytest.mark.parametrize("name", PAPERS)
def test_no_run_has_more_than_2_points_of_slack(name):
    assert max(run.slack for run in load_experiment(name).plan()) <= 2


@pytest.mark.parametrize(
    ("name", "table"),
    [
        pytest.param(name, table, marks=pytest.mark.paper(name))
        for name in NAMES
        for table in recorded_groups(name)
    ],
)
def test_a_run_of_every_method_is_recomputed(name, table):
    experiment, known = load_experiment(name), outcomes(name)
    groups = recorded_groups(name)[table].values()
    absent = set(absent_data(run for runs in groups for run in runs))
    rng, ours, recorded_scores = np.random.default_rng(0), {}, {}
    for runs in groups:
        possible = [
            run
            for run in runs
            if not absent.intersection(run.needs) and (not run.extra or find_spec(run.extra))
        ]
        if possible:
            limit = max(QUICK_SECONDS, 1.5 * min(known[run]["seconds"] for run in possible))
            quick = [run for run in possible if known[run]["seconds"] <= limit]
            run = quick[rng.integers(len(quick))]
            key = (*run.cell, run.seed)
            ours[key] = perform(run, experiment.jobs[run], known.get(run.after))[1]["score"]
            recorded_scores[key] = pytest.approx(known[run]["score"], abs=run.slack)
    if not ours:
        need(*sorted(absent))
        pytest.skip('needs `pip install ".[images]"`')
    assert ours == recorded_scores

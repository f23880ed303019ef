"""Every printed number is matched, or is a known miss with a cause and a pinned value."""

from collections import Counter, defaultdict
from functools import cache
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
#: A table's sample takes up to this many runs, and stops once they took this long to record.
SAMPLE_RUNS, SAMPLE_SECONDS = 4, 1.5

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


@cache
def runs_by_table(name):
    tables = defaultdict(list)
    for run in load_experiment(name).plan():
        if run in outcomes(name):
            tables[run.table].append(run)
    return tables


@pytest.mark.parametrize(
    ("name", "table"),
    [
        pytest.param(name, table, marks=pytest.mark.paper(name))
        for name in NAMES
        for table in runs_by_table(name)
    ],
)
def test_a_sample_of_the_recorded_runs_is_recomputed(name, table):
    experiment, known, runs = load_experiment(name), outcomes(name), runs_by_table(name)[table]
    absent = set(absent_data(runs))
    possible = [run for run in runs if not absent.intersection(run.needs)]
    if not possible:
        need(*sorted(absent))
    limit = max(SAMPLE_SECONDS, 1.5 * min(known[run]["seconds"] for run in possible))
    possible = [run for run in possible if known[run]["seconds"] <= limit]
    spent = 0.0
    for i in np.random.default_rng(0).permutation(len(possible))[:SAMPLE_RUNS]:
        run = possible[i]
        try:
            _, outcome = perform(run, experiment.jobs[run], known.get(run.after))
        except ModuleNotFoundError as error:
            pytest.skip(str(error))
        assert outcome["score"] == pytest.approx(known[run]["score"], abs=run.slack), run
        if (spent := spent + known[run]["seconds"]) > SAMPLE_SECONDS:
            break

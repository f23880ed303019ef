"""The runner and the commands around it, as a user calls them."""

import errno
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from filelock import FileLock
from sklearn.dummy import DummyClassifier

from transduct.cli import main
from transduct.experiments.experiment import Experiment, Run, load_experiment
from transduct.experiments.protocol import Method, Protocol, Split, Table, Task
from transduct.experiments.results import read_results, recorded
from transduct.experiments.runner import on_this_machine, run_experiment
from transduct.experiments.tuning import BestOnTestLabels, ChosenFor

HERE = on_this_machine(1)
RUNS = [Run("t", "a,b", "m", seed=seed) for seed in range(4)]


def experiment(calls):
    def split(seed):
        calls.append(seed)
        return Split(np.eye(4), np.array([0, 1, 0, 1]), np.arange(4) < 2)

    def measure(split, fit):
        return {"score": split.seed + fit.model.constant, "text": 'a "b"\n'}

    plain = Method("m", DummyClassifier(strategy="constant", constant=0))
    tuned = plain.but(name="tuned", tuning=BestOnTestLabels({"constant": [0, 1]}))
    follower = plain.but(name="n", tuning=ChosenFor(tuned))
    protocol = Protocol("toy", [Task("a,b", split, n_splits=4)], measure)
    return Experiment("toy", "", [Table("t", protocol, [plain, tuned, follower])])


@pytest.mark.parametrize("cut", [1, 9])
def test_a_torn_last_line_is_redone_and_nothing_else(tmp_path, cut):
    run_experiment(experiment([]), RUNS, tmp_path, HERE, progress=False)
    path = tmp_path / "toy.csv"
    path.write_bytes(path.read_bytes()[:-cut])
    calls = []
    results = run_experiment(experiment(calls), RUNS, tmp_path, HERE, progress=False)
    assert calls == [3]
    assert list(results.scores("t", "a,b", "m")) == [0, 1, 2, 3]
    assert results.outcomes[RUNS[3]]["text"] == 'a "b"\n'


def test_a_run_gets_the_outcome_that_it_builds_on(tmp_path):
    toy = experiment([])
    later = next(run for run in toy.plan() if (run.method, run.seed) == ("n", 2))
    assert run_experiment(toy, [later], tmp_path, HERE).outcomes[later]["score"] == 3


def test_a_run_that_is_not_in_the_plan_is_an_error():
    with pytest.raises(ValueError, match=r"has no run .*Mine"):
        load_experiment("yang2025").perform(Run("benchmarks", "BCI", "Mine", "p=2"), None)


@pytest.mark.parametrize("content", ["my,notes\n1,2\n", "no newline"])
def test_another_file_is_never_overwritten(tmp_path, content):
    (tmp_path / "toy.csv").write_text(content)
    with pytest.raises(ValueError, match="not a results file"):
        run_experiment(experiment([]), RUNS, tmp_path, HERE)
    assert (tmp_path / "toy.csv").read_text() == content


def test_two_processes_cannot_share_a_file(tmp_path):
    with FileLock(tmp_path / "toy.lock"), pytest.raises(OSError, match="Another process"):
        run_experiment(experiment([]), RUNS, tmp_path, HERE)


@pytest.mark.paper("yang2025")
def test_reproduce_survives_a_kill_and_names_absent_data(tmp_path):
    environment = {**os.environ, "TRANSDUCT_DATA": "", "TRANSDUCT_CACHE": str(tmp_path / "none")}
    command = [sys.executable, "-m", "transduct", "reproduce", "yang2025", "--quick"]
    command += ["--table", "UCI", "--jobs", "1"]
    path = tmp_path / "transduct-results" / "yang2025.csv"
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        while process.poll() is None and not read_results(path).outcomes:
            time.sleep(0.005)
        process.kill()
    before = path.read_text()
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    expected = [r for r in load_experiment("yang2025").plan() if r.quick and r.task == "Wdbc"]
    assert 1 < before.count("\n") <= len(expected)
    assert path.read_text().startswith(before)
    assert path.read_text().count("\n") == 1 + len(expected)
    assert set(read_results(path).outcomes) == set(expected)
    assert "(94.9)" in done.stdout and "transduct datasets --download pima" in done.stdout
    assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_ledger_command(capsys):
    assert main(["ledger", "yang2025", "--verdict", "below"]) == 0
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("yang2025 |")]
    assert rows and all(": below" in row for row in rows)


@pytest.mark.parametrize(
    "arguments",
    [["ledger", "nope"], ["datasets", "nope"], ["reproduce", "yang2025", "--table", "nope"]],
)
def test_bad_input_gets_one_line(arguments, capsys):
    assert main(arguments) == 1
    error = capsys.readouterr().err
    assert error.count("\n") == 1 and "nope" in error


def test_one_number_costs_one_run(tmp_path, capsys):
    command = ["reproduce", "yang2025", "--table", "benchmarks", "--task", "BCI", "--method", "SVM"]
    assert main([*command, "--seeds", "1", "--jobs", "1", "--out", str(tmp_path)]) == 0
    [outcome] = read_results(tmp_path / "yang2025.csv").outcomes.values()
    assert f"{outcome['score']:.2f}, recorded {outcome['score']:.2f}" in capsys.readouterr().out


def test_asking_for_no_run_is_an_error(tmp_path, capsys):
    assert (
        main(["reproduce", "singla2021", "--quick", "--table", "large", "--out", str(tmp_path)])
        == 1
    )
    assert "--quick" in capsys.readouterr().err


def test_a_failed_write_names_its_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*toy\.csv"):
        run_experiment(experiment([]), RUNS, tmp_path, HERE)


#: In the format of the first release. The score is made up, to show that the run is not done again.
RELEASED = """table,task,method,parameters,seed,score,seconds,details
benchmarks,BCI,ManifoldMKL,p=2,0,12.5,0.05,"{""r_I"":0.01,""d"":[0.9,0.8,0.7,0.6,0.7]}"
"""


def test_a_released_results_file_opens_and_resumes(tmp_path):
    (tmp_path / "yang2025.csv").write_text(RELEASED, newline="")
    yang = load_experiment("yang2025")
    first, later = (Run("benchmarks", "BCI", "ManifoldMKL", p) for p in ("p=2", "p=3"))
    outcomes = run_experiment(yang, [r for r in yang.plan() if r == later], tmp_path, HERE).outcomes
    assert (tmp_path / "yang2025.csv").read_text().startswith(RELEASED)
    assert list(outcomes) == [first, later]
    assert (outcomes[first]["score"], outcomes[later]["r_I"]) == (12.5, 0.01)


def test_a_released_run_whose_settings_have_changed_is_kept_but_redone_once(tmp_path):
    path, header = tmp_path / "yang2025.csv", RELEASED.splitlines()[0]
    path.write_text(stored := f"{header}\nbenchmarks,BCI,LDS,,0,12.5,0.1,\n", newline="")
    yang, run = load_experiment("yang2025"), Run("benchmarks", "BCI", "LDS")
    for _ in range(2):
        outcomes = run_experiment(
            yang, [r for r in yang.plan() if r == run], tmp_path, HERE
        ).outcomes
        assert outcomes[run]["score"] == pytest.approx(
            recorded("yang2025").outcomes[run]["score"], abs=2
        )
        assert path.read_text().startswith(stored) and path.read_text().count("LDS") == 2

"""Runs that a user stored with version 0.1.0, under a name that now means other settings.

``data/revised.json`` lists those methods by experiment and table. A new run of one is marked. An
unmarked run stays in its file, but counts only if it agrees with the present record.
"""

import json
from functools import cache
from pathlib import Path

from transduct._paths import DATA
from transduct.experiments.experiment import Outcome, Run
from transduct.experiments.results import Results, read_results, recorded

_MARK = {"revision": 2}


@cache
def _revised(name: str) -> dict[str, list[str]]:
    return json.loads((DATA / "revised.json").read_text("utf-8")).get(name, {})


def _is_revised(name: str, run: Run) -> bool:
    return run.method in _revised(name).get(run.table, ())


def marked(name: str, run: Run, outcome: Outcome) -> Outcome:
    """Return the outcome of a new run of the experiment ``name``, as it is to be stored."""
    return outcome | _MARK if _is_revised(name, run) else outcome


def current_results(name: str, path: Path) -> Results:
    """Read an experiment's results file, without the runs whose settings have since changed."""
    outcomes = read_results(path).outcomes
    doubtful = [r for r, o in outcomes.items() if _is_revised(name, r) and "revision" not in o]
    present = recorded(name).outcomes if doubtful else {}
    for run in doubtful:
        if run not in present or present[run]["score"] != outcomes[run]["score"]:
            del outcomes[run]
    return Results(outcomes)

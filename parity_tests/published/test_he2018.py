import pytest

from transduct.experiments.experiment import load_experiment
from transduct.experiments.ledger import recorded_entries
from transduct.experiments.results import Results, recorded
from transduct.experiments.verdicts import read_published

pytestmark = pytest.mark.paper("he2018")
EXPERIMENT = load_experiment("he2018")


def test_every_printed_number_has_a_verdict_on_surf():
    rows = [e for e in recorded_entries("he2018") if e.published and e.setting != "DeCAF6"]
    assert [e.published for e in rows] == list(read_published("he2018_daesvm")["value"])
    assert sum(e.method == "DAESVM" for e in rows) == 7
    assert all(e.runs for e in rows)


def test_the_recorded_routes_agree_on_dslr_to_webcam():
    literal = ("variants", "SURF D->W", "DAESVM", "solver=literal")
    assert recorded("he2018").scores(*literal, of="agreement").item() >= 99


def test_runs_on_the_users_decaf_files_get_their_verdicts():
    run = next(r for r in EXPERIMENT.plan() if r.optional and r.method == "DAESVM")
    rows = EXPERIMENT.entries(Results({run: {"score": 78.0, "seconds": 1.0}}))
    assert [(e.key, e.verdict) for e in rows if e.runs] == [
        ("Section 6.3 | A->C | DAESVM | DeCAF6", "close")
    ]

import numpy as np
import pytest

from transduct.experiments.experiment import load_experiment
from transduct.experiments.fitting import fit_method
from transduct.experiments.ledger import recorded_entries
from transduct.experiments.protocols.domains import BUNDLED
from transduct.experiments.protocols.he2018 import runs
from transduct.experiments.results import Results, recorded
from transduct.experiments.verdicts import read_published

pytestmark = pytest.mark.paper("he2018")
EXPERIMENT = load_experiment("he2018")


def test_every_printed_number_has_a_row_on_surf():
    rows = [e for e in recorded_entries("he2018") if e.published and e.setting != "DeCAF6"]
    printed = read_published("he2018_daesvm")[["task", "method", "value"]]
    assert sorted([e.task, e.method, e.published] for e in rows) == sorted(printed.values.tolist())
    assert [e.task for e in rows if not e.runs] == runs.JOINED
    own = [e for e in recorded_entries("he2018") if (e.table, e.method) == ("Table 1", "DAESVM")]
    assert len(own) == 13 and all(e.runs for e in own)


def test_the_recorded_routes_agree_on_every_task():
    agreement = recorded("he2018").means(runs.ROUTES, of="agreement")[runs.LITERAL.label]
    assert len(agreement) == 12 and (agreement >= 99).all()


def judged(scores):
    rows = EXPERIMENT.entries(Results({r: {"score": s, "seconds": 1.0} for r, s in scores.items()}))
    return [(e.key, e.ours, e.tuning) for e in rows if e.runs]


def test_all_decaf_tasks_are_planned_and_a_whole_grid_replaces_the_fixed_figure():
    plan = [r for r in EXPERIMENT.plan() if r.table.startswith("DeCAF6")]
    fixed = {r.task: r for r in plan if r.parameters == "as printed"}
    assert sorted(fixed) == sorted(runs.PAIRS + runs.JOINED)
    assert "office_caltech_decaf6_ac" in fixed["A->C"].needs

    key, scores = "Section 6.3 | A->C | DAESVM | DeCAF6", {fixed["A->C"]: 70.0}
    *part, last = [r for r in plan if (r.table, r.task) == ("DeCAF6-grid", "A->C")]
    scores |= dict.fromkeys(part, 78.0)
    assert judged(scores) == [(key, 70.0, "fixed")]
    assert judged(scores | {last: 60.0}) == [(key, 78.0, "chosen on test labels")]


def test_figure_2_corrects_no_pseudo_label_of_a_scored_row():
    split = runs._partly_known(BUNDLED, "sharp->blurred", 0)
    plain, corrected = (runs._guesses(split.hidden(), 0, share) for share in (0, 1))
    assert (corrected == split.y)[split.labeled].all() and (plain != corrected).any()
    np.testing.assert_array_equal(plain[split.scored], corrected[split.scored])
    best, other = runs.FIGURE_2["default"][-1], split._replace(y=split.y * ~split.scored)
    np.testing.assert_array_equal(*(fit_method(best, s, {}).labels for s in (split, other)))

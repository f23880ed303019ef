import pytest

from support import need
from transduct import JTELM
from transduct.experiments.experiment import Run, load_experiment
from transduct.experiments.ledger import recorded_entries
from transduct.experiments.protocols.zang2023 import runs, verdicts
from transduct.experiments.results import Results, recorded

pytestmark = pytest.mark.paper("zang2023")
EXPERIMENT = load_experiment("zang2023")


def test_printed_gains_are_the_mean_differences_of_twenty_runs_on_every_task():
    printed = [entry for entry in recorded_entries("zang2023") if entry.published]
    assert [entry.published for entry in printed] == ["10.54", "8.73"]
    for entry, tasks in zip(printed, (14, 8), strict=True):
        printed_runs = recorded("zang2023").frame(entry.task).query("parameters == ''")
        scores = printed_runs.groupby("method")["score"]
        assert scores.size()["JTELM"] == scores.size()["ELM"] == 20 * tasks
        assert entry.ours == pytest.approx(scores.mean()["JTELM"] - scores.mean()["ELM"])


def test_the_papers_four_tasks_are_held_out():
    assert set(runs.FIGURE_TASKS) <= set(runs.ALL_TASKS) - set(runs.DEVELOPMENT)


@pytest.mark.parametrize(
    ("family", "task", "count"), [(runs.SURF, "C->A", 10), (runs.DIGITS, "MNIST->USPS", 9)]
)
def test_shares_of_target_labels(family, task, count):
    need(family)
    split = runs.with_target_labels(family, task, 0)
    assert split.labeled[split.source].all() and split.labeled[~split.source].sum() == count


def test_a_part_of_a_table_gives_no_verdict_on_its_gain():
    outcome = {"score": 50.0, "seconds": 1.0, "rounds": 1, "curve": [40.0, 50.0]}
    some = Results({Run("Table 2", "A->D", method): outcome for method in ("ELM", "JTELM")})
    assert {entry.verdict for entry in EXPERIMENT.entries(some) if entry.published} == {"not run"}
    assert EXPERIMENT.figure(some).axes


@pytest.mark.parametrize("family", runs.FAMILY_NAMES)
def test_the_judged_method_is_the_printed_one_but_for_its_lost_constants(family):
    judged = runs.without_target_labels(family)["JTELM"].estimator.get_params()
    printed = JTELM.as_printed().get_params()
    assert {name for name in printed if judged[name] != printed[name]} <= {"C", "alpha", "max_iter"}


def test_both_routes_recorded_the_same_scores():
    scores = verdicts.study(recorded("zang2023"), "literal route")
    assert scores["literal"].to_list() == pytest.approx(scores["fast"].to_list())

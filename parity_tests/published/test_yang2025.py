import pytest

from transduct.experiments.ledger import recorded_entries
from transduct.experiments.protocols.yang2025.runs import ROUTES, TUNED
from transduct.experiments.results import recorded
from transduct.experiments.verdicts import read_published

pytestmark = pytest.mark.paper("yang2025")


def test_every_printed_cell_has_a_row():
    printed = read_published("yang2025_lp_mkl_manifold")
    rows = [entry for entry in recorded_entries("yang2025") if entry.published]
    assert len(printed) == 13 * 14
    assert sorted((e.task, e.published) for e in rows) == sorted(
        zip(printed["task"], printed["value"], strict=True)
    )


def test_the_recorded_routes_agree():
    literal, fast = recorded("yang2025").by_seed(ROUTES).to_numpy().T
    assert len(literal) == 60 and literal == pytest.approx(fast)


def test_tuned_alike_the_svm_is_ahead_as_the_chapter_says():
    means = recorded("yang2025").means(TUNED).mean()
    assert 0 < means["SVM"] - means["ManifoldMKL"] < 2

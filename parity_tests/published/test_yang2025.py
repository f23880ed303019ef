import pytest

from transduct.experiments.ledger import recorded_entries
from transduct.experiments.verdicts import read_published

pytestmark = pytest.mark.paper("yang2025")


def test_every_printed_cell_has_a_row():
    printed = read_published("yang2025_lp_mkl_manifold")
    rows = [entry for entry in recorded_entries("yang2025") if entry.published]
    assert len(printed) == 13 * 14
    assert sorted((e.task, e.published) for e in rows) == sorted(
        zip(printed["task"], printed["value"], strict=True)
    )

"""Selection by paper, one BLAS thread for each worker, and the ledger's counts at the end."""

import os

import pytest
import scipy.linalg  # noqa: F401  (threadpoolctl can limit only a BLAS that is loaded)
from hypothesis import settings
from threadpoolctl import threadpool_limits

from transduct.experiments.experiment import experiment_names

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
threadpool_limits(1)
os.environ["TRANSDUCT_PROGRESS"] = "0"  # or a slow machine would add lines to standard error


def pytest_addoption(parser):
    parser.addoption("--paper", choices=experiment_names(), help="run only this paper's checks")


def pytest_collection_modifyitems(config, items):
    if paper := config.getoption("--paper"):
        chosen = [i for i in items if any(paper in m.args for m in i.iter_markers("paper"))]
        config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
        items[:] = chosen


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter, config):
    yield
    reports = [r for group in terminalreporter.stats.values() for r in group]
    if any("test_ledger" in getattr(r, "nodeid", "") for r in reports if hasattr(r, "when")):
        from transduct.experiments.ledger import counts, ledger

        terminalreporter.section("parity ledger")
        table = counts(ledger(config.getoption("--paper")))
        terminalreporter.write_line(table.to_string(index_names=False))

"""Table II of Liu et al. beside ours, for the methods that this package has."""

from dataclasses import replace

from transduct.experiments.protocols.liu2020.runs import MAIN
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, published_cells


def entries(results: Results) -> list[Entry]:
    """Give each of those cells a row."""
    cells = published_cells(results, MAIN)
    return [replace(c, note="SGF is reconstructed.") if c.method == "SGF" else c for c in cells]

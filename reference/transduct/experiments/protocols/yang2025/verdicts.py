"""Yang's printed numbers and claims, beside ours."""

from dataclasses import replace

from transduct.experiments.protocols.yang2025.runs import BASELINES, MAIN, PROPOSED
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, claims, published_cells


def _is_calibrated(cell: Entry) -> bool:
    """The SVM's row chose the scaling and the number of labels, and GMKL's its bank and passes.

    The kernel bank and C were chosen on the benchmarks, at p = 2.
    """
    return cell.method in ("SVM", "GMKL") or (cell.table, cell.setting) == ("benchmarks", "p=2")


def entries(results: Results) -> list[Entry]:
    """Give every cell of both tables a row, then the claims that the tables are to support."""
    cells = [replace(c, calibrated=_is_calibrated(c)) for c in published_cells(results, *MAIN)]
    means = results.means(*MAIN)
    ours = means["ManifoldMKL p=2"]
    leads = {f"ManifoldMKL at p=2 beats {m.name}": ours - means[m.name] for m in BASELINES}
    sparse, *others = (method.label for method in PROPOSED)
    leads["non-sparse weights (p>1) beat sparse ones"] = means[others].mean(axis=1) - means[sparse]
    return cells + claims("14 data sets", leads, tuning="cross-validated")

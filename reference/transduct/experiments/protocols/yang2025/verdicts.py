"""Yang's printed numbers and claims, beside ours."""

from dataclasses import replace

from transduct.experiments.protocols.yang2025.runs import AT_2, BASELINES, MAIN, PROPOSED, TUNED
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, claims, published_cells


def _is_calibrated(cell: Entry) -> bool:
    """The SVM and GMKL guided their own settings, and the benchmarks guided ManifoldMKL's."""
    own = cell.method == AT_2.name
    return cell.table == "benchmarks" if own else cell.method in ("SVM", "GMKL")


def entries(results: Results) -> list[Entry]:
    """Give every cell of both tables a row, then the claims that each table is to support."""
    rows = [replace(c, calibrated=_is_calibrated(c)) for c in published_cells(results, *MAIN)]
    sparse, *others = (method.label for method in PROPOSED)
    for table in MAIN:
        printed = results.means(table)
        tuned = results.means(replace(TUNED, protocol=table.protocol))
        fields = {"tuning": "cross-validated", "calibrated": table.name == "benchmarks"}
        for setting, means, ours in (
            ("as printed", printed, printed[AT_2.label]),
            ("tuned alike", tuned, tuned[AT_2.name]),
        ):
            leads = {f"ManifoldMKL beats {m.name}": ours - means[m.name] for m in BASELINES}
            rows += claims(table.name, leads, setting=setting, **fields)
        gain = printed[others].mean(axis=1) - printed[sparse]
        rows += claims(table.name, {"non-sparse weights (p>1) beat sparse ones": gain}, **fields)
    return rows

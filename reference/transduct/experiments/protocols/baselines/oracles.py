"""The stored outputs of public MATLAB code, and the calls of ours that must match them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from transduct import baselines
from transduct._paths import DATA
from transduct._types import Array
from transduct.experiments.fitting import fit_method
from transduct.experiments.protocol import Method, Table
from transduct.experiments.protocols.domains import standard, standard_split
from transduct.matlab.stats import normr

#: Switches off everything that Long's code adds to the paper's formulas, except the scaling of A.
PLAIN: dict[str, Any] = {f"normalize_{part}": False for part in ("input", "output", "mmd")}
#: JDA's authors' settings for digits.
PRIMAL: dict[str, Any] = {"kernel": "primal", "lam": 0.1}
_KLIEP = {"ascent": "matlab", "random_state": 1}

_SETTINGS: dict[tuple[str, str], tuple[str, dict[str, Any]]] = {
    ("nn", "default"): ("NearestNeighbor", {}),
    ("tca", "wang_primal_30"): ("TCA", {"kernel": "primal"}),
    ("tca", "wang_linear_20"): ("TCA", {"n_components": 20}),
    ("tca", "wang_rbf_30"): ("TCA", {"kernel": "rbf", "gamma": 1.0}),
    ("tca", "yan_linear_30"): ("TCA", PLAIN),
    ("jda", "default"): ("JDA", {}),
    ("tjm", "default"): ("TJM", {}),
    ("gfk", "default"): ("GFK", {}),
    ("sa", "default"): ("SubspaceAlignment", {}),
    ("coral", "default"): ("CORAL", {"lam": 1.0}),
    ("arrls", "default"): ("ARRLS", {}),
    ("meda", "default"): ("MEDA", {}),
    ("kliep", "fixed_sigma"): ("KLIEP", {"gamma": 2.0, **_KLIEP}),
    ("kliep", "searched_sigma"): ("KLIEP", {"gamma": "search", **_KLIEP}),
}


@dataclass(frozen=True, eq=False)
class Oracle:
    """One stored run: our estimator's name and parameters, the data, and what MATLAB code gave."""

    method: str
    setting: str
    parameters: dict[str, Any]
    family: str
    task: str
    stored: dict[str, Any]

    def table(self) -> Table:
        """Return the one cell that repeats this run. Its score is the share of rows that agree."""
        method = Method(
            self.method,
            getattr(baselines, self.method)(**self.parameters),
            self.setting,
            rows=lambda given: normr(given.X) if self.method == "KLIEP" else given.X,
            details=lambda split, fit: {"score": self.agreement(fit.model, split.labeled)},
            seeded=False,
        )
        protocol = standard(self.family, [self.task])
        return Table("oracles", protocol, [method], quick=["sharp->blurred", "W->D"])

    def fit(self) -> tuple[Any, Array, Array]:
        """Return our fitted model, the true classes and the mask of source rows."""
        split = standard_split(self.family, self.task, 0)
        return fit_method(self.table().methods[0], split, {}).model, split.y, split.labeled

    def agreement(self, model: Any, source: Array) -> float:
        """Return the percentage of rows with the stored label or, to six digits, weight."""
        if "weights" in self.stored:
            same = np.isclose(model.weights_, self.stored["weights"], rtol=1e-6, atol=0)
        else:
            same = model.transduction_[~source] == self.stored["predicted"]
        return 100 * float(same.mean())


def _read(name: str) -> dict[str, Any]:
    return json.loads((DATA / "oracles" / f"{name}.json").read_text())


def _on_benchmarks() -> Iterator[Oracle]:
    for (name, setting), (method, parameters) in _SETTINGS.items():
        for task, stored in _read(name)["settings"][setting]["tasks"].items():
            digits = task == "USPS->MNIST"
            own = PRIMAL if digits and method == "JDA" else parameters
            own = {"n_components": stored["subspace_dimension"]} if method == "GFK" else own
            family = "usps_mnist" if digits else "office_caltech_surf"
            yield Oracle(method, setting.removeprefix("default"), own, family, task, stored)


def _on_bundled_digits() -> Iterator[Oracle]:
    for name, stored in _read("bundled_digits")["methods"].items():
        method, parameters = _SETTINGS.get((name, "default"), ("TCA", {}))
        own = parameters if name in ("nn", "coral") else {"n_components": 20}
        yield Oracle(method, "", own, "bundled_digits", "sharp->blurred", stored)


@cache
def oracles() -> dict[tuple[str, str, str], Oracle]:
    """Return every stored run by its task, method and setting."""
    return {(o.task, o.method, o.setting): o for o in (*_on_bundled_digits(), *_on_benchmarks())}

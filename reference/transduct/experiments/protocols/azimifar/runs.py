"""The experiments of Azimifar et al., section 4: which methods run on which splits.

Each subspace or weighting method ends in the same Gaussian SVM. The paper averages 30 runs, and the
recorded tables have fewer. The optional tables, named ``... 30x10``, make all 30 runs of ten folds.
"""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from transduct import SpaceAdjustment
from transduct import baselines as b
from transduct.datasets import hide_labels
from transduct.datasets.shifted import LANDMINE
from transduct.experiments.experiment import Outcome
from transduct.experiments.fitting import embedding
from transduct.experiments.protocol import Fit, Method, Protocol, Split, Table, Task, accuracy
from transduct.experiments.protocols.azimifar.splits import (
    OFFICE,
    TOY,
    UCI,
    load_rows,
    one_draw,
    small_sample,
    tasks,
    ten_folds,
)
from transduct.experiments.tuning import CrossValidated

PROPOSED, DEFAULT, PLAIN, FULL = "SpaceAdjustment", "SpaceAdjustment default", "SVM", " 30x10"
SHARES = (0, 10, 20, 30, 40, 50)
SMALL_UCI = ("SA-Heart", "Liver", "Breast cancer")
#: How many runs are recorded: of ten folds each, and of one draw each.
FOLDED_RUNS, DRAWS = 3, 10


def _measure_mines(split: Split, fit: Fit) -> Outcome:
    """Measure more than accuracy, which says little when 6% of the rows are mines."""
    truth, guess = split.y[split.scored], fit.labels[split.scored]
    more = {"balanced": balanced_accuracy_score(truth, guess), "called_mines": guess.mean()}
    if hasattr(fit.model, "fitted_scores_"):
        more["auc"] = roc_auc_score(truth, fit.model.fitted_scores_[split.scored])
    return accuracy(split, fit) | {name: round(100 * value, 2) for name, value in more.items()}


def _certificate(split: Split, fit: Fit) -> Outcome:
    spread = fit.model.embedding_.var(axis=0)
    return {
        "gap": float(f"{fit.model.duality_gap_:.2g}"),
        "residual": float(f"{fit.model.constraint_residual_:.2g}"),
        "first_two": round(100 * float(spread[:2].sum() / spread.sum()), 1),
    }


def _objective(split: Split, fit: Fit) -> Outcome:
    return {"objective": float(f"{fit.model.objective_:.7g}")}


direct, iterative = partial(Method, slack=0.5), partial(Method, slack=2.0)
AS_PRINTED = iterative(PROPOSED, SpaceAdjustment.as_printed(), details=_certificate)
AS_DEFAULT = iterative(PROPOSED, SpaceAdjustment(), "default")
SVM = direct(PLAIN, b.SVM())
MMDE = iterative("MMDE", b.MMDE.as_printed())


def subspace_sizes(task: str) -> tuple[int, int]:
    """Return the dimensions of GFK and of UVDASA.

    On Office-Caltech they are those of the authors' demos. A narrow table gets half its columns,
    since with all of them neither method would adapt anything.
    """
    if task in OFFICE:
        return 10 if {task[0], task[-1]} in map(set, ("WD", "WA", "CD")) else 20, 80
    return {"Mushroom": (20, 53), "Liver": (3, 3)}.get(task, (4, 4))


@cache
def _kliep_gamma(task: str) -> float:
    """Run the search of KLIEP's authors, once for a task, since it reads no label."""
    X, y, source = load_rows(task)
    return 0.5 / b.KLIEP("search", adapt="always").fit(X, hide_labels(y, source)).sigma_ ** 2


def _kliep_width(task: str, given: Split) -> dict[str, Any]:
    # The search starts far below the distances between images, and on UCI it runs down to no width.
    return {"gamma": _kliep_gamma(task)} if task in LANDMINE else {}


def rivals(task: str) -> list[Method]:
    """List the methods that the paper compares with, at the recommended values that we know."""
    gfk_size, uvdasa_size = subspace_sizes(task)
    methods = [
        SVM,
        direct("TCA", b.TCA(estimator=b.SVM())),
        direct("GFK", b.GFK(gfk_size, estimator=b.SVM())),
        direct("UVDASA", b.SubspaceAlignment(uvdasa_size, estimator=b.SVM())),
        direct("KLIEP", b.KLIEP(estimator=b.SVM()), derive=partial(_kliep_width, task)),
        direct("DDR", b.DDR()),
        iterative("DLID", b.DLID(), extra="torch"),
        iterative("DDC", b.DDC(), extra="torch"),
        iterative("MICBCPSD", b.MICBCPSD(estimator=b.SVM())),
        direct("CDSVM", b.CDSVM()),
        direct("ASVM", b.ASVM()),
    ]
    return methods if task in UCI else [*methods, iterative("ATDK", b.ATDK())]


def _main_methods(task: str) -> list[Method]:
    """Give fewer runs to the default, and on UCI to the networks, which enter no table of signs."""
    others = [m.but(n_seeds=1) if m.extra and task in UCI else m for m in rivals(task)]
    return [AS_PRINTED, AS_DEFAULT.but(n_seeds=3 if task in OFFICE else 1), MMDE, *others]


def _figure_8_methods(task: str) -> list[Method]:
    return [
        AS_PRINTED,
        AS_DEFAULT,
        *(method for method in rivals(task) if method.name in (PLAIN, "TCA", "GFK")),
        direct("SGF", b.SGF(estimator=b.SVM())),
        direct("SSSGF", b.SGF(semi_supervised=True, estimator=b.SVM())),
        direct("SymML", b.SymML()),
        direct("AsymML", b.AsymML()),
    ]


def _embedded_once(method: Method) -> Method:
    """Share the embedding between draws, where it does not depend on the target's labels."""
    if method.name not in ("MMDE", "TCA", "UVDASA", "GFK", "MICBCPSD", "SGF"):
        return method
    return method.but(estimator=b.SVM(), rows=partial(embedding, method.estimator))


def _study(name: str, protocol: Protocol, **fields: Any) -> list[Table]:
    """Make a part of the table for each data set, since the rivals' settings depend on it."""
    parts = []
    for task in dict.fromkeys(task.name for task in protocol.tasks):
        methods = _figure_8_methods(task) if name.startswith("Office 5%") else _main_methods(task)
        in_every_run = [m.name for m in methods if not (m.setting or m.n_seeds)]
        shown = [] if fields.get("optional") else in_every_run
        methods = [_embedded_once(method) for method in methods]
        parts.append(Table(name, protocol.only([task]), methods, rivals=shown, **fields))
    return parts


def _in_full(name: str, protocol: Protocol, names: Iterable[str], *shares: int) -> list[Table]:
    full = Protocol(protocol.name + FULL, tasks(names, shares, ten_folds), protocol.measure)
    return _study(name + FULL, full, n_seeds=30, optional=True)


def _two_widths(given: Split) -> list[float]:
    return [factor / given.X.var(axis=0).sum() for factor in (1, 0.25)]


def _at_30_percent(names: Iterable[str]) -> Protocol:
    drawn = tasks(names, [30], one_draw)
    return Protocol("30% labelled", [Task(t.name, t.split, needs=t.needs) for t in drawn])


_UCI = Protocol(
    "azimifar",
    [*tasks(SMALL_UCI, SHARES, ten_folds, FOLDED_RUNS), *tasks(["Mushroom"], [0, 30], ten_folds)],
)
_MINES = Protocol(
    "azimifar_landmine", tasks(LANDMINE, [30], ten_folds, FOLDED_RUNS), _measure_mines
)
_OFFICE = Protocol("azimifar_office", tasks(OFFICE, [30], one_draw, DRAWS))
_OFFICE_5 = Protocol("azimifar_office_5", tasks(OFFICE, [5], one_draw, 3))
_TOY = Protocol("azimifar_toy", tasks([TOY], [10], one_draw, 30))
_TIMED = Protocol("azimifar_time", tasks(["D2"], [30], one_draw))

#: The paper's method with one thing changed. These explain the results and enter no verdict.
VARIANTS = [
    AS_PRINTED.vary("whole"),
    AS_PRINTED.vary("no domain term", domain_weight=0),
    AS_PRINTED.vary("no label term", label_weight=0),
    AS_PRINTED.vary("no variance term", beta=0, tol=0.01, max_iter=1000),
    AS_PRINTED.vary("domain term x 1e6", domain_weight=1e6),
    AS_PRINTED.vary("beta=0.1", beta=0.1, tol=0.01),
    AS_PRINTED.vary(beta=1),
    AS_PRINTED.vary("12 neighbours", n_neighbors=12, tol=0.01),
]
ABLATION_TASKS = (TOY, *SMALL_UCI, "D3", "W->D", "D->W")
#: Could another beta have won on Office-Caltech?
BETAS = [AS_PRINTED.vary(f"beta={beta}", beta=beta, tol=0.01) for beta in (0.02, 0.05, 0.1, 0.25)]
#: Other ways to read the text.
READINGS = [
    AS_PRINTED.vary("as printed"),
    AS_PRINTED.vary("unscaled eigenvectors", whiten=True),
    AS_PRINTED.vary("unit rows", normalize_input=True),
    AS_PRINTED.vary("both", whiten=True, normalize_input=True),
    AS_PRINTED.vary("unit rows, beta=0.05", normalize_input=True, beta=0.05, tol=0.01),
]
#: Each side chooses among four settings, by three-fold cross-validation on the labelled rows.
COSTS = {"C": (1, 10)}
TUNED = [
    AS_PRINTED.vary("", tol=0.01).but(tuning=CrossValidated({"beta": (0.5, 0.05), **COSTS}, 3)),
    SVM.but(tuning=CrossValidated({"gamma": _two_widths, **COSTS}, 3)),
]
#: The literal route beside the fast one, on samples that SCS can take.
ROUTES = [
    AS_PRINTED.vary(route, solver=solver).but(details=_objective)
    for route, solver in (("fast", "auto"), ("literal", "literal"))
]
_SAMPLES = Protocol("azimifar_samples", tasks(["SA-Heart", "Liver"], [30], small_sample, DRAWS))
#: Would UVDASA do better with another number of dimensions than that of the main tables?
_UVDASA_20 = direct("UVDASA", b.SubspaceAlignment(20, estimator=b.SVM()), "up to 20 dimensions")
_QUICK: dict[str, Any] = {"quick": ["Liver, 30%", "W->D, 30%"], "quick_seeds": 2}

TABLES = [
    Table(
        "toy",
        _TOY,
        [AS_PRINTED, AS_DEFAULT, SVM, MMDE],
        quick=[TOY],
        quick_seeds=2,
        rivals=[PROPOSED, PLAIN, "MMDE"],
    ),
    *_study("Land Mine", _MINES),
    *_study("Office 30%", _OFFICE, **_QUICK),
    *_study("Office 5%", _OFFICE_5),
    *_study("UCI", _UCI, **_QUICK),
    Table("literal", _SAMPLES, [*ROUTES, SVM]),
    Table("readings", _at_30_percent([*SMALL_UCI, *OFFICE]), [SVM, *READINGS], n_seeds=2),
    Table("tuned alike", _at_30_percent([*SMALL_UCI, *OFFICE]), TUNED, n_seeds=1),
    Table(
        "ablation",
        _at_30_percent(ABLATION_TASKS),
        [SVM, direct("1-NN", b.NearestNeighbor()), *VARIANTS],
        n_seeds=3,
    ),
    *(
        Table(
            "other settings",
            _at_30_percent([task]),
            [*(m for m in rivals(task) if m.name == "UVDASA"), _UVDASA_20],
            n_seeds=2,
        )
        for task in (*SMALL_UCI, "D3", "A->D", "C->D")
    ),
    Table("beta", _at_30_percent(OFFICE), BETAS, n_seeds=2),
    Table("time", _TIMED, [AS_PRINTED, *rivals("D2")], n_seeds=3),
    *_in_full("Land Mine", _MINES, LANDMINE, 30),
    *_in_full("Office 30%", _OFFICE, OFFICE, 30),
    *_in_full("Office 5%", _OFFICE_5, OFFICE, 5),
    *_in_full("UCI", _UCI, UCI, *SHARES),
]


def parts(name: str) -> Sequence[Table]:
    """Return the parts of the table of this name."""
    return [table for table in TABLES if table.name == name]

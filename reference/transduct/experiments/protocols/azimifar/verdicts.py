"""The printed numbers, signs and claims of Azimifar et al., beside ours."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from transduct.datasets.shifted import LANDMINE
from transduct.experiments.protocols.azimifar.runs import FULL, PLAIN, PROPOSED, TABLE, TOY
from transduct.experiments.results import Results
from transduct.experiments.verdicts import (
    SIGNIFICANCE,
    Entry,
    claims,
    lead,
    lost_cells,
    measured,
    read_published,
)

#: Our runs behind each of the paper's tables of signs, and behind each of its lost figures.
SIGN_TABLES = {"Table 3": "Land Mine", "Table 4": "Office 30%"}
FIGURES = {
    "Figure 4": "UCI",
    "Figure 5": "Land Mine",
    "Figure 8": "Office 5%",
    "Figure 9": "Office 30%",
}
UNSUPERVISED = ["TCA", "UVDASA", "KLIEP", "GFK", "DDR", "DLID", "DDC", "MICBCPSD"]
SEMI_SUPERVISED = ["CDSVM", "ASVM", "ATDK"]
RECONSTRUCTED = ["DDR", "DLID", "DDC", "MICBCPSD", "SGF", "SSSGF", "SymML", "AsymML"]


def fullest(results: Results) -> Results:
    """Let the paper's 30 x 10 runs replace ours, in each cell for which all 30 were made."""
    outcomes = dict(results.outcomes)
    for run, outcome in results.outcomes.items():
        if run.table.endswith(FULL) and len(results.scores(*run.cell)) == 30:
            outcomes[replace(run, table=run.table.removesuffix(FULL))] = outcome
    return Results(outcomes)


def means(results: Results, table: str, of: str = "score") -> pd.DataFrame:
    """Return a table's mean scores, with a row for each task and share, and a column by method."""
    return fullest(results).means(TABLE[table], of=of)


def two_sample_sign(ours: pd.Series, theirs: pd.Series) -> int:
    """Return +1 or -1 if the paper's two-sample t-test at 95% finds a difference, and else 0."""
    difference = round(ours.mean() - theirs.mean(), 6)
    if difference and ours.var() + theirs.var() > 0:
        summaries = [x for s in (ours, theirs) for x in (s.mean(), s.std(), len(s))]
        difference *= stats.ttest_ind_from_stats(*summaries).pvalue < SIGNIFICANCE
    return int(np.sign(difference))


def signs(results: Results, of: str = "score", tables: tuple[str, ...] = ()) -> pd.DataFrame:
    """List each printed sign of tables 3 and 4 with ours, the runs, and our lead in points."""
    printed = read_published("azimifar_signs").replace({"method": {"Non-SA": PLAIN}})
    printed = printed[printed["table"].isin(tables or list(SIGN_TABLES))].reset_index(drop=True)
    rows, results = [], fullest(results)
    for row in printed.itertuples():
        cell = SIGN_TABLES[row.table], row.task
        ours, theirs = (results.scores(*cell, m, "30%", of) for m in (PROPOSED, row.method))
        runs = min(len(ours), len(theirs))
        sign = two_sample_sign(ours, theirs) if runs > 1 else np.nan
        rows.append({"ours": sign, "runs": runs, "lead": ours.mean() - theirs.mean()})
    return printed.join(pd.DataFrame(rows))


def tally(column: pd.Series) -> str:
    """Count signs as the paper does: wins-ties-losses."""
    return "-".join(str((column.astype(float) == sign).sum()) for sign in (1, 0, -1))


def _note(method: str) -> str:
    return "The baseline is reconstructed." if method in RECONSTRUCTED + SEMI_SUPERVISED else ""


def _sign_entries(results: Results) -> Iterator[Entry]:
    for row in signs(results).itertuples():
        entry = Entry(row.table, row.task, PROPOSED, f"vs {row.method}", "sign", row.sign)
        # These tasks were in view when ATDK's reading, and DDC's defaults, were settled.
        seen = row.method == "ATDK" or (row.method, row.task) == ("DDC", "C->A")
        entry = replace(entry, calibrated=seen, note=_note(row.method))
        if np.isnan(row.ours):
            yield measured(entry, [])
        else:
            verdict = ("exact", "above", "below")[int(np.sign(row.ours - int(row.sign)))]
            yield replace(entry, ours=row.ours, runs=row.runs, verdict=verdict)


def _figure_entries(results: Results) -> Iterator[Entry]:
    toy = read_published("azimifar_space_adjustment").query("dataset == 'toy-2d'")["value"]
    for method, printed in zip((PLAIN, PROPOSED), toy, strict=True):
        note = "The paper's toy data is not published; ours is a stand-in of the same size."
        entry = Entry("Figure 3", "toy", method, published=printed, note=note)
        yield measured(entry, results.scores("toy", TOY, method, "10%"), "not comparable")
    for figure, table in FIGURES.items():
        for cell in lost_cells(results, figure, TABLE[table]):
            if figure == "Figure 8" or cell.method in (PROPOSED, PLAIN):  # others have their signs
                yield replace(cell, note=_note(cell.method) or cell.note)
    for of, metric in (("auc", "AUC"), ("balanced", "balanced accuracy")):
        for method, task in product((PROPOSED, PLAIN), LANDMINE):
            entry = Entry("Figure 5", task, method, f"30% {metric}", metric)
            yield measured(entry, results.scores("Land Mine", task, method, "30%", of), "lost")
    for method in (m.name for m in TABLE["time"].methods):
        seconds = 1000 * results.scores("time", "D2", method, "30%", of="seconds")
        entry = measured(Entry("Figure 6", "D2", method, "ms", "CPU time"), seconds, "lost")
        yield replace(entry, ours=seconds.median())  # a first run also loads compiled code


def _claims(results: Results) -> Iterator[Entry]:
    toy = results.by_seed(TABLE["toy"])
    uci, mine, office = (means(results, table) for table in ("UCI", "Land Mine", "Office 5%"))
    uci, mine = (table.drop(columns="MMDE") for table in (uci, mine))  # not in the paper's figures
    auc = means(results, "Land Mine", "auc")
    beats, worst = f"{PROPOSED} beats the plain SVM", "the plain SVM is the worst method"
    # The toy and three of the UCI sets were looked at when the default beta was chosen.
    for task, scores in (("toy", toy), ("UCI", uci)):
        yield from claims(task, {beats: scores[PROPOSED] - scores[PLAIN]}, calibrated=True)
    from_labels = uci.xs("50%", level=1) - uci.xs("0%", level=1)
    on_uci = {
        worst: lead(-uci, PLAIN),
        "MICBCPSD is the best unsupervised method": lead(uci[UNSUPERVISED], "MICBCPSD"),
        "target labels help (50% against none)": from_labels.mean(),
    }
    yield from claims("UCI", on_uci)
    from_supervision = mine[SEMI_SUPERVISED].mean(axis=1) - mine[UNSUPERVISED].mean(axis=1)
    on_mines = {
        f"{beats} by AUC": auc[PROPOSED] - auc[PLAIN],
        worst: lead(-mine, PLAIN),
        "semi-supervised methods beat unsupervised ones": from_supervision,
        "D2 is the best source": lead(mine.drop(columns=PLAIN).droplevel(1).T, "D2"),
    }
    yield from claims("Land Mine", on_mines)
    yield from claims("Office 5%", {f"{PROPOSED} beats every other method": lead(office, PROPOSED)})


def entries(results: Results) -> list[Entry]:
    """Give a row to each sign of tables 3 and 4, to our side of the figures, and to the claims."""
    return [*_sign_entries(results), *_figure_entries(fullest(results)), *_claims(results)]

"""The printed numbers, signs and claims of Azimifar et al., beside ours."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from transduct.datasets.shifted import LANDMINE
from transduct.experiments.protocols.azimifar.runs import FULL, PLAIN, PROPOSED, parts
from transduct.experiments.protocols.azimifar.splits import TOY
from transduct.experiments.results import Results
from transduct.experiments.verdicts import (
    SIGNIFICANCE,
    Entry,
    claims,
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
#: The paper also calls DDR, DLID and DDC unsupervised, but ours adapt with the target's labels.
UNSUPERVISED = ["TCA", "UVDASA", "KLIEP", "GFK", "MICBCPSD"]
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
    return fullest(results).means(*parts(table), of=of)


def two_sample_sign(ours: pd.Series, theirs: pd.Series) -> int:
    """Return +1 or -1 if the paper's two-sample t-test at 95% finds a difference, and else 0."""
    difference = round(ours.mean() - theirs.mean(), 6)
    if difference and ours.var() + theirs.var() > 0:
        summaries = [x for s in (ours, theirs) for x in (s.mean(), s.std(), len(s))]
        difference *= stats.ttest_ind_from_stats(*summaries).pvalue < SIGNIFICANCE
    return int(np.sign(difference))


def signs(results: Results, of: str = "score", tables: tuple[str, ...] = ()) -> pd.DataFrame:
    """List each printed sign of tables 3 and 4 with ours, the runs, and our lead in points.

    ``no_mines`` marks the Land Mine rows in which both sides call under 1% of the rows mines.
    """
    printed = read_published("azimifar_signs").replace({"method": {"Non-SA": PLAIN}})
    printed = printed[printed["table"].isin(tables or list(SIGN_TABLES))].reset_index(drop=True)
    rows, results = [], fullest(results)
    for row in printed.itertuples():
        cell = SIGN_TABLES[row.table], row.task
        ours, theirs = (results.scores(*cell, m, "30%", of) for m in (PROPOSED, row.method))
        runs = min(len(ours), len(theirs))
        sign = two_sample_sign(ours, theirs) if runs > 1 else np.nan
        no_mines = row.table == "Table 3" and all(
            results.scores(*cell, m, "30%", "called_mines").mean() < 1
            for m in (PROPOSED, row.method)
        )
        lead = ours.mean() - theirs.mean()
        rows.append({"ours": sign, "runs": runs, "lead": lead, "no_mines": no_mines})
    return printed.join(pd.DataFrame(rows))


def tally(column: pd.Series) -> str:
    """Count signs as the paper does: wins-ties-losses."""
    return "-".join(str((column.astype(float) == sign).sum()) for sign in (1, 0, -1))


def _note(method: str) -> str:
    return "The baseline is reconstructed." if method in RECONSTRUCTED + SEMI_SUPERVISED else ""


def _was_in_view(row: pd.Series) -> bool:
    """Say whether this task, or one like it, helped to settle our version of this rival."""
    on_office = row["table"] == "Table 4" and row["method"] in ("CDSVM", "UVDASA")
    return on_office or row["method"] == "ATDK" or (row["method"], row["task"]) == ("DDC", "C->A")


def _compare(entry: Entry, rows: pd.DataFrame) -> Entry:
    """Judge one sign, or a total of several, by its wins less its losses, and then by its wins."""
    entry = replace(entry, calibrated=bool(rows.apply(_was_in_view, axis=1).any()))
    if rows["ours"].isna().any():
        return measured(replace(entry, ours=np.nan), [])
    ours, printed = ((s.sum(), (s > 0).sum()) for s in (rows["ours"], rows["sign"].astype(int)))
    verdict = "exact" if ours == printed else "above" if ours > printed else "below"
    return replace(entry, runs=int(rows["runs"].min()), verdict=verdict)


def _sign_entries(results: Results) -> Iterator[Entry]:
    table = signs(results)
    for i, row in table.iterrows():
        entry = Entry(row.table, row.task, PROPOSED, f"vs {row.method}", "sign", row.sign, row.ours)
        note = _note(row.method)
        if row.no_mines:
            note += " Both sides call nearly every row harmless, so this says little of either."
        yield _compare(replace(entry, note=note.strip()), table.loc[[i]])

    # The printed totals: both tables have one for each rival, and table 4 has one for each task.
    by_rival = table.assign(task="all tasks").groupby(["table", "task", "method"], sort=False)
    by_task = table.query("table == 'Table 4'").assign(method="all rivals")
    for (name, task, rival), group in (*by_rival, *by_task.groupby(by_rival.keys, sort=False)):
        rows = table.loc[group.index]
        printed, ours = tally(rows["sign"]), tally(rows["ours"])
        entry = Entry(f"{name} totals", task, PROPOSED, f"vs {rival}", "wins")
        note = f"Wins, ties and losses: {printed} printed, and {ours} here."
        wins = float((rows["ours"] > 0).sum())
        yield _compare(replace(entry, published=printed.split("-")[0], ours=wins, note=note), rows)


def _figure_entries(results: Results) -> Iterator[Entry]:
    toy = read_published("azimifar_space_adjustment").query("dataset == 'toy-2d'")["value"]
    for method, printed in zip((PLAIN, PROPOSED), toy, strict=True):
        note = "The paper's toy data is not published; ours is a stand-in of the same size."
        entry = Entry("Figure 3", "toy", method, published=printed, note=note)
        yield measured(entry, results.scores("toy", TOY, method, "10%"), "not comparable")
    for figure, table in FIGURES.items():
        for cell in lost_cells(results, figure, *parts(table)):
            if figure == "Figure 8" or cell.method in (PROPOSED, PLAIN):  # others have their signs
                yield replace(cell, note=_note(cell.method) or cell.note)
    for of, metric in (("auc", "AUC"), ("balanced", "balanced accuracy")):
        for method, task in product((PROPOSED, PLAIN), LANDMINE):
            entry = Entry("Figure 5", task, method, f"30% {metric}", metric)
            yield measured(entry, results.scores("Land Mine", task, method, "30%", of), "lost")
    for method in (m.name for m in parts("time")[0].methods):
        seconds = 1000 * results.scores("time", "D2", method, "30%", of="seconds")
        entry = measured(Entry("Figure 6", "D2", method, "ms", "CPU time"), seconds, "lost")
        yield replace(entry, ours=seconds.median())  # a first run also loads compiled code


def _margin(table: pd.DataFrame, *best: str) -> pd.Series:
    """Return, for each task, the lead of the weakest of ``best`` over the strongest other column.

    Both are picked by their means over all tasks, so that one task's luck does not count.
    """
    overall = table.mean().fillna(-np.inf)
    return table[overall[list(best)].idxmin()] - table[overall.drop(list(best)).idxmax()]


def _claims(results: Results) -> Iterator[Entry]:
    uci, mines, few_labels = (  # MMDE and our default are not in the paper's figures
        means(results, name).drop(columns=["MMDE", f"{PROPOSED} default"], errors="ignore")
        for name in ("UCI", "Land Mine", "Office 5%")
    )
    auc, tuned = means(results, "Land Mine", "auc"), means(results, "tuned alike")
    is_office = tuned.index.str.contains("->")
    # The toy and three of the UCI sets were in view when beta and the rivals' repairs were chosen.
    for task, setting, table in (
        ("toy", "as printed", results.by_seed(*parts("toy"))),
        ("UCI", "as printed", uci),
        ("UCI", "tuned alike", tuned[~is_office]),
        ("Land Mine", "as printed", mines),
        ("Land Mine", "as printed, by AUC", auc),
        ("Office 30%", "as printed", means(results, "Office 30%")),
        ("Office 30%", "tuned alike", tuned[is_office]),
    ):
        beats = {f"{PROPOSED} beats the plain SVM": table[PROPOSED] - table[PLAIN]}
        tuning = "cross-validated" if setting == "tuned alike" else "fixed"
        seen = task in ("toy", "UCI")
        yield from claims(task, beats, setting=setting, tuning=tuning, calibrated=seen)

    worst, rivals = "the plain SVM is the worst method", uci.drop(columns=PROPOSED)
    on_uci = {
        worst: _margin(-uci, PLAIN),
        "MICBCPSD is the best unsupervised method": _margin(uci[UNSUPERVISED], "MICBCPSD"),
        "ASVM, CDSVM and MICBCPSD are the best rivals": _margin(
            rivals, "ASVM", "CDSVM", "MICBCPSD"
        ),
    }
    yield from claims("UCI", on_uci, calibrated=True)
    by_share = uci.mean(axis=1).unstack()
    from_labels = by_share.drop(columns="0%").sub(by_share["0%"], axis=0).to_numpy().ravel()
    note = "Each share is set against none, as a mean over the methods. This pairing is post hoc."
    yield from claims("UCI", {"target labels help": from_labels}, note=note)

    by_source = mines.drop(columns=PLAIN).droplevel(1).T
    on_mines = {worst: _margin(-mines, PLAIN), "D2 is the best source": _margin(by_source, "D2")}
    yield from claims("Land Mine", on_mines)
    note = "DDR, DLID and DDC are left out, since ours adapt with the target's labels."
    for setting, table in (("", mines), ("by AUC, post hoc", auc)):
        gain = table[SEMI_SUPERVISED].mean(axis=1) - table[UNSUPERVISED].mean(axis=1)
        words = "semi-supervised methods beat unsupervised ones"
        yield from claims("Land Mine", {words: gain}, setting=setting, note=note, calibrated=True)
    beats_all = {f"{PROPOSED} beats every other method": _margin(few_labels, PROPOSED)}
    yield from claims("Office 5%", beats_all, setting="as printed")


def entries(results: Results) -> list[Entry]:
    """Give a row to each sign and total of tables 3 and 4, to the figures, and to the claims."""
    return [*_sign_entries(results), *_figure_entries(fullest(results)), *_claims(results)]

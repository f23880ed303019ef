"""The paper's four printed numbers, its lost tables and its claims, beside ours."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from transduct.experiments.protocols.singla2021.runs import BASELINES, PIN, PIN_PRIMAL, TABLE, TUNED
from transduct.experiments.protocols.singla2021.tasks import FULL_COVER_TYPE, NETWORK
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, claims, lost_cells, measured, read_published

_RESNET = f"Features from {NETWORK}, where the paper has VGG19, and other X-rays than the paper's."
#: The paper has a table of the small sets for each level of noise.
_SMALL = {"0% flipped": "table 4", "15% flipped": "table 5", "30% flipped": "table 6"}
NOISY = ["15% flipped", "30% flipped"]


def _lost_tables(results: Results) -> Iterator[Entry]:
    yield from lost_cells(results, "table 2", TABLE["synthetic"])
    for noise, name in _SMALL.items():
        small = replace(TABLE["small"], protocol=TABLE["small"].protocol.only([noise]))
        yield from lost_cells(results, name, small)
        for task, method in replace(small, methods=TUNED).cells():
            for metric in ("precision", "recall", "seconds"):
                entry = Entry(name, task.name, method.name, f"{noise}, {metric}", metric)
                scores = results.scores(*small.key(task, method), of=metric)
                yield measured(replace(entry, tuning="cross-validated"), scores, "lost")
    yield from lost_cells(results, "table 8", TABLE["large"], TABLE["photographs"], TABLE["CNN"])
    yield from lost_cells(results, "table 9", TABLE["X-rays"], note=_RESNET)


def _cover_type_seconds(results: Results) -> tuple[pd.DataFrame, str]:
    """Return the methods' times on all of Cover Type if it was run, or else on the portion."""
    whole = results.by_seed(TABLE["covertype"], of="seconds")
    if whole.notna().any(axis=None):
        return whole, "all 581,012 rows"
    portion = results.by_seed(TABLE["large"], of="seconds").loc[["Cover Type (portion)"]]
    return portion, "15,120 of 581,012 rows"


def _timings(results: Results) -> Iterator[Entry]:
    seconds, rows = _cover_type_seconds(results)
    note = f"Ours is CPU time on other hardware, for {rows}."
    for printed in read_published("singla2021_pin_tsvm").itertuples():
        entry = Entry("time", FULL_COVER_TYPE, printed.method, "", "minutes", printed.value)
        yield measured(replace(entry, note=note), seconds[printed.method] / 60, "not comparable")


def leads(scores: pd.DataFrame, noise: list[str] | None = None, ours: str = PIN) -> pd.DataFrame:
    """Return our method's lead over each rival, in the runs at these levels of ``noise``."""
    if noise:
        scores = scores[scores.index.isin(noise, level="condition")]
    rivals = [*BASELINES, PIN] if ours == PIN_PRIMAL else [*BASELINES]
    return scores[rivals].rsub(scores[ours], axis=0)


def smaller_fall(scores: pd.DataFrame, noise: str) -> pd.DataFrame:
    """Return how much less accuracy than each rival pin-TSVM loses, from clean labels to these."""
    lead = leads(scores)
    return lead.xs(noise, level="condition") - lead.xs("0% flipped", level="condition")


def _claims(results: Results) -> Iterator[Entry]:
    """All methods search the paper's own grid, so "as printed" is also "tuned alike"."""

    def runs(*names: str, of: str = "score") -> pd.DataFrame:
        return results.by_seed(*(TABLE[name] for name in names), of=of)

    def judged(
        where: str, words: str, when: str, lead: pd.DataFrame, note: str = ""
    ) -> list[Entry]:
        named = lead.rename(columns={PIN: "its dual"}).add_prefix(f"{PIN} {words} ")
        return claims(where, named, setting=when, tuning="cross-validated", note=note)

    for kernel, table in {"linear": "synthetic", "quadratic": "quadratic kernel"}.items():
        lead = leads(runs(table), ours=PIN_PRIMAL)
        yield from judged("synthetic set", "by SGD beats", f"{kernel} kernel", lead)
    for noise in _SMALL:
        yield from judged("small sets", "beats", noise, leads(runs("small"), [noise]))
    change = smaller_fall(runs("small"), "15% flipped")
    yield from judged("small sets", "loses less accuracy than", "from 0 to 15% flipped", change)
    for metric in ("precision", "recall"):
        lead = leads(runs("small", of=metric), ["30% flipped"])
        yield from judged("small sets", f"has higher {metric} than", "30% flipped", lead)
    large = leads(runs("large", "photographs"), NOISY)
    yield from judged("large sets", "beats", "15 and 30% flipped", large)
    yield from judged("X-rays", "beats", "15 and 30% flipped", leads(runs("X-rays"), NOISY))

    note = "A difference of CPU times in seconds, for the last fit."
    longer = leads(runs("small", of="seconds"))[["SVM"]]
    yield from judged("small sets", "trains more slowly than", "0 to 30% flipped", longer, note)
    shorter = -leads(_cover_type_seconds(results)[0])
    yield from judged("Cover Type", "trains faster than", "0 to 30% flipped", shorter, note)


def entries(results: Results) -> list[Entry]:
    """Give a row to each cell that we rebuilt of the lost tables, each timing and each claim."""
    # The ledger knows a method by its class's name. The defaults were developed on the small sets.
    return [
        replace(
            entry,
            method=entry.method.replace(PIN, "PinTSVM"),
            calibrated=entry.setting.startswith("default") and entry.table in _SMALL.values(),
        )
        for entry in (*_lost_tables(results), *_timings(results), *_claims(results))
    ]

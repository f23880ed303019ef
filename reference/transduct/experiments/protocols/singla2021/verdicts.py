"""The paper's four printed numbers, its lost tables and its claims, beside ours."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from transduct.experiments.protocols.singla2021.runs import PIN, PIN_PRIMAL, TABLE
from transduct.experiments.protocols.singla2021.tasks import FULL_COVER_TYPE, NETWORK
from transduct.experiments.results import Results
from transduct.experiments.verdicts import Entry, claims, lost_cells, measured, read_published

_RESNET = f"Features from {NETWORK}, where the paper has VGG19, and other X-rays than the paper's."
#: The paper has a table of the small sets for each level of noise.
_SMALL = {"0% flipped": "table 4", "15% flipped": "table 5", "30% flipped": "table 6"}


def _lost_tables(results: Results) -> Iterator[Entry]:
    yield from lost_cells(results, "table 2", TABLE["synthetic"])
    for noise, name in _SMALL.items():
        small = replace(TABLE["small"], protocol=TABLE["small"].protocol.only([noise]))
        yield from lost_cells(results, name, small)
    yield from lost_cells(results, "table 8", TABLE["large"], TABLE["photographs"], TABLE["CNN"])
    yield from lost_cells(results, "table 9", TABLE["X-rays"], note=_RESNET)


def _minutes(results: Results) -> tuple[pd.DataFrame, str]:
    """Return the methods' times on all of Cover Type if it was run, or else on the portion."""
    whole = results.by_seed(TABLE["covertype"], of="seconds")
    if whole.notna().any(axis=None):
        return whole / 60, "all 581,012 rows"
    portion = results.by_seed(TABLE["large"], of="seconds").loc["Cover Type (portion)"]
    return portion / 60, "15,120 of 581,012 rows"


def _timings(results: Results) -> Iterator[Entry]:
    minutes, rows = _minutes(results)
    note = f"Ours is CPU time on other hardware, for {rows}."
    for printed in read_published("singla2021_pin_tsvm").itertuples():
        entry = Entry(
            "time", FULL_COVER_TYPE, printed.method, "", "minutes", printed.value, note=note
        )
        yield measured(entry, minutes[printed.method], "not comparable")


def _claims(results: Results) -> Iterator[Entry]:
    def leads(*names: str, ours: str = PIN) -> pd.DataFrame:
        scores = results.by_seed(*(TABLE[name] for name in names))
        return scores.rsub(scores[ours], axis=0)

    def judged(where: str, words: str, when: str, differences: pd.DataFrame) -> list[Entry]:
        tuning = "cross-validated" if where in ("synthetic set", "small sets") else "fixed"
        named = differences.drop(columns=[PIN, PIN_PRIMAL], errors="ignore").add_prefix(f"{words} ")
        return claims(where, named, setting=when, tuning=tuning)

    # The runs of one seed share a split, so together they make one pair.
    primal = leads("synthetic", ours=PIN_PRIMAL).groupby("seed").mean()
    primal = primal.rename(columns={PIN: "the dual"})
    yield from judged("synthetic set", "the primal beats", "10 to 25% flipped", primal)
    small = {noise: leads("small").xs(noise, level="condition") for noise in _SMALL}
    for noise, differences in small.items():
        yield from judged("small sets", f"{PIN} beats", noise, differences)
    change = small["15% flipped"] - small["0% flipped"]
    yield from judged(
        "small sets", f"{PIN} loses less accuracy than", "from 0 to 15% flipped", change
    )
    noisy = leads("large", "photographs").drop("0% flipped", level="condition")
    large = noisy.groupby(["task", "seed"]).mean()
    yield from judged("large sets", f"{PIN} beats", "15 and 30% flipped", large)
    x_rays = leads("X-rays").groupby("seed").mean()
    yield from judged("X-rays", f"{PIN} beats", "0 to 30% flipped", x_rays)
    minutes, _ = _minutes(results)
    slower = minutes.div(minutes[PIN], axis=0) - 1
    when = "their time over its time, less 1"
    yield from judged("Cover Type", f"{PIN} trains faster than", when, slower)


def entries(results: Results) -> list[Entry]:
    """Give a row to each cell that we rebuilt of the lost tables, each timing and each claim."""
    return [*_lost_tables(results), *_timings(results), *_claims(results)]

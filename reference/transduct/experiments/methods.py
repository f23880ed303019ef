"""Every method in the package: who runs it, what it was built from, and how its figures fare."""

import re
from functools import cache
from typing import NamedTuple

import pandas as pd

from transduct.experiments.ledger import ledger
from transduct.experiments.verdicts import AGREEMENTS, VERDICTS

#: The five papers by first author, and their experiments.
PAPERS = {
    "Yang": "yang2025",
    "Singla": "singla2021",
    "Zang": "zang2023",
    "He": "he2018",
    "Azimifar": "azimifar",
}
ORACLE, PAPER, CODE, RECONSTRUCTED, OURS = (
    "oracle-checked",
    "from its paper",
    "from its code",
    "reconstructed",
    "ours",
)


class Method(NamedTuple):
    """One row of the table of methods.

    Attributes
    ----------
    path : str
        Its class or function, under ``transduct``.
    papers : str
        Those of ``PAPERS`` that run it, separated by spaces.
    source : str
        What it was built from, or checked against.
    aliases : tuple of str
        What the papers and the ledger call it, if not by its class.
    """

    path: str
    papers: str
    source: str
    aliases: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


METHODS = [
    Method("ManifoldMKL", "Yang", RECONSTRUCTED),
    Method("PinTSVM", "Singla", RECONSTRUCTED, ("pin-TSVM", "pin-TSVM-SG")),
    Method("JTELM", "Zang", RECONSTRUCTED),
    Method("DAESVM", "He", RECONSTRUCTED),
    Method("SpaceAdjustment", "Azimifar", PAPER),
    Method("baselines.SVM", "Yang Singla Zang He Azimifar", ORACLE, ("Non-SA",)),
    Method("baselines.NearestNeighbor", "Zang", ORACLE, ("1-NN",)),
    Method("baselines.LapSVM", "Yang", ORACLE),
    Method("baselines.HarmonicFunction", "Yang", ORACLE, ("harmonic",)),
    Method("baselines.LDS", "Yang", ORACLE),
    Method("baselines.GMKL", "Yang", CODE),
    Method("baselines.TSVM", "Yang Singla", RECONSTRUCTED),
    Method("baselines.RampTSVM", "Singla", ORACLE, ("Ramp-TSVM",)),
    Method("images.cnn.cnn_labels", "Singla", RECONSTRUCTED, ("CNN",)),
    Method("baselines.ELM", "Zang", ORACLE),
    Method("baselines.SSELM", "Zang", ORACLE),
    Method("baselines.DAELM", "Zang", RECONSTRUCTED, ("DAELM-S", "DAELM-T")),
    Method("baselines.AELM", "Zang", RECONSTRUCTED),
    Method("baselines.TELMOWA", "Zang", RECONSTRUCTED, ("TELM-OWA",)),
    Method("baselines.CdELM", "Zang", RECONSTRUCTED, ("CdELM-C",)),
    Method("baselines.ARRLS", "Zang", ORACLE),
    Method("baselines.JDA", "Zang", ORACLE, ("JDA+1-NN", "JDA+SVM")),
    Method("baselines.TCA", "Zang He Azimifar", ORACLE, ("TCA+1-NN", "TCA+SVM")),
    Method("baselines.TJM", "He", ORACLE),
    Method("baselines.GFK", "He Azimifar", ORACLE),
    Method("baselines.SubspaceAlignment", "He Azimifar", ORACLE, ("SA", "UVDASA")),
    Method("baselines.KMM", "He", RECONSTRUCTED),
    Method("baselines.LSSA", "He", RECONSTRUCTED),
    Method("baselines.LRESVM", "He", RECONSTRUCTED),
    Method("baselines.KLIEP", "Azimifar", ORACLE),
    Method("baselines.ASVM", "Azimifar", RECONSTRUCTED),
    Method("baselines.CDSVM", "Azimifar", RECONSTRUCTED),
    Method("baselines.ATDK", "Azimifar", RECONSTRUCTED),
    Method("baselines.SGF", "Azimifar", RECONSTRUCTED, ("SSSGF",)),
    Method("baselines.SymML", "Azimifar", RECONSTRUCTED),
    Method("baselines.AsymML", "Azimifar", RECONSTRUCTED),
    Method("baselines.MICBCPSD", "Azimifar", RECONSTRUCTED),
    Method("baselines.DDR", "Azimifar", RECONSTRUCTED),
    Method("baselines.DLID", "Azimifar", RECONSTRUCTED),
    Method("baselines.DDC", "Azimifar", RECONSTRUCTED),
    Method("baselines.LapRLS", "", ORACLE),
    Method("baselines.CORAL", "", ORACLE),
    Method("baselines.MEDA", "", ORACLE),
    Method("baselines.ExemplarSVM", "", RECONSTRUCTED),
    Method("baselines.MMDE", "", RECONSTRUCTED),
    Method("AutoClassifier", "", OURS),
]


@cache
def names_for(words: str) -> list[str]:
    """Return every name of each method that some words mention by one of its names."""
    mentioned = set(re.findall(r"[\w+-]+", words))
    names = [(method.name, *method.aliases) for method in METHODS]
    return [name for group in names if mentioned & set(group) for name in group]


def rows_of(method: Method, rows: pd.DataFrame) -> pd.DataFrame:
    """Pick a method's figures from the ledger, leaving out claims and checks against oracles.

    A win or a loss, "vs B", belongs to B. A gain, "A vs B" or "A over B", belongs to A.
    """
    owner = rows["method"].str.replace(r"^vs | (vs|over) .*", "", regex=True)
    figures = (rows["metric"] != "claim") & (rows["table"] != "oracles")
    return rows[figures & owner.isin([method.name, *method.aliases])]


def parity_status(rows: pd.DataFrame) -> str:
    """Count some rows' verdicts in words. Signs and calibrated figures are counted apart."""
    verdict = rows["verdict"].mask(rows["calibrated"] & (rows["runs"] > 0), "calibrated")
    signs = (rows["metric"] == "sign") & ~verdict.isin(["calibrated", "not run"])
    counts = verdict[~signs].value_counts()
    parts = [f"{counts[word]} {word}" for word in (*VERDICTS, "calibrated") if word in counts]
    if signs.any():
        parts.insert(0, f"{verdict[signs].isin(AGREEMENTS).sum()} of {signs.sum()} signs")
    return ", ".join(parts)


def method_table() -> pd.DataFrame:
    """Return a row for each of ``METHODS``, with its parity status from the recorded ledger."""
    rows = ledger()
    ported = rows["paper"].isin(PAPERS.values())
    return pd.DataFrame(
        {
            "Method": ", ".join(method.aliases) or method.name,
            "Class": method.name,
            "Path": f"transduct.{method.path}",
            "Run by": ", ".join(method.papers.split()),
            "Source": method.source,
            "In those papers": parity_status(rows_of(method, rows[ported])),
            "In other papers": parity_status(rows_of(method, rows[~ported])),
        }
        for method in METHODS
    )

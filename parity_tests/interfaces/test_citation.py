"""The version and the citations agree with the package."""

import re
from pathlib import Path

import transduct
from transduct import baselines

ROOT = Path(__file__).resolve().parents[2]


def test_the_citation_has_the_version():
    assert f"\nversion: {transduct.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_every_method_from_a_paper_has_bibtex():
    keywords = re.findall(r"keywords = \{(.+)\}", (ROOT / "CITATION.bib").read_text("utf-8"))
    cited = set(", ".join(keywords).split(", "))
    assert cited == {*transduct.__all__, *baselines.__all__} - {"AutoClassifier", "NearestNeighbor"}

"""Let plain Markdown links, which also work in JupyterLab, reach labels, references and the API."""

import re
from pathlib import Path

from sphinx import addnodes

REFERENCE = Path(__file__).resolve().parents[1] / "reference"
API = "book/reference/api"


def bibliography():
    """Return the Markdown of each entry of the bibliography, by its key."""
    text = (REFERENCE / "bibliography.md").read_text("utf-8")
    return dict(re.findall(r"^\((\w+)\)=\n(.+?)(?=\n\n|\n?\Z)", text, re.M | re.S))


def slug(heading):
    """Return the anchor that MyST gives a heading."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def glossary():
    """Return the term and the Markdown of each entry of the glossary, by its anchor."""
    text = (REFERENCE / "glossary.md").read_text("utf-8")
    entries = re.findall(r"^## (.+?)\n(.+?)(?=^#|\Z)", text, re.M | re.S)
    return {slug(term): (term, meaning.strip()) for term, meaning in entries}


def cited(text):
    """Return the entries of the bibliography that some Markdown links to."""
    keys = set(re.findall(r"bibliography\.md#(\w+)", text))
    return {key: entry for key, entry in bibliography().items() if key in keys}


def append_references(app, docname, source):
    """End a chapter with the works that it cites."""
    if docname.startswith("book/reference/") or "\n## References" in source[0]:
        return
    if entries := cited(source[0]):
        items = "\n".join("- " + " ".join(entry.split()) for entry in entries.values())
        source[0] += f"\n\n## References\n\n{items}\n"


def widen_links(app, doctree):
    """Make ``page.md#label`` reach any label, and ``api.md#name`` that name's own page."""
    anchors = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    for name, anchor in doctree.nameids.items():
        if anchor and doctree.nametypes[name]:
            anchors.setdefault(name, (0, anchor, name))
    for link in doctree.findall(addnodes.pending_xref):
        name = link.get("reftargetid") or ""
        if link["reftarget"] == API and name.startswith("transduct."):
            link["reftarget"], link["reftargetid"] = f"{API}/{name}", None


def setup(app):
    app.connect("source-read", append_references)
    app.connect("doctree-read", widen_links)
    return {"parallel_read_safe": True}

"""Offer each executed chapter as a notebook that stands alone, under a name of its own.

The notebook is plain Markdown, so it needs no MyST extension. The terms and works that it links
to are copied to its end. A link to another page goes to the published book if ``html.baseurl``
is set, and otherwise becomes that page's title, since a lone file has no neighbours.
"""

import posixpath
import re
from pathlib import Path

import nbformat
from folding import starts_folded
from links import API, cited, glossary, slug

LINK = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*\])+)\]\((?!\w+:)([\w./-]+\.md|(?=#))(?:#([^)\s]+))?\)")
BOX = re.compile(r"^(`{3,}|:{3,})\{([\w-]+)\} *(.*?)\n(?::[\w-]+:.*?\n)*(.*?)^\1$", re.M | re.S)
LABEL = re.compile(r"^\(([\w.-]+)\)=$", re.M)
HEADING = re.compile(r"^#{1,3} (.+)$", re.M)


def label_if_linked(heading, prose):
    """Give a heading the anchor that MyST would, which other viewers spell differently."""
    anchor = slug(heading[1])
    return f"({anchor})=\n{heading[0]}" if f"](#{anchor})" in prose else heading[0]


def notebook_name(pagename):
    return pagename.removeprefix("book/").replace("/", "_") + ".ipynb"


def plain_box(match):
    _, kind, title, body = match.groups()
    if kind == "dropdown":
        return f"<details><summary>{title}</summary>\n\n{body}\n</details>"
    lines = [f"**{title or kind.capitalize()}**", "", *body.splitlines()]
    return "\n".join(f"> {line}" for line in lines)


def plain_markdown(text):
    """Rewrite MyST's boxes, labels and definition lists in the Markdown that any viewer shows."""
    text = LABEL.sub(r'<a id="\1"></a>\n', BOX.sub(plain_box, text))
    return re.sub(r"^(.+)\n: ", r"**\1.** ", text, flags=re.M)


def relink(text, app, pagename, labels):
    """Point each link at one of the notebook's own ``labels``, or else away from the notebook."""

    def replace(match):
        words, file, anchor = match.groups()
        page = posixpath.normpath(posixpath.join(pagename, "..", file[:-3])) if file else pagename
        label = f"term-{anchor}" if page.endswith("/glossary") else anchor
        if label in labels:
            return f"[{words}](#{label})"
        if not file:
            page = app.env.domaindata["std"]["anonlabels"].get(anchor, [pagename])[0]
        if base := app.config.html_baseurl:
            return f"[{words}]({base.rstrip('/')}/{page}.html{f'#{anchor}' if anchor else ''})"
        title = app.env.titles[page].astext() if page in app.env.titles else words
        if page in (API, pagename) or title.lower() in words.lower():
            return words
        return f"{words} (see “{title}” in the book)"

    return LINK.sub(replace, text)


def passages(notebook):
    """Yield each dictionary of a notebook that holds Markdown, with the key that it is under."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            yield cell, "source"
        for output in cell.get("outputs", []):
            if "text/markdown" in output.get("data", {}):
                yield output.data, "text/markdown"


def stand_alone(notebook, app, pagename):
    prose = "\n".join(holder[key] for holder, key in passages(notebook))
    used = set(re.findall(r"glossary\.md#([\w-]+)", prose))
    terms = [
        f"(term-{anchor})=\n**{term}.** {meaning}"
        for anchor, (term, meaning) in glossary().items()
        if anchor in used
    ]
    appendix = "\n\n".join(["## Terms", *terms]) if terms else ""
    works = [f"({key})=\n{entry}" for key, entry in cited(prose + appendix).items()]
    if works:
        last = notebook.cells[-1]
        last.source = last.source.partition("## References")[0]
        appendix = "\n\n".join([appendix, "## References", *works])
    for holder, key in passages(notebook):
        holder[key] = HEADING.sub(lambda m: label_if_linked(m, prose), holder[key])
    labels = set(LABEL.findall("\n".join([appendix, *(h[key] for h, key in passages(notebook))])))
    for holder, key in passages(notebook):
        holder[key] = plain_markdown(relink(holder[key], app, pagename, labels))
    if appendix:
        appendix = relink(appendix.replace("](#", "](glossary.md#"), app, API, labels)
        notebook.cells.append(nbformat.v4.new_markdown_cell(plain_markdown(appendix)))
    for cell in notebook.cells:
        if cell.cell_type == "code" and starts_folded(cell):
            cell.metadata["jupyter"] = {"source_hidden": True}
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    notebook.metadata.pop("jupytext", None)


def offer_notebook(app, pagename, templatename, context, doctree):
    executed = Path(app.outdir).parent / "jupyter_execute" / f"{pagename}.ipynb"
    if executed.exists():
        notebook = nbformat.read(executed, as_version=4)
        stand_alone(notebook, app, pagename)
        folder = Path(app.outdir) / "_sources"
        folder.mkdir(exist_ok=True)
        nbformat.write(notebook, folder / notebook_name(pagename))
        context["ipynb_source"] = notebook_name(pagename)


def setup(app):
    app.connect("html-page-context", offer_notebook, priority=100)
    return {"parallel_read_safe": True}

"""Write a page for each public name while the book builds, and remove those sources afterwards."""

import inspect
import pkgutil
import re
import shutil
import textwrap
from pathlib import Path

import public_names as api
from links import API

HELPERS = """:orphan:

Helpers that the reference mentions
===================================

These are not public names, and may change between releases. They are here because the
description of a public name refers to them.
"""


def definitions(heading, items, defaults):
    lines = [f".. rubric:: {heading}", ""] if items else []
    for item in items:
        names = ", ".join(f"``{name}{defaults.get(name, '')}``" for name in item.names)
        if heading == "Returns" and not item.kind:  # a type, with no name
            names = f"``{', '.join(item.names)}``"
        kind = re.sub(r"(?<=\w)_\b(?!`)", r"\\_", item.kind)  # or else n_iter_ would be a link
        term = f"{names} : {kind}" if kind else names
        lines += [term, textwrap.indent(item.text or "\\ ", "    "), ""]
    return "\n".join(lines)


def expand_docstring(app, what, name, thing, options, lines):
    """Replace a docstring by one that describes every parameter in full."""
    if what not in ("class", "function", "method") or not lines:
        return
    sections = api.sections(thing)
    signature = inspect.signature(thing).parameters.values()
    defaults = {p.name: f"={p.default!r}" for p in signature if p.default is not p.empty}
    described = [item for item in api.parameters(thing, name) if item.text]
    if what == "method" and "Parameters" not in sections:
        described = []
    is_record = "Attributes" in sections and not hasattr(thing, "get_params")
    heading = "Fields" if is_record and "Parameters" not in sections else "Parameters"
    parts = [
        sections[""],
        definitions(heading, described, defaults),
        definitions("Attributes", api.attributes(thing), {}),
        definitions("Returns", api.items(sections.get("Returns", "")), {}),
    ]
    for heading, text in sections.items():
        if heading not in ("", "Parameters", "Attributes", "Returns"):
            parts.append(f".. rubric:: {heading}\n\n{text}")
    lines[:] = [*"\n\n".join(parts).splitlines(), ""]


def members(cls):
    """List the documented methods and properties that a class has from this package."""
    ours = [parent for parent in cls.__mro__ if parent.__module__.startswith("transduct")]
    names = {name for parent in ours for name in vars(parent) if not name.startswith("_")}
    return sorted(
        name
        for name in names
        if not re.fullmatch(r"set_\w+_request", name)
        and (inspect.isroutine(member := getattr(cls, name)) or isinstance(member, property))
        and inspect.getdoc(member)
    )


def directive(name, thing, with_members=True):
    if not callable(thing):
        return f".. py:data:: {name}\n\n   {api.notes()[name]['summary']}\n"
    if not inspect.isclass(thing):
        return f".. autofunction:: {name}\n"
    listed = ", ".join(members(thing)) if with_members else ""
    kind = "autoexception" if issubclass(thing, Exception) else "autoclass"
    return f".. {kind}:: {name}\n" + (f"   :members: {listed}\n" if listed else "")


def page(name, thing):
    short = name.rpartition(".")[2]
    parts = [":orphan:", f"{short}\n{'=' * len(short)}"]
    if name in api.notes():
        chapter = f":doc:`/book/{api.notes()[name]['chapter']}`"
        parts.append(f"Chapter: {chapter} · `Example`_ · :doc:`All names </{API}>`")
    parts.append(directive(name, thing))
    if name in api.notes():
        code = textwrap.indent(api.example(name), "   ")
        parts.append(f"Example\n-------\n\n.. code-block:: pycon\n\n{code}")
    return "\n\n".join(parts)


def helpers_page():
    documented = [thing for thing in api.public_names().values() if callable(thing)]
    mentioned = {name for thing in documented for _, name in api.ROLE.findall(api.docstring(thing))}
    helpers = {
        name: pkgutil.resolve_name(name)
        for name in sorted(mentioned - set(api.public_names()))
        if name.startswith("transduct.") and name.rpartition(".")[0] not in api.public_names()
    }
    return "\n".join([HELPERS, *(directive(*pair, with_members=False) for pair in helpers.items())])


def remove_pages(app, *_):
    shutil.rmtree(Path(app.srcdir) / API, ignore_errors=True)


def write_pages(app):
    if API not in app.config.external_site_map:
        return
    folder = Path(app.srcdir) / API
    folder.mkdir()
    for name, thing in api.public_names().items():
        (folder / f"{name}.rst").write_text(page(name, thing), "utf-8")
    (folder / "helpers.rst").write_text(helpers_page(), "utf-8")


def setup(app):
    # Pages that exist when the table of contents is read would be left out for not being in it.
    app.connect("config-inited", remove_pages, priority=100)
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-process-docstring", expand_docstring)
    app.connect("build-finished", remove_pages)
    return {"parallel_read_safe": True}

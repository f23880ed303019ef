"""The public names that ``api.md`` lists, and all that their pages say of them.

A name's chapter and example are in ``book/_api``. Its parameters come from its docstring, or from
the docstring that this defers to. One that has no description there takes it from ``book/_api``.
"""

import inspect
import pkgutil
import re
import sys
import textwrap
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from transduct.experiments.api import names_in

BOOK = Path(__file__).resolve().parents[1]
ROLE = re.compile(r":(class|func|meth):`~?([\w.]+)`")
DEFERRAL = re.compile(r"As (?:for|in) :class:`~?([\w.]+)`(.*)", re.S)


class Item(NamedTuple):
    """One or more parameters or attributes that share a type and a description."""

    names: tuple
    kind: str
    text: str


@cache
def public_names():
    """Return every public object, by its full name."""
    calls = re.findall(r"show_names\((.*?)\)", (BOOK / "reference/api.md").read_text("utf-8"), re.S)
    paths = re.findall(r'"([\w.]+)"', " ".join(calls))
    return {name: pkgutil.resolve_name(name) for name in names_in(*paths)}


@cache
def notes():
    """Return the tables of all the files in ``book/_api``."""
    files = sorted((BOOK / "_api").glob("*.toml"))
    return {k: v for file in files for k, v in tomllib.loads(file.read_text("utf-8")).items()}


def example(name):
    """Return a name's example as a doctest, complete with its data and its import."""
    module, _, short = name.rpartition(".")
    note = notes()[name]
    data = notes()["data"][note["data"]] if "data" in note else ""
    return f">>> from {module} import {short}\n{data}{note['example']}"


def full_name(thing):
    public = (name for name, other in public_names().items() if other is thing)
    return next(public, None) or f"{thing.__module__}.{thing.__qualname__}"


def docstring(thing):
    """Return a docstring in which each reference has its full name, so that it can be quoted."""

    def qualify(match):
        role, name = match.groups()
        if name.startswith("transduct."):
            target = pkgutil.resolve_name(name)
        else:
            short = {key.rpartition(".")[2]: other for key, other in public_names().items()}
            target = getattr(sys.modules[thing.__module__], name, short.get(name))
        return f":{role}:`~{full_name(target)}`" if callable(target) else match[0]

    return ROLE.sub(qualify, inspect.getdoc(thing) or "")


def sections(thing):
    """Split a docstring at its headings. The opening is under the empty heading."""
    parts = ["", *re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring(thing), flags=re.M)]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def items(section):
    found = re.findall(r"^(\S.*?)(?: : (.*))?$((?:\n(?: .*)?$)*)", section, re.M)
    return [
        Item(tuple(names.replace("*", "").split(", ")), kind, textwrap.dedent(text).strip())
        for names, kind, text in found
    ]


def _lenders(thing):
    """List a class, the classes whose parameters it says that it has, and its parents."""
    named = re.findall(r"those\s+of\s+:class:`~([\w.]+)`", sections(thing)[""])
    parents = [c for c in getattr(thing, "__mro__", ())[1:] if c.__module__.startswith("transduct")]
    return [thing, *(c for n in named for c in _lenders(pkgutil.resolve_name(n))), *parents]


def look_up(thing, heading, name):
    """Find the item that describes a parameter or an attribute, following "As for ..."."""
    for lender in _lenders(thing):
        for item in items(sections(lender).get(heading, "")):
            if name not in item.names:
                continue
            if not (deferral := DEFERRAL.fullmatch(item.text)):
                return item
            original = look_up(pkgutil.resolve_name(deferral[1]), heading, name)
            rest = deferral[2]
            remark = rest[1:].strip() if rest.startswith(".") else item.text
            about = set(re.findall(r"``(\w+)", remark)) & set(item.names)
            if about and name not in about:
                remark = ""
            text = original.text or notes()["shared"].get(name, "")
            return Item(original.names, item.kind or original.kind, f"{text} {remark}".strip())
    return Item((name,), "", "")


def _merged(found):
    """Join the names that were described together, in the order in which they first come."""
    groups = {}
    for name, item in found.items():
        groups.setdefault(item, []).append(name)
    return [item._replace(names=tuple(names)) for item, names in groups.items()]


def parameters(thing, name):
    """Describe each parameter in the signature. A record's fields are its attributes."""
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return []
    fallback = notes()["shared"] | notes().get(name, {}).get("parameters", {})
    found = {}
    for parameter in inspect.signature(thing).parameters:
        if parameter in ("self", "cls") or parameter.startswith("_"):
            continue
        item = look_up(thing, "Parameters", parameter)
        if not item.text and inspect.isclass(thing) and not item.kind:
            item = look_up(thing, "Attributes", parameter)
        if not item.text:
            item = Item((parameter,), item.kind, fallback.get(parameter, ""))
        elif item.text.startswith(("See ", "Capped ")):
            item = item._replace(text=f"{fallback.get(parameter, '')} {item.text}".strip())
        found[parameter] = item
    return _merged(found)


def attributes(thing):
    """Describe the attributes that are not parameters, the inherited ones included."""
    listed = [item for c in _lenders(thing) for item in items(sections(c).get("Attributes", ""))]
    if not listed:
        return []
    given = inspect.signature(thing).parameters
    names = [name for item in listed for name in item.names if name not in given]
    found = {name: look_up(thing, "Attributes", name) for name in names}
    return _merged(
        {
            name: item if item.text else item._replace(text=notes()["shared"].get(name, ""))
            for name, item in found.items()
        }
    )

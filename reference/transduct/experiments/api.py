"""The index of public names that the book's API reference shows."""

import inspect
import pkgutil
import re
import warnings

from transduct.experiments.notebook import say


def names_in(*paths: str) -> list[str]:
    """Expand each module among some dotted paths into its public names, and keep the rest."""
    names = []
    for path in paths:
        thing = pkgutil.resolve_name(path)
        names += [f"{path}.{name}" for name in thing.__all__] if inspect.ismodule(thing) else [path]
    return names


def show_names(*paths: str) -> None:
    """Show a table of public names, each with the first line of its docstring and a link."""
    lines = ["| Name | What it is |", "|---|---|"]
    for name in names_in(*paths):
        with warnings.catch_warnings():  # pooch's progress bar asks for widgets as it is imported
            warnings.filterwarnings("ignore", "IProgress not found")
            thing = pkgutil.resolve_name(name)
        summary = (thing.__doc__ or "").partition("\n")[0] if callable(thing) else "A constant."
        summary = re.sub(r":math:`(.*?)`", r"$\1$", summary)
        summary = re.sub(r":\w+:`(?:~[\w.]*\.)?(.*?)`", r"`\1`", summary)
        link = f'<span id="{name}"></span>[`{name.rpartition(".")[2]}`](api.md#{name})'
        lines.append(f"| {link} | {summary} |")
    say("\n".join(lines))

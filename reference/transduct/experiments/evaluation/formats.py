"""Write a table of text, and the notes under it, in LaTeX or Markdown. Names stay text."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

_LATEX = {sign: "\\" + sign for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # or the line break before it takes it for a length
    "*": "{*}",
    "->": r"$\rightarrow$",
    "±": r"$\pm$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "–": "--",
}
_SPECIAL = re.compile("|".join(map(re.escape, _LATEX)))


def _latex(text: str) -> str:
    return _SPECIAL.sub(lambda found: _LATEX[found[0]], " ".join(text.split()))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_|<\[$&~]", r"\\\g<0>", " ".join(text.replace("->", "→").split()))


def _rows(
    cells: pd.DataFrame, bold: pd.DataFrame, escape: Callable[[str], str], style: str
) -> list[list[str]]:
    """Return the header and the rows, escaped, with the ``bold`` cells put into ``style``."""
    escaped = cells.map(escape)
    body = escaped.mask(bold, escaped.map(style.format))
    rows = [[escape(name), *row] for name, row in body.iterrows()]
    return [["", *map(escape, cells.columns)], *rows]


def as_latex(cells: pd.DataFrame, bold: pd.DataFrame, notes: Sequence[str]) -> str:
    """Return a ``tabular`` and a paragraph of notes. It needs the package booktabs."""
    header, *body = (
        " & ".join(row) + r" \\" for row in _rows(cells, bold, _latex, r"\textbf{{{}}}")
    )
    lines = [rf"\begin{{tabular}}{{l{'r' * cells.shape[1]}}}", r"\toprule", header, r"\midrule"]
    lines += [*body, r"\bottomrule", r"\end{tabular}", r"\par\smallskip"]
    return "\n".join([*lines, rf"{{\footnotesize {_latex(' '.join(notes))}\par}}", ""])


def as_markdown(cells: pd.DataFrame, bold: pd.DataFrame, notes: Sequence[str]) -> str:
    """Return a pipe table and a paragraph of notes."""
    header, *body = (f"| {' | '.join(row)} |" for row in _rows(cells, bold, _markdown, "**{}**"))
    rule = "|:--|" + "--:|" * cells.shape[1]
    return "\n".join([header, rule, *body, "", _markdown(" ".join(notes)), ""])


def as_spreadsheet_text(name: str) -> str:
    """Keep a spreadsheet from taking a name for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name

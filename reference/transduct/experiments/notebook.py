"""What the book's chapters use to show source, tables and sentences, on a page or in JupyterLab."""

import ast
import base64
import html
import inspect
import io
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, Code, Markdown, display
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from transduct._paths import DATA
from transduct.experiments.ledger import known_misses, ledger, number, side_by_side
from transduct.experiments.plots import STYLE


def use_style() -> None:
    """Switch Matplotlib to the book's style."""
    mpl.rcParams.update(STYLE)


def show_source(*objects: Any) -> None:
    """Show the package's real source of functions or classes, with one line of each docstring."""
    display(Code("\n\n".join(map(_short_source, objects)), language="python"))


def _short_source(thing: Any) -> str:
    source = textwrap.dedent(inspect.getsource(getattr(thing, "py_func", thing)))
    lines = source.splitlines(keepends=True)
    nodes = [
        n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef | ast.ClassDef)
    ]
    for node in sorted(nodes, key=lambda n: -n.lineno):
        if docstring := ast.get_docstring(node):
            first = node.body[0]
            summary = re.sub(r":\w+:`~?([^`]*)`", r"\1", docstring.splitlines()[0])
            lines[first.lineno - 1 : first.end_lineno] = [
                f'{" " * first.col_offset}"""{summary}"""\n'
            ]
    return "".join(lines)


def say(text: str) -> None:
    """Show a sentence in Markdown, so that the numbers in it can be computed."""
    display(Markdown(textwrap.dedent(text)))


def show_figure(figure: Figure, alt: str) -> None:
    """Show a figure, sharp enough to enlarge, with ``alt`` for readers who cannot see it."""
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=2 * figure.dpi)
    plt.close(figure)
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    alt, width = " ".join(alt.split()), round(figure.get_figwidth() * figure.dpi)
    image = f'<img src="{source}" alt="{html.escape(alt)}" width="{width}">'
    display({"text/html": image, "text/plain": alt}, raw=True)


def show_matrices(named: Mapping[str, ArrayLike], decimals: int = 3) -> None:
    """Typeset a few small matrices, vectors or numbers side by side, under their names in TeX."""
    equations = []
    for name, value in named.items():
        rounded = np.atleast_2d(np.round(np.asarray(value, float), decimals)) + 0.0  # no -0
        rows = [[np.format_float_positional(entry, trim="-") for entry in row] for row in rounded]
        body = r" \\ ".join(" & ".join(row) for row in rows)
        if np.ndim(value) == 1:
            body = "(" + body.replace(" & ", r",\ ") + ")"
        elif np.ndim(value) == 2:
            body = rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"
        equations.append(f"{name} = {body}")
    say(r"\begin{equation*} " + r", \qquad ".join(equations) + r" \end{equation*}")


def show_table(
    table: pd.DataFrame | Mapping[Any, Any], decimals: int = 1, index: bool = True
) -> None:
    """Show a table, which scrolls sideways if it is wider than the page."""
    markup = pd.DataFrame(table).to_html(
        border=0,
        classes="figures",
        float_format=lambda value: number(value, decimals),
        index=index,
        index_names=False,
        na_rep="",
    )
    markup = markup.replace("-&gt;", "→")
    display(HTML(f'<div class="scroller" style="overflow-x: auto">{markup}</div>'))


def show_parity(name: str, table: str, transpose: bool = False) -> None:
    """Show one published table as "ours (published)", with its runs and its command."""
    rows = ledger(name).query("table == @table")
    if rows.empty:
        raise ValueError(f"The ledger of {name} has no table {table!r}.")
    cells = side_by_side(rows).replace(r"\) ", ")\N{NO-BREAK SPACE}", regex=True)
    show_table(cells.T if transpose else cells)
    runs = " or ".join(map(str, sorted(set(rows["runs"]) - {0})))
    say(
        f"*Ours (published), over {runs} run{'s' * (runs != '1')}; arrows mark a gap of more than "
        f"2 points. Recorded by* `transduct reproduce {name}`."
    )


def show_claims(name: str) -> None:
    """Show the verdicts on a paper's claims in words."""
    rows = ledger(name).query("metric == 'claim'")
    for row in rows.itertuples():
        where = ", ".join(filter(None, (row.task, row.setting)))
        size = f" (mean difference {row.ours:+.2f} over {row.runs} pairs)" if row.runs else ""
        say(f"- *{row.method}* ({where}): **{row.verdict}**{size}. {row.note}")


def _in_words(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def _what_was_missed(rows: pd.DataFrame) -> str:
    """Say in a heading and a sentence which figures differ from the published ones, and how."""
    tasks = rows["task"].str.replace("->", "→").unique()
    where = _in_words(tasks) if len(tasks) <= 4 else f"{len(tasks)} tasks"
    lower, higher = (int((rows["verdict"] == side).sum()) for side in ("below", "above"))
    if lower and higher:
        how = f"lower than published in {lower} of these {len(rows)} cases, and higher in {higher}"
    else:
        cases = f" in these {len(rows)} cases" if len(rows) > 1 else ""
        how = f"{'lower' if lower else 'higher'} than published{cases}"
    return f"**We miss the results for {_in_words(rows['method'])} on {where}.** Ours is {how}."


def show_misses(name: str) -> None:
    """Show each cause of a missed number once, with the rows that it covers."""
    rows = ledger(name).query("verdict in ['above', 'below']")
    known = {key: miss.cause for key, miss in known_misses(name).items()}
    causes = rows["key"].map(known).fillna(rows["note"])
    for cause, group in rows.groupby(causes, sort=False):
        say(f"{_what_was_missed(group)} {cause}")


def timings(name: str) -> pd.DataFrame:
    """Return what the benchmarks recorded: ``"benchmarks"``, ``"sweep"`` or ``"networks"``."""
    return pd.read_csv(DATA / f"{name}.csv")

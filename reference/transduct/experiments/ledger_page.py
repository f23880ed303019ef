"""The ledger as the HTML table that the book's page filters and prints."""

from html import escape
from typing import Any

import pandas as pd

from transduct.experiments.ledger import number
from transduct.experiments.methods import names_for

#: The unit of each metric, where its name does not say it.
UNITS = {
    "accuracy": "% right",
    "balanced accuracy": "% balanced",
    "AUC": "% AUC",
    "rows that agree": "% of rows agree",
    "gain": "points gained",
    "relative gain": "% gained",
    "CPU time": "ms",
    "sign": "win 1, tie 0, loss −1",
    "claim": "mean difference",
}
HEADINGS = ("Paper", "Task", "Method", "Published", "Ours", "Unit", "Verdict", "Cause or note")


def _figure(value: float, metric: str) -> str:
    if metric == "sign":
        return number(value, 0)
    return f"{value:.2g}" if 0 < abs(value) < 0.1 else number(value)


def _cell(text: str, detail: str = "") -> str:
    small = f" <small>{escape(detail)}</small>" if detail else ""
    return f"<td>{escape(text)}{small}</td>".replace("-&gt;", "→")


def _row(row: Any) -> str:
    calibrated = row.calibrated and row.runs > 0
    basis = f"{row.protocol}, {row.tuning}" if row.runs else ""
    cells = [
        _cell(row.paper, row.table),
        _cell(row.task),
        _cell(row.method, row.setting),
        _cell(row.published),
        _cell(_figure(row.ours, row.metric), f"{row.runs} runs" if row.runs > 1 else ""),
        _cell("", UNITS.get(row.metric, row.metric)),
        _cell(f"{row.verdict}, calibrated" if calibrated else row.verdict, basis),
        _cell(row.note),
    ]
    data = {
        "paper": row.paper,
        "verdict": row.verdict,
        "calibrated": "yes" if calibrated else "no",
        "names": " ".join(names_for(f"{row.method} {row.setting}")),
    }
    attributes = " ".join(f'data-{key}="{escape(value)}"' for key, value in data.items())
    return f"<tr {attributes}>{''.join(cells)}</tr>"


def ledger_html(rows: pd.DataFrame) -> str:
    """Return a table of some rows of the ledger, each marked with what the filters read."""
    head = "".join(f"<th>{heading}</th>" for heading in HEADINGS)
    body = "\n".join(map(_row, rows.itertuples()))
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div id="ledger-rows" class="tex2jax_ignore mathjax_ignore">{table}</div>'

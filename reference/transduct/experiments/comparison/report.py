"""A comparison as text for a terminal, and as one web page that needs nothing beside it."""

import base64
import io
import shlex
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import fields
from html import escape

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from transduct.experiments.comparison.estimates import BASELINE, Comparison, Estimate
from transduct.experiments.comparison.figures import plot_estimates, plot_rows, plot_shares
from transduct.experiments.comparison.intervals import effective_size
from transduct.experiments.plots import STYLE
from transduct.files.labels import suspected_mark
from transduct.files.problem import Problem
from transduct.files.workbooks import Sheet

#: With fewer tested rows, the interval of an accuracy near 80% is wider than 15 points.
_ENOUGH_ROWS = 100
_TEXT_WIDTH = 88

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 54rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }}
h1 {{ font-size: 1.5rem; }}
h2 {{ font-size: 1.15rem; margin-top: 2rem; }}
.finding {{ background: #eef5fa; border-left: 4px solid #0072b2; padding: .7rem 1rem; }}
.wide {{ overflow-x: auto; }}
table {{ border-collapse: collapse; width: 100%; font-size: .9rem; overflow-wrap: normal;
        font-variant-numeric: tabular-nums; }}
th, td {{ padding: .35rem .5rem; border-bottom: 1px solid #ddd; text-align: right; }}
td {{ white-space: nowrap; }}
tr > :first-child {{ text-align: left; }}
figure {{ margin: 1.5rem 0; }}
figcaption {{ font-size: .9rem; color: #555; }}
img {{ width: 100%; }}
pre {{ background: #f4f4f4; padding: .7rem 1rem; white-space: pre-wrap; user-select: all; }}
@media (max-width: 40rem) {{
  thead, td:empty {{ display: none; }}
  tr {{ display: flex; flex-wrap: wrap; gap: 0 1rem; padding: .5rem 0;
       border-bottom: 1px solid #ddd; }}
  td {{ padding: 0; border: 0; }}
  td:first-child {{ width: 100%; font-weight: 600; white-space: normal; }}
  td + td::before {{ content: attr(data-name) " "; color: #555; }}
}}
</style>
</head>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"""


def as_table(comparison: Comparison) -> pd.DataFrame:
    """Return the estimates as text, in per cent, with 95% intervals in brackets."""
    return pd.DataFrame([_row(comparison, e) for e in comparison.estimates]).dropna(axis=1)


def _row(comparison: Comparison, estimate: Estimate) -> dict[str, str | None]:
    """Spell an estimate. None stands for a column that this kind of trial does not have."""
    accuracy, gain = ([100 * end for end in ends] for ends in (estimate.accuracy, estimate.gain))
    row = {
        "method": estimate.method,
        "accuracy": "{:.1f} ({:.0f} to {:.0f})".format(*accuracy),
        "gain": "{:+.1f} ({:+.1f} to {:+.1f})".format(*gain),
        "verdict": comparison.verdict(estimate),
        "balanced": f"{100 * estimate.balanced:.1f}",
        "circular": None if estimate.circular is None else f"{100 * estimate.circular:.1f}",
        "differs": None if estimate.differs is None else f"{100 * estimate.differs:.1f}",
        "seconds": f"{estimate.seconds:.1f}",
    }
    if estimate.method == BASELINE:
        row |= {"gain": "", "differs": None if estimate.differs is None else ""}
    if not comparison.trial.informative:
        row |= {"accuracy": "unknown", "gain": None, "balanced": None}
    return row


def _whole_table(comparison: Comparison) -> pd.DataFrame:
    table = as_table(comparison)
    if comparison.trial.informative:
        commonest = _row(comparison, comparison.commonest)
        table.loc[len(table)] = [commonest[column] or "" for column in table]
    return table


def recommendation(comparison: Comparison) -> tuple[str, str]:
    """Say what to do, and give the command that does it, if there is one."""
    choice, commonest = comparison.recommended(), comparison.commonest.accuracy.value
    if not comparison.trial.direct:
        advice = (
            "Label a few dozen rows of the target, and compare again. Until then, use the "
            "default, AutoClassifier, and check its answers."
        )
        return advice, _command(comparison.problem, "AutoClassifier")
    if choice is None:
        advice = (
            f"No method clearly beats always answering the commonest class, which gets "
            f"{commonest:.1%} right. Label more rows, or add columns that bear on the class."
        )
        return advice, ""
    value, low, high = choice.accuracy
    advice = (
        f"Use {choice.method}. It got {value:.1%} of the tested labels right ({low:.0%} to "
        f"{high:.0%}), where always answering the commonest class gets {commonest:.1%}."
    )
    if any(estimate.accuracy.value > value for estimate in comparison.estimates):
        advice += " It is the default, and the lead of the best method may be chance."
    has_command = choice.method in comparison.in_commands
    return advice, _command(comparison.problem, choice.method) if has_command else ""


def _command(problem: Problem, method: str) -> str:
    """Write the command that reads the files in the same way, and labels them with ``method``."""
    words = ["transduct", "label", str(problem.paths[0])]
    if len(problem.paths) == 2:
        words += ["--target", str(problem.paths[1])]
    elif problem.sample_domain is None and not len(problem.wanted):
        words += ["--target", "NEW_ROWS" + problem.paths[0].suffix]
    for field in fields(problem.options):
        option, value = "--" + field.name.replace("_", "-"), getattr(problem.options, field.name)
        if value is True:
            words.append(option)
        elif value and value != field.default:
            for each in [value] if isinstance(value, str) else value:
                words += [f"{option}={each}"] if each.startswith("-") else [option, each]
    if problem.sample_domain is not None and not len(problem.wanted):
        words.append("--hide-target-labels")
    last = problem.paths[-1]
    suffix = ".xlsx" if isinstance(problem.last.layout, Sheet) else last.suffix
    suffix = ".csv" if last.is_dir() else suffix
    return shlex.join([*words, "--method", method, "-o", f"{last.stem}_labelled{suffix}"])


def finding(comparison: Comparison) -> str:
    """Say how far the comparison can be trusted, and which differences are clear."""
    if not comparison.trial.direct:
        return "Trust: low. Without target labels, no method can be shown to help or to hurt."
    n = round(effective_size(comparison.trial.weights))
    if n >= _ENOUGH_ROWS and comparison.recommended() is None:
        return f"Trust: none of these methods, on the evidence of {n:,} tested labels."
    trust = "good" if n >= _ENOUGH_ROWS else "rough"
    verdicts = {
        verdict: [e.method for e in comparison.estimates if comparison.verdict(e) == verdict]
        for verdict in ("better", "worse")
    }
    claims = [f"Clearly {v} than {BASELINE}: {', '.join(m)}." for v, m in verdicts.items() if m]
    none = f"No method is clearly better or worse than {BASELINE}."
    return " ".join([f"Trust: {trust}, from {n:,} tested labels.", *(claims or [none])])


def _doubt(problem: Problem) -> str:
    """Ask whether a class is the mark of unlabelled rows, if no row has any other mark."""
    hint = suspected_mark(problem.written) if not len(problem.wanted) else ""
    return f"Every label was tested as a class. {hint}" if hint else ""


def cautions(comparison: Comparison) -> list[str]:
    """Say what the columns mean and what they take for granted."""
    columns = (
        f"Figures are per cent, with 95% intervals in brackets. Gain is over {BASELINE}, which "
        "uses the labelled rows alone. Balanced is the mean of the classes' accuracies."
    )
    if not comparison.trial.informative:
        columns = "Figures are per cent."
    if len(comparison.trial.rows):
        columns += (
            f" Differs is the share of the rows to label where a method and {BASELINE} disagree: "
            "its true gain or loss on them cannot be larger."
        )
    return [
        *comparison.trial.explain(),
        columns,
        "No method's parameters were tuned here. The best of several estimates flatters its "
        "method, and each interval holds for one comparison, not for all at once.",
    ]


def _data_notes(problem: Problem) -> list[str]:
    if not problem.scaling:
        return problem.notes
    exception = "" if problem.X is problem.X_scaled else ", except for AutoClassifier"
    return [*problem.notes, f"The number columns were {problem.scaling}{exception}."]


def as_text(comparison: Comparison) -> str:
    """Return the recommendation, the table, what was read and the cautions."""
    advice, command = recommendation(comparison)
    blocks = [
        textwrap.fill(_doubt(comparison.problem), _TEXT_WIDTH),
        textwrap.fill(advice, _TEXT_WIDTH),
        textwrap.indent(command, "  "),
        _whole_table(comparison).to_string(index=False),
        textwrap.fill(finding(comparison), _TEXT_WIDTH),
        "\n".join(_data_notes(comparison.problem)),
        *(textwrap.fill(text, _TEXT_WIDTH) for text in [*comparison.notes, *cautions(comparison)]),
    ]
    return "\n\n".join(filter(None, blocks))


def as_html(comparison: Comparison) -> str:
    """Return the page. It has no script, and everything of the user's is escaped."""
    advice, command = recommendation(comparison)
    parts = [f'<p class="finding">{escape(f"{_doubt(comparison.problem)} {advice}".strip())}</p>']
    if command:
        parts.append(f"<pre>{escape(command)}</pre>")
    parts += [
        _html_table(_whole_table(comparison)),
        f"<p>{escape(finding(comparison))}</p>",
        _bullets(comparison.notes),
    ]
    if comparison.trial.informative:
        caption = (
            "Each estimate with its 95% interval. A gain whose line crosses zero may be chance."
        )
        parts.append(_figure(plot_estimates, comparison, caption))
    parts.append("<h2>How far to trust this</h2>")
    parts += [f"<p>{escape(caution)}</p>" for caution in cautions(comparison)]
    if len(comparison.trial.rows):
        caption = (
            "The classes among the given labels, and among each method's labels for the rows to "
            "label. Suspect a method whose shares are far from what you expect there."
        )
        parts += ["<h2>What each method answers</h2>", _figure(plot_shares, comparison, caption)]
    caption = "A sample of the rows on two principal components, with the labels that were given."
    parts += [
        "<h2>The data</h2>",
        _bullets(_data_notes(comparison.problem)),
        _figure(plot_rows, comparison, caption),
    ]
    title = escape(f"Methods compared on {comparison.problem.last.path.name}")
    return _PAGE.format(title=title, body="\n".join(parts))


def _html_table(table: pd.DataFrame) -> str:
    """Give each cell its column's name, which a phone shows in place of the header."""
    head = "".join(f"<th>{name}</th>" for name in table)
    rows = (
        "".join(f'<td data-name="{name}">{escape(cell)}</td>' for name, cell in row.items())
        for row in table.to_dict("records")
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead>{body}</table></div>'


def _bullets(lines: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>" if lines else ""


def _figure(
    plot: Callable[[Comparison, bool], Figure], comparison: Comparison, caption: str
) -> str:
    """Embed a plot twice, for a page and for a phone."""
    # The browser draws the text, so a class's name may be in any script, and $ is not TeX.
    style = STYLE.copy()
    style |= {"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "transduct"}
    sources = []
    for narrow in (False, True):
        picture = io.BytesIO()
        with mpl.rc_context(style), warnings.catch_warnings(action="ignore"):
            plot(comparison, narrow).savefig(picture, format="svg", metadata={"Date": None})
        sources.append("data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode())
    caption = escape(caption)
    return (
        f'<figure><picture><source media="(max-width: 30rem)" srcset="{sources[1]}">'
        f'<img src="{sources[0]}" alt="{caption}"></picture>'
        f"<figcaption>{caption}</figcaption></figure>"
    )

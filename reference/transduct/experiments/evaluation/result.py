"""What ``evaluate`` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from transduct.experiments.evaluation import formats, statistics

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The scores of your methods and of the recorded ones, with their tables, tests and plots.

    Printing it shows the table and the tests. Published figures never enter a rank or a test.

    Attributes
    ----------
    protocol : str
    tasks, methods, recorded : list of str
        The tasks that were run, your methods, and the recorded ones.
    notes : list of str
        How your methods were fitted, and what failed or was left out. They stand under the tables.
    failures : DataFrame
        The task, method, seed and error of each run that failed.
    """

    protocol: str
    tasks: list[str]
    methods: list[str]
    recorded: list[str]
    runs: list[dict[str, Any]]
    swept: list[dict[str, Any]]
    published: pd.DataFrame
    on_test_labels: list[str]
    notes: list[str]
    failures: pd.DataFrame

    def frame(self) -> pd.DataFrame:
        """Return a row for each run: task, method, seed, score, seconds and other measures."""
        first = ["task", "method", "seed", "score", "seconds"]
        runs = pd.DataFrame(self.runs)
        return runs.reindex(columns=list(dict.fromkeys([*first, *runs])))

    def _by_task(self, of: str, summary: str) -> pd.DataFrame:
        cells = self.frame().groupby(["task", "method"])[of].agg(summary).unstack()
        return cells.reindex(index=self.tasks, columns=self.methods + self.recorded).astype(float)

    def table(self, of: str = "score", published: bool = False) -> pd.DataFrame:
        """Return the means, with a row for each task and a column for each method.

        ``of`` names another column of :meth:`frame`. ``published`` adds the printed figures.
        """
        means = self._by_task(of, "mean")
        if not published:
            return means
        return means.join(self.published.astype(float).add_suffix(", published"))

    def deviations(self, of: str = "score") -> pd.DataFrame:
        """Return the standard deviations over the seeds, laid out as :meth:`table`."""
        return self._by_task(of, "std")

    def _comparable(self) -> pd.DataFrame:
        """Return the means on the tasks that all your methods finished, for all who have them."""
        means = self.table().dropna(axis=1, how="all")
        means = means.dropna(subset=[name for name in self.methods if name in means])
        return means.dropna(axis=1)

    def ranks(self) -> pd.Series:
        """Return each method's mean rank over the tasks, from the best."""
        return statistics.mean_ranks(self._comparable())

    def friedman(self) -> statistics.Friedman:
        """Return the statistic and the p-value of Friedman's test that all methods rank alike."""
        return statistics.friedman(self._comparable())

    def tests(self, method: str | None = None) -> pd.DataFrame:
        """Set a method, by default your first, against each of the others over the tasks.

        The columns are its mean lead, its wins, ties and losses, the p-value of Wilcoxon's
        signed-rank test, and that p-value after Holm's correction for the number of rivals.
        """
        scores, method = self._comparable(), method or self.methods[0]
        if method not in scores or scores.empty:
            raise ValueError(f"{method!r} has no scores to compare. See failures and notes.")
        return statistics.against_the_rest(scores, method)

    def sensitivity(self, parameter: str) -> pd.DataFrame:
        """Return each method's mean score over the tasks, at each of a parameter's values."""
        runs = [run for run in self.swept if run["parameter"] == parameter]
        if not runs:
            raise ValueError(
                f"No grid had {parameter!r}. Call evaluate with grid={{name: values}}."
            )
        means = pd.DataFrame(runs).pivot_table("score", ["method", "place"], "task", sort=False)
        values = {run["place"]: run["value"] for run in runs}
        table = means.mean(axis=1, skipna=False).unstack().sort_index(axis=1)
        return table.set_axis(
            pd.Index([values[p] for p in table], dtype=object, name=parameter, tupleize_cols=False),
            axis=1,
        )

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the critical-difference diagram of Nemenyi's test at 5%, and return its figure."""
        from transduct.experiments.evaluation.diagrams import plot_ranks

        scores = self._comparable()
        n_tasks, n_methods = scores.shape
        if n_methods < 2 or not n_tasks:
            raise ValueError("A diagram of ranks needs two methods with scores on the same tasks.")
        ax = ax or _axes(1, (7.5, 1.4 + 0.16 * n_methods))[0]
        gap = statistics.critical_difference(n_methods, n_tasks)
        plot_ranks(ax, statistics.mean_ranks(scores), gap, self.methods)
        return ax.figure  # type: ignore[return-value]

    def plot_sensitivity(self) -> "Figure":
        """Plot the mean score against each parameter of the grid, and return the figure."""
        from transduct.experiments.evaluation.diagrams import plot_sweep

        parameters = list(dict.fromkeys(run["parameter"] for run in self.swept))
        if not parameters:
            raise ValueError("There is no sweep to plot. Call evaluate with grid={name: values}.")
        axes = _axes(len(parameters), (1 + 3.3 * len(parameters), 2.8))
        for ax, parameter in zip(axes, parameters, strict=True):
            plot_sweep(ax, parameter, self.sensitivity(parameter))
        return axes[0].figure

    def _layout(
        self, decimals: int, deviations: bool
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
        """Return the table as text with a row for each method, its best cells, and its notes."""
        means, spread = self.table().T, self.deviations().T
        if len(self.tasks) > 1:
            means["mean"] = means.mean(axis=1, skipna=False)
        cells = means.map(lambda value: "–" if pd.isna(value) else f"{value:.{decimals}f}")
        best = means.round(statistics.DECIMALS).pipe(lambda rounded: rounded == rounded.max())
        notes = list(self.notes)
        if deviations and spread.notna().any(axis=None):
            cells[self.tasks] += spread.map(lambda s: "" if pd.isna(s) else f" ± {s:.{decimals}f}")
            notes.insert(0, "Mean ± standard deviation over the seeds.")
        cells["rank"] = self.ranks().map("{:.2f}".format)
        if not self.published.empty:
            printed = self.published.T.add_suffix(" †", axis=0)
            mean = printed.astype(float).mean(axis=1, skipna=False).dropna()
            printed["mean"] = mean.map(f"{{:.{decimals}f}}".format)
            cells = pd.concat([cells, printed.reindex(columns=cells.columns)])
            notes.append("† Published figures, as printed. They enter no rank and no test.")
        if (n_ranked := len(self._comparable())) < len(self.tasks):
            notes.append(f"Ranks and tests use the {n_ranked} task(s) on which no method failed.")
        best = best.reindex(index=cells.index, columns=cells.columns, fill_value=False)
        marks = {name: f"{name} ‡" for name in self.on_test_labels}
        if marks:
            notes.append("‡ Parameters chosen on test labels, so these scores are too high.")
        return cells.fillna("–").rename(marks), best.rename(marks), notes

    def _write(self, form: Any, path: Any, decimals: int, deviations: bool, transpose: bool) -> str:
        cells, best, notes = self._layout(decimals, deviations)
        return _saved(form(cells.T, best.T, notes) if transpose else form(cells, best, notes), path)

    def to_latex(
        self,
        path: str | Path | None = None,
        *,
        decimals: int = 2,
        deviations: bool = True,
        transpose: bool = False,
    ) -> str:
        """Return a booktabs table with its notes, and write it to ``path`` if that is given.

        It has a row for each method or, with ``transpose``, for each task. The best mean is bold.
        """
        return self._write(formats.as_latex, path, decimals, deviations, transpose)

    def to_markdown(
        self,
        path: str | Path | None = None,
        *,
        decimals: int = 2,
        deviations: bool = True,
        transpose: bool = False,
    ) -> str:
        """Return the table of :meth:`to_latex` in Markdown."""
        return self._write(formats.as_markdown, path, decimals, deviations, transpose)

    def to_csv(self, path: str | Path | None = None) -> str:
        """Return :meth:`table` as CSV. The header marks published and test-tuned columns."""
        marks = {name: f"{name}, chosen on test labels" for name in self.on_test_labels}
        table = self.table(published=True).rename(columns=marks)
        table = table.rename(index=formats.as_spreadsheet_text, columns=formats.as_spreadsheet_text)
        return _saved(table.to_csv(lineterminator="\n"), path)

    def __repr__(self) -> str:
        cells, _, notes = self._layout(2, deviations=False)
        parts = [
            self.protocol,
            cells.rename_axis(index=None, columns=None).to_string(line_width=120),
            "\n".join(notes),
        ]
        scores = self._comparable()
        if len(scores) > 1 and scores.shape[1] > 1:
            if scores.shape[1] > 2:
                parts.append(
                    f"Friedman test over {len(scores)} tasks: p = {self.friedman().pvalue:.2g}"
                )
            for name in (name for name in self.methods if name in scores):
                looks = {"lead": "{:+.2f}".format, "p": "{:.2g}".format, "Holm p": "{:.2g}".format}
                tests = self.tests(name).to_string(formatters=looks, index_names=False)
                parts.append(f"{name} against each rival, by Wilcoxon's signed-rank test:\n{tests}")
        return "\n\n".join(filter(None, parts))


def _axes(count: int, size: tuple[float, float]) -> Any:
    """Return axes on a figure that shows itself in a notebook, as any of pyplot's does."""
    import matplotlib.pyplot as plt

    return plt.subplots(1, count, figsize=size, layout="constrained", squeeze=False)[1][0]


def _saved(text: str, path: str | Path | None) -> str:
    if path is not None:
        from transduct.files.formats import whole_file

        with whole_file(Path(path)) as draft:
            draft.write_text(text, encoding="utf-8")
    return text

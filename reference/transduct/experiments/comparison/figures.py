"""The plots of a comparison."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from transduct._types import Array
from transduct.experiments.comparison.estimates import BASELINE, COMMONEST, Comparison
from transduct.experiments.plots import BLUE, COLORS, GREY, series
from transduct.files.cells import quote
from transduct.scale.memory import dense

_MOST_CLASSES = 7  # that get a colour of their own
_MOST_POINTS, _MOST_COLUMNS = 1000, 2000  # enough for a picture
_PAGE_INCHES, _PHONE_INCHES = 7.5, 3.7


def _figure(height: float, narrow: bool) -> Figure:
    return Figure(figsize=(_PHONE_INCHES if narrow else _PAGE_INCHES, height))


def _add_legend(figure: Figure, narrow: bool) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if narrow:
        figure.legend(handles, labels, loc="outside lower center", ncols=2)
    else:
        figure.legend(handles, labels, loc="outside right upper")


def plot_estimates(comparison: Comparison, narrow: bool = False) -> Figure:
    """Draw each method's accuracy and its gain over the baseline, with their intervals."""
    estimates = [*comparison.estimates, comparison.commonest]
    n_rows, n_columns = (2, 1) if narrow else (1, 2)
    figure = _figure(n_rows * (0.7 + 0.3 * len(estimates)), narrow)
    left, right = figure.subplots(n_rows, n_columns, sharey=True, gridspec_kw={"wspace": 0.08})
    for i, estimate in enumerate(estimates):
        is_baseline = estimate.method in (BASELINE, COMMONEST)
        panels = [(left, estimate.accuracy)]
        if not is_baseline:
            panels.append((right, estimate.gain))
        for ax, interval in panels:
            value, *ends = 100 * np.array(interval)
            ax.plot(ends, [i, i], color=GREY if is_baseline else BLUE)
            ax.plot(value, i, "o", color=GREY if is_baseline else BLUE)
    right.axvline(0, color=GREY, linewidth=1)
    where = "" if comparison.trial.direct else " on weighted source rows"
    left.set(xlabel=f"accuracy{where} (%)", ylim=(len(estimates) - 0.5, -0.5))
    left.set_yticks(range(len(estimates)), [estimate.method for estimate in estimates])
    right.set(xlabel=f"gain over {BASELINE} (points)")
    return figure


def _commonest(comparison: Comparison) -> list[str]:
    counts = Counter(filter(None, comparison.trial.y))
    return [name for name, _ in counts.most_common(_MOST_CLASSES)]


def plot_shares(comparison: Comparison, narrow: bool = False) -> Figure:
    """Draw the classes' shares among the given labels and among each method's answers."""
    given = comparison.trial.y[comparison.trial.y.astype(bool)]
    bars = {"given labels": given} | {e.method: e.answers for e in comparison.estimates}
    figure = _figure(max(0.9 + 0.32 * len(bars), 2.8 if narrow else 2.0), narrow)
    ax, start = figure.subplots(), np.zeros(len(bars))
    for name, color in zip(_commonest(comparison), COLORS, strict=False):
        shares = np.array([100 * np.mean(labels == name) for labels in bars.values()])
        ax.barh(list(bars), shares, left=start, color=color, edgecolor="w", label=quote(name))
        start += shares
    if (start < 99.99).any():
        ax.barh(list(bars), 100 - start, left=start, color="0.85", edgecolor="w", label="others")
    ax.set(xlabel="share of rows (%)", xlim=(0, 100))
    ax.invert_yaxis()
    _add_legend(figure, narrow)
    return figure


def plot_rows(comparison: Comparison, narrow: bool = False) -> Figure:
    """Draw a sample of each file's rows on the first two principal components of them all."""
    trial, rng = comparison.trial, np.random.default_rng(0)
    domain = np.ones(len(trial.y)) if trial.domain is None else trial.domain
    samples = []
    for value in np.unique(domain)[::-1]:
        labeled = trial.y.astype(bool)
        kinds = [np.flatnonzero((domain == value) & mask) for mask in (labeled, ~labeled)]
        samples.append(np.concatenate([rng.permutation(k)[: _MOST_POINTS // 2] for k in kinds]))
    points = np.split(
        _two_components(trial.problem.X_scaled[np.concatenate(samples)]), [len(samples[0])]
    )

    figure = _figure(3.3, narrow)
    axes = figure.subplots(1, len(samples), sharex=True, sharey=True, squeeze=False)[0]
    titles = ["source", "target"] if len(samples) == 2 else [""]
    for ax, rows, Z, title in zip(axes, samples, points, titles, strict=False):
        y, classes = trial.y[rows], _commonest(comparison)
        rest = np.array([label not in classes for label in y])
        other = "unlabelled or others" if y[rest].astype(bool).any() else "unlabelled"
        ax.scatter(*Z[rest].T, s=7, color="0.7", linewidths=0, label=other)
        for i, name in enumerate(classes):
            ax.scatter(*Z[y == name].T, s=16, linewidths=0, label=quote(name), **series(i))
        ax.set(title=title, xticks=[], yticks=[])
    _add_legend(figure, narrow)
    return figure


def _two_components(X: Array) -> Array:
    used = np.argsort(-dense(abs(X).sum(axis=0)).ravel())[:_MOST_COLUMNS]
    Z = PCA(min(2, len(used)), random_state=0).fit_transform(dense(X[:, used]))
    return np.pad(Z, ((0, 0), (0, 2 - Z.shape[1])))

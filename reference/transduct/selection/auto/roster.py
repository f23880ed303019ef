"""Which candidates compete: that depends on the number of labels and on the kind of columns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from transduct._types import Array, Matrix
from transduct.selection.auto import kernel_models as kernels
from transduct.selection.auto import library_models as library
from transduct.selection.auto.candidates import Candidate, Scorer, keep
from transduct.selection.auto.views import (
    MOST_NARROW,
    View,
    column_views,
    component_views,
    in_like_units,
    rank_view,
)

#: From this many labels, boosting is often the best model of a table and worth its five folds.
_FEWEST_FOR_BOOSTING = 1000
#: It grows trees for each class, and their leaves hold 20 rows, so it needs this many to a class.
_FEWEST_IN_BOOSTED_CLASS = 50


def views_of(X: Matrix, n_text: int) -> tuple[list[View], list[View]]:
    """Return the views of the ordinary columns, and of the last ``n_text``, which are text."""
    first_text = X.shape[1] - n_text
    if not n_text:
        return column_views(X), []
    text = View("text", columns=slice(first_text, None))
    if not first_text:
        return [], [View("text")]
    return column_views(X, slice(first_text)), [text, View("text and columns")]


def few_label_candidates(
    views: list[View], texts: list[View], X: Matrix, y: Array, use_unlabeled: bool, use_trees: bool
) -> Iterator[Candidate]:
    """Validate each candidate on all labelled rows of ``X``, by leaving rows out in turn."""
    if views:
        yield from _on_distances(views, X, y)
    if views and use_trees:
        yield from _on_single_columns(views, X, y)
    for view in texts:
        yield from kernels.svms(view, X, y, (1, 10))
        steady, *others = kernels.ridges(view, X, y, ((0, 0.3), (0, 0.03), (0, 3), (1, 0.1)))
        yield from (replace(steady, steady=True), *others)
    for view in views[:2] + texts if use_unlabeled else ():
        reduced = component_views(view, X, (2, 6, 24))
        for few in reduced:
            yield from kernels.ridges(few, X, y, ((1, 0.5),))
        yield kernels.graph_ridge(reduced[2] if len(reduced) == 3 else view, X, y)


def _on_distances(views: list[View], X: Matrix, y: Array) -> Iterator[Candidate]:
    """The settings of a ridge are a multiple of the usual gamma (0 is linear) and a penalty."""
    raw, standardized, roots = views
    yield from kernels.svms(raw, X, y, (1,))
    yield from kernels.svms(standardized, X, y, (1, 10))
    like_units = in_like_units(raw(X))
    yield kernels.nearest_row(raw if like_units else standardized, X, y)
    on_raw, *others = kernels.ridges(raw, X, y, ((0, 0.003), (0.3, 0.03), (1, 0.1)))
    yield from (replace(on_raw, steady=like_units), *others)
    yield from kernels.ridges(
        standardized, X, y, ((0, 1), (0.3, 0.03), (0.3, 0.3), (1, 0.1), (4, 0.3))
    )
    on_roots, *others = kernels.ridges(roots, X, y, ((0, 0.1), (0.3, 0.03), (1, 0.1)))
    yield from (replace(on_roots, steady=True), *others)


def _on_single_columns(views: list[View], X: Matrix, y: Array) -> Iterator[Candidate]:
    """These models can single out the few columns that decide, as a distance cannot."""
    raw, standardized, _ = views
    labeled, narrow = (X[y >= 0], y[y >= 0]), _is_narrow(views, X)
    for name, model in library.forest_models(narrow).items():
        yield library.forest(name, model, standardized, *labeled)
    if not narrow:
        return
    settings = (0.2, 0.03), (0.2, 0.003), (1, 0.3)
    additive, *others = kernels.rank_ridges(rank_view(raw, X), X, y, settings)
    yield from (replace(additive, steady=True), *others)
    for C in (1, 30):
        model, name = LogisticRegression(C=C), f"logistic regression (C = {C})"
        candidate = library.cross_validated("logistic", name, model, standardized, *labeled)
        yield replace(candidate, steady=C == 1)
    if len(labeled[1]) >= max(_FEWEST_FOR_BOOSTING, _FEWEST_IN_BOOSTED_CLASS * (y.max() + 1)):
        yield library.cross_validated(
            "boosting", "boosting", _boosting(len(labeled[1])), raw, *labeled
        )


def many_label_candidates(
    views: list[View], texts: list[View], X: Matrix, y: Array, tested: Matrix
) -> Iterator[Candidate]:
    """Train on ``X, y`` the models that need no whole kernel, and score the ``tested`` rows."""
    fits = _linear_time_models(views, texts, X)
    for view in views + texts:
        for factor, C in ((1, 1), (1, 10), (3, 3)):
            fits[kernels.svm_names(view, factor, C)] = partial(kernels.fit_svm, view, factor, C)
    for name, model in library.forest_models(_is_narrow(views, X)).items() if views else ():
        fits["forest", name] = partial(library.fit_model, model, views[1])
    for (kind, name), fit in fits.items():
        yield Candidate(kind, name, fit(X, y)(tested), fit)


def very_many_label_candidates(
    views: list[View], texts: list[View], X: Matrix, y: Array, tested: Matrix
) -> Iterator[Candidate]:
    """Train, once and for all, only models whose time is in proportion to the rows."""
    fits = _linear_time_models(views, texts, X)
    if views and not sparse.issparse(views[1](X[:1])):
        network = MLPClassifier((128,), learning_rate_init=0.005, max_iter=30, random_state=0)
        fits["network", "a neural network"] = partial(library.fit_model, network, views[1])
    for (kind, name), fit in fits.items():
        scorer = fit(X, y)
        yield Candidate(kind, name, scorer(tested), partial(keep, scorer))


def _linear_time_models(
    views: list[View], texts: list[View], X: Matrix
) -> dict[tuple[str, str], Callable[[Matrix, Array], Scorer]]:
    """Return how to fit logistic regression and boosting, under each one's kind and name."""
    fits: dict[tuple[str, str], Callable[[Matrix, Array], Scorer]] = {}
    for view in views[1:2] + texts:
        model, name = LogisticRegression(C=10), f"logistic regression on {view.name}"
        fits["logistic", name] = partial(library.fit_model, model, view)
    if _is_narrow(views, X):
        fits["boosting", "boosting"] = partial(library.fit_model, _boosting(X.shape[0]), views[0])
    return fits


def _is_narrow(views: list[View], X: Matrix) -> bool:
    return bool(views) and views[0](X[:1]).shape[1] <= MOST_NARROW


def _boosting(n_rows: int) -> HistGradientBoostingClassifier:
    """More rows can fill larger trees. Early stopping would take rows that a rare class needs."""
    return HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=80,
        max_leaf_nodes=int(np.clip(n_rows // 200, 8, 31)),
        l2_regularization=1,
        early_stopping=False,
        random_state=0,
    )

"""Which candidates compete: that depends on the number of labels and on the kind of columns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from transduct._types import Array, Matrix
from transduct.selection.auto import kernel_models as kernels
from transduct.selection.auto import library_models as library
from transduct.selection.auto.candidates import Candidate, Scorer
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
#: An SVM's time grows as the square of its rows, so it learns from this many at most.
_MOST_FOR_SVM = 20_000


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
    labeled, narrow = (X[y >= 0], y[y >= 0]), raw(X[:1]).shape[1] <= MOST_NARROW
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
    if len(labeled[1]) >= _FEWEST_FOR_BOOSTING:
        yield library.cross_validated("boosting", "boosting", _boosting(), raw, *labeled)


def many_label_candidates(
    views: list[View], texts: list[View], X: Matrix, y: Array, tested: Matrix
) -> Iterator[Candidate]:
    """Train on ``X, y`` the models that need no whole kernel, and score the ``tested`` rows."""
    fits: dict[tuple[str, str], Callable[[Matrix, Array], Scorer]] = {}
    for view in views + texts:
        for factor, C in ((1, 1), (1, 10), (3, 3)):
            fits[kernels.svm_names(view, factor, C)] = partial(_svm_on_first_rows, view, factor, C)
    for view in views[1:2] + texts:
        model, name = LogisticRegression(C=10), f"logistic regression on {view.name}"
        fits["logistic", name] = partial(library.fit_model, model, view)
    if views:
        Z = views[0](X)
        for name, model in library.forest_models(Z.shape[1] <= MOST_NARROW).items():
            fits["forest", name] = partial(library.fit_model, model, views[1])
        if not sparse.issparse(Z) and Z.shape[1] <= MOST_NARROW:
            fits["boosting", "boosting"] = partial(library.fit_model, _boosting(), views[0])
    for (kind, name), fit in fits.items():
        yield Candidate(kind, name, fit(X, y)(tested), fit)


def _boosting() -> HistGradientBoostingClassifier:
    # Early stopping would hold out a tenth of each class, which a rare class cannot spare.
    return HistGradientBoostingClassifier(early_stopping=False, l2_regularization=1, random_state=0)


def _svm_on_first_rows(view: View, factor: float, C: float, X: Matrix, y: Array) -> Scorer:
    """The rows come shuffled, with every class at the front, so the first are a sample."""
    rows = np.arange(min(len(y), _MOST_FOR_SVM))
    return kernels.fit_svm(view, factor, C, X[rows], y[rows])

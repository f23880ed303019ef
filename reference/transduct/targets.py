"""Several target domains. Each may be shifted its own way, so each gets a model of its own."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags, indexable

from transduct._types import Array
from transduct._warn import warn
from transduct.inputs import LabelWarning, is_unlabeled, read_labels
from transduct.scale.search import search_neighbors

#: Fewer rows than this say too little about a domain for a method to adapt to it alone.
FEWEST_ROWS = 10
#: The arguments of ``fit`` that have an entry for each row.
_BY_ROW = ("X", "y", "sample_weight", "pseudo_labels")


def fit_targets_apart(model: Any, *args: Any, **kwargs: Any) -> None:
    """Given a ``model`` fitted with these arguments, relabel each target by a fit of its own.

    That fit sees the source rows and the one target. It counts the labelled rows of the other
    targets as source rows, so that no label, and no class, is lost.
    """
    given = signature(model.fit).bind(*args, **kwargs).arguments
    domain = np.asarray(given.pop("sample_domain"))
    names, sizes = np.unique(domain, return_counts=True)
    targets = names[names < 0]
    apart = names[(names < 0) & (sizes >= FEWEST_ROWS)]
    if get_tags(model).input_tags.pairwise:
        apart = apart[:0]
    _warn_of_pooling(model, n_sources=len(names) - len(targets), targets=targets, apart=apart)
    if len(targets) < 2 or not len(apart):
        return

    labeled = ~is_unlabeled(read_labels(given["y"]), model.unlabeled_)
    for name in apart.tolist():
        rows = np.flatnonzero((domain >= 0) | (domain == name) | labeled)
        own = domain[rows] == name
        arguments = {k: _take(v, rows) if k in _BY_ROW else v for k, v in given.items()}
        single = clone(model).set_params(unlabeled=model.unlabeled_)
        model.target_models_[name] = single.fit(**arguments, sample_domain=np.where(own, -1, 1))
        for result in ("fitted_scores_", "fitted_labels_", "transduction_", "label_distributions_"):
            if hasattr(model, result):
                getattr(model, result)[rows[own]] = getattr(single, result)[own]
    seen = np.flatnonzero(domain < 0)
    model._target_rows = model._read_queries(_take(given["X"], seen), None)[0]
    model._target_names = domain[seen]


def apply_by_target(model: Any, method: str, X: Any, sample_domain: Any, pooled: Array) -> Array:
    """Overwrite the ``pooled`` output of ``method`` on the rows of targets that have a model.

    A target row whose domain is not named, or is new, joins that of the nearest target row.
    """
    if not model.target_models_:
        return pooled
    domain = np.full(len(pooled), -np.inf if sample_domain is None else sample_domain, dtype=float)
    unnamed = np.flatnonzero((domain < 0) & ~np.isin(domain, model._target_names))
    if len(unnamed):
        queries = model._read_queries(_take(X, unnamed), None)[0]
        nearest = search_neighbors(queries, 1, among=model._target_rows)[0][:, 0]
        domain[unnamed] = model._target_names[nearest]
    for name, single in model.target_models_.items():
        if len(rows := np.flatnonzero(domain == name)):
            pooled[rows] = getattr(single, method)(_take(X, rows))
    return pooled


def _take(values: Any, rows: Array) -> Any:
    return None if values is None else _safe_indexing(indexable(values)[0], rows)


def _warn_of_pooling(model: Any, n_sources: int, targets: Array, apart: Array) -> None:
    name = type(model).__name__
    if n_sources > 1:
        warn(
            f"{name} pools its {n_sources} source domains. Give all source rows one "
            "sample_domain to confirm that.",
            LabelWarning,
        )
    if len(targets) > max(len(apart), 1):
        warn(
            f"{name} labels {len(targets) - len(apart)} of its {len(targets)} target domains by a "
            f"fit on the pooled targets. A fit of its own needs {FEWEST_ROWS} rows of a target, "
            "and a kernel that is not precomputed.",
            LabelWarning,
        )

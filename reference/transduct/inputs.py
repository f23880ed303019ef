"""The one place where ``X``, ``y`` and ``sample_domain`` are read and checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import column_or_1d, validate_data

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.scale.memory import dense

#: Squares of larger features overflow.
_LARGEST_FEATURE = 1e150


class LabelWarning(UserWarning):
    """The labels can be read in more than one way, or leave the method nothing to use."""


@dataclass(frozen=True)
class TrainingSet:
    """What ``fit`` was given, in the caller's row order.

    Attributes
    ----------
    X : array or sparse matrix of shape (n, d)
        In double precision. It may share memory with the caller's, so never write to it.
    y : ndarray of shape (n,)
        Each row's position in ``classes``, or -1 if it is unlabelled.
    classes : ndarray
        The caller's labels, sorted.
    target : ndarray of bool, shape (n,)
        Which rows come from the target domain.
    marker : object
        The value that marks an unlabelled row, besides a missing value.
    """

    X: Matrix
    y: Array
    classes: Array
    target: Array
    marker: Any

    @property
    def labeled(self) -> Array:
        return self.y >= 0

    @property
    def source(self) -> Array:
        return ~self.target

    @property
    def n_classes(self) -> int:
        return len(self.classes)


def read_training_set(
    estimator: BaseEstimator, X: Matrix, y: Any, sample_domain: Any
) -> TrainingSet:
    """Check the arguments of ``fit`` against ``X``, which :func:`read_features` has returned."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    labels = read_labels(y, X.shape[0])
    marker = choose_marker(labels, estimator.unlabeled, announce=True)
    unlabeled = is_unlabeled(labels, marker)
    classes, codes = encode_labels(labels, unlabeled)
    target = unlabeled if sample_domain is None else read_domains(sample_domain, X.shape[0])
    return TrainingSet(X, codes, classes, target, marker)


def read_features(estimator: BaseEstimator, X: Any, keep_sparse: bool, reset: bool) -> Matrix:
    """Return ``X`` in double precision. Unless ``reset``, its columns must be those of ``fit``."""
    X = validate_data(
        estimator,
        X,
        reset=reset,
        accept_sparse="csr",
        dtype=np.float64,
        order="C",
        ensure_all_finite=False,
    )
    return check_features(X, keep_sparse)


def check_features(X: Matrix, keep_sparse: bool) -> Matrix:
    """Refuse values that are not finite, and return a dense copy unless ``keep_sparse``."""
    values = X.data if sparse.issparse(X) else X
    largest = max(-values.min(), values.max()) if values.size else 0.0
    if not np.isfinite(largest):
        entries = sparse.coo_array(X)
        bad = np.flatnonzero(~np.isfinite(entries.data))
        raise ValueError(
            f"X contains NaN or infinity in {len(bad)} cell(s), the first at row "
            f"{entries.row[bad[0]]}, column {entries.col[bad[0]]}. Drop those rows or fill them "
            "in, for example with sklearn.impute.SimpleImputer."
        )
    if largest > _LARGEST_FEATURE:
        raise ValueError(f"X contains {largest:.3g}, whose square overflows. Rescale X.")
    return sparse.csr_array(X) if keep_sparse and sparse.issparse(X) else dense(X)


def read_labels(y: Any, n_rows: int | None = None) -> Array:
    """Return ``y`` as a vector, without turning a marker among strings into a string."""
    if sparse.issparse(y):
        raise ValueError("y is a sparse matrix. Pass y.toarray().ravel().")
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        labels = np.asarray(y, dtype=object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        column_or_1d(np.zeros(labels.shape), warn=True)  # scikit-learn's warning about a column
        labels = labels.ravel()
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array with a label for each row, not {labels.shape}.")
    if n_rows is not None and len(labels) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows but y has {len(labels)} labels. Give every row an entry in y, "
            "with NaN or -1 for the unlabelled ones."
        )
    return labels


def choose_marker(labels: Array, unlabeled: Any, announce: bool = False) -> Any:
    """Settle which value marks an unlabelled row.

    Under ``"auto"`` that is a missing value if there is one. Otherwise it is -1, as in
    scikit-learn, unless the labels are just -1 and +1, which are two classes, as in MATLAB.
    """
    if not (isinstance(unlabeled, str) and unlabeled == "auto"):
        return unlabeled
    if pd.isna(labels).any():
        return np.nan
    values = set(pd.unique(labels).tolist())
    if values in ({-1, 1}, {"-1", "1"}, {"-1", "+1"}):
        return None
    if announce and values == {-1, 0, 1}:
        warn(
            f"y holds -1, 0 and 1, so its {np.sum(labels == -1)} rows with -1 are taken as "
            "unlabelled. Pass unlabeled=-1 to confirm that, unlabeled=0 if 0 marks them, or "
            "unlabeled=None if all three are classes.",
            LabelWarning,
        )
    return "-1" if "-1" in values else -1  # an array of strings stores -1 as text


def is_unlabeled(labels: Array, marker: Any) -> Array:
    """Return which labels are missing or equal to ``marker``."""
    mask = np.array(pd.isna(labels))
    if not pd.isna(marker):
        mask[~mask] = labels[~mask].astype(object) == marker
    return mask


def encode_labels(labels: Array, unlabeled: Array) -> tuple[Array, Array]:
    """Return the sorted classes, and each row's position among them (-1 if unlabelled)."""
    given = labels[~unlabeled]
    if given.dtype == object:
        if len({isinstance(value, str) for value in given}) > 1:
            raise ValueError(
                "y mixes text and numbers. Use one kind for the classes, and name any marker of "
                "unlabelled rows with unlabeled=."
            )
        given = pd.Series(given, dtype=object).infer_objects().to_numpy()
    if given.dtype.kind in "fc" and not np.isfinite(given).all():
        raise ValueError("y contains infinity. Mark unlabelled rows with NaN.")
    classes, positions = np.unique(given, return_inverse=True)
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no class"
        raise ValueError(
            f"The labelled rows hold {found}. Label rows of at least two classes; if the rows "
            "taken as unlabelled are a class, pass unlabeled=None."
        )
    if given.dtype.kind == "f" and (classes % 1).any() and len(classes) > max(2, len(given) / 2):
        raise ValueError(
            "Unknown label type: continuous. y looks like a measurement; cut it into classes."
        )
    codes = np.full(len(labels), -1)
    codes[~unlabeled] = positions
    return classes, codes


def read_domains(sample_domain: Any, n_rows: int) -> Array:
    """Return which rows are target rows: those with a negative ``sample_domain``, as in skada."""
    domain = np.asarray(sample_domain)
    if domain.dtype.kind not in "iuf" or np.isnan(domain).any():
        raise ValueError(
            "sample_domain must hold numbers: negative for target rows, 0 or more for source rows."
        )
    if domain.shape not in ((), (n_rows,)):
        raise ValueError(
            f"X has {n_rows} rows but sample_domain has shape {domain.shape}. "
            "Give one number for each row."
        )
    return np.broadcast_to(domain < 0, n_rows).copy()


def has_several_domains(sample_domain: Any) -> bool:
    """Say whether ``sample_domain`` names more than one source, or more than one target."""
    if sample_domain is None:
        return False
    domains = np.unique(sample_domain)
    return bool(max(np.sum(domains < 0), np.sum(domains >= 0)) > 1)


def read_weights(sample_weight: Any, data: TrainingSet) -> Array:
    """Return a weight of at least 0 for each row, such that every class keeps some weight."""
    if sample_weight is None:
        return np.ones(len(data.y))
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != data.y.shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must hold one finite number of at least 0 for each row.")
    mass = np.bincount(data.y[data.labeled], weights[data.labeled])
    if not mass.all():
        raise ValueError(
            f"Every sample_weight of the class {data.classes.tolist()[mass.argmin()]!r} is zero. "
            "Give it some weight, or drop its rows."
        )
    return weights

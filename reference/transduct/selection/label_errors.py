"""Find the given labels that are most likely to be wrong."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from transduct._types import Array
from transduct.inputs import LabelWarning, choose_marker, encode_labels, is_unlabeled, read_labels
from transduct.scale.progress import progress
from transduct.selection.auto.estimator import AutoClassifier
from transduct.selection.splitters import LabeledKFold

#: A label is hidden from the second round if another class was this many times as likely.
_SUSPECT_ODDS = 3


def check_labels(X: Any, y: Any, model: AutoClassifier | None = None) -> pd.DataFrame:
    """Rank the given labels by how likely they are to be wrong.

    Each label is judged by models that did not see it. A second round hides the most suspect
    labels, so that they do not cast doubt on their neighbours, and the two rounds are averaged.

    Parameters
    ----------
    X, y
        As for ``AutoClassifier.fit``. Every row may have a label.
    model : AutoClassifier, optional
        Pass one to name its ``encoder`` or the marker of ``unlabeled`` rows.

    Returns
    -------
    DataFrame
        A row for each labelled row, under its position in ``X``, the most doubtful first.
        ``given`` is its label, ``suggested`` the likeliest class, and ``doubt`` the probability
        of all classes but the given one. A class's only row cannot be judged, and has no doubt.
    """
    model = AutoClassifier() if model is None else clone(model)
    labels = read_labels(y)
    marker = choose_marker(labels, model.unlabeled, announce=True)
    classes, codes = encode_labels(labels, is_unlabeled(labels, marker))
    model.set_params(unlabeled=-1, class_weight=None)
    rows = np.flatnonzero(codes >= 0)
    given = codes[rows]

    with warnings.catch_warnings(action="ignore", category=LabelWarning), progress("Checking"):
        P, again = _first_round(model, X, codes)  # which would warn of having no target
        P = P[rows]
        suspect = P.max(axis=1) > _SUSPECT_ODDS * P[np.arange(len(rows)), given]
        suspect &= np.bincount(given[~suspect], minlength=len(classes))[given] >= 2
        if suspect.any():
            codes[rows[suspect]] = -1
            P = (P + again(codes)[rows]) / 2

    alone = np.bincount(given)[given] == 1
    table = {
        "given": classes[given],
        "suggested": classes[np.where(alone, given, P.argmax(axis=1))],
        "doubt": np.where(alone, np.nan, 1 - P[np.arange(len(rows)), given]),
    }
    return pd.DataFrame(table, index=rows).sort_values("doubt", ascending=False, kind="stable")


def _fitted_probabilities(model: AutoClassifier, X: Any, codes: Array) -> Array:
    """Fit the model. A row that it validated gets the probabilities of fits without its label."""
    P = model.fit(X, codes, sample_domain=1).label_distributions_
    P[model.held_out_.index] = model.held_out_
    return P


def _first_round(
    model: AutoClassifier, X: Any, codes: Array
) -> tuple[Array, Callable[[Array], Array]]:
    """Return each row's class probabilities from a fit that did not see its label.

    Also return the function that does the same again, given codes with some labels hidden.
    """
    P, counts = _fitted_probabilities(model, X, codes), np.bincount(codes[codes >= 0])
    if len(model.held_out_) == counts[counts > 1].sum():
        return P, partial(_fitted_probabilities, model, X)

    # The model validated only a sample of the labels. Its choice serves for both rounds.
    labeled = codes >= 0

    def by_folds(given: Array) -> Array:
        folds = [fold for _, fold in LabeledKFold(3, unlabeled=-1).split(given, given)]
        folds[0] = np.append(folds[0], np.flatnonzero(labeled & (given < 0)))  # no fit sees these
        held_out = P.copy()
        held_out[np.concatenate(folds)] = np.vstack(list(model._predict_folds(X, given, folds)))
        return held_out

    return by_folds(codes), by_folds

"""What the default approximations cost, at sizes where the exact route can still run."""

from functools import partial
from unittest import mock

import numpy as np

from harness import Case, fitting
from shapes import clusters
from transduct import DAESVM, JTELM, AutoClassifier, ManifoldMKL, PinTSVM, SpaceAdjustment
from transduct.baselines import LRESVM
from transduct.datasets import draw_labeled, load_table
from transduct.matlab import zscore


def cover_type(n_rows, n_labeled):
    X, y = load_table("covertype")
    rows = np.random.default_rng(0).permutation(len(y))[:n_rows]
    return zscore(X[rows]), y[rows], draw_labeled(y[rows], n_labeled, 0)


def shifted(n_rows, n_labeled):
    X, y, _ = clusters(2 * n_rows, 50, 4)
    rows = np.r_[:n_labeled, n_rows + n_labeled : 2 * n_rows]
    return X[rows], y[rows], np.arange(n_rows) < n_labeled


def mostly_labeled():
    X, y, _ = clusters(17_000, 50, 5)
    return X, y, np.arange(len(y)) < 14_000


def beside_exact(model, data, load, *limits):
    """Compare with the same model once these of its parameters are None."""
    exact = fitting(partial(model, **dict.fromkeys(limits)), load)
    return Case(model.__name__, data, fitting(model, load), "itself, with no approximation", exact)


def beside_unlimited(model, data, load, module, *limits):
    """Compare with the same model once these constants of its module limit nothing."""

    def unlimited():
        lifted = mock.patch.multiple(f"transduct.{module}", **dict.fromkeys(limits, 10**9))
        return lifted(fitting(model, load)())

    return Case(model.__name__, data, fitting(model, load), "itself, with no sampling", unlimited)


AUTO_LIMITS = "_VALIDATED", "_VALIDATED_IF_SHIFTED", "_IN_GRAPH"
CASES = [
    *(
        beside_unlimited(JTELM, data, load, "papers.jtelm.fast", "NEIGHBOR_CANDIDATES")
        for data, load in [
            ("20,000 synthetic rows, 10 classes", partial(clusters, 20_000, 50, 10)),
            ("Cover Type, 15,000 rows, 10,000 labels", partial(cover_type, 15_000, 10_000)),
        ]
    ),
    *(
        beside_unlimited(AutoClassifier, data, load, "selection.auto.estimator", *AUTO_LIMITS)
        for data, load in [
            ("5,000 synthetic rows, 10 classes", partial(clusters, 5000, 50, 10)),
            ("Cover Type, 6,000 rows, 2,000 labels", partial(cover_type, 6000, 2000)),
            ("Cover Type, 6,000 rows, 300 labels", partial(cover_type, 6000, 300)),
        ]
    ),
    *(
        beside_exact(model, data, load, "max_unlabeled")
        for model in (ManifoldMKL, PinTSVM, DAESVM)
        for data, load in [
            ("Cover Type, 15,000 rows, 300 labels", partial(cover_type, 15_000, 300)),
            ("20,000 shifted synthetic rows, 1,000 labels", partial(shifted, 20_000, 1000)),
        ]
    ),
    beside_unlimited(
        PinTSVM,
        "Cover Type, 12,000 rows, 9,000 labels",
        partial(cover_type, 12_000, 9000),
        "papers.pin_tsvm.fast",
        "MANY_LABELS",
    ),
    beside_exact(
        SpaceAdjustment,
        "80,000 shifted synthetic rows, 1,000 labels",
        partial(shifted, 80_000, 1000),
        "max_unlabeled",
    ),
    *(
        beside_unlimited(ManifoldMKL, data, load, "papers.manifold_mkl.streamed", "MANY_LABELS")
        for data, load in [
            ("Cover Type, 9,000 rows, 6,000 labels", partial(cover_type, 9000, 6000)),
            ("12,000 synthetic rows, half labelled", partial(clusters, 12_000, 50, 4)),
        ]
    ),
    beside_exact(
        DAESVM, "Cover Type, 3,200 rows, 300 labels", partial(cover_type, 3200, 300), "n_landmarks"
    ),
    Case(
        "DAESVM's exemplars",
        "17,000 synthetic rows, 14,000 labels",
        fitting(DAESVM, mostly_labeled),
        "itself, with every exemplar",
        fitting(partial(DAESVM, max_exemplars=None), mostly_labeled),
    ),
    Case(
        "LRESVM",
        "Cover Type, 9,000 rows, 6,000 labels",
        fitting(LRESVM, partial(cover_type, 9000, 6000)),
        "itself, with whole classes",
        fitting(partial(LRESVM, max_group=None), partial(cover_type, 9000, 6000)),
    ),
]

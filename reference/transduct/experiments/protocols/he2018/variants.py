"""Changes to DAESVM that no parameter makes. They see the source's labels ``ys`` alone."""

import numpy as np

from transduct._types import Array
from transduct.blocks.kernels import Kernel
from transduct.papers.daesvm.estimator import DAESVM, svm_labels, wide_gamma
from transduct.papers.daesvm.fast import FastRoute


def _start(X: Array, ys: Array, source: Array) -> tuple[Kernel, Array, Array]:
    """Return DAESVM's kernel, the classes, and each row's label or pseudo-label among them."""
    kernel, (classes, codes) = Kernel("rbf", wide_gamma(X)), np.unique(ys, return_inverse=True)
    labels = svm_labels(FastRoute.plain_svm, kernel, X, X[source], codes)
    labels[source] = codes
    return kernel, classes, labels


def scrambled(X: Array, ys: Array, source: Array, share: float, seed: int) -> Array:
    """Return the SVM's pseudo-labels, with about this ``share`` redrawn at random."""
    _, classes, labels = _start(X, ys, source)
    rng = np.random.default_rng(seed)
    redrawn = rng.random(len(labels)) < share
    return np.where(redrawn, rng.choice(classes, len(labels)), classes[labels])


def with_own_kernels(X: Array, ys: Array, source: Array) -> Array:
    """Label the rows as in section 3.3: an exemplar's K omits its class's other source rows."""
    y = np.full(len(X), np.nan)
    y[source] = ys
    model = DAESVM(30, gamma="wide", calibration="plain", shared_kernel=False)
    return model.fit(X, y).fitted_labels_

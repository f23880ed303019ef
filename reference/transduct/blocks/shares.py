"""The shares of the classes among the unlabelled rows, which need not be the labelled ones."""

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.distances import squared_norms
from transduct.blocks.kernels import Kernel

#: A labelled share is kept while the estimate is within this many standard errors of it.
_STANDARD_ERRORS = 2.5


def class_similarities(kernel: Kernel, X: Matrix, y: Array) -> Array:
    """Return each row's mean kernel value with the other labelled rows of each class."""
    members = y[:, None] == np.arange(y.max() + 1)
    sums, counts = kernel.expansion(X, members.astype(float))(X), members.sum(axis=0)
    if kernel.name == "precomputed":
        with_itself = X.diagonal()
    else:
        with_itself = squared_norms(X) if kernel.name == "linear" else np.ones(len(y))
    left_out = members & (counts > 1)  # a class's only row has to stand for the others
    return (sums - left_out * with_itself[:, None]) / (counts - left_out)


def class_shares(kernel: Kernel, X: Matrix, y: Array) -> Array:
    """Estimate the share of each class among the unlabelled rows, whose ``y`` is -1.

    People often label equally many rows of a rare class and of a common one. To notice that, each
    row is written as a mixture of the classes, by its similarity to their labelled rows. The mean
    mixture of the unlabelled rows estimates their shares. With few labels and overlapping classes
    that estimate is rough, so a labelled share moves only if the estimate clearly contradicts it.
    """
    labeled, counts = y >= 0, np.bincount(y[y >= 0])
    given, classes = counts / counts.sum(), np.eye(len(counts))
    if labeled.all():
        return given
    S = class_similarities(kernel, X, y)
    class_means = (classes[y[labeled]] / counts).T @ S[labeled]
    centre = given @ class_means
    mixtures = given + (S - centre) @ np.linalg.pinv(class_means - centre, rcond=1e-8) @ (
        classes - given
    )

    # How far a row typically is from being purely of its class decides the estimate's error.
    errors = (mixtures - classes[np.where(labeled, y, mixtures.argmax(axis=1))]) ** 2
    variance = np.maximum(errors[labeled].mean(axis=0), errors[~labeled].mean(axis=0))
    variance *= 1 / labeled.sum() + 1 / np.sum(~labeled)
    change = mixtures[~labeled].mean(axis=0) - given
    trust = np.maximum(1 - _STANDARD_ERRORS**2 * variance / np.maximum(change**2, 1e-12), 0)
    shares = np.maximum(given + trust * change, 0)
    return shares / shares.sum()

"""The shares of the classes among the unlabelled rows, which need not be the labelled ones."""

from typing import Any

import numpy as np
from sklearn.preprocessing import KernelCenterer

from transduct._types import Array, Matrix
from transduct.blocks.distances import squared_norms
from transduct.blocks.gap import gap_to_mixture
from transduct.blocks.kernels import Kernel
from transduct.blocks.labels import one_hot

#: A labelled share is kept while the estimate is within this many standard errors of it. The
#: labelled rows also define the classes, which can double the variance, so this allows for that.
_STANDARD_ERRORS = 3.5
#: Smaller values of a Gaussian kernel are lost to rounding when a row's own is subtracted.
_NEGLIGIBLE = 1e-12
#: This many labelled rows describe a class well enough, and more would only take time.
_MOST_MEMBERS = 200
#: An estimate is checked on about this many labelled rows, and as many unlabelled ones.
_ROWS_FOR_CHECK = 1000
#: A gap of this many standard errors to every mixture of the classes puts the estimate in doubt.
_DOUBTFUL_GAP = 2.0
#: A shift of the features alone often gives the first share of the rows to other classes, and
#: rarely the second.
_BIAS, _CHANGE = 0.05, 0.2
#: An unasked change of bias is at most this. TSVM's ramp loss is indifferent to rows this near the
#: boundary.
_LARGEST_SHIFT = 0.3


def _spread_sample(chosen: Array, lengths: Array, most: int) -> Array:
    """Take at most so many ``chosen`` rows, evenly by their ``lengths``, in whatever order."""
    rows = np.flatnonzero(chosen)
    return rows[np.argsort(lengths[rows])[:: 1 + (len(rows) - 1) // most]]


def class_similarities(kernel: Kernel, X: Matrix, y: Array) -> Array:
    """Return how similar each row is to the other labelled rows of each class, on average.

    A row at the edge of its class is less similar to every class, so a row's similarities are
    given relative to one another: as ratios for a Gaussian kernel, and otherwise as differences.
    """
    lengths, members = squared_norms(X), np.zeros((len(y), y.max() + 1), dtype=bool)
    for label in range(y.max() + 1):
        members[_spread_sample(y == label, lengths, _MOST_MEMBERS), label] = True
    left_out = members & (members.sum(axis=0) > 1)  # a class's only row stands for the others
    counts = members.sum(axis=0) - left_out
    if kernel.name == "precomputed":
        diagonal = X.diagonal()[:, None]
    else:
        diagonal = lengths[:, None] if kernel.name == "linear" else np.ones((len(y), 1))
    S = (kernel.expansion(X, members.astype(float))(X) - left_out * diagonal) / counts
    if np.allclose(diagonal, 1) and S.min() > -_NEGLIGIBLE:
        S = np.maximum(S, _NEGLIGIBLE)
        return S / S.sum(axis=1, keepdims=True)
    # This turns inner products into squared distances, which do not depend on the origin.
    S -= (diagonal.T @ members - left_out * diagonal) / (2 * counts)
    return S - S.mean(axis=1, keepdims=True)


def class_shares(kernel: Kernel, X: Matrix, y: Array) -> Array:
    """Estimate the share of each class among the unlabelled rows, whose ``y`` is -1.

    People often label equally many rows of a rare class and of a common one. To notice that, each
    row is written as a mixture of the classes, by its similarity to their labelled rows. The mean
    mixture of the unlabelled rows estimates their shares. With few labels and overlapping classes
    that estimate is rough, so a labelled share moves only if the estimate clearly contradicts it.
    """
    labeled, counts = y >= 0, np.bincount(y[y >= 0])
    given, pure = counts / counts.sum(), np.eye(len(counts))
    if labeled.all():
        return given
    # A linear map takes the similarities of each class's mean row to a pure mixture.
    S = class_similarities(kernel, X, y)
    S -= S[labeled].mean(axis=0)
    class_means = (pure[y[labeled]] / counts).T @ S[labeled]
    mixtures = given + S @ np.linalg.pinv(class_means, 1e-8) @ (pure - given)
    rounded = pure[np.where(labeled, y, mixtures.argmax(axis=1))]

    # The further rows are from being purely of one class, the larger the estimate's error.
    squares = (mixtures - rounded) ** 2
    variance = np.maximum(squares[labeled].mean(axis=0), squares[~labeled].mean(axis=0))
    estimate = mixtures[~labeled].mean(axis=0)
    error = np.sqrt(variance * (1 / labeled.sum() + 1 / np.sum(~labeled))) + 1e-9
    trust = np.clip(np.abs(estimate - given) / error - _STANDARD_ERRORS, 0, 1)

    # Where classes are apart, counting their rows is more exact, so the count is preferred.
    reach = _STANDARD_ERRORS * error
    counted = np.clip(rounded[~labeled].mean(axis=0), estimate - reach, estimate + reach)
    shares = np.maximum(given + trust * (counted - given), 0)
    shares /= shares.sum()
    return _allow_for_shift(kernel, X, y, given, shares) if trust.any() else shares


def _allow_for_shift(kernel: Kernel, X: Matrix, y: Array, given: Array, shares: Array) -> Array:
    """Draw the estimated ``shares`` back towards the ``given`` ones if the features have shifted.

    Such a shift changes the rows' similarity to each class too, and more rows do not average that
    away. A kernel ridge classifier is misled far less. So the shares move no further than its
    count of the classes, and only if that count has changed by more than a shift would explain.
    """
    lengths, quotas = squared_norms(X), np.ceil(_ROWS_FOR_CHECK * given).astype(int)
    source = np.concatenate([_spread_sample(y == c, lengths, n) for c, n in enumerate(quotas)])
    rows, l = np.append(source, _spread_sample(y < 0, lengths, _ROWS_FOR_CHECK)), len(source)
    K = X[np.ix_(rows, rows)] if kernel.name == "precomputed" else kernel(X[rows])
    if gap_to_mixture(K.copy(), y[source]).z < _DOUBTFUL_GAP:
        return shares

    K = KernelCenterer().fit(K[:l, :l]).transform(K[:, :l])
    penalty, Y = K.diagonal().mean() / 2 or 1.0, one_hot(y[source], len(given))
    outputs = given + K[l:] @ np.linalg.solve(K[:l] + penalty * np.eye(l), Y - given)
    counted = np.bincount(outputs.argmax(axis=1), minlength=len(given)) / len(outputs)

    by_chance = np.sqrt(2 / np.pi * given * (1 - given) * (1 / l + 1 / len(outputs)))
    changed = np.interp(np.sum(np.abs(counted - given) - by_chance) / 2, (_BIAS, _CHANGE), (0, 1))
    agreed = np.clip(shares, np.minimum(given, counted), np.maximum(given, counted))
    return given + changed * (agreed / agreed.sum() - given)


def expected_shares(setting: Any, kernel: Kernel, X: Matrix, y: Array) -> Array:
    """Return the classes' shares that a transductive SVM's ``class_shares`` setting asks for."""
    counts = np.bincount(y[y >= 0])
    if isinstance(setting, str):
        return class_shares(kernel, X, y) if setting == "auto" else counts / counts.sum()
    stated = np.array(setting, dtype=float)
    shares = stated if stated.ndim else np.array([1 - stated, stated])
    if len(shares) != len(counts):
        raise ValueError(
            f"class_shares must list a share for each of the {len(counts)} classes, in sorted "
            "order. One number, the share of the second class, serves for two."
        )
    return shares / shares.sum()


def shift_to_share(f: Array, share: float) -> float:
    """Return the change of bias after which the outputs ``f`` have this share of positives."""
    n_negative = len(f) - round(share * len(f))
    edges = np.concatenate([[f.min() - 1], np.sort(f), [f.max() + 1]])
    return -float(edges[n_negative] + edges[n_negative + 1]) / 2


def bias_shift(setting: Any, f: Array, f_svm: Array, share: float) -> float:
    """Return the change of bias that ``class_shares`` asks for, given the unlabelled outputs ``f``.

    A balance constraint holds only the mean of ``f``, which skewed outputs can meet with most rows
    on one side. A stated ``share`` of positives is met exactly. With ``"auto"``, a share clearly
    beyond both the expected one and the supervised SVM's moves towards the nearer of the two.
    """
    if not isinstance(setting, str):
        return shift_to_share(f, share)
    found = np.mean(f > 0)
    plausible = np.clip(found, *np.sort([share, float(np.mean(f_svm > 0))]))
    by_chance = 1 / np.sqrt(len(f))  # two standard errors of a share, at most
    if setting == "labeled" or abs(found - plausible) <= by_chance:
        return 0.0
    return float(np.clip(shift_to_share(f, plausible), -_LARGEST_SHIFT, _LARGEST_SHIFT))

"""Subspace alignment after a kernel map onto rows that both domains see alike."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from transduct._types import Array, Matrix
from transduct.base import fitting
from transduct.baselines.final_classifier import SubspaceClassifier
from transduct.baselines.preparation import domains_to_match
from transduct.baselines.subspaces import Alignment
from transduct.blocks.distances import squared_distances, squared_norms
from transduct.blocks.kernels import Kernel, gaussian
from transduct.parameters import between
from transduct.scale.memory import require_memory
from transduct.scale.policy import EIGENVECTORS

#: Judging a candidate takes its distances to all the others, so their number is capped.
_CANDIDATES = int(EIGENVECTORS.stored_rows)


def _deciles(values: Array) -> Array:
    """Return the nine deciles, as ``np.quantile`` does more slowly."""
    return np.interp(np.arange(1, 10) / 10, np.linspace(0, 1, len(values)), np.sort(values))


def _spread(target: Array, n: int) -> Array:
    """Pick ``n`` rows, evenly spaced through the source and then the target, and both ends."""
    by_domain = np.argsort(target, kind="stable")
    return np.sort(by_domain[np.linspace(0, len(target) - 1, n).round().astype(int)])


def overlap(S: Array, T: Array) -> Array:
    r"""Fit a normal law to each column of ``S`` and of ``T``, and say how far the two overlap.

    .. math:: \frac{\mathcal N(\mu_s - \mu_t \mid 0, \sigma_s^2 + \sigma_t^2)}
                   {\mathcal N(0 \mid 0, \sigma_s^2 + \sigma_t^2)}
              = \exp\Bigl(-\frac{(\mu_s - \mu_t)^2}{2 (\sigma_s^2 + \sigma_t^2)}\Bigr)
    """
    mu_s, mu_t = S.mean(axis=0), T.mean(axis=0)
    squares = squared_norms(S.T) / len(S) + squared_norms(T.T) / len(T)
    variance = np.maximum(squares - mu_s**2 - mu_t**2, 1e-15 * squares + 1e-300)
    return np.exp(-((mu_s - mu_t) ** 2) / (2 * variance))


def best_overlap(Ds: Array, Dt: Array, squared_scales: Array) -> Array:
    """Return each candidate's largest :func:`overlap`, given the domains' squared distances."""
    if not len(Dt):
        return np.ones(Ds.shape[1])
    S, T, gammas = np.empty_like(Ds), np.empty_like(Dt), 0.5 / squared_scales
    return np.max([overlap(gaussian(Ds, g, out=S), gaussian(Dt, g, out=T)) for g in gammas], axis=0)


class LSSA(SubspaceClassifier):
    r"""Landmark selection and subspace alignment (Aljundi, Emonet, Muselet and Sebban 2015).

    A row of either domain is a landmark if, at some scale :math:`s`, its similarities
    :math:`e^{-d^2 / 2s^2}` to the source and to the target :func:`overlap` by more than
    ``threshold``. Every row is then described by its similarities to the landmarks, at the median
    distance, and those descriptions go to :class:`SubspaceAlignment`. Past 3,000 rows, the
    landmarks are chosen among 3,000 of them.

    Parameters
    ----------
    n_components : int
        Capped by each domain's rank.
    threshold : float
        From 0 to 1. If no more than ``n_components`` rows pass it, all rows are landmarks.
    estimator : classifier, optional
        The final classifier; 1-NN by default.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.

    Attributes
    ----------
    overlap_ : ndarray of shape (min(n, 3000),)
        Each candidate's largest overlap over the scales, which are the deciles of the distances.
    landmarks_ : ndarray
        Their rows in ``X``.
    embedding_ : ndarray of shape (n, k)

    Notes
    -----
    Reconstructed without the authors' paper or code at hand. The choice of scales is ours.
    """

    _keeps_sparse = True
    _rules: ClassVar = {"threshold": between(0, 1)}

    def __init__(
        self,
        n_components: int = 80,
        *,
        threshold: float = 0.3,
        estimator: Any = None,
        unlabeled: Any = "auto",
        adapt: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.threshold = threshold
        self.estimator = estimator
        self.unlabeled = unlabeled
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Select the landmarks, and align the domains' subspaces of similarities to them."""
        data = self._read(X, y, sample_domain)
        matched = domains_to_match(self, data)
        n = min(len(data.y), _CANDIDATES)
        require_memory(4 * len(data.y) * n, f"LSSA on {len(data.y):,} rows", "Use fewer rows.")
        rows = _spread(data.target, n)
        if n < len(data.y):
            self.approximation_ = f"landmarks chosen among {n:,} of {len(data.y):,} rows"
        D2, target = squared_distances(data.X[rows]), matched.target[rows]
        squared_scales = _deciles(D2[np.triu(D2 > 0)]) if D2.any() else np.ones(1)
        self.overlap_ = best_overlap(D2[~target], D2[target], squared_scales)
        passed = np.flatnonzero(self.overlap_ > self.threshold)
        chosen = passed if len(passed) > self.n_components else np.arange(n)
        self.landmarks_ = rows[chosen]

        self._kernel = Kernel("rbf", 0.5 / np.median(squared_scales))
        self._landmarks = data.X[self.landmarks_]
        if self.approximation_:
            K = self._kernel(data.X, self._landmarks)
        else:
            K = gaussian(D2[:, chosen], self._kernel.gamma)
        self._align = Alignment(replace(matched, X=K), self.n_components)
        return self._classify(data, self._align(K, data.target))

    def _embed(self, X: Matrix, target: Array) -> Array:
        return self._align(self._kernel(X, self._landmarks), target)

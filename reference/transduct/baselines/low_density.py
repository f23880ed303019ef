"""Low density separation (Chapelle and Zien 2005)."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import optimize
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import Classifier, fitting
from transduct.blocks.diagnosis import classes_are_separate, far_rows, only_shares_differ
from transduct.blocks.distances import squared_distances
from transduct.blocks.kernels import Kernel
from transduct.blocks.labels import one_against_rest
from transduct.blocks.shares import class_shares
from transduct.inputs import TrainingSet
from transduct.parameters import FLAG, POSITIVE, one_of
from transduct.scale.memory import batches
from transduct.scale.policy import SHORTEST_PATHS, choose_landmarks
from transduct.solvers.paths import shortest_paths
from transduct.solvers.spectra import eigenpairs_until

#: The authors' code drops the directions that hold less than this share of the variance.
_CUTOFF = 0.1
#: While the model loses a class that is plain to see, it is sharpened by these factors in turn.
_SHARPENINGS = (1, 4, 16, 64)
#: A class is lost if the model gives less than this share of its labelled rows their own label.
_LEAST_RECALL = 0.7
#: The unlabelled rows' weight grows a hundredfold in this many stages, as in the authors' code.
_STAGES = 11
#: The exponential of more than this would overflow once summed along a path.
_LARGEST_EXPONENT = 690.0


def path_distances(D: Array, rho: float, onward: Array | None = None) -> tuple[Array, Array]:
    r"""Measure distance along paths that avoid long jumps.

    .. math:: \ell = \min_{\text{paths}} \sum_{\text{edges}} (e^{\rho d} - 1), \qquad
              E = \big(\log(1 + \ell) / \rho\big)^2

    ``D`` holds the distances among the training rows or, given their lengths :math:`\ell` as
    ``onward``, from unseen rows to them. Returns :math:`E` and :math:`\ell`.
    """
    lengths = shortest_paths(np.expm1(np.minimum(rho * D, _LARGEST_EXPONENT)), onward)
    return (np.log1p(lengths) / rho) ** 2, lengths


def scaling_map(E: Array, cutoff: float) -> Array:
    r"""Return the map from centred rows of :math:`E` to classical scaling's coordinates.

    The coordinates are the leading eigenvectors of :math:`-HEH/2`, each times the root of its
    eigenvalue. They end before the first eigenvalue that is under ``cutoff`` times the largest and
    leaves under that share of the trace.
    """
    means = E.mean(axis=0)
    if not means.any():  # all rows are equal
        return np.zeros((len(E), 1))

    def count(v: Array) -> int:
        enough = (v < cutoff * v[0]) & (1 - np.cumsum(v) / v.sum() < cutoff)
        return int(np.argmax(enough | (v < 1e-10 * v[0])))

    v, U = eigenpairs_until((means - E + (means[:, None] - means.mean())) / 2, count)
    return -U / (2 * np.sqrt(v))


def smooth_tsvm(
    w: Array, Z: Array, y: Array, C: float, C_star: float, b: float
) -> tuple[float, Array]:
    r"""Return the smooth transductive objective and its gradient. ``y`` is 0 on unlabelled rows.

    .. math:: \tfrac12 \|w\|^2 + C \sum_{\text{labelled}} [1 - y f]_+^2
              + C^* \sum_{\text{unlabelled}} e^{-3 f^2}, \qquad f = Zw + b

    With ``Z`` centred on the unlabelled rows, their mean :math:`f` is :math:`b`.
    """
    labeled = y != 0
    f = Z @ w + b
    slack, bump = np.maximum(0, 1 - y * f) * labeled, np.exp(-3 * f**2) * ~labeled
    value = w @ w / 2 + C * slack @ slack + C_star * bump.sum()
    return float(value), w - (2 * C * y * slack + 6 * C_star * f * bump) @ Z


def anneal(Z: Array, y: Array, C: float, b: float) -> Array:
    """Minimise :func:`smooth_tsvm` from w = 0, as the unlabelled rows' weight grows to ``C``."""
    w = np.zeros(Z.shape[1])
    for C_star in C * 100.0 ** (np.arange(1, _STAGES + 1) / _STAGES - 1):
        result = optimize.minimize(
            smooth_tsvm, w, (Z, y, C, C_star, b), "L-BFGS-B", jac=True, options={"ftol": 1e-12}
        )
        w = result.x
    if result.status == 1:
        message = f"LDS ran out of iterations with a gradient of {np.abs(result.jac).max():.2g}."
        warn(message, ConvergenceWarning)
    return w


def _loses_a_class(data: TrainingSet, decision: Array) -> bool:
    """Say whether the classes are separate, and yet the decisions mislabel much of one."""
    own = (decision > 0) if decision.ndim == 1 else decision.argmax(axis=1)
    y = data.y[data.labeled]
    recalls = np.bincount(y, own[data.labeled] == y) / np.bincount(y)
    return recalls.min() < _LEAST_RECALL and classes_are_separate(data.X, data.y)


class LDS(Classifier):
    r"""Embed the rows by path distances, then put a linear boundary where rows are sparse.

    The weight of the unlabelled rows grows to ``C`` in 11 stages. Several classes go one against
    the rest.

    Parameters
    ----------
    C : float
        Relative to the embedding's total variance.
    rho : float
        Near 0 the distances are Euclidean; when large, only a path's longest jump counts.
    gamma : float, optional
        Embed the Gaussian kernel :math:`e^{-\gamma E}` of the squared path distances :math:`E`, as
        Yang (2025) does, and not :math:`E` itself. The unit is the mean distance between rows.
    n_landmarks : int, "auto" or None
        Embed only this many rows exactly, and the others as unseen rows are. ``"auto"`` is 2,500.
    random_state : int, optional
        Draws the landmarks.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    safeguards : bool
        Depart from the paper in three cases where it fails on easy data. A far cluster with no
        label is left out of the fit, since it would take up the whole embedding. If
        :func:`~transduct.blocks.diagnosis.only_shares_differ`, the unlabelled rows' class shares
        are estimated, and not taken from the labels. And if the classes are separate but the model
        mislabels much of one, it is fitted again with ``rho`` and ``C`` raised and more dimensions
        kept, so that a plane can cut each cluster off from all others.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, k)
    rho_ : float
        The ``rho`` that was used.
    """

    _keeps_sparse = True
    _rules: ClassVar = {"rho": POSITIVE, "gamma": POSITIVE | one_of(None), "safeguards": FLAG}

    def __init__(
        self,
        C: float = 1.0,
        *,
        rho: float = 1.0,
        gamma: float | None = None,
        n_landmarks: int | str | None = "auto",
        random_state: int | None = 0,
        unlabeled: Any = "auto",
        safeguards: bool = True,
    ) -> None:
        self.C = C
        self.rho = rho
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.unlabeled = unlabeled
        self.safeguards = safeguards

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Embed all rows, then anneal the transductive objective."""
        data = self._read(X, y, sample_domain)
        kept = ~far_rows(data.X, data.y) if self.safeguards else np.ones(len(data.y), dtype=bool)
        for factor in _SHARPENINGS:
            self.rho_ = factor * self.rho
            self.embedding_ = self._learn_embedding(data.X, np.flatnonzero(kept), _CUTOFF / factor)
            self._separate(data.X[kept], self.embedding_[kept], data.y[kept], factor * self.C)
            scores = (self.embedding_ - self._centre) @ self._w + self._b
            if not (self.safeguards and _loses_a_class(data, self._as_decision(scores))):
                break
        return self._finish(data, scores)

    def _learn_embedding(self, X: Matrix, rows: Array, cutoff: float) -> Array:
        """Scale the path distances among ``rows``, or landmarks among them, and embed all rows."""
        landmarks = choose_landmarks(SHORTEST_PATHS, len(rows), self.n_landmarks, self.random_state)
        if landmarks is not None:
            self.approximation_ = f"paths and scaling on {len(landmarks):,} of {len(rows):,} rows"
            rows = rows[landmarks]
        self._X = X[rows]
        D = np.sqrt(squared_distances(self._X))
        self._unit = D.mean() or 1.0
        E, self._lengths = self._squared_distances(D / self._unit)
        self._means, self._map = E.mean(axis=0), scaling_map(E, cutoff)
        return self._embed(X) if len(rows) < X.shape[0] else (E - self._means) @ self._map

    def _squared_distances(self, D: Array, onward: Array | None = None) -> tuple[Array, Array]:
        """Return :func:`path_distances`. A Gaussian kernel k turns E into 2 - 2k."""
        E, lengths = path_distances(D, self.rho_, onward)
        return E if self.gamma is None else -2 * np.expm1(-self.gamma * E), lengths

    def _separate(self, X: Matrix, Z: Array, y: Array, C: float) -> None:
        """Find each class's boundary against the rest, for the rows ``X`` embedded as ``Z``."""
        unlabeled, n_classes = y < 0, len(self.classes_)
        shares = np.bincount(y[~unlabeled]) / np.sum(~unlabeled)
        if self.safeguards and only_shares_differ(X, y, unlabeled):
            shares = class_shares(Kernel("linear"), Z, y)
        self._b = shares @ one_against_rest(np.arange(n_classes), n_classes)
        self._centre = (Z[unlabeled] if unlabeled.any() else Z).mean(axis=0)
        C /= Z.var(axis=0, ddof=1).sum() or 1.0
        problems = zip(one_against_rest(y, n_classes).T, self._b, strict=True)
        self._w = np.column_stack([anneal(Z - self._centre, signs, C, b) for signs, b in problems])

    def _embed(self, X: Matrix) -> Array:
        parts = []
        for rows in batches(X.shape[0], 16 * len(self._means)):
            D = np.sqrt(squared_distances(X[rows], self._X)) / self._unit
            parts.append((self._squared_distances(D, self._lengths)[0] - self._means) @ self._map)
        return np.vstack(parts)

    def _scores(self, X: Matrix, target: Array) -> Array:
        return (self._embed(X) - self._centre) @ self._w + self._b

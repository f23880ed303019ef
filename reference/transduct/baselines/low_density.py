"""Low density separation (Chapelle and Zien 2005)."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import optimize
from sklearn.exceptions import ConvergenceWarning

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import Classifier, fitting
from transduct.blocks.distances import squared_distances
from transduct.blocks.labels import one_against_rest
from transduct.blocks.losses import hinge
from transduct.parameters import POSITIVE
from transduct.scale.kernels import draw_landmarks
from transduct.scale.memory import batches, require_memory
from transduct.solvers.spectra import eigenpairs_until

_LANDMARKS = 2500
_STAGES = 11
_GROUP = 8


@compiled(fastmath=True)
def _shorten(paths: Array, onward: Array, square: bool) -> None:
    """Let each row of ``paths`` go on through each node, a group of nodes in one pass.

    If ``square``, ``onward`` is ``paths`` itself, and this is Floyd-Warshall on the lower triangle.
    """
    n = len(onward)
    longest = np.array([row.max() for row in paths])
    through, start, least = np.empty((_GROUP, n)), np.empty(_GROUP), np.empty(_GROUP)
    for first in range(0, n, _GROUP):
        nodes = np.minimum(first + np.arange(_GROUP), n - 1)
        for a, k in enumerate(nodes):
            for j in range(n):
                through[a, j] = onward[j, k] if square and j > k else onward[k, j]
        for a in range(_GROUP if square else 0):  # the group's paths through its own nodes
            for b in range(_GROUP):
                to_a = through[b, nodes[a]]
                for j in range(n):
                    through[b, j] = min(through[b, j], to_a + through[a, j])
        for a, k in enumerate(nodes):
            least[a] = 1e305
            for j in range(n):
                least[a] = min(least[a], through[a, j] if j != k else 1e305)
        for i in range(len(paths)):
            row, shortest = paths[i, : i + 1] if square else paths[i, :], 1e305
            for a in range(_GROUP):
                start[a] = through[a, i] if square else row[nodes[a]]
                shortest = min(shortest, start[a] + least[a])
            if shortest < longest[i]:  # in many dimensions, a detour can seldom pay
                for j in range(len(row)):
                    length = row[j]
                    for a in range(_GROUP):
                        length = min(length, start[a] + through[a, j])
                    row[j] = length
                if first % 256 == 0:
                    longest[i] = row.max()


def path_distances(D: Array, rho: float, onward: Array | None = None) -> tuple[Array, Array]:
    r"""Measure distance along paths that avoid long jumps.

    .. math:: \ell = \min_{\text{paths}} \sum_{\text{edges}} (e^{\rho d} - 1), \qquad
              E = \big(\log(1 + \ell) / \rho\big)^2

    ``D`` holds the distances among the training rows or, given their lengths :math:`\ell` as
    ``onward``, from unseen rows to them. Returns :math:`E` and :math:`\ell`.
    """
    lengths = np.expm1(np.minimum(rho * D, 690.0))
    _shorten(lengths, lengths if onward is None else onward, onward is None)
    if onward is None:
        lengths = np.minimum(lengths, lengths.T)
    return (np.log1p(lengths) / rho) ** 2, lengths


def scaling_map(E: Array) -> Array:
    r"""Return the map from centred rows of :math:`E` to classical scaling's coordinates.

    The coordinates are the leading eigenvectors of :math:`-HEH/2`, each times the root of its
    eigenvalue. They end before the first eigenvalue that is under a tenth of the largest and
    leaves under a tenth of the trace.
    """
    means = E.mean(axis=0)
    if not means.any():  # all rows are equal
        return np.zeros((len(E), 1))

    def count(v: Array) -> int:
        enough = (v < 0.1 * v[0]) & (1 - np.cumsum(v) / v.sum() < 0.1)
        return int(np.argmax(enough | (v < 1e-10 * v[0])))

    v, U = eigenpairs_until((means - E + (means[:, None] - means.mean())) / 2, count)
    return -U / (2 * np.sqrt(v))


def smooth_tsvm(w: Array, Z: Array, y: Array, C: float, C_star: float) -> tuple[float, Array]:
    r"""Return the smooth transductive objective and its gradient. ``y`` is 0 on unlabelled rows.

    .. math:: \tfrac12 \|w\|^2 + C \sum_{\text{labelled}} [1 - y f]_+^2
              + C^* \sum_{\text{unlabelled}} e^{-3 f^2}, \qquad f = Zw + \bar y

    With ``Z`` centred on the unlabelled rows, their mean :math:`f` is the mean label.
    """
    labeled = y != 0
    f = Z @ w + y[labeled].mean()
    slack, bump = hinge(y * f) * labeled, np.exp(-3 * f**2) * ~labeled
    value = w @ w / 2 + C * slack @ slack + C_star * bump.sum()
    return float(value), w - (2 * C * y * slack + 6 * C_star * f * bump) @ Z


def anneal(Z: Array, y: Array, C: float) -> Array:
    """Minimise :func:`smooth_tsvm` from w = 0, as the unlabelled rows' weight grows to ``C``."""
    w = np.zeros(Z.shape[1])
    for C_star in C * 100.0 ** (np.arange(1, _STAGES + 1) / _STAGES - 1):
        result = optimize.minimize(
            smooth_tsvm, w, (Z, y, C, C_star), "L-BFGS-B", jac=True, options={"ftol": 1e-12}
        )
        w = result.x
    if result.status == 1:
        message = f"LDS ran out of iterations with a gradient of {np.abs(result.jac).max():.2g}."
        warn(message, ConvergenceWarning)
    return w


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
    n_landmarks : int, "auto" or None
        Embed only this many rows exactly, and the others as unseen rows are. ``"auto"`` is 2,500.
    random_state : int, optional
        Draws the landmarks.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, k)
    """

    _keeps_sparse = True
    _rules: ClassVar = {"rho": POSITIVE}

    def __init__(
        self,
        C: float = 1.0,
        *,
        rho: float = 1.0,
        n_landmarks: int | str | None = "auto",
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.rho = rho
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Embed all rows, then anneal the transductive objective."""
        data = self._read(X, y, sample_domain)
        n = len(data.y)
        m = min(n, _LANDMARKS if self.n_landmarks == "auto" else int(self.n_landmarks or n))
        require_memory(7 * m * m, f"Embedding {m:,} rows", 'Use n_landmarks="auto".')
        self._X = data.X[draw_landmarks(np.zeros(n, dtype=bool), m, self.random_state)]
        D = np.sqrt(squared_distances(self._X))
        self._unit = D.mean() or 1.0
        E, self._lengths = path_distances(D / self._unit, self.rho)
        self._means, self._map = E.mean(axis=0), scaling_map(E)
        if m < n:
            self.approximation_ = f"paths and scaling on {m:,} of {n:,} rows"
        Z = self.embedding_ = self._embed(data.X) if m < n else (E - self._means) @ self._map

        C = self.C / (Z.var(axis=0, ddof=1).sum() or 1.0)
        self._centre = Z[~data.labeled | data.labeled.all()].mean(axis=0)
        Y, centred = one_against_rest(data.y, data.n_classes), Z - self._centre
        self._w = np.column_stack([anneal(centred, signs, C) for signs in Y.T])
        self._b = Y[data.labeled].mean(axis=0)
        return self._finish(data, centred @ self._w + self._b)

    def _embed(self, X: Matrix) -> Array:
        parts = []
        for rows in batches(X.shape[0], 16 * len(self._means)):
            D = np.sqrt(squared_distances(X[rows], self._X)) / self._unit
            parts.append((path_distances(D, self.rho, self._lengths)[0] - self._means) @ self._map)
        return np.vstack(parts)

    def _scores(self, X: Matrix, target: Array) -> Array:
        return (self._embed(X) - self._centre) @ self._w + self._b

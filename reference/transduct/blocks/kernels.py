"""Kernel functions, and the default widths that follow the data's scale."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from transduct._types import Array, Matrix
from transduct.blocks.distances import (
    inner_products,
    mean_distance,
    squared_distances,
    total_variance,
)
from transduct.scale.memory import batches, dense


@dataclass(frozen=True, eq=False)
class Kernel:
    r"""A kernel function: call it on rows ``X`` and ``Z`` to get their kernel matrix.

    .. math:: k_{\rm rbf}(x, z) = e^{-\gamma \|x - z\|^2}, \qquad
              k_{\rm linear}(x, z) = \gamma\, (x - o)^\top (z - o)

    Parameters
    ----------
    name : {"rbf", "linear", "precomputed"}
        With ``"precomputed"``, a row of ``X`` holds the kernel's values at every training row.
    gamma : float
    origin : ndarray, optional
        The point :math:`o`; zero by default.
    """

    name: str
    gamma: float = 1.0
    origin: Array | None = None

    def __call__(self, X: Matrix, Z: Matrix | None = None) -> Array:
        if self.name == "precomputed":
            return dense(X if Z is None else X[:, Z])
        if self.name == "rbf":
            D2 = squared_distances(X, Z)
            return gaussian(D2, self.gamma, out=D2)
        K = _centred_products(X, X if Z is None else Z, self.origin)
        K *= self.gamma
        return K

    def expansion(self, X: Matrix, a: Array, b: Array | float = 0.0) -> "Expansion":
        """Return the function with the weights ``a`` on the training rows ``X``, and the bias.

        It keeps its own copy of the rows whose weight is not 0: the support vectors.
        """
        support = np.flatnonzero(a.any(axis=tuple(range(1, a.ndim))))
        basis = support if self.name == "precomputed" else X[support]
        return Expansion(self, basis, a[support], b, support)


@dataclass(frozen=True, eq=False)
class Expansion:
    r"""A fitted function :math:`f(x) = \sum_i a_i\, k(x, z_i) + b`. Call it on rows.

    Attributes
    ----------
    kernel : Kernel
    basis : array or sparse matrix of shape (r, d)
        The rows :math:`z_i` or, with a precomputed kernel, their numbers.
    a : ndarray of shape (r,) or (r, k)
        With k columns, it is k functions on one basis.
    b : float or ndarray of shape (k,)
    support : ndarray of shape (r,)
        The place of each :math:`z_i` among the training rows.
    """

    kernel: Kernel
    basis: Matrix
    a: Array
    b: Array | float
    support: Array

    def __call__(self, X: Matrix) -> Array:
        kernel, a = self.kernel, self.a
        if kernel.name == "linear":  # f is a plane with the normal w
            origin = np.zeros(X.shape[1]) if kernel.origin is None else kernel.origin
            w = kernel.gamma * (self.basis.T @ a - np.multiply.outer(origin, a.sum(axis=0)))
            return X @ w - origin @ w + self.b
        f = np.zeros((X.shape[0], *a.shape[1:]))
        if len(a):
            for rows in batches(X.shape[0], len(a)):
                f[rows] = kernel(X[rows], self.basis) @ a
        return f + self.b


def _centred_products(X: Matrix, Z: Matrix, origin: Array | None) -> Array:
    if origin is None:
        return inner_products(X, Z)
    if not (sparse.issparse(X) or sparse.issparse(Z)):
        centred = X - origin  # BLAS does half the work if it gets the same array twice
        return inner_products(centred, centred if Z is X else Z - origin)
    K = inner_products(X, Z)  # subtracting the origin would fill a sparse matrix
    K -= (X @ origin)[:, None]
    K -= Z @ origin - origin @ origin
    return K


def gaussian(D2: Array, gamma: float, out: Array | None = None) -> Array:
    r"""Return :math:`e^{-\gamma d^2}` for the squared distances ``D2``."""
    exponent = np.multiply(D2, -gamma, out=out)
    return np.exp(exponent, out=exponent)


def make_kernel(X: Matrix, kernel: str, gamma: float | str, D2: Array | None = None) -> Kernel:
    r"""Turn an estimator's ``kernel`` and ``gamma`` into a :class:`Kernel` for the rows ``X``.

    ``gamma="mean"`` is :math:`1/\sigma^2`, with :math:`\sigma` the mean distance between rows.
    ``gamma="scale"`` is one over the sum of the columns' variances, which is scikit-learn's rule
    on centred data. The linear kernel ignores ``gamma``, as it does in LIBSVM.
    With ``kernel="precomputed"``, ``X`` is the kernel matrix itself, and is checked.
    """
    if kernel == "precomputed":
        check_precomputed(dense(X))
        return Kernel("precomputed")
    if kernel == "linear":
        return Kernel("linear")
    if gamma == "mean":
        return Kernel("rbf", mean_distance(X, D2) ** -2)
    return Kernel("rbf", 1 / total_variance(X) if gamma == "scale" else float(gamma))


def least_gamma(X: Matrix, y: Array) -> float:
    """Return the gamma of the widest kernel that suits labelled rows ``X`` of the classes ``y``.

    To cut a class from all those around it, the kernel must be no wider than the distance to a
    neighbouring class. Two classes need only a plane between them, so twice that width will do.
    """
    members = y[:, None] == np.arange(y.max() + 1)
    means = (X.T @ (members / members.sum(axis=0))).T
    within = squared_distances(X, means)[members].mean()
    between = np.sort(squared_distances(means), axis=1)[:, 1]
    squared_width = float(within + np.median(between)) * (4 if len(means) == 2 else 1)
    return 1 / squared_width if squared_width else 0.0


def check_precomputed(K: Array) -> None:
    """Raise ``ValueError`` unless ``K`` is square, symmetric and positive semidefinite."""
    if K.shape[0] != K.shape[1]:
        raise ValueError(
            f"A precomputed kernel must be square at fit, but X is {K.shape[0]} x {K.shape[1]}. "
            "Pass the kernel between all training rows."
        )
    slack = 1e-6 * max(np.abs(K).max(), np.finfo(float).tiny)  # single precision may be behind it
    if not linalg.issymmetric(K, atol=10 * slack):
        raise ValueError("The precomputed kernel is not symmetric. Pass (K + K.T) / 2.")
    try:
        linalg.cholesky(K + slack * len(K) * np.eye(len(K)), overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        raise ValueError(
            "The precomputed kernel is indefinite: it has a negative eigenvalue. Pass similarities "
            "and not distances, or set the negative eigenvalues to 0."
        ) from None

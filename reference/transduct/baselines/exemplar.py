"""Ensembles with one classifier for each labelled row, which do not adapt to the target."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import fitting
from transduct.blocks.distances import column_means, squared_norms, total_variance
from transduct.blocks.hidden import sigmoid
from transduct.blocks.kernels import make_kernel
from transduct.papers.daesvm import equations as eq
from transduct.papers.daesvm.ensemble import RULES, ExemplarEnsemble
from transduct.papers.daesvm.estimator import near_rows, svm_labels
from transduct.papers.daesvm.fast import FastRoute
from transduct.parameters import COUNT, NON_NEGATIVE, POSITIVE, one_of
from transduct.scale.memory import dense, require_memory
from transduct.solvers.dual import svm_dual
from transduct.solvers.lbfgs import Descent, minimize
from transduct.solvers.pca import coordinates, principal_span
from transduct.solvers.smo import smo
from transduct.solvers.spectra import eigenpairs_until

#: With more than this share of its entries filled, a matrix multiplies faster as a dense one.
_DENSE_SHARE = 0.1


class ExemplarSVM(ExemplarEnsemble):
    r"""Exemplar SVMs (Malisiewicz, Gupta and Efros 2011), with a kernel.

    Each labelled row :math:`x^+` gets an SVM against the labelled rows of the other classes:

    .. math:: \min_{f, b} \; \tfrac12 \|f\|^2 + C_1 [1 - f(x^+) - b]_+
              + C_2 \sum_j [1 + f(x_j^-) + b]_+

    The SVMs are calibrated and combined as in :class:`~transduct.DAESVM`, which adds a learned
    subspace and negatives from the target.

    Parameters
    ----------
    C1, C2 : float
        The costs of the exemplar and of a negative.
    n_top : int
        How many of a class's exemplars speak for it.
    kernel : {"rbf", "linear"}
    gamma : float, "auto", "mean" or "scale"
        See :func:`~transduct.blocks.kernels.make_kernel`. It is measured on all rows. ``"auto"``
        is ``"scale"``, without any rows that lie far from the labelled ones.
    calibration : {"reweighted", "plain"}
        As in :class:`~transduct.DAESVM`.
    max_exemplars : int or None
        Train on a stratified sample of this many labelled rows, if there are more. That can cost
        accuracy; ``None`` uses them all.
    random_state : int, optional
        Draws that sample.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    exemplars_ : ndarray of shape (e,)
        The exemplars' rows in ``X``.
    dual_coef_ : sparse array of shape (e, e)
        A column :math:`y \circ \alpha` for each exemplar.
    intercept_ : ndarray of shape (e,)
    """

    _learns_from = "nothing"
    _rules: ClassVar = {**RULES, "gamma": POSITIVE | one_of("auto", "mean", "scale")}

    def __init__(
        self,
        *,
        C1: float = 10.0,
        C2: float = 0.1,
        n_top: int = 5,
        kernel: str = "rbf",
        gamma: float | str = "auto",
        calibration: str = "reweighted",
        max_exemplars: int | None = 10_000,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C1 = C1
        self.C2 = C2
        self.n_top = n_top
        self.kernel = kernel
        self.gamma = gamma
        self.calibration = calibration
        self.max_exemplars = max_exemplars
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Solve a dual for each exemplar, and standardise its outputs over all rows."""
        data = self._read(X, y, sample_domain)
        self._choose_exemplars(data, self.max_exemplars, self.random_state)
        e, tol = len(self.exemplars_), eq.least_spread(self.C1) / 100
        require_memory(1.5 * e * e, f"Training {e:,} exemplar SVMs", "Lower max_exemplars.")
        if self.gamma == "auto":
            kernel = make_kernel(data.X[near_rows(data.X, data.labeled)], self.kernel, "scale")
        else:
            kernel = make_kernel(data.X, self.kernel, self.gamma)
        basis = data.X[self.exemplars_]
        K, columns, self.intercept_ = kernel(basis), [], np.zeros(e)
        for i in range(e):
            rows = np.append(i, np.flatnonzero(eq.label_vector(i, self._exemplar_classes) < 0))
            dual = svm_dual(
                K, np.where(rows == i, 1.0, -1.0), np.where(rows == i, self.C1, self.C2)
            )
            a, self.intercept_[i] = smo(replace(dual, index=rows), tol=tol)
            columns.append((a[a != 0], rows[a != 0]))
        values, supports = zip(*columns, strict=True)
        ends = np.cumsum([0, *map(len, supports)])
        A = sparse.csc_array((np.concatenate(values), np.concatenate(supports), ends), (e, e))
        self.dual_coef_ = A
        self._kernel, self._basis = kernel, basis

        weights = np.ones(len(data.y))
        class_weights = self._class_weights(self.calibration, kernel, data)
        if not np.allclose(class_weights, 1):
            guesses = svm_labels(FastRoute.plain_svm, kernel, data.X, basis, self._exemplar_classes)
            weights = np.where(data.labeled, 1, class_weights[guesses])
        scores = self._calibrate_and_score(data.X, weights, eq.least_spread(self.C1))
        return self._finish(data, scores)

    def _outputs(self, X: Matrix) -> Array:
        A = self.dual_coef_.T
        if A.nnz > _DENSE_SHARE * A.shape[0] ** 2:
            A = A.toarray()
        return (A @ self._kernel(self._basis, X)).T + self.intercept_


def softplus(Z: Array) -> Array:
    """Return log(1 + exp(Z)), without overflow and several times as fast as ``np.logaddexp``."""
    return np.maximum(Z, 0) + np.log1p(np.exp(-np.abs(Z)))


def low_rank_penalty(G: Array, lam1: float, lam2: float) -> tuple[float, Array]:
    r"""Return :math:`\min_F \lambda_1 \|F\|_* + \lambda_2 \|F - G\|_F^2` and its gradient in G.

    The best :math:`F` is :math:`G` with each singular value lowered by
    :math:`\lambda_1 / 2\lambda_2`, down to 0.
    """
    cut = lam1 / (2 * lam2)
    squares, V = eigenpairs_until(G.T @ G, lambda values: int(np.sum(values > cut**2)))
    sigma = np.sqrt(squares)  # only those that survive
    rest = G - (G @ V * (1 - cut / sigma)) @ V.T
    return lam1 * np.sum(sigma - cut) + lam2 * np.vdot(rest, rest), 2 * lam2 * rest


class LRESVM(ExemplarEnsemble):
    r"""Low-rank exemplar SVMs (Xu, Li, Niu and Xu 2014; Li, Xu, Xu, Dai and Van Gool 2017).

    The exemplars of one class are linear logistic classifiers, trained together. With
    :math:`\ell(z) = \log(1 + e^{-z})`, and :math:`G_{ji}` the probability that exemplar :math:`i`
    gives to the class's row :math:`j`, they minimise

    .. math:: \sum_i \Bigl(\|w_i\|^2 + C_1 \ell(w_i^\top x_i^+)
              + C_2 \sum_j \ell(-w_i^\top x_j^-)\Bigr) + \lambda_1 \|F\|_* + \lambda_2 \|F - G\|_F^2

    Rows are centred, scaled to a mean squared length of 1 and given a constant 1. A class scores
    the mean of its ``n_top`` largest probabilities.

    Parameters
    ----------
    C1, C2 : float
        The costs of the exemplar and of a negative.
    lam1, lam2 : float
        The weights of the nuclear norm, and of the tie between :math:`F` and :math:`G`.
    n_top : int
    max_exemplars : int or None
        Train on a stratified sample of this many labelled rows, if there are more. That can cost
        accuracy; ``None`` uses them all.
    max_group : int or None
        A class of more exemplars is dealt into groups, each with a :math:`G` of its own, because
        the nuclear norm's cost is cubic.
    max_iter : int
    tol : float
        Stop when a step of L-BFGS promises less than this, for each exemplar.
    random_state : int, optional
        Draws the sample.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    exemplars_ : ndarray of shape (e,)
        The exemplars' rows in ``X``.
    coef_ : ndarray of shape (d, e)
    intercept_ : ndarray of shape (e,)
        The log-odds are ``X @ coef_ + intercept_``.
    n_iter_ : int
        The most steps that a class took.

    Notes
    -----
    This is the form for domain generalisation, which learns from labelled rows alone. The
    authors' reweighting of exemplars for a known target is left out, and the defaults are ours.
    They alternate between :math:`W` and :math:`F`; we eliminate :math:`F`.
    """

    _learns_from = "nothing"
    _rules: ClassVar = {
        **RULES,
        "lam1": NON_NEGATIVE,
        "lam2": POSITIVE,
        "max_group": COUNT | one_of(None),
    }

    def __init__(
        self,
        *,
        C1: float = 100.0,
        C2: float = 1.0,
        lam1: float = 1.0,
        lam2: float = 1.0,
        n_top: int = 5,
        max_exemplars: int | None = 10_000,
        max_group: int | None = 250,
        max_iter: int = 500,
        tol: float = 1e-6,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C1 = C1
        self.C2 = C2
        self.lam1 = lam1
        self.lam2 = lam2
        self.n_top = n_top
        self.max_exemplars = max_exemplars
        self.max_group = max_group
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Train each class's exemplars together."""
        data = self._read(X, y, sample_domain)
        self._choose_exemplars(data, self.max_exemplars, self.random_state)
        rows, classes = data.X[self.exemplars_], self._exemplar_classes
        e, d = rows.shape
        largest, most, rank = np.bincount(classes).max(), self.max_group or e, min(d, e)
        floats = 2 * d * e + 4 * e * rank + 20 * (rank + e) * min(largest, most)
        require_memory(floats, f"Training {e:,} exemplars of {d:,} columns", "Lower max_exemplars.")
        mean, scale = column_means(rows), total_variance(rows) ** -0.5
        # The weights lie in the span of the rows, so wide rows are trained on in a basis of it.
        span = principal_span(rows)[1] if d > e else None
        centred = dense(rows) - mean if span is None else coordinates(rows, mean, span)
        features = np.column_stack([scale * centred, np.ones(e)])

        W, self.n_iter_, statuses = np.empty(features.T.shape), 0, set()
        for c in range(data.n_classes):
            own, negatives = np.flatnonzero(classes == c), features[classes != c]
            n_groups = -(-len(own) // most)
            for group in (own[k::n_groups] for k in range(n_groups)):
                W[:, group], steps, status = self._fit_together(features[group], negatives)
                self.n_iter_ = max(self.n_iter_, steps)
                statuses.add(status)
        if largest > most:
            self._approximate(f"the nuclear norm within groups of at most {most:,}")
        self.coef_ = scale * W[:-1] if span is None else span @ (scale * W[:-1])
        self.intercept_ = W[-1] - mean @ self.coef_
        if "line search failed" in statuses:
            warn(
                f"LRESVM's line search failed before it reached tol={self.tol:g}, so the weights "
                "may not be the best. Raise tol, or lower C1 and C2.",
                ConvergenceWarning,
            )
        if "out of steps" in statuses:
            warn(
                f"LRESVM took all {self.max_iter} steps without reaching tol={self.tol:g}. "
                "Raise max_iter, or lower C1 and C2.",
                ConvergenceWarning,
            )
        return self._finish(data, self._scores(data.X, data.target))

    def _fit_together(self, positives: Array, negatives: Array) -> Descent:
        """Find the weights of some exemplars of one class, as columns."""
        curvatures = np.empty((2, len(positives)))  # of the two losses, at the last point evaluated

        def objective(W: Array) -> tuple[float, Array]:
            Z, Z_negative = positives @ W, negatives @ W
            G, P = sigmoid(Z.copy()), sigmoid(Z_negative.copy())
            value, slope = low_rank_penalty(G, self.lam1, self.lam2)
            value += np.vdot(W, W) + self.C1 * softplus(-Z.diagonal()).sum()
            value += self.C2 * softplus(Z_negative).sum()
            dG = G * (1 - G)
            dZ = slope * dG - np.diag(self.C1 * (1 - G.diagonal()))
            curvatures[:] = self.C1 * dG.diagonal(), self.C2 * (P * (1 - P)).mean(axis=0)
            return value, 2 * W + positives.T @ dZ + self.C2 * (negatives.T @ P)

        squares = squared_norms(negatives.T)[:, None]

        def inverse_hessian(gradient: Array) -> Array:
            """Invert a Hessian that is diagonal but for the exemplar's own term, of rank one."""
            diagonal, x = 2 + squares * curvatures[1], positives.T
            u = x / diagonal
            along = curvatures[0] * (u * gradient).sum(axis=0)
            along /= 1 + curvatures[0] * (u * x).sum(axis=0)
            return gradient / diagonal - u * along

        start = np.zeros(positives.T.shape)
        enough = self.tol * len(positives)
        return minimize(objective, start, inverse_hessian, self.max_iter, enough)

    def _outputs(self, X: Matrix) -> Array:
        return X @ self.coef_ + self.intercept_

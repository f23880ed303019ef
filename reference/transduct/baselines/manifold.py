"""Manifold regularisation with one kernel (Belkin, Niyogi and Sindhwani 2006)."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.blocks.kernels import Kernel, make_kernel
from transduct.papers.manifold_mkl import equations as eq
from transduct.papers.manifold_mkl.estimator import (
    REGULARIZERS,
    Route,
    graph_weight,
    kernel_width,
    labeled_first,
)
from transduct.papers.manifold_mkl.fast import FastRoute
from transduct.papers.manifold_mkl.literal import LiteralRoute, Setup
from transduct.parameters import FLAG, one_of


class LapRLS(Classifier):
    r"""Laplacian regularised least squares.

    .. math:: \min_{f, b} \; C \sum_{i \le l} (1 - y_i (f(x_i) + b))^2
              + \frac{r_A}{2} \|f\|^2 + \frac{r_I}{2} f^\top L f

    Melacci's MATLAB toolbox ``lapsvmp`` solves this with ``C=1``, ``r_A=2*gamma_A`` and
    ``r_I=2*gamma_I``.

    Parameters
    ----------
    C, r_A, r_I, n_neighbors, solver, n_landmarks, random_state, unlabeled
        As in :class:`~transduct.ManifoldMKL`.
    kernel : {"rbf", "linear"}
    gamma : float, "mean" or "scale"
        See :func:`~transduct.blocks.kernels.make_kernel`. Here ``"mean"`` takes a width of at most
        twice the labelled rows' mean distance, so that far unlabelled rows cannot blur the classes.
    normalized : bool
        Whether to use the normalised Laplacian.
    fit_intercept : bool
    tol : float
        About the relative error of the decision values.

    Attributes
    ----------
    objective_ : float
    intercept_ : ndarray
    """

    _keeps_sparse = True
    _rules: ClassVar = {**REGULARIZERS, "normalized": FLAG, "fit_intercept": FLAG}
    loss = "squared"

    def __init__(
        self,
        *,
        C: float = 10.0,
        r_A: float = 1.0,
        r_I: float | str = "scale",
        kernel: str = "rbf",
        gamma: float | str = "mean",
        n_neighbors: int = 7,
        normalized: bool = False,
        fit_intercept: bool = True,
        solver: str = "auto",
        n_landmarks: int | str | None = "auto",
        tol: float = 1e-5,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.r_A = r_A
        self.r_I = r_I
        self.kernel = kernel
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.normalized = normalized
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.n_landmarks = n_landmarks
        self.tol = tol
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Take one step of Yang's algorithm, with a single kernel of weight 1."""
        data = self._read(X, y, sample_domain)
        order, Y = labeled_first(data)
        r_I = graph_weight(self.r_I, len(order))
        problem = eq.Problem(Y, self.C, self.r_A, r_I, self.loss, self.fit_intercept)
        X, kernels = data.X[order], partial(self._kernels, len(Y))
        setup = Setup(X, [slice(None)], kernels, 1, self.n_neighbors, self.normalized)
        route, d = self._route(problem, setup), np.ones(1)
        f = route.classifier(d)
        [(_, self._function)], self.approximation_ = route.terms(d, f.a), route.approximation
        self.objective_, self.intercept_ = eq.objective(problem, route.L, d, f), f.b
        return self._finish(data, eq.outputs(d, f)[np.argsort(order)])

    def _route(self, problem: eq.Problem, setup: Setup) -> Route:
        if self.solver == "literal":
            return LiteralRoute(problem, setup, self.tol)
        return FastRoute(problem, setup, self.tol, self.n_landmarks, self.random_state)

    def _kernels(self, l: int, X: Matrix, D2: Array | None) -> list[Kernel]:
        if self.kernel == "rbf" and self.gamma == "mean":
            return [Kernel("rbf", kernel_width(X, D2, l) ** -2)]
        return [make_kernel(X, self.kernel, self.gamma)]

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._function(X) + self.intercept_


class LapSVM(LapRLS):
    r"""The Laplacian SVM: :class:`LapRLS` with a hinge in the place of the squared error.

    The attributes, and the parameters not listed here, are those of :class:`LapRLS`.

    Parameters
    ----------
    loss : {"hinge", "squared_hinge"}
        The original paper uses the hinge, and Melacci's toolbox its square.
    """

    _rules: ClassVar = {**LapRLS._rules, "loss": one_of("hinge", "squared_hinge")}

    def __init__(
        self,
        *,
        loss: str = "hinge",
        C: float = 10.0,
        r_A: float = 1.0,
        r_I: float | str = "scale",
        kernel: str = "rbf",
        gamma: float | str = "mean",
        n_neighbors: int = 7,
        normalized: bool = False,
        fit_intercept: bool = True,
        solver: str = "auto",
        n_landmarks: int | str | None = "auto",
        tol: float = 1e-5,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.loss = loss
        super().__init__(
            C=C,
            r_A=r_A,
            r_I=r_I,
            kernel=kernel,
            gamma=gamma,
            n_neighbors=n_neighbors,
            normalized=normalized,
            fit_intercept=fit_intercept,
            solver=solver,
            n_landmarks=n_landmarks,
            tol=tol,
            random_state=random_state,
            unlabeled=unlabeled,
        )

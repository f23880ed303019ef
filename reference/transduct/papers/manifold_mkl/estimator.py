"""Algorithm 1 of Yang (2025)."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import Classifier, fitting
from transduct.blocks.distances import column_means, mean_distance, total_variance
from transduct.blocks.kernels import Kernel
from transduct.inputs import TrainingSet
from transduct.papers.manifold_mkl import equations as eq
from transduct.papers.manifold_mkl.literal import Columns, LiteralRoute, Setup, Term
from transduct.papers.manifold_mkl.streamed import StreamedRoute, fast_route
from transduct.parameters import FLAG, NON_NEGATIVE, POSITIVE, POSITIVES, between, one_of

REGULARIZERS = {"r_A": POSITIVE, "r_I": NON_NEGATIVE | one_of("scale")}


class Route(Protocol):
    """The steps of Algorithm 1 that need a solver. A route holds the kernels and the Laplacian."""

    L: Matrix
    approximation: str | None

    def classifier(self, d: Array) -> eq.Solution:
        """Solve problem (24) for the kernel weights ``d``."""

    def terms(self, d: Array, a: Array) -> list[Term]:
        """Extend the terms of the classifier to unseen rows (Theorem 1)."""


def algorithm_1(
    route: Route, problem: eq.Problem, M: int, p: float, tol: float, max_iter: int
) -> tuple[Array, eq.Solution, list[float]]:
    """Return the weights of the M kernels, their classifier, and each round's objective."""
    d_next = np.full(M, 1 / M)  # Step 1. The route has built the graph of step 2.
    objectives = []
    for _ in range(max_iter):  # Step 3
        d = d_next
        f = route.classifier(d)
        objectives.append(eq.objective(problem, route.L, d, f))
        d_next = eq.kernel_weights(eq.squared_norms(d, f), p)
        if (change := np.linalg.norm(d_next - d)) <= tol:
            break
    else:
        warn(
            f"The kernel weights still moved by {change:.2g} in round {max_iter} (tol={tol:g}). "
            "Raise max_iter.",
            ConvergenceWarning,
        )
    return d, f, objectives  # Step 4


def labeled_first(data: TrainingSet) -> tuple[Array, Array]:
    """Return an order that puts the labelled rows first, and their signs in each binary problem."""
    Y = 2 * np.eye(data.n_classes)[data.y[data.labeled]] - 1
    return np.argsort(~data.labeled, kind="stable"), Y[:, 1:] if data.n_classes == 2 else Y


def graph_weight(r_I: float | str, n: int) -> float:
    """Resolve ``r_I="scale"``: f'Lf adds up over all rows, so its weight falls as they grow."""
    return 10 / n if r_I == "scale" else float(r_I)


def kernel_width(X: Matrix, D2: Array | None, l: int, max_spread: float | None = 2.0) -> float:
    """Return the rows' mean distance, but at most ``max_spread`` times that of the first ``l``.

    Those are the labelled rows. Far unlabelled ones would make a kernel too wide to part them.
    ``D2`` holds the squared distances, if they are at hand.
    """
    sigma = mean_distance(X, D2)
    return sigma if max_spread is None else min(sigma, max_spread * mean_distance(X[:l]))


class ManifoldMKL(Classifier):
    r"""Manifold-regularised multiple kernel learning with a p-norm on the weights (Yang 2025).

    .. math:: \min_{f_m, b, d} \; C \sum_{i \le l} [1 - y_i f(x_i)]_+
              + \frac{r_A}{2} \sum_m \frac{\|f_m\|^2}{d_m} + \frac{r_I}{2} f^\top L f

    .. math:: f = \sum_m f_m + b, \quad d \ge 0, \quad \|d\|_p \le 1

    Several classes go one against the rest and share the weights :math:`d`. The defaults depart
    from :meth:`as_printed` only in approximating on large data, and by ``max_spread``.

    Parameters
    ----------
    p : float
        At least 1. ``p=1`` selects few kernels; a large ``p`` weighs all alike.
    C, r_A : float
        The weights of the hinge loss and of the norm.
    r_I : float or "scale"
        The weight of the graph. ``"scale"`` is 10 over the number of rows; 0 gives plain MKL.
    n_neighbors : int
        Of the graph, which has heat weights and looks at all columns.
    widths : sequence of float
        One kernel :math:`e^{-\|x - z\|^2 / w\sigma^2}` for each :math:`w`, where :math:`\sigma`
        is the mean distance between rows.
    max_spread : float or None
        :math:`\sigma` is at most this many times the mean distance between labelled rows, so that
        a far unlabelled cluster cannot blur the classes. None sets no limit.
    linear : bool
        Whether to add a linear kernel, centred and scaled to a mean diagonal of 1.
    feature_groups : sequence of sequences, optional
        Groups of column numbers or names. Each group gets its own set of the kernels above.
    solver : {"auto", "literal"}
        ``"literal"`` solves an n x n system and calls ``svmtrain`` in every round.
    n_landmarks : int, "auto" or None
        Approximate the kernels by Nyström features on this many rows. ``"auto"`` stores the
        matrices while they fit in 2.4 GB, to about 6,000 rows. Past that it computes them as they
        are needed, and of over 5,000 labels it uses 2,000 to find the weights and all for the
        classifier. It takes landmarks instead if there are several groups or one kernel, or if
        ``tol`` is below 0.0001. ``None``, like the literal route, always stores the matrices.
    max_unlabeled : int or None
        Fit on every labelled row and at most this many unlabelled ones, then score the rest as
        unseen rows. With ``None``, or on the literal route, all rows take part.
    max_iter : int
    tol : float
        Stop when the weights move by less than this.
    random_state : int, optional
        Draws the landmarks.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    kernel_weights_ : ndarray of shape (M,)
    kernel_names_ : list of str
    objective_history_ : ndarray of shape (n_iter_,)
    objective_ : float
    n_iter_ : int
    """

    _keeps_sparse = True
    _rules: ClassVar = {
        **REGULARIZERS,
        "p": between(1, np.inf),
        "max_spread": POSITIVE | one_of(None),
        "linear": FLAG,
        "widths": POSITIVES,
    }

    def __init__(
        self,
        p: float = 2.0,
        *,
        C: float = 10.0,
        r_A: float = 1.0,
        r_I: float | str = "scale",
        n_neighbors: int = 7,
        widths: Sequence[float] = (1 / 16, 1 / 4, 1.0, 4.0),
        max_spread: float | None = 2.0,
        linear: bool = True,
        feature_groups: Sequence[Sequence[int | str]] | None = None,
        solver: str = "auto",
        n_landmarks: int | str | None = "auto",
        max_unlabeled: int | None = 8000,
        max_iter: int = 500,
        tol: float = 1e-3,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.p = p
        self.C = C
        self.r_A = r_A
        self.r_I = r_I
        self.n_neighbors = n_neighbors
        self.widths = widths
        self.max_spread = max_spread
        self.linear = linear
        self.feature_groups = feature_groups
        self.solver = solver
        self.n_landmarks = n_landmarks
        self.max_unlabeled = max_unlabeled
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.unlabeled = unlabeled

    @classmethod
    def as_printed(cls, **changes: Any) -> Self:
        """Return the method as the paper's text describes it, with any ``changes``.

        The text settles these. The kernels are exact, at any size, and start with equal weights.
        The graph links nearest neighbours with Gaussian weights, and its Laplacian is D - W. The
        rounds stop when the weights move by at most ``tol``.

        These are open, or lost from our copy, and we fix them: four Gaussian kernels whose widths
        follow the mean distance between all rows, a linear kernel, 7 neighbours, ``p=2``, ``C=10``,
        ``r_A=1``, ``r_I="scale"`` and ``tol=1e-3``.
        """
        return cls(n_landmarks=None, max_unlabeled=None, max_spread=None).set_params(**changes)

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Learn the kernel weights and the classifier from labelled and unlabelled rows."""
        whole = self._read(X, y, sample_domain)  # checks the input, and numbers the classes
        data, rows = self._sample(whole, self.max_unlabeled)
        order, Y = labeled_first(data)
        groups, self.kernel_names_ = self._groups()
        M = len(self.kernel_names_)
        problem = eq.Problem(Y, self.C, self.r_A, graph_weight(self.r_I, len(order)))
        setup = Setup(data.X[order], groups, partial(self._kernels, len(Y)), M, self.n_neighbors)
        route = self._route(problem, setup)
        d, f, objectives = algorithm_1(route, problem, M, self.p, self.tol, self.max_iter)
        if isinstance(route, StreamedRoute) and route.weighing:  # d came from some labels
            f = route.with_all_labels(d)
            objectives[-1] = eq.objective(problem, route.L, d, f)

        self.kernel_weights_, self._terms, self._b = d, route.terms(d, f.a), f.b
        self.objective_history_, self.objective_ = np.array(objectives), objectives[-1]
        self.n_iter_ = len(objectives)
        self._approximate(route.approximation)
        return self._finish(whole, eq.outputs(d, f)[np.argsort(order)], rows)

    def _route(self, problem: eq.Problem, setup: Setup) -> Route:
        if self.solver == "literal":
            return LiteralRoute(problem, setup, self.tol)
        return fast_route(problem, setup, self.tol, self.n_landmarks, self.random_state)

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._b + sum(term(X[:, columns]) for columns, term in self._terms)

    def _kernels(self, l: int, X: Matrix, D2: Array | None) -> list[Kernel]:
        """Return one group's Gaussians of several widths, and a linear kernel of like size."""
        sigma = kernel_width(X, D2, l, self.max_spread)
        kernels = [Kernel("rbf", 1 / (width * sigma**2)) for width in self.widths]
        if self.linear:
            kernels.append(Kernel("linear", 1 / total_variance(X), origin=column_means(X)))
        return kernels

    def _groups(self) -> tuple[list[Columns], list[str]]:
        """Return each group's column numbers, and a name for every kernel."""
        names = [f"rbf {width:g}" for width in self.widths]
        if self.linear:
            names.append("linear")
        if not names:
            raise ValueError("The kernel bank is empty. Give some widths, or set linear=True.")
        if self.feature_groups is None:
            return [slice(None)], names
        known: dict[Any, int] = {j: j for j in range(self.n_features_in_)}
        known |= {name: j for j, name in enumerate(getattr(self, "feature_names_in_", []))}
        groups = list(self.feature_groups)
        if not groups or any(np.ndim(group) != 1 or not len(group) for group in groups):
            raise ValueError("feature_groups must be lists of columns, such as [[0, 1], [2]].")
        unknown = [c for g in groups for c in g if isinstance(c, bool | np.bool_) or c not in known]
        if unknown:
            raise ValueError(f"feature_groups names {unknown[0]!r}, which is not a column of X.")
        columns: list[Columns] = [np.array([known[c] for c in group]) for group in groups]
        return columns, [f"group {g}: {name}" for g in range(len(groups)) for name in names]

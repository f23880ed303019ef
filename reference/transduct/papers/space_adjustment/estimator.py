"""The algorithm of Azimifar et al., section 3.3."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import Classifier, EmbeddingMixin, fitting
from transduct.blocks.graphs import heat_width
from transduct.blocks.harmonic import neighbor_mean
from transduct.blocks.kernels import make_kernel
from transduct.blocks.labels import votes
from transduct.inputs import TrainingSet
from transduct.papers.space_adjustment import equations as eq
from transduct.papers.space_adjustment.fast import fast_step
from transduct.papers.space_adjustment.literal import literal_step
from transduct.parameters import COUNT, NON_NEGATIVE, one_of
from transduct.scale.policy import ONE_DUAL, store_or_stream
from transduct.scale.search import search_neighbors
from transduct.solvers.sdp import Embedding
from transduct.solvers.svm import solve_pairs

STEPS = {"auto": fast_step, "literal": literal_step}


class SpaceAdjustment(EmbeddingMixin, Classifier):
    r"""Learn a kernel in which both domains, and each class, lie together (Azimifar et al.).

    .. math:: \min_{C \succeq 0} \operatorname{tr}\, C (L + \Omega - \omega - \beta I)
              \quad \text{subject to} \quad C\mathbf 1 = 0, \quad
              C_{ii} + C_{jj} - 2C_{ij} = d_{ij}^2 \text{ for neighbours}

    A Gaussian SVM then learns from the labelled rows' principal components. The printed problem
    has no solution: here the neighbours are joined up by the minimum spanning tree, and the
    paper's :math:`\varepsilon I` is :math:`\varepsilon H`.

    In our experiments it is mostly behind the plain SVM, and far behind with many classes, where a
    smaller ``beta`` or more neighbours help. Compare the two on your own data.

    Parameters
    ----------
    beta : float
        The reward for variance. If it is too small, the labelled classes collapse into each other.
    beta_scale : {"relative", "absolute"}
        ``"relative"`` multiplies ``beta`` by the mean number of labelled rows in a class.
    n_neighbors : int
        How many of each row's distances are kept. More leave the rows less room to move.
    domain_weight, label_weight : float
        The weights of :math:`L` and of :math:`\Omega - \omega`, which are 1 in the paper.
    epsilon : float
        The paper's :math:`\varepsilon`. It must be below half the least squared distance.
    n_components : int, optional
        Capped by the solution's rank, which is low. By default all components are kept.
    C, gamma : float
        Of the SVM. ``gamma`` may be ``"scale"`` or ``"mean"``, measured on all embedded rows.
    n_harmonic : int
        An unseen row takes the harmonic value among this many nearest training rows.
    solver : {"auto", "literal"}
        A low-rank solver, or cvxpy and SCS, for at most 150 distinct rows.
    tol : float
        With one neighbour, the relative duality gap to prove. With more, the relative residual to
        reach. SCS gets a hundredth of it.
    max_iter : int
    random_state : int, optional
        Draws the solver's start.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, k)
        The rows in the shared space.
    objective_ : float
    constraint_residual_ : float
        The norm of the errors in the squared distances, relative to the norm of those distances.
    duality_gap_ : float
        The objective minus a lower bound on the optimum, relative to the objective. The bound is
        tight for the default solver with one neighbour, and can be loose otherwise.
    beta_ : float
        The absolute :math:`\beta`.
    n_iter_ : int
    """

    _learns_from = "target"
    _keeps_sparse = True
    _rules: ClassVar = {
        **dict.fromkeys(["beta", "domain_weight", "label_weight", "epsilon"], NON_NEGATIVE),
        "beta_scale": one_of("relative", "absolute"),
        "n_components": COUNT | one_of(None),
        "n_harmonic": COUNT,
    }

    def __init__(
        self,
        beta: float = 0.5,
        *,
        beta_scale: str = "relative",
        n_neighbors: int = 1,
        domain_weight: float = 1.0,
        label_weight: float = 1.0,
        epsilon: float = 0.0,
        n_components: int | None = None,
        C: float = 1.0,
        gamma: float | str = "scale",
        n_harmonic: int = 5,
        solver: str = "auto",
        tol: float = 1e-3,
        max_iter: int = 20_000,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.beta = beta
        self.beta_scale = beta_scale
        self.n_neighbors = n_neighbors
        self.domain_weight = domain_weight
        self.label_weight = label_weight
        self.epsilon = epsilon
        self.n_components = n_components
        self.C = C
        self.gamma = gamma
        self.n_harmonic = n_harmonic
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Learn the kernel from all rows, and the SVM from the labelled ones of both domains."""
        data = self._read(X, y, sample_domain)

        # Step 1: solve problem (13).
        terms, links = self._terms(data), eq.connected_links(data.X, self.n_neighbors)
        solution = self._solve(data.X, terms, links)

        # Step 2: principal components of the learned kernel.
        Z = solution.Z[links.point]
        self.embedding_ = eq.principal_components(Z, self.n_components, self.epsilon)

        # Steps 3 and 4: train a Gaussian SVM on the labelled rows, and apply it to the others.
        kernel, known = (
            make_kernel(self.embedding_, "rbf", self.gamma),
            self.embedding_[data.labeled],
        )
        K = store_or_stream(ONE_DUAL, kernel, known)
        A, b = solve_pairs(K, data.y[data.labeled], np.full(len(K), self.C), tol=1e-4)
        scores = votes(kernel.expansion(known, A, b)(self.embedding_), data.n_classes)

        self.objective_, self.constraint_residual_ = solution.objective, solution.residual
        self.duality_gap_, self.n_iter_, self.beta_ = solution.gap, solution.n_iter, terms.beta
        self._first = np.unique(links.point, return_index=True)[1]
        self._points, self._width = data.X[self._first], heat_width(links.d2)
        return self._finish(data, scores)

    def _terms(self, data: TrainingSet) -> eq.Terms:
        unit = data.labeled.sum() / data.n_classes if self.beta_scale == "relative" else 1.0
        weights = self.domain_weight, self.label_weight, self.beta * unit
        return eq.Terms(data.source, data.y, *map(float, weights))

    def _solve(self, X: Matrix, terms: eq.Terms, links: eq.Links) -> Embedding:
        """Solve in units of the mean squared length, so that the features' scale is no concern."""
        repeated = links.point.max() + 1 < len(links.point)
        least = 0.0 if repeated else links.d2.min()
        if self.epsilon and 2 * self.epsilon >= least:
            raise ValueError(
                f"epsilon={self.epsilon:g} leaves no room for the least squared distance between "
                f"rows, {least:.3g}. Use less than half of that, or 0."
            )
        if not len(links.edges):  # all rows are equal
            return Embedding(np.zeros((1, 1)), 0.0, 0.0, 0.0, 0, True)
        d2 = links.d2 - 2 * self.epsilon
        unit, rng = d2.mean(), check_random_state(self.random_state)
        scaled = replace(links, d2=d2 / unit)
        found = STEPS[self.solver](X, terms, scaled, self.tol, self.max_iter, rng)
        if not found.converged:
            warn(
                f"The SDP stopped after {found.n_iter:,} steps with a relative residual of "
                f"{found.residual:.2g} and a gap of {found.gap:.2g} (tol={self.tol:g}). "
                "Raise max_iter or tol.",
                ConvergenceWarning,
            )
        return found._replace(Z=found.Z * np.sqrt(unit), objective=found.objective * unit)

    def _extend(self, X: Matrix, F: Array) -> Array:
        """Give unseen rows the harmonic value of ``F``. A row seen in ``fit`` keeps its own."""
        near, d2 = search_neighbors(X, self.n_harmonic, self._points)
        d2[(d2[:, :1] == 0) & (d2 > 0)] = np.inf
        return neighbor_mean(F.reshape(len(F), -1)[self._first], near, d2, self._width)

    def _scores(self, X: Matrix, target: Array) -> Array:
        return self._extend(X, self.fitted_scores_)

    def transform(self, X: Any, sample_domain: Any = None) -> Array:
        """Place rows in the shared space."""
        return self._extend(self._read_queries(X, sample_domain)[0], self.embedding_)

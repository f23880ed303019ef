"""The algorithm of Azimifar et al., section 3.3."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import Classifier, EmbeddingMixin, fitting
from transduct.blocks.graphs import heat_width
from transduct.blocks.harmonic import neighbor_mean
from transduct.blocks.kernels import Kernel
from transduct.blocks.labels import votes
from transduct.inputs import TrainingSet
from transduct.papers.space_adjustment import equations as eq
from transduct.papers.space_adjustment.fast import fast_step
from transduct.papers.space_adjustment.literal import literal_step
from transduct.papers.space_adjustment.shrinkage import choose_shrinkage, input_axes, mixture
from transduct.parameters import COUNT, FLAG, NON_NEGATIVE, POSITIVE, between, one_of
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

    The learned kernel alone lays different classes on top of each other, the more so the more
    classes there are. So by default it is mixed with the inner products of the input rows, which
    meet the same constraints, in a share chosen from the labelled rows. The input's share of an
    unseen row is then exact, and the SVM itself scores that row. The default also keeps every
    component, and has an SVM with a higher cost, whose width is measured on the labelled rows.
    :meth:`as_printed` does none of this.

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
    shrinkage : float or "auto"
        The share of the variance that comes from the input rows: 0 is the paper's method, and 1 is
        the plain SVM. ``"auto"`` takes 0.25, 0.5 or 0.9, by cross-validating the SVM on a kernel
        that was learned without the labels. Input wider than 100 columns is projected on 100 axes.
    n_components : int or "n_features", optional
        ``"n_features"`` keeps at most as many as ``X`` has columns. By default all are kept.
    whiten : bool
        Whether the components are the unscaled eigenvectors, as the paper's Table 1 can be read.
        Those whose eigenvalue is below a thousandth of the largest count as 0.
    normalize_input : bool
        Whether each row is first scaled to length 1. The paper names no scaling.
    C : float
        The SVM's cost. At 1, a class with one label is lost beside a class with two.
    gamma : float, "labeled", "scale" or "mean"
        The SVM's width. ``"labeled"`` is one over the variance of the labelled embedded rows, which
        a far unlabelled cluster cannot inflate. The other two are measured on all embedded rows.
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
    shrinkage_ : float
    objective_ : float
        Of the programme's solution, before any shrinkage, as are the next two.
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
        "shrinkage": between(0, 1) | one_of("auto"),
        "n_components": COUNT | one_of("n_features", None),
        "gamma": POSITIVE | one_of("labeled", "scale", "mean"),
        "whiten": FLAG,
        "normalize_input": FLAG,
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
        shrinkage: float | str = "auto",
        n_components: int | str | None = None,
        whiten: bool = False,
        normalize_input: bool = False,
        C: float = 3.0,
        gamma: float | str = "labeled",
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
        self.shrinkage = shrinkage
        self.n_components = n_components
        self.whiten = whiten
        self.normalize_input = normalize_input
        self.C = C
        self.gamma = gamma
        self.n_harmonic = n_harmonic
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.unlabeled = unlabeled

    @classmethod
    def as_printed(cls, **changes: Any) -> Self:
        r"""Return the estimator with every choice that the paper's text makes, then ``changes``.

        The text fixes one neighbour, a weight of 1 on both error terms, no shrinkage, a projection
        on the principal components (section 3.3), as many of them as ``X`` has columns, a Gaussian
        SVM, and harmonic functions for unseen rows.

        It leaves these open, and we fix them once: :math:`\beta` is half the mean size of a
        labelled class, :math:`\varepsilon` is 0, the SVM has ``C=1`` and ``gamma="scale"``, an
        unseen row has five neighbours, and rows are not scaled. The repairs without which the
        programme has no solution stay, and equation (4) is made to agree with equation (2).
        """
        printed = {"shrinkage": 0.0, "n_components": "n_features", "C": 1.0, "gamma": "scale"}
        return cls(**printed | changes)

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Learn the kernel from all rows, and the SVM from the labelled ones of both domains."""
        data = self._read(X, y, sample_domain)
        X = normalize(data.X) if self.normalize_input else data.X

        # Step 1: solve problem (13).
        terms, links = self._terms(data), eq.connected_links(X, self.n_neighbors)
        solution = self._solve(X, terms, links)

        # Step 2: principal components of the learned kernel.
        self._first = np.unique(links.point, return_index=True)[1]
        self._embed(X, data, terms, links, solution.Z[links.point])

        # Steps 3 and 4: train a Gaussian SVM on the labelled rows, and apply it to the others.
        kernel = Kernel("rbf", eq.kernel_width(self.embedding_, data.labeled, self.gamma))
        known = self.embedding_[data.labeled]
        K = store_or_stream(ONE_DUAL, kernel, known)
        A, b = solve_pairs(K, data.y[data.labeled], np.full(len(K), self.C), tol=1e-4)
        self._svm = kernel.expansion(known, A, b)
        scores = votes(self._svm(self.embedding_), data.n_classes)

        self.objective_, self.constraint_residual_ = solution.objective, solution.residual
        self.duality_gap_, self.n_iter_, self.beta_ = solution.gap, solution.n_iter, terms.beta
        self._points, self._width = X[self._first], heat_width(links.d2)
        return self._finish(data, scores)

    def _embed(
        self, X: Matrix, data: TrainingSet, terms: eq.Terms, links: eq.Links, Z: Array
    ) -> None:
        """Take the principal components of the learned kernel, after any shrinkage."""

        def components(F: Array, epsilon: float = 0.0) -> Array:
            if self.n_components == "n_features":
                return eq.principal_components(F, None, epsilon, self.whiten)[:, : X.shape[1]]
            return eq.principal_components(F, self.n_components, epsilon, self.whiten)

        if self.shrinkage == 0:
            self.shrinkage_, self.embedding_ = 0.0, components(Z, self.epsilon)
            return
        axes = input_axes(X)
        P = X @ axes
        P -= P.mean(axis=0)
        self.shrinkage_ = self.shrinkage
        if self.shrinkage == "auto":
            blind, y = Z, np.where(data.source, data.y, -1)
            if terms.label_weight:
                blind = self._solve(X, replace(terms, label_weight=0.0), links).Z[links.point]
                y = data.y

            def embed(shrinkage: float) -> tuple[Array, float]:
                embedding = components(mixture(blind, P, shrinkage)[0])
                return embedding, eq.kernel_width(embedding, y >= 0, self.gamma)

            self.shrinkage_ = choose_shrinkage(embed, P, y, self.C)
        F, t = mixture(eq.principal_components(Z, None, self.epsilon), P, self.shrinkage_)
        self.embedding_ = components(F)
        rotation = linalg.lstsq(F, self.embedding_, cond=1e-7)[0]
        self._linear = np.sqrt(t) * axes @ rotation[-P.shape[1] :]
        self._learned = self.embedding_ - X @ self._linear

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

    def _place(self, X: Matrix) -> Array:
        """Embed rows: the input's share is linear, and only the rest needs the neighbours."""
        X = normalize(X) if self.normalize_input else X
        if self.shrinkage_ == 0:
            return self._extend(X, self.embedding_)
        return self._extend(X, self._learned) + X @ self._linear

    def _scores(self, X: Matrix, target: Array) -> Array:
        if self.shrinkage_ == 0:
            return self._extend(normalize(X) if self.normalize_input else X, self.fitted_scores_)
        return votes(self._svm(self._place(X)), len(self.classes_))

    def transform(self, X: Any, sample_domain: Any = None) -> Array:
        """Place rows in the shared space."""
        return self._place(self._read_queries(X, sample_domain)[0])

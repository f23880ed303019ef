"""The algorithm of Azimifar et al., section 3.3."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import Classifier, EmbeddingMixin, fitting
from transduct.blocks.graphs import heat_width
from transduct.blocks.harmonic import neighbor_mean
from transduct.blocks.labels import votes
from transduct.inputs import TrainingSet
from transduct.papers.space_adjustment import equations as eq
from transduct.papers.space_adjustment.fast import FastRoute
from transduct.papers.space_adjustment.literal import LiteralRoute
from transduct.papers.space_adjustment.shrinkage import Mixture, choose_shrinkage
from transduct.parameters import COUNT, FLAG, NON_NEGATIVE, POSITIVE, between, one_of


class Route(Protocol):
    """The steps that need a solver."""

    def spanning_tree(self, X: Matrix) -> tuple[Array, Array]:
        """Return the edges of the rows' minimum spanning tree, and their squared lengths."""

    def solve(self, terms: eq.Terms, links: eq.Links) -> eq.Solution:
        """Solve the repaired problem (13)."""

    def train_svm(self, X_prime: Array, y: Array, cost: float, gamma: float) -> eq.Decision:
        """Train a Gaussian SVM for each pair of classes."""

    def nearest(self, X: Matrix, k: int, among: Matrix | None = None) -> tuple[Array, Array]:
        """Find each row's ``k`` nearest (in ``among``, if given), and their squared distances."""


def figure_2(
    route: Route,
    terms: eq.Terms,
    links: eq.Links,
    components: Callable[[Array], Array],
    cost: float,
    gamma: float | str,
) -> tuple[eq.Solution, Array, eq.Decision, Array]:
    """Take the four steps of the paper's Figure 2, as its section 3.3 describes them."""
    y, labeled = terms.y, terms.y >= 0
    # Step 1: solve problem (13) for the kernel matrix, which is Z @ Z.T.
    solution = problem_13(route, terms, links)
    # Step 2: project the rows on the kernel's leading eigenvectors.
    X_prime = components(solution.Z[links.point])
    # Step 3: train a Gaussian SVM on the labelled rows.
    svm = route.train_svm(X_prime[labeled], y[labeled], cost, eq.svm_gamma(X_prime, labeled, gamma))
    # Step 4: let it label the rows. Each pair of classes casts a vote.
    scores = votes(svm(X_prime), y.max() + 1)
    return solution, X_prime, svm, scores


def find_links(route: Route, X: Matrix, n_neighbors: int) -> eq.Links:
    """Choose the distances to keep. The spanning tree already links each row to its nearest."""
    links = eq.tree_links(X, *route.spanning_tree(X))
    if n_neighbors > 1 and len(links.edges):
        return eq.with_neighbors(links, *route.nearest(links.points, n_neighbors))
    return links


def problem_13(route: Route, terms: eq.Terms, links: eq.Links) -> eq.Solution:
    """Solve in units of the mean squared length, so that the features' scale is no concern."""
    if not len(links.edges):  # all rows are equal
        return eq.Solution(np.zeros((1, 1)), 0.0, 0.0, 0.0, 0, True)
    unit = links.d2.mean()
    found = route.solve(terms, links._replace(d2=links.d2 / unit))
    if not found.converged:
        warn(
            f"The SDP stopped after {found.n_iter:,} steps with a relative residual of "
            f"{found.residual:.2g} and a gap of {found.gap:.2g}. Raise max_iter or tol.",
            ConvergenceWarning,
        )
    return found._replace(Z=found.Z * np.sqrt(unit), objective=found.objective * unit)


class SpaceAdjustment(EmbeddingMixin, Classifier):
    r"""Learn a kernel in which both domains, and each class, lie together (Azimifar et al.).

    .. math:: \min_{C \succeq 0} \operatorname{tr}\, C (L + \Omega - \omega - \beta I)
              \quad \text{subject to} \quad C\mathbf 1 = 0, \quad
              C_{ii} + C_{jj} - 2C_{ij} = d_{ij}^2 \text{ for neighbours}

    A Gaussian SVM then learns from the labelled rows' principal components. The printed problem
    has no solution: here the neighbours are joined up by the minimum spanning tree, and the
    paper's :math:`\varepsilon I` is :math:`\varepsilon` times the centring matrix.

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
        The SVM's cost, and not the kernel matrix above. At 1, a class with one label is lost beside
        a class with two.
    gamma : float, "labeled", "scale" or "mean"
        The SVM's width. ``"labeled"`` is one over the variance of the labelled embedded rows, which
        a far unlabelled cluster cannot inflate. The other two are measured on all embedded rows.
    n_harmonic : int
        An unseen row takes the harmonic value among this many nearest training rows.
    solver : {"auto", "literal"}
        A low-rank solver and SMO, or SCS and LIBSVM, for at most 150 distinct rows. Where distances
        tie there are several minimum spanning trees, and the two may take different ones.
    tol : float
        With one neighbour, the relative duality gap to prove. With more, the relative residual to
        reach. SCS gets a hundredth of it.
    max_unlabeled : int or None
        Fit on every labelled row and at most this many unlabelled ones, then score the rest as
        unseen rows. With ``None``, or on the literal route, all rows take part.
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
        max_unlabeled: int | None = 20_000,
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
        self.max_unlabeled = max_unlabeled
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
        return cls().set_params(**printed | {"max_unlabeled": None} | changes)

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Learn the kernel from all rows, and the SVM from the labelled ones of both domains."""
        whole = self._read(X, y, sample_domain)
        data, rows = self._sample(whole, self.max_unlabeled)
        X, route, terms = self._scaled(data.X), self._route(), self._terms(data)
        self._links = find_links(route, X, self.n_neighbors)
        links = self._less_epsilon(self._links)

        self.beta_, self.shrinkage_ = terms.beta, 0.0
        components: Callable[[Array], Array] = partial(self._components, epsilon=self.epsilon)
        if self.shrinkage != 0:
            components = partial(self._shrunk_components, X, terms, links)
        solution, embedding, self._svm, scores = figure_2(
            route, terms, links, components, self.C, self.gamma
        )
        self.objective_, self.constraint_residual_ = solution.objective, solution.residual
        self.duality_gap_, self.n_iter_ = solution.gap, solution.n_iter
        if self.shrinkage_ == 0:
            self._learned, self._learned_scores = embedding, scores

        X, n, c = self._scaled(whole.X), len(whole.y), whole.n_classes
        self.embedding_ = Z = self._extend(embedding, rows, n, lambda i: self._place(X[i]))
        if self.shrinkage_ != 0:
            scores = self._extend(scores, rows, n, lambda i: votes(self._svm(Z[i]), c))
        return self._finish(whole, scores, rows)

    def _route(self) -> Route:
        if self.solver == "literal":
            return LiteralRoute(self.tol, self.max_iter)
        return FastRoute(self.tol, self.max_iter, self.random_state)

    def _scaled(self, X: Matrix) -> Matrix:
        return normalize(X) if self.normalize_input else X

    def _terms(self, data: TrainingSet) -> eq.Terms:
        unit = data.labeled.sum() / data.n_classes if self.beta_scale == "relative" else 1.0
        beta = float(self.beta * unit)
        return eq.Terms(data.source, data.y, self.domain_weight, self.label_weight, beta)

    def _less_epsilon(self, links: eq.Links) -> eq.Links:
        """Move the 2 epsilon of problem (13) to the right side of the distance constraints."""
        has_equal_rows = links.points.shape[0] < len(links.point)
        least = 0.0 if has_equal_rows else links.d2.min()
        if self.epsilon and 2 * self.epsilon >= least:
            raise ValueError(
                f"epsilon={self.epsilon:g} leaves no room for the least squared distance between "
                f"rows, {least:.3g}. Use less than half of that, or 0."
            )
        return links._replace(d2=links.d2 - 2 * self.epsilon)

    def _components(self, Z: Array, epsilon: float = 0.0) -> Array:
        if isinstance(self.n_components, str):  # "n_features"
            return eq.principal_components(Z, None, epsilon, self.whiten)[:, : self.n_features_in_]
        return eq.principal_components(Z, self.n_components, epsilon, self.whiten)

    def _shrunk_components(self, X: Matrix, terms: eq.Terms, links: eq.Links, Z: Array) -> Array:
        """Take the default's step 2, which first mixes the learned kernel with the input's."""
        mixture = Mixture(X, self._components)
        if isinstance(self.shrinkage, str):  # "auto"
            # The SVM is validated on a kernel that has not seen the held-out labels.
            if terms.label_weight == 0:
                blind, y = Z, np.where(terms.source, terms.y, -1)
            else:
                solution = problem_13(self._route(), terms._replace(label_weight=0), links)
                blind, y = solution.Z[links.point], terms.y
            self.shrinkage_ = choose_shrinkage(mixture, blind, y, self.C, self.gamma)
        else:
            self.shrinkage_ = self.shrinkage
        Z = eq.principal_components(Z, None, self.epsilon)
        embedding, self._linear = mixture.embed_with_map(Z, self.shrinkage_)
        self._learned = embedding - X @ self._linear
        return embedding

    def _harmonic(self, X: Matrix, F: Array) -> Array:
        """Average ``F`` over each row's nearest fitted rows. A fitted row keeps its own value."""
        links = self._links
        near, d2 = self._route().nearest(X, self.n_harmonic, links.points)
        d2[(d2[:, :1] == 0) & (d2 > 0)] = np.inf
        at_points = F.reshape(len(F), -1)[np.unique(links.point, return_index=True)[1]]
        return neighbor_mean(at_points, near, d2, heat_width(links.d2))

    def _place(self, X: Matrix) -> Array:
        """Embed rows. The input's share is linear in them, and only the rest needs neighbours."""
        if self.shrinkage_ == 0:
            return self._harmonic(X, self._learned)
        return self._harmonic(X, self._learned) + X @ self._linear

    def _scores(self, X: Matrix, target: Array) -> Array:
        if self.shrinkage_ == 0:
            return self._harmonic(self._scaled(X), self._learned_scores)
        return votes(self._svm(self._place(self._scaled(X))), len(self.classes_))

    def transform(self, X: Any, sample_domain: Any = None) -> Array:
        """Place rows in the shared space."""
        return self._place(self._scaled(self._read_queries(X, sample_domain)[0]))

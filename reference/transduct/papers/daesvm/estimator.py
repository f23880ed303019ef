"""Algorithm 1 of He, Tian, Tang and Ma (2018), for every exemplar."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import fitting
from transduct.blocks.distances import total_variance
from transduct.blocks.kernels import Expansion, Kernel, make_kernel
from transduct.blocks.labels import one_against_rest
from transduct.inputs import TrainingSet, read_labels
from transduct.papers.daesvm import equations as eq
from transduct.papers.daesvm.ensemble import RULES, ExemplarEnsemble
from transduct.papers.daesvm.fast import FastRoute
from transduct.papers.daesvm.literal import LiteralRoute
from transduct.parameters import NON_NEGATIVE, POSITIVE, WHOLE, one_of
from transduct.scale.memory import require_memory

#: The constraint on M would magnify rounding error along eigenvalues of KHK that are below this
#: share of the largest, or below the square of the error in the kernel's entries.
WEAKEST_SHARE, WEAKEST_EIGENVALUE = 1e-7, 1e-24
#: A process is sent about this many exemplars at once, since the kernel travels with them.
EXEMPLARS_PER_JOB = 48

#: The form in which a route holds one exemplar's matrices.
Problem = TypeVar("Problem")


class Route(Protocol[Problem]):
    """A way to carry out the steps of the method. ``literal.py`` has the plain one."""

    #: The eigenvalues of KHK on all rows, from the largest down.
    spectrum: Array
    #: What the route approximates, in words, if anything.
    approximation: str | None

    def plain_svm(self, K: Array, y: Array) -> tuple[Array, float]:
        """Train an ordinary SVM with C = 1, and return a and b of its outputs Ka + b."""

    def construct(self, p: eq.Parameters, exemplar: eq.Exemplar) -> Problem:
        """Construct the exemplar's matrices."""

    def transformation(self, problem: Problem, a: Array) -> Array:
        """Find the best M for the multipliers ``a``."""

    def svm(self, problem: Problem, M: Array) -> eq.Machine:
        """Solve the exemplar's SVM on the kernel that M adapts."""

    def spread(self, problem: Problem, w: Array) -> float:
        """Return the standard deviation of the outputs Kw."""

    def weights(self, problem: Problem, w: Array) -> Array:
        """Return ``w`` as a column of the weight matrix W of all exemplars."""

    def expansion(self, W: Array) -> Expansion:
        """Return the function that gives any rows their outputs KW."""


class Trained(NamedTuple):
    """An exemplar's weights and objective, its rounds, and how far the last moved its outputs."""

    w: Array
    objective: float
    rounds: int
    change: float


def algorithm_1(
    route: Route[Problem], p: eq.Parameters, exemplar: eq.Exemplar, max_iter: int, tol: float
) -> Trained:
    """Train one exemplar's classifier, by improving its subspace and its SVM in turn."""
    a, w = np.zeros(len(exemplar.y)), np.zeros(1)  # line 1
    problem = route.construct(p, exemplar)  # line 2
    rounds, change = 0, np.inf
    while change > tol and rounds < max_iter:  # lines 3 and 7
        M = route.transformation(problem, a)  # lines 4 and 5
        last_w = w
        a, w, objective = route.svm(problem, M)  # line 6
        spread = max(route.spread(problem, w), eq.least_spread(p.C1))
        change = route.spread(problem, w - last_w) / spread
        rounds += 1
    return Trained(route.weights(problem, w), objective, rounds, change)


def wide_gamma(X: Matrix) -> float:
    """Resolve ``gamma="wide"``: a Gaussian twice as wide as that of ``"scale"``."""
    return 0.25 / total_variance(X)


def svm_labels(
    svm: Callable[[Array, Array], tuple[Array, float]],
    kernel: Kernel,
    X: Matrix,
    Xs: Matrix,
    ys: Array,
) -> Array:
    """Label ``X`` by SVMs on ``Xs`` and its class numbers, one against the rest (section 3.2)."""
    require_memory(len(ys) ** 2, f"The kernel of {len(ys):,} rows", "Lower max_exemplars.")
    K, Y = kernel(Xs), one_against_rest(ys, ys.max() + 1)
    a, b = zip(*(svm(K, y) for y in Y.T), strict=True)
    f = kernel.expansion(Xs, np.column_stack(a), np.array(b))(X)
    return f.argmax(axis=1) if f.shape[1] > 1 else (f[:, 0] > 0).astype(int)


class DAESVM(ExemplarEnsemble):
    r"""Domain adaptation exemplar SVMs (He, Tian, Tang and Ma 2018).

    Every labelled row gets an SVM of its own, against the rows of other classes, in a subspace
    :math:`M` of the Gaussian kernel that is learned along with it:

    .. math:: \min_{\alpha, M} \; \tfrac12 a^\top \tilde K a - \mathbf 1^\top \alpha
              + \tfrac nm \bigl(\lambda \|M^\top K v\|^2 + \mu \|M\|^2\bigr)

    .. math:: \tilde K = \tfrac nm K M M^\top K, \quad M^\top KHK M = I

    Here :math:`a = y \circ \alpha`, and :math:`\|M^\top Kv\|` is the distance from the exemplar
    and its source negatives to the target. Each SVM's outputs are standardised over all rows and
    passed through a sigmoid, and a class scores the mean of its ``n_top`` largest.

    Unlabelled rows are negatives by their pseudo-labels. A labelled target row is an exemplar too.
    Several source domains are pooled, and each of several targets gets a fit of its own.

    Parameters
    ----------
    n_components : int
        :math:`m`, capped by the kernel's numerical rank.
    C1, C2 : float
        The costs of the exemplar and of a negative. The paper has C1 = 100 C2.
    lam : float
        The weight of the distance between the domains.
    mu : float or "scale"
        The weight of :math:`\|M\|^2`. ``"scale"`` is the m-th eigenvalue of KHK.
    n_top : int
        How many of a class's exemplars speak for it.
    gamma : float, "wide", "mean" or "scale"
        ``"wide"`` is a quarter of ``"scale"``: see :func:`~transduct.blocks.kernels.make_kernel`.
    coupling : {"joint", "saddle"}
        ``"joint"`` minimises over both variables, as the paper does. ``"saddle"`` minimises the
        SVM's primal objective over :math:`M`, which flips a sign and need not converge.
    n_refinements : int
        How often to train again, with the predictions as pseudo-labels (section 6.4).
    solver : {"auto", "literal"}
        ``"literal"`` solves an n x n eigenproblem and calls ``svmtrain``, for every exemplar in
        every round.
    n_landmarks : int, "auto" or None
        Approximate the kernel by Nyström features on this many rows. ``"auto"`` takes 500 if
        there are more than 3,000 rows. The literal route never approximates it.
    max_exemplars : int or None
        Take a stratified sample of this many exemplars, if there are more labelled rows. The time
        falls in proportion, but a small sample can cost a point or two of accuracy.
    max_iter : int
        The most rounds for one exemplar.
    tol : float
        Stop when a round moves an SVM's outputs by less than this fraction of their spread.
    n_jobs : int, optional
        The number of processes that share the exemplars; -1 for all cores.
    verbose : bool
        Whether to show a progress bar.
    random_state : int, optional
        Draws the landmarks and the sample of exemplars.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    exemplars_ : ndarray of shape (e,)
        The exemplars' rows in ``X``. :meth:`explain` says which of them decided a prediction.
    pseudo_labels_ : ndarray of shape (n,)
        The labels that chose the negatives in the last training.
    rounds_ : ndarray of shape (e,)
        Each exemplar's rounds, of which ``n_iter_`` is the most.
    objective_ : ndarray of shape (e,)
        Each exemplar's value of the objective above, after its last round.
    n_components_ : int
    mu_ : float
    """

    _learns_from = "target"
    _rules: ClassVar = {
        **RULES,
        "lam": NON_NEGATIVE,
        "mu": POSITIVE | one_of("scale"),
        "gamma": POSITIVE | one_of("wide", "mean", "scale"),
        "coupling": one_of(*eq.SIGNS),
        "n_refinements": WHOLE,
    }

    def __init__(
        self,
        n_components: int = 30,
        *,
        C1: float = 0.1,
        C2: float = 0.001,
        lam: float = 5.0,
        mu: float | str = "scale",
        n_top: int = 3,
        gamma: float | str = "wide",
        coupling: str = "joint",
        n_refinements: int = 0,
        solver: str = "auto",
        n_landmarks: int | str | None = "auto",
        max_exemplars: int | None = 10_000,
        max_iter: int = 50,
        tol: float = 0.05,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.n_components = n_components
        self.C1 = C1
        self.C2 = C2
        self.lam = lam
        self.mu = mu
        self.n_top = n_top
        self.gamma = gamma
        self.coupling = coupling
        self.n_refinements = n_refinements
        self.solver = solver
        self.n_landmarks = n_landmarks
        self.max_exemplars = max_exemplars
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None, pseudo_labels: Any = None) -> Self:
        """Train an SVM, in a subspace of its own, for every labelled row.

        ``pseudo_labels`` replaces the first SVM's guesses. It has an entry for every row of ``X``;
        those of labelled rows are ignored.
        """
        data = self._read(X, y, sample_domain)
        self._choose_exemplars(data, self.max_exemplars, self.random_state)
        gamma = wide_gamma(data.X) if self.gamma == "wide" else self.gamma
        kernel = make_kernel(data.X, "rbf", gamma)
        route = self._route(kernel, data.X)
        self._approximate(route.approximation)
        p = self._parameters(route.spectrum)

        if pseudo_labels is None:
            Xs, ys = data.X[self.exemplars_], self._exemplar_classes
            guesses = svm_labels(route.plain_svm, kernel, data.X, Xs, ys)
        else:
            guesses = _read_guesses(pseudo_labels, data)

        for _ in range(1 + self.n_refinements):  # section 6.4
            labels = np.where(data.labeled, data.y, guesses)
            self._machines = route.expansion(self._train_all(route, p, labels, data.target))
            scores = self._calibrate_and_score(data.X, eq.least_spread(p.C1))  # Algorithm 2
            guesses = scores.argmax(axis=1)
            if (guesses == labels)[~data.labeled].all():
                break
        self.pseudo_labels_ = self.classes_[labels]
        return self._finish(data, scores)

    def _route(self, kernel: Kernel, X: Matrix) -> Route:
        if self.solver == "literal":
            return LiteralRoute(kernel, X)
        return FastRoute(kernel, X, self.n_landmarks, self.random_state)

    def _parameters(self, spectrum: Array) -> eq.Parameters:
        """Settle m and mu from the eigenvalues of KHK."""
        rank = int(np.sum(spectrum > max(WEAKEST_SHARE * spectrum[0], WEAKEST_EIGENVALUE)))
        if not rank:
            raise ValueError("The kernel tells no rows apart. Check X's columns, or raise gamma.")
        self.n_components_ = m = min(self.n_components, rank)
        self.mu_ = float(spectrum[m - 1] if self.mu == "scale" else self.mu)
        what = f"Keeping {len(self.exemplars_):,} exemplar SVMs"
        require_memory(3 * len(self.exemplars_) * len(spectrum), what, "Lower max_exemplars.")
        return eq.Parameters(m, self.C1, self.C2, self.lam, self.mu_, eq.SIGNS[self.coupling])

    def _exemplar(self, i: int, labels: Array, target: Array) -> eq.Exemplar:
        rows = np.arange(len(labels))
        return eq.Exemplar(rows, eq.label_vector(i, labels), eq.mmd_vector(i, labels, target))

    def _train_all(self, route: Route, p: eq.Parameters, labels: Array, target: Array) -> Array:
        """Run Algorithm 1 for every exemplar, class by class, and return their weights W."""

        def train(rows: Array) -> list[Trained]:
            exemplars = (self._exemplar(i, labels, target) for i in rows)
            return [algorithm_1(route, p, one, self.max_iter, self.tol) for one in exemplars]

        total = len(self.exemplars_)
        by_class = np.argsort(self._exemplar_classes, kind="stable")
        jobs = np.array_split(self.exemplars_[by_class], 1 + total // EXEMPLARS_PER_JOB)
        trained: list[Trained] = []
        with tqdm(desc="DAESVM", total=total, unit=" exemplars", disable=not self.verbose) as bar:
            for done in Parallel(self.n_jobs, return_as="generator")(map(delayed(train), jobs)):
                trained += done
                bar.update(len(done))
        in_order = [trained[place] for place in np.argsort(by_class)]
        W, self.objective_, self.rounds_, change = map(np.array, zip(*in_order, strict=True))
        self.n_iter_ = int(self.rounds_.max())
        if unsettled := np.count_nonzero(change > self.tol):
            warn(
                f"For {unsettled:,} of {total:,} exemplars, the outputs still moved by up to "
                f"{change.max():.2g} of their spread in round {self.max_iter} (tol={self.tol:g}). "
                "Raise max_iter, or lower lam, C1 and C2.",
                ConvergenceWarning,
            )
        return W.T

    def _outputs(self, X: Matrix) -> Array:
        return self._machines(X)


def _read_guesses(pseudo_labels: Any, data: TrainingSet) -> Array:
    if np.shape(pseudo_labels) != data.y.shape:
        raise ValueError(f"pseudo_labels needs one entry for each of the {len(data.y)} rows of X.")
    position = {label: c for c, label in enumerate(data.classes.tolist())}
    guesses = np.array([position.get(label, -1) for label in read_labels(pseudo_labels).tolist()])
    if len(strange := np.flatnonzero((guesses < 0) & ~data.labeled)):
        raise ValueError(f"pseudo_labels[{strange[0]}] is none of the classes in y.")
    return guesses

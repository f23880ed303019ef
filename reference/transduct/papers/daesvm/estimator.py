"""Algorithm 1 of He, Tian, Tang and Ma (2018), and the estimator that runs it on every exemplar."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import fitting
from transduct.blocks.distances import column_means, squared_distances, total_variance
from transduct.blocks.kernels import Expansion, Kernel, make_kernel
from transduct.inputs import TrainingSet, read_labels
from transduct.papers.daesvm import equations as eq
from transduct.papers.daesvm.ensemble import RULES, ExemplarEnsemble
from transduct.papers.daesvm.fast import MANY_ROWS, FastRoute
from transduct.papers.daesvm.literal import LiteralRoute
from transduct.papers.daesvm.own_kernels import OwnKernelsRoute
from transduct.parameters import COUNT, FLAG, NON_NEGATIVE, POSITIVE, WHOLE, one_of
from transduct.scale.memory import require_memory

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
    a, w = np.zeros(len(exemplar.y)), np.zeros(1)  # line 1: no multipliers, and so no weights
    problem = route.construct(p, exemplar)  # line 2
    rounds, change = 0, np.inf
    while change > tol and rounds < max_iter:  # lines 3 and 7
        M = route.transformation(problem, a)  # lines 4 and 5
        last_w = w
        a, w, objective = route.svm(problem, M)  # line 6
        spread = max(route.spread(problem, w), eq.least_spread(p.C1))
        change = route.spread(problem, w - last_w) / spread  # how far the outputs Kw have moved
        rounds += 1
    return Trained(route.weights(problem, w), objective, rounds, change)


#: The constraint on M would magnify rounding error along eigenvalues of KHK that are below this
#: share of the largest, or below the square of the error in the kernel's entries.
WEAKEST_SHARE, WEAKEST_EIGENVALUE = 1e-7, 1e-24
#: The constraint gives every component the same variance, noise included. So ``"auto"`` takes one
#: for so many rows and for so many labels, up to a number that suited the development tasks.
ROWS_PER_COMPONENT, LABELS_PER_COMPONENT, MOST_COMPONENTS = 15, 3, 30
#: A row is far if it lies this many times as far from the labelled rows' mean as any of them does.
FAR = 5
#: A process is sent about this many exemplars at once, since the kernel travels with them.
EXEMPLARS_PER_JOB = 48


def wide_gamma(X: Matrix) -> float:
    """Resolve ``gamma="wide"``: a quarter over the sum of the columns' variances."""
    return 0.25 / total_variance(X)


def near_rows(X: Matrix, labeled: Array) -> Array:
    """Mark the rows that are not far. Far ones would widen the kernel and blur the classes."""
    squares = squared_distances(X, column_means(X[labeled])[None])[:, 0]
    return squares <= FAR**2 * squares[labeled].max()


def svm_labels(
    svm: Callable[[Array, Array], tuple[Array, float]],
    kernel: Kernel,
    X: Matrix,
    Xs: Matrix,
    ys: Array,
) -> Array:
    """Label ``X`` by one-against-the-rest SVMs on the source ``Xs`` and its classes ``ys``."""
    require_memory(len(ys) ** 2, f"The kernel of {len(ys):,} rows", "Lower max_exemplars.")
    K = kernel(Xs)
    classes = [1] if ys.max() == 1 else range(ys.max() + 1)  # two classes need only one SVM
    a, b = zip(*(svm(K, np.where(ys == c, 1.0, -1.0)) for c in classes), strict=True)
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
    and its source negatives to the target. Each SVM's outputs are standardised and passed
    through a sigmoid, and a class scores the mean of its ``n_top`` largest.

    The defaults depart from the paper's text in ``shared_kernel``, ``target_positives`` and
    ``pooling``, and fit what it leaves open to the data. :meth:`as_printed` follows the text.

    Unlabelled rows are negatives by their pseudo-labels. A labelled target row is an exemplar too.
    Several source domains are pooled, and each of several targets gets a fit of its own.

    Parameters
    ----------
    n_components : int or "auto"
        :math:`m`, capped by the kernel's numerical rank. ``"auto"`` is 30, or less on small data:
        one for every 15 rows and every 3 labels, but at least one for each class.
    C1, C2 : float
        The costs of the exemplar and of a negative. The paper has C1 = 100 C2.
    lam : float
        The weight of the distance between the domains.
    mu : float or "scale"
        The weight of :math:`\|M\|^2`. ``"scale"`` is the m-th eigenvalue of KHK.
    n_top : int
        How many of a class's exemplars speak for it.
    gamma : float, "auto", "wide", "mean" or "scale"
        ``"wide"`` is a quarter of ``"scale"``: see :func:`~transduct.blocks.kernels.make_kernel`.
        ``"auto"`` is ``"wide"``, measured without any rows that lie far from the labelled ones.
    shared_kernel : bool
        Whether all exemplars use the kernel matrix of all rows. In the paper, an exemplar's
        matrix leaves out the other source rows of its class, which takes several times as long.
    target_positives : bool
        Whether the target rows with an exemplar's pseudo-label are positives of its SVM, at the
        cost C1, as in the paper. If not, they only count in the distance between the domains.
    calibration : {"reweighted", "plain"}
        ``"plain"`` standardises the outputs over all rows. ``"reweighted"`` does too, unless the
        unlabelled rows' class shares clearly differ from the labelled rows'. It then weighs the
        unlabelled rows, by their pseudo-labels, to undo the difference.
    pooling : {"mean", "sum"}
        The paper sums a class's top scores, which counts against one with few exemplars.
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
    max_unlabeled : int or None
        Fit on every labelled row and at most this many unlabelled ones, then score the rest as
        unseen rows. With ``None``, or on the literal route, all rows take part.
    max_iter : int
        The most rounds for one exemplar.
    tol : float
        Stop when a round moves an SVM's outputs by less than this fraction of their spread.
    n_jobs : int, optional
        The number of processes that share the exemplars; -1 for all cores. By default, past
        5,000 rows, there are as many workers as BLAS has threads.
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
        The labels that chose the negatives in the last training. A row that took no part in it
        has its final label.
    rounds_ : ndarray of shape (e,)
        Each exemplar's rounds, of which ``n_iter_`` is the most.
    objective_ : ndarray of shape (e,)
        Each exemplar's value of the objective above, after its last round.
    n_components_ : int
    mu_ : float
    """

    _learns_from = "target"
    _threads_pay_from = MANY_ROWS + 1
    _rules: ClassVar = {
        **RULES,
        "lam": NON_NEGATIVE,
        "mu": POSITIVE | one_of("scale"),
        "gamma": POSITIVE | one_of("auto", "wide", "mean", "scale"),
        "n_components": COUNT | one_of("auto"),
        "shared_kernel": FLAG,
        "target_positives": FLAG,
        "pooling": one_of("mean", "sum"),
        "coupling": one_of(*eq.SIGNS),
        "n_refinements": WHOLE,
    }

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        C1: float = 0.1,
        C2: float = 0.001,
        lam: float = 5.0,
        mu: float | str = "scale",
        n_top: int = 3,
        gamma: float | str = "auto",
        shared_kernel: bool = True,
        target_positives: bool = False,
        calibration: str = "reweighted",
        pooling: str = "mean",
        coupling: str = "joint",
        n_refinements: int = 0,
        solver: str = "auto",
        n_landmarks: int | str | None = "auto",
        max_exemplars: int | None = 10_000,
        max_unlabeled: int | None = 8000,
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
        self.shared_kernel = shared_kernel
        self.target_positives = target_positives
        self.calibration = calibration
        self.pooling = pooling
        self.coupling = coupling
        self.n_refinements = n_refinements
        self.solver = solver
        self.n_landmarks = n_landmarks
        self.max_exemplars = max_exemplars
        self.max_unlabeled = max_unlabeled
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state
        self.unlabeled = unlabeled

    @classmethod
    def as_printed(cls, **changes: Any) -> Self:
        """Return the estimator as the paper's text describes it, with any ``changes``.

        The text settles these: a Gaussian kernel matrix for each exemplar (section 3.3), the
        pseudo-labels of all target rows in its SVM, C1 = 100 C2, minimising over both variables,
        every source row as an exemplar, and the sum of the top scores. Nothing is approximated.

        The text leaves these open, or our copy has lost them: m = 30, C2 = 0.001, ``lam=5``,
        ``mu="scale"`` (one value, from the kernel of all rows), ``gamma="wide"``, ``n_top=3``,
        the cost C1 for a target positive, ``tol=0.05``, plain standardising before the sigmoid,
        C = 1 for the SVM that gives the pseudo-labels, and no refinement of them.
        """
        stated = {
            "shared_kernel": False,
            "target_positives": True,
            "coupling": "joint",
            "pooling": "sum",
            "max_exemplars": None,
            "max_unlabeled": None,
            "n_landmarks": None,
        }
        left_open = {
            "n_components": 30,
            "C1": 0.1,
            "C2": 0.001,
            "lam": 5.0,
            "mu": "scale",
            "gamma": "wide",
            "n_top": 3,
            "tol": 0.05,
            "calibration": "plain",
            "n_refinements": 0,
        }
        settings: dict[str, Any] = {**stated, **left_open, **changes}
        return cls(**settings)

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None, pseudo_labels: Any = None) -> Self:
        """Train an SVM, in a subspace of its own, for every labelled row.

        ``pseudo_labels`` replaces the first SVM's guesses. It has an entry for every row of ``X``;
        those of labelled rows are ignored.
        """
        whole = self._read(X, y, sample_domain)  # its y numbers the classes from 0; -1 is no label
        data, rows = self._sample(whole, self.max_unlabeled)  # all rows, unless there are very many
        self._choose_exemplars(data, self.max_exemplars, self.random_state)
        kernel = self._kernel(data)
        route = self._route(kernel, data.X)
        self._approximate(route.approximation)
        p = self._parameters(route.spectrum, data.y)

        if pseudo_labels is None:  # section 3.2
            Xs, ys = data.X[self.exemplars_], self._exemplar_classes
            guesses = svm_labels(route.plain_svm, kernel, data.X, Xs, ys)
        else:
            guesses = _read_guesses(pseudo_labels, whole)[rows]

        class_weights = self._class_weights(self.calibration, kernel, data)
        for _ in range(1 + self.n_refinements):  # section 6.4
            labels = np.where(data.labeled, data.y, guesses)
            self._machines = route.expansion(self._train_all(route, p, labels, data.target))
            # Algorithm 2: standardise each SVM's outputs, apply a sigmoid, then eq.class_scores.
            weights = np.where(data.labeled, 1, class_weights[labels])
            scores = self._calibrate_and_score(data.X, weights, eq.least_spread(p.C1))
            guesses = scores.argmax(axis=1)
            if (guesses == labels)[~data.labeled].all():
                break
        self._finish(whole, scores, rows)
        self.exemplars_, self.pseudo_labels_ = rows[self.exemplars_], self.transduction_.copy()
        self.pseudo_labels_[rows] = self.classes_[labels]
        return self

    def _kernel(self, data: TrainingSet) -> Kernel:
        if self.gamma == "auto":
            return Kernel("rbf", wide_gamma(data.X[near_rows(data.X, data.labeled)]))
        return make_kernel(
            data.X, "rbf", wide_gamma(data.X) if self.gamma == "wide" else self.gamma
        )

    def _route(self, kernel: Kernel, X: Matrix) -> Route:
        if self.solver == "literal":
            return LiteralRoute(kernel, X)
        fast = FastRoute if self.shared_kernel else OwnKernelsRoute
        return fast(kernel, X, self.n_landmarks, self.random_state)

    def _parameters(self, spectrum: Array, labels: Array) -> eq.Parameters:
        """Settle m and mu from the eigenvalues of KHK and the class numbers (-1 for none)."""
        rank = int(np.sum(spectrum > max(WEAKEST_SHARE * spectrum[0], WEAKEST_EIGENVALUE)))
        if not rank:
            raise ValueError("The kernel tells no rows apart. Check X's columns, or raise gamma.")
        if self.n_components == "auto":
            n_labels, n_classes = int(np.sum(labels >= 0)), int(labels.max()) + 1
            supported = min(len(labels) // ROWS_PER_COMPONENT, n_labels // LABELS_PER_COMPONENT)
            m = min(max(supported, n_classes), MOST_COMPONENTS)
        else:
            m = int(self.n_components)
        self.n_components_ = m = min(m, rank)
        self.mu_ = float(spectrum[m - 1] if self.mu == "scale" else self.mu)
        return eq.Parameters(m, self.C1, self.C2, self.lam, self.mu_, eq.SIGNS[self.coupling])

    def _exemplar(self, i: int, labels: Array, target: Array) -> eq.Exemplar:
        rows = np.arange(len(labels)) if self.shared_kernel else eq.own_rows(i, labels, target)
        y = eq.label_vector(i, labels, may_be_positive=target & self.target_positives)
        return eq.Exemplar(rows, y[rows], eq.mmd_vector(i, labels, target)[rows])

    def _train_all(self, route: Route, p: eq.Parameters, labels: Array, target: Array) -> Array:
        """Run Algorithm 1 for every exemplar, class by class, and return their weights W."""

        def train(rows: Array) -> list[Trained]:
            exemplars = (self._exemplar(i, labels, target) for i in rows)
            return [algorithm_1(route, p, one, self.max_iter, self.tol) for one in exemplars]

        total = len(self.exemplars_)
        floats = 3 * total * len(route.spectrum if self.shared_kernel else labels)
        require_memory(floats, f"Keeping {total:,} exemplar SVMs", "Lower max_exemplars.")
        by_class = np.argsort(self._exemplar_classes, kind="stable")
        jobs = np.array_split(self.exemplars_[by_class], 1 + total // EXEMPLARS_PER_JOB)
        trained: list[Trained] = []
        with tqdm(desc="DAESVM", total=total, unit=" exemplars", disable=not self.verbose) as bar:
            for done in self._run(route, train, jobs):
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

    def _run(self, route: Route, train: Callable, jobs: list[Array]) -> Iterable[list[Trained]]:
        unasked = self.n_jobs is None and not self.verbose
        if unasked and isinstance(route, FastRoute) and route.X.shape[0] > MANY_ROWS:
            return route.side_by_side(train, jobs)
        return Parallel(self.n_jobs, return_as="generator")(map(delayed(train), jobs))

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

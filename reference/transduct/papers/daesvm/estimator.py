"""Algorithm 1 of He, Tian, Tang and Ma (2018), for every exemplar."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import fitting
from transduct.blocks.distances import total_variance
from transduct.blocks.kernels import Kernel, make_kernel
from transduct.blocks.labels import one_against_rest
from transduct.inputs import TrainingSet, read_labels
from transduct.papers.daesvm import equations as eq
from transduct.papers.daesvm.ensemble import RULES, ExemplarEnsemble, calibration
from transduct.papers.daesvm.fast import FastSteps
from transduct.papers.daesvm.kernel_map import KernelMap, kernel_map
from transduct.papers.daesvm.literal import LiteralSteps
from transduct.parameters import NON_NEGATIVE, POSITIVE, WHOLE, one_of
from transduct.scale.memory import batches, require_memory
from transduct.solvers.dual import svm_dual
from transduct.solvers.smo import smo

STEPS: dict[str, Any] = {"auto": FastSteps, "literal": LiteralSteps}


class Trained(NamedTuple):
    """An exemplar's log-odds ``K w + b``, its rounds, and how far they moved in the last."""

    w: Array
    b: float
    rounds: int
    change: float


def wide_gamma(X: Matrix) -> float:
    """Resolve ``gamma="wide"``: a Gaussian twice as wide as that of ``"scale"``."""
    return 0.25 / total_variance(X)


def svm_labels(kernel: Kernel, X: Matrix, Xs: Matrix, ys: Array) -> Array:
    """Label ``X`` by SVMs with C = 1 on ``Xs`` and its class numbers, one against the rest."""
    require_memory(len(ys) ** 2, f"The kernel of {len(ys):,} rows", "Lower max_exemplars.")
    K, Y = kernel(Xs), one_against_rest(ys, ys.max() + 1)
    a, b = zip(*(smo(svm_dual(K, y, 1.0)) for y in Y.T), strict=True)
    f = kernel.expansion(Xs, np.column_stack(a))(X) + b
    return f.argmax(axis=1) if f.shape[1] > 1 else (f[:, 0] > 0).astype(int)


def alternate(
    steps: Any, exemplars: Sequence[eq.Exemplar], max_iter: int, tol: float
) -> tuple[list[eq.Machine], Array, Array]:
    """Run Algorithm 1 for some exemplars; return their SVMs, rounds and last changes."""
    a = np.zeros((len(exemplars), len(steps.problem.K)))  # line 1
    machines: list[Any] = [None] * len(a)
    rounds, change = np.zeros(len(a), dtype=int), np.full(len(a), np.inf)
    noise = eq.svm_tolerance(steps.problem.C1)
    for _ in range(max_iter):
        moving = np.flatnonzero(change > tol).tolist()  # line 7
        if not moving:
            break
        batch = [exemplars[i] for i in moving]
        Ms = steps.transformations(batch, a[moving])  # lines 4 and 5
        solved = steps.machines(batch, Ms, [machines[i] for i in moving])  # line 6
        for i, machine in zip(moving, solved, strict=True):
            step = machine.f - (machines[i].f if machines[i] else 0)
            change[i] = step.std() * calibration(machine.f, noise)[0]
            machines[i], a[i] = machine, machine.a
        rounds[moving] += 1
    return machines, rounds, change


def train(
    steps: Any, positives: Array, labels: Array, target: Array, max_iter: int, tol: float
) -> list[Trained]:
    """Train and calibrate the exemplars of the rows ``positives``."""
    rows = [eq.exemplar_rows(i, labels) for i in positives]
    exemplars = [eq.Exemplar(r, eq.mmd_vector(r, target)) for r in rows]
    trained = []
    for machine, rounds, change in zip(*alternate(steps, exemplars, max_iter, tol), strict=True):
        slope, offset = calibration(machine.f, eq.svm_tolerance(steps.problem.C1))
        trained.append(Trained(slope * machine.w, slope * machine.b + offset, rounds, change))
    return trained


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

    Several source domains are pooled, and so are several targets. Unlabelled rows are negatives
    by their pseudo-labels. A labelled target row is an exemplar too.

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
        self._kernel = make_kernel(data.X, "rbf", gamma)

        # Section 3.2: pseudo-labels.
        if pseudo_labels is None:
            guesses = svm_labels(
                self._kernel, data.X, data.X[self.exemplars_], self._exemplar_classes
            )
        else:
            guesses = _read_guesses(pseudo_labels, data)

        # Algorithm 1, line 2: the matrices that the exemplars share.
        shared = kernel_map(self._kernel, data.X, self.solver, self.n_landmarks, self.random_state)
        steps = STEPS[self.solver](self._problem(shared))

        for _ in range(1 + self.n_refinements):  # section 6.4
            labels = np.where(data.labeled, data.y, guesses)
            W, b = self._train_all(steps, labels, data.target)  # Algorithm 1
            parts = batches(len(labels), len(b))
            scores = np.vstack([self._vote(shared.K[r] @ W + b) for r in parts])  # Algorithm 2
            guesses = scores.argmax(axis=1)
            if (guesses == labels)[~data.labeled].all():
                break

        self.pseudo_labels_, self._basis = self.classes_[labels], data.X[shared.basis]
        self._coefficients, self._intercepts = shared.expansion(W, b)
        return self._finish(data, scores)

    def _problem(self, shared: KernelMap) -> eq.Problem:
        n, r = len(shared.K), len(shared.basis)
        if r < n:
            self._approximate(f"Nyström features on {r:,} of {n:,} rows")
        if not shared.rank:
            raise ValueError("The kernel tells no rows apart. Check X's columns, or raise gamma.")
        self.n_components_ = m = min(self.n_components, shared.rank)
        self.mu_ = float(shared.spectrum[m - 1] if self.mu == "scale" else self.mu)
        sign = eq.SIGNS[self.coupling]
        return eq.Problem(shared.K, shared.KHK, m, self.C1, self.C2, self.lam, self.mu_, sign)

    def _train_all(self, steps: Any, labels: Array, target: Array) -> tuple[Array, Array]:
        total, size = len(self.exemplars_), steps.batch_size
        what = f"Keeping {total:,} exemplar SVMs"
        require_memory(3 * total * steps.problem.K.shape[1], what, "Lower max_exemplars.")
        jobs = (
            delayed(train)(steps, positives, labels, target, self.max_iter, self.tol)
            for positives in np.split(self.exemplars_, range(size, total, size))
        )
        trained: list[Trained] = []
        with tqdm(desc="DAESVM", total=total, unit=" exemplars", disable=not self.verbose) as bar:
            for batch in Parallel(self.n_jobs, return_as="generator")(jobs):
                trained += batch
                bar.update(len(batch))
        W, b, self.rounds_, change = map(np.array, zip(*trained, strict=True))
        self.n_iter_ = int(self.rounds_.max())
        if unsettled := np.count_nonzero(change > self.tol):
            warn(
                f"For {unsettled:,} of {total:,} exemplars, the outputs still moved by up to "
                f"{change.max():.2g} of their spread in round {self.max_iter} (tol={self.tol:g}). "
                "Raise max_iter, or lower lam, C1 and C2.",
                ConvergenceWarning,
            )
        return W.T, b

    def _logits(self, X: Matrix) -> Array:
        return self._kernel.expansion(self._basis, self._coefficients)(X) + self._intercepts


def _read_guesses(pseudo_labels: Any, data: TrainingSet) -> Array:
    if np.shape(pseudo_labels) != data.y.shape:
        raise ValueError(f"pseudo_labels needs one entry for each of the {len(data.y)} rows of X.")
    position = {label: c for c, label in enumerate(data.classes.tolist())}
    guesses = np.array([position.get(label, -1) for label in read_labels(pseudo_labels).tolist()])
    if len(strange := np.flatnonzero((guesses < 0) & ~data.labeled)):
        raise ValueError(f"pseudo_labels[{strange[0]}] is none of the classes in y.")
    return guesses

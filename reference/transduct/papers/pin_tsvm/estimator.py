"""Algorithms 1 to 4 of Singla, Ghosh and Shukla (2021).

Algorithm 1 is the concave-convex procedure (CCCP), which minimises a convex bound on the objective
in each round. The other three say how: Algorithm 2 by stochastic gradient descent (SGD) on the
primal, Algorithm 3 through the dual with the linear kernel, and Algorithm 4 with any kernel.
"""

from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct._warn import warn
from transduct.base import Classifier, fitting
from transduct.blocks.kernels import Kernel, least_gamma, make_kernel
from transduct.blocks.shares import bias_shift, expected_shares
from transduct.inputs import TrainingSet
from transduct.papers.pin_tsvm import equations as eq
from transduct.papers.pin_tsvm import fast
from transduct.papers.pin_tsvm.literal import LiteralPrimalRoute, LiteralRoute, Schedule
from transduct.parameters import COUNT, FLAG, POSITIVE, POSITIVES, between, one_of
from transduct.scale.memory import dense

#: The last round may lower the objective by this share of it without a warning.
_STILL_FALLING = 0.01

#: The paper's theta = (w, b). A route keeps to one of its two forms.
Theta = TypeVar("Theta", eq.Plane, eq.KernelSum)


class Route(Protocol[Theta]):
    """The steps that need a solver. Algorithms 2, 3 and 4 are Algorithm 1 with different routes."""

    #: The steps of SGD taken so far.
    n_updates: int

    def train_svm(self, problem: eq.Problem) -> Theta:
        """Return the SVM of the labelled rows."""

    def minimize_bound(self, problem: eq.Problem, beta: Array, theta: Theta) -> Theta:
        """Minimise the bound (13) with the slopes ``beta``, perhaps starting at ``theta``."""

    def has_settled(self, old: Theta, new: Theta, same_beta: bool) -> bool:
        """Say whether the round that led from ``old`` to ``new`` should be the last."""


class Result(NamedTuple):
    """The last classifier, the objective after each round, and whether the rounds have settled."""

    theta: eq.Plane | eq.KernelSum
    history: list[float]
    settled: bool


def algorithm_1(route: Route[Theta], problem: eq.Problem, theta: Theta, T: int) -> Result:
    """Run at most ``T`` rounds of CCCP, from the SVM ``theta``.

    The comments give the lines of Algorithm 3, which spells the procedure out. Its line 2, which
    trains the SVM, is ``route.train_svm(problem)``.
    """
    history = []
    beta = eq.tangent(problem, theta.f)  # line 4
    for _ in range(T):  # line 5
        old_theta, old_beta = theta, beta
        theta = route.minimize_bound(problem, beta, theta)  # lines 7 to 10
        beta = eq.tangent(problem, theta.f)  # line 12
        history.append(eq.objective(problem, theta))
        if route.has_settled(old_theta, theta, np.array_equal(beta, old_beta)):  # line 13
            return Result(theta, history, settled=True)
    return Result(theta, history, settled=False)


class ConcaveConvexSVM(Classifier):
    """A transductive SVM whose losses, which a subclass names, are differences of hinges."""

    max_unlabeled: int | None = None
    _keeps_sparse = True
    _rules: ClassVar = {
        "C_star": POSITIVE | one_of("auto"),
        "class_shares": one_of("auto", "labeled") | between(0, 1) | POSITIVES,
        "gamma": POSITIVE | one_of("auto", "mean", "scale"),
        "project": FLAG,
        "single_pass": FLAG,
        "formulation": one_of("dual", "primal"),
        "kernel": one_of("auto", "rbf", "linear", "precomputed"),
        "learning_rate": POSITIVE | one_of("auto"),
        "max_epochs": COUNT,
    }

    def _losses(self) -> tuple[eq.Loss, eq.Loss]:
        """Return the loss of a labelled sample, and that of an unlabelled one."""
        raise NotImplementedError

    @fitting
    def fit(
        self,
        X: Any,
        y: Any,
        sample_domain: Any = None,
        coef_init: Any = None,
        intercept_init: Any = 0.0,
    ) -> Self:
        """Fit an SVM to the labelled rows, then improve it by CCCP on all rows.

        In the primal, ``coef_init`` and ``intercept_init`` (shaped like ``coef_`` and
        ``intercept_``) can take the place of that SVM.
        """
        whole = self._read(X, y, sample_domain)  # whole.y counts the classes from 0
        kernel = self._make_kernel(whole)
        data, rows = self._sample(whole, self.max_unlabeled if kernel.name == "rbf" else None)
        route = self._route(kernel, data)
        l, u = data.labeled.sum(), (~data.labeled).sum()
        self.C_star_ = self._auto_C_star(l, u) if self.C_star == "auto" else self.C_star
        self.class_shares_ = expected_shares(self.class_shares, kernel, data.X, data.y)

        # Two classes make one problem. More make one for each class, against the rest.
        positives = range(data.n_classes) if data.n_classes > 2 else [1]
        starts = self._given_starts(data.X, len(positives), coef_init, intercept_init)

        def solve(positive: int) -> Result:
            given_start = starts[positives.index(positive)]
            signs = np.where(data.labeled, np.where(data.y == positive, 1, -1), 0)
            share = self.class_shares_[positive]
            problem = eq.pose(signs, self.C, self.C_star_, *self._losses(), share)
            svm = given_start or route.train_svm(problem)
            theta, history, settled = self._improve(route, problem, svm)
            if u and data.n_classes == 2 and not given_start:  # as printed, this shift is 0
                shift = bias_shift(self.class_shares, theta.f[signs == 0], svm.f[signs == 0], share)
                theta = theta._replace(b=theta.b + shift, f=theta.f + shift)
            return Result(theta, history, settled)

        for_each = route.for_each if isinstance(route, fast.FastRoute) else map
        results = list(for_each(solve, positives))
        if isinstance(route, fast.FastRoute) and route.rough:
            self._approximate("margins solved to 100 times tol")
        self._keep_classifier(kernel, data.X, rows, [result.theta for result in results])
        self._keep_history([r.history for r in results], all(r.settled for r in results))
        self.n_updates_ = route.n_updates
        return self._finish(whole, np.column_stack([result.theta.f for result in results]), rows)

    def _improve(self, route: Route[Theta], problem: eq.Problem, svm: Theta) -> Result:
        """Bring in the unlabelled rows. The baselines replace this step or add to it."""
        return algorithm_1(route, problem, svm, self.max_iter)

    def _route(self, kernel: Kernel, data: TrainingSet) -> Route[Any]:
        """Return the solvers that all classes share."""
        if self.formulation == "dual":
            gap = self.tol / 1000  # equation (12) jumps, so it needs more exact margins than an SVM
            if self.solver == "literal":
                return LiteralRoute(kernel, data.X, data.labeled, gap)
            return fast.dual_route(kernel, data.X, data.labeled, gap)
        rate = None if self.learning_rate == "auto" else self.learning_rate
        stream = check_random_state(self.random_state)
        schedule = Schedule(rate, self.max_epochs, self.tol, self.project, self.single_pass, stream)
        if self.solver == "literal":
            return LiteralPrimalRoute(dense(data.X), schedule)
        return fast.FastPrimalRoute(data.X, data.labeled, self.C, schedule)

    # The paper's algorithm ends here. The rest fills in defaults, and stores the result.

    def _auto_C_star(self, l: int, u: int) -> float:
        return self.C * l / max(l, u)

    def _auto_kernel(self, n_rows: int, n_columns: int) -> str:
        return "rbf"

    def _make_kernel(self, data: TrainingSet) -> Kernel:
        if self.formulation == "primal":
            if self.kernel not in ("auto", "linear"):
                raise ValueError(
                    f'The primal is linear. For kernel={self.kernel!r}, use formulation="dual".'
                )
            return Kernel("linear")
        name = self._auto_kernel(*data.X.shape) if self.kernel == "auto" else self.kernel
        kernel = make_kernel(data.X, name, "scale" if self.gamma == "auto" else self.gamma)
        if name == "rbf" and self.gamma == "auto":
            least = least_gamma(data.X[data.labeled], data.y[data.labeled])
            return Kernel("rbf", max(kernel.gamma, least))
        return kernel

    def _given_starts(self, X: Matrix, k: int, coef: Any, intercept: Any) -> list[eq.Plane | None]:
        if coef is None:
            return [None] * k
        W = np.array(coef, dtype=float, ndmin=2, order="C")
        if self.formulation != "primal" or W.shape != (k, X.shape[1]):
            raise ValueError(f'coef_init needs formulation="primal" and shape {(k, X.shape[1])}.')
        biases = np.broadcast_to(intercept, k).astype(float)
        return [eq.plane(X, w, b) for w, b in zip(W, biases, strict=True)]

    def _keep_classifier(self, kernel: Kernel, X: Matrix, rows: Array, thetas: list[Any]) -> None:
        self.intercept_ = np.array([theta.b for theta in thetas])
        if kernel.name == "linear":
            self.coef_ = np.array([t.w if isinstance(t, eq.Plane) else X.T @ t.c for t in thetas])
        else:
            weights = np.column_stack([theta.c for theta in thetas])
            expansion = kernel.expansion(X, weights, self.intercept_)
            self._expansion = expansion if self.solver == "literal" else fast.tiled(expansion)
            self.support_, self.dual_coef_ = rows[expansion.support], expansion.a

    def _keep_history(self, histories: list[list[float]], settled: bool) -> None:
        self.n_iter_, self.converged_ = max(map(len, histories)), settled
        # A class that settled early keeps its last objective through the later rounds.
        J = np.sum([np.pad(h, (0, self.n_iter_ - len(h)), mode="edge") for h in histories], axis=0)
        self.objective_history_, self.objective_ = J, float(J[-1])
        if not settled:
            self._warn_unsettled()

    def _warn_unsettled(self) -> None:
        J = self.objective_history_
        fall = J[-2] / J[-1] - 1 if self.n_iter_ > 1 else np.inf
        if fall > _STILL_FALLING:
            detail = f", which lowered the objective by {fall:.1%}" if self.n_iter_ > 1 else ""
            warn(
                f"CCCP had not settled after round {self.max_iter}{detail}. Raise max_iter.",
                ConvergenceWarning,
            )

    def _scores(self, X: Matrix, target: Array) -> Array:
        return X @ self.coef_.T + self.intercept_ if hasattr(self, "coef_") else self._expansion(X)


class PinTSVM(ConcaveConvexSVM):
    r"""The transductive SVM with the truncated pinball loss (Singla, Ghosh and Shukla 2021).

    .. math:: \min_{w, b} \; \tfrac12\|w\|^2 + C \sum_{\rm labelled} P(y_i f_i)
              + C^* \sum_{\rm unlabelled} [P(f_j) + P(-f_j)]

    .. math:: P(z) = (1 + \tau)[1 - z]_+ - \tau [1 + s - z]_+ + \tau s

    The mean of :math:`f` over the unlabelled rows must equal the mean label that is expected of
    them. Several classes go one against the rest and share the kernel matrix. Past 6,000
    rows it is computed on demand, and up to 3 GB is cached in single precision. For far more
    labelled rows, use the primal.

    The defaults depart from the paper in ``class_shares``, ``C_star``, ``kernel``, ``gamma``,
    ``max_unlabeled``, ``project`` and ``single_pass``. :meth:`as_printed` follows it.

    Parameters
    ----------
    C : float
        The cost of a labelled row.
    C_star : float or "auto"
        The cost of an unlabelled row. ``"auto"`` is ``C``, lowered where need be so that the
        unlabelled rows together weigh no more than the labelled ones.
    tau, s : float
        The loss rises with slope ``tau`` (0 to 1) beyond the margin, until the margin is 1 + ``s``.
    unlabeled_loss : {"pinball", "ramp"}
        The paper's form pulls unlabelled rows into the margin. ``"ramp"`` gives them the loss of
        :class:`~transduct.baselines.TSVM`, which pushes them out.
    class_shares : "auto", "labeled", float or array of shape (n_classes,)
        The classes' shares among the unlabelled rows. ``"labeled"`` takes the labelled rows'
        shares, as the paper does. ``"auto"`` keeps those unless the unlabelled rows clearly
        contradict them, and for two classes it corrects the bias if far too many rows end on one
        side. If you know the shares, list them in the order of ``classes_``, or give the share of
        ``classes_[1]`` alone. For two classes the bias then gives exactly that share of
        the unlabelled rows that take part in the fit.
    formulation : {"dual", "primal"}
        Algorithms 3 and 4, or Algorithm 2: stochastic gradient descent, for dense or sparse rows.
    kernel : {"auto", "rbf", "linear", "precomputed"}
        ``"auto"`` is ``"rbf"`` in the dual. The primal is always linear, and as with any linear
        SVM, the meaning of ``C`` then depends on the features' scale.
    gamma : float, "auto", "mean" or "scale"
        See :func:`~transduct.blocks.kernels.make_kernel`. ``"auto"`` is ``"scale"``, raised where
        many classes, or far unlabelled rows, would make that kernel too wide to tell classes apart.
    solver : {"auto", "literal"}
        ``"literal"`` starts from ``svmtrain``, then calls ``quadprog`` in the dual, and follows
        the schedule of Cevikalp and Franc's code in the primal.
    max_unlabeled : int or None
        Fit on every labelled row and at most this many unlabelled ones, then score the rest as
        unseen rows. With ``None``, or on the literal route, all rows take part. They always do in
        the primal, and with a kernel that is not Gaussian.
    max_iter : int
        The most rounds of CCCP. If the last still lowers the objective by 1%, there is a warning.
    tol : float
        The dual is solved to a gap of ``tol / 1000``, or of ``tol`` with a kernel on demand, or
        of ``100 * tol`` if that has over 8,000 labelled rows and some unlabelled ones. SGD stops
        once more epochs change the objective by less than this share.
    learning_rate : float or "auto"
        In the primal, the first step times the number of rows.
    max_epochs : int
        In the primal, the most epochs in a round.
    project : bool
        In the primal, whether to keep the balance constraint by projecting onto it.
    single_pass : bool
        In the primal, whether a round is just one epoch, however far that leaves it from a minimum.
    random_state : int, optional
        In the primal, shuffles the rows.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    coef_ : ndarray of shape (k, d)
        With the linear kernel. Here k is 1 for two classes, and otherwise their number.
    intercept_ : ndarray of shape (k,)
    support_, dual_coef_ : ndarray of shapes (r,) and (r, k)
        With any other kernel, the rows of ``X`` in the expansion of :math:`f`, and their weights.
    objective_history_ : ndarray of shape (n_iter_,)
        After each round, summed over the classes.
    objective_, C_star_ : float
    class_shares_ : ndarray of shape (n_classes,)
        The shares that were expected of the unlabelled rows.
    n_iter_, n_updates_ : int
        The rounds of CCCP, and the steps of SGD.
    converged_ : bool
        Whether CCCP reached a fixed point.
    """

    _rules: ClassVar = {
        **ConcaveConvexSVM._rules,
        "s": POSITIVE,
        "tau": between(0, 1),
        "unlabeled_loss": one_of("pinball", "ramp"),
    }

    def __init__(
        self,
        C: float = 1.0,
        *,
        C_star: float | str = "auto",
        tau: float = 0.5,
        s: float = 0.5,
        unlabeled_loss: str = "pinball",
        class_shares: Any = "auto",
        formulation: str = "dual",
        kernel: str = "auto",
        gamma: float | str = "auto",
        solver: str = "auto",
        max_unlabeled: int | None = 8000,
        max_iter: int = 5,
        tol: float = 1e-3,
        learning_rate: float | str = "auto",
        max_epochs: int = 3000,
        project: bool = True,
        single_pass: bool = False,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.C_star = C_star
        self.tau = tau
        self.s = s
        self.unlabeled_loss = unlabeled_loss
        self.class_shares = class_shares
        self.formulation = formulation
        self.kernel = kernel
        self.gamma = gamma
        self.solver = solver
        self.max_unlabeled = max_unlabeled
        self.max_iter = max_iter
        self.tol = tol
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.project = project
        self.single_pass = single_pass
        self.random_state = random_state
        self.unlabeled = unlabeled

    @classmethod
    def as_printed(cls, **changes: Any) -> Self:
        """Return the estimator with every choice that the paper's text makes, and your ``changes``.

        The text fixes these: the pinball loss on unlabelled rows too, the balance constraint with
        the labelled rows' mean, five rounds, one class against the rest, and the linear kernel,
        which is the only one that it names. With ``formulation="primal"``, a round of Algorithm 2
        is one pass over the samples, with no projection.

        It leaves these open. ``C`` and ``C_star`` are cross-validated from 1 to 5 and from 0.1 to
        0.5, and we take the first of each. Our copy has lost ``tau`` and ``s`` (we take 0.5), the
        learning rate and the tolerances. A Gaussian kernel gets ``gamma="scale"``.
        """
        printed: dict[str, Any] = {
            "C_star": 0.1,
            "class_shares": "labeled",
            "kernel": "linear",
            "gamma": "scale",
            "max_unlabeled": None,
            "project": False,
            "single_pass": True,
        }
        return cls(**printed | changes)

    def _losses(self) -> tuple[eq.Loss, eq.Loss]:
        pinball = eq.truncated_pinball(self.tau, self.s)
        return pinball, pinball if self.unlabeled_loss == "pinball" else eq.ramp(eq.RAMP_POINT)

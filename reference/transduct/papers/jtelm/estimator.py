"""Algorithm 1 of Zang, Li, Ma and Ma (2023)."""

from typing import Any, ClassVar, Protocol, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array
from transduct._warn import warn
from transduct.base import fitting
from transduct.inputs import TrainingSet
from transduct.papers.jtelm.equations import Settings
from transduct.papers.jtelm.fast import FastRoute
from transduct.papers.jtelm.literal import LiteralRoute
from transduct.papers.jtelm.network import LAYER_RULES, Network, row_weights
from transduct.parameters import FLAG, NON_NEGATIVE, POSITIVE, between, one_of


class Route(Protocol):
    """The steps of Algorithm 1 that need a solver. ``B`` stands for output weights."""

    approximation: str | None

    def learn_from(self, rows: Array, w: Array) -> None:
        """Put the labelled rows that the mask ``rows`` marks in the loss, with weights ``w``."""

    def nearest_labels(self) -> Array:
        """Give each target row the class of its nearest source row."""

    def elm_weights(self) -> Array:
        """Solve equation (4), which ignores the target."""

    def first_weights(self, yt: Array) -> Array:
        """Solve equation (11) for the target's pseudo-labels ``yt``."""

    def second_weights(self, B1: Array) -> Array:
        """Solve equation (17)."""

    def target_labels(self, B: Array) -> Array:
        """Give each target row the class of its largest output, equation (5)."""

    def scores(self, B: Array) -> Array:
        """Return the outputs on every row."""


def algorithm_1(
    route: Route, yt: Array, joint: bool, tol: float, max_iter: int
) -> tuple[Array, Array, Array, list[Array]]:
    """Refine ``yt``, the guessed target labels. Return B1, B2, the deciding B, and every ``yt``."""
    history = [yt]
    for _ in range(max_iter):
        B1 = route.first_weights(yt)  # Step 1
        B2 = route.second_weights(B1)  # Step 2
        B = B1 + B2 if joint else B2  # Step 3
        yt = route.target_labels(B)
        changed = np.count_nonzero(yt != history[-1])
        history.append(yt)
        if changed <= tol * len(yt):  # Step 4
            break
    else:
        warn(
            f"{changed} of {len(yt)} pseudo-labels still changed in round {max_iter}. "
            "Raise max_iter or tol.",
            ConvergenceWarning,
        )
    return B1, B2, B, history


class JTELM(Network):
    r"""The joint transfer extreme learning machine (Zang, Li, Ma and Ma 2023).

    Two sets of output weights sit on one random hidden layer, and their sum decides:

    .. math:: B_1 = \arg\min_B \|H_s B - Y\|^2 + \|B\|^2/C + \alpha \operatorname{tr}(B^\top S B)

    .. math:: B_2 = \arg\min_B \|H_s P B - Y\|^2 + \gamma \|B - P B\|^2 + \|B\|^2/\delta

    :math:`S` is the scatter of the cross-domain mean approximation (CDMA) under the target's
    guessed labels, or pseudo-labels, and :math:`P` aligns :math:`B_1` to :math:`B_2`. Labelled
    target rows are ignored while those settle, and then join the loss for one last solve.

    The defaults depart from the paper, whose choices :meth:`as_printed` makes. They leave out the
    marginal terms of CDMA, give the classes equal weight, scale the rows, make the alignment
    orthonormal, choose ``C`` from the labelled rows, and stop when almost no label changes.

    Parameters
    ----------
    C : float or "auto"
        The first problem's ridge constant, the paper's :math:`\lambda`. ``"auto"`` is 0.01, which
        suits rows of many columns, and is raised where that is too stiff to shape every class.
    delta : float
        The second problem's ridge constant.
    alpha : float
        The weight of CDMA; 0 switches it off.
    gamma : float
        The weight of the approximation; 0 switches it off. It cannot act under the orthonormal
        reading, where :math:`B_2 = P B_2` whatever its value.
    alignment : {"orthonormal", "raw"} or None
        :math:`P` projects on the columns of :math:`B_1`, or is :math:`B_1 B_1^\top`. With None,
        :math:`B_2` is a multiple of :math:`B_1`, which gives the paper's ELM-CDMA.
    joint : bool
        Decide by :math:`B_1 + B_2`, or by :math:`B_2` alone.
    refine : bool
        Refresh the pseudo-labels, or stop after one round.
    marginal : float
        The weight of CDMA between whole domains, beside 1 for CDMA within classes.
    init : {"neighbor", "elm"}
        The first pseudo-labels: the nearest source row's, or those of an ELM on the source. Past
        4,000 source rows the fast route seeks the nearest among every k-th row of each class.
    balanced : bool
        Whether each class has an equal share of the two losses, or each row.
    n_nodes : int
    gain : float or None
        The typical length to which centred rows are scaled. A larger one bends the boundary more.
        None passes the rows on as they are.
    activation : {"sigmoid", "relu"}
    solver : {"auto", "literal"}
        Factor once and update, or build and solve both systems in every round.
    max_iter : int
    tol : float
        Stop when at most this share of the pseudo-labels changes. The paper's is 0.
    random_state : int, optional
        Draws the hidden layer.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    C_ : float
        The value of ``C`` that was used.
    hidden_layer_ : callable
        The map :math:`h(x) = g(xW + b)`. Its attributes ``W``, of shape (n_features, n_nodes), and
        ``b`` include any scaling by ``gain``, so another program can build the same layer.
    first_weights_, second_weights_, output_weights_ : ndarray of shape (n_nodes, n_classes)
        :math:`B_1`, :math:`B_2` and the weights that decide. They solve the two problems above
        for the pseudo-labels ``label_history_[-2]``.
    label_history_ : ndarray of shape (n_iter_ + 1, number of target rows)
        The pseudo-labels at the start and after each round, as positions in ``classes_``.
    n_iter_ : int
    """

    _learns_from = "target"
    _rules: ClassVar = {
        **LAYER_RULES,
        **dict.fromkeys(("alpha", "gamma", "marginal"), NON_NEGATIVE),
        **dict.fromkeys(("joint", "refine"), FLAG),
        "delta": POSITIVE,
        "alignment": one_of("orthonormal", "raw", None),
        "init": one_of("neighbor", "elm"),
        "tol": between(0, 1),
    }

    def __init__(
        self,
        C: float | str = "auto",
        *,
        alpha: float = 0.3,
        gamma: float = 1.0,
        delta: float = 0.01,
        alignment: str | None = "orthonormal",
        joint: bool = True,
        refine: bool = True,
        marginal: float = 0.0,
        init: str = "neighbor",
        balanced: bool = True,
        n_nodes: int = 1000,
        gain: float | None = 2.0,
        activation: str = "sigmoid",
        solver: str = "auto",
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.gamma = gamma
        self.delta = delta
        self.alignment = alignment
        self.joint = joint
        self.refine = refine
        self.marginal = marginal
        self.init = init
        self.balanced = balanced
        self.n_nodes = n_nodes
        self.gain = gain
        self.activation = activation
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.unlabeled = unlabeled

    @classmethod
    def as_printed(cls, **changes: Any) -> Self:
        """Return the method as the paper's text describes it, with any ``changes``.

        The text settles these. CDMA has both its marginal and its conditional terms. Every source
        row has the same weight. The rows reach the random layer unscaled. Weight approximation has
        an effect, so the alignment is ``"raw"``. Both machines decide, and the rounds go on until
        no pseudo-label changes.

        These are open, or lost from our copy, and we fix them. There are 1,000 sigmoid nodes. The
        first pseudo-labels come from an ELM on the source, since Algorithm 1 names no other
        classifier. ``C=0.1``, ``alpha=0.03``, ``gamma=1`` and ``delta=0.01`` were chosen on the
        book's seven development tasks, with rows of length 1. A much larger ``alpha`` gives most
        rows to the source's largest class, unless ``balanced=True``.
        """
        model = cls(marginal=1.0, balanced=False, gain=None, alignment="raw", tol=0.0)
        model.set_params(C=0.1, alpha=0.03, gamma=1.0, delta=0.01, n_nodes=1000, init="elm")
        return model.set_params(**changes)

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Learn from the labelled source rows and the target rows."""
        data = self._read(X, y, sample_domain)
        if not (self.alignment or self.gamma or self.joint):
            raise ValueError("With alignment=None, gamma=0 and joint=False every weight is 0.")
        source = data.labeled & data.source
        self._draw_layer(data.X)  # hidden_layer_ is h(x) = g(xW + b), with W and b random
        self._choose_C(data.X[source])  # C_ is C, unless that is "auto"
        route = self._route(data, source)
        route.learn_from(source, row_weights(data.y[source], self.balanced))

        if self.init == "neighbor":
            yt = route.nearest_labels()
        else:
            yt = route.target_labels(route.elm_weights())
        tol = self.tol if self.refine else 1  # with tol=1, the first round is the last
        B1, B2, B, history = algorithm_1(route, yt, self.joint, tol, self.max_iter)
        if (data.labeled & data.target).any():  # repeat the last round with these labels too
            route.learn_from(data.labeled, row_weights(data.y[data.labeled], self.balanced))
            B1, B2, B, _ = algorithm_1(route, history[-2], self.joint, tol=1, max_iter=1)

        self.first_weights_, self.second_weights_, self.output_weights_ = B1, B2, B
        self.label_history_, self.n_iter_ = np.array(history, dtype=np.int32), len(history) - 1
        self.approximation_ = route.approximation
        return self._finish(data, route.scores(B))

    def _route(self, data: TrainingSet, source: Array) -> Route:
        alpha = float(self.alpha) if data.target.any() else 0.0  # CDMA needs two domains
        settings = Settings(self.C_, alpha, self.marginal, self.gamma, self.delta, self.alignment)
        route = LiteralRoute if self.solver == "literal" else FastRoute
        return route(self.hidden_layer_, data.X, data.y, source, data.target, settings)

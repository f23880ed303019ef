"""Algorithm 1 of Zang, Li, Ma and Ma (2023)."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from transduct._types import Array
from transduct._warn import warn
from transduct.base import fitting
from transduct.blocks.hidden import HiddenRows
from transduct.blocks.labels import one_hot
from transduct.inputs import TrainingSet
from transduct.papers.jtelm import equations as eq
from transduct.papers.jtelm.fast import FastSteps
from transduct.papers.jtelm.literal import LiteralSteps
from transduct.papers.jtelm.network import LAYER_RULES, Network, row_weights
from transduct.parameters import FLAG, NON_NEGATIVE, POSITIVE, between, one_of
from transduct.scale.memory import batches
from transduct.scale.search import search_neighbors
from transduct.solvers.ridge import weighted_ridge

STEPS: dict[str, Any] = {"auto": FastSteps, "literal": LiteralSteps}
#: The first pseudo-labels look at about this many source rows at most.
NEIGHBOR_CANDIDATES = 4000


class JTELM(Network):
    r"""The joint transfer extreme learning machine (Zang, Li, Ma and Ma 2023).

    Two sets of output weights sit on one random hidden layer, and their sum decides:

    .. math:: B_1 = \arg\min_B \|H_s B - Y\|^2 + \|B\|^2/C + \alpha \operatorname{tr}(B^\top S B)

    .. math:: B_2 = \arg\min_B \|H_s P B - Y\|^2 + \gamma \|B - P B\|^2 + \|B\|^2/\delta

    :math:`S` is the cross-domain mean approximation (CDMA) under the target's pseudo-labels, and
    :math:`P` aligns :math:`B_1` to :math:`B_2`. Labelled target rows are ignored while the
    pseudo-labels settle, and then join the loss for one last solve.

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
        4,000 source rows the nearest is sought among every k-th row of each class.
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
        book's seven development tasks, with rows of length 1.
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
        self._draw(data.X)
        taught = data.labeled & data.source
        self._choose_C(data.X[taught])
        problem = self._pose(data, taught, self._hidden(data, data.target))
        history = [self._first_labels(data, taught, problem)]
        steps = STEPS[self.solver](problem)

        for _ in range(self.max_iter):
            self._solve(steps, history[-1])  # steps 1 and 2
            scores = problem.target @ self.output_weights_  # step 3
            history.append(scores.argmax(axis=1))
            changed = np.count_nonzero(history[-1] != history[-2])
            if changed <= self.tol * len(scores) or not self.refine:  # step 4
                break
        else:
            warn(
                f"{changed} of {len(scores)} pseudo-labels still changed in round "
                f"{self.max_iter}. Raise max_iter or tol.",
                ConvergenceWarning,
            )

        if (data.labeled & data.target).any():
            taught, problem = data.labeled, self._pose(data, data.labeled, problem.target)
            self._solve(STEPS[self.solver](problem), history[-2])
        self.label_history_, self.n_iter_ = np.array(history, dtype=np.int32), len(history) - 1
        known = (taught, problem.labeled), (data.target, problem.target)
        return self._finish(data, self._outputs(data, *known))

    def _solve(self, steps: Any, pseudo_labels: Array) -> None:
        B1 = steps.first_weights(pseudo_labels)
        if self.alignment is None:
            B2 = eq.unaligned_weights(B1, self.gamma, self.delta)
        else:
            B2 = steps.second_weights(*eq.alignment_basis(B1, self.alignment))
        self.first_weights_, self.second_weights_ = B1, B2
        self.output_weights_ = B1 + B2 if self.joint else B2

    def _pose(self, data: TrainingSet, taught: Array, target: HiddenRows) -> eq.Problem:
        y = data.y[taught]
        problem = eq.Problem(
            self._hidden(data, taught),
            y,
            row_weights(y, self.balanced),
            data.source[taught],
            target,
            data.n_classes,
            *map(float, (self.C_, self.alpha, self.marginal, self.gamma, self.delta)),
        )
        return problem if data.target.any() else replace(problem, alpha=0.0)

    def _first_labels(self, data: TrainingSet, taught: Array, p: eq.Problem) -> Array:
        if self.init == "elm":
            B = weighted_ridge(p.labeled, one_hot(p.y, p.n_classes), p.C * p.w)
            return (p.target @ B).argmax(axis=1)
        rows, targets = np.flatnonzero(taught), np.flatnonzero(data.target)
        if len(targets) and (k := -(-len(rows) // NEIGHBOR_CANDIDATES)) > 1:
            rows = np.sort(np.concatenate([rows[p.y == j][::k] for j in range(p.n_classes)]))
            self.approximation_ = f"first pseudo-labels from {len(rows):,} of the source rows"
        labels, candidates = np.empty(len(targets), dtype=int), data.X[rows]
        for part in batches(len(targets), min(data.X.shape[1], 1000)):
            nearest = search_neighbors(data.X[targets[part]], 1, candidates)[0][:, 0]
            labels[part] = data.y[rows[nearest]]
        return labels

"""The transductive SVMs that pin-TSVM is compared with. They differ from it only in the loss."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from transduct._warn import warn
from transduct.baselines.label_switching import switch_labels
from transduct.papers.pin_tsvm import equations as eq
from transduct.papers.pin_tsvm.estimator import ConcaveConvexSVM, Result, Route, Theta
from transduct.parameters import between, one_of


class TSVM(ConcaveConvexSVM):
    r"""The transductive SVM, by CCCP (Collobert et al. 2006) or label switching (Joachims 1999).

    .. math:: \min_{w, b} \; \tfrac12\|w\|^2 + C \sum_{\rm labelled} [1 - y_i f_i]_+
              + C^* \sum_{\rm unlabelled} [R_s(f_j) + R_s(-f_j)], \qquad
              R_s(z) = [1 - z]_+ - [s - z]_+

    The mean of :math:`f` over the unlabelled rows must equal the mean label that ``class_shares``
    expects of them. The attributes, and the parameters not listed here, are those of
    :class:`~transduct.PinTSVM`.

    Parameters
    ----------
    algorithm : {"cccp", "switching"}
        ``"switching"`` is SVMlight's algorithm. It gives each unlabelled row a label and the hinge
        loss, so it ignores ``s``, and it holds the number of positives in place of the mean of
        :math:`f`. ``class_shares`` is then SVMlight's ``-p``. ``max_iter`` limits the rounds at
        each cost, and ``objective_history_`` has an entry for each cost. As in SVMlight,
        ``C_star="auto"`` is ``C``. ``kernel="auto"`` is SVMlight's linear kernel if there are more
        columns than rows, as in text, since a plane can then separate any labelling.
    s : float
        From -1 to 0. An unlabelled row feels no push while :math:`|f| < -s`. At 0 its loss is the
        symmetric hinge :math:`[1 - |f|]_+`, plus a constant.
    """

    _rules: ClassVar = {
        **ConcaveConvexSVM._rules,
        "algorithm": one_of("cccp", "switching"),
        "s": between(-1, 0),
    }

    def __init__(
        self,
        C: float = 1.0,
        *,
        C_star: float | str = "auto",
        algorithm: str = "cccp",
        s: float = eq.RAMP_POINT,
        class_shares: Any = "auto",
        formulation: str = "dual",
        kernel: str = "auto",
        gamma: float | str = "auto",
        solver: str = "auto",
        max_iter: int = 20,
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
        self.algorithm = algorithm
        self.s = s
        self.class_shares = class_shares
        self.formulation = formulation
        self.kernel = kernel
        self.gamma = gamma
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.project = project
        self.single_pass = single_pass
        self.random_state = random_state
        self.unlabeled = unlabeled

    def _losses(self) -> tuple[eq.Loss, eq.Loss]:
        return eq.HINGE, eq.ramp(self.s)

    def _auto_C_star(self, l: int, u: int) -> float:
        return self.C if self.algorithm == "switching" else super()._auto_C_star(l, u)

    def _auto_kernel(self, n_rows: int, n_columns: int) -> str:
        return "linear" if self.algorithm == "switching" and n_columns > n_rows else "rbf"

    def _improve(self, route: Route[Theta], problem: eq.Problem, svm: Theta) -> Result:
        if self.algorithm == "switching" and len(problem.unlabeled):
            return switch_labels(route, problem, svm, self.C_star_, self.max_iter)
        return super()._improve(route, problem, svm)

    def _warn_unsettled(self) -> None:
        if self.algorithm == "switching":
            message = f"Labels were still switching after round {self.max_iter}. Raise max_iter."
            warn(message, ConvergenceWarning)
        else:
            super()._warn_unsettled()


class RampTSVM(TSVM):
    """The robust transductive SVM (Cevikalp and Franc 2017): the ramp loss on labelled rows too.

    A labelled row whose margin is below ``s`` stops pulling on the classifier. The parameters are
    those of :class:`TSVM`. The authors' code has ``s=-0.2`` and divides its costs by the number of
    labelled rows plus twice the number of unlabelled ones. It is always solved by CCCP.

    Against all the rest, one of many classes is so rare that its rows can start below that margin
    although they score highest. So with several classes, the rows that the first SVM ranks within
    their class's share are never given up, unless ``class_shares="labeled"``.
    """

    _rules: ClassVar = {**TSVM._rules, "algorithm": one_of("cccp")}

    def _losses(self) -> tuple[eq.Loss, eq.Loss]:
        return eq.ramp(self.s), eq.ramp(self.s)

    def _improve(self, route: Route[Theta], problem: eq.Problem, svm: Theta) -> Result:
        as_published = isinstance(self.class_shares, str) and self.class_shares == "labeled"
        if len(self.classes_) > 2 and not as_published:
            cut = np.quantile(svm.f, (1 - problem.balance) / 2)
            trusted = (problem.y > 0) & (svm.f[problem.rows] >= cut)
            trusted[problem.l :] = False
            q = np.where(trusted, 0.0, problem.loss.q)  # with no concave part, a ramp is the hinge
            problem = replace(problem, loss=problem.loss._replace(q=q))
        return super()._improve(route, problem, svm)

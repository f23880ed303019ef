"""The transductive SVMs that pin-TSVM is compared with. They differ from it only in the loss."""

from typing import Any, ClassVar

from transduct.papers.pin_tsvm import equations as eq
from transduct.papers.pin_tsvm.estimator import ConcaveConvexSVM
from transduct.parameters import between


class TSVM(ConcaveConvexSVM):
    r"""The transductive SVM, solved by CCCP (Collobert, Sinz, Weston and Bottou 2006).

    .. math:: \min_{w, b} \; \tfrac12\|w\|^2 + C \sum_{\rm labelled} [1 - y_i f_i]_+
              + C^* \sum_{\rm unlabelled} [R_s(f_j) + R_s(-f_j)], \qquad
              R_s(z) = [1 - z]_+ - [s - z]_+

    The mean of :math:`f` over the unlabelled rows must equal the mean label. The attributes, and
    the parameters not listed here, are those of :class:`~transduct.PinTSVM`.

    Parameters
    ----------
    s : float
        From -1 to 0. An unlabelled row feels no push while :math:`|f| < -s`. At 0 its loss is the
        symmetric hinge :math:`[1 - |f|]_+`, plus a constant.
    """

    _rules: ClassVar = {**ConcaveConvexSVM._rules, "s": between(-1, 0)}

    def __init__(
        self,
        C: float = 1.0,
        *,
        C_star: float | str = "auto",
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


class RampTSVM(TSVM):
    """The robust transductive SVM (Cevikalp and Franc 2017): the ramp loss on labelled rows too.

    A labelled row whose margin is below ``s`` stops pulling on the classifier. The parameters are
    those of :class:`TSVM`. The authors' code has ``s=-0.2`` and divides its costs by the number of
    labelled rows plus twice the number of unlabelled ones.

    With many classes it is far behind the plain SVM. Against all the rest, a class is so rare that
    most of its rows start below that margin, and are given up as noise.
    """

    def _losses(self) -> tuple[eq.Loss, eq.Loss]:
        return eq.ramp(self.s), eq.ramp(self.s)

"""Methods that weight the source rows to resemble the target: KMM and KLIEP."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from transduct._types import Array
from transduct.base import fitting
from transduct.baselines.final_classifier import WeightingClassifier
from transduct.baselines.preparation import domains_to_match
from transduct.blocks.distances import squared_distances
from transduct.blocks.kernels import gaussian, make_kernel
from transduct.matlab.random import randperm
from transduct.parameters import COMMON, COUNT, POSITIVE, Rule, between, one_of
from transduct.scale.memory import require_memory
from transduct.solvers.dual import Dual
from transduct.solvers.mixture import newton_ascent, scheduled_ascent
from transduct.solvers.smo import smo

#: Keeps the logarithm finite for a row that is far from every centre.
_LEAST_KERNEL = 1e-100


def match_means_by_quadprog(K: Array, kappa: Array, B: float, eps: float) -> Array:
    """Solve KMM's problem as ``quadprog(K, -kappa, A, b, [], [], lb, ub)`` does."""
    from transduct.matlab.optim import quadprog

    s = len(kappa)
    A, b = np.outer([1, -1], np.ones(s)), s * np.array([1 + eps, eps - 1])
    return np.clip(quadprog(K, -kappa, A, b, [], [], np.zeros(s), np.full(s, B)).x, 0, B)


def match_means_by_smo(K: Array, kappa: Array, B: float, eps: float, tol: float) -> Array:
    """Solve it by SMO. One more variable, minus the weights' sum, turns its bounds into a box."""
    s = len(kappa)
    lower = np.append(np.zeros(s), -s * (1 + eps))
    upper = np.append(np.full(s, B), -s * (1 - eps))
    dual = Dual(np.pad(K, (0, 1)), np.append(kappa, 0.0), lower, upper)
    return smo(dual, np.append(np.ones(s), -s), tol * s * (K.diagonal().mean() or 1.0)).a[:s]


class KMM(WeightingClassifier):
    r"""Kernel mean matching (Huang, Smola, Gretton, Borgwardt and Schölkopf 2007).

    The weights bring the source's mean in the kernel's feature space nearest to the target's:

    .. math:: \min_\beta \; \tfrac12 \beta^\top K_{ss} \beta - \kappa^\top \beta, \quad
              \kappa = \tfrac st K_{st} \mathbf 1, \quad \text{subject to} \quad
              0 \le \beta_i \le B, \quad |\bar\beta - 1| \le \epsilon

    Parameters
    ----------
    B : float
        The largest weight; at least 1.
    eps : float, optional
        By default :math:`1 - 1/\sqrt s`, as in the paper.
    kernel : {"rbf", "linear"}
    gamma : float, "mean" or "scale"
        See :func:`~transduct.blocks.kernels.make_kernel`.
    estimator : classifier, optional
        The final classifier, which must take ``sample_weight``; ``SVM()`` by default.
    solver : {"auto", "literal"}
        SMO, or ``quadprog``.
    tol : float
        SMO's tolerance, relative to s times the kernel's diagonal.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.

    Attributes
    ----------
    weights_ : ndarray of shape (s,)
        The source rows' weights, in their order in ``X``.
    """

    _keeps_sparse = True
    _rules: ClassVar = {
        "B": Rule("a finite number of at least 1", lambda v: POSITIVE.accepts(v) and v >= 1),
        "eps": between(0, 1) | one_of(None),
    }

    def __init__(
        self,
        B: float = 1000.0,
        *,
        eps: float | None = None,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        estimator: Any = None,
        solver: str = "auto",
        tol: float = 1e-6,
        unlabeled: Any = "auto",
        adapt: str = "auto",
    ) -> None:
        self.B = B
        self.eps = eps
        self.kernel = kernel
        self.gamma = gamma
        self.estimator = estimator
        self.solver = solver
        self.tol = tol
        self.unlabeled = unlabeled
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Solve the quadratic programme, and train on the weighted rows."""
        data = self._read(X, y, sample_domain)
        Xs, Xt = data.X[data.source], data.X[data.target]
        s, t = Xs.shape[0], Xt.shape[0]
        if not domains_to_match(self, data).target.any():
            return self._weigh(data, np.ones(s))
        require_memory(3 * s * s, f"The kernel of {s:,} source rows", "Use KLIEP, or fewer rows.")
        kernel = make_kernel(data.X, self.kernel, self.gamma)
        kappa = kernel.expansion(Xt, np.full(t, s / t))(Xs)
        eps = 1 - s**-0.5 if self.eps is None else self.eps
        if self.solver == "literal":
            return self._weigh(data, match_means_by_quadprog(kernel(Xs), kappa, self.B, eps))
        return self._weigh(data, match_means_by_smo(kernel(Xs), kappa, self.B, eps, self.tol))


def _basis(D2: Array, sigma: float) -> Array:
    return np.maximum(gaussian(D2, 0.5 / sigma**2), _LEAST_KERNEL)


def search_width(
    Ds: Array, Dt: Array, ascend: Callable[[Array, Array], Array], stream: np.random.RandomState
) -> float:
    """Lower sigma from 10, digit by digit, while five-fold likelihood rises, as MATLAB's does."""
    t, sigma, best = len(Dt), 10.0, -np.inf
    if t < 5:
        raise ValueError(f'gamma="search" needs 5 target rows for its folds, not {t}.')
    for decrement in 10.0 ** -np.arange(6):
        for _ in range(9):
            Kt, m = _basis(Dt, sigma - decrement), _basis(Ds, sigma - decrement).mean(axis=0)
            Kt, fold = Kt[randperm(stream, t)], 5 * np.arange(t) // t
            held_out = [Kt[fold == j] @ ascend(Kt[fold != j], m) for j in range(5)]
            score = np.mean([np.log(w).mean() for w in held_out])
            if not score > best:
                break
            sigma, best = sigma - decrement, score
    return float(sigma)


class KLIEP(WeightingClassifier):
    r"""Kullback-Leibler importance estimation (Sugiyama and others 2008).

    The weight is a mixture of Gaussians centred on target rows, fitted by maximum likelihood:

    .. math:: w(x) = \sum_l a_l\, e^{-\gamma \|x - c_l\|^2}, \qquad
              \max_{a \ge 0} \; \operatorname{mean}_{\rm target} \log w \quad \text{subject to}
              \quad \operatorname{mean}_{\rm source} w = 1

    Parameters
    ----------
    gamma : float, "mean", "scale" or "search"
        :math:`1/2\sigma^2`; see :func:`~transduct.blocks.kernels.make_kernel`. ``"search"`` is
        :func:`search_width`, which suits only data that calls for a :math:`\sigma` below 9.
    n_centers : int
    ascent : {"newton", "matlab"}
        Find the maximum, or follow the MATLAB code's fixed step sizes, which can stop far from it.
    estimator : classifier, optional
        The final classifier, which must take ``sample_weight``; ``SVM()`` by default.
    random_state : int, RandomState or None
        Draws the centres and the folds.
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.

    Attributes
    ----------
    weights_ : ndarray of shape (s,)
        The source rows' weights, in their order in ``X``.
    sigma_ : float
    """

    _keeps_sparse = True
    _rules: ClassVar = {
        "gamma": COMMON["gamma"] | one_of("search"),
        "n_centers": COUNT,
        "ascent": one_of("newton", "matlab"),
    }

    def __init__(
        self,
        gamma: float | str = "scale",
        *,
        n_centers: int = 100,
        ascent: str = "newton",
        estimator: Any = None,
        random_state: Any = 0,
        unlabeled: Any = "auto",
        adapt: str = "auto",
    ) -> None:
        self.gamma = gamma
        self.n_centers = n_centers
        self.ascent = ascent
        self.estimator = estimator
        self.random_state = random_state
        self.unlabeled = unlabeled
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Fit the mixture, and train on the weighted rows."""
        data = self._read(X, y, sample_domain)
        stream, target = check_random_state(self.random_state), np.flatnonzero(data.target)
        if not domains_to_match(self, data).target.any():
            self.sigma_ = np.nan
            return self._weigh(data, np.ones(data.source.sum()))
        centers = target[randperm(stream, len(target))[: self.n_centers]]
        require_memory(4 * len(data.y) * len(centers), "KLIEP's kernel", "Lower n_centers.")
        D2 = squared_distances(data.X, data.X[centers])
        Ds, Dt = D2[data.source], D2[target]
        ascend = scheduled_ascent if self.ascent == "matlab" else newton_ascent
        if self.gamma == "search":
            self.sigma_ = search_width(Ds, Dt, ascend, stream)
        else:
            self.sigma_ = (2 * make_kernel(data.X, "rbf", self.gamma).gamma) ** -0.5
        Ks = _basis(Ds, self.sigma_)
        if Ks.max() == _LEAST_KERNEL:
            raise ValueError(
                f"At sigma = {self.sigma_:.3g} no source row is within reach of a centre. "
                'Use a lower gamma, or gamma="scale".'
            )
        return self._weigh(data, Ks @ ascend(_basis(Dt, self.sigma_), Ks.mean(axis=0)))
